#include "io/npy_header.h"

#include "simd/dtype.h"

#include <stdio.h>

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

/* NumPy has no bfloat16, and saves that of ml_dtypes as two opaque bytes. */
static char letter_of(tensork_dtype dtype) {
    return (char)(dtype == TENSORK_BFLOAT16 ? 'V' : tk_kind_of(dtype));
}

int tk_npy_print(char text[TK_NPY_LONGEST_DICTIONARY], tensork_dtype dtype, int32_t rank,
                 const int64_t *dims) {
    const tk_shape_text shape = tk_show_shape(rank, dims);
    return snprintf(text, TK_NPY_LONGEST_DICTIONARY,
                    "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%.*s%s), }",
                    tk_width(dtype) == 1 ? '|' : native_order, letter_of(dtype),
                    (int)tk_width(dtype), (int)strlen(shape.text) - 2, shape.text + 1,
                    rank == 1 ? "," : "");
}

/* ---- Tokens ---- */

typedef struct parser {
    const tk_file *file;
    const char *start, *at, *end;
} parser;

typedef struct token {
    const char *text;
    size_t length;
} token;

static bool equals(token t, const char *text) {
    return t.length == strlen(text) && memcmp(t.text, text, t.length) == 0;
}

static bool is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c);
}

/* The next character that is not white space, or 0 at the end. */
static char peek(parser *p) {
    while (p->at < p->end && is_one_of(*p->at, " \t\n\r\f"))
        p->at++;
    return (char)(p->at < p->end ? *p->at : 0);
}

static bool accept(parser *p, const char *text) {
    (void)peek(p);
    const size_t length = strlen(text);
    const bool matches = (size_t)(p->end - p->at) >= length && memcmp(p->at, text, length) == 0;
    p->at += matches ? length : 0;
    return matches;
}

static tensork_status fail_expecting(const parser *p, const char *expected) {
    return TK_FAIL(TENSORK_ERR_FORMAT, p->file->function,
                   "'%s' has a malformed header: expected %s at byte %td of it", p->file->path,
                   expected, p->at - p->start);
}

static tensork_status read_string(parser *p, token *string) {
    (void)accept(p, "u"); /* Python 2's unicode prefix */
    const char quote = peek(p);
    const char *closing =
        is_one_of(quote, "'\"") ? memchr(p->at + 1, quote, (size_t)(p->end - p->at - 1)) : NULL;
    if (!closing)
        return fail_expecting(p, "a quoted string");
    *string = (token){p->at + 1, (size_t)(closing - p->at - 1)};
    p->at = closing + 1;
    return TENSORK_OK;
}

/* ---- Values ---- */

static tensork_status refuse_type(const parser *p, const char *what) {
    return TK_FAIL(TENSORK_ERR_FORMAT, p->file->function,
                   "'%s' holds %s, expected bool, integer, float or complex elements",
                   p->file->path, what);
}

static tensork_status refuse_type_code(const parser *p, token code) {
    switch (code.length > 0 ? code.text[0] : 0) {
    case 'O': return refuse_type(p, "pickled Python objects");
    case 'S':
    case 'a':
    case 'U': return refuse_type(p, "strings");
    case 'M':
    case 'm': return refuse_type(p, "datetime or timedelta values");
    default: break;
    }
    char name[40] = "the unsupported dtype '";
    size_t used = strlen(name);
    for (size_t i = 0; i < code.length && used < sizeof name - 2; i++)
        name[used++] = (char)(code.text[i] >= ' ' && code.text[i] <= '~' ? code.text[i] : '?');
    name[used] = '\'';
    return refuse_type(p, name);
}

/* NumPy's other names, old ones included. Those of C's types have this machine's sizes. */
static const struct {
    const char *names;
    char kind;
    int64_t width;
} aliases[] = {
    {"? bool_ bool8", 'b', 1},
    {"b byte", 'i', 1},
    {"B ubyte", 'u', 1},
    {"h short", 'i', sizeof(short)},
    {"H ushort", 'u', sizeof(short)},
    {"i intc", 'i', sizeof(int)},
    {"I uintc", 'u', sizeof(int)},
    {"l long", 'i', sizeof(long)},
    {"L ulong", 'u', sizeof(long)},
    {"q longlong", 'i', sizeof(long long)},
    {"Q ulonglong", 'u', sizeof(long long)},
    {"n p int int_ intp int0", 'i', sizeof(intptr_t)},
    {"N P uint uintp uint0", 'u', sizeof(intptr_t)},
    {"e half", 'f', 2},
    {"f single", 'f', 4},
    {"d double float float_", 'f', 8},
    {"F csingle singlecomplex", 'c', 8},
    {"D cdouble complex complex_ cfloat", 'c', 16},
};

static bool is_listed(token name, const char *names) {
    for (size_t length = 0; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (length == name.length && memcmp(names, name.text, length) == 0)
            return true;
    }
    return false;
}

/* A code is a name, or a letter for the kind and then the width in bytes. Gives 0 if it is none. */
static tensork_dtype dtype_named(token code) {
    char kind = (char)(code.length > 0 ? code.text[0] : 0);
    int64_t width = 0;
    for (size_t i = 1; i < code.length; i++)
        width = is_one_of(code.text[i], "0123456789")
                    ? tk_size_add(tk_size_mul(width, 10), code.text[i] - '0')
                    : INT64_MAX;
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++) {
        if (is_listed(code, aliases[i].names)) {
            kind = aliases[i].kind;
            width = aliases[i].width;
        }
    }
    for (tensork_dtype dtype = TENSORK_BOOL; tk_dtype_is_known(dtype); dtype++)
        if ((kind == letter_of(dtype) && width == tk_width(dtype)) ||
            equals(code, tensork_dtype_name(dtype)))
            return dtype;
    return 0;
}

static tensork_status read_descr(parser *p, tk_npy_header *header) {
    if (is_one_of(peek(p), "[({"))
        return refuse_type(p, "a structured dtype");
    token code;
    TK_TRY(read_string(p, &code));
    if (code.length > 0 && is_one_of(code.text[0], "<>=|")) {
        header->is_swapped = is_one_of(code.text[0], "<>") && code.text[0] != native_order;
        code = (token){code.text + 1, code.length - 1};
    }
    header->dtype = dtype_named(code);
    return header->dtype ? TENSORK_OK : refuse_type_code(p, code);
}

static tensork_status read_order(parser *p, tk_npy_header *header) {
    header->is_fortran = accept(p, "True");
    return header->is_fortran || accept(p, "False") ? TENSORK_OK
                                                    : fail_expecting(p, "True or False");
}

/* A length beyond int64 is kept as INT64_MAX, which no file can hold. */
static tensork_status read_length(parser *p, int64_t *length) {
    if (!is_one_of(peek(p), "0123456789"))
        return fail_expecting(p, "a length of 0 or more");
    for (*length = 0; p->at < p->end && is_one_of(*p->at, "0123456789"); p->at++)
        *length = tk_size_add(tk_size_mul(*length, 10), *p->at - '0');
    (void)accept(p, "L"); /* Python 2's long suffix */
    return TENSORK_OK;
}

static tensork_status read_shape(parser *p, tk_npy_header *header) {
    if (!accept(p, "("))
        return fail_expecting(p, "a tuple of lengths");
    for (header->rank = 0; !accept(p, ")");) {
        int64_t length = 0;
        TK_TRY(read_length(p, &length));
        if (header->rank == TENSORK_MAX_RANK)
            return TK_FAIL(TENSORK_ERR_LIMIT, p->file->function, "'%s' has more than %d axes",
                           p->file->path, TENSORK_MAX_RANK);
        header->dims[header->rank++] = length;
        if (!accept(p, ",") && (peek(p) != ')' || header->rank == 1))
            return fail_expecting(p, "',' after a length");
    }
    return TENSORK_OK;
}

/* ---- The dictionary ---- */

static tensork_status read_entry(parser *p, tk_npy_header *header, unsigned *seen) {
    static const struct {
        const char *key;
        tensork_status (*read)(parser *, tk_npy_header *);
    } entries[] = {{"descr", read_descr}, {"fortran_order", read_order}, {"shape", read_shape}};
    token key;
    TK_TRY(read_string(p, &key));
    for (unsigned i = 0; i < 3; i++) {
        if (equals(key, entries[i].key) && !(*seen >> i & 1)) {
            *seen |= 1U << i;
            return accept(p, ":") ? entries[i].read(p, header) : fail_expecting(p, "':'");
        }
    }
    return fail_expecting(p, "the keys descr, fortran_order and shape, once each,");
}

tensork_status tk_npy_parse(const tk_file *file, const char *text, int64_t length,
                            tk_npy_header *header) {
    parser p = {file, text, text, text + length};
    *header = (tk_npy_header){0};
    unsigned seen = 0;
    if (!accept(&p, "{"))
        return fail_expecting(&p, "'{'");
    while (!accept(&p, "}")) {
        TK_TRY(read_entry(&p, header, &seen));
        if (!accept(&p, ",") && peek(&p) != '}')
            return fail_expecting(&p, "',' or '}'");
    }
    if (seen != 7)
        return fail_expecting(&p, "all of descr, fortran_order and shape");
    (void)peek(&p);
    return p.at == p.end ? TENSORK_OK : fail_expecting(&p, "only padding");
}
