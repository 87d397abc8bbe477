# Windows on x86-64, from Debian's gcc-mingw-w64-x86-64-win32. Programs run under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON) # it knows only this machine's libraries
