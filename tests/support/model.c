#include "model.h"

#include <float.h>

enum { GUARD_BYTES = 96 };

/* ---- Shapes ---- */

shape shape_of(const tensork_tensor *x) {
    shape s = {x->rank, {0}};
    memcpy(s.dims, x->dims, sizeof s.dims);
    return s;
}

int64_t count_of(shape s) {
    int64_t count = 1;
    for (int32_t axis = 0; axis < s.rank; axis++)
        count *= s.dims[axis];
    return count;
}

shape random_shape(int32_t max_rank, int64_t most) {
    shape s = {(int32_t)random_between(most > 1000 ? 1 : 0, max_rank), {0}};
    int32_t order[TENSORK_MAX_RANK];
    random_permutation(s.rank, order);
    for (int32_t i = 0; i < s.rank; i++) {
        const int64_t share = (int64_t)pow((double)most, 1.0 / (s.rank - i));
        int64_t length = random_between((share + 1) / 2, 2 * share);
        if (i == s.rank - 1)
            length = random_between((most + 1) / 2, most);
        else if (one_in(3))
            length = random_between(1, 5);
        else if (one_in(2))
            length = (INT64_C(1) << random_between(3, 9)) + random_between(-1, 1);
        s.dims[order[i]] = length < most ? length : most;
        most /= s.dims[order[i]];
    }
    return s;
}

tensork_dtype random_signal_dtype(void) {
    return (tensork_dtype)random_between(one_in(3) ? TENSORK_FLOAT16 : TENSORK_FLOAT32,
                                         TENSORK_FLOAT64);
}

shape random_broadcast_source(shape s) {
    const int32_t dropped = one_in(3) ? (int32_t)random_between(0, s.rank) : 0;
    shape source = {s.rank - dropped, {0}};
    for (int32_t axis = 0; axis < source.rank; axis++)
        source.dims[axis] = one_in(3) ? 1 : s.dims[dropped + axis];
    return source;
}

/* ---- Numbers ---- */

typedef struct format {
    int width;
    int precision, lowest_exponent; /* of a floating type; 0 for the others */
    bool is_signed;
} format;

static const format formats[] = {
    [TENSORK_BOOL] = {1, 0, 0, false},           [TENSORK_INT8] = {1, 0, 0, true},
    [TENSORK_UINT8] = {1, 0, 0, false},          [TENSORK_INT16] = {2, 0, 0, true},
    [TENSORK_UINT16] = {2, 0, 0, false},         [TENSORK_INT32] = {4, 0, 0, true},
    [TENSORK_UINT32] = {4, 0, 0, false},         [TENSORK_INT64] = {8, 0, 0, true},
    [TENSORK_UINT64] = {8, 0, 0, false},         [TENSORK_FLOAT16] = {2, 11, -14, true},
    [TENSORK_BFLOAT16] = {2, 8, -126, true},     [TENSORK_FLOAT32] = {4, 24, -126, true},
    [TENSORK_FLOAT64] = {8, 53, -1022, true},    [TENSORK_COMPLEX64] = {8, 24, -126, true},
    [TENSORK_COMPLEX128] = {16, 53, -1022, true}};

value make_value(double re, double im) {
    const union {
        double parts[2];
        value whole;
    } number = {{re, im}};
    return number.whole;
}

bool is_complex(tensork_dtype dtype) {
    return dtype == TENSORK_COMPLEX64 || dtype == TENSORK_COMPLEX128;
}

bool is_double(tensork_dtype dtype) {
    return formats[dtype].precision == DBL_MANT_DIG;
}

int64_t width_of(tensork_dtype dtype) {
    return formats[dtype].width;
}

double epsilon_of(tensork_dtype dtype) {
    return ldexp(1, 1 - formats[dtype].precision);
}

static long double decode_half(uint16_t bits, format f) {
    const int one = 1 << (f.precision - 1), field = (bits & 0x7fff) / one, fraction = bits % one;
    double magnitude = ldexp(field ? one + fraction : fraction,
                             f.lowest_exponent + (field ? field - 1 : 0) - (f.precision - 1));
    if (field == 0x7fff / one)
        magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

/* Bit patterns count the representable magnitudes in order. */
static uint16_t encode_half(long double number, format f) {
    const int one = 1 << (f.precision - 1), infinity = 0x7fff / one * one,
              sign = signbit(number) ? 0x8000 : 0;
    if (!isfinite(number))
        return (uint16_t)(sign | (isnan(number) ? 0x7fff : infinity));
    const int exponent =
        number != 0 && ilogbl(number) > f.lowest_exponent ? ilogbl(number) : f.lowest_exponent;
    const long pattern = (long)(exponent - f.lowest_exponent) * one +
                         lrintl(ldexpl(fabsl(number), f.precision - 1 - exponent));
    return (uint16_t)(sign | (pattern < infinity ? pattern : infinity));
}

long double decode(const void *element, tensork_dtype dtype) {
    const format f = formats[dtype];
    if (f.precision == FLT_MANT_DIG)
        return *(const float *)element;
    if (f.precision == DBL_MANT_DIG)
        return *(const double *)element;
    uint64_t bits = 0;
    memcpy(&bits, element, (size_t)f.width);
    if (f.precision > 0)
        return decode_half((uint16_t)bits, f);
    if (dtype == TENSORK_BOOL)
        return bits != 0;
    return f.is_signed && bits >> (8 * f.width - 1) ? bits - ldexpl(1, 8 * f.width) : bits;
}

void encode(void *element, tensork_dtype dtype, long double number) {
    const format f = formats[dtype];
    uint64_t bits = number != 0;
    if (f.precision == FLT_MANT_DIG) {
        *(float *)element = (float)number;
        return;
    }
    if (f.precision == DBL_MANT_DIG) {
        *(double *)element = (double)number;
        return;
    }
    if (f.precision > 0) {
        bits = encode_half(number, f);
    } else if (dtype != TENSORK_BOOL) {
        const long double limit = ldexpl(1, 8 * f.width - f.is_signed);
        const long double whole =
            isnan(number) ? 0 : fminl(fmaxl(truncl(number), f.is_signed ? -limit : 0), limit - 1);
        bits = whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    }
    memcpy(element, &bits, (size_t)f.width);
}

static value read_value(const char *element, tensork_dtype dtype) {
    return make_value((double)decode(element, dtype),
                      is_complex(dtype) ? (double)decode(element + width_of(dtype) / 2, dtype) : 0);
}

static void write_value(char *element, tensork_dtype dtype, value v) {
    encode(element, dtype, creal(v));
    if (is_complex(dtype))
        encode(element + width_of(dtype) / 2, dtype, cimag(v));
}

value rounded(value v, tensork_dtype dtype) {
    char *element = allocate(16);
    write_value(element, dtype, v);
    v = read_value(element, dtype);
    free(element);
    return v;
}

/* ---- Elements ---- */

static int64_t offset_at(int32_t rank, const int64_t *dims, const int64_t *strides,
                         const shape *whole, int64_t position) {
    int64_t offset = 0;
    for (int32_t back = 1; back <= rank; back++) {
        const int64_t length = whole->dims[whole->rank - back];
        offset += dims[rank - back] > 1 ? position % length * strides[rank - back] : 0;
        position /= length;
    }
    return offset;
}

char *element_at(const tensork_tensor *x, shape whole, int64_t position) {
    return (char *)x->data +
           (x->offset + offset_at(x->rank, x->dims, x->strides, &whole, position)) *
               width_of(x->dtype);
}

int64_t broadcast_position(shape part, shape whole, int64_t position) {
    int64_t strides[TENSORK_MAX_RANK];
    for (int64_t axis = part.rank - 1, stride = 1; axis >= 0; stride *= part.dims[axis--])
        strides[axis] = stride;
    return offset_at(part.rank, part.dims, strides, &whole, position);
}

value get(const tensork_tensor *x, int64_t position) {
    return read_value(element_at(x, shape_of(x), position), x->dtype);
}

void set(const tensork_tensor *x, int64_t position, value v) {
    write_value(element_at(x, shape_of(x), position), x->dtype, v);
}

value *values_of(const tensork_tensor *x) {
    const int64_t count = count_of(shape_of(x));
    value *values = allocate((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = get(x, i);
    return values;
}

/* ---- Making tensors ---- */

void randomise(const tensork_tensor *x) {
    const double range = formats[x->dtype].precision ? 2 : 300;
    for (int64_t i = 0, count = count_of(shape_of(x)); i < count; i++)
        set(x, i,
            x->dtype == TENSORK_BOOL ? one_in(2)
                                     : make_value(range * random_real(), range * random_real()));
}

static tensork_tensor laid_out(tensork_dtype dtype, shape s, bool scatters) {
    tensork_tensor x = {.dtype = dtype, .rank = s.rank, .offset = GUARD_BYTES / width_of(dtype)};
    int32_t order[TENSORK_MAX_RANK];
    random_permutation(s.rank, order);
    const bool permutes = scatters && one_in(2);
    int64_t span = 1;
    for (int32_t i = s.rank - 1, gaps = scatters ? 2 : 0; i >= 0; i--) {
        const int32_t axis = permutes ? order[i] : i;
        if (gaps > 0 && one_in(4)) {
            span = one_in(2) ? 2 * span : span + random_between(1, 3);
            gaps--;
        }
        x.dims[axis] = s.dims[axis];
        x.strides[axis] = scatters && one_in(6) ? -span : span;
        x.offset += x.strides[axis] < 0 && s.dims[axis] > 0 ? (s.dims[axis] - 1) * span : 0;
        span *= s.dims[axis] > 0 ? s.dims[axis] : 1;
    }
    x.offset += scatters ? random_between(0, 3) : 0;
    x.nbytes = (span + 3) * width_of(dtype) + GUARD_BYTES + GUARD_BYTES;
    x.data = allocate((size_t)x.nbytes);
    memset(x.data, 0x3b, (size_t)x.nbytes); /* a modest number in every floating type */
    randomise(&x);
    x = tensork_adopt(NULL, &x, free, x.data);
    expect_ok(x.status);
    return x;
}

tensork_tensor dense_tensor(tensork_dtype dtype, shape s) {
    return laid_out(dtype, s, false);
}

tensork_tensor scattered_tensor(tensork_dtype dtype, shape s) {
    return laid_out(dtype, s, !one_in(3));
}

void vary_signs(const tensork_tensor *x) {
    const int64_t count = count_of(shape_of(x)), sign = random_between(-1, 1);
    for (int64_t i = 0; sign != 0 && i < count; i++)
        set(x, i, make_value((double)sign * fabs(creal(get(x, i))), cimag(get(x, i))));
    if (count > 0 && one_in(3))
        set(x, random_between(0, count - 1), 0);
}

void put_non_finite(const tensork_tensor *x) {
    const double kinds[] = {NAN, INFINITY, -INFINITY};
    const int64_t count = count_of(shape_of(x)), usual = random_between(0, 2);
    for (int64_t left = random_between(1, one_in(3) ? count + 1 : 3); count > 0 && left > 0;
         left--) {
        const int64_t position = random_between(0, count - 1);
        const double bad = kinds[left <= 2 && one_in(2) ? random_between(0, 2) : usual];
        const value old = get(x, position);
        set(x, position,
            is_complex(x->dtype) && one_in(2) ? make_value(creal(old), bad)
                                              : make_value(bad, cimag(old)));
    }
}

tensork_tensor tensor_of(tensork_dtype dtype, shape s, const value *values) {
    const tensork_tensor x = dense_tensor(dtype, s);
    for (int64_t i = 0; i < count_of(s); i++)
        set(&x, i, values[i]);
    return x;
}

void release_tensors(tensork_tensor *const *tensors) {
    for (; *tensors; tensors++)
        tensork_release(*tensors);
}

/* ---- Comparing ---- */

char *snapshot(const tensork_tensor *x) {
    return memcpy(allocate((size_t)x->nbytes), x->data, (size_t)x->nbytes);
}

void expect_unchanged(const tensork_tensor *x, char *before) {
    expect_close(memcmp(before, x->data, (size_t)x->nbytes) != 0, 0, 0);
    free(before);
}

void expect_only_elements_changed(const tensork_tensor *x, char *before) {
    const shape s = shape_of(x);
    for (int64_t i = 0, count = count_of(s); i < count; i++) {
        const char *element = element_at(x, s, i);
        memcpy(before + (element - (char *)x->data), element, (size_t)width_of(x->dtype));
    }
    expect_unchanged(x, before);
}

void check_values(const tensork_tensor *x, const value *expected, int64_t count, double tolerance,
                  const char *file, int line) {
    check_status(x->status, TENSORK_OK, "the tensor", file, line);
    check_close((double)count_of(shape_of(x)), (double)count, 0, file, line);
    for (int64_t i = 0; i < count; i++)
        check_close(get(x, i), expected[i], tolerance, file, line);
}

double inner_product(const tensork_tensor *x, const tensork_tensor *y) {
    long double sum = 0;
    for (int64_t i = 0, count = count_of(shape_of(x)); i < count; i++) {
        const value a = get(x, i), b = get(y, i);
        sum += (long double)creal(a) * creal(b) + (long double)cimag(a) * cimag(b);
    }
    return (double)sum;
}
