add_compile_options(${tensork_warnings})

function(tensork_add_example name)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE tensork::tensork m ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name})
endfunction()

tensork_add_example(embed Threads::Threads)
tensork_add_example(poisson)
tensork_add_example(register)
tensork_add_example(stft)
tensork_add_example(first)
set_tests_properties(example_first PROPERTIES PASS_REGULAR_EXPRESSION
  "10\\.\\+0\\.j, -2\\.\\+2\\.j, -2\\.\\+0\\.j.*\\[ 6\\., 10\\., 10\\., 14\\.\\]")

if(TENSORK_WITH_BLAS)
  # The tests and the Python benchmark use the layer too.
  add_library(fno_layer fno_layer.c)
  target_link_libraries(fno_layer PUBLIC tensork::blas)
  tensork_add_example(fno fno_layer)
endif()

if(TENSORK_WITH_MPI)
  add_executable(distributed distributed.c)
  target_link_libraries(distributed PRIVATE tensork::mpi m)
  foreach(processes 1 3 4)
    tensork_add_mpi_test(example_distributed_on_${processes} ${processes} distributed)
    set_tests_properties(example_distributed_on_${processes} PROPERTIES
      PASS_REGULAR_EXPRESSION "0  loss 3.053885e.02.*60  loss 1.043273e.00")
  endforeach()
endif()

pkg_check_modules(TENSORK_STB QUIET IMPORTED_TARGET stb)
if(TENSORK_STB_FOUND)
  add_library(pictures STATIC pictures.c)
  target_link_libraries(pictures PUBLIC tensork::tensork PkgConfig::TENSORK_STB m)
  tensork_add_example(hologram pictures)
  add_executable(demo demo.c)
  target_link_libraries(demo PRIVATE pictures)
  add_test(NAME demo COMMAND demo hybrid.png)
  add_test(NAME demo_missing_picture COMMAND demo hybrid.png absent.png absent.png)
  set_tests_properties(demo PROPERTIES
    PASS_REGULAR_EXPRESSION "step 30  loss [0-9.]+e-(0[6-9]|1[0-9]).*wrote hybrid.png")
  set_tests_properties(demo_missing_picture PROPERTIES
    PASS_REGULAR_EXPRESSION "^cannot read 'absent.png': [^\n]*\n$")
else()
  message(STATUS "The demo and the examples that write pictures are left out: they need stb (Debian and Ubuntu: libstb-dev)")
endif()

pkg_check_modules(TENSORK_SNDFILE QUIET IMPORTED_TARGET sndfile)
if(TENSORK_SNDFILE_FOUND AND TENSORK_STB_FOUND AND TENSORK_WITH_BLAS)
  add_executable(logmel logmel.c)
  target_link_libraries(logmel PRIVATE pictures tensork::blas PkgConfig::TENSORK_SNDFILE)
else()
  message(STATUS "The logmel example is left out: it needs libsndfile (libsndfile1-dev), stb and BLAS")
endif()
