/* Chooses a permutation's box, and the way through it: the cheapest of those whose runs double in
 * length on either side. */
#include "strided/copy/boxes.h"

#include <math.h>

enum { LINE = TK_CACHE_LINE, GRANULE = TK_GRANULE_BYTES };

enum {
    LARGEST_BOX_BYTES = 64 * TK_KIB,
    SMALLEST_BOX_BYTES = 2 * TK_KIB,
    ONE_BOX_BYTES = 16 * TK_KIB, /* a smaller array is not worth a search */
    MOST_CARRIES = 2048,         /* the runs of dst in a strip */
    STRIPS_PER_WORKER = 8,
    STREAMED_SRC_RUN_BYTES = 4 * TK_KIB /* of a box that is transposed straight to memory */
};

/* The prices of a box's work, in cycles. Halving or doubling any one of them moves the mean speed
 * by about 3%. */
static const struct {
    double box;              /* starting on one */
    double shuffled_line;    /* a cache line's worth of work in a kernel */
    double streamed_line;    /* taking a line from the buffer to memory */
    double src_run, dst_run; /* starting a run on either side */
    double buffered_run;     /* further, if the run is copied from the buffer */
    double streamed_run;     /* further, if the run is streamed from the buffer */
    double partial_line;     /* a line of dst that a run has only a part of */
    /* A large box crowds the first-level cache, so each line costs this much for each byte of the
     * box. It costs more if the next box is being prefetched into that cache too. */
    double crowding, crowding_with_next;
} price = {.box = 100,
           .shuffled_line = 3,
           .streamed_line = 4,
           .src_run = 2,
           .dst_run = 3,
           .buffered_run = 8,
           .streamed_run = 5,
           .partial_line = 15,
           .crowding = 1.0 / 12288,
           .crowding_with_next = 1.0 / 6144};

/* ---- Geometry ---- */

int64_t tk_volume_of(const tk_side *side, const tk_box *box) {
    return tk_count(side->rank, box->along);
}

int64_t tk_parts_in(int32_t rank, const tk_box *part, const tk_box *whole) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < rank; axis++)
        if (part->along[axis] < whole->along[axis])
            count *= tk_ceil_div(whole->along[axis], part->along[axis]);
    return count;
}

int64_t tk_run_of(const tk_side *side, const tk_box *box, uint32_t barred, uint32_t *axes) {
    int64_t run = 1;
    uint32_t spanned = 0;
    for (int32_t i = 0; i < side->adjoining; i++) {
        const int32_t axis = side->order[i];
        if ((barred >> axis & 1) && side->whole.along[axis] > 1)
            break;
        run *= box->along[axis];
        spanned |= 1U << axis;
        if (box->along[axis] < side->whole.along[axis])
            break;
    }
    if (axes)
        *axes = spanned & ~barred;
    return run;
}

static int64_t run_bytes_of(const tk_side *side, const tk_box *box) {
    return tk_run_of(side, box, 0, NULL) * side->width;
}

tk_side tk_buffer_for(const tk_side *side, const tk_box *box) {
    tk_side buffer = {side->rank, side->rank, side->width, .whole = *box};
    int64_t step = buffer.width;
    for (int32_t axis = 0; axis < buffer.rank; axis++) {
        buffer.order[axis] = (uint8_t)axis;
        buffer.step[axis] = step;
        step *= box->along[axis];
    }
    return buffer;
}

static tk_box one_element(void) {
    tk_box box;
    for (int32_t axis = 0; axis < TENSORK_MAX_RANK; axis++)
        box.along[axis] = 1;
    return box;
}

static int64_t rounded_up(int64_t count, int64_t unit) {
    return tk_ceil_div(count, unit) * unit;
}

/* An extent of at least `needed` along an axis whose items have `item_bytes`. Work is wasted where
 * the last box slides back, and where a run is not whole units. */
static int64_t fitting_extent(int64_t length, int64_t needed, int64_t item_bytes, int64_t unit) {
    if (needed >= length)
        return length;
    const int64_t whole_units = unit / tk_min(unit, item_bytes & -item_bytes),
                  even = tk_ceil_div(length, length / needed);
    const int64_t candidates[] = {needed, even, rounded_up(needed, whole_units),
                                  rounded_up(even, whole_units),
                                  rounded_up(even * item_bytes, unit) / item_bytes};
    const double price_of_doubling = 0.04;
    int64_t best = needed;
    double most_useful = -INFINITY;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++) {
        const int64_t extent = tk_min(candidates[i], length), bytes = extent * item_bytes;
        const double useful = (double)length / (double)rounded_up(length, extent) * (double)bytes /
                                  (double)rounded_up(bytes, unit) -
                              price_of_doubling * (double)extent / (double)needed;
        if (useful > most_useful) {
            most_useful = useful;
            best = extent;
        }
    }
    return best;
}

/* Grows a box within `limit` until its runs on one side have about `goal` bytes. Runs are best made
 * of whole units. */
static void lengthen_runs(tk_box *box, const tk_box *limit, const tk_side *side, int64_t goal,
                          int64_t unit) {
    int64_t bytes = side->width;
    for (int32_t i = 0; i < side->adjoining && bytes < goal; i++) {
        const int32_t axis = side->order[i];
        const int64_t extent =
            fitting_extent(limit->along[axis], tk_ceil_div(goal, bytes), bytes, unit);
        box->along[axis] = tk_max(box->along[axis], extent);
        bytes *= box->along[axis];
        if (box->along[axis] < side->whole.along[axis])
            break;
    }
}

/* Where gaps keep the runs short, a box takes more of them. */
static void add_runs(tk_box *box, const tk_side *src, int64_t goal) {
    for (int32_t i = 0; i < src->rank; i++) {
        const int32_t axis = src->order[i];
        const int64_t bytes = tk_volume_of(src, box) * src->width;
        if (bytes >= goal)
            return;
        box->along[axis] = fitting_extent(src->whole.along[axis],
                                          box->along[axis] * tk_ceil_div(goal, bytes), 1, 1);
    }
}

/* ---- The way through a box. Its work is counted in vectors that are stored. ---- */

/* Granules that are loaded singly count for a third more. */
static double work_of_transposing(const tk_permutation *p, int64_t rows, int64_t columns) {
    const int64_t width = p->sides[TK_SRC].width, granules = tk_ceil_div(columns * width, GRANULE),
                  single = columns * width < LINE ? granules : granules % (LINE / GRANULE),
                  vectors_per_granule =
                      tk_ceil_div(rows * width, p->simd->vector_bytes) * GRANULE / width;
    return (double)vectors_per_granule * ((double)granules + (double)single / 3);
}

static double work_of_pieces(const tk_permutation *p, const tk_box *box) {
    const tk_side *src = &p->sides[TK_SRC];
    const int64_t bytes = box->along[0] * src->width,
                  count = tk_volume_of(src, box) / box->along[0],
                  vectors = tk_ceil_div(bytes, LINE) * LINE / p->simd->vector_bytes;
    const double share_of_a_shuffle = 0.7;
    return (double)count * (bytes < LINE ? 1 : share_of_a_shuffle * (double)vectors);
}

/* The columns take the first few of src's axes, and the rows what they can of the others. */
static double try_once(const tk_permutation *p, const tk_side *target, tk_box_choice *choice) {
    const tk_side *src = &p->sides[TK_SRC];
    double least = INFINITY;
    uint32_t barred = UINT32_MAX, axes = 0;
    for (int32_t i = 0; i < src->adjoining && src->order[i] != 0; i++) {
        barred &= ~(1U << src->order[i]);
        const int64_t columns = tk_run_of(src, &choice->box, barred, &axes),
                      rows = tk_run_of(target, &choice->box, axes, NULL),
                      matrices = tk_volume_of(src, &choice->box) / rows / columns;
        const double work = (double)matrices * work_of_transposing(p, rows, columns);
        if (columns * src->width >= GRANULE && rows * src->width >= p->simd->vector_bytes &&
            work < least) {
            least = work;
            choice->way = TK_ONCE;
            choice->column_axes = axes;
        }
    }
    return least;
}

/* Tiles are tried whose runs have one, two and four times the least length. */
static double try_twice(const tk_permutation *p, const tk_side *target, double least,
                        tk_box_choice *choice) {
    const tk_side *src = &p->sides[TK_SRC];
    const tk_box *box = &choice->box;
    const double best_possible =
        2 * (double)(tk_volume_of(src, box) * src->width) / (double)p->simd->vector_bytes;
    for (int64_t out_goal = p->simd->vector_bytes;
         out_goal <= 4 * p->simd->vector_bytes && least > best_possible; out_goal *= 2) {
        tk_box tile = one_element();
        lengthen_runs(&tile, box, target, out_goal, p->simd->vector_bytes);
        const tk_box for_target = tile;
        for (int64_t in_goal = GRANULE; in_goal <= LINE; in_goal *= 2) {
            tile = for_target;
            lengthen_runs(&tile, box, src, in_goal, GRANULE);
            const int64_t tiles = tk_parts_in(src->rank, &tile, box),
                          volume = tk_volume_of(src, &tile), in = tk_run_of(src, &tile, 0, NULL),
                          out = tk_run_of(target, &tile, 0, NULL), in_runs = volume / in,
                          out_runs = volume / out;
            const double work = (double)in_runs * work_of_transposing(p, tiles, in) +
                                (double)out_runs * work_of_transposing(p, out, tiles);
            if (in * src->width >= GRANULE && out * src->width >= p->simd->vector_bytes &&
                work < least) {
                least = work;
                choice->way = TK_TWICE;
                choice->tile = tile;
            }
        }
    }
    return least;
}

/* Returns the work, which is infinite if there is no way. */
static double choose_way(const tk_permutation *p, tk_box_choice *choice) {
    const tk_side *src = &p->sides[TK_SRC];
    if (src->order[0] == 0 && choice->box.along[0] * src->width >= GRANULE) {
        choice->way = TK_IN_PIECES;
        return work_of_pieces(p, &choice->box);
    }
    const tk_side target =
        tk_has_buffer(p->delivery) ? tk_buffer_for(src, &choice->box) : p->sides[TK_DST];
    return try_twice(p, &target, try_once(p, &target, choice), choice);
}

/* ---- Strips ---- */

/* Boxes side by side along src. A strip stops short of the axis that cuts dst's runs, so that the
 * next strip continues all of them. */
static tk_box strip_of(const tk_permutation *p, const tk_box *box) {
    const tk_side *src = &p->sides[TK_SRC], *dst = &p->sides[TK_DST];
    uint32_t dst_axes = 0;
    int64_t room = MOST_CARRIES / (tk_volume_of(dst, box) / tk_run_of(dst, box, 0, &dst_axes));
    if (p->workers > 1)
        room =
            tk_min(room, tk_parts_in(dst->rank, box, &dst->whole) / p->workers / STRIPS_PER_WORKER);
    tk_box strip = *box;
    for (int32_t i = 0; i < src->rank && room > 1; i++) {
        const int32_t axis = src->order[i];
        const int64_t length = src->whole.along[axis],
                      count = tk_ceil_div(length, box->along[axis]);
        assert(count > 0);
        if (count > 1 && (dst_axes >> axis & 1))
            break;
        const int64_t boxes = tk_even_piece(count, room);
        strip.along[axis] = tk_min(length, boxes * box->along[axis]);
        room /= count;
    }
    return strip;
}

/* ---- Boxes ---- */

/* Estimates the cycles that the whole permutation takes with this choice of box. */
static double cost_of(const tk_permutation *p, const tk_box_choice *choice, double work) {
    const tk_side *src = &p->sides[TK_SRC], *dst = &p->sides[TK_DST];
    const int64_t volume = tk_volume_of(src, &choice->box);
    uint32_t axes = 0;
    const int64_t dst_run = tk_run_of(dst, &choice->box, 0, &axes);
    int64_t skew = dst_run * dst->width, unbroken = 1; /* the run that the carries make */
    for (int32_t axis = 0; axis < dst->rank; axis++)
        skew |= axes >> axis & 1 ? 0 : dst->step[axis];
    for (int32_t axis = 0;
         axis < dst->adjoining && ((axes >> axis & 1) || choice->strip.along[axis] == 1); axis++)
        unbroken *= dst->whole.along[axis];
    const double bytes = (double)(volume * src->width), lines = bytes / (double)LINE,
                 dst_runs = (double)volume / (double)dst_run;
    double cycles =
        price.box + price.shuffled_line * work * (double)p->simd->vector_bytes / (double)LINE +
        (p->prefetches ? price.crowding_with_next : price.crowding) * lines * bytes +
        price.src_run * bytes / (double)run_bytes_of(src, &choice->box) + price.dst_run * dst_runs;
    if (p->delivery == TK_COPIED_FROM_BUFFER)
        cycles += price.buffered_run * dst_runs;
    if (p->delivery == TK_STREAMED_FROM_BUFFER) {
        const double partial_lines = skew % LINE == 0 ? 0 : 2 * (double)volume / (double)unbroken;
        cycles += price.streamed_line * lines + price.streamed_run * dst_runs +
                  price.partial_line * partial_lines;
    }
    return cycles * (double)tk_parts_in(src->rank, &choice->box, &choice->strip) *
           (double)tk_parts_in(src->rank, &choice->strip, &src->whole);
}

static bool can_deliver(const tk_permutation *p, const tk_box *box) {
    if (p->delivery == TK_STREAMED_DIRECTLY)
        return box->along[0] * p->sides[TK_DST].width % LINE == 0;
    return run_bytes_of(&p->sides[TK_DST], box) >=
           (p->delivery == TK_STREAMED_FROM_BUFFER ? LINE : GRANULE);
}

/* Keeps the box in *best if it costs less than *least. Finding its way takes the longest, so that
 * is left out if even the least work would lose. */
static void consider(const tk_permutation *p, const tk_box *box, tk_box_choice *best,
                     double *least) {
    if (!can_deliver(p, box))
        return;
    const tk_side *src = &p->sides[TK_SRC];
    tk_box_choice choice = {*box, .strip = strip_of(p, box)};
    const double vectors =
        (double)(tk_volume_of(src, box) * src->width) / (double)p->simd->vector_bytes;
    if (cost_of(p, &choice, src->order[0] == 0 ? vectors / 2 : vectors) >= *least)
        return;
    const double cost = cost_of(p, &choice, choose_way(p, &choice));
    if (cost < *least) {
        *least = cost;
        *best = choice;
    }
}

/* Such a box is one line of dst tall, which lets it read long runs of src with no buffer. */
static bool choose_streamed_box(const tk_permutation *p, tk_box_choice *choice) {
    const tk_side *src = &p->sides[TK_SRC];
    *choice = (tk_box_choice){one_element(), .way = TK_ONCE};
    choice->box.along[0] = LINE / src->width;
    tk_side across = *src;
    for (int32_t i = across.adjoining - 1; i >= 0; i--)
        across.adjoining = src->order[i] == 0 ? i : across.adjoining;
    lengthen_runs(&choice->box, &src->whole, &across, STREAMED_SRC_RUN_BYTES, LINE);
    choice->strip = strip_of(p, &choice->box);
    return tk_run_of(&across, &choice->box, 0, &choice->column_axes) * src->width >= 2 * LINE;
}

bool tk_choose_boxes(const tk_permutation *p, tk_box_choice *choice) {
    if (p->delivery == TK_STREAMED_DIRECTLY && p->sides[TK_SRC].order[0] != 0)
        return choose_streamed_box(p, choice);
    const tk_side *src = &p->sides[TK_SRC], *dst = &p->sides[TK_DST];
    const int64_t width = tk_max(src->width, dst->width);
    double least = INFINITY;
    if (tk_volume_of(src, &src->whole) * width <= ONE_BOX_BYTES) {
        consider(p, &src->whole, choice, &least);
        return least < INFINITY;
    }
    tk_box tallest = {{0}};
    for (int64_t dst_goal = LINE; dst_goal <= LARGEST_BOX_BYTES; dst_goal *= 2) {
        tk_box tall = one_element(), last = {{0}};
        lengthen_runs(&tall, &dst->whole, dst, dst_goal, LINE);
        if (memcmp(&tall, &tallest, sizeof tall) == 0)
            continue;
        tallest = tall;
        for (int64_t src_goal = 2 * GRANULE; src_goal <= LARGEST_BOX_BYTES; src_goal *= 2) {
            tk_box box = tall;
            lengthen_runs(&box, &src->whole, src, src_goal, src_goal < LINE ? GRANULE : LINE);
            if (run_bytes_of(src, &box) < src_goal)
                add_runs(&box, src, tk_min(src_goal, SMALLEST_BOX_BYTES));
            const int64_t bytes = tk_volume_of(src, &box) * width;
            if (bytes > LARGEST_BOX_BYTES)
                break;
            if (bytes >= SMALLEST_BOX_BYTES && memcmp(&box, &last, sizeof box) != 0)
                consider(p, &box, choice, &least);
            last = box;
        }
    }
    return least < INFINITY;
}
