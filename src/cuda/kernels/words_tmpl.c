/* The fast path for loops on reals. Along the innermost axis each operand is dense or repeats one
 * element, so a thread moves whole words. The items of one pass fill two words of `real`, or one
 * word of a dtype that is half as wide. An element's place in its word is its lane. */
#include "cuda/kernels/accumulators.h"
#include "cuda/kernels/formulas.h"

enum {
    NATIVE = TK_REAL_BYTES,
    NARROW = TK_REAL_BYTES / 2,
    MOST_WORDS = 2,
    ITEMS = MOST_WORDS * TK_WIDEST_WORD / TK_REAL_BYTES
};

typedef union lanes {
    tk_word word;
    uint16_t halves[TK_WIDEST_WORD / sizeof(uint16_t)];
    float floats[TK_WIDEST_WORD / sizeof(float)];
    real reals[TK_WIDEST_WORD / sizeof(real)];
} lanes;

/* The words that a thread takes at one position of the walk. They lie a span apart on the cut
 * axis. It moves them in passes, and finds its place only once. */
typedef struct share {
    int64_t offsets[PORTS];
    int32_t words, whole_words;
    int32_t last_lanes; /* in each word that is not whole */
    int32_t next;       /* the first word of this pass */
} share;

TK_INLINE void set_constants(const tk_loop_job *job, parts *items) {
    TK_UNROLL
    for (int32_t k = 0; k < ITEMS * PORTS; k++)
        items[k / PORTS][k % PORTS] = k % PORTS < INPUTS ? (real)job->ports[k % PORTS].constant : 0;
}

TK_INLINE int32_t lanes_in_word(int32_t width) {
    return width == NATIVE ? TK_WIDEST_WORD / NATIVE : ITEMS;
}

TK_INLINE int32_t words_in_pass(int32_t width) {
    return width == NATIVE ? MOST_WORDS : 1;
}

TK_INLINE bool is_whole_pass(const share *s, int32_t width) {
    return s->next + words_in_pass(width) <= s->whole_words;
}

TK_INLINE int32_t lanes_in_use(const share *s, int32_t w, int32_t width) {
    return s->next + w < s->whole_words ? lanes_in_word(width)
           : s->next + w < s->words     ? s->last_lanes
                                        : 0;
}

/* `on_run` is the first word's index along the innermost axis. Only a run's last can be partial. */
TK_INLINE void count_words(const tk_loop_job *job, share *s, int64_t on_run, int64_t on_cut_axis,
                           int32_t width) {
    const tk_walk_axis *cut = &job->walk.axes[job->walk.cut_axis];
    int64_t later_words = job->walk.uncut_length - 1 - on_cut_axis;
    (void)tk_divide(&later_words, cut->length, cut->reciprocal, true);
    const int32_t last = (int32_t)(job->cuts_run ? on_run + later_words * cut->length : on_run);
    s->words = (int32_t)later_words + 1;
    s->last_lanes = (int32_t)job->run_length - last * lanes_in_word(width);
    s->whole_words = s->last_lanes >= lanes_in_word(width) ? s->words
                     : job->cuts_run                       ? s->words - 1
                                                           : 0;
}

TK_INLINE char *word_at(const tk_loop_job *job, const share *s, int32_t port, int32_t w) {
    return job->ports[port].first + s->offsets[port] + (s->next + w) * job->ports[port].span_step;
}

/* ---- Loading ---- */

TK_INLINE tk_word repeated(const char *at, int32_t width) {
    const uint64_t lowest_bits = UINT64_MAX / (UINT64_MAX >> (64 - 8 * width)),
                   bits = load_word(at, width).low * lowest_bits;
    const tk_word word = {bits, bits};
    return word;
}

TK_INLINE tk_word load_lanes(const tk_port *port, const char *at, int32_t count, int32_t width) {
    tk_word word = {0, 0};
    if (count > 0 && port->repeats)
        return repeated(at, width);
    if (count == lanes_in_word(width))
        return LOAD(tk_word, at);
    NEVER_UNROLL
    for (int32_t byte = 0; byte < count * width; byte += width) {
        const uint64_t bits = load_word(at + byte, width).low << (byte % 8 * 8);
        word.low |= byte < 8 ? bits : 0;
        word.high |= byte < 8 ? 0 : bits;
    }
    return word;
}

TK_INLINE real lane_of(const lanes *l, int32_t lane, tensork_dtype part) {
    if (part == REAL_DTYPE)
        return l->reals[lane];
    if (part == TENSORK_FLOAT32)
        return l->floats[lane];
    return part == TENSORK_FLOAT16 ? FROM_FLOAT16(l->halves[lane])
                                   : tk_bfloat16_to_float(l->halves[lane]);
}

TK_INLINE int32_t width_of(tensork_dtype part) {
    return part == REAL_DTYPE ? NATIVE : NARROW;
}

TK_INLINE void load_port(const tk_loop_job *job, const share *s, int32_t i, lanes *loaded,
                         int32_t width) {
    const tk_port *port = &job->ports[i];
    if (!is_whole_pass(s, width)) {
        TK_UNROLL
        for (int32_t w = 0; w < words_in_pass(width); w++)
            loaded[w].word =
                load_lanes(port, word_at(job, s, i, w), lanes_in_use(s, w, width), width);
    } else if (port->repeats) {
        TK_UNROLL
        for (int32_t w = 0; w < words_in_pass(width); w++)
            loaded[w].word = repeated(word_at(job, s, i, w), width);
    } else {
        TK_UNROLL
        for (int32_t w = 0; w < words_in_pass(width); w++)
            loaded[w].word = LOAD(tk_word, word_at(job, s, i, w));
    }
}

TK_INLINE void unpack(const lanes *loaded, parts *items, int32_t port, tensork_dtype part) {
    const int32_t count = lanes_in_word(width_of(part));
    TK_UNROLL
    for (int32_t k = 0; k < ITEMS; k++)
        items[k][port] = lane_of(&loaded[k / count], k % count, part);
}

/* Converting waits for a load, so it comes after they have all started. */
TK_INLINE void load_pass(const tk_loop_job *job, const share *s, parts *items, tensork_dtype part) {
    lanes loaded[INPUTS][MOST_WORDS];
    TK_UNROLL
    for (int32_t i = 0; i < INPUTS; i++) {
        if (!job->ports[i].first)
            continue;
        load_port(job, s, i, loaded[i], width_of(part));
        if (part == REAL_DTYPE)
            unpack(loaded[i], items, i, part);
    }
    TK_UNROLL
    for (int32_t i = 0; i < INPUTS; i++)
        if (part != REAL_DTYPE && job->ports[i].first)
            unpack(loaded[i], items, i, part);
}

/* ---- Storing ---- */

TK_INLINE void set_lane(lanes *l, int32_t lane, tensork_dtype part, real value) {
    if (part == REAL_DTYPE)
        l->reals[lane] = value;
    else if (part == TENSORK_FLOAT32)
        l->floats[lane] = (float)value;
    else
        l->halves[lane] =
            part == TENSORK_FLOAT16 ? TO_FLOAT16((float)value) : tk_float_to_bfloat16((float)value);
}

TK_INLINE void store_lanes(char *at, tk_word word, int32_t count, int32_t width) {
    if (count == lanes_in_word(width)) {
        STORE(tk_word, at, word);
        return;
    }
    NEVER_UNROLL
    for (int32_t byte = 0; byte < count * width; byte += width) {
        const tk_word element = {(byte < 8 ? word.low : word.high) >> (byte % 8 * 8), 0};
        store_word(at + byte, width, element);
    }
}

TK_INLINE void store_pass(const tk_loop_job *job, const share *s, parts *items,
                          tensork_dtype part) {
    const int32_t width = width_of(part), count = lanes_in_word(width);
    TK_UNROLL
    for (int32_t i = INPUTS; i < PORTS; i++) {
        if (!job->ports[i].first)
            continue;
        TK_UNROLL
        for (int32_t w = 0; w < words_in_pass(width); w++) {
            lanes l = {{0, 0}};
            TK_UNROLL
            for (int32_t lane = 0; lane < count; lane++)
                set_lane(&l, lane, part, items[w * count + lane][i]);
            if (is_whole_pass(s, width))
                STORE(tk_word, word_at(job, s, i, w), l.word);
            else
                store_lanes(word_at(job, s, i, w), l.word, lanes_in_use(s, w, width), width);
        }
    }
}

/* Calls a function with the operands' dtype as a constant, its last argument. */
#define WITH_PART(job, function, ...)                                                              \
    ((job)->part == REAL_DTYPE        ? function(job, __VA_ARGS__, REAL_DTYPE)                     \
     : TK_REAL_BYTES == 8             ? function(job, __VA_ARGS__, TENSORK_FLOAT32)                \
     : (job)->part == TENSORK_FLOAT16 ? function(job, __VA_ARGS__, TENSORK_FLOAT16)                \
                                      : function(job, __VA_ARGS__, TENSORK_BFLOAT16))

/* ---- Maps ---- */

TK_INLINE void apply_real_function(const tk_loop_job *job, parts *items) {
    values v[ITEMS];
    TK_UNROLL
    for (int32_t k = 0; k < ITEMS; k++) {
        const real *item = items[k];
        const values given = {{item[0], 0}, {item[1], 0}, {item[2], 0},          {item[3], 0},
                              {0, 0},       {0, 0},       (real)job->scalars[0], job->wants_second};
        v[k] = given;
    }
    apply_function(job, v, ITEMS, false);
    TK_UNROLL
    for (int32_t k = 0; k < ITEMS; k++) {
        items[k][INPUTS] = v[k].out.re;
        items[k][INPUTS + 1] = v[k].second.re;
    }
}

TK_INLINE share share_at(const tk_loop_job *job, int64_t position, int32_t width) {
    share s = {{0}, 0, 0, 0, 0};
    const place p = locate(&job->walk, 0, job->walk.rank, position, PORTS, s.offsets, true);
    count_words(job, &s, p.on_first_axis, p.on_cut_axis, width);
    return s;
}

TK_INLINE void map_arithmetic(const tk_loop_job *job, int64_t position, tensork_dtype part) {
    parts items[ITEMS];
    set_constants(job, items);
    NEVER_UNROLL
    for (share s = share_at(job, position, width_of(part)); s.next < s.words;
         s.next += words_in_pass(width_of(part))) {
        load_pass(job, &s, items, part);
        apply_arithmetic(job, items, ITEMS);
        store_pass(job, &s, items, part);
    }
}

/* The functions are long, so all dtypes share one copy of them. */
TK_INLINE void map_function(const tk_loop_job *job, int64_t position) {
    parts items[ITEMS];
    set_constants(job, items);
    NEVER_UNROLL
    for (share s = share_at(job, position, width_of(job->part)); s.next < s.words;
         s.next += words_in_pass(width_of(job->part))) {
        WITH_PART(job, load_pass, &s, items);
        apply_real_function(job, items);
        WITH_PART(job, store_pass, &s, items);
    }
}

KERNEL(map_words, tk_loop_job) {
    if (POSITION < job.walk.threads)
        WITH_PART(&job, map_arithmetic, POSITION);
}

KERNEL(map_function_words, tk_loop_job) {
    if (POSITION < job.walk.threads)
        map_function(&job, POSITION);
}

/* ---- Folds. Each lane has a total of its own, which for an extreme is the highest term. ---- */

typedef struct totals {
    double values[ITEMS], errors[ITEMS];
} totals;

/* A double holds the sum of floats, or of their squares, with no compensation and no scaling. */
TK_INLINE void add_terms(int32_t op, totals *t, const real *terms, real sign, int32_t count) {
    TK_UNROLL
    for (int32_t k = 0; k < ITEMS; k++) {
        double *total = &t->values[k % count];
        const double term = op == TENSORK_OP_MAX ? sign * terms[k] : terms[k];
        if (op == TENSORK_OP_MAX)
            *total = ((term > *total) | (term != term))
                         ? term
                         : *total; // NOLINT(misc-redundant-expression)
        else if (TK_REAL_BYTES == 8)
            tk_two_sum(total, &t->errors[k % count], term);
        else
            *total += op == TENSORK_OP_NORM ? term * term : term;
    }
}

/* A reduction has no formula and no other output. */
TK_INLINE void find_terms(const tk_loop_job *job, const share *s, real *terms, bool is_reduction,
                          tensork_dtype part) {
    parts items[ITEMS];
    set_constants(job, items);
    load_pass(job, s, items, part);
    TK_UNROLL
    for (int32_t k = 0; k < ITEMS; k++)
        terms[k] = items[k][0];
    if (is_reduction)
        return;
    apply_arithmetic(job, items, ITEMS);
    store_pass(job, s, items, part);
    TK_UNROLL
    for (int32_t k = 0; k < ITEMS; k++)
        terms[k] = folded_part(job, items[k]);
}

TK_INLINE void fold_pass(const tk_loop_job *job, const share *s, totals *t, bool is_reduction,
                         tensork_dtype part) {
    const int32_t op = is_reduction ? job->sums.op : (int32_t)TENSORK_OP_SUM,
                  count = lanes_in_word(width_of(part));
    const real sign = (real)sign_for(op);
    real terms[ITEMS];
    find_terms(job, s, terms, is_reduction, part);
    if (!is_whole_pass(s, width_of(part))) {
        TK_UNROLL
        for (int32_t k = 0; k < ITEMS; k++)
            if (k % count >= lanes_in_use(s, k / count, width_of(part)))
                terms[k] = sign * (real)of_no_terms(op).first;
    }
    if (picks_a_term(op))
        add_terms(TENSORK_OP_MAX, t, terms, sign, count);
    else if (op == TENSORK_OP_NORM)
        add_terms(TENSORK_OP_NORM, t, terms, sign, count);
    else
        add_terms(TENSORK_OP_SUM, t, terms, sign, count);
}

/* Finding the result anew for each share saves the registers that would keep its offsets. */
TK_INLINE void fold_terms(const tk_loop_job *job, stint own, totals *t, bool is_reduction,
                          tensork_dtype part) {
    const tk_walk *walk = &job->walk;
    if (own.has_terms) {
        NEVER_UNROLL
        for (int64_t term = own.first_term; term < job->terms; term += own.stride) {
            share s = {{0}, 0, 0, 0, 0};
            const place result =
                locate(walk, 0, job->result_rank, own.result, PORTS, s.offsets, true);
            const place p =
                locate(walk, job->result_rank, walk->rank, term, PORTS, s.offsets, true);
            count_words(job, &s, job->has_adjacent_terms ? p.on_first_axis : result.on_first_axis,
                        p.on_cut_axis, width_of(part));
            NEVER_UNROLL
            for (; s.next < s.words; s.next += words_in_pass(width_of(part)))
                fold_pass(job, &s, t, is_reduction, part);
        }
    }
}

TK_INLINE void fold(const tk_loop_job *job, int64_t position, int32_t thread, bool is_reduction,
                    tensork_dtype part) {
    const int32_t op = is_reduction ? job->sums.op : (int32_t)TENSORK_OP_SUM,
                  count = lanes_in_word(width_of(part));
    const stint own = stint_of(job, position);
    totals t = {{0}, {0}};
    TK_UNROLL
    for (int32_t lane = 0; lane < count; lane++)
        t.values[lane] = of_no_terms(op).first;
    fold_terms(job, own, &t, is_reduction, part);
    if (job->has_adjacent_terms) {
        tk_accumulator total = {t.values[0], 0, t.errors[0], 0};
        TK_UNROLL
        for (int32_t lane = 1; lane < count; lane++) {
            const tk_accumulator next = {t.values[lane], 0, t.errors[lane], 0};
            merge(op, &total, next);
        }
        store_for_group(job, own, thread, total);
        return;
    }
    const int64_t run = own.result / job->walk.axes[0].length,
                  word = own.result % job->walk.axes[0].length;
    TK_UNROLL
    for (int32_t lane = 0; lane < count; lane++) {
        const tk_accumulator total = {t.values[lane], 0, t.errors[lane], 0};
        if (own.has_terms && word * count + lane < job->run_length)
            store_partial(job, own, run * job->run_length + word * count + lane, total);
    }
}

KERNEL(fold_words, tk_loop_job) {
    WITH_PART(&job, fold, POSITION, THREAD, false);
}

/* It needs far fewer registers, so more of its threads can wait for memory at once. */
KERNEL(reduce_words, tk_loop_job) {
    WITH_PART(&job, fold, POSITION, THREAD, true);
}
