/* A DFT is the planned transform of lines of one length, in the working precision. It is one method
 * of computing that transform, with its tables and with the shorter DFTs that it stands on. Both
 * engines make them, and nothing that runs one can tell which engine did. */
#ifndef TK_FFT_DFT_H
#define TK_FFT_DFT_H

#include "core/parallel.h"
#include "core/text.h"
#include "simd/fft/fft.h"

/* How the lines lie; see simd/fft/fft.h. A real DFT goes either way between a signal and its
 * length / 2 + 1 bins. Paired columns are real ones that hold points 2 j and 2 j + 1 in row j. The
 * last two forms are those of cosine transforms, which have reals on both sides. */
typedef enum tk_form {
    TK_COMPLEX_ROWS,
    TK_REAL_ROWS,
    TK_COMPLEX_COLUMNS,
    TK_REAL_COLUMNS,
    TK_PAIRED_COLUMNS,
    TK_REAL_TO_REAL_ROWS,
    TK_REAL_TO_REAL_COLUMNS
} tk_form;

static inline bool tk_is_rows(tk_form form) {
    return form == TK_COMPLEX_ROWS || form == TK_REAL_ROWS || form == TK_REAL_TO_REAL_ROWS;
}

static inline bool tk_is_complex_form(tk_form form) {
    return form == TK_COMPLEX_ROWS || form == TK_COMPLEX_COLUMNS;
}

/* src and dst are apart, or begin at the same address. Rows then have the same pitch too. */
typedef struct tk_dft_job {
    tk_rows dst, src;
    int64_t lines;
    double scale;            /* a factor on every result */
    double dc_nyquist_scale; /* in its place, for bins 0 and length / 2 of a real line */
    int32_t sign;
    bool to_real;
    bool is_cold; /* the lines are not in the cache, so line kernels fetch the ones that follow */
    int32_t workers; /* how many threads share each line */
    const tk_machine *machine;
    char *memory;
    tk_lookahead *ahead; /* belongs to the calling thread */
} tk_dft_job;

enum { TK_MOST_PASSES = 40 };

typedef struct tk_dft {
    void (*run)(const struct tk_dft *dft, const tk_dft_job *job);
    tk_fft_kernels kernels;
    int64_t length;
    int64_t width; /* bytes of a complex number, or of a real if the DFT has only reals */
    /* Rows are best given this many at a time. Columns must come in whole groups. */
    int64_t group;
    int64_t fixed_bytes, bytes_per_line;
    /* Scratch for each worker after the first; 0 if the DFT cannot use more than one. */
    int64_t bytes_per_helper;
    tk_form form;
    bool is_double;
    /* A method that is all one kernel has that kernel here, for each tk_line_kind. Others have
     * NULL. */
    const tk_line_fn *line_kernels;
    tk_line_tables tables;
    bool untangles;
    /* The fields from here on only describe the DFT: its method, the radices of its own levels, and
     * the shorter DFTs that it stands on. */
    const char *method;
    uint8_t radices[TK_MOST_PASSES];
    const struct tk_dft *parts[2];
} tk_dft;

/* Translates a job into the form that a line kernel takes. Returns that kernel, or NULL if the DFT
 * has none. */
tk_line_fn tk_line_job_of(const tk_dft *dft, const tk_dft_job *job, tk_line_job *line_job);

void tk_describe_dft(const tk_dft *dft, tk_text *text);

/* Returns the bytes of scratch that a job needs. */
static inline int64_t tk_dft_bytes(const tk_dft *dft, int64_t lines, int32_t workers) {
    return tk_aligned_size(dft->fixed_bytes + lines * dft->bytes_per_line) +
           (workers - 1) * dft->bytes_per_helper;
}

/* A job that is one step of `job`: complex, unscaled, and on the same lines. */
static inline tk_dft_job tk_step_of(const tk_dft_job *job, tk_rows dst, tk_rows src, char *memory) {
    return (tk_dft_job){.dst = dst,
                        .src = src,
                        .lines = job->lines,
                        .scale = 1,
                        .dc_nyquist_scale = 1,
                        .sign = job->sign,
                        .workers = job->workers,
                        .machine = job->machine,
                        .memory = memory,
                        .ahead = job->ahead};
}

/* Bin 0 of a real line is real, and has a scale of its own. This may work in place. */
static inline void tk_set_first_bin(const tk_dft *dft, char *dst, const char *src, double factor) {
    double real_part;
    dft->kernels.rows->real_parts(&real_part, src, 1);
    dft->kernels.rows->from_reals(dst, &real_part, 1);
    dft->kernels.rows->scale(dst, dst, 1, factor);
}

/* The pitch for rows in scratch: aligned, and never such that they compete for cache sets. */
static inline int64_t tk_padded_pitch(int64_t bytes) {
    const int64_t pitch = tk_aligned_size(bytes);
    return pitch % (INT64_C(8) * TK_CACHE_LINE) == 0 ? pitch + TK_CACHE_LINE : pitch;
}

#endif
