#include "call/cache.h"

/* Smaller calls are seldom shared, so their plans outlast a change of thread count. */
enum { FEWEST_SHARED_ELEMENTS = TK_BYTES_PER_WORKER / 16 };

/* ---- The key ---- */

static uint64_t mix(uint64_t hash, int64_t word) {
    return (hash << 5 | hash >> 59) * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)word;
}

/* The tensors need not have been checked. */
static uint32_t hash_of(const tk_kernel *kernel, const tensork_tensor *const *tensors,
                        const char *arguments) {
    uint64_t hash = (uintptr_t)kernel;
    if (arguments) {
        for (size_t at = 0; at + sizeof(int32_t) <= kernel->argument_bytes; at += sizeof(int32_t)) {
            int32_t word;
            memcpy(&word, arguments + at, sizeof word);
            hash = mix(hash, word);
        }
    }
    for (int32_t i = 0; i < kernel->operands->count; i++) {
        const tensork_tensor *x = tensors[i];
        if (!x)
            continue;
        hash = mix(hash, x->dtype);
        for (int32_t axis = 0; axis < tk_min(x->rank, TENSORK_MAX_RANK); axis++)
            hash = mix(mix(hash, x->dims[axis]), x->strides[axis]);
    }
    return (uint32_t)(mix(hash, 0) >> 32);
}

static uint32_t alignments_of(int64_t count, const uintptr_t *firsts) {
    uint32_t low_bits = 0;
    for (int64_t i = 0; i < count; i++)
        low_bits = low_bits << 4 | (uint32_t)(firsts[i] % 16);
    return low_bits;
}

static int64_t further_words_of(const tensork_tensor *x) {
    return x ? 2 * tk_max(x->rank - 2, 0) : 0;
}

static tk_known_operand know(const tensork_tensor *x, const tk_extent *extent, int64_t *further) {
    if (!x)
        return (tk_known_operand){.bytes = INT64_MAX}; /* no tensor passes for it */
    tk_known_operand known = {.further_axes = further};
    memcpy(known.fields, (const char *)x + TK_FIELDS_AT, sizeof known.fields);
    for (int32_t axis = 0; axis < tk_min(x->rank, 2); axis++) {
        known.dims[axis] = x->dims[axis];
        known.strides[axis] = x->strides[axis];
        known.mask[axis] = -1;
    }
    for (int32_t axis = 2; axis < x->rank; axis++) {
        *further++ = x->dims[axis];
        *further++ = x->strides[axis];
    }
    if (extent->count == 0) {
        known.least_offset = (uint64_t)tk_min(x->offset, 0);
        return known;
    }
    known.width = (uint64_t)tk_width(x->dtype);
    known.before = tk_address_of(x, extent) - extent->low;
    known.least_offset = known.before / known.width;
    known.bytes = extent->high - extent->low;
    known.alignment_mask = (uintptr_t)tk_alignment(x->dtype) - 1;
    return known;
}

/* It comes before planning, which changes the call's extents. The key is one piece of the arena:
 * the struct, the operands, their further axes, and the arguments. */
static tk_kept_plan *new_key(const tk_call *call, tk_arena *arena) {
    size_t bytes = sizeof(tk_kept_plan) + call->kernel->argument_bytes;
    for (int32_t i = 0; i < call->count; i++)
        bytes +=
            sizeof(tk_known_operand) + (size_t)further_words_of(call->tensors[i]) * sizeof(int64_t);
    tk_kept_plan *kept = tk_arena_take(arena, call->function, (int64_t)bytes);
    if (!kept)
        return NULL;
    *kept = (tk_kept_plan){.entry.hash = hash_of(call->kernel, call->tensors, call->arguments),
                           .kernel = call->kernel};
    int64_t *further = (int64_t *)(kept->operands + call->count);
    tk_range ranges[TK_MAX_OPERANDS] = {{0}};
    for (int32_t i = 0; i < call->count; i++) {
        const tk_extent *extent = &call->extents[i];
        const uintptr_t data = call->tensors[i] ? (uintptr_t)call->tensors[i]->data : 0;
        ranges[i] =
            extent->count > 0 ? (tk_range){extent->low, extent->high} : (tk_range){data, data};
        kept->operands[i] = know(call->tensors[i], extent, further);
        further += further_words_of(call->tensors[i]);
        kept->depends_on_workers |= extent->count >= FEWEST_SHARED_ELEMENTS;
    }
    if (call->arguments)
        kept->arguments = memcpy(further, call->arguments, call->kernel->argument_bytes);
    const uintptr_t *firsts = call->bindings.bases + TK_FIRST_OPERAND;
    kept->overlaps = tk_overlaps_of(call->inputs, call->count, ranges, firsts);
    kept->alignments = alignments_of(call->count, firsts);
    return kept;
}

/* ---- The lists of recent plans ---- */

static void unlist(const tk_kept_plan *kept) {
    tk_kept_plan **to = kept->recent_list;
    for (tk_kept_plan **from = to; *from; from++)
        if (*from != kept)
            *to++ = *from;
    *to = NULL;
}

/* The plan is in no list. It goes first, and pushes the last one out of a full list. */
static void list_as_recent(const tensork_context *ctx, tk_kept_plan *kept) {
    if (ctx->device || ctx->recording)
        return;
    tk_kept_plan **list = kept->recent_list;
    memmove((void *)(list + 1), (const void *)list, (TK_RECENT_LIST_LENGTH - 1) * sizeof(void *));
    list[0] = kept;
}

/* ---- Keeping and finding ---- */

static void drop_plan(tensork_context *ctx, tk_cache_entry *entry) {
    (void)ctx;
    const tk_kept_plan *kept = (const tk_kept_plan *)entry;
    unlist(kept);
    for (const tk_dft_use *use = kept->plan.dfts; use; use = use->next)
        tk_remove_dependent(use);
    tk_free_plan(&kept->plan);
}

tensork_status tk_make_plan(tk_call *call) {
    tensork_context *ctx = call->ctx;
    tk_arena arena = {.allocator = ctx->allocator};
    tk_kept_plan *kept = new_key(call, &arena);
    if (!kept)
        return TENSORK_ERR_MEMORY;
    tk_start_plan(call, &kept->plan);
    kept->plan.arena = arena;
    const tensork_status status = call->kernel->plan(call);
    if (status != TENSORK_OK) {
        tk_free_plan(&kept->plan);
        return status;
    }
    (void)tk_find_shortcut(&kept->plan);
    kept->entry.bytes = kept->plan.arena.bytes;
    kept->entry.drop = drop_plan;
    tk_add_to_cache(&ctx->plans, &kept->entry);
    for (tk_dft_use *use = kept->plan.dfts; use; use = use->next)
        tk_add_dependent(use, &kept->entry);
    kept->recent_list = tk_recent_plans_for(ctx, call->kernel, call->tensors, call->inputs);
    list_as_recent(ctx, kept);
    return TENSORK_OK;
}

const tk_plan *tk_find_plan(tensork_context *ctx, const tk_kernel *kernel,
                            const tensork_tensor *const *tensors, const void *arguments,
                            uintptr_t *firsts) {
    const int64_t inputs = kernel->operands->inputs, count = kernel->operands->count;
    const uint32_t hash = hash_of(kernel, tensors, arguments);
    for (tk_cache_entry *entry = *tk_bucket_of(&ctx->plans, hash); entry;
         entry = entry->next_in_bucket) {
        tk_kept_plan *kept = (tk_kept_plan *)entry;
        if (entry->hash != hash ||
            !tk_key_matches(kept, ctx, kernel, tensors, inputs, count, arguments, firsts) ||
            (ctx->device && kept->alignments != alignments_of(count, firsts)))
            continue;
        unlist(kept);
        list_as_recent(ctx, kept);
        return tk_use_kept_plan(ctx, kept);
    }
    return NULL;
}
