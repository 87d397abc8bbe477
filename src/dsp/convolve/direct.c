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
 *                                                               c f i . . */
#include "dsp/convolve/convolution.h"
#include "fft/planner.h"
#include "simd/dsp/dsp.h"

#include <math.h>

enum {
    CHANNELS,
    FIRST,
    RANK = TENSORK_MAX_RANK + 2,
    SECTION_BYTES =
        12 * TK_KIB,        /* of results; with its segment, it stays in the first-level cache */
    ROW_BYTES = 2 * TK_KIB, /* of a section that has several */
    LARGEST_SORTED_BYTES = 512 * TK_KIB,
    SHORTEST_RUN_VECTORS = 4,
    MOST_TAPS = 1024, /* beyond this, transforms always win */
    SECTION_CYCLES = 700
};

typedef struct section_axis {
    tk_convolved_axis of;
    int64_t results, samples; /* in a section, and in its segment */
    int64_t sections;
    int64_t pitch; /* in elements of a run */
} section_axis;

typedef struct direct_sums {
    tk_action action;
    tk_location scratch;
    tk_convolution c; /* with real operands */
    int32_t rank, workers;
    section_axis axes[RANK];
    tk_nest items; /* the batch axes that are not among those */
    int64_t width, sections, taps;
    int64_t result_phases, sample_phases; /* the second is 1 if samples are not sorted */
    int64_t run, sample_run; /* the elements of one phase; the first in whole vectors */
    int64_t tap_length;      /* 1, or with a filter for each channel, a row of those */
    const int64_t *offsets;  /* in bytes: of each tap's samples; or with rates, of each sample */
    int64_t segment_bytes, result_bytes, tap_bytes, worker_bytes;
} direct_sums;

static bool has_rates(const tk_convolution *c) {
    return c->up > 1 || c->down > 1;
}

static int64_t floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

/* ---- Running ---- */

typedef struct job {
    const direct_sums *plan;
    const tk_bindings *bindings;
    atomic_bool has_bad_taps;
} job;

/* One section, and a worker's scratch. */
typedef struct section {
    const direct_sums *plan;
    const tk_simd *simd;
    tk_box_side operands[TK_CONVOLVED_OPERANDS];
    int64_t starts[RANK]; /* in the result */
    char *taps, *segment, *results, *unsorted;
} section;

static tk_box_side in_scratch(const section *s, char *first) {
    return (tk_box_side){first, tk_floating_dtype(s->plan->c.is_double, false)};
}

/* In reverse, so that they follow the samples. A row of them for the channels repeats itself. */
static bool fetch_taps(const section *s) {
    const direct_sums *p = s->plan;
    tk_box_side filter = s->operands[TK_FILTER];
    tk_span spans[RANK];
    const int64_t channels = p->tap_length > 1 ? p->axes[CHANNELS].results : 1;
    spans[CHANNELS] =
        (tk_span){channels > 1 ? s->starts[CHANNELS] : 0, channels, p->axes->of.length[TK_RESULT],
                  p->axes->of.step[TK_FILTER], p->width};
    for (int64_t axis = FIRST, step = p->tap_length * p->width; axis < p->rank; axis++) {
        const int64_t length = p->axes[axis].of.length[TK_FILTER],
                      own = p->axes[axis].of.step[TK_FILTER];
        filter.first += (length - 1) * own;
        spans[axis] = (tk_span){0, length, length, -own, step};
        step *= length;
    }
    tk_fetch_section(s->simd, in_scratch(s, s->taps), p->taps * p->tap_length * p->width, filter,
                     spans, p->rank);
    const bool has_bad = tk_zero_non_finite(s->taps, p->taps * p->tap_length, p->c.is_double);
    for (int64_t tap = 0; p->tap_length > 1 && tap < p->taps; tap++) {
        char *row = s->taps + tap * p->tap_length * p->width;
        for (int64_t done = channels; done < p->tap_length; done *= 2)
            memcpy(row + done * p->width, row,
                   (size_t)(tk_min(done, p->tap_length - done) * p->width));
    }
    return has_bad;
}

/* The first sample of the segment along the first axis. */
static int64_t first_sample(const section *s) {
    const tk_convolution *c = &s->plan->c;
    const tk_convolved_axis *a = &s->plan->axes[FIRST].of;
    return floor_div(a->start + s->starts[FIRST] * c->down, c->up) -
           (a->length[TK_FILTER] - 1) / c->up;
}

/* Between elements in order, and the same sorted into that many phases, each `run` long. */
static void sort(const section *s, char *sorted, int64_t phases, int64_t run, bool undoes) {
    const int64_t width = s->plan->width, pixel = s->plan->axes[FIRST].pitch * width;
    const tk_axis axes[] = {{pixel / width, {width, width}},
                            {s->plan->sample_run * width / pixel, {pixel, phases * pixel}},
                            {phases, {run * width, pixel}}};
    tk_nest box;
    tk_nest_start(&box);
    for (int i = 0; i < 3; i++) {
        const tk_axis *axis = &axes[undoes && i > 0 ? 3 - i : i];
        tk_nest_append(&box, axis->length, axis->step[undoes], axis->step[!undoes]);
    }
    tk_move_box(s->simd, in_scratch(s, undoes ? s->unsorted : sorted),
                in_scratch(s, undoes ? sorted : s->unsorted), &box, false);
}

static void fetch_segment(const section *s) {
    const direct_sums *p = s->plan;
    tk_span spans[RANK];
    for (int32_t i = 0; i < p->rank; i++) {
        const section_axis *a = &p->axes[i];
        spans[i] = (tk_span){i == FIRST ? first_sample(s)
                                        : a->of.start + s->starts[i] - (a->samples - a->results),
                             a->samples, a->of.length[TK_SIGNAL], a->of.step[TK_SIGNAL],
                             a->pitch * p->width * (i > FIRST ? p->sample_phases : 1)};
    }
    tk_fetch_section(s->simd, in_scratch(s, p->sample_phases > 1 ? s->unsorted : s->segment),
                     p->sample_phases * p->sample_run * p->width, s->operands[TK_SIGNAL], spans,
                     p->rank);
    if (p->sample_phases > 1)
        sort(s, s->segment, p->sample_phases, p->sample_run, false);
}

static void sum_phase(const section *s, int64_t phase) {
    const direct_sums *p = s->plan;
    const tk_convolution *c = &p->c;
    tk_weighted_sum sum = {.dst = s->results + phase * p->run * p->width,
                           .src = s->segment,
                           .offsets = p->offsets,
                           .weights = s->taps,
                           .weight_step = c->up * p->tap_length * p->width,
                           .period = p->tap_length > 1 ? p->axes[CHANNELS].results : 0,
                           .terms = p->taps,
                           .count = p->run};
    if (has_rates(c)) {
        const int64_t time = p->axes[FIRST].of.start + (s->starts[FIRST] + phase) * c->down,
                      last_sample = floor_div(time, c->up),
                      last_tap = p->taps - 1 - (time - last_sample * c->up);
        sum.terms = last_tap < 0 ? 0 : last_tap / c->up + 1;
        sum.weights += last_tap < 0 ? 0 : last_tap % c->up * p->width;
        sum.offsets += last_sample - first_sample(s) - (sum.terms - 1);
    }
    tk_dsp_kernels_for(s->simd, c->is_double)->weighted_sum(&sum);
}

static void store_results(const section *s) {
    const direct_sums *p = s->plan;
    tk_span spans[RANK];
    for (int32_t i = 0; i < p->rank; i++) {
        const section_axis *a = &p->axes[i];
        spans[i] =
            (tk_span){s->starts[i], a->results, a->of.length[TK_RESULT], a->of.step[TK_RESULT],
                      a->pitch * p->width * (i > FIRST ? p->result_phases : 1)};
    }
    /* With one result in each phase, they need no sorting. */
    const bool is_sorted = p->result_phases > 1 && p->axes[FIRST].results > p->result_phases;
    if (is_sorted)
        sort(s, s->results, p->result_phases, p->run, true);
    else if (p->result_phases > 1)
        for (int32_t i = FIRST; i < p->rank; i++)
            spans[i].scratch_step = (i == FIRST ? p->run : p->axes[i].pitch) * p->width;
    tk_store_section(s->simd, s->operands[TK_RESULT],
                     in_scratch(s, is_sorted ? s->unsorted : s->results), spans, p->rank);
}

static void run_sections(void *arg, int64_t begin, int64_t end, int32_t worker) {
    job *j = arg;
    const direct_sums *p = j->plan;
    section s = {p, j->bindings->machine->simd,
                 .taps = tk_address(j->bindings, p->scratch) + worker * p->worker_bytes};
    s.segment = s.taps + p->tap_bytes;
    s.results = s.segment + p->segment_bytes;
    s.unsorted = s.results + p->result_bytes;
    /* The last vector of a run reads on past the segment. */
    memset(s.results - TK_CACHE_LINE * 2, 0, TK_CACHE_LINE * 2);
    const char *held_filter = NULL;
    for (; begin < end; begin++) {
        int64_t rest = begin;
        for (int32_t i = 0; i < p->rank; rest /= p->axes[i++].sections)
            s.starts[i] = rest % p->axes[i].sections * p->axes[i].results;
        tk_cursor item;
        tk_cursor_start(&item, &p->items, 0, rest);
        for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
            s.operands[i] = (tk_box_side){tk_address(j->bindings, p->c.first[i]) + item.offset[i],
                                          p->c.dtype[i]};
        const char *filter =
            s.operands[TK_FILTER].first + s.starts[CHANNELS] * p->axes->of.step[TK_FILTER];
        if ((filter != held_filter || (p->tap_length > 1 && p->axes->sections > 1)) &&
            fetch_taps(&s))
            j->has_bad_taps = true;
        held_filter = filter;
        fetch_segment(&s);
        for (int64_t phase = 0; phase < p->result_phases; phase++)
            sum_phase(&s, phase);
        store_results(&s);
    }
}

static tensork_status run(const tk_action *action, const tk_bindings *bindings) {
    job j = {(const direct_sums *)action, bindings, false};
    tk_parallel_for(bindings->machine, j.plan->workers, j.plan->sections, run_sections, &j);
    if (j.has_bad_taps)
        tk_add_non_finite_terms(bindings, &j.plan->c, TK_FILTER);
    return TENSORK_OK;
}

/* ---- Planning ---- */

static section_axis from_batch(tk_axis axis) {
    return (section_axis){
        .of = {{axis.length, 1, axis.length}, {axis.step[0], axis.step[1], axis.step[2]}, 0}};
}

static void take_parts_as_items(tk_convolution *c) {
    for (int i = TK_SIGNAL; i <= TK_RESULT; i += TK_RESULT)
        c->dtype[i] = tk_part_dtype(c->dtype[i]);
    tk_nest_insert_axis(&c->batch, 0);
    c->batch.axes[0] =
        (tk_axis){2, {tk_width(c->dtype[TK_SIGNAL]), 0, tk_width(c->dtype[TK_RESULT])}};
    c->is_complex = false;
}

static void list_axes(direct_sums *p) {
    if (p->c.is_complex)
        take_parts_as_items(&p->c);
    tk_nest *items = &p->items;
    *items = p->c.batch;
    tk_nest_sort(items, TK_SIGNAL);
    tk_nest_merge(items);
    const bool has_channels =
        items->rank > 0 &&
        tk_abs(items->axes->step[TK_RESULT]) < tk_abs(p->c.axes->step[TK_RESULT]) &&
        tk_abs(items->axes->step[TK_SIGNAL]) <= tk_abs(p->c.axes->step[TK_SIGNAL]);
    p->axes[p->rank++] =
        from_batch(has_channels ? tk_nest_remove_axis(items, 0) : (tk_axis){.length = 1});
    p->taps = 1;
    for (int32_t i = 0; i < p->c.naxes; i++) {
        p->axes[p->rank++].of = p->c.axes[i];
        p->taps = tk_size_mul(p->taps, p->c.axes[i].length[TK_FILTER]);
    }
    if (items->rank > 0 && items->axes->step[TK_FILTER] == 0)
        p->axes[p->rank++] = from_batch(tk_nest_remove_axis(items, 0));
}

/* At most `most`, and as equal as they can be. */
static int64_t section_of(int64_t length, int64_t most) {
    return tk_ceil_div(length, tk_ceil_div(length, tk_max(most, 1)));
}

/* A section has whole periods of the pattern. If those are too long to sort, it has part of one. */
static void cut_first_axis(direct_sums *p, int64_t room, int64_t lanes) {
    section_axis *a = &p->axes[FIRST];
    assert(p->c.up > 0 && p->c.down > 0);
    const int64_t up = p->c.up, down = p->c.down, common = tk_gcd(up, down),
                  channels = p->axes[CHANNELS].results, length = a->of.length[TK_RESULT],
                  reach = (a->of.length[TK_FILTER] - 1) / up;
    p->result_phases = tk_min(up / common, length);
    p->sample_phases = down / common;
    int64_t periods = section_of(
        tk_ceil_div(length, p->result_phases),
        tk_max(tk_max(room / tk_max(up / common, down / common), 2 * reach / p->sample_phases),
               tk_ceil_div(SHORTEST_RUN_VECTORS * lanes, channels)));
    if (has_rates(&p->c) && (periods * tk_max(up, down) / common * channels * p->width >
                                 LARGEST_SORTED_BYTES + 4 * reach * channels * p->width ||
                             periods == 1)) {
        periods = p->sample_phases = 1;
        p->result_phases =
            tk_clamp(tk_max(room, reach) * up / down, 1, tk_min(tk_max(room, 1), length));
    }
    a->results = periods * p->result_phases;
    const int64_t samples = reach + tk_ceil_div((a->results - 1) * down, up) + 1;
    a->samples = tk_ceil_div(samples, p->sample_phases) * p->sample_phases;
}

static void cut_into_sections(direct_sums *p, int64_t lanes) {
    section_axis *channels = &p->axes[CHANNELS];
    channels->results = channels->samples = section_of(
        channels->of.length[TK_RESULT], (p->taps > 8 ? ROW_BYTES / 4 : ROW_BYTES / 2) / p->width);
    cut_first_axis(p, (p->c.naxes > 1 ? ROW_BYTES : SECTION_BYTES) / p->width / channels->results,
                   lanes);
    int64_t results = 1, pitch = 1, last = 0;
    p->sections = tk_nest_count(&p->items, 0);
    for (section_axis *a = p->axes; a < p->axes + p->rank; a++) {
        const bool is_first = a == &p->axes[FIRST];
        const int64_t reach = a->of.length[TK_FILTER] - 1;
        if (a > &p->axes[FIRST]) {
            a->results = section_of(a->of.length[TK_RESULT],
                                    tk_max(SECTION_BYTES / p->width / results, 2 * reach));
            a->samples = a->results + reach;
        }
        a->sections = tk_ceil_div(a->of.length[TK_RESULT], a->results);
        a->pitch = pitch;
        results = tk_size_mul(results, is_first ? tk_max(a->results, a->samples) : a->results);
        last = tk_size_add(last,
                           tk_size_mul(a->results / (is_first ? p->result_phases : 1) - 1, pitch));
        pitch = tk_size_mul(pitch, a->samples / (is_first ? p->sample_phases : 1));
        p->sections *= a->sections;
    }
    p->sample_run = pitch;
    p->run = (tk_min(last, TK_LONGEST_LINE) / lanes + 1) * lanes;
}

static void lay_out(direct_sums *p, const tk_simd *simd, const tk_convolution *c) {
    *p = (direct_sums){
        {.run = run}, .c = *c, .width = c->is_double ? sizeof(double) : sizeof(float)};
    list_axes(p);
    cut_into_sections(p, simd->vector_bytes / p->width);
    p->tap_length =
        p->axes->of.step[TK_FILTER] != 0 ? p->axes->results + TK_WEIGHED_BYTES / p->width : 1;
}

double tk_cost_of_direct_sums(const tk_simd *simd, const tk_convolution *c) {
    bool can = !tk_is_complex(c->dtype[TK_FILTER]) && !c->is_conjugated[TK_SIGNAL] &&
               tk_is_complex(c->dtype[TK_RESULT]) == c->is_complex &&
               tk_is_complex(c->dtype[TK_SIGNAL]) == c->is_complex &&
               tk_moves_along_every_axis(&c->batch, TK_RESULT);
    int64_t taps = 1;
    for (int32_t i = 0; i < c->naxes; i++)
        taps = tk_size_mul(taps, c->axes[i].length[TK_FILTER]);
    if (!can || taps > MOST_TAPS)
        return INFINITY;
    direct_sums p;
    lay_out(&p, simd, c);
    const double vectors = (double)p.run * (double)p.width / (double)simd->vector_bytes,
                 cycles_per_tap =
                     (simd->vector_bytes > 32 ? 1.6 : 1.1) * (p.tap_length > 1 ? 1.7 : 1);
    return (double)p.sections *
           ((double)SECTION_CYCLES + (vectors + 3) * (12 + (double)taps * cycles_per_tap));
}

static const int64_t *new_offsets(tk_call *call, const direct_sums *p) {
    const section_axis *first = &p->axes[FIRST];
    const int64_t count =
        has_rates(&p->c)
            ? tk_min(first->samples, (p->taps - 1) / p->c.up + 2 +
                                         tk_ceil_div(p->result_phases * p->c.down, p->c.up))
            : p->taps;
    int64_t *offsets = tk_plan_memory(call, tk_size_mul(count, sizeof *offsets));
    for (int64_t i = 0; offsets && i < count; i++) {
        int64_t elements = i % p->sample_phases * p->sample_run, rest = i / p->sample_phases;
        for (const section_axis *a = first; a < p->axes + p->rank; a++) {
            const int64_t length = has_rates(&p->c) ? count : a->of.length[TK_FILTER];
            elements += rest % length * a->pitch;
            rest /= length;
        }
        offsets[i] = elements * p->width;
    }
    return offsets;
}

tensork_status tk_add_direct_sums(tk_call *call, const tk_convolution *c) {
    direct_sums p;
    lay_out(&p, call->machine->simd, c);
    if (tk_max(p.sample_run, p.taps) > TK_LONGEST_LINE / TK_MIB * TK_KIB)
        return TK_FAIL(TENSORK_ERR_MEMORY, call->function, "cannot allocate room for so many taps");
    if (!(p.offsets = new_offsets(call, &p)))
        return TENSORK_ERR_MEMORY;
    const int64_t room = tk_max(p.run, p.sample_run) * p.width;
    p.tap_bytes = tk_aligned_size(p.taps * p.tap_length * p.width);
    p.segment_bytes = tk_aligned_size(p.sample_phases * p.sample_run * p.width) + TK_CACHE_LINE;
    p.result_bytes = tk_aligned_size((p.result_phases - 1) * p.run * p.width + room);
    const bool sorts = has_rates(c) && p.axes[FIRST].results > p.result_phases;
    p.worker_bytes = p.tap_bytes + p.segment_bytes + p.result_bytes +
                     (sorts ? tk_aligned_size(tk_max(p.result_phases, p.sample_phases) * room) : 0);
    const int64_t work =
        tk_size_mul(p.sections, p.result_phases * p.run * p.width * (2 + p.taps / c->up / 8));
    p.workers = (int32_t)tk_min(tk_workers_for(call->machine, work), p.sections);
    p.scratch = tk_borrow_scratch(call, TK_SCRATCH, p.workers * p.worker_bytes);
    return tk_add_action(call, &p.action, sizeof p);
}
