#include "checks.h"

static char *fenced_bytes(int64_t bytes) {
    return fenced(bytes, TENSORK_UINT8);
}

static void want_copy(char *dst, const char *src, int64_t bytes) {
    want_bytes(dst, old_bytes(src), bytes);
}

static int64_t random_width(void) {
    return one_in(4) ? random_between(1, 70) : INT64_C(1) << random_between(0, 4);
}

static void gather(const variant *v) {
    enum { MOST = 70 };
    tk_gather job = {.rows = random_between(1, MOST),
                     .columns = random_between(1, MOST),
                     .width = random_width()};
    job.column_step = job.width * (one_in(4) ? 2 : 1);
    job.run_step = (job.rows + random_between(0, 2)) * job.width;
    const int64_t row_bytes = (job.columns - 1) * job.column_step + job.width;
    int32_t order[MOST];
    ptrdiff_t offsets[MOST];
    random_permutation((int32_t)job.rows, order);
    for (int64_t row = 0; row < job.rows; row++)
        offsets[row] = (ptrdiff_t)(order[row] * row_bytes);
    job.row_offsets = offsets;
    job.src = fenced_bytes(job.rows * row_bytes);
    job.dst = fenced_bytes((job.columns - 1) * job.run_step + job.rows * job.width);
    remember_fenced();
    v->simd->move->gather(&job);
    for (int64_t row = 0; row < job.rows; row++)
        for (int64_t column = 0; column < job.columns; column++)
            want_copy(job.dst + column * job.run_step + row * job.width,
                      job.src + offsets[row] + column * job.column_step, job.width);
}

static void channels(const variant *v, bool packs) {
    tk_channels job = {.count = random_between(1, 150),
                       .width = INT64_C(1) << random_between(0, 3),
                       .channels = random_between(2, TK_MAX_CHANNELS)};
    job.wanted = packs ? job.channels : random_between(1, job.channels);
    job.plane_step = packs && one_in(4) ? 0 : (job.count + random_between(0, 2)) * job.width;
    job.packed = fenced_bytes(((job.count - 1) * job.channels + job.wanted) * job.width);
    job.planes = fenced_bytes((job.wanted - 1) * job.plane_step + job.count * job.width);
    remember_fenced();
    (packs ? v->simd->channels->interleave : v->simd->channels->deinterleave)(&job);
    for (int64_t pixel = 0; pixel < job.count; pixel++) {
        for (int64_t channel = 0; channel < job.wanted; channel++) {
            char *packed = job.packed + (pixel * job.channels + channel) * job.width,
                 *apart = job.planes + channel * job.plane_step + pixel * job.width;
            want_copy(packs ? packed : apart, packs ? apart : packed, job.width);
        }
    }
}

static void interleave(const variant *v) {
    channels(v, true);
}

static void deinterleave(const variant *v) {
    channels(v, false);
}

static void convert_picture(const variant *v) {
    if (!v->simd->move->convert_picture)
        return;
    tk_picture job = {.count = random_between(1, 150),
                      .channels = random_between(2, TK_MAX_CHANNELS),
                      .to_planes = one_in(2),
                      .streams = one_in(2)};
    job.plane_step = one_in(2) ? job.count * 4 : 640;
    job.packed = fenced_bytes(job.count * job.channels);
    job.planes = fenced((job.channels - 1) * job.plane_step + job.count * 4, TENSORK_FLOAT32);
    for (int64_t i = 0; i < job.count; i++)
        ((float *)job.planes)[i] =
            one_in(9) ? NAN : (float)(random_real() * (one_in(9) ? 1e20 : 300));
    remember_fenced();
    const int64_t done = v->simd->move->convert_picture(&job);
    v->simd->move->fence();
    assert_true(job.count - done >= 1 && job.count - done <= 20);
    for (int64_t i = 0; i < job.count * job.channels; i++) {
        char *plane = job.planes + i % job.channels * job.plane_step + i / job.channels * 4,
             byte = 0;
        put_value(&byte, TENSORK_UINT8, old_value(plane, TENSORK_FLOAT32));
        if (i >= done * job.channels) /* the caller does these */
            want_bytes(job.to_planes ? plane : job.packed + i,
                       job.to_planes ? plane : job.packed + i, job.to_planes ? 4 : 1);
        else if (job.to_planes)
            want_value(plane, TENSORK_FLOAT32, (uint8_t)job.packed[i], 0);
        else
            want_bytes(job.packed + i, &byte, 1);
    }
}

static char *fenced_run(int64_t step, int64_t count, int64_t width) {
    const int64_t reach = (count - 1) * llabs(step);
    return fenced_bytes(reach + width) + (step < 0 ? reach : 0);
}

static void copy_strided(const variant *v) {
    const int64_t width = random_width(), count = random_between(1, 200);
    const int64_t dst_step = width * (one_in(3) ? -2 : 1), src_step = width * random_between(-2, 2);
    char *dst = fenced_run(dst_step, count, width), *src = fenced_run(src_step, count, width);
    remember_fenced();
    v->simd->move->copy_strided(dst, dst_step, src, src_step, count, width);
    for (int64_t i = 0; i < count; i++)
        want_copy(dst + i * dst_step, src + i * src_step, width);
}

static void copy_grid(const variant *v) {
    const int64_t width = INT64_C(4) << random_between(0, 2), rows = random_between(1, 5),
                  columns = random_between(1, 40);
    const int64_t dst_step = width * (one_in(3) ? 2 : 1), src_step = width * random_between(1, 9);
    const tk_grid grid = {rows, columns, columns * dst_step + width, dst_step, width, src_step};
    char *dst = fenced_bytes((rows - 1) * grid.dst_row_step + (columns - 1) * dst_step + width),
         *src = fenced_bytes(rows * width + (columns - 1) * src_step);
    remember_fenced();
    v->simd->move->copy_grid[width / 8](&grid, dst, src);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0; i < columns; i++)
            want_copy(dst + row * grid.dst_row_step + i * dst_step,
                      src + row * width + i * src_step, width);
}

static void stream(const variant *v) {
    const int64_t bytes = random_between(1, 400);
    char *dst = fenced_bytes(bytes), *src = fenced_bytes(bytes);
    remember_fenced();
    v->simd->move->stream(dst, src, bytes);
    v->simd->move->fence();
    want_copy(dst, src, bytes);
}

/* test_permutations runs the kernels for boxes between guard pages, on the lists that they need. */
_Static_assert(KERNELS_IN(tk_move_kernels) + KERNELS_IN(tk_channel_kernels) == 10,
               "a kernel lacks a check");

const kernel_check move_checks[] = {{"gather", gather},
                                    {"interleave", interleave},
                                    {"deinterleave", deinterleave},
                                    {"convert_picture", convert_picture},
                                    {"copy_strided", copy_strided},
                                    {"copy_grid", copy_grid},
                                    {"stream and fence", stream},
                                    {0}};
