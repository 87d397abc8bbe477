# macOS on Apple silicon, from the Python package ziglang. Programs are linked, and cannot be run.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
find_program(zig python-zig REQUIRED)
set(CMAKE_C_COMPILER ${zig} cc -target aarch64-macos)
find_program(CMAKE_INSTALL_NAME_TOOL NAMES llvm-install-name-tool llvm-install-name-tool-14)
find_program(CMAKE_AR llvm-ar)
find_program(CMAKE_RANLIB llvm-ranlib)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON) # it knows only this machine's libraries
