# CPack: a tarball, a source tarball, an archive of the amalgamation and, on Debian's kin, a .deb.
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME libtensork)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  configure_file(cmake/amalgamation_archive.cmake.in amalgamation_archive.cmake @ONLY)
  set(CPACK_POST_BUILD_SCRIPTS ${PROJECT_BINARY_DIR}/amalgamation_archive.cmake)
endif()

# CPack matches whole paths, so the patterns must not see the folders above ours.
string(REGEX REPLACE "[][\\^$.|?*+()]" "\\\\\\0" literal "${PROJECT_SOURCE_DIR};${PROJECT_BINARY_DIR}")
list(POP_FRONT literal source)
set(CPACK_SOURCE_IGNORE_FILES "^${source}/(build[^/]*|\\.git|\\.[a-z]*_cache)(/|$)" "/_CPack_Packages/")
cmake_path(IS_PREFIX PROJECT_BINARY_DIR ${PROJECT_SOURCE_DIR} holds_source)
if(NOT holds_source)
  list(APPEND CPACK_SOURCE_IGNORE_FILES "^${literal}(/|$)")
endif()

# A .deb must name a maintainer. Unless one is given, it is whoever git says is building it.
if(NOT CPACK_PACKAGE_CONTACT)
  foreach(field name email)
    execute_process(COMMAND git config user.${field} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                    OUTPUT_VARIABLE git_${field} OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endforeach()
  if(git_name AND git_email)
    set(CPACK_PACKAGE_CONTACT "${git_name} <${git_email}>")
  endif()
endif()

# The .deb has files of its own, in the multiarch folder whatever the prefix is.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CPACK_PACKAGE_CONTACT)
  configure_file(cmake/debian/no-maintainer.cmake debian/cpack.cmake COPYONLY)
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/debian/cpack.cmake)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(APPEND CPACK_GENERATOR DEB)
  set(only_deb COMPONENT deb EXCLUDE_FROM_ALL)
  cmake_path(APPEND multiarch lib ${CMAKE_LIBRARY_ARCHITECTURE})
  tensork_install(deb-targets ${multiarch} ${only_deb})

  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(READ LICENSE licence)
  configure_file(cmake/debian/changelog.in debian/changelog @ONLY)
  configure_file(cmake/debian/copyright.in debian/copyright @ONLY)
  configure_file(cmake/debian/cpack.cmake.in debian/cpack.cmake @ONLY)
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/debian/cpack.cmake)
  install(FILES ${PROJECT_BINARY_DIR}/debian/copyright ${PROJECT_BINARY_DIR}/debian/changelog.gz
          DESTINATION share/doc/libtensork ${only_deb})
  install(FILES cmake/debian/lintian-overrides RENAME libtensork DESTINATION share/lintian/overrides
          ${only_deb})

  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libs)
  set(CPACK_PACKAGE_DESCRIPTION "It gives C programs NumPy's and PyTorch's results, gradients included,
on their own memory. This package has the libraries and their headers.")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "embeddable tensor kernels in C")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  if(BUILD_SHARED_LIBS)
    set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/triggers)
  endif()
endif()

set(CPACK_MONOLITHIC_INSTALL ON)
include(CPack)
