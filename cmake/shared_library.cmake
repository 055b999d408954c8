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

# A host such as R may have loaded another build of OpenBLAS, which libthaw would then get too. One
# with threads of its own stalls inside our OpenMP loops, so libthaw keeps a copy to itself.
option(THAW_OWN_BLAS "Link OpenBLAS into libthaw.so, where its archive is installed" ON)
find_library(blas_archive libopenblas.a PATHS ${packages_openblas_LIBDIR} NO_DEFAULT_PATH)
find_library(fortran_library NAMES libgfortran.so.5 gfortran)
if(THAW_OWN_BLAS AND blas_archive AND fortran_library)
  target_link_libraries(thaw PRIVATE ${blas_archive} ${fortran_library})
  target_link_options(thaw PRIVATE LINKER:--as-needed)
endif()
