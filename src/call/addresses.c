#include "call/addresses.h"

#include <inttypes.h>

static const char *const listed_names[TK_MOST_ARRAYS] = {
    "arrays[0]",  "arrays[1]",  "arrays[2]",  "arrays[3]", "arrays[4]",  "arrays[5]",
    "arrays[6]",  "arrays[7]",  "arrays[8]",  "arrays[9]", "arrays[10]", "arrays[11]",
    "arrays[12]", "arrays[13]", "arrays[14]", "arrays[15]"};

static bool ranges_meet(tk_range a, tk_range b) {
    return a.low < b.high && b.low < a.high;
}

static bool has_elements(const tk_moving_array *array) {
    return array->range.high != array->range.low;
}

/* ---- Lists of ranges ---- */

static void sift_down(tk_range *heap, int64_t count, int64_t parent, tk_range range) {
    for (int64_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && heap[child + 1].low > heap[child].low;
        if (heap[child].low <= range.low)
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = range;
}

/* A heapsort, since qsort may allocate behind the back of the context's allocator. */
static void sort_ranges(tk_range *ranges, int64_t count) {
    for (int64_t parent = count / 2 - 1; parent >= 0; parent--)
        sift_down(ranges, count, parent, ranges[parent]);
    while (--count > 0) {
        const tk_range last = ranges[count];
        ranges[count] = ranges[0];
        sift_down(ranges, count, 0, last);
    }
}

/* Sorts the list, merges the ranges that meet, and moves it to the arena. */
static tensork_status finish_list(tk_range_list *list, const char *function, tk_arena *arena) {
    if (list->count == 0)
        return TENSORK_OK;
    sort_ranges(list->ranges, list->count);
    tk_range *last = list->ranges;
    for (const tk_range *next = last + 1; next < list->ranges + list->count; next++) {
        if (next->low > last->high)
            *++last = *next;
        else if (next->high > last->high)
            last->high = next->high;
    }
    list->count = last + 1 - list->ranges;
    tk_range *kept = tk_arena_take(arena, function, list->count * (int64_t)sizeof *kept);
    if (!kept)
        return TENSORK_ERR_MEMORY;
    list->ranges = memcpy(kept, list->ranges, (size_t)list->count * sizeof *kept);
    return TENSORK_OK;
}

static bool meets_any(const tk_range_list *list, tk_range range) {
    int64_t begin = 0, end = list->count;
    while (begin < end) {
        const int64_t middle = begin + (end - begin) / 2;
        if (list->ranges[middle].high <= range.low)
            begin = middle + 1;
        else if (list->ranges[middle].low >= range.high)
            end = middle;
        else
            return true;
    }
    return false;
}

/* ---- Making the rules ---- */

static tensork_status add_array(tk_address_rules *rules, const char *function,
                                const tensork_tensor *x) {
    const char *name = listed_names[rules->array_count];
    tk_extent extent;
    TK_TRY(tk_check_tensor(function, name, x, &extent));
    TK_TRY(tk_expect_device(function, name, x, TENSORK_DEVICE_HOST));
    rules->arrays[rules->array_count++] = (tk_moving_array){
        .range = {extent.low, extent.high},
        .first = tk_address_of(x, &extent),
        .alignment_mask = extent.count > 0 ? (uintptr_t)tk_alignment(x->dtype) - 1 : 0};
    return TENSORK_OK;
}

tensork_status tk_start_rules(tk_address_rules *rules, const char *function, int32_t narrays,
                              const tensork_tensor *const *arrays, int64_t operands,
                              tk_arena *lasting, tk_arena *passing) {
    if (narrays < 0 || narrays > TK_MOST_ARRAYS)
        return TK_FAIL(narrays < 0 ? TENSORK_ERR_ARGUMENT : TENSORK_ERR_LIMIT, function,
                       "narrays is %d, expected 0 to %d", narrays, TK_MOST_ARRAYS);
    if (narrays > 0 && !arrays)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "arrays is NULL, expected %d tensors",
                       narrays);
    *rules = (tk_address_rules){0};
    const int64_t pairs = narrays * (narrays - 1) / 2;
    if (!(rules->arrays =
              tk_arena_take(lasting, function, narrays * (int64_t)sizeof(tk_moving_array))) ||
        !(rules->distances =
              tk_arena_take(lasting, function, pairs * (int64_t)sizeof(tk_distance_rule))) ||
        !(rules->staying.ranges =
              tk_arena_take(passing, function, 2 * operands * (int64_t)sizeof(tk_range))))
        return TENSORK_ERR_MEMORY;
    rules->staying_written.ranges = rules->staying.ranges + operands;
    for (int32_t i = 0; i < narrays; i++)
        TK_TRY(add_array(rules, function, arrays[i]));
    return TENSORK_OK;
}

bool tk_add_to_rules(tk_address_rules *rules, const tensork_tensor *x, const tk_extent *extent,
                     bool is_written, tk_location *location) {
    const tk_range range = {extent->low, extent->high};
    const uintptr_t first = tk_address_of(x, extent);
    tk_moving_array *home = NULL;
    bool meets_an_array = false;
    for (tk_moving_array *array = rules->arrays; array < rules->arrays + rules->array_count;
         array++) {
        if (!ranges_meet(array->range, range))
            continue;
        meets_an_array = true;
        array->is_written |= is_written;
        /* All arrays that hold an output keep their distances, so any of them would do. The last
         * lets a transform in place go from the first array to the second, by its shortcut. */
        if (array->range.low <= range.low && range.high <= array->range.high &&
            (!home || is_written))
            home = array;
    }
    if (home) {
        home->alignment_mask |= (uintptr_t)tk_alignment(x->dtype) - 1;
        *location = tk_operand((int32_t)(home - rules->arrays));
        location->offset = (intptr_t)(first - home->first);
        return true;
    }
    rules->staying.ranges[rules->staying.count++] = range;
    if (is_written)
        rules->staying_written.ranges[rules->staying_written.count++] = range;
    *location = tk_fixed((const void *)first);
    return !meets_an_array;
}

static void add_distance(tk_address_rules *rules, int32_t from, int32_t to) {
    const tk_moving_array *a = &rules->arrays[from], *b = &rules->arrays[to];
    if (!(a->is_written || b->is_written) || !has_elements(a) || !has_elements(b))
        return;
    tk_distance_rule rule = {from, to, .least = b->first - a->first};
    if (!ranges_meet(a->range, b->range)) {
        rule.least = (a->range.high - a->first) + (b->first - b->range.low);
        rule.leeway = -(a->range.high - a->range.low) - (b->range.high - b->range.low);
    }
    rules->distances[rules->distance_count++] = rule;
}

tensork_status tk_finish_rules(tk_address_rules *rules, const char *function, tk_arena *lasting) {
    for (int32_t to = 0; to < rules->array_count; to++)
        for (int32_t from = 0; from < to; from++)
            add_distance(rules, from, to);
    TK_TRY(finish_list(&rules->staying, function, lasting));
    return finish_list(&rules->staying_written, function, lasting);
}

/* ---- Checking a run ---- */

static tensork_status check_alignment(const tk_moving_array *array, const char *function,
                                      const char *name, const void *address) {
    if (!address)
        return TK_FAIL(TENSORK_ERR_ARGUMENT, function, "%s is NULL, expected an array", name);
    if (!(((uintptr_t)address ^ array->first) & array->alignment_mask))
        return TENSORK_OK;
    const int alignment = (int)array->alignment_mask + 1,
              excess = (int)(array->first & array->alignment_mask);
    if (excess == 0)
        return TK_FAIL(TENSORK_ERR_LAYOUT, function, "%s is at %p, expected it aligned to %d bytes",
                       name, address, alignment);
    return TK_FAIL(TENSORK_ERR_LAYOUT, function,
                   "%s is at %p, expected it %d bytes past a multiple of %d, so that the operands "
                   "within it are aligned",
                   name, address, excess, alignment);
}

static TK_COLD tensork_status fail_distance(const tk_distance_rule *rule, const char *function,
                                            void *const *arrays, const char *const *names) {
    if (rule->leeway > 0)
        return TK_FAIL(TENSORK_ERR_OVERLAP, function,
                       "%s overlaps %s, expected them apart as the planned tensors were",
                       names[rule->to], names[rule->from]);
    return TK_FAIL(
        TENSORK_ERR_OVERLAP, function,
        "%s is %" PRIdPTR " bytes after %s, expected %" PRIdPTR " as in the planned tensors",
        names[rule->to], (intptr_t)((uintptr_t)arrays[rule->to] - (uintptr_t)arrays[rule->from]),
        names[rule->from], (intptr_t)rule->least);
}

tensork_status tk_check_addresses(const tk_address_rules *rules, const char *function,
                                  void *const *arrays, const char *const *names) {
    names = names ? names : listed_names;
    for (int32_t i = 0; i < rules->array_count; i++)
        if (has_elements(&rules->arrays[i]))
            TK_TRY(check_alignment(&rules->arrays[i], function, names[i], arrays[i]));
    for (int32_t i = 0; i < rules->distance_count; i++) {
        const tk_distance_rule *rule = &rules->distances[i];
        if (!tk_allows_distance(rule, (uintptr_t)arrays[rule->from], (uintptr_t)arrays[rule->to]))
            return fail_distance(rule, function, arrays, names);
    }
    for (int32_t i = 0; i < rules->array_count; i++) {
        const tk_moving_array *array = &rules->arrays[i];
        const uintptr_t shift = (uintptr_t)arrays[i] - array->first;
        if (has_elements(array) &&
            meets_any(array->is_written ? &rules->staying : &rules->staying_written,
                      (tk_range){array->range.low + shift, array->range.high + shift}))
            return TK_FAIL(TENSORK_ERR_OVERLAP, function,
                           "%s overlaps an operand that stays where it was recorded, and the plan "
                           "writes one of the two",
                           names[i]);
    }
    return TENSORK_OK;
}
