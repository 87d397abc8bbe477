/* The header of a .npy file: a Python dictionary literal, read and written without the locale. */
#ifndef TK_IO_NPY_HEADER_H
#define TK_IO_NPY_HEADER_H

#include "core/file.h"

typedef struct tk_npy_header {
    tensork_dtype dtype;
    bool is_swapped; /* not in this machine's byte order */
    bool is_fortran;
    int32_t rank;
    int64_t dims[TENSORK_MAX_RANK];
} tk_npy_header;

/* Parses `length` bytes of text; `file` only names the source in messages. */
tensork_status tk_npy_parse(const tk_file *file, const char *text, int64_t length,
                            tk_npy_header *header);

enum { TK_NPY_LONGEST_DICTIONARY = 448 };

/* Writes the dictionary for a row-major, native array, and returns its length. */
int tk_npy_print(char text[TK_NPY_LONGEST_DICTIONARY], tensork_dtype dtype, int32_t rank,
                 const int64_t *dims);

#endif
