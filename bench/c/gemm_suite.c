/* What tensork_matmul adds to the BLAS call under it, and what a batch costs beside a flat call. */
#include "harness.h"

#include <cblas.h>
#include <stdio.h>

typedef struct product {
    tensork_tensor x, y, out, dx, dy;
} product;

static void run_matmul(void *arg) {
    const product *p = arg;
    require_ok(tensork_matmul(NULL, &p->x, &p->y, &p->out));
}

static void run_gradient(void *arg) {
    const product *p = arg;
    require_ok(tensork_matmul_grad(NULL, &p->x, &p->y, &p->out, &p->dx, &p->dy));
}

static void run_raw(void *arg) {
    const product *p = arg;
    const int m = (int)p->x.dims[0], k = (int)p->y.dims[0], n = (int)p->y.dims[1];
    if (p->x.rank == 1)
        *(float *)p->out.data = cblas_sdot(k, p->x.data, 1, p->y.data, 1);
    else if (p->y.rank == 1)
        cblas_sgemv(CblasRowMajor, CblasNoTrans, m, k, 1, p->x.data, k, p->y.data, 1, 0,
                    p->out.data, 1);
    else
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, p->x.data, k, p->y.data,
                    n, 0, p->out.data, n);
}

/* A length of 0 for m or n makes that side a vector. */
static product new_product(int64_t m, int64_t k, int64_t n) {
    const int64_t x[] = {m, k}, y[] = {k, n}, out[] = {m, n};
    return (product){
        random_tensor(TENSORK_FLOAT32, 2 - !m, x + !m), random_tensor(TENSORK_FLOAT32, 2 - !n, y),
        random_tensor(TENSORK_FLOAT32, 2 - !m - !n, out),
        random_tensor(TENSORK_FLOAT32, 2 - !m, x + !m), random_tensor(TENSORK_FLOAT32, 2 - !n, y)};
}

static void release_product(product *p) {
    tensork_tensor *all[] = {&p->x, &p->y, &p->out, &p->dx, &p->dy};
    for (int i = 0; i < 5; i++)
        tensork_release(all[i]);
}

/* Both write `result`, and must agree on it. */
static void compare(const settings *s, const char *group, const char *baseline, contestant ours,
                    contestant theirs, const tensork_tensor *result, const int64_t *lengths) {
    theirs.run(theirs.arg);
    tensork_tensor error = tensork_clone(NULL, result);
    require_ok(tensork_fill(NULL, 0, result));
    ours.run(ours.arg);
    double squares[2];
    require_ok(tensork_axpby(NULL, 1, result, -1, &error, &error));
    require_ok(tensork_dot(NULL, &error, &error, &squares[0]));
    require_ok(tensork_dot(NULL, result, result, &squares[1]));
    require(squares[0] <= 1e-9 * squares[1], "wrong product");
    tensork_release(&error);

    contestant both[] = {ours, theirs};
    race(s, both, 2);
    char name[96];
    (void)snprintf(name, sizeof name, "float32 m %ld, k %ld, n %ld", (long)lengths[0],
                   (long)lengths[1], (long)lengths[2]);
    report(group, name, both[0].seconds, 0, baseline, both[1].seconds);
}

static void bench_raw(const settings *s, const int64_t *lengths) {
    product p = new_product(lengths[0], lengths[1], lengths[2]);
    const int vectors = !lengths[0] + !lengths[2];
    compare(s, (const char *[]){"matrix @ matrix", "matrix @ vector", "vector @ vector"}[vectors],
            (const char *[]){"sgemm", "sgemv", "sdot"}[vectors], (contestant){run_matmul, &p, 0},
            (contestant){run_raw, &p, 0}, &p.out, lengths);
    release_product(&p);
}

static void bench_batch(const settings *s, const int64_t *lengths) {
    product flat = new_product(lengths[0], lengths[1], lengths[2]), batch = flat;
    batch.x = tensork_view_reshape(&flat.x, TENSORK_DIMS(lengths[0], 1, -1));
    batch.dx = tensork_view_reshape(&flat.dx, TENSORK_DIMS(lengths[0], 1, -1));
    batch.out = tensork_view_reshape(&flat.out, TENSORK_DIMS(lengths[0], 1, -1));
    compare(s, "[m, 1, k] @ [k, n]", "flat", (contestant){run_matmul, &batch, 0},
            (contestant){run_matmul, &flat, 0}, &flat.out, lengths);
    compare(s, "its gradient", "flat", (contestant){run_gradient, &batch, 0},
            (contestant){run_gradient, &flat, 0}, &flat.dy, lengths);
    release_product(&flat);
}

void bench_gemm(const settings *s) {
    static const int64_t plain[][3] = {{1024, 1024, 1024},
                                       {256, 256, 0},
                                       {2000, 3000, 0},
                                       {0, 30000, 0},
                                       {0, 4000000, 0}},
                         batches[][3] = {{100000, 16, 16}, {4096, 256, 256}, {2000, 1024, 600}};
    openblas_set_num_threads(1);
    use_threads(1);
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++)
        bench_raw(s, s->is_toy ? (int64_t[]){plain[i][0] ? 32 : 0, 32, plain[i][2] ? 32 : 0}
                               : plain[i]);
    for (size_t i = 0; i < sizeof batches / sizeof *batches; i++)
        bench_batch(s, s->is_toy ? (int64_t[]){600, 8, 4} : batches[i]);
}
