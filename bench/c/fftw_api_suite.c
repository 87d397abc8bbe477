/* Problems through FFTW's API: random ones of every kind, and those that real programs plan. */
#include "fftw_race.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Random problems ---- */

enum { CASES_OF_A_KIND = 24 };
static const char *const kind_names[KINDS] = {
    "c2c", "r2c", "c2r", "split c2c", "halfcomplex, DHT", "cosine, sine", "transpose"};

/* Powers of two, other lengths with small factors, and one in five of any length. */
static int draw_length(double longest) {
    const double length = 4 * pow(longest / 4, (double)random_below(1000) / 1000);
    const int64_t sort = random_below(5);
    return sort < 2   ? 1 << (int)lround(log2(length))
           : sort < 4 ? (int)tensork_fft_fast_size((int64_t)length)
                      : (int)length;
}

/* Real rows are padded, so that the same layout serves in place. */
static fftw_problem draw_problem(const settings *s, int kind) {
    fftw_problem p = {
        kind, kind == TRANSPOSE ? 2 : 1 + (int)(random_below(6) / 2 * random_below(2)),
        .is_double = random_below(2), .is_in_place = random_below(3) == 0, .has_padded_rows = true};
    int stride = 1;
    for (int axis = p.rank - 1; axis >= 0; axis--) {
        const int n = draw_length(s->is_toy ? 12 : (double[]){32768, 1024, 96}[p.rank - 1]);
        const bool is_real = kind == R2C || kind == C2R, is_last = axis == p.rank - 1;
        p.dims[axis] = (fftw_iodim){n, stride << (kind == R2C && !is_last),
                                    stride << (kind == C2R && !is_last)};
        p.r2r_kinds[axis] = (fftw_r2r_kind)(kind == COSINE ? 3 + random_below(8) : random_below(3));
        stride *= is_real && is_last ? n / 2 + 1 : n;
    }
    if (kind == TRANSPOSE) {
        p.dims[0].os = 1;
        p.dims[1].os = p.dims[0].n;
        p.batch_rank = 2;
        p.rank = 0;
    } else if (stride < 4096 && random_below(3) == 0) {
        p.dims[p.rank] = (fftw_iodim){2 + (int)random_below(100), stride << (kind == R2C),
                                      stride << (kind == C2R)};
        p.batch_rank = 1;
        stride *= p.dims[p.rank].n;
    }
    p.reals = 2 * (int64_t)stride;
    return p;
}

void bench_fftw_api(const settings *s) {
    seed_choices(s);
    for (int i = 0; i < KINDS * (s->is_toy ? 1 : CASES_OF_A_KIND); i++) {
        const fftw_problem p = draw_problem(s, i % KINDS);
        race_against_fftw(s, kind_names[p.kind], &p);
    }
}

/* ---- The problems of real programs ---- */

static void read_kind(fftw_problem *p, const char *name) {
    static const struct {
        const char *name;
        int kind;
        fftw_r2r_kind r2r_kind;
    } kinds[] = {{"forward", C2C, 0},
                 {"backward", C2C, 0},
                 {"r2c", R2C, 0},
                 {"c2r", C2R, 0},
                 {"r2hc", HALFCOMPLEX, FFTW_R2HC},
                 {"hc2r", HALFCOMPLEX, FFTW_HC2R},
                 {"redft10", COSINE, FFTW_REDFT10},
                 {"redft01", COSINE, FFTW_REDFT01}};
    size_t i = 0;
    while (strcmp(name, kinds[i].name) != 0)
        require(++i < sizeof kinds / sizeof kinds[0], "a row has an unknown kind");
    p->kind = kinds[i].kind;
    p->is_backward = strcmp(name, "backward") == 0;
    for (int axis = 0; axis < MOST_DIMS; axis++)
        p->r2r_kinds[axis] = kinds[i].r2r_kind;
}

/* Reads axes such as 20:400:400,8:1:1, or none for a dash. Returns how many there are. */
static int read_axes(fftw_problem *p, int first, char *text) {
    int axis = first;
    for (; *text && *text != '-'; axis++) {
        require(axis < MOST_DIMS, "a row has too many axes");
        int fields[3];
        for (int i = 0; i < 3; i++) {
            fields[i] = (int)strtol(text, &text, 10);
            require(fields[i] > 0, "an axis is LENGTH:IN_STRIDE:OUT_STRIDE");
            if (*text)
                text++;
        }
        p->dims[axis] = (fftw_iodim){fields[0], fields[1], fields[2]};
        const int64_t larger_stride = fields[1] > fields[2] ? fields[1] : fields[2];
        p->reals += 2 * (fields[0] - 1) * larger_stride;
    }
    return axis - first;
}

void bench_fftw_programs(const settings *s) {
    enum { MOST_TOY_REALS = 20000 };
    FILE *table = fopen(s->table ? s->table : BENCH_SHAPES "/fftw_programs.tsv", "r");
    require(table, "cannot open the table");
    char row[512], dtype[16], kind[16], place[16], axes[128], batch[128];
    while (fgets(row, sizeof row, table)) {
        if (*row == '#')
            continue;
        require(sscanf(row, "%*s %15s %15s %15s %127s %127s", dtype, kind, place, axes, batch) == 5,
                "a row lacks a column");
        fftw_problem p = {.is_double = strcmp(dtype, "float64") == 0,
                          .is_in_place = strcmp(place, "in_place") == 0,
                          .reals = 2};
        read_kind(&p, kind);
        p.rank = read_axes(&p, 0, axes);
        p.batch_rank = read_axes(&p, p.rank, batch);
        if (!s->is_toy || p.reals <= MOST_TOY_REALS)
            race_against_fftw(s, "real programs", &p);
    }
    (void)fclose(table);
}
