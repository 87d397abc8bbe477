/* Complex transforms of lines of adjacent elements, by one of three algorithms.
 *
 * Like the layers above it, a transform is set up in two steps. Describing it chooses algorithms
 * and adds up the memory they need; binding fetches plans. The caller allocates in between, so an
 * absurd size fails in our allocator and never reaches FFTW's, which would abort. */
#ifndef TK_FFT_DFT_H
#define TK_FFT_DFT_H

#include "fft/plan_cache.h"

enum {
    TK_SPLIT_COLUMNS = 16, /* taken at a time by a split transform */
    TK_GROUP_LINES = 16    /* given to FFTW at a time, where they are short */
};

typedef struct tk_lines {
    char *first;
    int64_t pitch; /* bytes */
} tk_lines;

static inline tk_lines tk_lines_from(tk_lines lines, int64_t index) {
    return (tk_lines){lines.first + index * lines.pitch, lines.pitch};
}

/* The pitch for lines in scratch: aligned, and never such that they compete for cache sets. */
static inline int64_t tk_padded_pitch(int64_t bytes) {
    const int64_t pitch = tk_whole_lines(bytes);
    return pitch % (INT64_C(8) * TK_CACHE_LINE) == 0 ? pitch + TK_CACHE_LINE : pitch;
}

typedef struct tk_workspace {
    char *memory;
    const tensork_context *ctx;
    int32_t workers;
} tk_workspace;

typedef struct tk_dft tk_dft;

typedef struct tk_dft_algorithm {
    tensork_status (*bind)(tensork_context *ctx, tk_dft *dft, int64_t in_pitch, int64_t out_pitch);
    void (*run)(const tk_dft *dft, tk_lines in, tk_lines out, int64_t count, double scale,
                tk_workspace work);
} tk_dft_algorithm;

struct tk_dft {
    /* Given by the caller. Inputs past in_length are zero, and outputs past out_length unwanted;
     * describing resets both to `length` unless the algorithm can skip those elements. */
    int64_t length, in_length, out_length;
    int64_t group; /* the most lines in one run; describing lowers it to what is worth batching */
    int32_t sign;
    bool is_double;

    const tk_dft_algorithm *algorithm;
    const tk_spectral_kernels *kernels;
    int64_t width;        /* of an element */
    bool needs_alignment; /* of each line, to TK_FFTW_ALIGNMENT */
    int64_t work_bytes;   /* for one worker */
    int64_t team_bytes;   /* more for each further worker; 0 if it cannot use them */
    tk_dft *inner;
    const tk_plan *plan, *group_plan;
};

tensork_status tk_dft_describe(tensork_context *ctx, tk_dft *dft);

/* The pitches are those that most runs will have. */
static inline tensork_status tk_dft_bind(tensork_context *ctx, tk_dft *dft, int64_t in_pitch,
                                         int64_t out_pitch) {
    return dft->algorithm->bind(ctx, dft, in_pitch, out_pitch);
}

/* `in` is left as it was, and must not overlap `out`. */
static inline void tk_dft_run(const tk_dft *dft, tk_lines in, tk_lines out, int64_t count,
                              double scale, tk_workspace work) {
    dft->algorithm->run(dft, in, out, count, scale, work);
}

/* ---- Shared by the algorithms ---- */

tensork_status tk_bluestein_describe(tensork_context *ctx, tk_dft *dft);
tensork_status tk_split_describe(tensork_context *ctx, tk_dft *dft, int64_t height);

/* A whole transform of another length in the precision of `outer`, not yet described. */
static inline tk_dft tk_inner_dft(const tk_dft *outer, int64_t length, int32_t sign,
                                  int64_t group) {
    return (tk_dft){.length = length,
                    .in_length = length,
                    .out_length = length,
                    .group = group,
                    .sign = sign,
                    .is_double = outer->is_double};
}

static inline int64_t tk_chirp_bytes(const tk_dft *dft) {
    return tk_whole_lines(dft->length * dft->width);
}

static inline int64_t tk_split_twiddle_rows(const tk_dft *dft) {
    return TK_SPLIT_COLUMNS + tk_ceil_div(dft->inner[1].length, TK_SPLIT_COLUMNS);
}

#endif
