/* The permutes that fill a tile, and their adjoints. */
#include "strided/loop/lane_sums/lane_sums.h"

/* Returns the lowest word that some lanes pick, and sets *span to reach their highest. */
static int32_t find_span(const int32_t *picks, int32_t lanes, int32_t *span) {
    int32_t low = picks[0], high = picks[0];
    for (int32_t lane = 1; lane < lanes; lane++) {
        low = (int32_t)tk_min(low, picks[lane]);
        high = (int32_t)tk_max(high, picks[lane]);
    }
    *span = high + 1 - low;
    return low;
}

static bool suits_avx2(const tk_lane_pattern *input, int32_t lanes) {
    const int32_t half = TK_MOST_WORDS / 2;
    int32_t span = 0;
    for (int32_t first = 0; first < lanes && span <= half; first += half)
        (void)find_span(input->picks + first, (int32_t)tk_min(lanes - first, half), &span);
    return span <= half;
}

/* Spare lanes repeat the first element, so they raise no exception of their own. */
bool tk_plan_tile(tk_tile *tile, const tk_lane_pattern *inputs, int32_t input_count, int32_t lanes,
                  int32_t element_words, int64_t vector_bytes) {
    const int32_t vector_words = (int32_t)(vector_bytes / TK_WORD_BYTES);
    tile->part_count = 0;
    for (int32_t first = 0; first < lanes; first += vector_words) {
        tk_tile_part *part = &tile->parts[tile->part_count++];
        part->lanes = (int32_t)tk_min(lanes - first, vector_words);
        part->picked = 0;
        for (int32_t i = 0; i < input_count; i++) {
            const int32_t *picks = inputs[i].picks + first;
            part->starts[i] = find_span(picks, part->lanes, &part->spans[i]);
            for (int32_t lane = 0; lane < vector_words; lane++) {
                part->picks[i][lane] =
                    picks[lane < part->lanes ? lane : lane & (element_words - 1)] - part->starts[i];
                part->picked |= part->picks[i][lane] != lane ? 1U << i : 0;
            }
        }
    }
    for (int32_t i = 0; i < input_count; i++)
        if (!suits_avx2(&inputs[i], lanes))
            return false;
    return true;
}

/* The output's picks say which word each lane belongs to. The lanes are seen as layers, each of
 * which has one for every word, and a halving adds the upper layers to the lower ones. */
void tk_plan_halvings(tk_slots *slots, const tk_lane_pattern *output, int32_t lanes) {
    const int32_t words = output->span;
    slots->item_words = output->item_span;
    slots->item_step = output->item_step;
    slots->halving_count = 0;
    int32_t layered[TK_MOST_WORDS] = {0}, layers_of[TK_MOST_WORDS] = {0};
    for (int32_t lane = 0; lane < lanes; lane++)
        layered[layers_of[output->picks[lane]]++ * words + output->picks[lane]] = lane;
    for (int32_t layers = lanes / words; layers > 1; layers -= layers / 2) {
        tk_halving *halving = &slots->halvings[slots->halving_count++];
        halving->added_words = layers / 2 * words;
        halving->kept_words = layers * words - halving->added_words;
        for (int32_t lane = 0; lane < TK_MOST_WORDS; lane++) {
            halving->lower[lane] = layered[lane < halving->kept_words ? lane : lane % words];
            halving->upper[lane] =
                layered[lane < halving->added_words ? halving->kept_words + lane : lane % words];
        }
        for (int32_t lane = 0; lane < TK_MOST_WORDS; lane++)
            layered[lane] = lane;
    }
}
