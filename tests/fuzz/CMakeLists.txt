# Each fuzz_NAME.c is one libFuzzer program.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} harness.c ../support/job.c)
  target_include_directories(${name} PRIVATE .. ../../src)
  target_link_libraries(${name} thaw_core -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz_model PRIVATE LINKER:--wrap=store_array)
