# The libraries.

tensork_spell_options(tensork_warnings -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes
                      -Wmissing-prototypes -Wvla)
list(APPEND tensork_warnings $<$<BOOL:${TENSORK_WERROR}>:-Werror>)

function(tensork_set_compile_options target)
  set_target_properties(${target} PROPERTIES
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE ${tensork_definitions})
  # The source refuses -ffast-math, which a parent project may have set for its own code. And with
  # -ffp-contract=fast, clang would overrule the source.
  tensork_spell_options(options ${tensork_options} -fno-fast-math -ffp-contract=off)
  if(NOT MSVC) # so that a linker can drop what is not used
    list(APPEND options -ffunction-sections -fdata-sections)
  endif()
  target_compile_options(${target} PRIVATE ${tensork_warnings} ${options})
endfunction()

function(tensork_add_library target exported_name)
  add_library(${target} ${ARGN})
  add_library(tensork::${exported_name} ALIAS ${target})
  set(tensork_libraries ${tensork_libraries} ${target} PARENT_SCOPE)
  tensork_set_compile_options(${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${exported_name}
    VERSION ${PROJECT_VERSION}
    SOVERSION 0)
  target_link_libraries(${target} PRIVATE ${tensork_system_libraries})
  if(BUILD_SHARED_LIBS AND tensork_system MATCHES "linux|unix")
    set(exports exports.map)
    if(target STREQUAL tensork_fftw3)
      set(exports fftw3_exports.map)
    endif()
    # FFTW and the threads of the host keep pointers to our code and data, so dlclose must not unload it.
    # LINKER: would split the path at any comma.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete,--gc-sections
      "SHELL:-Xlinker \"--version-script=${PROJECT_SOURCE_DIR}/cmake/${exports}\"")
  elseif(BUILD_SHARED_LIBS AND tensork_system STREQUAL windows)
    set_target_properties(${target} PROPERTIES DEFINE_SYMBOL TK_BUILDING_DLL)
    target_link_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:-static-libgcc>)
  endif()
endfunction()

set(tensork_libraries "")

# Our scripts set this to a folder with the amalgamation's objects, to run the tests on those.
if(_TENSORK_OBJECTS)
  file(GLOB objects ${_TENSORK_OBJECTS}/*.o)
  tensork_add_library(tensork tensork ${objects})
  add_library(tensork_micro_kernels STATIC ${objects})
  set_target_properties(tensork tensork_micro_kernels PROPERTIES LINKER_LANGUAGE C)
  set(tensork_threads pool)
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/micro_kernels.cmake)

set(tensork_has_threads 1)
if(NOT tensork_system_has_threads OR (NOT TENSORK_WITH_OPENMP STREQUAL "" AND NOT TENSORK_WITH_OPENMP))
  set(tensork_has_threads 0)
endif()

# libtensork and libtensork_fftw3 share the core's objects, but for two that know of FFTW's engine.
set(engine_sources src/core/context.c src/fft/engine.c)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  src/core/*.c src/strided/*.c src/call/*.c src/kernels/*.c src/fft/*.c src/dsp/*.c src/io/*.c)
list(FILTER core_sources EXCLUDE REGEX "/fftw/[^/]*$")
list(REMOVE_ITEM core_sources ${engine_sources})
add_library(tensork_core OBJECT src/os/caches.c src/os/files.c src/os/paths.c
  ${tensork_system_sources} ${core_sources})
tensork_set_compile_options(tensork_core)
target_compile_definitions(tensork_core PRIVATE TK_VERSION="${PROJECT_VERSION}"
  $<$<AND:$<BOOL:${BUILD_SHARED_LIBS}>,$<BOOL:${WIN32}>>:TK_BUILDING_DLL>)
# -O3 would only add size.
target_compile_options(tensork_core PRIVATE $<$<CONFIG:Release>:-O2>)
# These only check and plan, run rarely, or wait for files, so their size counts for more than their speed.
set(rare_sources ${core_sources} ${tensork_system_sources})
set(rare_names /io/ /os/ "/core/(error|load|save|text)" "/chain/(steps|layout|program)"
  "/call/(addresses|compile|fusion|record)" "/kernels/(take|mul_sum|reduce)\\.c" "/(convolve|upfirdn)\\.c"
  "(_|loop/|lanes/|lane_sums/)plan\\.c" lanes/items lane_sums/tiles choice windows _tables box_sizes)
list(JOIN rare_names | rare_pattern)
list(FILTER rare_sources INCLUDE REGEX "${rare_pattern}")
tensork_spell_options(options -Os)
set_source_files_properties(${rare_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:${options}>)
set(core $<TARGET_OBJECTS:tensork_micro_kernels> $<TARGET_OBJECTS:tensork_core> ${engine_sources})

tensork_add_library(tensork tensork ${core})
target_compile_definitions(tensork PRIVATE
  TK_WITH_FFTW=$<BOOL:${TENSORK_WITH_FFTW}> TK_WITH_THREADS=${tensork_has_threads})

set(tensork_openmp_libraries "")
if(TENSORK_WITH_OPENMP STREQUAL "" AND tensork_system_has_threads)
  set(tensork_threads pool)
elseif(TENSORK_WITH_OPENMP)
  set(tensork_threads openmp)
  # The runtime is named, since the compiler that links a static library may have another.
  set(tensork_openmp_libraries ${OpenMP_C_LIBRARIES})
  list(FILTER tensork_openmp_libraries INCLUDE REGEX "omp[^/]*$")
  list(TRANSFORM tensork_openmp_libraries REPLACE ".*/libgomp[^/]*$" -lgomp)
  target_compile_options(tensork PRIVATE "SHELL:${OpenMP_C_FLAGS}")
  target_link_libraries(tensork PRIVATE ${tensork_openmp_libraries})
else()
  set(tensork_threads no_threads)
endif()
target_sources(tensork PRIVATE src/os/${tensork_threads}.c)

if(TENSORK_WITH_FFTW)
  target_sources(tensork PRIVATE
    src/fft/fftw/library.c src/fft/fftw/rows.c src/fft/fftw/tuning.c
    src/fft/fftw/wisdom.c)
  target_link_libraries(tensork PRIVATE tensork::private_fftw)
else()
  target_sources(tensork PRIVATE src/fft/fftw/absent.c)
endif()

if(TENSORK_BUILD_FFTW3)
  file(GLOB compat_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/compat/*.c)
  list(FILTER compat_sources EXCLUDE REGEX "_tmpl")
  tensork_add_library(tensork_fftw3 fftw3 ${core} src/fft/fftw/absent.c
    src/os/$<IF:${tensork_has_threads},pool,no_threads>.c
    src/os/loader.c ${compat_sources})
  target_compile_definitions(tensork_fftw3 PRIVATE TK_WITH_FFTW=0 TK_WITH_THREADS=${tensork_has_threads})
  include(${CMAKE_CURRENT_LIST_DIR}/fortran_includes.cmake)
  set(tensork_fftw3_includes ${PROJECT_BINARY_DIR}/include/tensork-fftw3)
  foreach(header fftw3.h fftw3_functions.h)
    configure_file(include/tensork-fftw3/${header} ${tensork_fftw3_includes}/${header} COPYONLY)
  endforeach()
  tensork_write_fortran_includes(${tensork_fftw3_includes})
  target_include_directories(tensork_fftw3 INTERFACE $<BUILD_INTERFACE:${tensork_fftw3_includes}>)
  if(BUILD_SHARED_LIBS AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    # Its functions that call each other must not reach FFTW's, where a process has both.
    target_link_options(tensork_fftw3 PRIVATE LINKER:-Bsymbolic-functions)
  endif()
  include(${CMAKE_CURRENT_LIST_DIR}/fftw3_prefix.cmake)
  tensork_write_fftw3_prefix(${PROJECT_BINARY_DIR}/tensork-fftw3 ../include/tensork-fftw3)
endif()

if(TENSORK_WITH_BLAS)
  tensork_add_library(tensork_blas blas
    src/blas/gemm.c src/blas/matmul.c src/blas/product.c src/blas/product_layout.c)
  target_link_libraries(tensork_blas PUBLIC tensork PRIVATE PkgConfig::TENSORK_OPENBLAS)
endif()

if(TENSORK_WITH_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
endif()

if(TENSORK_WITH_MPI)
  tensork_add_library(tensork_mpi mpi
    src/mpi/agreement.c src/mpi/datatypes.c src/mpi/exchange.c src/mpi/kernels.c src/mpi/layout.c src/mpi/route.c
    src/mpi/actions.c src/mpi/steps.c)
  target_link_libraries(tensork_mpi PUBLIC tensork MPI::MPI_C)
endif()
