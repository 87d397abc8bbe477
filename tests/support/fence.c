#include "fence.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BUFFERS = 12 };

typedef struct buffer {
    char *pages; /* the accessible ones */
    size_t size;
    char *old, *wanted;
} buffer;

static buffer buffers[MOST_BUFFERS];
static int buffer_count;

static tensork_dtype part_of(tensork_dtype dtype) {
    return !is_complex(dtype) ? dtype : is_double(dtype) ? TENSORK_FLOAT64 : TENSORK_FLOAT32;
}

char *fenced(int64_t bytes, tensork_dtype dtype) {
    const size_t page = (size_t)getpagesize(), size = ((size_t)bytes / page + 1) * page;
    char *all = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(all != MAP_FAILED && buffer_count < MOST_BUFFERS);
    assert_int_equal(mprotect(all + page, size, PROT_READ | PROT_WRITE), 0);
    buffers[buffer_count++] = (buffer){all + page, size, allocate(size), allocate(size)};
    memset(all + page, 0x5a, size);

    char *first = all + page + (one_in(2) ? 0 : size - (size_t)bytes);
    const int64_t width = width_of(part_of(dtype));
    for (int64_t at = 0; at + width <= bytes; at += width) {
        const uint64_t bits = random_bits();
        if (dtype < TENSORK_FLOAT16)
            memcpy(first + at, &bits, (size_t)width);
        else
            encode(first + at, part_of(dtype), random_real());
    }
    return first;
}

void remember_fenced(void) {
    for (const buffer *b = buffers; b < buffers + buffer_count; b++)
        memcpy(b->wanted, memcpy(b->old, b->pages, b->size), b->size);
}

static const buffer *buffer_of(const void *at) {
    const buffer *b = buffers;
    while ((uintptr_t)at - (uintptr_t)b->pages >= b->size)
        assert_true(++b < buffers + buffer_count);
    return b;
}

const char *old_bytes(const void *at) {
    const buffer *b = buffer_of(at);
    return b->old + ((const char *)at - b->pages);
}

static value value_at(const char *at, tensork_dtype dtype) {
    return make_value((double)decode(at, part_of(dtype)),
                      is_complex(dtype) ? (double)decode(at + width_of(dtype) / 2, part_of(dtype))
                                        : 0);
}

value old_value(const void *at, tensork_dtype dtype) {
    return value_at(old_bytes(at), dtype);
}

void put_value(void *at, tensork_dtype dtype, value v) {
    encode(at, part_of(dtype), creal(v));
    if (is_complex(dtype))
        encode((char *)at + width_of(dtype) / 2, part_of(dtype), cimag(v));
}

void want_bytes(const void *at, const void *expected, int64_t count) {
    const buffer *b = buffer_of(at);
    memcpy(b->wanted + ((const char *)at - b->pages), expected, (size_t)count);
}

void want_value(const void *at, tensork_dtype dtype, value expected, double tolerance) {
    expect_close(value_at(at, dtype), expected, tolerance);
    want_bytes(at, at, width_of(dtype));
}

void close_fences(void) {
    const size_t page = (size_t)getpagesize();
    while (buffer_count > 0) {
        const buffer *b = &buffers[--buffer_count];
        if (memcmp(b->pages, b->wanted, b->size) != 0)
            assert_memory_equal(b->pages, b->wanted, b->size);
        munmap(b->pages - page, b->size + 2 * page);
        free(b->old);
        free(b->wanted);
    }
}
