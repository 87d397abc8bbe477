# This machine's CPU on musl, from Debian's musl-tools.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER musl-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR env)
set(CMAKE_DISABLE_FIND_PACKAGE_OpenMP ON) # gcc would offer the one built on glibc
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON) # it knows only this machine's libraries
