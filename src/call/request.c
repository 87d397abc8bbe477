#include "call/request.h"

#include "core/holder.h"
#include "core/parallel.h"

enum {
    /* The fields of a tensor from its dtype to the last reserved one. */
    FIELDS_AT = offsetof(tensork_tensor, dtype),
    FIELD_WORDS = (offsetof(tensork_tensor, dims) - FIELDS_AT) / sizeof(int64_t),
    HASHED_OPERANDS = 3,
    MOST_BYTES_PER_ELEMENT = 32 /* that any kernel counts when it asks for workers */
};

/* An operand that was found to be sound. All zero if it was absent. */
typedef struct known_operand {
    int64_t fields[FIELD_WORDS];
    int64_t width, before,
        from_first; /* the bytes that it reaches before (0, ..., 0), and the rest */
    uint32_t alignment_mask;
    uint16_t may_be; /* a bit for each input that this output may coincide with */
    bool is_output;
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
    for (const tk_operand *o = request->operands;
         o < request->operands + tk_min(request->count, HASHED_OPERANDS); o++)
        hash = 5 * hash + (o->tensor && o->tensor->rank > 0
                               ? (uint64_t)o->tensor->dims[0] + (uint64_t)o->tensor->rank
                               : 0);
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

static int64_t word_at(const void *fields, size_t index) {
    int64_t word;
    memcpy(&word, (const char *)fields + index * sizeof word, sizeof word);
    return word;
}

/* Returns the end of `known`, or NULL if x differs. */
static const void *match_layout(const tensork_tensor *x, const known_operand *known) {
    TK_UNROLL
    for (size_t i = 0; i < FIELD_WORDS; i++)
        if (word_at(x, FIELDS_AT / sizeof(int64_t) + i) != known->fields[i])
            return NULL;
    const int64_t(*axis)[2] = known->axes;
    for (int64_t i = 0; i < x->rank; i++, axis++)
        if (x->dims[i] != (*axis)[0] || x->strides[i] != (*axis)[1])
            return NULL;
    return axis;
}

/* Returns element (0, ..., 0), or NULL unless all of x lies in sound storage. */
static char *locate(const tensork_tensor *x, const known_operand *known) {
    const uintptr_t data = (uintptr_t)x->data;
    int64_t at;
    uintptr_t end;
    if (!data || (data & known->alignment_mask) || x->nbytes < 0 ||
        __builtin_add_overflow(data, (uint64_t)x->nbytes, &end) ||
        __builtin_mul_overflow(x->offset, known->width, &at) || at < known->before ||
        at > x->nbytes - known->from_first)
        return NULL;
    return (char *)x->data + at;
}

/* Any doubt is left to the full checks, which have the messages. */
static __attribute__((noinline)) bool operands_match(const known_operand *known,
                                                     const tk_operand *operands, int64_t count,
                                                     char **restrict firsts) {
    struct {
        uintptr_t low, high;
    } ranges[TK_MAX_OPERANDS];
    for (int64_t i = 0; i < count; i++) {
        const tensork_tensor *x = operands[i].tensor;
        if (!x) {
            ranges[i].low = ranges[i].high = 0;
            firsts[i] = NULL;
            if (known++->width != 0)
                return false;
            continue;
        }
        const known_operand *next = match_layout(x, known);
        if (!next || known->width == 0 || !(firsts[i] = locate(x, known)))
            return false;
        const uintptr_t low = ranges[i].low = (uintptr_t)(firsts[i] - known->before),
                        high = ranges[i].high = (uintptr_t)(firsts[i] + known->from_first);
        for (int64_t other = 0; known->is_output && other < i; other++)
            if (ranges[other].low < high && low < ranges[other].high &&
                (ranges[other].low != low || !(known->may_be >> other & 1)))
                return false;
        known = next;
    }
    return true;
}

static const memo *recall(tk_frame *frame) {
    const tk_request *request = frame->request;
    const memo *m = *bucket_of(frame->ctx, request);
    while (m &&
           !(m->function == request->function && m->variant == request->variant &&
             m->option_bytes == request->option_bytes &&
             (m->option_bytes == 0 ||
              memcmp((char *)m + padded(sizeof *m), request->options, m->option_bytes) == 0) &&
             (m->most_workers == 0 || m->most_workers == tk_most_workers(frame->ctx)) &&
             operands_match(first_operand(m), request->operands, request->count, frame->firsts)))
        m = m->next;
    return m;
}

static __attribute__((noinline)) tensork_status
check_and_plan(tensork_context *ctx, const tk_request *request, tk_plan_fn plan) {
    tk_call call;
    TK_TRY(tk_call_begin_anywhere(&call, ctx, request->function, request->operands, request->count,
                                  request->may_be_on_host));
    call.request = request;
    return tk_call_end(&call, plan(&call));
}

tensork_status tk_perform(tensork_context *ctx, const tk_request *request, tk_plan_fn plan) {
    if (!tk_step_in(&ctx, request->function))
        return check_and_plan(ctx, request, plan);
    tk_frame frame;
    frame.ctx = ctx;
    frame.request = request;
    frame.is_repeat = true;
    const memo *m = recall(&frame);
    const tensork_status status = m ? m->run(&frame, m->plan) : TENSORK_OK;
    if (m && status == TENSORK_OK)
        tk_count_writes(request->operands, request->count);
    tk_step_out(ctx);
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
    if (most_bytes > TK_MEMO_BYTES / 2)
        return tk_scratch(call->ctx, most_bytes);
    if (memos->used + (int64_t)key_bytes + most_bytes > TK_MEMO_BYTES)
        tk_memos_forget(memos);
    if (can_be_remembered(call))
        call->memo = (memo *)(memos->store + memos->used);
    return memos->store + memos->used + key_bytes;
}

static void describe_operand(const tk_call *call, int32_t index, known_operand *known) {
    const tensork_tensor *x = call->operands[index].tensor;
    *known = (known_operand){0};
    if (!x)
        return;
    memcpy(known->fields, (const char *)x + FIELDS_AT, sizeof known->fields);
    const uintptr_t first = (uintptr_t)tk_array_of(x, &call->extents[index]).first;
    known->width = tk_width(x->dtype);
    known->before = (int64_t)(first - call->extents[index].low);
    known->from_first = (int64_t)(call->extents[index].high - first);
    known->alignment_mask = (uint32_t)tk_alignment(x->dtype) - 1;
    known->is_output = call->operands[index].role != TK_INPUT;
    for (int32_t in = 0; known->is_output && call->operands[in].role == TK_INPUT; in++)
        known->may_be |= (uint16_t)(tk_may_coincide(call, in, index) << in);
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
