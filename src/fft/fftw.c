/* Only FFTW's execute functions are thread-safe, so every other call holds planner_lock. We never
 * call its cleanup, thread or time-limit functions: those settings are the host's. */
#include "fft/fftw.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#define FFTW_NO_Complex
#include <fftw3.h>

static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_planner(void) {
    (void)pthread_mutex_lock(&planner_lock);
}

static void unlock_planner(void) {
    (void)pthread_mutex_unlock(&planner_lock);
}

/* FFTW's own lock keeps us apart from a host that plans too, and must be in place before anyone
 * does. Ours is held across fork, so that the child never inherits a planner in mid-change. */
__attribute__((constructor)) static void share_the_planner(void) {
    fftw_make_planner_thread_safe();
    fftwf_make_planner_thread_safe();
    (void)pthread_atfork(lock_planner, unlock_planner, unlock_planner);
}

/* ---- Plans ---- */

static int64_t element_bytes(const tk_plan_key *key) {
    return key->flags & TK_PLAN_DOUBLE ? sizeof(fftw_complex) : sizeof(fftwf_complex);
}

/* Twiddle factors, and the tree of steps. */
int64_t tk_fftw_plan_bytes(const tk_plan_key *key) {
    return (int64_t)4 * TK_KIB + 2 * key->length * element_bytes(key);
}

static void *make_plan(const tk_plan_key *key, void *in, void *out) {
    static const unsigned efforts[] = {FFTW_ESTIMATE, FFTW_MEASURE, FFTW_PATIENT};
    const unsigned flags = efforts[key->flags >> TK_PLAN_EFFORT_SHIFT] | FFTW_PRESERVE_INPUT;
    const int sign = key->flags & TK_PLAN_POSITIVE ? FFTW_BACKWARD : FFTW_FORWARD;
    const int n = (int)key->length;
    void *plan = NULL;
    lock_planner();
    if (key->flags & TK_PLAN_DOUBLE)
        plan = fftw_plan_many_dft(1, &n, key->lines, in, NULL, 1, key->in, out, NULL, 1, key->out,
                                  sign, flags);
    else
        plan = fftwf_plan_many_dft(1, &n, key->lines, in, NULL, 1, key->in, out, NULL, 1, key->out,
                                   sign, flags);
    unlock_planner();
    return plan;
}

/* Measuring overwrites the arrays, so planning gets a pair of its own. */
tensork_status tk_fftw_build(tensork_context *ctx, tk_plan *plan, const void *unused) {
    (void)unused;
    const tk_plan_key *key = &plan->key;
    const int64_t array_bytes = tk_whole_lines(
        ((key->lines - 1) * tk_max(key->in, key->out) + key->length) * element_bytes(key));
    char *arrays = tk_allocate(&ctx->allocator, ctx->function, 2 * array_bytes);
    if (!arrays)
        return TENSORK_ERR_MEMORY;
    plan->fftw = make_plan(key, arrays, arrays + array_bytes);
    tk_deallocate(&ctx->allocator, arrays, 2 * array_bytes);
    if (!plan->fftw)
        return TK_FAIL(TENSORK_ERR_UNSUPPORTED, ctx->function,
                       "FFTW has no plan for length %" PRId64, key->length);
    return TENSORK_OK;
}

void tk_fftw_destroy(bool is_double, void *fftw) {
    lock_planner();
    if (is_double)
        fftw_destroy_plan(fftw);
    else
        fftwf_destroy_plan(fftw);
    unlock_planner();
}

void tk_fftw_execute(const tk_plan *plan, const void *in, void *out) {
    if (plan->key.flags & TK_PLAN_DOUBLE)
        fftw_execute_dft(plan->fftw, (void *)in, out);
    else
        fftwf_execute_dft(plan->fftw, (void *)in, out);
}

/* ---- Wisdom ---- */

void tk_fftw_export_wisdom(char *wisdom[2]) {
    lock_planner();
    wisdom[0] = fftwf_export_wisdom_to_string();
    wisdom[1] = fftw_export_wisdom_to_string();
    unlock_planner();
}

/* The first line holds FFTW's version and a signature of its set of algorithms. */
static bool same_first_line(const char *a, const char *b) {
    return strncmp(a, b, strcspn(b, "\n") + 1) == 0;
}

static tensork_status check_origin(const char *const wisdom[2]) {
    char *own[2];
    tk_fftw_export_wisdom(own);
    tensork_status status = own[0] && own[1] ? TENSORK_OK : TENSORK_ERR_MEMORY;
    for (int i = 0; i < 2 && status == TENSORK_OK; i++)
        if (!same_first_line(wisdom[i], own[i]))
            status =
                strncmp(wisdom[i], "(fftw-", 6) == 0 ? TENSORK_ERR_UNSUPPORTED : TENSORK_ERR_FORMAT;
    free(own[0]);
    free(own[1]);
    return status;
}

/* Passes `prefix` and then one to `most` characters of a set; NULL if they are not there. */
static const char *skip(const char *text, const char *prefix, const char *set, size_t most) {
    if (!text || strncmp(text, prefix, strlen(prefix)) != 0)
        return NULL;
    text += strlen(prefix);
    const size_t length = strspn(text, set);
    return length >= 1 && length <= most ? text + length : NULL;
}

/* FFTW aborts on a flag word too wide for its field, so each entry is held to the form it writes:
 * "  (solver id #xflags #xflags #xtime #xhash #xhash #xhash #xhash)". */
static bool has_sound_entries(const char *wisdom) {
    static const char digits[] = "0123456789", hex[] = "0123456789abcdef";
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    enum { WIDEST_TIME = 0x1ff };
    const char *at = wisdom + strcspn(wisdom, "\n");
    while (at && strcmp(at, "\n)\n") != 0) {
        at = skip(skip(at, "\n  (", letters, 64), " ", digits, 4);
        const char *time = skip(skip(at, " #x", hex, 5), " #x", hex, 5);
        at = skip(time, " #x", hex, 3);
        if (at && strtol(time + strlen(" #x"), NULL, 16) > WIDEST_TIME)
            return false;
        for (int word = 0; word < 4; word++)
            at = skip(at, " #x", hex, 8);
        at = skip(at, "", ")", 1);
    }
    return at != NULL;
}

tensork_status tk_fftw_import_wisdom(const char *const wisdom[2]) {
    TK_TRY(check_origin(wisdom));
    if (!has_sound_entries(wisdom[0]) || !has_sound_entries(wisdom[1]))
        return TENSORK_ERR_FORMAT;
    lock_planner();
    const bool imported =
        fftwf_import_wisdom_from_string(wisdom[0]) && fftw_import_wisdom_from_string(wisdom[1]);
    unlock_planner();
    return imported ? TENSORK_OK : TENSORK_ERR_FORMAT;
}
