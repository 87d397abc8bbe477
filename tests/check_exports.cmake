# Holds the shared libraries' symbols against exports.txt. Takes NM and LIBRARIES.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/exports.txt expected)
set(prefix_of_blas matmul)
set(prefix_of_cuda cuda_)
set(prefix_of_mpi mpi_)
foreach(name blas cuda mpi)
  if(NOT LIBRARIES MATCHES "libtensork_${name}")
    list(FILTER expected EXCLUDE REGEX "^tensork_${prefix_of_${name}}")
  endif()
endforeach()

execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARIES}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [A-Za-z] [^\n]+" found "${listing}")
list(TRANSFORM found REPLACE "^ . " "")
list(FILTER found EXCLUDE REGEX "^tensork_private_")

set(missing ${expected})
list(REMOVE_ITEM missing ${found})
list(REMOVE_ITEM found ${expected})
if(missing OR found)
  message(FATAL_ERROR "Missing exports: ${missing}\nUnlisted exports: ${found}")
endif()
