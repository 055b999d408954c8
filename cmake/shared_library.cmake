# libthaw.so: all of the core, exporting only the public API.
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
add_library(thaw SHARED include/thaw.h)
target_link_libraries(thaw PRIVATE -Wl,--whole-archive thaw_core -Wl,--no-whole-archive)
target_link_options(thaw PRIVATE "LINKER:--version-script=${exports}")
# Before 1.0, each minor version may change the binary interface.
set_target_properties(thaw PROPERTIES
  LINKER_LANGUAGE C
  LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
