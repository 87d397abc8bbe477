# CPack reads this in place of cpack.cmake.
message(STATUS "There is no .deb, for lack of a maintainer. Configure with "
               "-DCPACK_PACKAGE_CONTACT='Name <address>', or set git's user.name and user.email.")
