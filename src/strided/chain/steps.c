#include "strided/chain/steps.h"

typedef struct lister {
    tk_steps *steps;
    const tk_chain *chain;
    int16_t current[TK_MOST_CHAINED_ARRAYS]; /* the value that each array has so far */
} lister;

tk_steps *tk_take_room_for_steps(tk_arena *arena, const char *function) {
    return tk_arena_take(arena, function, sizeof(tk_steps));
}

static tensork_dtype working_dtype(const lister *l, bool is_complex) {
    return tk_floating_dtype(l->chain->is_double, is_complex);
}

static tensork_dtype dtype_of(const lister *l, int16_t value) {
    return l->steps->values[value].dtype;
}

static int16_t add_value(lister *l, tk_value value) {
    value.last_use = -1;
    l->steps->values[l->steps->value_count] = value;
    return (int16_t)l->steps->value_count++;
}

static uint16_t add_constant(lister *l, double number, bool in_double) {
    l->steps->constants[l->steps->constant_count] =
        in_double ? (tk_constant){.in_double = number} : (tk_constant){.in_float = (float)number};
    return (uint16_t)l->steps->constant_count++;
}

static int16_t add_number(lister *l, double number) {
    const tk_tile_address home = {TK_CONSTANTS_SLOT,
                                  .offset = add_constant(l, number, l->chain->is_double)};
    return add_value(
        l, (tk_value){working_dtype(l, false), .is_number = true, .has_home = true, .home = home});
}

static void add_step(lister *l, const tk_chain_step *step) {
    for (int i = 0; i < step->inputs; i++)
        l->steps->values[step->values[i]].last_use = (int16_t)l->steps->count;
    l->steps->list[l->steps->count++] = *step;
}

static int16_t add_unary_step(lister *l, tk_formula formula, int16_t input, tensork_dtype dtype) {
    const int16_t output = add_value(l, (tk_value){.dtype = dtype});
    add_step(l, &(tk_chain_step){formula, 1, 2,
                                 .is_by_parts = formula == TK_COPY && tk_is_complex(dtype),
                                 .values = {input, output}});
    return output;
}

static int16_t converted(lister *l, int16_t value, tensork_dtype dtype) {
    if (dtype_of(l, value) == dtype)
        return value;
    if (l->steps->values[value].is_number) /* a conversion reads whole tiles */
        value = add_unary_step(l, TK_COPY, value, dtype_of(l, value));
    return add_unary_step(l, TK_IDENTITY, value, dtype);
}

/* An input as a formula takes it. A real number is loaded into both parts as it is. */
static int16_t prepared_input(lister *l, const tk_link *link, int input, bool must_be_complex) {
    const int8_t array = link->arrays[input];
    if (array == TK_ABSENT_OPERAND)
        return add_number(l, 0);
    int16_t value =
        (int16_t)(array == TK_LINK_NUMBER ? add_number(l, link->number) : l->current[array]);
    const bool is_complex = tk_is_complex(dtype_of(l, value)),
               fills_both = link->both_parts >> input & 1;
    value = converted(l, value, working_dtype(l, is_complex));
    if (is_complex || !must_be_complex || (fills_both && l->steps->values[value].is_number))
        return value;
    return add_unary_step(l, fills_both ? TK_TO_BOTH_PARTS : TK_TO_COMPLEX, value,
                          working_dtype(l, true));
}

/* Rounding to the array's dtype is a step like any other, so later links see what a store would
 * have kept. */
static void assign(lister *l, int8_t array, int16_t value) {
    l->current[array] = converted(l, value, l->chain->arrays[array].dtype);
}

/* Each array needs a value of its own, so a copy that converts nothing is a step too. */
static void add_copy(lister *l, const tk_link *link) {
    const tensork_dtype dtype = l->chain->arrays[link->arrays[1]].dtype;
    const int32_t steps_before = l->steps->count;
    int16_t value = prepared_input(l, link, 0, tk_is_complex(dtype));
    if (l->steps->count == steps_before && dtype_of(l, value) == dtype)
        value = add_unary_step(l, TK_COPY, value, dtype);
    assign(l, link->arrays[1], value);
}

static bool is_real_array(const lister *l, int8_t array) {
    return array >= 0 && !tk_is_complex(l->chain->arrays[array].dtype);
}

/* A cheaper formula that gives the same results, if there is one. */
static tk_link simplified(const lister *l, tk_link link) {
    if (link.formula == TK_AXPBY && link.scalars[0] == 1 &&
        (link.scalars[1] == 1 || link.scalars[1] == -1))
        link.formula = link.scalars[1] == 1 ? TK_ADD : TK_SUB;
    if (link.formula != TK_MUL || !link.is_by_parts)
        return link;
    if (is_real_array(l, link.arrays[0])) {
        const int8_t factor = link.arrays[0];
        link.arrays[0] = link.arrays[1];
        link.arrays[1] = factor;
    }
    if (is_real_array(l, link.arrays[1])) {
        link.formula = TK_SCALE;
        link.is_by_parts = false;
    }
    return link;
}

static void add_formula(lister *l, const tk_link *link) {
    const char *kinds = tk_formula_operands[link->formula];
    tk_chain_step step = {link->formula, link->inputs, link->count, link->is_by_parts,
                          .wants_second = link->count > link->inputs + 1 &&
                                          link->arrays[link->inputs + 1] >= 0};
    step.scalars = add_constant(l, link->scalars[0], true);
    (void)add_constant(l, link->scalars[1], true);
    for (int i = 0; i < link->count; i++) {
        const bool is_complex = link->is_by_parts || kinds[i] == 'c';
        if (i < link->inputs)
            step.values[i] = prepared_input(l, link, i, is_complex);
        else
            step.values[i] = add_value(l, (tk_value){.dtype = working_dtype(l, is_complex)});
    }
    add_step(l, &step);
    for (int i = link->inputs; i < link->count; i++)
        if (link->arrays[i] >= 0)
            assign(l, link->arrays[i], step.values[i]);
}

void tk_list_steps(tk_steps *steps, const tk_chain_plan *plan, const tk_chain *chain) {
    steps->count = steps->value_count = steps->constant_count = 0;
    lister l = {steps, .chain = chain};
    for (int i = 0; i < 2; i++) /* the scalars of each step that has none of its own */
        (void)add_constant(&l, 0, true);
    for (int32_t i = 0; i < plan->array_slots; i++) {
        const tk_chain_slot *slot = &plan->slots[i];
        const uint8_t index = (uint8_t)(TK_FIRST_ARRAY_SLOT + i);
        const tk_tile_address home = {index, .width = plan->program.slots[index].width};
        l.current[slot->array] =
            add_value(&l, (tk_value){slot->dtype, slot->is_number, .has_home = true, .home = home});
    }
    for (int32_t i = 0; i < chain->link_count; i++) {
        const tk_link link = simplified(&l, chain->links[i]);
        (link.formula == TK_IDENTITY ? add_copy : add_formula)(&l, &link);
    }
    for (int32_t i = 0; i < plan->array_slots; i++)
        if (tk_is_stored(&chain->arrays[plan->slots[i].array]))
            steps->values[l.current[plan->slots[i].array]].stored_to =
                (uint8_t)(TK_FIRST_ARRAY_SLOT + i);
}
