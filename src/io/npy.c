/* NumPy's .npy: a magic string, a version, the header's length, the header, and the elements. */
#include "core/file.h"
#include "core/holder.h"
#include "io/npy_header.h"
#include "strided/copy/move.h"

#include <tensork/interchange.h>

#include <inttypes.h>

static const char magic[6] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};

enum {
    VERSION_AT = 6,
    LENGTH_AT = 8,
    HEADER_AT = 10, /* in version 1, which is all that we write */
    HEADER_ALIGNMENT = 64,
    LONGEST_HEADER = 65535,
    PIECE_BYTES = 512 * TK_KIB
};

/* ---- Streaming an array in row-major order ---- */

typedef struct transfer {
    tk_machine machine;
    tk_file *file;
    bool reads;
    char *buffer;
} transfer;

/* Moves a view of at most PIECE_BYTES through the buffer. */
static tensork_status transfer_piece(const transfer *t, const tk_array *piece) {
    int64_t strides[TENSORK_MAX_RANK];
    const int64_t bytes =
        tk_dense_strides(piece->rank, piece->dims, strides) * tk_width(piece->dtype);
    const tk_array buffer = {tk_fixed(t->buffer), piece->dims, strides, piece->rank, piece->dtype};
    if (t->reads) {
        TK_TRY(tk_file_read(t->file, t->buffer, bytes, "the data"));
        tk_move(&t->machine, piece, &buffer, 0);
        return TENSORK_OK;
    }
    tk_move(&t->machine, &buffer, piece, 0);
    return tk_file_write(t->file, t->buffer, bytes);
}

static tensork_status transfer_in_pieces(const transfer *t, const tk_array *array) {
    if (array->rank == 0)
        return transfer_piece(t, array);
    const int64_t slice_bytes = tk_count(array->rank - 1, array->dims + 1) * tk_width(array->dtype);
    const int64_t slices = tk_max(PIECE_BYTES / slice_bytes, 1);
    int64_t dims[TENSORK_MAX_RANK];
    memcpy(dims, array->dims, (size_t)array->rank * sizeof *dims);
    for (int64_t index = 0; index < array->dims[0]; index += slices) {
        const tk_location first = tk_past(array->first, index * tk_step(array, 0));
        dims[0] = tk_min(slices, array->dims[0] - index);
        if (slice_bytes <= PIECE_BYTES)
            TK_TRY(transfer_piece(
                t, &(tk_array){first, dims, array->strides, array->rank, array->dtype}));
        else
            TK_TRY(transfer_in_pieces(t, &(tk_array){first, dims + 1, array->strides + 1,
                                                     array->rank - 1, array->dtype}));
    }
    return TENSORK_OK;
}

/* ---- Loading ---- */

static tensork_status read_header_length(tk_file *file, int64_t *length) {
    unsigned char start[LENGTH_AT] = {0}, digits[4] = {0};
    TK_TRY(tk_file_peek(file, sizeof magic));
    const int64_t available = tk_min(file->remaining, sizeof magic);
    TK_TRY(tk_file_read(file, start, available, "the magic string"));
    if (memcmp(start, magic, (size_t)available) != 0) {
        const char *found = start[0] == 'P' && start[1] == 'K' ? "a .npz (zip) archive"
                            : start[0] == 0x80                 ? "a pickle"
                                                               : "some other file";
        return TK_FAIL(TENSORK_ERR_FORMAT, file->function,
                       "'%s' is %s, expected a .npy file, which begins with \\x93NUMPY", file->path,
                       found);
    }
    TK_TRY(tk_file_read(file, start + available, LENGTH_AT - available,
                        "the magic string and version"));
    if (start[VERSION_AT] < 1 || start[VERSION_AT] > 3 || start[VERSION_AT + 1] != 0)
        return TK_FAIL(TENSORK_ERR_FORMAT, file->function,
                       "'%s' has .npy version %d.%d, expected 1.0, 2.0 or 3.0", file->path,
                       start[VERSION_AT], start[VERSION_AT + 1]);
    TK_TRY(tk_file_read(file, digits, start[VERSION_AT] == 1 ? 2 : 4, "the header's length"));
    *length = digits[0] | digits[1] << 8 | digits[2] << 16 | (int64_t)digits[3] << 24;
    if (*length > LONGEST_HEADER)
        return TK_FAIL(TENSORK_ERR_FORMAT, file->function,
                       "'%s' has a header of %" PRId64 " bytes, expected at most %d", file->path,
                       *length, LONGEST_HEADER);
    return tk_file_expect(file, *length, "the header");
}

/* Succeeds only if the file bears out the size that the header claims. */
static tensork_status read_header(tensork_context *ctx, tk_file *file, tk_npy_header *header) {
    int64_t length = 0;
    TK_TRY(read_header_length(file, &length));
    TK_TRY(tk_grow_scratch(&ctx->scratch, &ctx->allocator, ctx->function, length + 1));
    char *text = ctx->scratch.memory;
    TK_TRY(tk_file_read(file, text, length, "the header"));
    TK_TRY(tk_npy_parse(file, text, length, header));
    int64_t bytes = tk_width(header->dtype);
    for (int32_t axis = 0; axis < header->rank; axis++)
        bytes = tk_size_mul(bytes, header->dims[axis]);
    return tk_file_expect(file, bytes, "the data that its header claims");
}

/* Each part of a complex number by itself. */
static void swap_bytes(const tensork_tensor *x) {
    const int64_t size = tk_alignment(x->dtype), count = x->nbytes / size;
    for (uint16_t *part = x->data, *end = part + (size == 2 ? count : 0); part < end; part++)
        *part = __builtin_bswap16(*part);
    for (uint32_t *part = x->data, *end = part + (size == 4 ? count : 0); part < end; part++)
        *part = __builtin_bswap32(*part);
    for (uint64_t *part = x->data, *end = part + (size == 8 ? count : 0); part < end; part++)
        *part = __builtin_bswap64(*part);
}

/* Fortran order is the row-major order of the array with its axes reversed. */
static tensork_status read_fortran_data(tensork_context *ctx, tk_file *file,
                                        const tensork_tensor *x) {
    int64_t dims[TENSORK_MAX_RANK], strides[TENSORK_MAX_RANK];
    for (int32_t axis = 0; axis < x->rank; axis++) {
        dims[axis] = x->dims[x->rank - 1 - axis];
        strides[axis] = x->strides[x->rank - 1 - axis];
    }
    TK_TRY(tk_grow_scratch(&ctx->scratch, &ctx->allocator, ctx->function,
                           tk_min(x->nbytes, PIECE_BYTES)));
    return transfer_in_pieces(&(transfer){tk_machine_of(ctx), file, true, ctx->scratch.memory},
                              &(tk_array){tk_fixed(x->data), dims, strides, x->rank, x->dtype});
}

static tensork_status read_file(tensork_context *ctx, tk_file *file, tensork_tensor *x) {
    tk_npy_header header;
    TK_TRY(read_header(ctx, file, &header));
    *x = tk_new_tensor(ctx, false, header.dtype, header.rank, header.dims);
    TK_TRY(x->status);
    TK_TRY(header.is_fortran && x->nbytes > 0 ? read_fortran_data(ctx, file, x)
                                              : tk_file_read(file, x->data, x->nbytes, "the data"));
    if (header.is_swapped)
        swap_bytes(x);
    return TENSORK_OK;
}

static tensork_status load(tensork_context *ctx, const char *path, tensork_tensor *x) {
    tk_file file;
    TK_TRY(tk_file_open(&file, ctx->function, path, ctx->allocator));
    const tensork_status status = read_file(ctx, &file, x);
    tk_file_close(&file);
    if (status != TENSORK_OK)
        tensork_release(x);
    return status;
}

tensork_tensor tensork_npy_load(tensork_context *ctx, const char *path) {
    tensork_tensor x = {0};
    tensork_status status = tk_enter(&ctx, __func__);
    if (status == TENSORK_OK) {
        status = load(ctx, path, &x);
        tk_leave(ctx);
    }
    return tk_outcome(ctx, status) == TENSORK_OK ? x : tk_failed_tensor(status);
}

/* ---- Saving ---- */

static tensork_status write_header(const tk_file *file, const tk_array *x) {
    char header[HEADER_AT + TK_NPY_LONGEST_DICTIONARY + HEADER_ALIGNMENT];
    const int end = HEADER_AT + tk_npy_print(header + HEADER_AT, x->dtype, x->rank, x->dims);
    const int size = (end / HEADER_ALIGNMENT + 1) * HEADER_ALIGNMENT, length = size - HEADER_AT;
    memcpy(header, magic, sizeof magic);
    memcpy(header + VERSION_AT, (char[]){1, 0, (char)length, (char)(length >> 8)}, 4);
    memset(header + end, ' ', (size_t)(size - end));
    header[size - 1] = '\n';
    return tk_file_write(file, header, size);
}

typedef struct saving {
    tensork_context *ctx;
    tk_array x;
    tk_extent extent;
} saving;

static tensork_status write_file(const tk_file *file, void *arg) {
    const saving *s = arg;
    tensork_context *ctx = s->ctx;
    const int64_t bytes = s->extent.count * tk_width(s->x.dtype);
    TK_TRY(tk_grow_scratch(&ctx->scratch, &ctx->allocator, ctx->function,
                           s->extent.is_dense ? 0 : tk_min(bytes, PIECE_BYTES)));
    TK_TRY(write_header(file, &s->x));
    if (s->extent.is_dense)
        return tk_file_write(file, tk_fixed_address(s->x.first), bytes);
    tk_file target = *file;
    return transfer_in_pieces(&(transfer){tk_machine_of(ctx), &target, false, ctx->scratch.memory},
                              &s->x);
}

static tensork_status save(tensork_context *ctx, const char *function, const tensork_tensor *x,
                           const char *path) {
    saving s = {.ctx = ctx};
    TK_TRY(tk_check_tensor(function, "x", x, &s.extent));
    TK_TRY(tk_expect_device(function, "x", x, TENSORK_DEVICE_HOST));
    s.x = tk_array_of(x, tk_fixed(tk_first_of(x, &s.extent)));
    TK_TRY(tk_enter(&s.ctx, function));
    tensork_status status = tk_expect_no_recording(s.ctx);
    if (status == TENSORK_OK)
        status = tk_file_save(function, path, write_file, &s);
    tk_leave(s.ctx);
    return status;
}

tensork_status tensork_npy_save(tensork_context *ctx, const tensork_tensor *x, const char *path) {
    return tk_outcome(ctx, save(ctx, __func__, x, path));
}
