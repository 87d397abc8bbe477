# libtensork_fftw3. It comes first in each link, since libtensork may bring FFTW itself.
function(tensork_add_compat_test name source)
  add_executable(test_${name} compat/${source})
  target_link_libraries(test_${name} PRIVATE $<LINK_ONLY:tensork::fftw3> test_support ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

tensork_add_compat_test(fftw3_results test_results.c tensork::fftw3)
tensork_add_compat_test(fftw3_plans test_plans.c tensork::fftw3)
tensork_add_compat_test(fftw3_wisdom test_wisdom.c tensork::fftw3)

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND BUILD_SHARED_LIBS)
  set(is_preloadable ON)
  tensork_add_compat_test(fftw3_threads test_threads.c tensork::fftw3)
  tensork_add_compat_test(fftw3_process test_process.c tensork::fftw3)
  # This test asks glibc's allocator, which a sanitizer replaces.
  include(CheckSymbolExists)
  check_symbol_exists(mallinfo2 malloc.h tensork_has_mallinfo2)
  if(tensork_has_mallinfo2 AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
    tensork_add_compat_test(fftw3_memory test_memory.c tensork::fftw3)
  endif()
  add_test(NAME fftw3_exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
           -DLIBRARY=$<TARGET_FILE:tensork_fftw3> -P ${CMAKE_CURRENT_LIST_DIR}/check_exports.cmake)
endif()

# The same program, built on the installed FFTW, must agree with the same oracle: by itself, and
# when it is led to our library in each way. Each library must also read the other's wisdom.
if(is_preloadable AND TENSORK_WITH_FFTW AND NOT TENSORK_STATIC_FFTW
   AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  add_executable(test_fftw3_on_fftw compat/test_results.c)
  target_link_libraries(test_fftw3_on_fftw PRIVATE test_support tensork::private_fftw)
  add_test(NAME fftw3_on_fftw COMMAND test_fftw3_on_fftw fftw)
  add_test(NAME fftw3_preloaded COMMAND ${CMAKE_COMMAND} -E env
           LD_PRELOAD=$<TARGET_FILE:tensork_fftw3> $<TARGET_FILE:test_fftw3_on_fftw>)
  add_test(NAME fftw3_by_links COMMAND ${CMAKE_COMMAND} -E env
           LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tensork-fftw3 $<TARGET_FILE:test_fftw3_on_fftw>)
  add_test(NAME fftw3_unchanged_builds COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/unchanged_builds.sh
           ${PROJECT_BINARY_DIR}/tensork-fftw3)
  target_compile_definitions(test_fftw3_wisdom PRIVATE TESTS_CAN_LOAD_FFTW)
  target_link_libraries(test_fftw3_wisdom PRIVATE ${CMAKE_DL_LIBS})

  find_library(TENSORK_FFTW_MPI fftw3_mpi)
  find_library(TENSORK_FFTWF_MPI fftw3f_mpi)
  if(TENSORK_WITH_MPI AND TENSORK_FFTW_MPI AND TENSORK_FFTWF_MPI)
    add_executable(test_fftw_mpi compat/test_fftw_mpi.c)
    add_library(fftw_mpi_plug_in MODULE compat/test_fftw_mpi.c)
    foreach(target test_fftw_mpi fftw_mpi_plug_in)
      target_link_libraries(${target} PRIVATE
        ${TENSORK_FFTW_MPI} ${TENSORK_FFTWF_MPI} tensork::private_fftw MPI::MPI_C)
    endforeach()
    add_executable(plug_in_host compat/plug_in_host.c)
    target_link_libraries(plug_in_host PRIVATE ${CMAKE_DL_LIBS})
    tensork_add_mpi_test(fftw3_beside_mpi 2 test_fftw_mpi)
    tensork_add_mpi_test(fftw3_beside_mpi_plug_in 2 plug_in_host $<TARGET_FILE:fftw_mpi_plug_in>)
    set_property(TEST fftw3_beside_mpi fftw3_beside_mpi_plug_in APPEND PROPERTY
      ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:tensork_fftw3>)
  endif()
endif()
