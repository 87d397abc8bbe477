cmake_minimum_required(VERSION 3.21)

# The version stands once, in the header.
file(STRINGS include/tensork/base.h version_lines REGEX "^#define TENSORK_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version_lines}")
list(JOIN version "." version)
project(tensork VERSION ${version} LANGUAGES C
        DESCRIPTION "Embeddable tensor kernels in C: FFT, transpose, lerp and their gradients")

option(TENSORK_WITH_FFTW "Add FFTW (GPL) as a second FFT engine" ON)
option(TENSORK_WITH_BLAS "Build libtensork_blas, on OpenBLAS" ON)
option(TENSORK_WITH_CUDA "Build libtensork_cuda, with nvcc" OFF)
option(TENSORK_WITH_MPI "Build libtensork_mpi" OFF)
set(TENSORK_WITH_OPENMP "" CACHE STRING
    "Threads: empty for the library's own pool, ON for OpenMP's, OFF for none")
option(TENSORK_STATIC_FFTW "Link a private, static copy of FFTW" OFF)
option(TENSORK_BUILD_FFTW3 "Build libtensork_fftw3, which has FFTW's API" ON)
option(TENSORK_BUILD_TESTS "Build the tests, on CMocka" ${PROJECT_IS_TOP_LEVEL})
option(TENSORK_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(TENSORK_BUILD_BENCH "Build the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(TENSORK_BUILD_FUZZERS "Build the libFuzzer targets (clang only)" OFF)
option(TENSORK_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(TENSORK_WERROR "Treat warnings outside the tests as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build shared libraries" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_C_FLAGS MATCHES "-O")
  # A parent that chose nothing would get unoptimised kernels. This reaches only our own targets.
  add_compile_options(-O2)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON) # the linker would split a full path at any comma
  if(WIN32)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}) # programs find a DLL beside them
  endif()
endif()

include(cmake/platform.cmake)
include(cmake/dependencies.cmake)
include(cmake/libraries.cmake)
if(TENSORK_INSTALL)
  include(cmake/install.cmake)
endif()

if(TENSORK_BUILD_TESTS OR TENSORK_BUILD_EXAMPLES OR TENSORK_BUILD_BENCH)
  enable_testing()
  include(cmake/mpi_tests.cmake)
endif()
if(TENSORK_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TENSORK_BUILD_BENCH AND TARGET Threads::Threads)
  add_subdirectory(bench)
endif()
if(TENSORK_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(TENSORK_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
