/* A kept plan's key: its kernel, its arguments, everything about its operands but their addresses,
 * and the pattern in which those overlap. Every call matches one, so that is all inline. */
#ifndef TK_CALL_KEY_H
#define TK_CALL_KEY_H

#include "call/call.h"

typedef int64_t tk_two_words __attribute__((vector_size(16)));

/* The fields of a tensor from its dtype to the last reserved one. */
enum { TK_FIELDS_AT = offsetof(tensork_tensor, dtype) };
_Static_assert(TK_FIELDS_AT + sizeof(tk_two_words[2]) == offsetof(tensork_tensor, dims),
               "the key must have every field");

/* An operand that was found to be sound. An absent one has fields of 0. */
typedef struct tk_known_operand {
    tk_two_words fields[2];
    tk_two_words dims, strides, mask; /* of the first two axes; the mask says which exist */
    uint64_t least_offset;
    /* These three are 0 if it has no elements. */
    uint64_t width;  /* the bytes of an element */
    uint64_t before; /* the bytes that lie before element (0, ..., 0) */
    uint64_t bytes;  /* that it spans */
    uintptr_t alignment_mask;
    const int64_t *further_axes; /* a length and a stride for each */
} tk_known_operand;

/* It lies in its own plan's arena. */
typedef struct tk_kept_plan {
    tk_cache_entry entry;
    struct tk_kept_plan **recent_list; /* the one that has it, if any does */
    int64_t misses_when_marked; /* the count of the cache's misses when it last became the newest */
    const tk_kernel *kernel;
    const void *arguments;
    uint64_t overlaps;
    uint32_t alignments; /* which only a device's plan depends on */
    bool depends_on_workers;
    tk_plan plan;
    tk_known_operand operands[];
} tk_kept_plan;

TK_INLINE tk_two_words tk_two_words_at(const void *address) {
    tk_two_words words;
    memcpy(&words, address, sizeof words);
    return words;
}

TK_INLINE bool tk_has_layout(const tensork_tensor *x, const tk_known_operand *known) {
    const char *fields = (const char *)x + TK_FIELDS_AT;
    const tk_two_words differences =
        (tk_two_words_at(fields) ^ known->fields[0]) |
        (tk_two_words_at(fields + sizeof differences) ^ known->fields[1]) |
        (((tk_two_words_at(x->dims) ^ known->dims) |
          (tk_two_words_at(x->strides) ^ known->strides)) &
         known->mask);
    if (differences[0] | differences[1])
        return false;
    for (int64_t axis = 2; __builtin_expect(axis < x->rank, 0); axis++)
        if (x->dims[axis] != known->further_axes[2 * axis - 4] ||
            x->strides[axis] != known->further_axes[2 * axis - 3])
            return false;
    return true;
}

/* Whether all of x lies in sound storage. It doubts offsets and sizes that no memory has. */
TK_INLINE bool tk_locate(const tensork_tensor *x, const tk_known_operand *known, uintptr_t *first,
                         tk_range *range) {
    const uintptr_t data = (uintptr_t)x->data;
    const uint64_t skipped = (uint64_t)x->offset - known->least_offset,
                   nbytes = (uint64_t)x->nbytes, low = skipped * known->width,
                   high = low + known->bytes;
    if ((skipped | nbytes) >> 58 || high > nbytes || (data & known->alignment_mask) ||
        nbytes > UINTPTR_MAX - data || (!data && high))
        return false;
    *range = (tk_range){data + (uintptr_t)low, data + (uintptr_t)high};
    *first = range->low + (uintptr_t)known->before;
    return true;
}

/* Two bits for each output and each operand before it: whether they meet, and start together. */
TK_INLINE uint64_t tk_overlaps_of(int64_t inputs, int64_t count, const tk_range *ranges,
                                  const uintptr_t *firsts) {
    assert(inputs >= 0);
    uint64_t pattern = 0;
    for (int64_t out = inputs; out < count; out++)
        for (int64_t other = 0; other < out; other++)
            if (__builtin_expect(ranges[other].low < ranges[out].high &&
                                     ranges[out].low < ranges[other].high,
                                 0))
                pattern |= (firsts[other] == firsts[out] ? UINT64_C(3) : 1)
                           << (out * (out - 1) + 2 * other);
    return pattern;
}

TK_INLINE bool tk_operands_match(const tk_kept_plan *kept, const tensork_tensor *const *tensors,
                                 int64_t inputs, int64_t count, uintptr_t *restrict firsts) {
    tk_range ranges[TK_MAX_OPERANDS];
    assert(count >= 0 && count <= TK_MAX_OPERANDS);
    TK_UNROLL_BY_4
    for (int64_t i = 0; i < count; i++) {
        const tk_known_operand *known = &kept->operands[i];
        if (__builtin_expect(!tensors[i], 0)) {
            ranges[i].low = ranges[i].high = firsts[i] = 0;
            if (known->fields[0][0] != 0)
                return false;
        } else if (!tk_has_layout(tensors[i], known) ||
                   !tk_locate(tensors[i], known, &firsts[i], &ranges[i])) {
            return false;
        }
    }
    return tk_overlaps_of(inputs, count, ranges, firsts) == kept->overlaps;
}

/* If it does, `firsts` has the operands' addresses. */
TK_INLINE bool tk_key_matches(const tk_kept_plan *kept, const tensork_context *ctx,
                              const tk_kernel *kernel, const tensork_tensor *const *tensors,
                              int64_t inputs, int64_t count, const void *arguments,
                              uintptr_t *firsts) {
    return kept->kernel == kernel &&
           (arguments && kept->arguments
                ? memcmp(arguments, kept->arguments, kernel->argument_bytes) == 0
                : arguments == kept->arguments) &&
           (!kept->depends_on_workers || kept->plan.machine.workers == tk_workers_of(ctx)) &&
           tk_operands_match(kept, tensors, inputs, count, firsts);
}

#endif
