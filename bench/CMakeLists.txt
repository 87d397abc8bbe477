add_library(harness STATIC c/harness.c c/report.c)
target_compile_options(harness PUBLIC ${tensork_warnings})
target_compile_definitions(harness PUBLIC _DEFAULT_SOURCE BENCH_SHAPES="${CMAKE_CURRENT_SOURCE_DIR}/shapes")
target_link_libraries(harness PUBLIC tensork::tensork m ${CMAKE_DL_LIBS})

add_executable(bench c/main.c c/awkward_suite.c c/extremes_suite.c c/c_peers.c c/c_peers_suite.c c/calls_suite.c
  c/chain_suite.c c/ipp_transpose.c c/lerp_suites.c c/plain_copy.c c/transpose_suites.c)
# The hand-written loops get the flags that their author would give them.
include(CheckCCompilerFlag)
check_c_compiler_flag(-march=native tensork_has_march_native)
foreach(kind native generic)
  add_library(${kind}_loops OBJECT c/hand_loops.c)
  target_compile_definitions(${kind}_loops PRIVATE HAND_LOOPS=${kind}_loops)
  target_compile_options(${kind}_loops PRIVATE -O3 -ffast-math)
  target_link_libraries(${kind}_loops PRIVATE harness)
  target_link_libraries(bench PRIVATE ${kind}_loops)
endforeach()
if(tensork_has_march_native AND NOT CMAKE_CROSSCOMPILING)
  target_compile_options(native_loops PRIVATE -march=native)
endif()
target_compile_definitions(bench PRIVATE
  BENCH_HAVE_OPENMP=$<BOOL:${OpenMP_C_FOUND}>
  BENCH_HAVE_FFTW=$<BOOL:${TENSORK_WITH_FFTW}>
  BENCH_HAVE_CUDA=$<BOOL:${TENSORK_WITH_CUDA}>
  BENCH_HAVE_BLAS=$<BOOL:${TENSORK_WITH_BLAS}>)
target_link_libraries(bench PRIVATE harness Threads::Threads)
if(OpenMP_C_FOUND)
  target_sources(bench PRIVATE c/threads_suite.c)
  target_link_libraries(bench PRIVATE OpenMP::OpenMP_C)
endif()
if(TENSORK_WITH_FFTW)
  target_sources(bench PRIVATE c/audio_suite.c c/fftw_suite.c c/reverb_suite.c ../examples/reverberator.c)
  target_link_libraries(bench PRIVATE tensork::private_fftw)
endif()
# A sanitizer objects to two libraries that define the same names.
if(TENSORK_WITH_FFTW AND NOT TENSORK_STATIC_FFTW AND TENSORK_BUILD_FFTW3 AND BUILD_SHARED_LIBS
   AND CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_C_FLAGS MATCHES "-fsanitize")
  target_sources(bench PRIVATE c/fftw_api_suite.c c/fftw_race.c)
  target_compile_definitions(bench PRIVATE BENCH_FFTW3_LIBRARY="$<TARGET_FILE:tensork_fftw3>")
  add_dependencies(bench tensork_fftw3)
endif()
if(TENSORK_WITH_BLAS)
  target_sources(bench PRIVATE c/gemm_suite.c)
  target_link_libraries(bench PRIVATE tensork::blas PkgConfig::TENSORK_OPENBLAS)
endif()
if(TENSORK_WITH_CUDA)
  target_sources(bench PRIVATE c/gpu_suite.c)
  target_include_directories(bench SYSTEM PRIVATE ${tensork_cuda_includes})
  target_link_libraries(bench PRIVATE tensork::cuda)
endif()

# Shows that every suite runs and gets right results. No time is asserted.
add_test(NAME bench_toy COMMAND bench all --toy --json toy.json)

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND BUILD_SHARED_LIBS)
  add_executable(bench_builds c/builds.c)
  target_compile_definitions(bench_builds PRIVATE _GNU_SOURCE)
  target_link_libraries(bench_builds PRIVATE harness)
endif()

# This one has the core's objects in it, and stands between them to see every way that is proposed.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(TRANSFORM engine_sources PREPEND ../ OUTPUT_VARIABLE planner_sources)
  add_executable(bench_planner planner/main.c planner/ways.c planner/fit.c
    $<TARGET_OBJECTS:tensork_micro_kernels> $<TARGET_OBJECTS:tensork_core> ${planner_sources}
    ../src/fft/fftw/absent.c ../src/os/no_threads.c)
  tensork_set_compile_options(bench_planner)
  target_compile_definitions(bench_planner PRIVATE TK_WITH_FFTW=0 TK_WITH_THREADS=0)
  target_link_options(bench_planner PRIVATE LINKER:--wrap=tk_build,--wrap=tk_offer)
  target_link_libraries(bench_planner PRIVATE m Threads::Threads ${CMAKE_DL_LIBS})
  add_test(NAME bench_planner_toy COMMAND bench_planner fit 40)
endif()

if(TENSORK_WITH_MPI AND TENSORK_WITH_FFTW)
  find_library(TENSORK_FFTWF_MPI fftw3f_mpi)
endif()
if(TENSORK_WITH_MPI AND TENSORK_WITH_FFTW AND TENSORK_FFTWF_MPI)
  add_executable(bench_mpi c/mpi.c)
  target_link_libraries(bench_mpi PRIVATE harness tensork::mpi ${TENSORK_FFTWF_MPI} tensork::private_fftw)
  tensork_add_mpi_test(bench_mpi_toy 2 bench_mpi --toy)
endif()
