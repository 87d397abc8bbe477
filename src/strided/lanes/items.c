/* Fills a vector with items, and works out which word of each operand each lane takes. */
#include "strided/lanes/lanes.h"

/* Returns how many of the current items fit in a vector along an axis, both in its lanes and in the
 * one load that each operand gets. */
static int32_t items_that_fit(const tk_lane_pattern *patterns, int32_t operands,
                              const tk_axis *axis, int32_t item_words, int32_t vector_words) {
    int64_t count = tk_min(axis->length, vector_words / item_words);
    for (int32_t i = 0; i < operands; i++) {
        const int64_t room = (int64_t)(vector_words - patterns[i].item_span) * TK_WORD_BYTES;
        if (axis->step[i] != 0)
            count = axis->step[i] < 0 ? 1 : tk_min(count, 1 + room / axis->step[i]);
    }
    return (int32_t)count;
}

/* Fills the lanes after the first item with further ones, which are `step` bytes apart. */
static void add_items(tk_lane_pattern *pattern, tk_lane_items items, int64_t step) {
    pattern->item_step = items.count > 1 ? (int32_t)(step / TK_WORD_BYTES) : 0;
    pattern->span = tk_span_of_items(pattern, items.count);
    for (int32_t lane = items.words; lane < items.count * items.words; lane++)
        pattern->picks[lane] = pattern->picks[lane - items.words] + pattern->item_step;
}

tk_lane_items tk_fill_lanes(tk_lane_pattern *patterns, const tk_nest *nest, const int64_t *widths,
                            int64_t working_width, int64_t vector_bytes) {
    const int32_t vector_words = (int32_t)(vector_bytes / TK_WORD_BYTES);
    tk_lane_items items = {.words = (int32_t)(working_width / TK_WORD_BYTES)};
    for (int32_t i = 0; i < nest->operands; i++) {
        patterns[i].item_span = (int32_t)(widths[i] / TK_WORD_BYTES);
        for (int32_t lane = 0; lane < items.words; lane++)
            patterns[i].picks[lane] = lane % patterns[i].item_span;
    }
    for (const tk_axis *axis = nest->axes;; axis++, items.axes++) {
        items.count = items_that_fit(patterns, nest->operands, axis, items.words, vector_words);
        for (int32_t i = 0; i < nest->operands; i++)
            add_items(&patterns[i], items, axis->step[i]);
        if (items.count < axis->length || items.axes + 1 == nest->rank)
            break;
        /* The whole axis fits, so it becomes part of an item. */
        items.words *= items.count;
        for (int32_t i = 0; i < nest->operands; i++)
            patterns[i].item_span = patterns[i].span;
    }
    const int32_t used = items.count * items.words;
    for (int32_t i = 0; i < nest->operands; i++) {
        patterns[i].is_plain = used == vector_words;
        for (int32_t lane = 0; lane < used; lane++)
            patterns[i].is_plain &= patterns[i].picks[lane] == lane;
    }
    return items;
}

void tk_match_lanes_to_output(tk_lane_layout *lanes, int64_t working_width) {
    const int32_t used = lanes->items * lanes->item_words,
                  element_words = (int32_t)(working_width / TK_WORD_BYTES),
                  *places = lanes->patterns[TK_LANE_OUTPUT].picks;
    for (int i = 0; i < TK_LANE_INPUTS; i++) {
        const tk_lane_pattern packed = lanes->patterns[i];
        for (int32_t lane = 0; lane < TK_MOST_WORDS; lane++)
            lanes->patterns[i].picks[lane] = packed.picks[lane & (element_words - 1)];
        for (int32_t lane = 0; lane < used; lane++)
            lanes->patterns[i].picks[places[lane]] = packed.picks[lane];
        lanes->patterns[i].is_plain &= lanes->patterns[TK_LANE_OUTPUT].is_plain;
    }
    for (int32_t lane = 0; lane < used; lane++)
        lanes->written |= 1U << places[lane];
    lanes->has_gaps = lanes->written != (1U << used) - 1;
}
