/* The prototypes here follow IPP's manual. */
#include "ipp_transpose.h"
#include "c_peers.h"

#include <dlfcn.h>
#include <stdio.h>

typedef struct region {
    int width, height;
} region;

typedef int ipp_copy(const void *src, int src_step, void *dst, int dst_step, region size);

static void *library;

bool load_ipp_transposes(bool only_avx2) {
    library = dlopen("libippi.so.12", RTLD_NOW);
    return library && load_ipp(only_avx2);
}

/* IPP has functions of their own for pictures with these numbers of channels. */
static bool is_channels(int length) {
    return length == 3 || length == 4;
}

ipp_transpose plan_ipp_transpose(const tensork_tensor *x, const tensork_tensor *out) {
    static const char *const types[] = {[1] = "8u", [2] = "16u", [4] = "32f"};
    ipp_transpose p = {.src = x->data,
                       .dst = out->data,
                       .rows = (int)x->dims[0],
                       .columns = (int)x->dims[1],
                       .width = (int)tensork_dtype_size(x->dtype)};
    const char *type = types[p.width];
    char name[64];
    if (is_channels(p.columns))
        (void)snprintf(name, sizeof name, "ippiCopy_%s_C%dP%dR", type, p.columns, p.columns);
    else if (is_channels(p.rows))
        (void)snprintf(name, sizeof name, "ippiCopy_%s_P%dC%dR", type, p.rows, p.rows);
    else
        (void)snprintf(name, sizeof name, "ippiTranspose_%s_C1R", type);
    p.function = function_in(library, name);
    return p;
}

static void find_planes(char *planes[4], char *first, int count, int plane_bytes) {
    for (int i = 0; i < count; i++)
        planes[i] = first + (int64_t)i * plane_bytes;
}

void run_ipp_transpose(void *plan) {
    const ipp_transpose *p = plan;
    ipp_copy *copy = (ipp_copy *)p->function;
    const int src_row = p->columns * p->width, dst_row = p->rows * p->width;
    char *planes[4] = {0};
    if (is_channels(p->columns)) {
        find_planes(planes, p->dst, p->columns, dst_row);
        (void)copy(p->src, p->rows * src_row, (void *)planes, dst_row, (region){p->rows, 1});
    } else if (is_channels(p->rows)) {
        find_planes(planes, p->src, p->rows, src_row);
        (void)copy((void *)planes, src_row, p->dst, p->columns * dst_row, (region){p->columns, 1});
    } else {
        (void)copy(p->src, src_row, p->dst, dst_row, (region){p->columns, p->rows});
    }
}
