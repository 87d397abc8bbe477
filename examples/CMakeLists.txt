add_compile_options(${tensork_warnings})

function(tensork_add_example name)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE tensork::tensork $<$<NOT:$<BOOL:${MSVC}>>:m> ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name})
endfunction()

if(TARGET Threads::Threads)
  tensork_add_example(embed Threads::Threads)
endif()
tensork_add_example(poisson)
tensork_add_example(register)
tensork_add_example(stft)
tensork_add_example(first)
set_tests_properties(example_first PROPERTIES PASS_REGULAR_EXPRESSION
  "10\\.\\+0\\.j, -2\\.\\+2\\.j, -2\\.\\+0\\.j.*\\[ 6\\., 10\\., 10\\., 14\\.\\]")

if(TENSORK_WITH_BLAS)
  # The tests and the Python benchmark use the layer too.
  add_library(fno_layer fno_layer.c)
  target_link_libraries(fno_layer PUBLIC tensork::blas)
  tensork_add_example(fno fno_layer)
endif()

if(TENSORK_WITH_MPI)
  add_executable(distributed distributed.c)
  target_link_libraries(distributed PRIVATE tensork::mpi m)
  foreach(processes 1 3 4)
    tensork_add_mpi_test(example_distributed_on_${processes} ${processes} distributed)
    set_tests_properties(example_distributed_on_${processes} PROPERTIES
      PASS_REGULAR_EXPRESSION "0  loss 3.053885e.02.*60  loss 1.043273e.00")
  endforeach()
endif()

if(PKG_CONFIG_FOUND)
  pkg_check_modules(TENSORK_PIXBUF QUIET IMPORTED_TARGET gdk-pixbuf-2.0)
  pkg_check_modules(TENSORK_CAIRO QUIET IMPORTED_TARGET cairo)
  pkg_check_modules(TENSORK_FFMPEG QUIET IMPORTED_TARGET
    libavformat libavcodec libswresample libavutil>=57.28)
endif()
if(TENSORK_PIXBUF_FOUND)
  add_library(pictures STATIC pictures.c)
  target_link_libraries(pictures PUBLIC tensork::tensork PkgConfig::TENSORK_PIXBUF m)
  tensork_add_example(hologram pictures)
endif()
if(TENSORK_PIXBUF_FOUND AND TENSORK_CAIRO_FOUND)
  add_executable(demo demo.c sheet.c)
  target_link_libraries(demo PRIVATE pictures PkgConfig::TENSORK_CAIRO)
  add_test(NAME demo COMMAND demo hybrid.png)
  add_test(NAME demo_missing_picture COMMAND demo hybrid.png absent.png absent.png)
  set_tests_properties(demo PROPERTIES
    ENVIRONMENT LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/examples/leaks.supp
    PASS_REGULAR_EXPRESSION "step 30  loss [0-9.]+e-(0[6-9]|1[0-9]).*wrote hybrid.png")
  set_tests_properties(demo_missing_picture PROPERTIES
    PASS_REGULAR_EXPRESSION "^cannot read 'absent.png': [^\n]*\n$")
else()
  message(STATUS "The demo needs cairo and gdk-pixbuf, and other examples that write pictures need the second. "
                 "Those that lack one are left out (Debian and Ubuntu: libcairo2-dev libgdk-pixbuf-2.0-dev)")
endif()

if(TENSORK_FFMPEG_FOUND)
  add_library(recording STATIC recording.c resample.c)
  target_link_libraries(recording PUBLIC tensork::tensork PkgConfig::TENSORK_FFMPEG m)
  add_executable(reverb reverb.c reverberator.c)
  target_link_libraries(reverb PRIVATE recording)
  add_executable(denoise denoise.c denoiser.c)
  target_link_libraries(denoise PRIVATE recording)
else()
  message(STATUS "The denoise, logmel and reverb examples are left out: they need the libraries of FFmpeg 5.1 or later "
                 "(Debian and Ubuntu: libavformat-dev libavcodec-dev libswresample-dev)")
endif()
if(TENSORK_FFMPEG_FOUND AND TENSORK_PIXBUF_FOUND)
  add_executable(logmel logmel.c)
  target_link_libraries(logmel PRIVATE pictures recording)
endif()
