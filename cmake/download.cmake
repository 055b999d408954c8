# libcurl is only loaded when there is something to download. libarchive loads Nettle anyway.
pkg_check_modules(curl REQUIRED libcurl)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)

# The command's download of published files, for the R package. libthaw opens no socket.
add_library(thaw_download SHARED src/cli/download.c src/cli/transfer.c)
target_include_directories(thaw_download PRIVATE include src)
target_include_directories(thaw_download SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
target_link_libraries(thaw_download PRIVATE PkgConfig::nettle ${CMAKE_DL_LIBS})
target_link_options(thaw_download PRIVATE LINKER:-Bsymbolic)
set_target_properties(thaw_download PROPERTIES C_VISIBILITY_PRESET default)
