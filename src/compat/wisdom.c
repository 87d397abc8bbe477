#include "compat/wisdom.h"

#include "compat/lock.h"
#include "core/file.h"
#include "core/fnv.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_LINE = 255, ENTRY_WORDS = 9, FEWEST_BUCKETS = 64 };

/* Our entries end with "tens" in ASCII, and the version of their format. */
static const char our_ending[] = " #x74656e73 #x00000001";
static const char our_name[] = "tensork-1";

/* The words between a pair of parentheses, with one space between each two. */
typedef struct line {
    char text[LONGEST_LINE + 1];
} line;

typedef struct entry {
    struct entry *next, *next_in_bucket;
    char text[];
} entry;

typedef struct wisdom {
    atomic_bool is_locked;
    line header; /* of FFTW's, or empty */
    entry *first, *last, **buckets;
    size_t count, bucket_count;
} wisdom;

static wisdom wisdoms[2];

/* ---- The set of entries, which keeps their order ---- */

static entry *new_entry(const char *text) {
    const size_t size = strlen(text) + 1;
    entry *e = calloc(1, sizeof *e + size);
    if (e)
        memcpy(e->text, text, size);
    return e;
}

static void free_entries(entry *e) {
    for (entry *next = NULL; e; e = next) {
        next = e->next;
        free(e);
    }
}

static entry **slot_of(const wisdom *w, const char *text) {
    entry **slot = &w->buckets[tk_fnv1a(text, strlen(text)) % w->bucket_count];
    while (*slot && strcmp((*slot)->text, text) != 0)
        slot = &(*slot)->next_in_bucket;
    return slot;
}

/* It takes a list of entries, and frees those that it has, or that are FFTW's and not wanted. */
static void take(wisdom *w, entry *list, bool only_ours) {
    for (entry *e = list, *next = NULL; e; e = next) {
        next = e->next;
        e->next = e->next_in_bucket = NULL;
        entry **slot = slot_of(w, e->text);
        if (*slot || (only_ours && !strstr(e->text, our_ending))) {
            free(e);
            continue;
        }
        *slot = *(w->last ? &w->last->next : &w->first) = e;
        w->last = e;
        w->count++;
    }
}

static void take_again(wisdom *w, bool only_ours) {
    entry *all = w->first;
    memset((void *)w->buckets, 0, w->bucket_count * sizeof(entry *));
    w->first = w->last = NULL;
    w->count = 0;
    take(w, all, only_ours);
}

static bool make_room(wisdom *w, size_t more) {
    if (w->count + more < w->bucket_count)
        return true;
    const size_t count = FEWEST_BUCKETS + 2 * (w->count + more);
    entry **buckets = (entry **)calloc(count, sizeof(entry *));
    if (!buckets)
        return false;
    free((void *)w->buckets);
    w->buckets = buckets;
    w->bucket_count = count;
    take_again(w, false);
    return true;
}

void tk_compat_forget(bool is_double) {
    wisdom *w = &wisdoms[is_double];
    tk_compat_lock(&w->is_locked);
    free_entries(w->first);
    free((void *)w->buckets);
    w->first = w->last = NULL;
    w->buckets = NULL;
    w->count = w->bucket_count = 0;
    w->header.text[0] = '\0';
    tk_compat_unlock(&w->is_locked);
}

/* ---- Our entries ---- */

/* The 64-bit FNV-1a hash, of each number's bytes from the lowest. */
static uint64_t hash_in(uint64_t hash, int64_t number) {
    for (int shift = 0; shift < 64; shift += 8)
        hash = (hash ^ ((uint64_t)number >> shift & 0xff)) * UINT64_C(0x100000001b3);
    return hash;
}

/* To FFTW, this says that planning timed out for a problem that no program has. FFTW writes it
 * back letter for letter. */
static line entry_for(const tk_compat_problem *p, bool is_in_place) {
    const int64_t facts[] = {p->transform.kind,     p->transform.is_inverse,
                             p->transform.is_split, is_in_place,
                             p->is_empty,           p->batch_rank};
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < sizeof facts / sizeof facts[0]; i++)
        hash = hash_in(hash, facts[i]);
    for (const tk_compat_axis *a = p->axes; a < p->axes + p->rank; a++)
        hash = hash_in(hash_in(hash_in(hash_in(hash, a->length), a->strides[0]), a->strides[1]),
                       a->r2r_kind);
    line l;
    (void)snprintf(l.text, sizeof l.text, "TIMEOUT 0 #x0 #x0 #x0 #x%08" PRIx32 " #x%08" PRIx32 "%s",
                   (uint32_t)(hash >> 32), (uint32_t)hash, our_ending);
    return l;
}

bool tk_compat_remember(const tk_compat_problem *problem, bool is_in_place) {
    wisdom *w = &wisdoms[problem->transform.is_double];
    const line l = entry_for(problem, is_in_place);
    tk_compat_lock(&w->is_locked);
    entry *e = make_room(w, 1) ? new_entry(l.text) : NULL;
    const bool is_kept = e;
    take(w, e, false);
    tk_compat_unlock(&w->is_locked);
    return is_kept;
}

bool tk_compat_recalls(const tk_compat_problem *problem, bool is_in_place) {
    wisdom *w = &wisdoms[problem->transform.is_double];
    const line l = entry_for(problem, is_in_place);
    tk_compat_lock(&w->is_locked);
    const bool is_known = w->count > 0 && *slot_of(w, l.text);
    tk_compat_unlock(&w->is_locked);
    return is_known;
}

/* ---- Importing ---- */

typedef struct reader {
    int (*read_char)(void *);
    void *data;
    line line;
    int words;
} reader;

/* Reads words up to a parenthesis, which it returns, or else gives EOF. */
static int read_line(reader *r) {
    size_t length = 0;
    r->words = 0;
    for (bool is_in_word = false;;) {
        const int c = r->read_char(r->data);
        r->line.text[length] = '\0';
        if (c == '(' || c == ')')
            return c;
        const bool is_space = c == ' ' || (c >= '\t' && c <= '\r');
        if (!is_space && (c < ' ' || c > '~' || length + 2 > LONGEST_LINE))
            return EOF;
        if (!is_space && !is_in_word && r->words++ > 0)
            r->line.text[length++] = ' ';
        if (!is_space)
            r->line.text[length++] = (char)c;
        is_in_word = !is_space;
    }
}

static const char *tag_of(bool is_double) {
    return is_double ? " fftw_wisdom" : " fftwf_wisdom";
}

static bool is_our_header(const char *text) {
    return strncmp(text, our_name, strlen(our_name)) == 0 && text[strlen(our_name)] == ' ';
}

static bool is_header(const char *text, bool is_double) {
    const char *tag = strstr(text, tag_of(is_double));
    return tag && tag == strchr(text, ' ') &&
           (strncmp(text, "fftw-", 5) == 0 || is_our_header(text));
}

/* `end` is what ended the header. The entries are listed even if it fails. */
static bool read_entries(reader *r, int end, entry **next, size_t *count) {
    for (; end == '('; next = &(*next)->next, ++*count) {
        if (read_line(r) != ')' || r->words != ENTRY_WORDS || !(*next = new_entry(r->line.text)))
            return false;
        end = read_line(r);
        if (r->words > 0)
            return false;
    }
    return end == ')';
}

bool tk_compat_import(bool is_double, int (*read_char)(void *), void *data,
                      tk_compat_source source) {
    reader r = {read_char, .data = data};
    if (read_line(&r) != '(' || r.words > 0)
        return false;
    const int end = read_line(&r);
    const line header = r.line;
    entry *entries = NULL;
    size_t count = 0;
    bool is_taken = is_header(header.text, is_double) && read_entries(&r, end, &entries, &count);

    wisdom *w = &wisdoms[is_double];
    tk_compat_lock(&w->is_locked);
    is_taken = is_taken && make_room(w, count);
    if (is_taken) {
        if (!is_our_header(header.text) && strcmp(header.text, w->header.text) != 0 &&
            (source == TK_COMPAT_FROM_PROGRAM || !w->header.text[0])) {
            take_again(w, true);
            w->header = header;
        }
        take(w, entries, strcmp(header.text, w->header.text) != 0);
    } else {
        free_entries(entries);
    }
    tk_compat_unlock(&w->is_locked);
    return is_taken;
}

/* ---- Exporting ---- */

static void print_wisdom(bool is_double, tk_text *text) {
    const wisdom *w = &wisdoms[is_double];
    if (w->header.text[0])
        tk_print(text, "(%s\n", w->header.text);
    else
        tk_print(text, "(%s%s\n", our_name, tag_of(is_double));
    for (const entry *e = w->first; e; e = e->next)
        tk_print(text, "  (%s)\n", e->text);
    tk_print(text, ")\n");
}

char *tk_compat_export(bool is_double) {
    tk_compat_lock(&wisdoms[is_double].is_locked);
    tk_text text = tk_start_text(NULL, 0);
    print_wisdom(is_double, &text);
    text = tk_start_text(malloc(text.length + 1), text.length + 1);
    print_wisdom(is_double, &text);
    tk_compat_unlock(&wisdoms[is_double].is_locked);
    return text.buffer;
}

static tensork_status write_text(const tk_file *file, void *text) {
    return tk_file_write(file, text, (int64_t)strlen(text));
}

bool tk_compat_save(bool is_double, const char *path) {
    char *text = tk_compat_export(is_double);
    const bool is_saved = text && tk_file_save(__func__, path, write_text, text) == TENSORK_OK;
    free(text);
    return is_saved;
}
