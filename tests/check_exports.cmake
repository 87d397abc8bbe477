# Holds the shared libraries' symbols against exports.txt. Takes NM, LIBRARIES, WITH_BLAS.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/exports.txt expected)
if(NOT WITH_BLAS)
  list(FILTER expected EXCLUDE REGEX "^tensork_matmul")
endif()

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
