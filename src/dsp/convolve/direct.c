/* Runs direct sums, a section at a time. */
#include "dsp/convolve/direct_sums.h"
#include "simd/dsp/dsp.h"
#include "strided/copy/convert.h"

static int64_t floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

typedef struct job {
    const tk_direct_sums *plan;
    const tk_bindings *bindings;
} job;

/* One section, and a worker's scratch. */
typedef struct section {
    const tk_direct_sums *plan;
    const tk_simd *simd;
    tk_nest_side operands[TK_CONVOLVED_OPERANDS];
    int64_t starts[TK_SECTION_RANK]; /* in the result */
    char *taps, *segment, *results, *unsorted;
    /* The fields from here on serve only if a tap is not finite. convolution.h explains counts and
     * balances. */
    bool has_non_finite_taps;
    char *tap_signs, *tap_marks, *balances, *counts;
} section;

static tk_nest_side in_scratch(const section *s, char *first) {
    return (tk_nest_side){first, tk_floating_dtype(s->plan->c.is_double, false)};
}

/* Copies the taps in reverse order, so that they run the same way as the samples. With channels, a
 * row of taps repeats itself. */
static void fetch_taps(const section *s) {
    const tk_direct_sums *p = s->plan;
    tk_nest_side filter = s->operands[TK_FILTER];
    tk_span spans[TK_SECTION_RANK];
    const int64_t channels = p->tap_length > 1 ? p->axes[TK_CHANNELS].results : 1;
    spans[TK_CHANNELS] =
        (tk_span){channels > 1 ? s->starts[TK_CHANNELS] : 0, channels,
                  p->axes->of.length[TK_RESULT], p->axes->of.step[TK_FILTER], p->width};
    for (int64_t axis = TK_FIRST_AXIS, step = p->tap_length * p->width; axis < p->rank; axis++) {
        const int64_t length = p->axes[axis].of.length[TK_FILTER],
                      own = p->axes[axis].of.step[TK_FILTER];
        filter.first += (length - 1) * own;
        spans[axis] = (tk_span){0, length, length, -own, step};
        step *= length;
    }
    tk_fetch_section(s->simd, in_scratch(s, s->taps), p->taps * p->tap_length * p->width, filter,
                     spans, p->rank);
    if (p->tap_length > 1) {
        for (int64_t tap = 0; tap < p->taps; tap++) {
            char *row = s->taps + tap * p->tap_length * p->width;
            for (int64_t done = channels; done < p->tap_length; done *= 2)
                memcpy(row + done * p->width, row,
                       (size_t)(tk_min(done, p->tap_length - done) * p->width));
        }
    }
}

/* Copies the taps for the method of dot products. Row r has every up-th of the reversed taps from
 * the r-th on, once for each channel. */
static void fetch_taps_by_phase(const section *s) {
    const tk_direct_sums *p = s->plan;
    const int64_t up = p->c.up, step = -p->axes[TK_FIRST_AXIS].of.step[TK_FILTER],
                  channels = p->axes[TK_CHANNELS].results, whole = p->taps / up,
                  rest = p->taps % up;
    tk_nest_side filter = s->operands[TK_FILTER];
    filter.first -= (p->taps - 1) * step;
    tk_span spans[] = {{0, channels, channels, 0, p->width},
                       {0, whole, whole, whole > 1 ? up * step : 0, channels * p->width},
                       {0, up, up, step, p->phase_reals * p->width}};
    tk_fetch_section(s->simd, in_scratch(s, s->taps), p->tap_reals * p->width, filter, spans, 3);
    if (rest == 0)
        return;
    filter.first += whole * up * step;
    spans[1] = (tk_span){0, rest, rest, step, p->phase_reals * p->width};
    tk_fetch_section(s->simd, in_scratch(s, s->taps + whole * channels * p->width), 0, filter,
                     spans, 2);
}

/* A tap's sign stands in for it, rather than 0, which would make NaN of an infinite sample. */
static void set_non_finite_taps_apart(section *s) {
    const tk_direct_sums *p = s->plan;
    const int64_t reals = p->tap_reals;
    s->has_non_finite_taps = tk_take_census(s->taps, reals, p->c.is_double).non_finite > 0;
    if (!s->has_non_finite_taps)
        return;
    memcpy(s->tap_signs, s->taps, (size_t)(reals * p->width));
    memcpy(s->tap_marks, s->taps, (size_t)(reals * p->width));
    tk_replace_reals(s->tap_signs, reals, p->c.is_double, TK_AS_ZERO, TK_AS_SIGN);
    tk_replace_reals(s->tap_marks, reals, p->c.is_double, TK_AS_ZERO, TK_AS_ONE);
    tk_replace_reals(s->taps, reals, p->c.is_double, TK_AS_ITSELF, TK_AS_SIGN);
}

/* The first sample of the segment along the first axis. A run that started further before the
 * signal than it advances would meet only zeros. */
static int64_t first_sample(const section *s) {
    const tk_convolution *c = &s->plan->c;
    const tk_convolved_axis *a = &s->plan->axes[TK_FIRST_AXIS].of;
    const int64_t first = floor_div(a->start + s->starts[TK_FIRST_AXIS] * c->down, c->up) -
                          (a->length[TK_FILTER] - 1) / c->up;
    return s->plan->picks_taps ? tk_max(first, -s->plan->advance) : first;
}

/* Sorts elements into that many phases, each `run` long, or if it `undoes`, puts them back in
 * order. */
static void sort(const section *s, char *sorted, int64_t phases, int64_t run, bool undoes) {
    const int64_t width = s->plan->width, pixel = s->plan->axes[TK_FIRST_AXIS].pitch * width;
    const tk_axis axes[] = {{pixel / width, {width, width}},
                            {s->plan->sample_run * width / pixel, {pixel, phases * pixel}},
                            {phases, {run * width, pixel}}};
    tk_nest box;
    tk_nest_start(&box);
    for (int i = 0; i < 3; i++) {
        const tk_axis *axis = &axes[undoes && i > 0 ? 3 - i : i];
        tk_nest_append(&box, axis->length, axis->step[undoes], axis->step[!undoes]);
    }
    tk_move_nest(s->simd, in_scratch(s, undoes ? s->unsorted : sorted),
                 in_scratch(s, undoes ? sorted : s->unsorted), &box, false);
}

/* With `as_ones`, a 1 stands in for each sample that exists. */
static void fetch_segment(const section *s, bool as_ones) {
    static const uint8_t one = 1;
    const tk_direct_sums *p = s->plan;
    tk_span spans[TK_SECTION_RANK];
    for (int32_t i = 0; i < p->rank; i++) {
        const tk_section_axis *a = &p->axes[i];
        spans[i] =
            (tk_span){i == TK_FIRST_AXIS ? first_sample(s)
                                         : a->of.start + s->starts[i] - (a->samples - a->results),
                      a->samples, a->of.length[TK_SIGNAL], as_ones ? 0 : a->of.step[TK_SIGNAL],
                      a->pitch * p->width * (i > TK_FIRST_AXIS ? p->sample_phases : 1)};
    }
    tk_fetch_section(s->simd, in_scratch(s, p->sample_phases > 1 ? s->unsorted : s->segment),
                     p->sample_phases * p->sample_run * p->width,
                     as_ones ? (tk_nest_side){(char *)&one, TENSORK_UINT8} : s->operands[TK_SIGNAL],
                     spans, p->rank);
    if (p->sample_phases > 1)
        sort(s, s->segment, p->sample_phases, p->sample_run, false);
}

/* The terms of the first result of a phase: those whose samples are in the segment and the signal.
 */
typedef struct picked_taps {
    int64_t count;
    int64_t row, skipped; /* the first is reversed tap `row + skipped up` */
    int64_t sample;       /* the first one's place in the segment */
} picked_taps;

static picked_taps pick_taps(const section *s, int64_t phase, int64_t segment_start) {
    const tk_direct_sums *p = s->plan;
    const tk_convolved_axis *a = &p->axes[TK_FIRST_AXIS].of;
    const int64_t up = p->c.up, time = a->start + (s->starts[TK_FIRST_AXIS] + phase) * p->c.down,
                  newest = floor_div(time, up), last_tap = p->taps - 1 - (time - newest * up),
                  oldest = last_tap < 0 ? newest + 1 : newest - last_tap / up,
                  first = tk_max(oldest, segment_start),
                  count = tk_min(newest, a->length[TK_SIGNAL] - 1) - first + 1;
    return count > 0 ? (picked_taps){count, last_tap % up, first - oldest, first - segment_start}
                     : (picked_taps){0};
}

static void take_dots(const section *s, const char *taps, const char *segment, char *results) {
    const tk_direct_sums *p = s->plan;
    const tk_section_axis *a = &p->axes[TK_FIRST_AXIS];
    const tk_dsp_kernels *kernels = tk_dsp_kernels_for(s->simd, p->c.is_double);
    const int64_t segment_start = first_sample(s), channels = a->pitch, pixel = channels * p->width;
    tk_dots dots = {.dst_step = p->dot_phases * pixel,
                    .src_step = p->dot_hop * pixel,
                    .channels = channels,
                    .count = a->results / p->dot_phases};
    for (int64_t phase = 0; phase < p->dot_phases; phase++) {
        const picked_taps picked = pick_taps(s, phase, segment_start);
        dots.dst = results + phase * pixel;
        dots.src = segment + picked.sample * pixel;
        dots.weights = taps + picked.row * p->phase_reals * p->width + picked.skipped * pixel;
        dots.reals = picked.count * channels;
        kernels->dots(&dots);
    }
}

static void sum_phases(const section *s, const char *taps, char *results) {
    const tk_direct_sums *p = s->plan;
    if (p->takes_dots) {
        memset(results, 0, (size_t)(p->run * p->width)); /* the run is longer than the results */
        take_dots(s, taps, s->segment, results);
        return;
    }
    const int64_t segment_start = p->picks_taps ? first_sample(s) : 0;
    for (int64_t phase = 0; phase < p->result_phases; phase++) {
        const picked_taps picked =
            p->picks_taps ? pick_taps(s, phase, segment_start) : (picked_taps){.count = p->taps};
        const int64_t weight_step = p->c.up * p->tap_length * p->width;
        tk_dsp_kernels_for(s->simd, p->c.is_double)
            ->weighted_sum(&(tk_weighted_sum){
                .dst = results + phase * p->run * p->width,
                .src = s->segment,
                .offsets = p->offsets + picked.sample,
                .weights = taps + picked.row * p->width + picked.skipped * weight_step,
                .weight_step = weight_step,
                .period = p->tap_length > 1 ? p->axes[TK_CHANNELS].results : 0,
                .terms = picked.count,
                .count = p->run});
    }
}

static void add_non_finite_terms(const section *s) {
    const tk_direct_sums *p = s->plan;
    const bool is_double = p->c.is_double;
    const int64_t results = p->result_phases * p->run;
    tk_replace_reals(s->segment, p->sample_phases * p->sample_run, is_double, TK_AS_SIGN,
                     TK_AS_SIGN);
    sum_phases(s, s->tap_signs, s->balances);
    fetch_segment(s, true);
    char *real_counts = s->taps + p->real_counts_at;
    sum_phases(s, s->tap_marks, real_counts);
    tk_convert(s->simd, s->counts, TENSORK_INT32, real_counts, tk_floating_dtype(is_double, false),
               results);
    tk_add_non_finite_terms(s->results, (const int32_t *)s->counts, s->balances, results,
                            is_double);
}

static void store_results(const section *s) {
    const tk_direct_sums *p = s->plan;
    tk_span spans[TK_SECTION_RANK];
    for (int32_t i = 0; i < p->rank; i++) {
        const tk_section_axis *a = &p->axes[i];
        spans[i] =
            (tk_span){s->starts[i], a->results, a->of.length[TK_RESULT], a->of.step[TK_RESULT],
                      a->pitch * p->width * (i > TK_FIRST_AXIS ? p->result_phases : 1)};
    }
    /* With one result in each phase, they need no sorting. */
    const bool is_sorted =
        p->result_phases > 1 && p->axes[TK_FIRST_AXIS].results > p->result_phases;
    if (is_sorted)
        sort(s, s->results, p->result_phases, p->run, true);
    else if (p->result_phases > 1)
        for (int32_t i = TK_FIRST_AXIS; i < p->rank; i++)
            spans[i].scratch_step = (i == TK_FIRST_AXIS ? p->run : p->axes[i].pitch) * p->width;
    tk_store_section(s->simd, s->operands[TK_RESULT],
                     in_scratch(s, is_sorted ? s->unsorted : s->results), spans, p->rank);
}

/* The address of elements [first, first + count) of an operand, if they all exist and lie as they
 * would in scratch; or NULL. */
static char *in_place(const section *s, int operand, int64_t first, int64_t count) {
    const tk_direct_sums *p = s->plan;
    const tk_section_axis *a = &p->axes[TK_FIRST_AXIS];
    const bool is_alike = s->operands[operand].dtype == in_scratch(s, NULL).dtype &&
                          a->of.step[operand] == a->pitch * p->width &&
                          (a->pitch == 1 || p->axes[TK_CHANNELS].of.step[operand] == p->width);
    return is_alike && first >= 0 && first + count <= a->of.length[operand]
               ? s->operands[operand].first + first * a->of.step[operand]
               : NULL;
}

/* Dots need no copy of a section that is far from the ends. */
static bool take_dots_in_place(const section *s) {
    const tk_section_axis *a = &s->plan->axes[TK_FIRST_AXIS];
    const char *segment =
        in_place(s, TK_SIGNAL, first_sample(s), a->samples + TK_CACHE_LINE / s->plan->width);
    char *results = in_place(s, TK_RESULT, s->starts[TK_FIRST_AXIS], a->results);
    if (!segment || !results || s->has_non_finite_taps)
        return false;
    take_dots(s, s->taps, segment, results);
    return true;
}

static void run_sections(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const job *j = arg;
    const tk_direct_sums *p = j->plan;
    section s = {p, j->bindings->machine->simd,
                 .taps = tk_address(j->bindings, p->scratch) + worker * p->worker_bytes};
    s.segment = s.taps + p->segment_at;
    s.results = s.taps + p->results_at;
    s.unsorted = s.taps + p->unsorted_at;
    s.tap_signs = s.taps + p->tap_signs_at;
    s.tap_marks = s.taps + p->tap_marks_at;
    s.balances = s.taps + p->balances_at;
    s.counts = s.taps + p->counts_at;
    /* The last vector of a run reads on past the segment. */
    memset(s.results - TK_CACHE_LINE * 2, 0, TK_CACHE_LINE * 2);
    const char *fetched_filter = NULL;
    for (; begin < end; begin++) {
        int64_t rest = begin;
        for (int32_t i = 0; i < p->rank; rest /= p->axes[i++].sections)
            s.starts[i] = rest % p->axes[i].sections * p->axes[i].results;
        tk_cursor item;
        tk_cursor_start(&item, &p->items, 0, rest);
        for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
            s.operands[i] = (tk_nest_side){tk_address(j->bindings, p->c.first[i]) + item.offset[i],
                                           p->c.dtype[i]};
        const char *filter =
            s.operands[TK_FILTER].first + s.starts[TK_CHANNELS] * p->axes->of.step[TK_FILTER];
        if (filter != fetched_filter || (p->tap_length > 1 && p->axes->sections > 1)) {
            (p->takes_dots ? fetch_taps_by_phase : fetch_taps)(&s);
            set_non_finite_taps_apart(&s);
        }
        fetched_filter = filter;
        if (p->takes_dots && take_dots_in_place(&s))
            continue;
        fetch_segment(&s, false);
        sum_phases(&s, s.taps, s.results);
        if (s.has_non_finite_taps)
            add_non_finite_terms(&s);
        store_results(&s);
    }
}

tensork_status tk_run_direct_sums(const tk_action *action, const tk_bindings *bindings) {
    job j = {(const tk_direct_sums *)action, bindings};
    tk_parallel_for(bindings->machine, j.plan->workers, j.plan->sections, run_sections, &j);
    return TENSORK_OK;
}
