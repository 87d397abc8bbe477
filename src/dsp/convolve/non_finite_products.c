/* The counts and balances of a convolution by transforms; convolution.h says what they are.
 * Balances go through the same transforms as the results did. Counts need none, since convolving
 * with a box of ones is a sliding sum along each axis in turn. */
#include "dsp/convolve/convolver.h"
#include "strided/copy/convert.h"

enum {
    /* A transform's error grows with its largest result. So infinities are taken in *rounds* of
     * about this many, which keeps the error of a balance far below a half, even in floats. */
    INFINITIES_PER_ROUND = 1 << 18,
    CENSUS_REALS = 1 << 12 /* a round ends at a multiple of this */
};

typedef struct job {
    const tk_convolver_run *run;
    int input;
} job;

/* Consecutive products, and a worker's scratch. */
typedef struct tile {
    const tk_convolver_run *run;
    int input;          /* the operand whose non-finite terms are being added */
    int other;          /* the other input */
    int64_t first, end; /* the range of products that the tile has */
    int64_t width;      /* of a real */
    char *plain, *ready[2], *schedule;
    /* The range of reals in hand, within the input's plain sections. */
    int64_t round_begin, round_end;
} tile;

static int64_t reals_in(const tile *t, int operand) {
    return (t->end - t->first) * t->run->v->plain[operand].bytes / t->width;
}

/* The sections get zeros between and after them, so they can be treated as one row of reals. */
static void fetch_tile(const tile *t, int operand, char *sections) {
    const tk_convolver *v = t->run->v;
    const int64_t bytes = v->plain[operand].bytes;
    memset(sections, 0, (size_t)(v->tile * bytes));
    for (int64_t product = t->first; product < t->end; product++, sections += bytes) {
        tk_product_at p;
        tk_locate_product(v, product, false, &p);
        tk_fetch_plain(t->run, operand, &p, sections);
    }
}

/* Leaves the input's sections in `plain`. */
static tk_census start_round(tile *t) {
    const int64_t reals = reals_in(t, t->input);
    fetch_tile(t, t->input, t->plain);
    tk_census all = {0};
    t->round_begin = t->round_end;
    while (t->round_end < reals && all.infinite < INFINITIES_PER_ROUND) {
        const int64_t length = tk_min(CENSUS_REALS, reals - t->round_end);
        const tk_census more =
            tk_take_census(t->plain + t->round_end * t->width, length, t->run->v->c.is_double);
        all.non_finite += more.non_finite;
        all.infinite += more.infinite;
        t->round_end += length;
    }
    return all;
}

/* ---- Balances ---- */

static void transform(const tile *t, int operand, char *src, char *dst) {
    tk_run_schedule(t->run->bindings->machine, &t->run->v->schedules[operand], src, dst,
                    t->schedule);
}

/* Convolves the input's sections in `plain`, and leaves plain sections of the result there. */
static void find_balances(const tile *t) {
    const tk_convolver *v = t->run->v;
    memset(t->plain, 0, (size_t)(t->round_begin * t->width));
    tk_replace_reals(t->plain + t->round_begin * t->width, t->round_end - t->round_begin,
                     v->c.is_double, TK_AS_ZERO, TK_AS_SIGN);
    memset(t->plain + t->round_end * t->width, 0,
           (size_t)((reals_in(t, t->input) - t->round_end) * t->width));
    transform(t, t->input, t->plain, t->ready[t->input]);
    fetch_tile(t, t->other, t->plain);
    tk_replace_reals(t->plain, reals_in(t, t->other), v->c.is_double, TK_AS_SIGN, TK_AS_SIGN);
    transform(t, t->other, t->plain, t->ready[t->other]);
    for (int64_t slot = 0; slot < t->end - t->first; slot++) {
        const int64_t at = slot * v->ready[TK_RESULT].bytes;
        char *segment = t->ready[TK_SIGNAL] + at;
        tk_multiply_ready(t->run, segment, segment, t->ready[TK_FILTER] + at);
    }
    transform(t, TK_RESULT, t->ready[TK_SIGNAL], t->plain);
}

/* ---- Counts ---- */

/* Along one axis: sums[k] gets the sum of terms[k - j] for j in [low, high). Positions wrap round
 * at `size`, as they do in a transform, and the terms from `term_count` on are zeros. */
typedef struct sliding_sum {
    int64_t size, low, high;
    int64_t term_count, sum_count;
    int64_t columns; /* the neighbouring counts that make up one term or sum */
} sliding_sum;

/* The position of the term that lies `distance` before sum 0. */
static int64_t before_first_sum(const sliding_sum *s, int64_t distance) {
    return distance > 0 ? s->size - distance : 0;
}

static int64_t next_position(const sliding_sum *s, int64_t position) {
    return position + 1 < s->size ? position + 1 : 0;
}

/* Takes a sliding sum along the innermost axis. There all terms exist, and the running sum can stay
 * in a register. */
static void slide_along_row(sliding_sum s, int32_t *sums, const int32_t *terms) {
    for (int64_t part = 0; part < s.columns; part++) {
        int32_t sum = 0; /* the sum for k = -1 */
        for (int64_t i = s.size - s.high; i < s.size - s.low; i++)
            sum += terms[i * s.columns + part];
        int64_t entering = before_first_sum(&s, s.low), leaving = before_first_sum(&s, s.high);
        for (int64_t k = 0; k < s.size; k++) {
            sum += terms[entering * s.columns + part] - terms[leaving * s.columns + part];
            sums[k * s.columns + part] = sum;
            entering = next_position(&s, entering);
            leaving = next_position(&s, leaving);
        }
    }
}

TK_INLINE void add_term(const sliding_sum *s, int32_t *restrict sum, const int32_t *restrict terms,
                        int64_t position, int32_t sign) {
    const int64_t columns = position < s->term_count ? s->columns : 0;
    for (int64_t i = 0; i < columns; i++)
        sum[i] += sign * terms[position * columns + i];
}

static void slide_across_rows(sliding_sum s, int32_t *sums, const int32_t *terms) {
    const size_t bytes = (size_t)s.columns * sizeof *sums;
    memset(sums, 0, bytes);
    for (int64_t i = s.size - s.high; i < s.size - s.low; i++)
        add_term(&s, sums, terms, i, 1);
    int64_t entering = before_first_sum(&s, s.low), leaving = before_first_sum(&s, s.high);
    for (int64_t k = 0; k < s.sum_count; k++, sums += s.columns) {
        if (k > 0)
            memcpy(sums, sums - s.columns, bytes);
        add_term(&s, sums, terms, entering, 1);
        add_term(&s, sums, terms, leaving, -1);
        entering = next_position(&s, entering);
        leaving = next_position(&s, leaving);
    }
}

/* Takes marks that are laid out like a plain section of the input, in room[0]. Returns which room
 * has the counts, laid out like one of the result. */
static int find_counts(const tile *t, const tk_product_at *p, int32_t *room[2]) {
    const tk_convolver *v = t->run->v;
    const tk_section_layout *from = &v->plain[t->input], *to = &v->plain[TK_RESULT];
    const int64_t pitch = from->pitch / t->width;
    int64_t blocks = from->rows;
    for (int32_t axis = 0; axis < v->c.naxes; axis++) {
        const tk_span box = tk_span_of_product(v, t->other, p, axis);
        const int64_t low = tk_clamp(-box.start, 0, box.count);
        const sliding_sum s = {.size = v->sections[axis].size,
                               .low = low,
                               .high = tk_clamp(box.length - box.start, low, box.count),
                               .term_count = from->dims[axis],
                               .sum_count = to->dims[axis],
                               .columns = to->steps[axis] / t->width};
        int32_t *sums = room[(axis + 1) % 2];
        const int32_t *terms = room[axis % 2];
        if (axis == 0) {
            memset(sums, 0, (size_t)(blocks * pitch) * sizeof *sums); /* for the rows' padding */
            for (int64_t row = 0; row < blocks; row++)
                slide_along_row(s, sums + row * pitch, terms + row * pitch);
            continue;
        }
        blocks /= s.term_count;
        for (int64_t i = 0; i < blocks; i++)
            slide_across_rows(s, sums + i * s.sum_count * s.columns,
                              terms + i * s.term_count * s.columns);
    }
    return v->c.naxes % 2;
}

/* Gives room[0] a 1 for each non-finite real of this round in the product's section of the input,
 * and returns false if there is none. */
static bool find_marks(const tile *t, int64_t slot, const tk_product_at *p, int32_t *room[2]) {
    const tk_convolution *c = &t->run->v->c;
    const int64_t reals = t->run->v->plain[t->input].bytes / t->width,
                  begin = tk_clamp(t->round_begin - slot * reals, 0, reals),
                  length = tk_clamp(t->round_end - slot * reals, 0, reals) - begin;
    char *section = (char *)room[1], *in_round = section + begin * t->width;
    memset(section, 0, (size_t)(reals * t->width));
    tk_fetch_plain(t->run, t->input, p, section);
    if (tk_take_census(in_round, length, c->is_double).non_finite == 0)
        return false;
    tk_replace_reals(in_round, length, c->is_double, TK_AS_ZERO, TK_AS_ONE);
    int32_t *marks = room[0];
    memset(marks, 0, (size_t)reals * sizeof *marks);
    tk_convert(t->run->bindings->machine->simd, marks + begin, TENSORK_INT32, in_round,
               tk_floating_dtype(c->is_double, false), length);
    /* Through a complex factor, either part of a number reaches both parts of a result. */
    if (tk_is_complex(c->dtype[t->other])) {
        for (int64_t i = 0; i < reals; i += 2)
            marks[i] = marks[i + 1] = marks[i] + marks[i + 1];
    }
    return true;
}

/* ---- Results ---- */

static void add_to_section(const tile *t, int64_t slot) {
    const tk_convolver *v = t->run->v;
    int32_t *room[2] = {(int32_t *)t->ready[0], (int32_t *)t->ready[1]};
    tk_product_at p;
    tk_locate_product(v, t->first + slot, false, &p);
    if (!find_marks(t, slot, &p, room))
        return;
    const int counted = find_counts(t, &p, room);
    const int64_t bytes = v->plain[TK_RESULT].bytes;
    char *results = (char *)room[1 - counted];
    tk_fetch_plain(t->run, TK_RESULT, &p, results);
    tk_add_non_finite_terms(results, room[counted], t->plain + slot * bytes, bytes / t->width,
                            v->c.is_double);
    tk_store_plain(t->run, &p, results);
}

static void add_to_tile(tile *t) {
    for (t->round_end = 0; t->round_end < reals_in(t, t->input);) {
        const tk_census census = start_round(t);
        if (census.non_finite == 0)
            continue;
        if (census.infinite > 0)
            find_balances(t);
        else
            memset(t->plain, 0, (size_t)(reals_in(t, TK_RESULT) * t->width));
        for (int64_t slot = 0; slot < t->end - t->first; slot++)
            add_to_section(t, slot);
    }
}

/* A worker takes all the products of its sections of the result, so no two write the same. */
static void add_to_sections(void *arg, int64_t begin, int64_t end, int32_t worker) {
    const job *j = arg;
    const tk_convolver *v = j->run->v;
    char *memory = j->run->memory + worker * v->worker_bytes;
    tile t = {.run = j->run,
              .input = j->input,
              .other = j->input == TK_SIGNAL ? TK_FILTER : TK_SIGNAL,
              .width = v->c.is_double ? sizeof(double) : sizeof(float),
              .plain = memory + v->plain_at,
              .ready = {memory + v->ready_at[TK_SIGNAL], memory + v->ready_at[TK_FILTER]},
              .schedule = memory + v->schedule_at};
    for (t.first = begin * v->terms; t.first < end * v->terms; t.first = t.end) {
        t.end = tk_min(t.first + v->tile, end * v->terms);
        add_to_tile(&t);
    }
}

void tk_add_non_finite_products(const tk_convolver_run *run, int input) {
    const tk_convolver *v = run->v;
    tk_parallel_for(run->bindings->machine, v->workers, v->products / v->terms, add_to_sections,
                    &(job){run, input});
}
