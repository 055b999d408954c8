# The server, which is a part of the command.
file(GLOB_RECURSE server_sources CONFIGURE_DEPENDS src/server/*.c)
add_library(server STATIC ${server_sources})
target_include_directories(server PUBLIC src)
pkg_check_modules(server_packages REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71 nettle sqlite3>=3.35)
target_link_libraries(server PUBLIC thaw_core PkgConfig::server_packages)

set(server_folder ${PROJECT_SOURCE_DIR}/src/server)
embed_text(server server_schema ${server_folder}/store/schema.sql)
embed_text(server server_schemas ${server_folder}/api/schemas.json)
embed_text(server server_page ${server_folder}/page/page.html)
embed_text(server server_script ${server_folder}/page/page.js)
embed_text(server server_style ${server_folder}/page/page.css)
