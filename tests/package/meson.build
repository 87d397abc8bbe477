# A Meson project that imports our CMake, from subprojects/tensork.
project('user', 'c')

cmake = import('cmake')
options = cmake.subproject_options()
options.add_cmake_defines({'TENSORK_WITH_FFTW': false, 'TENSORK_WITH_BLAS': false,
  'TENSORK_BUILD_TESTS': false, 'TENSORK_BUILD_EXAMPLES': false, 'TENSORK_BUILD_BENCH': false})
tensork = cmake.subproject('tensork', options: options)
executable('program', 'program.c', dependencies: tensork.dependency('tensork'))
