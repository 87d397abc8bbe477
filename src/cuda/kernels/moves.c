/* Copies, transposes and conversions. It is compiled in double. */
#include "cuda/kernels/elements.h"

/* ---- Words ---- */

enum { WIDTHS = 5 }; /* the powers of two up to TK_WIDEST_WORD */

TK_INLINE void copy_items(const tk_copy_job *job, const int64_t *offsets, int32_t items,
                          int32_t width) {
    tk_word words[TK_MOVED_ITEMS];
    TK_UNROLL
    for (int32_t k = 0; k < TK_MOVED_ITEMS; k++)
        words[k] = job->src && k < items
                       ? load_word(job->src + offsets[SRC] + k * item_step(&job->walk, SRC), width)
                       : job->constant;
    TK_UNROLL
    for (int32_t k = 0; k < TK_MOVED_ITEMS; k++)
        if (k < items)
            store_word(job->dst + offsets[DST] + k * item_step(&job->walk, DST), width, words[k]);
}

KERNEL(copy, tk_copy_job) {
    int64_t offsets[2] = {0, 0};
    const int32_t items = locate_items(&job.walk, POSITION, TK_MOVED_ITEMS, 2, offsets);
    TK_UNROLL
    for (int32_t power = 0; power < WIDTHS; power++)
        if (job.width == 1 << power)
            copy_items(&job, offsets, items, 1 << power);
}

/* ---- Tiles ---- */

enum { PACKED_WIDTHS = 2, BANK_BYTES = 4, TILE_BYTES = 32 * 33 * TK_WIDEST_WORD };

/* A square of axes 0 and 1. In shared memory its rows are src's, and are padded so that a column
 * spreads over the banks. Rows that go into one packed word of dst lie a strip apart. */
typedef struct tile {
    char *shared;
    int64_t offsets[2];
    int32_t lengths[2];
    int32_t width, packed, side, pitch; /* `packed` counts the elements in a moved word */
} tile;

TK_INLINE tile tile_of(const tk_copy_job *job, char *shared, int64_t block, int32_t width,
                       bool is_packed) {
    const int32_t side = tk_tile_side(width, is_packed);
    tile t = {shared,
              {0, 0},
              {0, 0},
              width,
              is_packed ? TK_PACKED_BYTES / width : 1,
              side,
              side * width + (int32_t)tk_max(width, BANK_BYTES)};
    uint32_t rest = (uint32_t)block;
    TK_UNROLL
    for (int32_t a = 0; a < 2; a++) {
        const tk_walk_axis *axis = &job->walk.axes[a];
        const uint32_t tiles = (uint32_t)((axis->length + side - 1) / side);
        const int64_t corner = (int64_t)(rest % tiles) * side;
        rest /= tiles;
        t.lengths[a] = (int32_t)tk_min(axis->length - corner, side);
        t.offsets[DST] += corner * axis->step[DST];
        t.offsets[SRC] += corner * axis->step[SRC];
    }
    (void)locate(&job->walk, 2, job->walk.rank, rest, 2, t.offsets, false);
    return t;
}

TK_INLINE char *in_tile(const tile *t, uint32_t row, uint32_t column) {
    const uint32_t packed = (uint32_t)t->packed, strip = (uint32_t)t->side / packed;
    return t->shared + (row % packed * strip + row / packed) * (uint32_t)t->pitch +
           column * (uint32_t)t->width;
}

TK_INLINE tk_word pack_column(const tile *t, uint32_t row, uint32_t column) {
    tk_word word = load_word(in_tile(t, row, column), t->width);
    TK_UNROLL
    for (int32_t k = 1; k < t->packed; k++)
        word.low |= load_word(in_tile(t, row + (uint32_t)k, column), t->width).low
                    << (8 * t->width * k);
    return word;
}

/* Threads that are neighbours touch neighbouring words, both as they read and as they write. */
TK_INLINE void move_tile(const tk_copy_job *job, const tile *t, int32_t thread, bool writes) {
    const int32_t along = writes ? 0 : 1, words = t->side / t->packed,
                  lines = TK_BLOCK_THREADS / words, bytes = t->packed * t->width;
    const uint32_t x = (uint32_t)(thread % words * t->packed), first = (uint32_t)(thread / words);
    if (x >= (uint32_t)t->lengths[along])
        return;
    const int64_t step = job->walk.axes[1 - along].step[writes ? DST : SRC],
                  start = t->offsets[writes ? DST : SRC] + first * step + (int64_t)x * t->width;
    TK_UNROLL
    for (int32_t line = 0; line < t->side; line += lines) {
        const uint32_t y = first + (uint32_t)line;
        if (y < (uint32_t)t->lengths[1 - along] && writes)
            store_word(job->dst + start + line * step, bytes, pack_column(t, x, y));
        else if (y < (uint32_t)t->lengths[1 - along])
            store_word(in_tile(t, y, x), bytes, load_word(job->src + start + line * step, bytes));
    }
}

KERNEL(transpose, tk_copy_job) {
    SHARED(shared, TILE_BYTES);
    TK_UNROLL
    for (int32_t form = 0; form < WIDTHS + PACKED_WIDTHS; form++) {
        if (job.width == 1 << form % WIDTHS && job.is_packed == (form >= WIDTHS)) {
            const tile t = tile_of(&job, shared, BLOCK, 1 << form % WIDTHS, form >= WIDTHS);
            move_tile(&job, &t, THREAD, false);
            BARRIER();
            move_tile(&job, &t, THREAD, true);
        }
    }
}

/* ---- Conversions, by the rules in tensork/copy.h ---- */

/* Any element, in each form that a conversion starts from. */
typedef struct number {
    double nearest, odd; /* a double rounded to odd can be rounded again */
    uint64_t size;       /* truncated and saturated; the sign is that of `nearest` */
} number;

TK_INLINE bool is_floating(tensork_dtype part) {
    return part == TENSORK_FLOAT16 || part == TENSORK_BFLOAT16 || part == TENSORK_FLOAT32 ||
           part == TENSORK_FLOAT64;
}

TK_INLINE number of_real(double value) {
    const double size = fabs(value);
    const number n = {value, value, size < 0x1p64 ? (uint64_t)size : isnan(size) ? 0 : UINT64_MAX};
    return n;
}

TK_INLINE number load_number(const tk_port *port, const char *at) {
    if (is_floating(port->part))
        return of_real(load_real(at, port->part));
    const uint64_t bits = load_word(at, port->width).low, top = UINT64_C(1)
                                                                << (8 * port->width - 1);
    const bool is_negative = port->is_signed && bits >= top;
    const uint64_t size = port->part == TENSORK_BOOL ? bits != 0
                          : is_negative              ? 2 * top - bits
                                                     : bits;
    const uint64_t lost = 0x7ff,
                   sticky = size >> 53 ? (size | ((size & lost) + lost)) & ~lost : size;
    const number n = {is_negative ? -(double)size : (double)size,
                      is_negative ? -(double)sticky : (double)sticky, size};
    return n;
}

TK_INLINE void store_number(const tk_port *port, char *at, number n) {
    if (is_floating(port->part)) {
        store_real(at, port->part, port->part == TENSORK_FLOAT64 ? n.nearest : n.odd);
        return;
    }
    const uint64_t highest = UINT64_MAX >> (64 - 8 * port->width + port->is_signed);
    const uint64_t limit = n.nearest >= 0 ? highest : port->is_signed ? highest + 1 : 0;
    const uint64_t size = n.size < limit ? n.size : limit;
    const tk_word word = {port->part == TENSORK_BOOL ? n.nearest != 0
                          : n.nearest < 0            ? 0 - size
                                                     : size,
                          0};
    store_word(at, port->width, word);
}

KERNEL(convert, tk_convert_job) {
    int64_t offsets[2] = {0, 0};
    const int32_t items = locate_items(&job.walk, POSITION, TK_MOVED_ITEMS, 2, offsets);
    NEVER_UNROLL
    for (int32_t k = 0; k < items; k++) {
        char *dst = job.dst.first + offsets[DST] + k * item_step(&job.walk, DST);
        const int64_t at = offsets[SRC] + k * item_step(&job.walk, SRC);
        store_number(&job.dst, dst,
                     job.src.first
                         ? load_number(&job.src, job.src.first + at)
                         : of_real(job.src.constant + (double)(job.origin + at) * job.step));
        if (job.dst.is_complex)
            store_real(dst + job.dst.width, job.dst.part,
                       job.src.is_complex
                           ? load_real(job.src.first + at + job.src.width, job.src.part)
                           : 0);
    }
}
