# The templates in src/simd, compiled for each ISA. They are objects of their own, so that a test can
# call them though the library hides them.
set(tensork_dispatchers src/simd/dispatch.c src/simd/dsp/dispatch.c src/simd/fft/dispatch.c
                        src/simd/math/dispatch.c src/simd/reduce/dispatch.c)
add_library(tensork_micro_kernels OBJECT ${tensork_dispatchers})
tensork_set_compile_options(tensork_micro_kernels)

# Compiles a *_tmpl.c file once more, as the table tk_<table>. Templates rely on unrolling and
# vectorisation, so they are optimised whatever the build type.
function(tensork_instantiate template table)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "DEFINES;OPTIONS")
  set(source ${PROJECT_BINARY_DIR}/templates/${table}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include \"${template}_tmpl.c\" // NOLINT\n")
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # Or short vector loops become string instructions, which are slow to start.
    list(APPEND arg_OPTIONS -fno-tree-loop-distribute-patterns)
    # Or branches that each end in stores copy all their registers, to share one set of those.
    list(APPEND arg_OPTIONS -fno-tree-sink)
  endif()
  set(level -O3)
  if(template MATCHES "formulas|lane")
    set(level -O2) # or each loop is copied for every combination of its operands' flags
  endif()
  if(CMAKE_C_FLAGS MATCHES "-fsanitize")
    set(level -O1) # instrumented butterflies take minutes to optimise
  endif()
  tensork_spell_options(options ${level} -fno-trapping-math ${arg_OPTIONS})
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS "TK_TABLE=tk_${table};${arg_DEFINES}"
    COMPILE_OPTIONS "${options}")
  target_sources(tensork_micro_kernels PRIVATE ${source})
endfunction()

# With MOVES, the ISA has its own kernels for moving planes too.
function(tensork_add_isa isa)
  cmake_parse_arguments(PARSE_ARGV 1 arg MOVES "" OPTIONS)
  string(TOUPPER ${isa} upper)
  set_property(SOURCE ${tensork_dispatchers} APPEND PROPERTY COMPILE_DEFINITIONS TK_HAVE_${upper}=1)
  set(settings OPTIONS ${arg_OPTIONS} DEFINES "TK_ISA_HEADER=\"simd/isa/${isa}.h\"")
  if(arg_MOVES)
    tensork_instantiate(simd/copy/move move_${isa} ${settings})
  endif()
  foreach(name boxes channels convert)
    tensork_instantiate(simd/copy/${name} ${name}_${isa} ${settings})
  endforeach()
  foreach(template math/formulas math/lanes math/functions math/programs reduce/lane_sums
                   reduce/sums reduce/reducers reduce/products
                   fft/butterflies fft/columns fft/rows fft/short_lines fft/levels fft/split
                   fft/primes dsp/dsp dsp/cosine)
    cmake_path(GET template FILENAME name)
    tensork_instantiate(simd/${template} ${name}_${isa}_float ${settings} TK_REAL_BYTES=4)
    tensork_instantiate(simd/${template} ${name}_${isa}_double ${settings} TK_REAL_BYTES=8)
  endforeach()
endfunction()

tensork_add_isa(portable MOVES)
# Our scripts set the variables that start with _ to compile less, or to test 64-byte vectors on any
# CPU. They are no options for users.
if(_TENSORK_ONLY_PORTABLE)
  return()
elseif(tensork_cpu STREQUAL x86_64)
  set(avx2 -mavx2 -mfma -mf16c)
  tensork_add_isa(avx2 MOVES OPTIONS ${avx2})
  if(_TENSORK_EMULATE_AVX512)
    tensork_add_isa(avx512 OPTIONS ${avx2} -Wno-psabi -DTK_EMULATES_VECTORS
                                   -I${PROJECT_SOURCE_DIR}/tests/emulation)
  elseif(NOT _TENSORK_SKIP_AVX512)
    tensork_add_isa(avx512 OPTIONS ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  endif()
  target_compile_definitions(tensork_micro_kernels PRIVATE
    TK_EMULATES_AVX512=$<BOOL:${_TENSORK_EMULATE_AVX512}>)
elseif(tensork_cpu STREQUAL aarch64)
  tensork_add_isa(neon MOVES)
endif()
