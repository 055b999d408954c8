cmake_minimum_required(VERSION 3.18)

file(STRINGS include/thaw.h version REGEX "define THAW_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(thaw VERSION ${version} LANGUAGES C)

option(THAW_LIBRARY_ONLY "Build only the shared libraries, as the R package does" OFF)
option(THAW_MPI "Build thaw-mpi if Open MPI is installed" ON)
option(THAW_CUDA "Build the CUDA module; needs nvcc" OFF)
option(THAW_CUDA_ONLY "Build only that module, for a machine that has nothing but CUDA" OFF)
option(THAW_TESTS "Build the tests" OFF)
option(THAW_PYTHON "Build the Python package in the build folder, as the tests do" OFF)
option(THAW_FUZZ "Build the fuzzers; needs clang" OFF)
option(THAW_WERROR "Treat warnings as errors" OFF)
set(THAW_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -fno-math-errno)
if(THAW_WERROR)
  add_compile_options(-Werror)
endif()
if(THAW_SANITIZE)
  add_compile_options(-fsanitize=${THAW_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${THAW_SANITIZE})
endif()
if(THAW_FUZZ)
  # GCC defines the macro, and clang does not. Tracing comparisons pays only where bytes are parsed.
  # Instrumented loops cannot be vectorised, which clang would warn of.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp
                      -D__SANITIZE_ADDRESS__ -Wno-pass-failed)
  file(GLOB parsers src/io/read/*.c src/base/times.c src/base/spelled.c)
  set_source_files_properties(${parsers} PROPERTIES
    COMPILE_OPTIONS -fsanitize-coverage=trace-cmp COMPILE_DEFINITIONS "WINDOW_BYTES=512;BLOCK_BYTES=64")
endif()

include(GNUInstallDirs)
include(cmake/cuda.cmake)
if(THAW_CUDA_ONLY)
  return()
endif()

find_package(OpenMP REQUIRED)
find_package(PkgConfig REQUIRED)
# Debian can hold several builds of OpenBLAS. The OpenMP one shares our threads.
set(ENV{PKG_CONFIG_PATH}
    "$ENV{PKG_CONFIG_PATH}:/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp/pkgconfig")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
pkg_check_modules(packages REQUIRED IMPORTED_TARGET jansson libarchive libxxhash openblas uchardet)
find_library(csv_library csv REQUIRED)
find_library(unistring_library unistring REQUIRED)

# The library's code, internals visible: the command and the tests link this.
file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "^src/(cli/|mpi/|server/|kernel/[^/]*$)")
add_library(thaw_core STATIC ${sources})
target_include_directories(thaw_core PUBLIC include PRIVATE src)
target_link_libraries(thaw_core PUBLIC OpenMP::OpenMP_C PkgConfig::packages ${csv_library}
                                       ${unistring_library} m ${CMAKE_DL_LIBS})
file(RELATIVE_PATH relative_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/kernel/cuda/loader.c PROPERTIES
  COMPILE_DEFINITIONS LIBRARIES_FROM_PROGRAMS="${relative_libraries}")
include(cmake/kernels.cmake)
include(cmake/embed.cmake)
include(cmake/report.cmake)

include(cmake/shared_library.cmake)
include(cmake/download.cmake)
if(THAW_LIBRARY_ONLY)
  return()
endif()
include(cmake/server.cmake)
include(cmake/command.cmake)
include(cmake/install.cmake)
include(cmake/mpi.cmake)

# For the tests and the benchmark that hold CSRNet against PyTorch.
add_executable(csrnet_probe EXCLUDE_FROM_ALL tests/peers/csrnet_probe.c)
target_include_directories(csrnet_probe PRIVATE src)
target_link_libraries(csrnet_probe thaw_core)

if(THAW_TESTS)
  set_target_properties(csrnet_probe PROPERTIES EXCLUDE_FROM_ALL OFF)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SKBUILD OR THAW_TESTS OR THAW_PYTHON)
  add_subdirectory(python)
endif()
if(THAW_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
