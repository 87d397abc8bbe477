# WebAssembly with SIMD, from Debian's clang, lld, llvm, wasi-libc and libclang-rt-dev-wasm32.
# Programs run under the Python package wasmtime.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_C_FLAGS_INIT -msimd128)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--stack-first,-z,stack-size=1048576") # the default is too small
set(BUILD_SHARED_LIBS OFF CACHE BOOL "Build shared libraries")
set(CMAKE_CROSSCOMPILING_EMULATOR python3 ${CMAKE_CURRENT_LIST_DIR}/run_wasi.py)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON) # it knows only this machine's libraries
