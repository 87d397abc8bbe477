if(_TENSORK_BARE_TESTS)
  add_library(cmocka STATIC bare/cmocka.c)
  target_include_directories(cmocka PUBLIC bare)
else()
  add_library(cmocka ALIAS PkgConfig::TENSORK_CMOCKA)
endif()

add_library(test_support STATIC
  support/catalogue.c support/check.c support/definitions.c support/fence.c
  support/files.c support/heap.c support/model.c support/process.c support/workload.c)
target_link_libraries(test_support PUBLIC
  tensork::tensork $<TARGET_NAME_IF_EXISTS:tensork::blas> cmocka Threads::Threads m)
target_compile_definitions(test_support PUBLIC
  _GNU_SOURCE
  TESTS_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  TESTS_HAVE_FFTW=$<BOOL:${TENSORK_WITH_FFTW}>
  TESTS_HAVE_THREADS=$<NOT:$<STREQUAL:${tensork_threads},no_threads>>
  TESTS_HAVE_POOL=$<STREQUAL:${tensork_threads},pool>
  TESTS_HAVE_BLAS=$<BOOL:${TENSORK_WITH_BLAS}>)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/src)
# The model computes lerp's formula exactly as written.
target_compile_options(test_support PUBLIC -Wall -ffp-contract=off)

function(tensork_add_test name)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(name abi tensor views copy arithmetic functions reduce model repeats fft fft_shapes
             stft convolve dct plan_cache descriptors allocation dlpack npy files format threads)
  tensork_add_test(${name})
endforeach()

tensork_add_test(micro_kernels tensork_micro_kernels)
target_sources(test_micro_kernels PRIVATE
  micro_kernels/arithmetic.c micro_kernels/dsp.c micro_kernels/fft.c micro_kernels/functions.c
  micro_kernels/move.c)

option(TENSORK_SLOW_TESTS "Add the tests labelled slow, which need 13 GiB of memory" OFF)
if(TENSORK_SLOW_TESTS)
  tensork_add_test(huge)
  tensork_add_test(every_float)
  set_tests_properties(every_float PROPERTIES TIMEOUT 36000)
  set_tests_properties(huge every_float PROPERTIES LABELS slow RUN_SERIAL ON)
endif()

set(fftw $<TARGET_NAME_IF_EXISTS:tensork::private_fftw>)
tensork_add_test(process ${fftw})

if(OpenMP_C_FOUND)
  tensork_add_test(openmp_host OpenMP::OpenMP_C)
  set_tests_properties(openmp_host PROPERTIES ENVIRONMENT OMP_PROC_BIND=true)
endif()

# A sanitizer must stand in front of the C library itself, and be loaded first.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  set(is_sanitized ON)
endif()
if(tensork_threads STREQUAL pool AND NOT is_sanitized)
  tensork_add_test(pool ${CMAKE_DL_LIBS})
  target_sources(test_pool PRIVATE ${PROJECT_SOURCE_DIR}/src/os/cpus.c)
endif()

if(TENSORK_WITH_FFTW)
  tensork_add_test(fft_accuracy ${fftw})
  # It looks into FFTW's wisdom, which a private copy hides.
  if(NOT (TENSORK_STATIC_FFTW AND BUILD_SHARED_LIBS))
    tensork_add_test(fftw ${fftw})
  endif()
endif()

if(TENSORK_WITH_BLAS)
  tensork_add_test(matmul)
  find_file(TENSORK_REFERENCE_BLAS libblas.so.3 /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas
            NO_DEFAULT_PATH)
  if(TENSORK_REFERENCE_BLAS AND NOT is_sanitized)
    add_test(NAME matmul_on_reference_blas COMMAND test_matmul)
    set_tests_properties(matmul_on_reference_blas PROPERTIES
      ENVIRONMENT LD_PRELOAD=${TENSORK_REFERENCE_BLAS})
  endif()
  if(BUILD_SHARED_LIBS)
    tensork_add_test(mismatch ${CMAKE_DL_LIBS})
    tensork_add_test(interposed)
    set_target_properties(test_interposed PROPERTIES ENABLE_EXPORTS ON)
  endif()
endif()
if(TENSORK_WITH_CUDA)
  add_subdirectory(cuda)
endif()
if(TENSORK_WITH_MPI)
  add_subdirectory(mpi)
endif()
if(TARGET fno_layer)
  tensork_add_test(fno fno_layer)
endif()

if(BUILD_SHARED_LIBS)
  add_executable(test_loading test_loading.c support/process.c)
  add_dependencies(test_loading tensork)
  target_include_directories(test_loading PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(test_loading PRIVATE _GNU_SOURCE
    TESTS_LIBRARY="$<TARGET_FILE:tensork>" TESTS_HAVE_FFTW=$<BOOL:${TENSORK_WITH_FFTW}>)
  target_link_libraries(test_loading PRIVATE
    cmocka Threads::Threads ${CMAKE_DL_LIBS} ${fftw})
  add_test(NAME loading COMMAND test_loading)
  if(tensork_threads STREQUAL pool)
    set_tests_properties(loading PROPERTIES ENVIRONMENT OMP_PROC_BIND=true)
  endif()

  set(libraries ${tensork_libraries})
  list(TRANSFORM libraries REPLACE "^.+$" "$<TARGET_FILE:\\0>")
  add_test(NAME exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DLIBRARIES=${libraries}"
           -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake)

  # A Python with NumPy. A sanitized or cross-compiled library cannot be loaded into it.
  set(TENSORK_PYTHON python3 /usr/bin/python3 CACHE STRING "Pythons to try for the NumPy test")
  foreach(candidate IN LISTS TENSORK_PYTHON)
    execute_process(COMMAND ${candidate} -c "import numpy; numpy.from_dlpack"
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0 AND NOT python)
      set(python ${candidate})
    endif()
  endforeach()
  if(python AND NOT CMAKE_CROSSCOMPILING AND NOT is_sanitized)
    add_test(NAME numpy_interchange COMMAND ${python} -B
             ${CMAKE_CURRENT_SOURCE_DIR}/numpy_interchange.py $<TARGET_FILE:tensork>)
  else()
    message(STATUS "The NumPy interchange test is left out of this build")
  endif()
endif()

# Each C block in the manual is a whole program, which must compile and succeed.
file(GLOB pages ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  file(READ ${page} rest)
  cmake_path(GET page STEM name)
  while(rest MATCHES "```c\n([^`]*)```(.*)")
    set(program "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    file(CONFIGURE OUTPUT manual_${name}.c CONTENT "@program@" @ONLY)
    add_executable(manual_${name} ${CMAKE_CURRENT_BINARY_DIR}/manual_${name}.c)
    target_compile_options(manual_${name} PRIVATE ${tensork_warnings})
    target_link_libraries(manual_${name} PRIVATE tensork::tensork)
    add_test(NAME manual_${name} COMMAND manual_${name})
    string(APPEND name _next)
  endwhile()
endforeach()
