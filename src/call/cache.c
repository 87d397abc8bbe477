#include "call/cache.h"

enum {
    PIECE_ALIGNMENT = 16,
    /* Smaller calls are seldom shared, so their plans outlast a change of thread count. */
    FEWEST_SHARED_ELEMENTS = TK_BYTES_PER_WORKER / 16
};

/* ---- Evicting ---- */

/* `older` is NULL for the oldest. */
static void evict(tk_plan_store *store, tk_kept_plan *kept, tk_kept_plan *older) {
    tk_kept_plan **link = kept->bucket;
    while (*link != kept)
        link = &(*link)->next_in_bucket;
    *link = kept->next_in_bucket;
    *(older ? &older->newer : &store->oldest) = kept->newer;
    if (store->newest == kept)
        store->newest = older;
    tk_free_plan(&kept->plan);
}

static void drop_plans(tk_plan_store *store, const tk_cached_dft *dft) {
    for (tk_kept_plan *kept = store->oldest, *older = NULL; kept; kept = kept->newer) {
        const tk_dft_use *use = kept->plan.dfts;
        while (use && use->dft != dft)
            use = use->next;
        if (use || !dft)
            evict(store, kept, older);
        else
            older = kept;
    }
}

/* A plan takes at most half of the ring. With the gap that it may leave at the end, it can then
 * never overwrite itself. */
void tk_open_store(tk_call *call) {
    call->store_room = TK_PLAN_STORE_BYTES / 2;
}

void *tk_take_from_store(tk_call *call, int64_t bytes) {
    tk_plan_store *store = &call->ctx->plans;
    bytes = tk_ceil_div(bytes, PIECE_ALIGNMENT) * PIECE_ALIGNMENT;
    call->store_room -= bytes;
    const int64_t to_end = TK_PLAN_STORE_BYTES - store->taken % TK_PLAN_STORE_BYTES;
    store->taken += bytes + (bytes > to_end ? to_end : 0);
    while (store->oldest && store->taken - store->oldest->start > TK_PLAN_STORE_BYTES)
        evict(store, store->oldest, NULL);
    return store->memory + (store->taken - bytes) % TK_PLAN_STORE_BYTES;
}

/* ---- Keeping ---- */

static tk_known_operand know(tk_call *call, const tensork_tensor *x, const tk_extent *extent) {
    if (!x)
        return (tk_known_operand){.bytes = INT64_MAX}; /* no tensor passes for it */
    tk_known_operand known = {0};
    memcpy(known.fields, (const char *)x + TK_FIELDS_AT, sizeof known.fields);
    for (int32_t axis = 0; axis < tk_min(x->rank, 2); axis++) {
        known.dims[axis] = x->dims[axis];
        known.strides[axis] = x->strides[axis];
        known.mask[axis] = -1;
    }
    int64_t *further =
        x->rank > 2 ? tk_take_from_store(call, (x->rank - 2) * (int64_t)sizeof(int64_t[2])) : NULL;
    known.further_axes = further;
    for (int32_t axis = 2; axis < x->rank; axis++) {
        *further++ = x->dims[axis];
        *further++ = x->strides[axis];
    }
    if (extent->count == 0) {
        known.least_offset = (uint64_t)tk_min(x->offset, 0);
        return known;
    }
    known.width = (uint64_t)tk_width(x->dtype);
    known.before = (uintptr_t)tk_first_of(x, extent) - extent->low;
    known.least_offset = known.before / known.width;
    known.bytes = extent->high - extent->low;
    known.alignment_mask = (uintptr_t)tk_alignment(x->dtype) - 1;
    return known;
}

/* It comes before planning, which changes the call's extents. */
static tk_kept_plan *new_key(tk_call *call) {
    const tk_kernel *kernel = call->kernel;
    const int64_t start = call->ctx->plans.taken;
    tk_kept_plan *kept = tk_take_from_store(
        call, (int64_t)(sizeof *kept + (size_t)call->count * sizeof *kept->operands));
    *kept = (tk_kept_plan){.bucket = tk_bucket_of(call->ctx, kernel, call->tensors, call->inputs),
                           .start = start,
                           .kernel = kernel};
    if (call->arguments)
        kept->arguments = tk_plan_copy(call, call->arguments, (int64_t)kernel->argument_bytes);
    tk_range ranges[TK_MAX_OPERANDS] = {{0}};
    for (int32_t i = 0; i < call->count; i++) {
        const tk_extent *extent = &call->extents[i];
        const uintptr_t data = call->tensors[i] ? (uintptr_t)call->tensors[i]->data : 0;
        ranges[i] =
            extent->count > 0 ? (tk_range){extent->low, extent->high} : (tk_range){data, data};
        kept->operands[i] = know(call, call->tensors[i], extent);
        kept->depends_on_workers |= extent->count >= FEWEST_SHARED_ELEMENTS;
    }
    const uintptr_t *firsts = call->bindings.bases + TK_FIRST_OPERAND;
    kept->overlaps = tk_overlaps_of(call->inputs, call->count, ranges, firsts);
    kept->alignments = tk_alignments_of(call->count, firsts);
    return kept;
}

tensork_status tk_make_plan(tk_call *call) {
    tk_plan_store *store = &call->ctx->plans;
    tk_open_store(call);
    tk_kept_plan *kept = new_key(call);
    tk_start_plan(call, &kept->plan);
    const tensork_status status = call->kernel->plan(call);
    if (status != TENSORK_OK) {
        tk_free_plan(&kept->plan);
        store->taken = kept->start;
        return status;
    }
    kept->next_in_bucket = *kept->bucket;
    *kept->bucket = kept;
    *(store->newest ? &store->newest->newer : &store->oldest) = kept;
    store->newest = kept;
    store->drop = drop_plans;
    return TENSORK_OK;
}
