# libtensork_cuda. Its host code is plain C. nvcc makes each file of kernels a fatbin, to embed.

tensork_add_library(tensork_cuda cuda
  src/cuda/context.c src/cuda/driver.c src/cuda/fft.c src/cuda/dfts.c src/cuda/loop.c
  src/cuda/launch.c src/cuda/memory.c src/cuda/move.c src/cuda/walk.c src/cuda/words.c)
target_include_directories(tensork_cuda SYSTEM PRIVATE ${tensork_cuda_includes})
target_link_libraries(tensork_cuda PUBLIC tensork PRIVATE ${CMAKE_DL_LIBS})

# Each is a file in src/cuda/kernels and a precision.
set(tensork_cuda_modules moves:double sums:double loops_tmpl:float loops_tmpl:double
                         words_tmpl:float words_tmpl:double spectra_tmpl:float spectra_tmpl:double)

# Sets `name`, `source` and `real_bytes`.
macro(tensork_describe_cuda_module module)
  string(REGEX REPLACE "(_tmpl)?:" "_" name ${module})
  string(REGEX REPLACE "(.*):.*" "${PROJECT_SOURCE_DIR}/src/cuda/kernels/\\1.c" source ${module})
  set(real_bytes 8)
  if(name MATCHES "float$")
    set(real_bytes 4)
  endif()
endmacro()

# The driver compiles the PTX for any GPU that has no code of its own here.
set(architectures 80 90)
if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]")
  string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
endif()
list(TRANSFORM architectures PREPEND sm_)
list(JOIN architectures , architectures)

# Lerp's bits rest on --fmad=false. A test reads the PTX. nvcc would split -I at any comma.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/cuda)
foreach(module IN LISTS tensork_cuda_modules)
  tensork_describe_cuda_module(${module})
  set(stem ${PROJECT_BINARY_DIR}/cuda/${name})
  add_custom_command(OUTPUT ${stem}.c ${stem}.ptx
    COMMAND ${CMAKE_COMMAND} -E env CPATH=${PROJECT_SOURCE_DIR}/src:${PROJECT_SOURCE_DIR}/include
            ${TENSORK_NVCC} -x cu -std=c++17 --ptx --fmad=false -arch=compute_75 -DNDEBUG
            $<$<BOOL:${TENSORK_WERROR}>:--Werror=all-warnings> -DTK_REAL_BYTES=${real_bytes}
            "-DTK_DIALECT_HEADER=\"dialect.h\"" -MD -MF ${name}.d -MT ${stem}.c ${source} -o ${name}.ptx
    COMMAND ${TENSORK_NVCC} --fatbin --fmad=false -arch=compute_75 -code=compute_75,${architectures}
            ${name}.ptx -o ${name}.fatbin
    COMMAND ${TENSORK_BIN2C} --const --type longlong --name tk_${name} ${name}.fatbin > ${name}.c
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/cuda
    DEPENDS ${source} DEPFILE ${stem}.d
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(tensork_cuda PRIVATE ${stem}.c)
endforeach()
