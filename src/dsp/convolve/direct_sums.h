/* Direct sums. A segment is laid out in scratch so that each tap meets it at one fixed distance
 * from the result. A whole section is then one long run of weighted sums, whatever its rank. The
 * results that fall between its rows are computed too, and dropped.
 *
 * Axis 0 of a section is for *channels*: a batch axis that lies inside the convolved ones, or the
 * two parts of complex numbers. Further batch axes that share a filter fill a section up.
 *
 * With rates, the pattern of taps repeats every few results. So those are sorted by their *phase*
 * in that pattern, and the samples likewise. Each phase of the result is then a run of its own:
 *
 *     up 2, down 3    samples   a b c d e f g h i      phases   a d g . .    results   A C E . .
 *                     results   A  B  C  D  E  F                b e h . .              B D F . .
 *                                                               c f i . .
 *
 * That is the polyphase form. Where each result has many taps, sorting costs more than it saves,
 * and each result is a *dot* product of adjacent samples with the taps of its phase instead. */
#ifndef TK_DSP_CONVOLVE_DIRECT_SUMS_H
#define TK_DSP_CONVOLVE_DIRECT_SUMS_H

#include "dsp/convolve/convolution.h"

/* The axes of a section. */
enum { TK_CHANNELS, TK_FIRST_AXIS, TK_SECTION_RANK = TENSORK_MAX_RANK + 2 };

typedef struct tk_section_axis {
    tk_convolved_axis of;
    int64_t results; /* in a section */
    int64_t samples; /* in the segment that the section reads */
    int64_t sections;
    int64_t pitch; /* in elements of a run */
} tk_section_axis;

typedef struct tk_direct_sums {
    tk_action action;
    tk_location scratch;
    tk_convolution c; /* with real operands */
    int32_t rank, workers;
    tk_section_axis axes[TK_SECTION_RANK];
    tk_nest items; /* the batch axes that are not among those */
    int64_t width, sections, taps;
    int64_t result_phases; /* into which a section's results are sorted */
    int64_t sample_phases; /* into which its samples are sorted; 1 if they are not */
    int64_t run;           /* the results of one phase, rounded up to whole vectors */
    int64_t sample_run;    /* the samples of one phase */
    int64_t tap_length;    /* 1, or with a filter for each channel, a row of those */
    const int64_t
        *offsets;    /* in bytes: of each tap's samples, or if it picks taps, of each sample */
    bool picks_taps; /* each phase of a section meets only some of the taps */
    int64_t advance; /* how far a run moves along the signal, from end to end */
    /* Whether results are found by dot products. Those sort nothing, so `result_phases` and
     * `sample_phases` are then 1. */
    bool takes_dots;
    int64_t dot_phases;  /* the results in one period of the resampling pattern */
    int64_t dot_hop;     /* the samples in that period */
    int64_t phase_reals; /* the length of each phase's row of taps */
    int64_t tap_reals;   /* in all */
    int64_t worker_bytes;
    /* Where a section's arrays lie in a worker's scratch. */
    int64_t segment_at, results_at, unsorted_at;
    int64_t tap_signs_at, tap_marks_at, balances_at, counts_at, real_counts_at;
} tk_direct_sums;

tensork_status tk_run_direct_sums(const tk_action *action, const tk_bindings *bindings);

#endif
