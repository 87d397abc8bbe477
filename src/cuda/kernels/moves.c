/* Copies, transposes and conversions. It is compiled in double. */
#include "cuda/kernels/elements.h"

/* ---- Words ---- */

enum { WIDTHS = 5 }; /* the powers of two up to TK_WIDEST_WORD */

TK_INLINE tk_word load_word(const char *at, int32_t width) {
    tk_word word = {0, 0};
    switch (width) {
    case 1: word.low = LOAD(uint8_t, at); break;
    case 2: word.low = LOAD(uint16_t, at); break;
    case 4: word.low = LOAD(uint32_t, at); break;
    case 8: word.low = LOAD(uint64_t, at); break;
    default: word = LOAD(tk_word, at);
    }
    return word;
}

TK_INLINE void store_word(char *at, int32_t width, tk_word word) {
    switch (width) {
    case 1: STORE(uint8_t, at, (uint8_t)word.low); break;
    case 2: STORE(uint16_t, at, (uint16_t)word.low); break;
    case 4: STORE(uint32_t, at, (uint32_t)word.low); break;
    case 8: STORE(uint64_t, at, word.low); break;
    default: STORE(tk_word, at, word);
    }
}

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

enum { BANK_BYTES = 4, TILE_BYTES = 32 * 33 * TK_WIDEST_WORD };

/* Threads that are neighbours touch neighbouring words on both sides. A tile's rows are padded, so
 * that its columns spread over the banks. */
TK_INLINE void move_tile(const tk_copy_job *job, char *tile, int64_t block, int32_t thread,
                         bool writes, int32_t width) {
    const tk_walk_axis *axes = job->walk.axes;
    const int32_t side = tk_tile_side(width),
                  pitch = side * width + (int32_t)tk_max(width, BANK_BYTES);
    const int64_t across = (axes[0].length + side - 1) / side,
                  down = (axes[1].length + side - 1) / side;
    const int64_t corner[2] = {block % across * side, block / across % down * side};
    int64_t offsets[2] = {corner[0] * axes[0].step[DST] + corner[1] * axes[1].step[DST],
                          corner[0] * axes[0].step[SRC] + corner[1] * axes[1].step[SRC]};
    (void)locate(&job->walk, 2, job->walk.rank, block / across / down, 2, offsets);

    const int32_t along = writes ? 0 : 1, x = thread % side, lines = TK_BLOCK_THREADS / side,
                  passes = side / lines;
    if (corner[along] + x >= axes[along].length)
        return;
    const int64_t left = axes[1 - along].length - corner[1 - along];
    TK_UNROLL
    for (int32_t pass = 0; pass < passes; pass++) {
        const int32_t y = pass * lines + thread / side;
        if (y < left && writes)
            store_word(job->dst + offsets[DST] + y * axes[1].step[DST] + x * width, width,
                       load_word(tile + x * pitch + y * width, width));
        else if (y < left)
            store_word(
                tile + y * pitch + x * width, width,
                load_word(job->src + offsets[SRC] + y * axes[0].step[SRC] + x * width, width));
    }
}

KERNEL(transpose, tk_copy_job) {
    SHARED(tile, TILE_BYTES);
    TK_UNROLL
    for (int32_t power = 0; power < WIDTHS; power++) {
        if (job.width == 1 << power) {
            move_tile(&job, tile, BLOCK, THREAD, false, 1 << power);
            BARRIER();
            move_tile(&job, tile, BLOCK, THREAD, true, 1 << power);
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
