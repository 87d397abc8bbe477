#include "twins.h"

static tensork_context *ctx;

void close_gpu(void) {
    tensork_context_destroy(ctx);
    ctx = NULL;
}

tensork_context *gpu(void) {
    if (!ctx)
        expect_ok(tensork_cuda_context_create(0, NULL, NULL, NULL, &ctx));
    return ctx;
}

static tensork_tensor bytes_at(void *data, int64_t nbytes) {
    return tensork_wrap(data, (size_t)nbytes, TENSORK_UINT8, 1, &nbytes, NULL);
}

/* As misaligned as the original. */
static tensork_tensor upload_storage(const tensork_tensor *x) {
    const int64_t shift = (int64_t)((uintptr_t)x->data % 16);
    tensork_tensor storage = tensork_empty(gpu(), TENSORK_UINT8, TENSORK_DIMS(shift + x->nbytes));
    storage.offset = shift;
    storage.dims[0] = x->nbytes;
    expect_ok(tensork_copy(gpu(), TENSORK_REF(bytes_at(x->data, x->nbytes)), &storage));
    return storage;
}

/* The first operand that lies in the same storage. */
static int storage_of(const trial *t, int operand) {
    int first = 0;
    while (t->operands[first].holder != t->operands[operand].holder)
        first++;
    return first;
}

static double epsilon_for(const trial *t, const tensork_tensor *out) {
    bool works_in_double = false;
    for (int i = 0; i < t->count; i++)
        works_in_double |= t->operands[i].dtype && is_double(t->operands[i].dtype);
    return fmax(epsilon_of(out->dtype) / t->tolerance, works_in_double ? 0x1p-52 : 0x1p-23);
}

/* Where an element is close enough, the host's bytes replace it. */
static void reconcile(const trial *t, const tensork_tensor *expected, char *storage) {
    tensork_tensor found = *expected;
    found.data = storage;
    const shape s = shape_of(expected);
    const double epsilon = t->tolerance > 0 ? t->tolerance * epsilon_for(t, expected) : 0;
    for (int64_t i = 0, count = count_of(s); i < count; i++) {
        const value wanted = get(expected, i);
        const double size = isfinite(cabs(wanted)) ? cabs(wanted) : 0;
        expect_close(get(&found, i), wanted, epsilon * (size + t->floor));
        if (epsilon > 0 || isnan(creal(wanted)) || isnan(cimag(wanted)))
            memcpy(element_at(&found, s, i), element_at(expected, s, i),
                   (size_t)width_of(expected->dtype));
    }
}

tensork_status compare(trial *t) {
    tensork_tensor storages[MOST_OPERANDS] = {0}, twins[MOST_OPERANDS];
    const tensork_tensor *on_host[MOST_OPERANDS] = {NULL}, *on_device[MOST_OPERANDS] = {NULL};
    for (int i = 0; i < t->count; i++) {
        const tensork_tensor *x = &t->operands[i];
        if (!x->dtype)
            continue;
        if (storage_of(t, i) == i)
            storages[i] = upload_storage(x);
        const tensork_tensor *storage = &storages[storage_of(t, i)];
        expect_ok(storage->status);
        twins[i] = *x;
        twins[i].data = tensork_data(storage);
        twins[i].holder = storage->holder;
        twins[i].device = storage->device;
        on_host[i] = x;
        on_device[i] = &twins[i];
    }
    const tensork_status status = t->call(NULL, t, on_host);
    expect_status(t->call(gpu(), t, on_device), status);
    for (int i = 0; i < t->count; i++) {
        if (!storages[i].dtype)
            continue;
        const int64_t nbytes = t->operands[i].nbytes;
        char *found = allocate((size_t)nbytes);
        expect_ok(tensork_copy(gpu(), &storages[i], TENSORK_REF(bytes_at(found, nbytes))));
        for (int out = t->inputs; out < t->count; out++)
            if (on_host[out] && storage_of(t, out) == i)
                reconcile(t, on_host[out], found);
        expect_unchanged(&t->operands[i], found);
    }
    for (int i = 0; i < t->count; i++)
        release_all(&storages[i], &t->operands[i]);
    return status;
}
