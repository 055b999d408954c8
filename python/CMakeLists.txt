# thawrec's extension, on the limited API of Python 3.11, which later versions keep.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  message(FATAL_ERROR "Python's headers are missing: install python3-dev.")
elseif(NOT Python_FOUND)
  return()
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS binding/*.c)
list(FILTER binding_sources EXCLUDE REGEX "/curl\\.c$")
add_library(python_core MODULE ${binding_sources} ../src/cli/download.c ../src/cli/transfer.c)
target_compile_definitions(python_core PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(python_core PRIVATE ../src)
target_include_directories(python_core SYSTEM PRIVATE ${Python_INCLUDE_DIRS} ${curl_INCLUDE_DIRS})
target_link_libraries(python_core thaw_core PkgConfig::nettle ${CMAKE_DL_LIBS})
if(THAW_OWN_BLAS AND blas_archive AND fortran_library) # for the reason that libthaw does
  target_link_libraries(python_core ${blas_archive} ${fortran_library})
  target_link_options(python_core PRIVATE LINKER:--as-needed)
endif()
target_link_options(python_core PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/binding/exports.map")
set(package ${CMAKE_CURRENT_BINARY_DIR}/thawrec)
set_target_properties(python_core PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
                                             LIBRARY_OUTPUT_DIRECTORY ${package})

add_library(thaw_curl MODULE EXCLUDE_FROM_ALL binding/curl.c)
target_include_directories(thaw_curl SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
target_link_libraries(thaw_curl ${curl_LINK_LIBRARIES})

if(SKBUILD)
  add_custom_target(wheel_parts DEPENDS python_core thaw_curl command)
  set_target_properties(python_core command PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS python_core thaw_curl command DESTINATION thawrec COMPONENT wheel)
  install(PROGRAMS launcher.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME thaw COMPONENT wheel)
else()
  # Links complete the package in the build folder, where the tests and benchmarks import it.
  file(GLOB modules CONFIGURE_DEPENDS thawrec/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(module ${modules} ${PROJECT_BINARY_DIR}/thaw)
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
