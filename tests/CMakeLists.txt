if(_TENSORK_BARE_TESTS)
  add_library(cmocka STATIC bare/cmocka.c)
  target_include_directories(cmocka PUBLIC bare)
else()
  add_library(cmocka ALIAS PkgConfig::TENSORK_CMOCKA)
endif()

add_library(test_support STATIC
  support/catalogue.c support/check.c support/definitions.c support/files.c support/heap.c
  support/model.c support/workload.c support/fft_problems.c)
target_link_libraries(test_support PUBLIC
  tensork::tensork $<TARGET_NAME_IF_EXISTS:tensork::blas> cmocka ${tensork_system_libraries})
target_compile_definitions(test_support PUBLIC
  _GNU_SOURCE
  TESTS_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  TESTS_HAVE_FFTW=$<BOOL:${TENSORK_WITH_FFTW}>
  TESTS_HAVE_THREADS=$<NOT:$<STREQUAL:${tensork_threads},no_threads>>
  TESTS_HAVE_POOL=$<STREQUAL:${tensork_threads},pool>
  TESTS_HAVE_BLAS=$<BOOL:${TENSORK_WITH_BLAS}>)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
# The model computes lerp's formula exactly as written.
target_compile_options(test_support PUBLIC -Wall -ffp-contract=off ${tensork_options})

# folder/name is the test `name`, from folder/test_name.c.
function(tensork_add_test path)
  cmake_path(GET path FILENAME name)
  cmake_path(REPLACE_FILENAME path test_${name}.c)
  add_executable(test_${name} ${path})
  target_link_libraries(test_${name} PRIVATE test_support ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(path core/abi core/tensor core/views core/model core/kept_plans core/one_call_plans
             core/recording core/recorded_sequences core/chains core/dft_cache
             core/descriptors core/allocation kernels/copy kernels/arithmetic kernels/functions
             kernels/reduce kernels/mul_sum kernels/take
             fft/fft fft/fft_known fft/fft_lines fft/fft_memory fft/fft_shapes
             dsp/stft dsp/convolve dsp/upfirdn dsp/dct io/dlpack io/npy
             io/format host/platform)
  tensork_add_test(${path})
endforeach()

if(NOT tensork_system STREQUAL wasi)
  tensork_add_test(host/threads $<$<BOOL:${WIN32}>:pthread>)
endif()

if(tensork_system MATCHES "linux|macos|unix")
  tensork_add_test(micro_kernels/micro_kernels tensork_micro_kernels)
  target_sources(test_micro_kernels PRIVATE support/fence.c
    micro_kernels/arithmetic.c micro_kernels/dsp.c micro_kernels/fft.c micro_kernels/functions.c
    micro_kernels/move.c)
  tensork_add_test(kernels/permutations)
  target_sources(test_permutations PRIVATE support/fence.c)
  tensork_add_test(kernels/broadcasts)
  target_sources(test_broadcasts PRIVATE support/fence.c)
endif()

option(TENSORK_SLOW_TESTS "Add the tests labelled slow, which need 13 GiB of memory" OFF)
if(TENSORK_SLOW_TESTS)
  tensork_add_test(core/huge)
  tensork_add_test(kernels/every_float)
  set_tests_properties(every_float PROPERTIES TIMEOUT 36000)
  set_tests_properties(huge every_float PROPERTIES LABELS slow RUN_SERIAL ON)
endif()

set(fftw $<TARGET_NAME_IF_EXISTS:tensork::private_fftw>)
tensork_add_test(fft/fft_accuracy ${fftw})
# It looks into FFTW's wisdom, which a private copy hides.
if(TENSORK_WITH_FFTW AND NOT (TENSORK_STATIC_FFTW AND BUILD_SHARED_LIBS))
  tensork_add_test(fft/fftw ${fftw})
endif()

if(TENSORK_WITH_BLAS)
  tensork_add_test(kernels/matmul $<$<BOOL:${WIN32}>:pthread>)
endif()
if(TENSORK_WITH_CUDA)
  add_subdirectory(cuda)
endif()
if(TENSORK_WITH_MPI)
  add_subdirectory(mpi)
endif()
if(TENSORK_BUILD_FFTW3)
  include(compat/tests.cmake)
endif()
tensork_add_test(examples/denoiser)
target_sources(test_denoiser PRIVATE ../examples/denoiser.c)
if(TARGET fno_layer)
  tensork_add_test(kernels/fno fno_layer)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(linux.cmake)
endif()

add_test(NAME api_index COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_index.cmake)

# Each block marked c in the manual is a whole program, which must succeed. Fragments are marked C.
file(GLOB pages ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  file(READ ${page} rest)
  cmake_path(GET page STEM name)
  while(rest MATCHES "```c\n([^`]*)```(.*)")
    set(program "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    if(program MATCHES "pthread" AND NOT TARGET Threads::Threads)
      continue()
    endif()
    file(CONFIGURE OUTPUT manual_${name}.c CONTENT "@program@" @ONLY)
    add_executable(manual_${name} ${CMAKE_CURRENT_BINARY_DIR}/manual_${name}.c)
    target_compile_options(manual_${name} PRIVATE ${tensork_warnings})
    target_link_libraries(manual_${name} PRIVATE tensork::tensork ${tensork_system_libraries})
    add_test(NAME manual_${name} COMMAND manual_${name})
    string(APPEND name _next)
  endwhile()
endforeach()
