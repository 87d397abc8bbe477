#include "strided/request.h"

#include "core/holder.h"
#include "core/parallel.h"

enum {
    /* The fields of a tensor from its dtype to the last reserved one. */
    FIELDS_AT = offsetof(tensork_tensor, dtype),
    FIELD_WORDS = (offsetof(tensork_tensor, dims) - FIELDS_AT) / sizeof(int64_t),
    MOST_BYTES_PER_ELEMENT = 32 /* that any kernel counts when it asks for workers */
};

/* An operand that was found to be sound. */
typedef struct known_operand {
    int64_t fields[FIELD_WORDS];
    int64_t before, from_first; /* the elements that it reaches before (0, ..., 0), and the rest */
    uint8_t width_log2, alignment_mask;
    bool is_present, is_output;
    uint32_t may_be;   /* a bit for each input that this output may coincide with */
    int64_t axes[][2]; /* length and stride */
} known_operand;

/* The options and the known operands follow it, and then the plan. */
typedef struct tk_memo {
    struct tk_memo *next;
    const char *function;
    int64_t variant;
    size_t option_bytes;
    int32_t most_workers; /* 0 if the call is too small for that to matter */
    tk_run_fn run;
    const void *plan;
} memo;

static memo **bucket_of(tensork_context *ctx, const tk_request *request) {
    uint64_t hash = (uintptr_t)request->function + (uint64_t)request->variant;
    const tensork_tensor *x = request->operands[0].tensor;
    if (x && x->rank > 0 && x->rank <= TENSORK_MAX_RANK)
        hash += ((uint64_t)x->dims[0] << 20) + ((uint64_t)x->dims[x->rank - 1] << 8);
    return &ctx->memos.buckets[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TK_MEMO_BUCKET_BITS)];
}

static size_t padded(size_t bytes) {
    return (bytes + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
}

static known_operand *first_operand(const memo *m) {
    return (known_operand *)((char *)m + padded(sizeof *m) + padded(m->option_bytes));
}

static int32_t rank_of(const tensork_tensor *x) {
    return x ? x->rank : 0;
}

/* ---- Recalling ---- */

static bool has_layout(const tensork_tensor *x, const known_operand *known) {
    if (memcmp((const char *)x + FIELDS_AT, known->fields, sizeof known->fields) != 0)
        return false;
    for (int64_t axis = 0; axis < x->rank; axis++)
        if (x->dims[axis] != known->axes[axis][0] || x->strides[axis] != known->axes[axis][1])
            return false;
    return true;
}

static bool lies_in_its_storage(const tensork_tensor *x, const known_operand *known) {
    uintptr_t end;
    return x->data && !((uintptr_t)x->data & known->alignment_mask) && x->offset >= known->before &&
           !__builtin_add_overflow((uintptr_t)x->data, (uint64_t)x->nbytes, &end) &&
           x->nbytes > 0 && x->offset <= (x->nbytes >> known->width_log2) - known->from_first;
}

/* Any doubt is left to the full checks, which have the messages. */
static bool operands_match(const memo *m, tk_frame *frame) {
    const tk_request *request = frame->request;
    const known_operand *known = first_operand(m);
    uintptr_t lows[TK_MAX_OPERANDS], highs[TK_MAX_OPERANDS];
    for (int64_t i = 0; i < request->count; i++) {
        const tensork_tensor *x = request->operands[i].tensor;
        if (!x || !known->is_present) {
            if (x || known++->is_present)
                return false;
            lows[i] = highs[i] = 0;
            frame->firsts[i] = NULL;
            continue;
        }
        if (!has_layout(x, known) || !lies_in_its_storage(x, known))
            return false;
        char *first = frame->firsts[i] = (char *)x->data + (x->offset << known->width_log2);
        const uintptr_t low = lows[i] = (uintptr_t)(first - (known->before << known->width_log2)),
                        high = highs[i] =
                            (uintptr_t)(first + (known->from_first << known->width_log2));
        for (int64_t other = known->is_output ? i - 1 : -1; other >= 0; other--)
            if (lows[other] < high && low < highs[other] &&
                (lows[other] != low || !(known->may_be >> other & 1)))
                return false;
        known = (const known_operand *)&known->axes[x->rank];
    }
    return true;
}

static const memo *recall(tk_frame *frame) {
    const tk_request *request = frame->request;
    const memo *m = *bucket_of(frame->ctx, request);
    while (m && !(m->function == request->function && m->variant == request->variant &&
                  m->option_bytes == request->option_bytes &&
                  (m->option_bytes == 0 ||
                   memcmp((char *)m + padded(sizeof *m), request->options, m->option_bytes) == 0) &&
                  (m->most_workers == 0 || m->most_workers == tk_most_workers(frame->ctx)) &&
                  operands_match(m, frame)))
        m = m->next;
    return m;
}

static __attribute__((noinline)) tensork_status
check_and_plan(tensork_context *ctx, const tk_request *request, tk_plan_fn plan) {
    tk_call call;
    TK_TRY(tk_call_begin(&call, ctx, request->function, request->operands, request->count));
    call.request = request;
    return tk_call_end(&call, plan(&call));
}

tensork_status tk_perform(tensork_context *ctx, const tk_request *request, tk_plan_fn plan) {
    if (tk_try_to_enter(&ctx, request->function) != NULL)
        return check_and_plan(ctx, request, plan);
    tk_frame frame;
    frame.ctx = ctx;
    frame.request = request;
    frame.is_repeat = true;
    const memo *m = recall(&frame);
    const tensork_status status = m ? m->run(&frame, m->plan) : TENSORK_OK;
    if (m && status == TENSORK_OK)
        tk_count_writes(request->operands, request->count);
    tk_leave(ctx);
    return m ? status : check_and_plan(ctx, request, plan);
}

/* ---- Remembering ---- */

/* A staged input's layout is not its tensor's, and an empty operand has no address to check. */
static bool can_be_remembered(const tk_call *call) {
    for (int32_t i = 0; i < call->count; i++)
        if (tk_is_present(call, i) && call->extents[i].high == 0)
            return false;
    return true;
}

void *tk_new_plan(tk_call *call, int64_t most_bytes) {
    tk_memos *memos = &call->ctx->memos;
    size_t key_bytes = padded(sizeof(memo)) + padded(call->request->option_bytes);
    for (int32_t i = 0; i < call->count; i++)
        key_bytes +=
            sizeof(known_operand) + 2 * sizeof(int64_t) * (size_t)rank_of(call->operands[i].tensor);
    call->memo = NULL;
    if (!memos->store || most_bytes > TK_MEMO_BYTES / 2)
        return tk_scratch(call->ctx, most_bytes);
    if (memos->used + (int64_t)key_bytes + most_bytes > TK_MEMO_BYTES)
        tk_memos_forget(memos);
    if (can_be_remembered(call))
        call->memo = (memo *)(memos->store + memos->used);
    return memos->store + memos->used + key_bytes;
}

static void describe_operand(const tk_call *call, int32_t index, known_operand *known) {
    const tensork_tensor *x = call->operands[index].tensor;
    *known = (known_operand){.is_present = x, .is_output = call->operands[index].role != TK_INPUT};
    if (!x)
        return;
    memcpy(known->fields, (const char *)x + FIELDS_AT, sizeof known->fields);
    (void)tk_reach(x->rank, x->dims, x->strides, &known->before, &known->from_first);
    known->from_first++;
    known->width_log2 = (uint8_t)__builtin_ctzll((uint64_t)tk_width(x->dtype));
    known->alignment_mask = (uint8_t)(tk_alignment(x->dtype) - 1);
    for (int32_t in = 0; known->is_output && call->operands[in].role == TK_INPUT; in++)
        known->may_be |= (uint32_t)tk_may_coincide(call, in, index) << in;
    for (int32_t axis = 0; axis < x->rank; axis++) {
        known->axes[axis][0] = x->dims[axis];
        known->axes[axis][1] = x->strides[axis];
    }
}

static void remember(const tk_call *call, tk_run_fn run, const void *plan) {
    const tk_request *request = call->request;
    memo *m = call->memo, **bucket = bucket_of(call->ctx, request);
    *m = (memo){.next = *bucket,
                .function = request->function,
                .variant = request->variant,
                .option_bytes = request->option_bytes,
                .run = run,
                .plan = plan};
    *bucket = m;
    if (m->option_bytes > 0)
        memcpy((char *)m + padded(sizeof *m), request->options, m->option_bytes);
    known_operand *known = first_operand(m);
    for (int32_t i = 0; i < call->count; i++) {
        describe_operand(call, i, known);
        known = (known_operand *)&known->axes[rank_of(call->operands[i].tensor)];
        if (call->extents[i].count >= 2 * TK_BYTES_PER_WORKER / MOST_BYTES_PER_ELEMENT)
            m->most_workers = tk_most_workers(call->ctx);
    }
}

tensork_status tk_run_new_plan(tk_call *call, tk_run_fn run, const void *plan, const void *end) {
    if (call->memo) {
        remember(call, run, plan);
        call->ctx->memos.used =
            (int64_t)padded((size_t)((const char *)end - call->ctx->memos.store));
    }
    tk_frame frame = {.ctx = call->ctx, .request = call->request};
    for (int32_t i = 0; i < call->count; i++)
        frame.firsts[i] = tk_is_present(call, i) ? call->arrays[i].first : NULL;
    return run(&frame, plan);
}
