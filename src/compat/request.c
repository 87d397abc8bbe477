#include "compat/request.h"

#include "compat/planner.h"

/* ---- Each of these returns false for what is impossible. ---- */

static bool append(tk_compat_problem *p, tk_compat_axis axis) {
    if (p->rank == TK_COMPAT_MOST_AXES)
        return false;
    if (axis.length == 1)
        axis.strides[0] = axis.strides[1] = 1;
    p->axes[p->rank++] = axis;
    return true;
}

static bool add_batch_axis(tk_compat_problem *p, tk_compat_axis axis) {
    p->is_empty |= axis.length == 0;
    const bool is_added = axis.length >= 0 && (axis.length <= 1 || append(p, axis));
    p->batch_rank = p->rank;
    return is_added;
}

/* A transform of one point changes nothing, unless it is a cosine or sine transform, or the one
 * that turns real numbers into complex ones. */
static bool add_axis(tk_compat_problem *p, const tk_compat_request *r, tk_compat_axis axis,
                     int index, int rank) {
    if (p->transform.kind == TK_COMPAT_R2R)
        axis.r2r_kind =
            r->r2r_kinds ? r->r2r_kinds[r->is_from_fortran ? rank - 1 - index : index] : -1;
    if (axis.length < 1 + (axis.r2r_kind == FFTW_REDFT00) || axis.r2r_kind < 0 ||
        axis.r2r_kind > FFTW_RODFT11)
        return false;
    const bool is_halved = tk_compat_halves(p->transform) && index == rank - 1;
    return (axis.length == 1 && axis.r2r_kind <= FFTW_DHT && !is_halved) || append(p, axis);
}

static void *finish(tk_compat_problem *p, const tk_compat_request *r) {
    if (tk_compat_halves(p->transform) && p->rank == p->batch_rank &&
        !append(p, (tk_compat_axis){.length = 1}))
        return NULL;
    p->keeps_input = p->transform.kind != TK_COMPAT_C2R || (r->flags & FFTW_PRESERVE_INPUT);
    return tk_compat_make_plan(p, r->arrays, r->flags);
}

/* ---- The guru interface ---- */

static bool is_given(tk_compat_dims dims) {
    return dims.rank == 0 || (dims.rank > 0 && (dims.narrow || dims.wide || dims.columns[0]));
}

static tk_compat_axis axis_of(tk_compat_dims dims, int i) {
    if (dims.narrow)
        return (tk_compat_axis){dims.narrow[i].n,
                                .strides = {dims.narrow[i].is, dims.narrow[i].os}};
    if (dims.wide)
        return (tk_compat_axis){dims.wide[i].n, .strides = {dims.wide[i].is, dims.wide[i].os}};
    return (tk_compat_axis){dims.columns[0][i],
                            .strides = {dims.columns[1][i], dims.columns[2][i]}};
}

void *tk_compat_plan_guru(tk_compat_request request, tk_compat_dims dims, tk_compat_dims batch) {
    tk_compat_problem p = {.transform = request.transform};
    bool is_possible = is_given(dims) && is_given(batch);
    for (int i = 0; is_possible && i < batch.rank; i++)
        is_possible = add_batch_axis(&p, axis_of(batch, i));
    for (int i = 0; is_possible && i < dims.rank; i++)
        is_possible = add_axis(&p, &request, axis_of(dims, i), i, dims.rank);
    return is_possible ? finish(&p, &request) : NULL;
}

/* ---- The basic and advanced interfaces ---- */

static int64_t entry_of(const tk_compat_request *r, const int *list, int index, int rank) {
    return list[r->is_from_fortran ? rank - 1 - index : index];
}

/* Without an embedding, a halved axis holds n / 2 + 1 bins, or in place the room for them. */
static int64_t room_along(const tk_compat_request *r, tk_compat_embedding e, bool is_output,
                          const int *n, int index, int rank) {
    const int64_t length = entry_of(r, e.lengths ? e.lengths : n, index, rank);
    if (e.lengths || index < rank - 1 || !tk_compat_halves(r->transform))
        return length;
    return tk_compat_is_complex(r->transform, is_output)         ? length / 2 + 1
           : r->arrays[TK_COMPAT_IN] == r->arrays[TK_COMPAT_OUT] ? 2 * (length / 2 + 1)
                                                                 : length;
}

/* Axes are added from the last, whose stride is known, and then turned round. */
void *tk_compat_plan_many(tk_compat_request request, int rank, const int *n, int count,
                          tk_compat_embedding in, tk_compat_embedding out) {
    tk_compat_problem p = {.transform = request.transform};
    if (rank < 0 || (rank > 0 && !n) ||
        !add_batch_axis(&p, (tk_compat_axis){count, .strides = {in.distance, out.distance}}))
        return NULL;
    tk_compat_axis axis = {.strides = {in.stride, out.stride}};
    for (int i = rank - 1; i >= 0; i--) {
        axis.length = entry_of(&request, n, i, rank);
        if (!add_axis(&p, &request, axis, i, rank))
            return NULL;
        for (int side = 0; side < 2 && i > 0; side++)
            if (__builtin_mul_overflow(axis.strides[side],
                                       room_along(&request, side ? out : in, side, n, i, rank),
                                       &axis.strides[side]))
                return NULL;
    }
    for (int32_t low = p.batch_rank, high = p.rank - 1; low < high; low++, high--) {
        axis = p.axes[low];
        p.axes[low] = p.axes[high];
        p.axes[high] = axis;
    }
    return finish(&p, &request);
}

void *tk_compat_plan_basic(tk_compat_request request, int rank, const int *n) {
    const tk_compat_embedding dense = {.stride = 1};
    return tk_compat_plan_many(request, rank, n, 1, dense, dense);
}
