# A folder that looks like an installation of FFTW, in which every name leads to libtensork_fftw3.
# It lies beside that library, where no tool looks unless it is told to, so it hides nothing.

include(CMakePackageConfigHelpers)

set(tensork_fftw3_api_version 3.3.11)

# Links with FFTW's file names. `up` is the way from the folder to our library's.
function(tensork_link_fftw3_names folder up)
  set(suffix ${CMAKE_STATIC_LIBRARY_SUFFIX})
  set(library libtensork_fftw3${suffix})
  if(BUILD_SHARED_LIBS)
    set(suffix ${CMAKE_SHARED_LIBRARY_SUFFIX})
    set(library libtensork_fftw3.so.0)
    if(APPLE)
      set(library libtensork_fftw3.0.dylib)
    endif()
    # A program that was linked through this folder asks for our library by its own name.
    file(CREATE_LINK ${up}/${library} ${folder}/${library} SYMBOLIC)
  endif()
  foreach(name 3 3f 3_threads 3f_threads 3_omp 3f_omp)
    file(CREATE_LINK ${up}/${library} ${folder}/libfftw${name}${suffix} SYMBOLIC)
    if(BUILD_SHARED_LIBS AND NOT APPLE)
      file(CREATE_LINK ${up}/${library} ${folder}/libfftw${name}.so.3 SYMBOLIC)
    endif()
  endforeach()
endfunction()

# `to_includes` is the way from the folder to our fftw3.h. Windows has no such links, and no folder.
function(tensork_write_fftw3_prefix folder to_includes)
  file(REMOVE_RECURSE ${folder})
  if(WIN32 OR CMAKE_HOST_WIN32)
    return()
  endif()
  set(suffix ${CMAKE_SHARED_LIBRARY_SUFFIX})
  set(needed "")
  if(NOT BUILD_SHARED_LIBS)
    set(suffix ${CMAKE_STATIC_LIBRARY_SUFFIX})
    set(needed ${tensork_system_libraries})
    list(TRANSFORM needed PREPEND -l)
    list(TRANSFORM needed REPLACE "^-lThreads::Threads$" -pthread)
  endif()
  list(JOIN needed " " needed_flags)

  # Some builds are given the folder of the libraries, and others a prefix that has `lib`.
  file(MAKE_DIRECTORY ${folder}/lib)
  tensork_link_fftw3_names(${folder} ..)
  tensork_link_fftw3_names(${folder}/lib ../..)
  # gcc searches these two under each folder of LIBRARY_PATH, then the system's, and only then the folder.
  foreach(name IN ITEMS lib64 ${CMAKE_LIBRARY_ARCHITECTURE})
    file(CREATE_LINK lib ${folder}/${name} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ${to_includes} ${folder}/include SYMBOLIC)
  foreach(precision IN ITEMS "" f)
    set(to_prefix ..)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/fftw3.pc.in ${folder}/pkgconfig/fftw3${precision}.pc @ONLY)
    set(to_prefix ../..)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/fftw3.pc.in ${folder}/lib/pkgconfig/fftw3${precision}.pc @ONLY)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/FFTW3Config.cmake.in
                   ${folder}/cmake/FFTW3${precision}Config.cmake @ONLY)
    write_basic_package_version_file(${folder}/cmake/FFTW3${precision}ConfigVersion.cmake
      VERSION ${tensork_fftw3_api_version} COMPATIBILITY SameMajorVersion)
  endforeach()
endfunction()
