# The templates in src/simd, compiled for each ISA. They are objects of their own, so that a test can
# call them though the library hides them.
file(GLOB dispatchers CONFIGURE_DEPENDS src/simd/dispatch.c src/simd/*/dispatch.c)
add_library(tensork_micro_kernels OBJECT ${dispatchers})
tensork_set_compile_options(tensork_micro_kernels)

# Templates rely on unrolling and vectorisation, so they are optimised whatever the build type. -O3
# would only add size. Instrumented butterflies take minutes to optimise.
set(options -O2)
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  set(options -O1)
elseif(tensork_system STREQUAL linux)
  # A micro-kernel never calls back into the host, so nothing needs to unwind through it.
  list(APPEND options -fno-asynchronous-unwind-tables -fno-unwind-tables)
endif()
tensork_spell_options(options ${options})
target_compile_options(tensork_micro_kernels PRIVATE ${options})

# Writes and adds one instance; see src/simd/instance_begin.h. Any further arguments are its options.
function(tensork_instantiate template isa real_bytes name)
  string(TOUPPER ${isa} isa)
  set(source ${PROJECT_BINARY_DIR}/templates/${name}.c)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/instance.c.in ${source} @ONLY)
  tensork_spell_options(options ${ARGN})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
  target_sources(tensork_micro_kernels PRIVATE ${source})
endfunction()

file(GLOB templates CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/simd/*/*_tmpl.c)

# The templates in simd/copy move bytes, and the others have an instance for each precision.
function(tensork_add_isa isa)
  foreach(template IN LISTS templates)
    string(REGEX REPLACE ".*/(.*)_tmpl.c" "\\1" name ${template})
    if(template MATCHES "^simd/copy/")
      tensork_instantiate(${template} ${isa} 4 ${name}_${isa} ${ARGN})
    else()
      tensork_instantiate(${template} ${isa} 4 ${name}_${isa}_float ${ARGN})
      tensork_instantiate(${template} ${isa} 8 ${name}_${isa}_double ${ARGN})
    endif()
  endforeach()
endfunction()

tensork_add_isa(portable)
# Our scripts set the variables that start with _ to compile less, or to test 64-byte vectors on any
# CPU. They are no options for users.
if(_TENSORK_ONLY_PORTABLE)
  target_compile_definitions(tensork_micro_kernels PRIVATE TK_ONLY_PORTABLE)
elseif(tensork_cpu STREQUAL x86_64)
  set(avx2 "")
  set(avx512 "")
  if(MSVC) # clang-cl's headers hide the intrinsics that its command line does not ask for
    set(avx2 -mavx2 -mfma -mf16c)
    set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  elseif(_TENSORK_EMULATE_AVX512)
    set(avx512 -mavx2 -mfma -mf16c -Wno-psabi -DTK_EMULATES_VECTORS -I${PROJECT_SOURCE_DIR}/tests/emulation)
    target_compile_definitions(tensork_micro_kernels PRIVATE TK_EMULATES_AVX512=1)
  endif()
  tensork_add_isa(avx2 ${avx2})
  tensork_add_isa(avx512 ${avx512})
elseif(tensork_cpu STREQUAL aarch64)
  tensork_add_isa(neon)
endif()
