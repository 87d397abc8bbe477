# FreeBSD on x86-64, from the Python package ziglang. Programs are linked, and cannot be run.
set(CMAKE_SYSTEM_NAME FreeBSD)
set(CMAKE_SYSTEM_PROCESSOR amd64)
find_program(zig python-zig REQUIRED)
set(CMAKE_C_COMPILER ${zig} cc -target x86_64-freebsd)
find_program(CMAKE_AR llvm-ar)
find_program(CMAKE_RANLIB llvm-ranlib)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON) # it knows only this machine's libraries
