#include "check.h"

#include "core/context.h"

static uint64_t state;
static int current_case = -1;

static long setting(const char *name, long fallback) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : fallback;
}

static void fail_case(const char *file, int line) {
    if (current_case >= 0)
        print_error("in case %d, with TENSORK_TEST_SEED=%ld\n", current_case,
                    setting("TENSORK_TEST_SEED", 0));
    _fail(file, line);
}

void check_status(tensork_status found, tensork_status expected, const char *call, const char *file,
                  int line) {
    if (found == expected)
        return;
    print_error("%s gave %s, expected %s\nlast error: %s\n", call, tensork_status_name(found),
                tensork_status_name(expected), tensork_last_error());
    fail_case(file, line);
}

static bool part_is_close(double found, double expected, double tolerance) {
    return isnan(expected)
               ? isnan(found)
               : found == expected || (isfinite(expected) && fabs(found - expected) <= tolerance);
}

bool is_close(double complex found, double complex expected, double tolerance) {
    return part_is_close(creal(found), creal(expected), tolerance) &&
           part_is_close(cimag(found), cimag(expected), tolerance);
}

void check_close(double complex found, double complex expected, double tolerance, const char *file,
                 int line) {
    if (is_close(found, expected, tolerance))
        return;
    print_error("found %.17g%+.17gi, expected %.17g%+.17gi within %g\n", creal(found), cimag(found),
                creal(expected), cimag(expected), tolerance);
    fail_case(file, line);
}

void check_message(const char *text, const char *file, int line) {
    if (strstr(tensork_last_error(), text))
        return;
    print_error("\"%s\" lacks \"%s\"\n", tensork_last_error(), text);
    fail_case(file, line);
}

void start_case(int number) {
    current_case = number;
    state = (uint64_t)setting("TENSORK_TEST_SEED", 0) << 32 | (uint32_t)number;
}

/* SplitMix64. */
uint64_t random_bits(void) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int64_t random_between(int64_t low, int64_t high) {
    return low + (int64_t)(random_bits() % (uint64_t)(high - low + 1));
}

bool one_in(int chances) {
    return random_between(1, chances) == 1;
}

double random_real(void) {
    return (double)(random_bits() >> 11) * 0x1p-52 - 1;
}

void random_permutation(int32_t count, int32_t *order) {
    for (int32_t i = 0; i < count; i++) {
        const int64_t other = random_between(0, i);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

int rounds(int usual) {
    const long scaled = usual * setting("TENSORK_TEST_EFFORT", 100) / 100;
    return scaled > 1 ? (int)scaled : 1;
}

enum { MOST_ISAS = 3, THREAD_COUNTS = 3 };

/* Best first. */
static int list_isas(int64_t *isas) {
    const int64_t best = context_value(NULL, TENSORK_OPT_ISA);
    int count = 0;
    if (best == TENSORK_ISA_AVX512)
        isas[count++] = best;
    if (best != TENSORK_ISA_PORTABLE)
        isas[count++] = best == TENSORK_ISA_NEON ? best : TENSORK_ISA_AVX2;
    isas[count++] = TENSORK_ISA_PORTABLE;
    return count;
}

int context_count(void) {
    return THREAD_COUNTS * list_isas((int64_t[MOST_ISAS]){0});
}

static tensork_context *context_with(int index, int engine) {
    static const int threads[THREAD_COUNTS] = {1, 2, 7};
    static tensork_context *contexts[TENSORK_ENGINE_FFTW + 1][MOST_ISAS * THREAD_COUNTS];
    tensork_context **ctx = &contexts[engine][index];
    if (!*ctx) {
        int64_t isas[MOST_ISAS] = {0};
        list_isas(isas);
        expect_ok(tensork_context_create(NULL, NULL, NULL, ctx));
        expect_ok(tensork_context_set(*ctx, TENSORK_OPT_THREADS, threads[index % THREAD_COUNTS]));
        expect_ok(tensork_context_set(*ctx, TENSORK_OPT_ISA, isas[index / THREAD_COUNTS]));
        expect_ok(tensork_context_set(*ctx, TENSORK_OPT_FFT_ENGINE, engine));
        /* So that small arrays are streamed and prefetched too. */
        if ((index + engine) % 2)
            (*ctx)->machine.caches = (tk_caches){.private_bytes = 1000, .shared_bytes = 4000};
    }
    return *ctx;
}

tensork_context *context_at(int index) {
    return context_with(index, TENSORK_ENGINE_AUTO);
}

tensork_context *random_context(void) {
    const int engine = (int)random_between(
        TENSORK_ENGINE_AUTO, TESTS_HAVE_FFTW ? TENSORK_ENGINE_FFTW : TENSORK_ENGINE_BUILTIN);
    return context_with((int)random_between(0, context_count() - 1), engine);
}

int64_t context_value(tensork_context *ctx, int32_t key) {
    int64_t value = -1;
    expect_ok(tensork_context_get(ctx, key, &value));
    return value;
}

void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        abort();
    return memory;
}
