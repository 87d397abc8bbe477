# Installation, the CMake and pkg-config packages, and CPack. No installed file names the prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/tensork)
set(targets tensork)
if(TENSORK_WITH_BLAS)
  list(APPEND targets tensork_blas)
  if(NOT CMAKE_INSTALL_RPATH)
    set_target_properties(tensork_blas PROPERTIES INSTALL_RPATH "$ORIGIN")
  endif()
endif()

install(TARGETS ${targets} EXPORT tensork-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# ---- find_package ----

install(EXPORT tensork-targets NAMESPACE tensork:: DESTINATION ${package_directory})
configure_package_config_file(cmake/tensork-config.cmake.in tensork-config.cmake
                              INSTALL_DESTINATION ${package_directory})
write_basic_package_version_file(tensork-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tensork-config.cmake
              ${PROJECT_BINARY_DIR}/tensork-config-version.cmake
              cmake/tensork-find-fftw.cmake
        DESTINATION ${package_directory})

# ---- pkg-config ----

# A static library's dependencies are needed on every link line, with or without --static.
function(tensork_install_pc name library description requires dependencies)
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" to_prefix "${to_prefix}")
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(JOIN dependencies " " dependencies)
  if(BUILD_SHARED_LIBS)
    set(libs "-l${library}\nLibs.private: ${dependencies}")
  else()
    set(libs "-l${library} ${dependencies}")
  endif()
  configure_file(cmake/tensork.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(dependencies "")
if(TENSORK_WITH_FFTW AND NOT TENSORK_STATIC_FFTW)
  list(APPEND dependencies -lfftw3f_threads -lfftw3_threads ${TENSORK_FFTW_LDFLAGS})
elseif(TENSORK_WITH_FFTW AND NOT BUILD_SHARED_LIBS)
  list(APPEND dependencies ${TENSORK_FFTW_LDFLAGS})
  list(FILTER dependencies INCLUDE REGEX "^-L")
  list(APPEND dependencies -l:libfftw3f_threads.a -l:libfftw3_threads.a -l:libfftw3f.a -l:libfftw3.a)
endif()
if(TENSORK_WITH_OPENMP)
  list(APPEND dependencies ${OpenMP_C_FLAGS})
endif()
list(APPEND dependencies -lm -pthread)
tensork_install_pc(tensork tensork "${PROJECT_DESCRIPTION}" "" "${dependencies}")
if(TENSORK_WITH_BLAS)
  tensork_install_pc(tensork-blas tensork_blas "Matrix products for libtensork, on OpenBLAS"
                     "tensork = ${PROJECT_VERSION}" "${TENSORK_OPENBLAS_LDFLAGS}")
endif()

# ---- CPack ----

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME libtensork)
  set(CPACK_PACKAGE_CONTACT "The libtensork authors")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/build[^/]*/")
  include(CPack)
endif()
