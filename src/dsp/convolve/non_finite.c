/* The terms of a convolution in which a factor is NaN or infinite. */
#include "dsp/convolve/convolution.h"
#include "strided/copy/convert.h"

#include <math.h>

enum {
    PIECE = 256,
    /* Infinite terms are added one by one, since their signs matter. Past this many, and a few for
     * each result, they count as NaN, so that the time stays in proportion. */
    MOST_INFINITE_TERMS = 1 << 19,
    TERMS_PER_RESULT = 8
};

bool tk_zero_non_finite(char *reals, int64_t count, bool is_double) {
    bool has_any = false;
    for (int64_t i = 0; i < count; i++) {
        if (is_double ? isfinite(((double *)reals)[i]) : isfinite(((float *)reals)[i]))
            continue;
        memset(reals + (i * (int64_t)sizeof(float) << is_double), 0, sizeof(float) << is_double);
        has_any = true;
    }
    return has_any;
}

/* One item of the batch. */
typedef struct search {
    const tk_simd *simd;
    const tk_convolution *c;
    int own, other; /* the operand that is searched, and the other input */
    char *first[TK_CONVOLVED_OPERANDS];
    int64_t index[TENSORK_MAX_RANK]; /* in the first of those */
    int64_t terms, terms_left;       /* of one element; and that may yet be added one by one */
} search;

static void load(const search *s, int operand, const char *at, int64_t count,
                 double (*numbers)[2]) {
    const tk_convolution *c = s->c;
    tk_move_plane(s->simd, tk_dense_plane(numbers, TENSORK_COMPLEX128, count),
                  (tk_plane){(char *)at, 0, c->axes[0].step[operand], c->dtype[operand]}, 1, count,
                  false);
    for (int64_t i = 0; operand != TK_RESULT && c->is_conjugated[operand] && i < count; i++)
        numbers[i][1] = -numbers[i][1];
}

/* ---- Term by term ---- */

/* The finite part of a complex number has been through the transforms already. */
static void add_term(const search *s, const double bad[2], const char *factor, char *result) {
    const tensork_dtype dtype = s->c->dtype[TK_RESULT];
    double by[1][2], sum[1][2];
    load(s, s->other, factor, 1, by);
    load(s, TK_RESULT, result, 1, sum);
    for (int i = 0; i < 2; i++)
        for (int j = 0; j <= tk_is_complex(s->c->dtype[s->other]) && !isfinite(bad[i]); j++)
            sum[0][(i + j) % 2] += (i + j < 2 ? bad[i] : -bad[i]) * by[0][j];
    tk_convert(s->simd, result, dtype, sum, tk_floating_dtype(true, tk_is_complex(dtype)), 1);
}

static void add_terms(const search *s, const double bad[2], int32_t axis, const char *factor,
                      char *result) {
    if (axis < 0) {
        add_term(s, bad, factor, result);
        return;
    }
    const tk_convolved_axis *a = &s->c->axes[axis];
    const int64_t up = axis == 0 ? s->c->up : 1, down = axis == 0 ? s->c->down : 1,
                  shift = s->index[axis] - a->start; /* only a filter is searched at other rates */
    for (int64_t i = shift < 0 ? tk_ceil_div(-shift, up) : 0;
         i < a->length[s->other] && (i * up + shift) / down < a->length[TK_RESULT]; i++)
        if ((i * up + shift) % down == 0)
            add_terms(s, bad, axis - 1, factor + i * a->step[s->other],
                      result + (i * up + shift) / down * a->step[TK_RESULT]);
}

/* ---- NaN, a run at a time ---- */

/* For elements [begin, end) of the row, or enough of them that their results run together. */
static void spoil(const search *s, int64_t begin, int64_t end) {
    const tk_convolution *c = s->c;
    tk_span spans[TENSORK_MAX_RANK];
    for (int32_t i = 0; i < c->naxes; i++) {
        const tk_convolved_axis *a = &c->axes[i];
        spans[i] = (tk_span){(i == 0 ? begin : s->index[i]) - a->start,
                             (i == 0 ? end - begin : 1) + a->length[s->other] - 1,
                             a->length[TK_RESULT], a->step[TK_RESULT], 0};
    }
    double nans[2];
    const tensork_dtype dtype = c->dtype[TK_RESULT];
    tk_convert(s->simd, nans, dtype, (double[]){NAN, NAN},
               tk_floating_dtype(true, tk_is_complex(dtype)), 1);
    if (begin < end)
        tk_store_section(s->simd, (tk_box_side){s->first[TK_RESULT], dtype},
                         (tk_box_side){(char *)nans, dtype}, spans, c->naxes);
}

static void search_row(search *s, const char *row) {
    const tk_convolved_axis *a = s->c->axes;
    const bool has_rates = s->c->up > 1 || s->c->down > 1;
    double piece[PIECE][2];
    int64_t begin = 0, end = 0;
    for (int64_t i = 0; i < a->length[s->own]; i++) {
        if (i % PIECE == 0)
            load(s, s->own, row + i * a->step[s->own], tk_min(PIECE, a->length[s->own] - i), piece);
        const double *number = piece[i % PIECE];
        if (isfinite(number[0]) && isfinite(number[1]))
            continue;
        if (has_rates || (!isnan(number[0]) && !isnan(number[1]) && s->terms <= s->terms_left)) {
            s->terms_left -= has_rates ? 0 : s->terms;
            s->index[0] = i;
            add_terms(s, number, s->c->naxes - 1, s->first[s->other], s->first[TK_RESULT]);
            continue;
        }
        if (begin == end || i - end >= a->length[s->other]) {
            spoil(s, begin, end);
            begin = i;
        }
        end = i + 1;
    }
    spoil(s, begin, end);
}

static void search_rows(search *s, int32_t axis, const char *first) {
    const tk_convolved_axis *a = &s->c->axes[axis];
    if (axis == 0)
        search_row(s, first);
    for (int64_t i = 0; axis > 0 && i < a->length[s->own]; i++) {
        s->index[axis] = i;
        search_rows(s, axis - 1, first + i * a->step[s->own]);
    }
}

void tk_add_non_finite_terms(const tk_bindings *bindings, const tk_convolution *c, int operand) {
    search s = {bindings->machine->simd,          c, operand, 1 - operand, .terms = 1,
                .terms_left = MOST_INFINITE_TERMS};
    int64_t results = 1;
    for (const tk_convolved_axis *a = c->axes; a < c->axes + c->naxes; a++) {
        s.terms *= tk_min(a->length[s.other], a->length[TK_RESULT]);
        results *= a->length[TK_RESULT];
    }
    tk_cursor item;
    tk_cursor_start(&item, &c->batch, 0, 0);
    do {
        for (int i = 0; i < TK_CONVOLVED_OPERANDS; i++)
            s.first[i] = tk_address(bindings, c->first[i]) + item.offset[i];
        s.terms_left += TERMS_PER_RESULT * results;
        search_rows(&s, c->naxes - 1, s.first[operand]);
    } while (tk_cursor_next(&item));
}
