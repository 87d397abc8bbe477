/* The yardstick for kernels that are bound by memory. It shares no code with the library. */
#include "harness.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx"))) static void stream_with_avx(char *dst, const char *src,
                                                           size_t bytes) {
    size_t done = 0;
    for (; done + 32 <= bytes; done += 32)
        _mm256_stream_si256((__m256i *)(dst + done),
                            _mm256_load_si256((const __m256i *)(src + done)));
    _mm_sfence();
    memcpy(dst + done, src + done, bytes - done);
}
#endif

static void copy_part(char *dst, const char *src, size_t bytes, bool streams) {
#ifdef __x86_64__
    if (streams && __builtin_cpu_supports("avx")) {
        stream_with_avx(dst, src, bytes);
        return;
    }
#endif
    (void)streams;
    memcpy(dst, src, bytes);
}

typedef struct copy {
    char *dst;
    const char *src;
    int64_t bytes;
    int threads;
    bool streams;
} copy;

static void *run_part(void *arg) {
    const copy *c = arg;
    copy_part(c->dst, c->src, (size_t)c->bytes, c->streams);
    return NULL;
}

/* On one thread or two. The arrays are so large that starting the second costs nothing. */
static void run_copy(void *arg) {
    const copy *c = arg;
    const int64_t share = c->threads > 1 ? c->bytes / 2 / 64 * 64 : 0;
    copy first = {c->dst, c->src, share, 1, c->streams},
         rest = {c->dst + share, c->src + share, c->bytes - share, 1, c->streams};
    pthread_t helper;
    require(share == 0 || pthread_create(&helper, NULL, run_part, &first) == 0, "no second thread");
    run_part(&rest);
    if (share > 0)
        pthread_join(helper, NULL);
}

double race_plain_copy(const settings *s, contestant *ours, void *dst, const void *src,
                       int64_t bytes, int threads) {
    copy plain = {dst, src, bytes, threads, false}, streaming = {dst, src, bytes, threads, true};
    contestant all[] = {*ours, {run_copy, &plain, 0}, {run_copy, &streaming, 0}};
    use_threads(threads);
    race(s, all, 3);
    *ours = all[0];
    return fmin(all[1].seconds, all[2].seconds);
}
