# The two libraries.

set(tensork_warnings -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                     -Wvla $<$<BOOL:${TENSORK_WERROR}>:-Werror>)

function(tensork_add_library target exported_name)
  add_library(${target} ${ARGN})
  add_library(tensork::${exported_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${exported_name}
    VERSION ${PROJECT_VERSION}
    SOVERSION 0
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE _DEFAULT_SOURCE _FILE_OFFSET_BITS=64)
  # A fused multiply-add that the source does not spell out would make results depend on the ISA.
  target_compile_options(${target} PRIVATE
    ${tensork_warnings} -fno-fast-math -ffp-contract=off -fno-math-errno)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  if(BUILD_SHARED_LIBS AND NOT APPLE)
    # FFTW, OpenMP and the C library keep pointers to our code, so dlclose must not unload it.
    target_link_options(${target} PRIVATE
      LINKER:-z,nodelete LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  endif()
endfunction()

# Compiles a *_tmpl.c file once more, as the table tk_<table>. Templates rely on unrolling and
# vectorisation, so they are optimised in every kind of build.
function(tensork_instantiate template table)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "DEFINES;OPTIONS")
  set(source ${PROJECT_BINARY_DIR}/templates/${table}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include \"${template}_tmpl.c\" // NOLINT\n")
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # Or short vector loops become string instructions, which are slow to start.
    list(APPEND arg_OPTIONS -fno-tree-loop-distribute-patterns)
  endif()
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS "TK_TABLE=tk_${table};${arg_DEFINES}"
    COMPILE_OPTIONS "-O3;-fno-trapping-math;${arg_OPTIONS}")
  target_sources(tensork PRIVATE ${source})
endfunction()

function(tensork_add_isa isa)
  string(TOUPPER ${isa} upper)
  target_compile_definitions(tensork PRIVATE TK_HAVE_${upper}=1)
  set(header "TK_ISA_HEADER=\"simd/isa_${isa}.h\"")
  foreach(name move convert)
    tensork_instantiate(simd/${name} ${name}_${isa} DEFINES ${header} OPTIONS ${ARGN})
  endforeach()
  foreach(name formulas sums spectral)
    tensork_instantiate(simd/${name} ${name}_${isa}_float
                        DEFINES ${header} TK_REAL_BYTES=4 OPTIONS ${ARGN})
    tensork_instantiate(simd/${name} ${name}_${isa}_double
                        DEFINES ${header} TK_REAL_BYTES=8 OPTIONS ${ARGN})
  endforeach()
endfunction()

tensork_add_library(tensork tensork
  src/simd/dispatch.c
  src/core/context.c src/core/dtype.c src/core/error.c src/core/file.c src/core/holder.c
  src/core/memory.c src/core/parallel.c src/core/tensor.c
  src/strided/call.c src/strided/convert.c src/strided/loop.c src/strided/loop_blocks.c
  src/strided/loop_sums.c src/strided/move.c src/strided/nest.c src/strided/plane.c
  src/strided/tiling.c src/strided/transpose.c src/strided/view.c
  src/kernels/arithmetic.c src/kernels/copy.c src/kernels/create.c src/kernels/elementwise.c
  src/kernels/lerp.c src/kernels/services.c
  src/fft/kernels.c src/fft/problem.c
  src/io/dlpack.c src/io/format.c src/io/npy.c src/io/npy_header.c)
target_compile_definitions(tensork PRIVATE TK_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensork PRIVATE m)

tensork_add_isa(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  tensork_add_isa(avx2 -mavx2 -mfma -mf16c)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  tensork_add_isa(neon)
endif()

if(TENSORK_WITH_OPENMP)
  target_link_libraries(tensork PRIVATE OpenMP::OpenMP_C)
endif()

if(TENSORK_WITH_FFTW)
  target_sources(tensork PRIVATE
    src/fft/bluestein.c src/fft/dft.c src/fft/fftw.c src/fft/line.c src/fft/pass.c
    src/fft/plan_cache.c src/fft/schedule.c src/fft/split.c src/fft/tuning.c)
  tensork_instantiate(fft/tables tables_float DEFINES TK_REAL_BYTES=4)
  tensork_instantiate(fft/tables tables_double DEFINES TK_REAL_BYTES=8)
  target_link_libraries(tensork PRIVATE tensork::private_fftw)
else()
  target_sources(tensork PRIVATE src/fft/without_fftw.c)
endif()

if(TENSORK_WITH_BLAS)
  tensork_add_library(tensork_blas blas src/blas/gemm.c src/blas/matmul.c src/blas/product.c)
  target_link_libraries(tensork_blas PUBLIC tensork PRIVATE PkgConfig::TENSORK_OPENBLAS)
endif()
