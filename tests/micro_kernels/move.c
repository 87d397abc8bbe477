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
    int64_t offsets[MOST];
    random_permutation((int32_t)job.rows, order);
    for (int64_t row = 0; row < job.rows; row++)
        offsets[row] = order[row] * row_bytes;
    job.row_offsets = offsets;
    job.src = fenced_bytes(job.rows * row_bytes);
    job.dst = fenced_bytes((job.columns - 1) * job.run_step + job.rows * job.width);
    remember_fenced();
    v->simd->move->gather(&job, NULL);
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
    (packs ? v->simd->move->interleave : v->simd->move->deinterleave)(&job);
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

static void shuffle(const variant *v) {
    if (!v->simd->move->shuffle)
        return;
    tk_shuffle job = {.inputs = (int32_t)random_between(1, TK_MAX_SHUFFLED_GRANULES),
                      .outputs = (int32_t)random_between(1, TK_MAX_SHUFFLED_GRANULES)};
    const int64_t groups = random_between(1, 5);
    job.src_step = job.inputs * TK_GRANULE_BYTES;
    job.dst_step = job.outputs * TK_GRANULE_BYTES;
    memset(job.lookups, 0x80, sizeof job.lookups);
    int64_t sources[TK_MAX_SHUFFLED_GRANULES * TK_GRANULE_BYTES] = {0};
    for (int64_t byte = 0; byte < job.dst_step; byte++) {
        sources[byte] = random_between(0, job.src_step - 1);
        job.lookups[byte / 16][sources[byte] / 16][byte % 16] = (uint8_t)(sources[byte] % 16);
    }
    for (int i = 0; i < TK_MAX_SHUFFLED_GRANULES; i++)
        job.src_offsets[i] = job.dst_offsets[i] = i * TK_GRANULE_BYTES;
    char *dst = fenced_bytes(groups * job.dst_step), *src = fenced_bytes(groups * job.src_step);
    remember_fenced();
    v->simd->move->shuffle(&job, dst, src, groups);
    for (int64_t at = 0; at < groups * job.dst_step; at++)
        want_copy(dst + at, src + at / job.dst_step * job.src_step + sources[at % job.dst_step], 1);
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

/* ---- Runs. Their sources have a cache line to spare on both sides. ---- */

enum { LINE = TK_CACHE_LINE, RUNS = 4 };

static char *padded_bytes(int64_t bytes) {
    return fenced_bytes(bytes + 2 * LINE) + LINE;
}

/* Some runs adjoin and some do not. A gather writes the first of them as it goes. */
static void whole_runs(const variant *v) {
    const int64_t bytes = random_between(LINE, 400), gap = random_between(0, 1) * 3,
                  offsets[RUNS] = {0, 2 * bytes + gap, bytes, 3 * bytes + 2 * gap};
    tk_stream job = {fenced_bytes(RUNS * bytes + 2 * gap),
                     offsets,
                     padded_bytes(RUNS * bytes),
                     bytes,
                     RUNS,
                     bytes,
                     .seam = 2 * random_between(0, 1),
                     .streams = !one_in(4)};
    const int64_t count = random_between(1, 300);
    const tk_gather row = {fenced_bytes(count), 1, fenced_bytes(count), offsets, 1, 1, count,
                           .width = 1};
    remember_fenced();
    v->simd->move->gather(&row, &job);
    v->simd->move->write_runs(&job);
    v->simd->move->fence();
    want_copy(row.dst, row.src, count);
    for (int run = 0; run < RUNS; run++)
        want_copy(job.dst + offsets[run], job.src + run * bytes, bytes);
}

static void runs_in_pieces(const variant *v) {
    const int64_t pieces[] = {random_between(LINE, 400),
                              one_in(2) ? 2 * LINE : random_between(LINE, 400),
                              random_between(1, 400)},
                  bytes = pieces[0] + pieces[1] + pieces[2], offsets[] = {bytes + 3, 0};
    char *dst = fenced_bytes(2 * bytes + 3), *src = padded_bytes(2 * bytes),
         carries[3 * LINE] = {0};
    remember_fenced();
    for (int64_t i = 0, at = 0; i < 3; at += pieces[i++])
        v->simd->move->write_runs(&(tk_stream){dst + at, offsets, src + at, bytes, 2, pieces[i],
                                               .carries = carries, .has_piece_before = i > 0,
                                               .has_piece_after = i < 2, .streams = true});
    v->simd->move->fence();
    for (int run = 0; run < 2; run++)
        want_copy(dst + offsets[run], src + run * bytes, bytes);
}

static void stream_gather(const variant *v) {
    enum { MOST = 40 };
    const int64_t width = one_in(4) ? LINE * random_between(1, 3) : 1 << random_between(1, 4);
    tk_gather job = {.column_step = width,
                     .rows = width < LINE ? LINE / width : random_between(1, 5),
                     .columns = random_between(8, MOST),
                     .width = width};
    int64_t row_offsets[MOST], run_offsets[MOST];
    for (int64_t i = 0; i < MOST; i++) {
        row_offsets[i] = (job.rows - 1 - i) * job.columns * width;
        run_offsets[i] = (job.columns - 1 - i) * job.rows * width;
    }
    job.row_offsets = job.ahead_offsets = row_offsets;
    job.src = fenced_bytes(job.rows * job.columns * width);
    job.ahead = one_in(2) ? (uintptr_t)job.src : 0;
    job.dst = fenced_bytes(job.rows * job.columns * width + LINE);
    job.dst += tk_gap_to_alignment(job.dst, LINE);
    remember_fenced();
    v->simd->move->stream_gather(&job, run_offsets);
    v->simd->move->fence();
    for (int64_t row = 0; row < job.rows; row++)
        for (int64_t column = 0; column < job.columns; column++)
            want_copy(job.dst + run_offsets[column] + row * width,
                      job.src + row_offsets[row] + column * width, width);
}

_Static_assert(KERNELS_IN(tk_move_kernels) == 9, "a kernel lacks a check");

const kernel_check move_checks[] = {{"gather", gather},
                                    {"interleave", interleave},
                                    {"deinterleave", deinterleave},
                                    {"convert_picture", convert_picture},
                                    {"shuffle", shuffle},
                                    {"copy_strided", copy_strided},
                                    {"whole runs and fence", whole_runs},
                                    {"runs in pieces", runs_in_pieces},
                                    {"stream_gather", stream_gather},
                                    {0}};
