#include "harness.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TOY_ELEMENTS = 20000, ROUNDS = 7 };

void require(bool condition, const char *what) {
    if (!condition) {
        (void)fprintf(stderr, "bench: %s\n", what);
        exit(EXIT_FAILURE);
    }
}

void require_ok(tensork_status status) {
    require(status == TENSORK_OK, tensork_last_error());
}

foreign_fn function_in(void *library, const char *name) {
    const void *address = dlsym(library, name);
    require(address, name);
    foreign_fn function = NULL;
    memcpy((void *)&function, (const void *)&address, sizeof function);
    return function;
}

settings read_settings(int count, char **options, const char *usage) {
    settings s = {.seed = 2612};
    for (int i = 0; i < count; i++) {
        if (strcmp(options[i], "--toy") == 0) {
            s.is_toy = true;
            continue;
        }
        if (strcmp(options[i], "--isa") == 0 && i + 1 < count) {
            require(strcmp(options[++i], "avx2") == 0, usage);
            require_ok(tensork_context_set(NULL, TENSORK_OPT_ISA, TENSORK_ISA_AVX2));
            s.only_avx2 = true;
            continue;
        }
        if (strcmp(options[i], "--seed") == 0 && i + 1 < count) {
            s.seed = strtoull(options[++i], NULL, 10);
            continue;
        }
        const bool is_table = strcmp(options[i], "--table") == 0;
        require((is_table || strcmp(options[i], "--json") == 0) && i + 1 < count, usage);
        *(is_table ? &s.table : &s.json) = options[++i];
    }
    return s;
}

/* ---- Random choices ---- */

static uint64_t choices;

void seed_choices(const settings *s) {
    choices = s->seed;
}

int64_t random_below(int64_t limit) {
    choices = choices * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(choices >> 24) % limit;
}

static double random_fraction(void) {
    return (double)random_below(1000) / 1000;
}

double random_size(double least, double most) {
    return least * pow(most / least, random_fraction());
}

void draw_dims(int32_t rank, int64_t *dims, double elements) {
    double shares[TENSORK_MAX_RANK], total = 0;
    for (int32_t axis = 0; axis < rank; axis++)
        total += shares[axis] = 0.15 + random_fraction();
    for (int32_t axis = 0; axis < rank; axis++) {
        dims[axis] = (int64_t)fmax(2, round(pow(elements, shares[axis] / total)));
        elements /= (double)dims[axis];
        total -= shares[axis];
    }
}

/* ---- Tables ---- */

static int32_t parse_list(const char *text, int64_t *values) {
    for (int32_t count = 0;; text++) {
        char *end = NULL;
        require(count < TENSORK_MAX_RANK, "a table row has too many axes");
        values[count++] = strtoll(text, &end, 10);
        require(end != text && (*end == ',' || *end == '\0'), "a table row has a malformed list");
        if (*end == '\0')
            return count;
        text = end;
    }
}

static void shrink_to_toy(bench_case *c) {
    const int64_t longest = (int64_t)pow(TOY_ELEMENTS, 1.0 / c->rank);
    for (int32_t axis = 0; axis < c->rank; axis++)
        c->dims[axis] = c->dims[axis] < longest ? c->dims[axis] : longest;
}

int read_cases(const settings *s, const char *table, bench_case cases[MOST_CASES]) {
    FILE *file = fopen(s->table ? s->table : table, "r");
    require(file, "cannot open the table of shapes");
    int count = 0;
    for (char line[256], dtype[16], dims[64], axes[40]; fgets(line, sizeof line, file);) {
        require(strcspn(line, "\r") + 2 >= strlen(line), "a table row must end in a line feed");
        if (sscanf(line, "%15s", dtype) != 1 || dtype[0] == '#')
            continue;
        require(sscanf(line, "%15s %63s %39s", dtype, dims, axes) == 3,
                "a table row needs a dtype, a shape and axes");
        require(count < MOST_CASES, "the table has too many rows");
        bench_case *c = &cases[count++];
        *c = (bench_case){.dtype = TENSORK_COMPLEX128};
        while (strcmp(dtype, tensork_dtype_name(c->dtype)) != 0)
            require(--c->dtype > 0, "a table row has an unknown dtype");
        int64_t listed[TENSORK_MAX_RANK];
        c->rank = parse_list(dims, c->dims);
        c->naxes = parse_list(axes, listed);
        for (int32_t i = 0; i < c->naxes; i++) {
            require(listed[i] >= 0 && listed[i] < c->rank, "a table row has an axis out of range");
            c->axes[i] = (int32_t)listed[i];
        }
        (void)snprintf(c->name, sizeof c->name, "%s %s %s", dtype, dims, axes);
        if (s->is_toy)
            shrink_to_toy(c);
    }
    (void)fclose(file);
    return count;
}

/* ---- Data ---- */

tensork_tensor random_tensor(tensork_dtype dtype, int32_t rank, const int64_t *dims) {
    static uint64_t state = 1;
    const tensork_tensor x = tensork_empty(NULL, dtype, rank, dims);
    require_ok(x.status);
    const bool is_float = dtype == TENSORK_FLOAT32 || dtype == TENSORK_COMPLEX64;
    const int64_t width = is_float ? 4 : dtype > TENSORK_FLOAT32 ? 8 : 1;
    for (int64_t i = 0; i < x.nbytes / width; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        const double number = (double)(int64_t)state * 0x1p-63;
        if (is_float)
            ((float *)x.data)[i] = (float)number;
        else if (width == 8)
            ((double *)x.data)[i] = number;
        else
            ((uint8_t *)x.data)[i] = (uint8_t)(state >> 56);
    }
    return x;
}

const char *const thread_names[3] = {"", "1 thread", "2 threads"};

void use_threads(int threads) {
    require_ok(tensork_context_set(NULL, TENSORK_OPT_THREADS, threads));
}

/* ---- Timing ---- */

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Short runs are repeated for a few milliseconds, so that the clock's cost does not show. */
static double time_once(const contestant *c, int64_t repeats) {
    const double start = now();
    for (int64_t i = 0; i < repeats; i++)
        c->run(c->arg);
    return (now() - start) / (double)repeats;
}

void race(const settings *s, contestant *contestants, int count) {
    for (int i = 0; i < count; i++)
        contestants[i].seconds = time_once(&contestants[i], 1);
    for (int round = 0; round < (s->is_toy ? 0 : ROUNDS); round++) {
        for (contestant *c = contestants; c < contestants + count; c++)
            c->seconds = fmin(c->seconds, time_once(c, 1 + (int64_t)(0.01 / (c->seconds + 1e-8))));
    }
}
