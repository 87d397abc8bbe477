# The target's system and CPU. The compiler is asked, since flags such as -m32 can change them.
include(CheckSymbolExists)

list(LENGTH CMAKE_OSX_ARCHITECTURES count)
if(count GREATER 1)
  message(FATAL_ERROR "libtensork has other kernels for each CPU. Build once for each of "
                      "CMAKE_OSX_ARCHITECTURES, and join the libraries with lipo.")
endif()

set(CMAKE_REQUIRED_QUIET ON)
set(tensork_cpu other)
foreach(cpu x86_64 aarch64 i386 wasm)
  check_symbol_exists(__${cpu}__ "" TENSORK_CPU_IS_${cpu})
  if(TENSORK_CPU_IS_${cpu})
    set(tensork_cpu ${cpu})
    break()
  endif()
endforeach()

set(tensork_definitions _DEFAULT_SOURCE _FILE_OFFSET_BITS=64)
set(tensork_options "")
set(tensork_system_libraries m)
set(posix_sources posix.c posix_files.c posix_names.c)
check_symbol_exists(__wasi__ "" TENSORK_SYSTEM_IS_WASI) # Emscripten is a POSIX system instead
if(TENSORK_SYSTEM_IS_WASI)
  set(tensork_system wasi)
  set(tensork_system_sources wasi.c posix_names.c)
elseif(WIN32)
  set(tensork_system windows)
  set(tensork_system_sources windows.c windows_files.c)
  set(tensork_system_libraries advapi32)
  list(APPEND tensork_definitions _USE_MATH_DEFINES _WIN32_WINNT=0x0601 _CRT_NONSTDC_NO_WARNINGS
                                  _CRT_SECURE_NO_WARNINGS)
elseif(APPLE)
  set(tensork_system macos)
  set(tensork_system_sources macos.c ${posix_sources})
elseif(CMAKE_SYSTEM_NAME MATCHES "^(Linux|Android)$")
  set(tensork_system linux)
  set(tensork_system_sources linux.c linux_cpus.c cgroups.c posix_semaphores.c ${posix_sources})
else()
  set(tensork_system unix)
  set(tensork_system_sources unix.c posix_semaphores.c ${posix_sources})
endif()
list(TRANSFORM tensork_system_sources PREPEND src/os/)

if(tensork_system MATCHES "linux|macos|unix")
  set(THREADS_PREFER_PTHREAD_FLAG ON)
  find_package(Threads REQUIRED)
  list(APPEND tensork_system_libraries Threads::Threads)
endif()

# Emscripten has threads only if the build asks for them, with -pthread.
set(tensork_system_has_threads ON)
check_symbol_exists(__EMSCRIPTEN_PTHREADS__ "" TENSORK_EMSCRIPTEN_HAS_THREADS)
if(tensork_cpu STREQUAL wasm AND NOT TENSORK_EMSCRIPTEN_HAS_THREADS)
  set(tensork_system_has_threads OFF)
endif()

include(CheckCSourceCompiles)
check_c_source_compiles("typedef int four __attribute__((vector_size(16)));
                         int main(void) { four v = {0}; return (v + 1 < v)[0]; }" TENSORK_HAS_VECTORS)
if(NOT TENSORK_HAS_VECTORS)
  message(FATAL_ERROR "libtensork needs the vector extensions of gcc or clang. With Visual Studio, "
                      "use clang-cl: -T ClangCL.")
elseif(tensork_cpu STREQUAL i386)
  # The x87 unit keeps more bits than a float has, so its results would differ.
  set(tensork_options -msse2 -mfpmath=sse -Wno-psabi)
elseif(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # The source sees to unaligned moves too, but link-time optimisation would lose that. The option
  # needs binutils 2.38. The warning is set off by MinGW's own isfinite.
  set(tensork_options -Wa,-muse-unaligned-vector-move -Wno-float-conversion)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND tensork_cpu STREQUAL x86_64)
  # The padding before each target of a jump adds 1% to the size, and nothing to the speed.
  list(APPEND tensork_options -falign-jumps=1)
endif()

# Options are written as gcc takes them. clang-cl takes those behind a prefix.
function(tensork_spell_options result)
  if(MSVC)
    list(TRANSFORM ARGN PREPEND /clang:)
  endif()
  set(${result} ${ARGN} PARENT_SCOPE)
endfunction()
