add_executable(bench main.c calls_suite.c harness.c memory_suites.c plain_copy.c report.c)
target_compile_options(bench PRIVATE ${tensork_warnings})
target_compile_definitions(bench PRIVATE
  _DEFAULT_SOURCE
  BENCH_SHAPES="${CMAKE_CURRENT_SOURCE_DIR}/shapes"
  BENCH_HAVE_OPENMP=$<BOOL:${OpenMP_C_FOUND}>
  BENCH_HAVE_FFTW=$<BOOL:${TENSORK_WITH_FFTW}>
  BENCH_HAVE_CUDA=$<BOOL:${TENSORK_WITH_CUDA}>
  BENCH_HAVE_BLAS=$<BOOL:${TENSORK_WITH_BLAS}>)
target_link_libraries(bench PRIVATE tensork::tensork Threads::Threads m)
if(OpenMP_C_FOUND)
  target_sources(bench PRIVATE threads_suite.c)
  target_link_libraries(bench PRIVATE OpenMP::OpenMP_C)
endif()
if(TENSORK_WITH_FFTW)
  target_sources(bench PRIVATE audio_suite.c fftw_suite.c)
  target_link_libraries(bench PRIVATE tensork::private_fftw)
endif()
if(TENSORK_WITH_BLAS)
  target_sources(bench PRIVATE gemm_suite.c)
  target_link_libraries(bench PRIVATE tensork::blas PkgConfig::TENSORK_OPENBLAS)
endif()
if(TENSORK_WITH_CUDA)
  target_sources(bench PRIVATE gpu_suite.c)
  target_include_directories(bench SYSTEM PRIVATE ${TENSORK_CUDA_INCLUDE})
  target_link_libraries(bench PRIVATE tensork::cuda ${CMAKE_DL_LIBS})
endif()

# Shows that every suite runs and gets right results. No time is asserted.
add_test(NAME bench_toy COMMAND bench all --toy --json toy.json)
