#include "mpi/datatypes.h"

/* MPI counts in int. The tests lower this, to reach the code for longer counts. */
#ifndef TK_LONGEST_COUNT
#define TK_LONGEST_COUNT (1 << 30)
#endif

void tk_discard_type(MPI_Datatype *type) {
    if (*type != MPI_BYTE)
        (void)MPI_Type_free(type);
    *type = MPI_BYTE;
}

/* These return MPI's result, and replace the type only if that is good. */

static int replace(int result, MPI_Datatype *type, const MPI_Datatype *made) {
    if (result == MPI_SUCCESS) {
        tk_discard_type(type);
        *type = *made;
    }
    return result;
}

static int few_copies(MPI_Datatype item, int64_t count, int64_t step, MPI_Datatype *result) {
    MPI_Datatype made;
    return replace(item == MPI_BYTE && step == 1
                       ? MPI_Type_contiguous((int)count, item, &made)
                       : MPI_Type_create_hvector((int)count, 1, (MPI_Aint)step, item, &made),
                   result, &made);
}

static int repeat(MPI_Datatype *type, int64_t count, int64_t step) {
    if (count <= TK_LONGEST_COUNT)
        return few_copies(*type, count, step, type);
    const int64_t left = count % TK_LONGEST_COUNT;
    MPI_Datatype halves[] = {MPI_BYTE, MPI_BYTE}, made;
    int result = few_copies(*type, TK_LONGEST_COUNT, step, &halves[0]);
    result =
        result ? result : repeat(&halves[0], count / TK_LONGEST_COUNT, step * TK_LONGEST_COUNT);
    result = result ? result : few_copies(*type, left, step, &halves[1]);
    const MPI_Aint offsets[] = {0, (MPI_Aint)((count - left) * step)};
    result =
        result
            ? result
            : replace(MPI_Type_create_struct(1 + (left > 0), (int[]){1, 1}, offsets, halves, &made),
                      type, &made);
    tk_discard_type(&halves[0]);
    tk_discard_type(&halves[1]);
    return result;
}

/* The offset goes in the type, since the displacements of a collective are only ints. */
int tk_describe_array(const tk_array *array, const int32_t *order, int64_t offset,
                      MPI_Datatype *type) {
    tk_nest nest = {.rank = 1, .operands = 1, .axes = {{tk_width(array->dtype), {1}}}};
    for (int32_t i = array->rank - 1; i >= 0; i--)
        if (array->dims[order[i]] > 1)
            nest.axes[nest.rank++] = (tk_axis){array->dims[order[i]], {tk_step(array, order[i])}};
    tk_core()->nest_merge(&nest);
    int result = MPI_SUCCESS;
    for (int32_t axis = 0; axis < nest.rank && !result; axis++)
        result = repeat(type, nest.axes[axis].length, nest.axes[axis].step[0]);
    MPI_Datatype made;
    result = result ? result
                    : replace(MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){(MPI_Aint)offset},
                                                     type, &made),
                              type, &made);
    return result ? result : MPI_Type_commit(type);
}
