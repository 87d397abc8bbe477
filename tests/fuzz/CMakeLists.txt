# Configure with clang and -DCMAKE_C_FLAGS=-fsanitize=address,undefined,fuzzer-no-link, as
# scripts/fuzz does.
foreach(name npy tuning)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_compile_definitions(fuzz_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(fuzz_${name} PRIVATE tensork::tensork)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_libraries(fuzz_tuning PRIVATE tensork::private_fftw)
