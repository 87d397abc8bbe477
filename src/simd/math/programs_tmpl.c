/* The interpreter of programs.h. It is compiled for tiles of three lengths, so that the end of a
 * row costs little more than its share. */
#include "simd/math/evaluate.h"
#include "simd/math/functions.h"

/* The interpreter's one register is several vectors: for a wide tile, half of those that the CPU
 * has. */
enum { WIDE = TK_IS_FALLBACK ? 4 : VEC_REGISTERS / 2, MEDIUM = WIDE / 4, NARROW = 1 };

/* The tile that the program is working on. */
typedef struct tile {
    char *const *slots;
    int64_t position; /* of its first element */
    int vectors;
} tile;

enum { GROUP = 4 }; /* vectors that share one test for special values */

TK_INLINE char *address_in(tile t, tk_tile_address operand) {
    return t.slots[operand.slot] + (ptrdiff_t)operand.offset * TK_OFFSET_UNIT +
           t.position * operand.width;
}

TK_INLINE const double *scalars_of(tile t, const tk_instruction *instruction) {
    return (const double *)(t.slots[TK_CONSTANTS_SLOT] +
                            (ptrdiff_t)instruction->scalars * TK_OFFSET_UNIT);
}

/* ---- From memory to memory ---- */

/* Applies an instruction's formula, with full care, to vectors [begin, end) of the tile at that
 * position. */
static __attribute__((noinline)) void apply_formula(const tk_program *program,
                                                    const tk_instruction *instruction,
                                                    char *const *slots, int64_t position, int begin,
                                                    int end) {
    const tile t = {slots, position, end};
    const char *kinds = tk_formula_operands[instruction->formula];
    vec numbers[TK_MOST_INPUTS][2];
    tk_vectors all;
    all.count = instruction->is_by_parts ? 2 * (end - begin) : end - begin;
    all.scalars = scalars_of(t, instruction);
    all.wants_second = instruction->wants_second;
    for (int i = 0; kinds[i]; i++) {
        all.at[i] = address_in(t, instruction->operands[i]);
        all.steps[i] = kinds[i] == 'c' ? 2 * VEC_BYTES : VEC_BYTES;
        if (i < TK_MOST_INPUTS && instruction->repeats[i]) {
            const real *parts = (const real *)all.at[i];
            numbers[i][0] = numbers[i][1] =
                instruction->repeats[i] == 1 ? vec_splat(*parts) : vec_load_pair(parts);
            all.at[i] = (char *)numbers[i];
            all.steps[i] = 0;
        }
        all.at[i] += begin * all.steps[i];
    }
    program->functions->apply((tk_formula)instruction->formula, &all);
}

static __attribute__((noinline)) void run_in_memory(const tk_program *program,
                                                    const tk_instruction *instruction,
                                                    char *const *slots, int64_t position,
                                                    int vectors) {
    const tile t = {slots, position, vectors};
    const tk_tile_address src = instruction->operands[0], dst = instruction->operands[1];
    const int64_t count = (int64_t)vectors * VEC_REALS;
    if (instruction->code == TK_CONVERT)
        program->convert(program->simd, address_in(t, dst), instruction->to, address_in(t, src),
                         instruction->from, count);
    else if (instruction->code == TK_STREAM)
        program->simd->move->stream(address_in(t, dst), address_in(t, src), count * dst.width);
    else
        apply_formula(program, instruction, slots, position, 0, vectors);
}

/* ---- On the register ---- */

TK_INLINE void maximum_without_nan(values *v) {
    v->out.re = vec_max(v->x.re, v->y.re);
}

TK_INLINE void minimum_without_nan(values *v) {
    v->out.re = vec_min(v->x.re, v->y.re);
}

TK_INLINE void lerp_from_x(const vec *in, const vec *scalars, vec *out) {
    (void)scalars;
    out[0] = in[0] - (-(real)0 - in[2]) * (in[1] - in[0]);
}

/* A row of TK_REGISTER_FORMS, and the addresses of its operands. */
typedef struct form {
    tk_formula name;
    const char *sources;
    formula f;
    char *at[TK_MAX_OPERANDS];
    vec numbers[TK_MOST_INPUTS];
} form;

TK_INLINE char *vector_in(const form *m, int operand, int index) {
    return m->at[operand] +
           (ptrdiff_t)index * (m->f.kinds[operand] == 'c' ? 2 * VEC_BYTES : VEC_BYTES);
}

TK_INLINE number input_of(const form *m, const vec *r, int input, int index) {
    switch (m->sources[input]) {
    case 'R': return (number){.re = r[index]};
    case 'N': return (number){.re = m->numbers[input]};
    default: return load_number(vector_in(m, input, index), m->f.kinds[input]);
    }
}

TK_INLINE bool has_nan(number (*group)[TK_MAX_OPERANDS], int count, bool y_is_number) {
    vec_nan_test test = vec_no_nan();
    TK_UNROLL
    for (int i = 0; i < count; i++) {
        if (!y_is_number)
            test = vec_note_nan(test, group[i][0].re, group[i][1].re);
        else if (i % 2 == 0)
            test = vec_note_nan(test, group[i][0].re, group[i + 1 < count ? i + 1 : i][0].re);
    }
    return vec_found_nan(test);
}

/* A difference times 0 is NaN unless it is finite. */
TK_INLINE bool has_wild_difference(number (*group)[TK_MAX_OPERANDS], int count) {
    vec sum = group[0][1].re - group[0][0].re;
    TK_UNROLL
    for (int i = 1; i < count; i++)
        sum = vec_multiply_add(group[i][1].re - group[i][0].re, (vec){0}, sum);
    return vec_any_not_finite(sum);
}

/* Three formulas have a quick form that is right only for ordinary values. */
TK_INLINE bool needs_care(const form *m, number (*group)[TK_MAX_OPERANDS], int count) {
    if (m->name == TK_LERP)
        return has_wild_difference(group, count);
    return (m->name == TK_MAX || m->name == TK_MIN) && has_nan(group, count, m->sources[1] == 'N');
}

/* Returns how many vectors it has done. The rest need the formula's full form. */
TK_INLINE int run_groups(const form *m, const vec scalars[2], int vectors, vec *r) {
    const int count = vectors < GROUP ? vectors : GROUP;
    TK_UNROLL
    for (int first = 0; first < vectors; first += count) {
        number group[GROUP][TK_MAX_OPERANDS];
        TK_UNROLL
        for (int i = 0; i < count * m->f.inputs; i++)
            group[i / m->f.inputs][i % m->f.inputs] =
                input_of(m, r, i % m->f.inputs, first + i / m->f.inputs);
        if (__builtin_expect(needs_care(m, group, count), false))
            return first;
        TK_UNROLL
        for (int i = 0; i < count; i++) {
            evaluate(m->f, group[i], scalars, false);
            if (m->f.kinds[m->f.inputs] == 'c')
                store_number(vector_in(m, m->f.inputs, first + i), 'c', group[i][m->f.inputs]);
            else
                r[first + i] = group[i][m->f.inputs].re;
        }
    }
    return vectors;
}

TK_INLINE int run_form(form m, const tk_instruction *instruction, tile t, vec *r) {
    TK_UNROLL
    for (int i = 0; i < m.f.count; i++) {
        if (i < m.f.inputs ? m.sources[i] != 'R' : m.f.kinds[i] == 'c')
            m.at[i] = address_in(t, instruction->operands[i]);
        if (i < m.f.inputs && m.sources[i] == 'N')
            m.numbers[i] = vec_splat(*(const real *)m.at[i]);
    }
    const double *numbers = scalars_of(t, instruction);
    const vec scalars[2] = {vec_splat((real)numbers[0]), vec_splat((real)numbers[1])};
    if ((m.name == TK_MAX || m.name == TK_MIN) && m.sources[1] == 'N' &&
        isnan(*(const real *)m.at[1]))
        return 0;
    /* Running averages have one small weight, so all their lanes start from the same end. */
    if (m.name == TK_LERP && m.sources[2] == 'N' && t.vectors > NARROW &&
        *(const real *)m.at[2] < (real)0.5) {
        m.f.arithmetic = lerp_from_x;
        return run_groups(&m, scalars, t.vectors, r);
    }
    return run_groups(&m, scalars, t.vectors, r);
}

TK_INLINE void load_register(vec *r, const char *src, int vectors) {
    TK_UNROLL
    for (int i = 0; i < vectors; i++)
        r[i] = vec_load(src + (ptrdiff_t)i * VEC_BYTES);
}

TK_INLINE void store_register(char *dst, const vec *r, int vectors) {
    TK_UNROLL
    for (int i = 0; i < vectors; i++)
        vec_store(dst + (ptrdiff_t)i * VEC_BYTES, r[i]);
}

TK_INLINE void fill_register(vec *r, vec value, int vectors) {
    TK_UNROLL
    for (int i = 0; i < vectors; i++)
        r[i] = value;
}

TK_INLINE void fetch_tile(tile t, tk_tile_address operand) {
    const uintptr_t first = (uintptr_t)address_in(t, operand);
    for (int at = 0; at < t.vectors * VEC_REALS * operand.width; at += TK_CACHE_LINE)
        tk_prefetch_stream(first + (uintptr_t)at);
}

/* ---- Tiles ---- */

#define FORM_CASE(name, from, ins, outs, c_function)                                               \
    case name##_##from:                                                                            \
        return run_form((form){name, #from, .f = FORMULA_OF(ins, outs, c_function)}, instruction,  \
                        t, r);

/* Returns how many vectors it has done, as run_groups does. */
TK_INLINE int run_instruction(const tk_program *program, const tk_instruction *instruction, tile t,
                              vec *r) {
    const tk_tile_address *first = instruction->operands;
    switch ((tk_code)instruction->code) {
        TK_REGISTER_FORMS(FORM_CASE)
    case TK_LOAD: load_register(r, address_in(t, *first), t.vectors); break;
    case TK_SPLAT:
        fill_register(r, vec_splat(*(const real *)address_in(t, *first)), t.vectors);
        break;
    case TK_STORE: store_register(address_in(t, *first), r, t.vectors); break;
    case TK_FETCH: fetch_tile(t, *first); break;
    case TK_APPLY:
    case TK_CONVERT:
    case TK_STREAM:
        run_in_memory(program, instruction, t.slots, t.position, t.vectors);
        fill_register(r, (vec){0}, t.vectors); /* so that the call need not preserve it */
        break;
    default: __builtin_unreachable();
    }
    return t.vectors;
}

/* Does as many whole tiles as fit, and returns where they end. */
TK_INLINE int64_t run_tiles(const tk_program *program, tile t, int64_t end) {
    vec r[WIDE];
    fill_register(r, (vec){0}, t.vectors);
    for (const int64_t length = (int64_t)t.vectors * VEC_REALS; t.position + length <= end;
         t.position += length) {
        for (const tk_instruction *next = program->instructions; next->code != TK_END; next++) {
            const int done = run_instruction(program, next, t, r);
            if (__builtin_expect(done == t.vectors, true))
                continue;
            store_register(t.slots[TK_TILES_SLOT], r, t.vectors);
            apply_formula(program, next, t.slots, t.position, done, t.vectors);
            load_register(r, t.slots[TK_TILES_SLOT], t.vectors);
        }
    }
    return t.position;
}

static __attribute__((noinline)) int64_t run_medium(const tk_program *program, char *const *slots,
                                                    int64_t begin, int64_t end) {
    return run_tiles(program, (tile){slots, begin, MEDIUM}, end);
}

static __attribute__((noinline)) int64_t run_narrow(const tk_program *program, char *const *slots,
                                                    int64_t begin, int64_t end) {
    return run_tiles(program, (tile){slots, begin, NARROW}, end);
}

/* ---- The last elements, which fill no vector ---- */

enum { WIDEST_ELEMENT = 16 };
typedef vec padded[WIDEST_ELEMENT / REAL_BYTES];

/* Spare lanes repeat the first element, so they raise no exception of their own. */
TK_INLINE void pad(padded copy, const char *src, int64_t count, int64_t width) {
    if (width != REAL_BYTES && width != PAIR_BYTES) {
        memcpy(copy, src, (size_t)(count * width));
        for (int64_t i = count; i < VEC_REALS; i++)
            memcpy((char *)copy + i * width, src, (size_t)width);
        return;
    }
    const vec first =
        width == REAL_BYTES ? vec_splat(*(const real *)src) : vec_load_pair((const real *)src);
    copy[1] = first;
    for (int64_t reals = count * width / REAL_BYTES; reals > 0;
         reals -= VEC_REALS, src += VEC_BYTES)
        *copy++ =
            vec_select(vec_first_lanes(reals), vec_load_some(src, tk_min(reals, VEC_REALS)), first);
}

TK_INLINE void unpad(char *dst, const padded copy, int64_t bytes_left) {
    if (bytes_left % REAL_BYTES != 0) {
        memcpy(dst, copy, (size_t)bytes_left);
        return;
    }
    for (; bytes_left > 0; bytes_left -= VEC_BYTES, dst += VEC_BYTES)
        vec_store_some(dst, *copy++, tk_min(bytes_left, VEC_BYTES) / REAL_BYTES);
}

static __attribute__((noinline)) void run_last(const tk_program *program, char *const *slots,
                                               int64_t begin, int64_t end) {
    padded copies[TK_MOST_SLOTS];
    char *own[TK_MOST_SLOTS];
    const tk_slot_use *uses = program->slots;
    for (int32_t i = 0; i < program->slot_count; i++) {
        own[i] = uses[i].width > 0 ? (char *)copies[i] : slots[i];
        if (uses[i].width > 0 && uses[i].is_read)
            pad(copies[i], slots[i] + begin * uses[i].width, end - begin, uses[i].width);
    }
    (void)run_narrow(program, own, 0, VEC_REALS);
    for (int32_t i = TK_FIRST_ARRAY_SLOT; i < program->slot_count; i++)
        if (uses[i].is_written)
            unpad(slots[i] + begin * uses[i].width, copies[i], (end - begin) * uses[i].width);
}

static void run_program(const tk_program *program, char *const *slots, int64_t begin, int64_t end) {
    begin = run_tiles(program, (tile){slots, begin, WIDE}, end);
    if (MEDIUM > NARROW && end - begin >= (int64_t)MEDIUM * VEC_REALS)
        begin = run_medium(program, slots, begin, end);
    if (end - begin >= VEC_REALS)
        begin = run_narrow(program, slots, begin, end);
    if (end > begin)
        run_last(program, slots, begin, end);
}

const tk_program_kernels TK_TABLE(programs) = {.run = run_program,
                                               .tile_length = (int64_t)WIDE * VEC_REALS};
