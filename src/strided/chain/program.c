/* From a chain's steps to instructions. A value stays in the register for as long as it can, and is
 * stored to a tile only if it is still wanted when the register is taken for another. */
#include "strided/chain/steps.h"
#include "strided/copy/convert.h"

enum { NO_VALUE = -1 };

typedef struct form {
    uint8_t code, formula;
    char sources[TK_MOST_INPUTS];
} form;

#define FORM_ROW(formula, sources, inputs, outputs, c_function)                                    \
    {formula##_##sources, formula, #sources},
static const form forms[] = {TK_REGISTER_FORMS(FORM_ROW)};

typedef struct emitter {
    const tk_chain_plan *plan;
    tk_steps *steps;
    tk_instruction *list; /* NULL while they are only counted */
    int32_t count;
    int32_t step; /* the one in hand */
    int32_t in_register;
    int64_t tile_units; /* the size of a tile, in TK_OFFSET_UNITs */
    /* A bit for each tile in use; no more values than this has bits are alive at once. */
    uint64_t busy_tiles;
    int32_t tile_count;
    uint64_t fetched_slots;
} emitter;

static void append(emitter *e, const tk_instruction *instruction) {
    if (e->list)
        e->list[e->count] = *instruction;
    e->count++;
}

static const tk_chain_slot *slot_with(const emitter *e, uint8_t index) {
    return &e->plan->slots[index - TK_FIRST_ARRAY_SLOT];
}

/* An array is prefetched where it is first touched, which spreads the requests over the program. */
static void emit(emitter *e, const tk_instruction *instruction) {
    if (e->plan->prefetches) {
        for (int i = 0; i < TK_MAX_OPERANDS; i++) {
            const tk_tile_address operand = instruction->operands[i];
            if (operand.width == 0 || (e->fetched_slots >> operand.slot & 1) ||
                slot_with(e, operand.slot)->buffer >= 0 || slot_with(e, operand.slot)->streams)
                continue;
            append(e, &(tk_instruction){TK_FETCH, .operands = {operand}});
            e->fetched_slots |= UINT64_C(1) << operand.slot;
        }
    }
    append(e, instruction);
}

/* ---- Homes ---- */

static tk_tile_address array_address(const emitter *e, uint8_t slot) {
    return (tk_tile_address){slot, .width = e->plan->program.slots[slot].width};
}

/* A value that will be streamed waits in a tile. */
static void give_home(emitter *e, tk_value *value) {
    value->has_home = true;
    if (value->stored_to && !slot_with(e, value->stored_to)->streams) {
        value->home = array_address(e, value->stored_to);
        return;
    }
    const int tile = __builtin_ctzll(~e->busy_tiles);
    e->busy_tiles |= UINT64_C(1) << tile;
    e->tile_count = (int32_t)tk_max(e->tile_count, tile + 1);
    value->home = (tk_tile_address){TK_TILES_SLOT, .offset = (uint16_t)(tile * e->tile_units)};
}

static void free_tile_if_done(emitter *e, const tk_value *value) {
    assert(e->tile_units > 0);
    if (value->has_home && value->home.slot == TK_TILES_SLOT && value->last_use <= e->step)
        e->busy_tiles &= ~(UINT64_C(1) << value->home.offset / e->tile_units);
}

/* A value without a home is in the register. */
static tk_tile_address in_memory(emitter *e, tk_value *value) {
    if (!value->has_home) {
        give_home(e, value);
        emit(e, &(tk_instruction){TK_STORE, .operands = {value->home}});
    }
    return value->home;
}

static void save_register(emitter *e) {
    if (e->in_register != NO_VALUE && e->steps->values[e->in_register].last_use > e->step)
        (void)in_memory(e, &e->steps->values[e->in_register]);
}

/* ---- Steps ---- */

/* The value that a form takes from the register, if any. Returns false if the form does not suit.
 */
static bool match(const emitter *e, const form *f, const tk_chain_step *step, int32_t *taken) {
    *taken = NO_VALUE;
    if (f->formula != step->formula || step->is_by_parts)
        return false;
    for (int i = 0; i < step->inputs; i++) {
        const int16_t value = step->values[i];
        if (f->sources[i] != 'R') {
            if (e->steps->values[value].is_number != (f->sources[i] == 'N'))
                return false;
        } else if (*taken != NO_VALUE && *taken != value) {
            return false;
        } else {
            *taken = value;
        }
    }
    return true;
}

/* Prefers a form that finds its value in the register already. */
static const form *choose_form(const emitter *e, const tk_chain_step *step, int32_t *taken) {
    const form *chosen = NULL;
    for (const form *f = forms; f < forms + sizeof forms / sizeof *forms; f++) {
        int32_t value = NO_VALUE;
        if (match(e, f, step, &value) &&
            (!chosen || (value == e->in_register && *taken != value))) {
            chosen = f;
            *taken = value;
        }
    }
    return chosen;
}

static uint8_t repeats_of(const tk_value *value) {
    return value->is_number ? 1 + tk_is_complex(value->dtype) : 0;
}

/* With no form, the instruction takes all its inputs from memory. */
static tk_instruction start_instruction(emitter *e, const tk_chain_step *step, const form *f) {
    tk_value *values = e->steps->values;
    tk_instruction instruction = {step->formula == TK_IDENTITY ? TK_CONVERT : TK_APPLY,
                                  (uint8_t)step->formula,
                                  .from = (uint8_t)values[step->values[0]].dtype,
                                  .to = (uint8_t)values[step->values[1]].dtype,
                                  .is_by_parts = step->is_by_parts,
                                  .wants_second = step->wants_second,
                                  .scalars = step->scalars};
    if (f)
        instruction.code = f->code;
    for (int i = 0; i < step->inputs; i++) {
        if (f && f->sources[i] == 'R')
            continue;
        instruction.operands[i] = in_memory(e, &values[step->values[i]]);
        instruction.repeats[i] = repeats_of(&values[step->values[i]]);
    }
    return instruction;
}

static void deliver(emitter *e, tk_value *output) {
    const tk_tile_address home = in_memory(e, output);
    if (home.slot != TK_TILES_SLOT)
        return;
    emit(e, &(tk_instruction){TK_STREAM, .operands = {home, array_address(e, output->stored_to)}});
    e->in_register = NO_VALUE;
}

static void emit_step(emitter *e, const tk_chain_step *step) {
    tk_value *values = e->steps->values;
    int32_t taken = NO_VALUE;
    const form *f = choose_form(e, step, &taken);
    tk_instruction instruction = start_instruction(e, step, f);
    save_register(e);
    if (taken != NO_VALUE && taken != e->in_register)
        emit(e, &(tk_instruction){values[taken].is_number ? TK_SPLAT : TK_LOAD,
                                  .operands = {values[taken].home}});
    e->in_register = taken;
    for (int i = step->inputs; i < step->count; i++) {
        tk_value *output = &values[step->values[i]];
        if (f && !tk_is_complex(output->dtype)) {
            e->in_register = step->values[i];
        } else {
            give_home(e, output);
            instruction.operands[i] = output->home;
        }
    }
    emit(e, &instruction);
    for (int i = step->inputs; i < step->count; i++)
        if (values[step->values[i]].stored_to)
            deliver(e, &values[step->values[i]]);
    for (int i = 0; i < step->count; i++)
        free_tile_if_done(e, &values[step->values[i]]);
}

/* Emitting gives the values homes, so each pass lists the steps afresh. */
static emitter emit_all(const tk_chain_plan *plan, const tk_chain *chain, tk_steps *steps,
                        int64_t tile_length, tk_instruction *list) {
    tk_list_steps(steps, plan, chain);
    int64_t widest = 0;
    for (int32_t i = 0; i < steps->value_count; i++)
        widest = tk_max(widest, tk_width(steps->values[i].dtype));
    emitter e = {plan,
                 steps,
                 list,
                 .in_register = NO_VALUE,
                 .tile_units = tile_length * widest / TK_OFFSET_UNIT,
                 .busy_tiles = 1,
                 .tile_count = 1};
    for (; e.step < steps->count; e.step++)
        emit_step(&e, &steps->list[e.step]);
    append(&e, &(tk_instruction){.code = TK_END});
    return e;
}

tensork_status tk_plan_chain(tk_lane_planning with, tk_chain_plan *plan, const tk_chain *chain,
                             tk_steps *room) {
    const tk_simd *simd = with.machine->simd;
    const tk_program_kernels *kernels = tk_program_kernels_for(simd, chain->is_double);
    TK_TRY(tk_lay_out_chain(with, plan, chain));
    const emitter counted = emit_all(plan, chain, room, kernels->tile_length, NULL);
    const int64_t constant_bytes = room->constant_count * (int64_t)sizeof(tk_constant);
    tk_constant *constants =
        tk_arena_take(with.arena, with.function,
                      constant_bytes + counted.count * (int64_t)sizeof(tk_instruction));
    if (!constants)
        return TENSORK_ERR_MEMORY;
    tk_instruction *list = (tk_instruction *)((char *)constants + constant_bytes);
    (void)emit_all(plan, chain, room, kernels->tile_length, list);
    memcpy(constants, room->constants, (size_t)room->constant_count * sizeof *constants);
    plan->run = kernels->run;
    plan->constants = constants;
    plan->program.instructions = list;
    plan->program.simd = simd;
    plan->program.functions = tk_function_kernels_for(simd, chain->is_double);
    plan->program.convert = tk_convert;
    plan->instruction_count = counted.count - 1;
    plan->worker_bytes = tk_aligned_size(plan->buffer_bytes +
                                         counted.tile_count * counted.tile_units * TK_OFFSET_UNIT);
    return TENSORK_OK;
}
