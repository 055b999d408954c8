# The hot loops: every file in src/kernel but dispatch.c is built once for each kind of CPU.
file(GLOB kernel_sources CONFIGURE_DEPENDS src/kernel/*.c)
list(FILTER kernel_sources EXCLUDE REGEX "/dispatch\\.c$")

# Defines the object library kernels_NAME. Further arguments are compiler options.
function(add_kernels name vector_bytes)
  add_library(kernels_${name} OBJECT ${kernel_sources})
  target_include_directories(kernels_${name} PRIVATE include src)
  target_compile_definitions(kernels_${name} PRIVATE KERNEL_VARIANT=${name}
                                                     VECTOR_BYTES=${vector_bytes})
  target_compile_options(kernels_${name} PRIVATE -fno-trapping-math -ffp-contract=fast ${ARGN})
endfunction()

add_kernels(baseline 16)
target_sources(thaw_core PRIVATE src/kernel/dispatch.c $<TARGET_OBJECTS:kernels_baseline>)

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" is_x86_64)
if(is_x86_64)
  add_kernels(avx2 32 -mavx2 -mfma)
  add_kernels(avx512 64 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512)
  target_sources(thaw_core PRIVATE $<TARGET_OBJECTS:kernels_avx2> $<TARGET_OBJECTS:kernels_avx512>)
endif()

# AVX-512's lane count in baseline instructions, so that any machine can test that width.
if(THAW_TESTS)
  add_kernels(wide 64 -Wno-psabi)
endif()
