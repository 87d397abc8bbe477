# A project that knows only FFTW, and looks for it in each of the usual ways.
cmake_minimum_required(VERSION 3.18)
project(fftw_user C)

function(add_user name includes)
  add_executable(${name} user.c)
  target_include_directories(${name} PRIVATE ${includes})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

find_library(LIBRARY fftw3 REQUIRED)
find_path(INCLUDES fftw3.h REQUIRED)
add_user(by_find_library ${INCLUDES} ${LIBRARY} m pthread)

find_package(FFTW3 3.3 REQUIRED)
find_package(FFTW3f REQUIRED)
add_user(by_target "" FFTW3::fftw3 FFTW3::fftw3f FFTW3::fftw3_threads)
add_user(by_variables ${FFTW3_INCLUDE_DIRS} ${FFTW3_LIBRARIES})

find_package(PkgConfig REQUIRED)
pkg_check_modules(PC REQUIRED IMPORTED_TARGET fftw3>=3.3)
add_user(by_pkg_config "" PkgConfig::PC)
