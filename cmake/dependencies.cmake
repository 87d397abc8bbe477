# Finds what the options ask for. Anything missing stops the configuration, with the way out.

function(tensork_missing what packages option)
  message(FATAL_ERROR "libtensork needs ${what}, which was not found. Install it (Debian and "
                      "Ubuntu: ${packages}), or configure with -D${option}=OFF.")
endfunction()

find_package(PkgConfig QUIET)

# The tests and the benchmark use OpenMP, where there is one, as a host would.
if(TENSORK_WITH_OPENMP OR TENSORK_BUILD_TESTS OR TENSORK_BUILD_BENCH)
  find_package(OpenMP QUIET COMPONENTS C)
endif()
if(TENSORK_WITH_OPENMP AND NOT OpenMP_C_FOUND)
  tensork_missing(OpenMP "libomp-dev for clang" TENSORK_WITH_OPENMP)
endif()

if(TENSORK_WITH_FFTW)
  include(${CMAKE_CURRENT_LIST_DIR}/tensork-find-fftw.cmake)
  tensork_find_fftw(${TENSORK_STATIC_FFTW})
  if(NOT TARGET tensork::private_fftw)
    tensork_missing("FFTW 3 in single and double precision" "libfftw3-dev pkg-config"
                    TENSORK_WITH_FFTW)
  endif()
endif()

if(TENSORK_WITH_BLAS)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(TENSORK_OPENBLAS QUIET IMPORTED_TARGET openblas)
  endif()
  if(NOT TENSORK_OPENBLAS_FOUND)
    tensork_missing(OpenBLAS "libopenblas-dev pkg-config" TENSORK_WITH_BLAS)
  endif()
endif()

if(TENSORK_WITH_MPI)
  find_package(MPI QUIET COMPONENTS C)
  if(NOT MPI_C_FOUND)
    tensork_missing(MPI libopenmpi-dev TENSORK_WITH_MPI)
  endif()
endif()

# Only headers and tools are needed, so this asks for less than FindCUDAToolkit does.
if(TENSORK_WITH_CUDA AND NOT tensork_system STREQUAL linux)
  message(FATAL_ERROR "libtensork_cuda is for Linux. Configure with -DTENSORK_WITH_CUDA=OFF.")
elseif(TENSORK_WITH_CUDA)
  find_program(TENSORK_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_PATH PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  file(REAL_PATH ${TENSORK_NVCC} toolkit)
  cmake_path(GET toolkit PARENT_PATH toolkit)
  find_program(TENSORK_BIN2C bin2c HINTS ${toolkit})
  find_path(TENSORK_CUDA_INCLUDE cuda.h HINTS ${toolkit}/../include)
  if(NOT TENSORK_NVCC OR NOT TENSORK_BIN2C OR NOT TENSORK_CUDA_INCLUDE)
    tensork_missing("the CUDA toolkit" nvidia-cuda-toolkit TENSORK_WITH_CUDA)
  endif()

  # On a machine set up for PyTorch, cuFFT may be only among Python's packages.
  find_program(TENSORK_CUFFT_PYTHON NAMES $ENV{PYTHON} python3)
  execute_process(COMMAND ${TENSORK_CUFFT_PYTHON} -c
                          "import nvidia; print(*nvidia.__path__, sep=';', end='')"
                  OUTPUT_VARIABLE packages ERROR_QUIET)
  find_path(TENSORK_CUFFT_INCLUDE cufft.h HINTS ${TENSORK_CUDA_INCLUDE}
            PATHS ${packages} PATH_SUFFIXES cu13/include cufft/include)
  # Nothing links it. scripts/gpu puts its folder on the loader's path.
  find_library(TENSORK_CUFFT_LIBRARY NAMES libcufft.so.12 libcufft.so.11 cufft
               HINTS ${TENSORK_CUFFT_INCLUDE}/.. PATH_SUFFIXES lib64 lib)
  set(tensork_cuda_includes ${TENSORK_CUDA_INCLUDE} ${TENSORK_CUFFT_INCLUDE})
  if(NOT TENSORK_CUFFT_INCLUDE)
    tensork_missing("cuFFT's header" "nvidia-cuda-dev, or pip's nvidia-cufft" TENSORK_WITH_CUDA)
  endif()
endif()

# Our scripts set _TENSORK_BARE_TESTS where there is no CMocka. It is no option for users.
if(TENSORK_BUILD_TESTS AND NOT _TENSORK_BARE_TESTS)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(TENSORK_CMOCKA QUIET IMPORTED_TARGET cmocka)
  endif()
  if(NOT TENSORK_CMOCKA_FOUND)
    tensork_missing("CMocka for its tests" "libcmocka-dev pkg-config" TENSORK_BUILD_TESTS)
  endif()
endif()
