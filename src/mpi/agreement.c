#include "mpi/agreement.h"

#include <stdio.h>

enum { MESSAGE_BYTES = 900 };

/* What must be the same everywhere. Entries that mean nothing are 0. */
typedef struct signature {
    int64_t is_known;
    int64_t kernel[2], dtypes[2];
    int64_t dims[2][1 + TENSORK_MAX_RANK], parts[2][TENSORK_MAX_RANK];
    int64_t axes[2 + TENSORK_MAX_RANK];
    int64_t options[3 + TENSORK_MAX_RANK];
} signature;

static void sign_axes(signature *s, int32_t naxes, const int32_t *axes) {
    s->axes[0] = naxes;
    if (axes) {
        for (int32_t i = 0; i < tk_min(naxes, TENSORK_MAX_RANK); i++)
            s->axes[1 + i] = axes[i];
    }
}

static signature signature_of(const tk_mpi_request *request) {
    signature s = {.is_known = true, .kernel = {request->kind, request->is_gradient}};
    for (int i = 0; i < 2; i++) {
        const tensork_mpi_tensor *x = request->tensors[i];
        s.dtypes[i] = x->block.dtype;
        s.dims[i][TENSORK_MAX_RANK] = x->block.rank;
        for (int32_t axis = 0; axis < tk_min(x->block.rank, TENSORK_MAX_RANK); axis++) {
            s.dims[i][axis] = x->dims[axis];
            s.parts[i][axis] = x->parts[axis] == 1 ? 0 : x->parts[axis];
        }
    }
    const tensork_fft_opts *opts = request->opts;
    sign_axes(&s, opts ? opts->naxes : request->naxes, opts ? opts->axes : request->axes);
    if (opts) {
        memcpy(s.options, (int64_t[]){opts->direction, opts->norm, opts->flags},
               3 * sizeof(int64_t));
        memcpy(s.options + 3, opts->sizes,
               (size_t)tk_clamp(opts->naxes, 1, TENSORK_MAX_RANK) * sizeof(int64_t));
    }
    return s;
}

#define DIFFERS(field) (memcmp(a->field, b->field, sizeof a->field) != 0)

static const char *difference(const signature *a, const signature *b) {
    if (DIFFERS(kernel))
        return "a kernel";
    if (DIFFERS(dtypes))
        return "dtypes";
    if (DIFFERS(dims))
        return "dims";
    if (DIFFERS(parts))
        return "parts";
    if (DIFFERS(axes))
        return "axes";
    if (DIFFERS(options))
        return "options";
    return NULL;
}

tensork_status tk_compare_requests(const tk_mpi_group *group, const tk_mpi_request *request,
                                   tensork_status status) {
    const signature own = status == TENSORK_OK ? signature_of(request) : (signature){0};
    signature first = own;
    TK_TRY(tk_check_mpi(request->function, MPI_Bcast(&first, sizeof first / sizeof(int64_t),
                                                     MPI_INT64_T, 0, group->comm)));
    const char *what = own.is_known && first.is_known ? difference(&own, &first) : NULL;
    return what ? TK_CORE_FAIL(TENSORK_ERR_ARGUMENT, request->function,
                               "it has %s other than process 0's, expected the same everywhere",
                               what)
                : status;
}

tensork_status tk_agree(const tk_mpi_group *group, const char *function, tensork_status status) {
    const int own = status == TENSORK_OK ? group->size : group->process;
    int failed = own;
    TK_TRY(tk_check_mpi(function, MPI_Allreduce(&own, &failed, 1, MPI_INT, MPI_MIN, group->comm)));
    if (failed == group->size)
        return status;
    struct {
        tensork_status status;
        char message[MESSAGE_BYTES];
    } failure = {status, ""};
    const char *message = tensork_last_error();
    const size_t length = strlen(function);
    if (strncmp(message, function, length) == 0 && message[length] == ':')
        message += length + 2;
    (void)snprintf(failure.message, sizeof failure.message, "%s", message);
    TK_TRY(
        tk_check_mpi(function, MPI_Bcast(&failure, sizeof failure, MPI_BYTE, failed, group->comm)));
    return TK_CORE_FAIL(failure.status, function, "in process %d: %s", failed, failure.message);
}
