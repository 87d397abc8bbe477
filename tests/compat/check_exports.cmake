# libtensork_fftw3 exports FFTW's 76 names in two precisions, and its 51 Fortran names in two
# precisions and two spellings. One that it lacked would fall to FFTW itself. Takes NM and LIBRARY.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY}
                OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [A-Za-z] [^\n]+" names "${listing}")
list(TRANSFORM names REPLACE "^ . " "")

function(expect count pattern)
  list(FILTER names INCLUDE REGEX ${pattern})
  list(LENGTH names found)
  if(NOT found EQUAL count)
    message(FATAL_ERROR "${found} exports match ${pattern}, expected ${count}: ${names}")
  endif()
endfunction()

expect(76 "^fftw_")
expect(76 "^fftwf_")
expect(102 "^dfftw_")
expect(102 "^sfftw_")
expect(356 ".")
