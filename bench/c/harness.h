/* What the C benchmark's suites share: shape tables, timing, and the report. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <tensork.h>

#include <stdbool.h>

typedef struct settings {
    const char *table; /* replaces the suite's own table of shapes */
    bool is_toy;       /* tiny sizes, to show that everything runs */
    bool only_avx2;    /* for everyone who can be told so */
    uint64_t seed;     /* for the suites that draw their cases */
    const char *json;  /* where to write the results, if anywhere */
} settings;

settings read_settings(int count, char **options, const char *usage);

/* A row of a table: a dtype, a shape, and axes. */
typedef struct bench_case {
    char name[128];
    tensork_dtype dtype;
    int32_t rank, naxes;
    int64_t dims[TENSORK_MAX_RANK];
    int32_t axes[TENSORK_MAX_RANK];
} bench_case;

enum { MOST_CASES = 192 };
int read_cases(const settings *s, const char *table, bench_case cases[MOST_CASES]);

/* Ends the program if the condition is false: a wrong result is never timed. */
void require(bool condition, const char *what);
void require_ok(tensork_status status);

/* A function of a library from dlopen. Cast it to its own type before calling it. */
typedef void (*foreign_fn)(void);
foreign_fn function_in(void *library, const char *name);

/* A new tensor of pseudo-random numbers in [-1, 1), or for an integer dtype random bits. */
tensork_tensor random_tensor(tensork_dtype dtype, int32_t rank, const int64_t *dims);
void seed_choices(const settings *s);
int64_t random_below(int64_t limit);
/* Its logarithm is evenly spread. */
double random_size(double least, double most);
/* Each axis takes a random share of the logarithm of the size, so short ones are common. */
void draw_dims(int32_t rank, int64_t *dims, double elements);

void use_threads(int threads);
extern const char *const thread_names[3];

typedef struct contestant {
    void (*run)(void *arg);
    void *arg;
    double seconds; /* the best time for one run */
} contestant;

double now(void);
/* Warms each up, then times them in turn, several times over. */
void race(const settings *s, contestant *contestants, int count);

/* The faster of memcpy and streaming stores, raced against `ours`. */
double race_plain_copy(const settings *s, contestant *ours, void *dst, const void *src,
                       int64_t bytes, int threads);

/* One line of the table and the JSON; the ratio is theirs / ours. first_call may be 0. */
void report(const char *group, const char *name, double ours, double first_call,
            const char *baseline, double theirs);
void finish_report(const char *json_path);

void bench_ttc(const settings *s);
void bench_permutations(const settings *s);
void bench_usual_transposes(const settings *s);
void bench_broadcasts(const settings *s);
void bench_c_peers(const settings *s);
void bench_bandwidth(const settings *s);
void bench_fftw(const settings *s);
void bench_fftw_api(const settings *s);
void bench_fftw_programs(const settings *s);
void bench_lines(const settings *s);
void bench_audio(const settings *s);
void bench_reverb(const settings *s);
void bench_awkward(const settings *s);
void bench_extremes(const settings *s);
void bench_chain(const settings *s);
void bench_threads(const settings *s);
void bench_gemm(const settings *s);
void bench_gpu(const settings *s);
void bench_small_calls(const settings *s);

#endif
