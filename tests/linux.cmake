# The tests that look at a process or its files in ways that only Linux has.
target_sources(test_support PRIVATE support/process.c)
tensork_add_test(io/files)
tensork_add_test(core/traps)
tensork_add_test(host/thread_exit)
tensork_add_test(host/process ${fftw})

if(OpenMP_C_FOUND)
  tensork_add_test(host/openmp_host OpenMP::OpenMP_C)
  # The count lifts any quota that the machine has.
  set_tests_properties(openmp_host PROPERTIES ENVIRONMENT "OMP_PROC_BIND=true;OMP_NUM_THREADS=4")
endif()

# A sanitizer must stand in front of the C library itself, and be loaded first.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  set(is_sanitized ON)
endif()
check_symbol_exists(__GLIBC__ features.h TENSORK_HAS_GLIBC)
if(tensork_threads STREQUAL pool AND TENSORK_HAS_GLIBC AND NOT is_sanitized)
  tensork_add_test(host/pool ${CMAKE_DL_LIBS})
  target_sources(test_pool PRIVATE ${PROJECT_SOURCE_DIR}/src/os/cgroups.c)
  if(OpenMP_C_FOUND)
    tensork_add_test(host/quota OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
  endif()
endif()

if(TENSORK_WITH_BLAS)
  find_file(TENSORK_REFERENCE_BLAS libblas.so.3 /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas
            NO_DEFAULT_PATH)
  if(TENSORK_REFERENCE_BLAS AND NOT is_sanitized)
    add_test(NAME matmul_on_reference_blas COMMAND test_matmul)
    set_tests_properties(matmul_on_reference_blas PROPERTIES
      ENVIRONMENT LD_PRELOAD=${TENSORK_REFERENCE_BLAS})
  endif()
  if(BUILD_SHARED_LIBS)
    tensork_add_test(host/mismatch ${CMAKE_DL_LIBS})
    tensork_add_test(host/interposed)
    set_target_properties(test_interposed PROPERTIES ENABLE_EXPORTS ON)
  endif()
endif()

if(BUILD_SHARED_LIBS)
  add_executable(test_loading host/test_loading.c support/process.c)
  add_dependencies(test_loading tensork)
  target_include_directories(test_loading PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(test_loading PRIVATE _GNU_SOURCE
    TESTS_LIBRARY="$<TARGET_FILE:tensork>" TESTS_HAVE_FFTW=$<BOOL:${TENSORK_WITH_FFTW}>)
  target_link_libraries(test_loading PRIVATE
    cmocka Threads::Threads ${CMAKE_DL_LIBS} ${fftw})
  add_test(NAME loading COMMAND test_loading)
  if(tensork_threads STREQUAL pool)
    set_tests_properties(loading PROPERTIES ENVIRONMENT OMP_PROC_BIND=true)
  endif()

  set(libraries ${tensork_libraries})
  list(REMOVE_ITEM libraries tensork_fftw3)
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
             ${CMAKE_CURRENT_SOURCE_DIR}/io/numpy_interchange.py $<TARGET_FILE:tensork>)
  else()
    message(STATUS "The NumPy interchange test is left out of this build")
  endif()
endif()
