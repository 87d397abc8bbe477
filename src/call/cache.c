#include "call/cache.h"

enum {
    /* The fields of a tensor from its dtype to the last reserved one. */
    FIELDS_AT = offsetof(tensork_tensor, dtype),
    FIELD_WORDS = (offsetof(tensork_tensor, dims) - FIELDS_AT) / sizeof(int64_t),
    PIECE_ALIGNMENT = 16,
    /* Calls on fewer elements are seldom shared, so their plans outlast a change of thread count.
     */
    FEWEST_SHARED_ELEMENTS = TK_BYTES_PER_WORKER / 16
};

/* An operand that was found to be sound. All zero if it was absent. */
typedef struct known_operand {
    int64_t fields[FIELD_WORDS];
    int64_t width;              /* 0 if it has no elements */
    int64_t before, from_first; /* the bytes that it reaches before (0, ..., 0), and the rest */
    uintptr_t alignment_mask;
    struct {
        int64_t length, stride;
    } axes[];
} known_operand;

/* The known operands follow it. */
typedef struct tk_kept_plan {
    struct tk_kept_plan *next_in_bucket, **bucket, *newer;
    int64_t start; /* in the store */
    const tk_kernel *kernel;
    const void *arguments;
    uint64_t overlaps;
    uint32_t alignments; /* which only a device's plan depends on */
    bool depends_on_workers;
    tk_plan plan;
} kept_plan;

static kept_plan **bucket_of(tensork_context *ctx, const tk_kernel *kernel,
                             const tensork_tensor *x) {
    const uint64_t shape =
        x && x->rank > 0
            ? (uint64_t)x->dims[0] + ((uint64_t)x->dims[(x->rank - 1) % TENSORK_MAX_RANK] << 16)
            : 0;
    return &ctx->plans.buckets[((uintptr_t)kernel + shape) * UINT64_C(0x9e3779b97f4a7c15) >>
                               (64 - TK_PLAN_BUCKET_BITS)];
}

static int64_t known_bytes(const tensork_tensor *x) {
    return (int64_t)(sizeof(known_operand) + (size_t)(x ? x->rank : 0) * 2 * sizeof(int64_t));
}

/* ---- Finding ---- */

typedef struct range {
    uintptr_t low, high;
} range;

TK_INLINE bool has_layout(const tensork_tensor *x, const known_operand *known) {
    int64_t fields[FIELD_WORDS];
    memcpy(fields, (const char *)x + FIELDS_AT, sizeof fields);
    TK_UNROLL
    for (int i = 0; i < FIELD_WORDS; i++)
        if (fields[i] != known->fields[i])
            return false;
    for (int64_t i = 0; i < x->rank; i++)
        if (x->dims[i] != known->axes[i].length || x->strides[i] != known->axes[i].stride)
            return false;
    return true;
}

/* Whether all of x lies in sound storage. An absent operand is known to reach past any. */
TK_INLINE bool locate(const tensork_tensor *x, const known_operand *known, uintptr_t *first) {
    const uintptr_t data = (uintptr_t)x->data;
    int64_t at;
    if (__builtin_mul_overflow(x->offset, known->width, &at) || at < known->before ||
        x->nbytes < 0 || at > x->nbytes - known->from_first || (data & known->alignment_mask) ||
        __builtin_add_overflow(data, (uint64_t)x->nbytes, &(uintptr_t){0}) ||
        (!data && known->width))
        return false;
    *first = data + (uintptr_t)at;
    return true;
}

/* Two bits for each output and each operand before it: whether they meet, and start together. */
TK_INLINE uint64_t overlaps_of(const tk_operands *operands, const range *ranges,
                               const uintptr_t *firsts) {
    uint64_t pattern = 0;
    for (int64_t out = operands->inputs; out < operands->count; out++)
        for (int64_t other = 0; other < out; other++)
            if (__builtin_expect(ranges[other].low < ranges[out].high &&
                                     ranges[out].low < ranges[other].high,
                                 0))
                pattern |= (firsts[other] == firsts[out] ? UINT64_C(3) : 1)
                           << (out * (out - 1) + 2 * other);
    return pattern;
}

static uint32_t alignments_of(const tk_operands *operands, const uintptr_t *firsts) {
    uint32_t low_bits = 0;
    for (int32_t i = 0; i < operands->count; i++)
        low_bits = low_bits << 4 | (uint32_t)(firsts[i] % 16);
    return low_bits;
}

TK_INLINE bool operands_match(const kept_plan *kept, const tensork_tensor *const *tensors,
                              uintptr_t *restrict firsts) {
    const tk_operands *operands = kept->kernel->operands;
    const known_operand *known = (const known_operand *)(kept + 1);
    range ranges[TK_MAX_OPERANDS];
    for (int64_t i = 0; i < operands->count; i++) {
        const tensork_tensor *x = tensors[i];
        firsts[i] = 0;
        if (x ? !has_layout(x, known) || !locate(x, known, &firsts[i]) : known->fields[0] != 0)
            return false;
        ranges[i] = known->width ? (range){firsts[i] - (uintptr_t)known->before,
                                           firsts[i] + (uintptr_t)known->from_first}
                                 : (range){0};
        known = (const known_operand *)((const char *)known + known_bytes(x));
    }
    return overlaps_of(operands, ranges, firsts) == kept->overlaps;
}

static bool arguments_match(const kept_plan *kept, const void *arguments) {
    return arguments && kept->arguments
               ? memcmp(arguments, kept->arguments, kept->kernel->argument_bytes) == 0
               : arguments == kept->arguments;
}

const tk_plan *tk_find_plan(tensork_context *ctx, const tk_kernel *kernel,
                            const tensork_tensor *const *tensors, const void *arguments,
                            tk_bindings *bindings) {
    uintptr_t *firsts = bindings->bases + TK_FIRST_OPERAND;
    for (const kept_plan *kept = *bucket_of(ctx, kernel, tensors[0]); kept;
         kept = kept->next_in_bucket) {
        if (kept->kernel != kernel || !arguments_match(kept, arguments) ||
            !operands_match(kept, tensors, firsts) ||
            (ctx->device && kept->alignments != alignments_of(kernel->operands, firsts)) ||
            (kept->depends_on_workers && kept->plan.machine.workers != tk_workers_of(ctx)))
            continue;
        for (const tk_dft_use *use = kept->plan.dfts; use; use = use->next)
            tk_count_hit(&ctx->dfts, use->dft);
        return &kept->plan;
    }
    return NULL;
}

/* ---- Evicting ---- */

/* `older` is NULL for the oldest. */
static void evict(tk_plan_store *store, kept_plan *kept, kept_plan *older) {
    kept_plan **link = kept->bucket;
    while (*link != kept)
        link = &(*link)->next_in_bucket;
    *link = kept->next_in_bucket;
    *(older ? &older->newer : &store->oldest) = kept->newer;
    if (store->newest == kept)
        store->newest = older;
    tk_free_plan(&kept->plan);
}

static void drop_plans(tk_plan_store *store, const tk_cached_dft *dft) {
    for (kept_plan *kept = store->oldest, *older = NULL; kept; kept = kept->newer) {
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

static void describe_operand(const tensork_tensor *x, const tk_extent *extent,
                             known_operand *known) {
    *known = (known_operand){.before = x ? 0 : INT64_MAX};
    if (!x)
        return;
    memcpy(known->fields, (const char *)x + FIELDS_AT, sizeof known->fields);
    for (int32_t axis = 0; axis < x->rank; axis++) {
        known->axes[axis].length = x->dims[axis];
        known->axes[axis].stride = x->strides[axis];
    }
    if (extent->count == 0)
        return;
    const uintptr_t first = (uintptr_t)tk_first_of(x, extent);
    known->width = tk_width(x->dtype);
    known->before = (int64_t)(first - extent->low);
    known->from_first = (int64_t)(extent->high - first);
    known->alignment_mask = (uintptr_t)tk_alignment(x->dtype) - 1;
}

/* It comes before planning, which changes the call's extents. */
static kept_plan *new_key(tk_call *call) {
    const tk_kernel *kernel = call->kernel;
    const int64_t start = call->ctx->plans.taken;
    int64_t bytes = sizeof(kept_plan);
    for (int32_t i = 0; i < call->count; i++)
        bytes += known_bytes(call->tensors[i]);
    kept_plan *kept = tk_take_from_store(call, bytes);
    *kept = (kept_plan){
        .bucket = bucket_of(call->ctx, kernel, call->tensors[0]), .start = start, .kernel = kernel};
    if (call->arguments)
        kept->arguments = tk_plan_copy(call, call->arguments, (int64_t)kernel->argument_bytes);
    char *known = (char *)(kept + 1);
    range ranges[TK_MAX_OPERANDS];
    for (int32_t i = 0; i < call->count; known += known_bytes(call->tensors[i++])) {
        describe_operand(call->tensors[i], &call->extents[i], (known_operand *)known);
        ranges[i] = (range){call->extents[i].low, call->extents[i].high};
        kept->depends_on_workers |= call->extents[i].count >= FEWEST_SHARED_ELEMENTS;
    }
    kept->overlaps = overlaps_of(kernel->operands, ranges, call->bindings.bases + TK_FIRST_OPERAND);
    kept->alignments = alignments_of(kernel->operands, call->bindings.bases + TK_FIRST_OPERAND);
    return kept;
}

tensork_status tk_make_plan(tk_call *call) {
    tk_plan_store *store = &call->ctx->plans;
    tk_open_store(call);
    kept_plan *kept = new_key(call);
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
