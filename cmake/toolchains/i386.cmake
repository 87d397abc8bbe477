# 32-bit x86, from Debian's gcc-i686-linux-gnu. Programs run on x86-64, through its loader.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR i686)
set(CMAKE_C_COMPILER i686-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR
    /usr/i686-linux-gnu/lib/ld-linux.so.2 --library-path /usr/i686-linux-gnu/lib)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON) # it knows only this machine's libraries
