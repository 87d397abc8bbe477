/* Fills a vector with items, and works out which word of each operand each lane takes. */
#include "strided/lanes/lanes.h"

/* Returns how many of the current items fit in a vector along an axis, both in its lanes and in the
 * one load that each operand gets. */
static int64_t items_that_fit(const tk_lane_layout *lanes, const tk_axis *axis,
                              int64_t vector_words) {
    int64_t count = tk_min(axis->length, vector_words / lanes->item_words);
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        const int64_t room = (vector_words - lanes->patterns[i].item_span) * TK_WORD_BYTES;
        if (axis->step[i] != 0)
            count = axis->step[i] < 0 ? 1 : tk_min(count, 1 + room / axis->step[i]);
    }
    return count;
}

/* Fills the lanes after the first item with further ones along the axis. */
static void add_items(tk_lane_layout *lanes, const tk_axis *axis, int64_t count) {
    lanes->items = (int32_t)count;
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        tk_lane_pattern *pattern = &lanes->patterns[i];
        pattern->item_step = count > 1 ? (int32_t)(axis->step[i] / TK_WORD_BYTES) : 0;
        for (int32_t lane = lanes->item_words; lane < count * lanes->item_words; lane++)
            pattern->picks[lane] = pattern->picks[lane - lanes->item_words] + pattern->item_step;
    }
}

static void make_items_one(tk_lane_layout *lanes) {
    for (int i = 0; i < TK_LANE_OPERANDS; i++)
        lanes->patterns[i].item_span = tk_span_of_items(&lanes->patterns[i], lanes->items);
    lanes->item_words *= lanes->items;
}

int32_t tk_fill_lanes(tk_lane_layout *lanes, const tk_nest *nest, const int64_t *widths,
                      int64_t working_width, int64_t vector_bytes) {
    const int64_t vector_words = vector_bytes / TK_WORD_BYTES;
    lanes->item_words = (int32_t)(working_width / TK_WORD_BYTES);
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        tk_lane_pattern *pattern = &lanes->patterns[i];
        pattern->item_span = (int32_t)(widths[i] / TK_WORD_BYTES);
        for (int32_t lane = 0; lane < lanes->item_words; lane++)
            pattern->picks[lane] = lane % pattern->item_span;
    }
    int32_t item_axes = 0;
    for (const tk_axis *axis = nest->axes;; axis++, item_axes++) {
        add_items(lanes, axis, items_that_fit(lanes, axis, vector_words));
        if (lanes->items < axis->length || item_axes + 1 == nest->rank)
            break;
        make_items_one(lanes);
    }
    const int32_t used = lanes->items * lanes->item_words;
    for (int i = 0; i < TK_LANE_OPERANDS; i++) {
        tk_lane_pattern *pattern = &lanes->patterns[i];
        pattern->span = tk_span_of_items(pattern, lanes->items);
        pattern->is_plain = used == vector_words;
        for (int32_t lane = 0; lane < used; lane++)
            pattern->is_plain &= pattern->picks[lane] == lane;
    }
    return item_axes;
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
    }
    for (int32_t lane = 0; lane < used; lane++)
        lanes->written |= 1U << places[lane];
    lanes->has_gaps = lanes->written != (1U << used) - 1;
}
