# thaw-mpi, where Open MPI is installed. Nothing else links it.
if(THAW_MPI)
  pkg_check_modules(mpi QUIET IMPORTED_TARGET ompi-c)
endif()
if(THAW_MPI AND mpi_FOUND)
  add_executable(thaw-mpi src/mpi/main.c src/mpi/world.c)
  target_link_libraries(thaw-mpi command_parts PkgConfig::mpi)
  install(TARGETS thaw-mpi)
endif()
