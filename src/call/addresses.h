/* Where a public plan's arrays may lie in a run. Its actions were chosen for the way in which the
 * recorded operands overlapped, so each run must keep that. */
#ifndef TK_CALL_ADDRESSES_H
#define TK_CALL_ADDRESSES_H

#include "call/plan.h"

/* One of the arrays whose addresses each run supplies. */
typedef struct tk_moving_array {
    tk_range range;  /* when it was recorded; both ends are 0 if it has no elements */
    uintptr_t first; /* the address of element (0, ..., 0) then */
    /* The bits of `first` that must not change, so that every operand within it stays aligned. */
    uintptr_t alignment_mask;
    bool is_written;
} tk_moving_array;

/* The distances that are allowed from one array to a later one. Modulo the address space, those at
 * which two arrays are apart form one interval, so one unsigned comparison checks either rule. */
typedef struct tk_distance_rule {
    int32_t from, to;
    uintptr_t least;
    uintptr_t leeway; /* beyond the least; 0 for arrays that met when they were recorded */
} tk_distance_rule;

static inline bool tk_allows_distance(const tk_distance_rule *rule, uintptr_t from, uintptr_t to) {
    return to - from - rule->least <= rule->leeway;
}

/* Once the rules are finished, the ranges are in order and do not meet. */
typedef struct tk_range_list {
    tk_range *ranges;
    int64_t count;
} tk_range_list;

typedef struct tk_address_rules {
    int32_t array_count, distance_count;
    tk_moving_array *arrays;
    tk_distance_rule *distances;
    tk_range_list staying;         /* the operands that stay where they are */
    tk_range_list staying_written; /* those of them that the plan writes */
} tk_address_rules;

/* Checks the arrays. The rules' own memory comes from `lasting`. Until they are finished, they also
 * need room for that many operands, from `passing`. */
tensork_status tk_start_rules(tk_address_rules *rules, const char *function, int32_t narrays,
                              const tensork_tensor *const *arrays, int64_t operands,
                              tk_arena *lasting, tk_arena *passing);

/* Gives the location of an operand that has elements and is no temporary: within an array, or
 * fixed. Returns false if it meets an array but lies within none. */
bool tk_add_to_rules(tk_address_rules *rules, const tensork_tensor *x, const tk_extent *extent,
                     bool is_written, tk_location *location);

tensork_status tk_finish_rules(tk_address_rules *rules, const char *function, tk_arena *lasting);

/* `names` has the arrays' names for a message, or is NULL. */
tensork_status tk_check_addresses(const tk_address_rules *rules, const char *function,
                                  void *const *arrays, const char *const *names);

#endif
