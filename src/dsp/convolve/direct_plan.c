/* Cuts direct sums into sections, estimates their cost, and lays out their scratch. */
#include "dsp/convolve/direct_sums.h"
#include "fft/planner.h"
#include "simd/dsp/dsp.h"

#include <inttypes.h>
#include <math.h>

enum {
    SECTION_BYTES =
        12 * TK_KIB,        /* of results; with its segment, it stays in the first-level cache */
    ROW_BYTES = 2 * TK_KIB, /* of a section that has several */
    LARGEST_SORTED_BYTES = 512 * TK_KIB,
    SHORTEST_RUN_VECTORS = 4,
    SHORTEST_DOT_BYTES = 256,
    DOTS_AT_ONCE = 8,
    MOST_TAPS = 1024, /* beyond this, transforms always win */
    SECTION_CYCLES = 700,
    PHASE_CYCLES = 32
};

static bool has_rates(const tk_convolution *c) {
    return c->up > 1 || c->down > 1;
}

static tk_section_axis from_batch(tk_axis axis) {
    return (tk_section_axis){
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

/* A dot product must fill enough vectors to repay adding up their lanes. The alternative is poor
 * where a period of the pattern is too long for a section to hold several. */
static bool suits_dots(const tk_direct_sums *p, int64_t lanes) {
    const int64_t channels = p->axes[TK_CHANNELS].of.length[TK_RESULT],
                  common = tk_gcd(p->c.up, p->c.down), period = tk_max(p->c.up, p->c.down) / common;
    return has_rates(&p->c) && channels <= 2 &&
           (period * SHORTEST_RUN_VECTORS * lanes * p->width > LARGEST_SORTED_BYTES ||
            (p->c.down > p->c.up && p->taps / p->c.up * channels * p->width >= SHORTEST_DOT_BYTES));
}

static void list_axes(tk_direct_sums *p, int64_t lanes) {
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
    p->takes_dots = suits_dots(p, lanes);
    if (!p->takes_dots && items->rank > 0 && items->axes->step[TK_FILTER] == 0)
        p->axes[p->rank++] = from_batch(tk_nest_remove_axis(items, 0));
}

/* A section has at least one element, even if there is room for none. */
static int64_t section_of(int64_t length, int64_t most) {
    return tk_even_piece(length, tk_max(most, 1));
}

/* A section has whole periods of the pattern. If those are too long to sort, it has part of one. */
static void cut_first_axis(tk_direct_sums *p, int64_t room, int64_t lanes) {
    tk_section_axis *a = &p->axes[TK_FIRST_AXIS];
    assert(p->c.up > 0 && p->c.down > 0);
    const int64_t up = p->c.up, down = p->c.down, common = tk_gcd(up, down),
                  channels = p->axes[TK_CHANNELS].results, length = a->of.length[TK_RESULT],
                  signal = a->of.length[TK_SIGNAL], reach = (a->of.length[TK_FILTER] - 1) / up;
    /* A run meets every tap that any of its results needs. So where the signal is shorter than the
     * filter, a run must not advance much further than the signal is long. */
    const bool is_signal_short = p->c.naxes == 1 && signal < reach;
    p->picks_taps = has_rates(&p->c) || is_signal_short;
    p->result_phases = tk_min(up / common, length);
    p->sample_phases = down / common;
    const int64_t wanted_periods =
        is_signal_short
            ? signal / p->sample_phases
            : tk_max(room / tk_max(up / common, down / common), 2 * reach / p->sample_phases);
    const int64_t fewest_periods =
        p->takes_dots ? DOTS_AT_ONCE : tk_ceil_div(SHORTEST_RUN_VECTORS * lanes, channels);
    int64_t periods =
        section_of(tk_ceil_div(length, p->result_phases), tk_max(wanted_periods, fewest_periods));
    if (p->takes_dots)
        periods = tk_ceil_div(periods, DOTS_AT_ONCE) * DOTS_AT_ONCE;
    periods = tk_min(periods, tk_ceil_div(length, p->result_phases));
    p->advance = (periods - 1) * p->sample_phases;
    const bool is_too_long_to_sort = periods * tk_max(up, down) / common * channels * p->width >
                                     LARGEST_SORTED_BYTES + 4 * reach * channels * p->width,
               meets_mostly_zeros = tk_min(p->advance, reach) > lanes * (signal + PHASE_CYCLES);
    if (has_rates(&p->c) && (is_too_long_to_sort || meets_mostly_zeros || periods == 1)) {
        periods = p->sample_phases = 1;
        p->advance = 0;
        p->result_phases =
            tk_clamp(tk_max(room, reach) * up / down, 1, tk_min(tk_max(room, 1), length));
    }
    a->results = periods * p->result_phases;
    int64_t samples = reach + tk_ceil_div((a->results - 1) * down, up) + 1;
    if (p->picks_taps)
        samples = tk_min(samples, signal + 2 * p->advance);
    if (p->takes_dots) {
        p->dot_phases = p->result_phases;
        p->dot_hop = p->sample_phases;
        p->result_phases = p->sample_phases = 1;
    }
    a->samples = tk_ceil_div(samples, p->sample_phases) * p->sample_phases;
}

static void cut_into_sections(tk_direct_sums *p, int64_t lanes) {
    tk_section_axis *channels = &p->axes[TK_CHANNELS];
    channels->results = channels->samples = section_of(
        channels->of.length[TK_RESULT], (p->taps > 8 ? ROW_BYTES / 4 : ROW_BYTES / 2) / p->width);
    cut_first_axis(p, (p->c.naxes > 1 ? ROW_BYTES : SECTION_BYTES) / p->width / channels->results,
                   lanes);
    int64_t results = 1, pitch = 1, last = 0;
    p->sections = tk_nest_count(&p->items, 0);
    for (tk_section_axis *a = p->axes; a < p->axes + p->rank; a++) {
        const bool is_first = a == &p->axes[TK_FIRST_AXIS];
        const int64_t reach = a->of.length[TK_FILTER] - 1;
        if (a > &p->axes[TK_FIRST_AXIS]) {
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

static void describe(const tk_action *action, tk_text *text) {
    const tk_direct_sums *p = (const tk_direct_sums *)action;
    tk_print(text, "%s of %" PRId64 " taps, in %" PRId64 " sections",
             p->takes_dots ? "dot products" : "direct sums", p->taps, p->sections);
}

static void lay_out(tk_direct_sums *p, const tk_simd *simd, const tk_convolution *c) {
    *p = (tk_direct_sums){{.run = tk_run_direct_sums, .describe = describe},
                          .c = *c,
                          .width = c->is_double ? sizeof(double) : sizeof(float)};
    list_axes(p, simd->vector_bytes / p->width);
    cut_into_sections(p, simd->vector_bytes / p->width);
    p->tap_length =
        p->axes->of.step[TK_FILTER] != 0 ? p->axes->results + TK_WEIGHED_BYTES / p->width : 1;
    p->phase_reals = tk_ceil_div(p->taps, c->up) * p->axes[TK_CHANNELS].results;
    p->tap_reals = p->takes_dots ? tk_size_mul(tk_min(c->up, p->taps), p->phase_reals)
                                 : tk_size_mul(p->taps, p->tap_length);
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
    tk_direct_sums p;
    lay_out(&p, simd, c);
    const double vectors = (double)p.run * (double)p.width / (double)simd->vector_bytes,
                 cycles_per_tap =
                     (simd->vector_bytes > 32 ? 1.6 : 1.1) * (p.tap_length > 1 ? 1.7 : 1);
    return (double)p.sections *
           ((double)SECTION_CYCLES + (vectors + 3) * (12 + (double)taps * cycles_per_tap));
}

static const int64_t *new_offsets(tk_call *call, const tk_direct_sums *p) {
    const tk_section_axis *first = &p->axes[TK_FIRST_AXIS];
    const int64_t count =
        p->picks_taps
            ? tk_min(first->samples, (p->taps - 1) / p->c.up + 2 +
                                         tk_ceil_div(p->result_phases * p->c.down, p->c.up))
            : p->taps;
    int64_t *offsets = tk_plan_memory(call, tk_size_mul(count, sizeof *offsets));
    if (!offsets)
        return NULL;
    for (int64_t i = 0; i < count; i++) {
        int64_t elements = i % p->sample_phases * p->sample_run, rest = i / p->sample_phases;
        for (const tk_section_axis *a = first; a < p->axes + p->rank; a++) {
            const int64_t length = p->picks_taps ? count : a->of.length[TK_FILTER];
            elements += rest % length * a->pitch;
            rest /= length;
        }
        offsets[i] = elements * p->width;
    }
    return offsets;
}

/* A worker's scratch begins with its taps. */
static void lay_out_scratch(tk_direct_sums *p) {
    const int64_t room = tk_max(p->run, p->sample_run) * p->width,
                  tap_bytes = p->tap_reals * p->width,
                  result_bytes = (p->result_phases - 1) * p->run * p->width + room;
    const bool sorts =
        has_rates(&p->c) && !p->takes_dots && p->axes[TK_FIRST_AXIS].results > p->result_phases;
    int64_t *total = &p->worker_bytes;
    *total = tk_aligned_size(tap_bytes);
    p->segment_at =
        tk_append_bytes(total, p->sample_phases * p->sample_run * p->width + TK_CACHE_LINE);
    p->results_at = tk_append_bytes(total, result_bytes);
    p->unsorted_at =
        tk_append_bytes(total, sorts ? tk_max(p->result_phases, p->sample_phases) * room : 0);
    p->tap_signs_at = tk_append_bytes(total, tap_bytes);
    p->tap_marks_at = tk_append_bytes(total, tap_bytes);
    p->balances_at = tk_append_bytes(total, result_bytes);
    p->counts_at = tk_append_bytes(total, result_bytes);
    p->real_counts_at = tk_append_bytes(total, result_bytes);
}

tensork_status tk_add_direct_sums(tk_call *call, const tk_convolution *c) {
    tk_direct_sums p;
    lay_out(&p, call->machine->simd, c);
    if (tk_max(p.sample_run, p.taps) > TK_LONGEST_LINE / TK_MIB * TK_KIB)
        return TK_FAIL(TENSORK_ERR_MEMORY, call->function, "cannot allocate room for so many taps");
    if (!p.takes_dots && !(p.offsets = new_offsets(call, &p)))
        return TENSORK_ERR_MEMORY;
    lay_out_scratch(&p);
    const int64_t work =
        tk_size_mul(p.sections, p.result_phases * p.run * p.width * (2 + p.taps / c->up / 8));
    p.workers = (int32_t)tk_min(tk_workers_for(call->machine, work), p.sections);
    p.scratch = tk_borrow_scratch(call, TK_SCRATCH, p.workers * p.worker_bytes);
    return tk_add_action(call, &p.action, sizeof p);
}
