/* What tensork_matmul adds to the OpenBLAS call under it. */
#include "harness.h"

#include <cblas.h>
#include <string.h>

typedef struct product {
    tensork_tensor x, y, out;
} product;

static void run_ours(void *arg) {
    const product *p = arg;
    require_ok(tensork_matmul(NULL, &p->x, &p->y, &p->out));
}

static void run_raw(void *arg) {
    const product *p = arg;
    const int n = (int)p->x.dims[0];
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, p->x.data, n, p->y.data, n,
                0, p->out.data, n);
}

void bench_gemm(const settings *s) {
    const int64_t n = s->is_toy ? 32 : 1024, dims[] = {n, n};
    product p = {random_tensor(TENSORK_FLOAT32, 2, dims), random_tensor(TENSORK_FLOAT32, 2, dims),
                 random_tensor(TENSORK_FLOAT32, 2, dims)};
    openblas_set_num_threads(1);
    use_threads(1);
    run_ours(&p);
    tensork_tensor ours = tensork_clone(NULL, &p.out);
    require_ok(ours.status);
    run_raw(&p);
    require(memcmp(ours.data, p.out.data, (size_t)ours.nbytes) == 0, "wrong product");
    contestant both[] = {{run_ours, &p, 0}, {run_raw, &p, 0}};
    race(s, both, 2);
    report("matmul, 1 thread", "float32 1024,1024", both[0].seconds, 0, "gemm", both[1].seconds);
    tensork_release(&p.x);
    tensork_release(&p.y);
    tensork_release(&p.out);
    tensork_release(&ours);
}
