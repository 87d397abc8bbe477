# The simulated driver goes in this folder of the build, and is found through LD_LIBRARY_PATH alone.
add_library(simulated_cuda SHARED
  simulator/contexts.c simulator/launches.c simulator/memory.c simulator/streams.c)
add_library(simulated_cufft SHARED simulator/cufft.c)
set_target_properties(simulated_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(simulated_cufft PROPERTIES OUTPUT_NAME cufft SOVERSION 12)
target_include_directories(simulated_cuda SYSTEM PUBLIC ${tensork_cuda_includes})
target_include_directories(simulated_cuda PUBLIC
  simulator ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(simulated_cuda PUBLIC _GNU_SOURCE)
target_compile_options(simulated_cuda PUBLIC -Wall -ffp-contract=off)
target_link_libraries(simulated_cuda PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(simulated_cufft PRIVATE simulated_cuda)

foreach(module IN LISTS tensork_cuda_modules)
  tensork_describe_cuda_module(${module})
  file(CONFIGURE OUTPUT ${name}.c CONTENT "#include \"@source@\" // NOLINT\n" @ONLY)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}.c PROPERTIES
    COMPILE_DEFINITIONS "TK_REAL_BYTES=${real_bytes};TK_DIALECT_HEADER=<dialect.h>"
    COMPILE_OPTIONS "-O1;${tensork_warnings}")
  target_sources(simulated_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endforeach()

# The first two also run on a real driver, from scripts/gpu.
foreach(name cuda_results cuda_context cuda_absent)
  tensork_add_test(${name} tensork::cuda ${CMAKE_DL_LIBS})
  target_include_directories(test_${name} SYSTEM PRIVATE ${tensork_cuda_includes})
endforeach()
target_sources(test_cuda_results PRIVATE cases.c twins.c)
add_executable(open_device open_device.c)
target_link_libraries(open_device PRIVATE tensork::cuda)
tensork_add_test(cuda_simulator simulated_cuda simulated_cufft)
set_target_properties(test_cuda_simulator PROPERTIES ENABLE_EXPORTS ON)
set_tests_properties(cuda_results cuda_context PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})
set_tests_properties(cuda_absent PROPERTIES
  ENVIRONMENT CUDA_VISIBLE_DEVICES=-1 WORKING_DIRECTORY ${PROJECT_BINARY_DIR})

add_test(NAME cuda_ptx COMMAND ${CMAKE_COMMAND} -DNVCC=${TENSORK_NVCC} -DFOLDER=${PROJECT_BINARY_DIR}/cuda
         -DTABLE=${PROJECT_SOURCE_DIR}/src/cuda/driver.c -P ${CMAKE_CURRENT_SOURCE_DIR}/check_ptx.cmake)

if(TARGET bench)
  add_test(NAME cuda_bench_toy COMMAND bench gpu --toy)
  set_tests_properties(cuda_bench_toy PROPERTIES
    ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR} PASS_REGULAR_EXPRESSION "r2c against cuFFT")
endif()
