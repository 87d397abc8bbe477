#include "compat/wisdom.h"

#include "compat/foreign.h"
#include "core/fnv.h"
#include "core/text.h"
#include "os/system.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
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
    struct entry *_Atomic next;
    struct entry *next_in_bucket;
    char text[];
} entry;

/* What finds an entry quickly. It can always be made again from the list of entries. */
typedef struct entry_index {
    entry **buckets; /* NULL if there is no index */
    size_t bucket_count;
    size_t entry_count;
    entry *_Atomic *end_of_list;
} entry_index;

/* It is used under the planning lock. But another thread may fork at any moment, so the header and
 * the list change only by single stores that leave them whole. */
typedef struct wisdom {
    entry *_Atomic header; /* FFTW's, or NULL */
    entry *_Atomic first;
    bool has_had_fftws_entries;
    entry_index index;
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

static bool is_our_entry(const entry *e) {
    return strstr(e->text, our_ending);
}

static entry **slot_of(const entry_index *index, const char *text) {
    entry **slot = &index->buckets[tk_fnv1a(text, strlen(text)) % index->bucket_count];
    while (*slot && strcmp((*slot)->text, text) != 0)
        slot = &(*slot)->next_in_bucket;
    return slot;
}

static void add_to_index(entry_index *index, entry *e) {
    e->next_in_bucket = NULL;
    *slot_of(index, e->text) = e;
    index->entry_count++;
    index->end_of_list = &e->next;
}

static void index_again(wisdom *w) {
    memset((void *)w->index.buckets, 0, w->index.bucket_count * sizeof(entry *));
    w->index.entry_count = 0;
    w->index.end_of_list = &w->first;
    for (entry *e = w->first; e; e = e->next)
        add_to_index(&w->index, e);
}

/* Makes sure of an index that has room for `more` entries. */
static bool make_room(wisdom *w, size_t more) {
    if (w->index.entry_count + more < w->index.bucket_count)
        return true;
    size_t count = FEWEST_BUCKETS + 2 * more;
    for (const entry *e = w->first; e; e = e->next)
        count += 2;
    entry **buckets = (entry **)calloc(count, sizeof(entry *));
    if (!buckets)
        return false;
    free((void *)w->index.buckets);
    w->index = (entry_index){buckets, .bucket_count = count};
    index_again(w);
    return true;
}

/* Takes over a list of entries. It frees those that it has, or that are FFTW's and not wanted. */
static void take(wisdom *w, entry *list, bool only_ours) {
    for (entry *e = list, *next = NULL; e; e = next) {
        next = atomic_exchange(&e->next, NULL);
        w->has_had_fftws_entries |= !is_our_entry(e);
        if (*slot_of(&w->index, e->text) || (only_ours && !is_our_entry(e))) {
            free(e);
        } else {
            *w->index.end_of_list = e;
            add_to_index(&w->index, e);
        }
    }
}

/* FFTW's entries mean something only under the header of the build that wrote them. */
static void change_header(wisdom *w, entry *header) {
    for (entry *_Atomic *link = &w->first; *link;) {
        if (is_our_entry(*link))
            link = &(*link)->next;
        else
            free(atomic_exchange(link, (*link)->next));
    }
    free(atomic_exchange(&w->header, header));
    index_again(w);
}

void tk_compat_forget(bool is_double) {
    wisdom *w = &wisdoms[is_double];
    tk_lock_planning();
    free_entries(atomic_exchange(&w->first, NULL));
    free(atomic_exchange(&w->header, NULL));
    free((void *)w->index.buckets);
    w->index = (entry_index){0};
    w->has_had_fftws_entries = false;
    tk_unlock_planning();
}

void tk_compat_recover_wisdom(void) {
    wisdoms[0].index = wisdoms[1].index = (entry_index){0};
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
    tk_lock_planning();
    entry *e = make_room(w, 1) ? new_entry(l.text) : NULL;
    const bool is_kept = e;
    take(w, e, false);
    tk_unlock_planning();
    return is_kept;
}

bool tk_compat_recalls(const tk_compat_problem *problem, bool is_in_place) {
    wisdom *w = &wisdoms[problem->transform.is_double];
    const line l = entry_for(problem, is_in_place);
    tk_lock_planning();
    const bool is_known =
        w->has_had_fftws_entries || (make_room(w, 0) && *slot_of(&w->index, l.text));
    tk_unlock_planning();
    return is_known;
}

/* ---- Reading ---- */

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
static bool read_entries(reader *r, int end, entry *_Atomic *next, size_t *count) {
    for (; end == '('; next = &(*next)->next, ++*count) {
        const bool is_whole = read_line(r) == ')' && r->words == ENTRY_WORDS;
        entry *read = is_whole ? new_entry(r->line.text) : NULL;
        if (!read)
            return false;
        *next = read;
        end = read_line(r);
        if (r->words > 0)
            return false;
    }
    return end == ')';
}

static bool has_header(const wisdom *w, const char *text) {
    return w->header && strcmp(w->header->text, text) == 0;
}

/* It takes over the entries, unless it fails for lack of memory. */
static bool merge(wisdom *w, const char *header, entry *entries, size_t count,
                  tk_compat_source source) {
    if (!make_room(w, count))
        return false;
    if (!is_our_header(header) && !has_header(w, header) &&
        (source == TK_COMPAT_FROM_PROGRAM || !w->header)) {
        entry *kept = new_entry(header);
        if (!kept)
            return false;
        change_header(w, kept);
    }
    take(w, entries, !has_header(w, header));
    return true;
}

static bool read_wisdom(bool is_double, reader r, tk_compat_source source) {
    if (read_line(&r) != '(' || r.words > 0)
        return false;
    const int end = read_line(&r);
    const line header = r.line;
    entry *_Atomic entries = NULL;
    size_t count = 0;
    bool is_taken = is_header(header.text, is_double) && read_entries(&r, end, &entries, &count);
    if (is_taken) {
        tk_lock_planning();
        is_taken = merge(&wisdoms[is_double], header.text, entries, count, source);
        tk_unlock_planning();
    }
    if (!is_taken)
        free_entries(entries); /* NOLINT(*.Malloc): the analyser does not follow atomic links */
    return is_taken;
}

static int read_from_text(void *position) {
    const char **at = (const char **)position;
    return **at ? (unsigned char)*(*at)++ : EOF;
}

/* ---- Writing ---- */

static void print_wisdom(bool is_double, tk_text *text) {
    const wisdom *w = &wisdoms[is_double];
    if (w->header)
        tk_print(text, "(%s\n", w->header->text);
    else
        tk_print(text, "(%s%s\n", our_name, tag_of(is_double));
    for (const entry *e = w->first; e; e = e->next)
        tk_print(text, "  (%s)\n", e->text);
    tk_print(text, ")\n");
}

static char *write_wisdom(bool is_double) {
    tk_lock_planning();
    tk_text text = tk_start_text(NULL, 0);
    print_wisdom(is_double, &text);
    text = tk_start_text(malloc(text.length + 1), text.length + 1);
    print_wisdom(is_double, &text);
    tk_unlock_planning();
    return text.buffer;
}

/* ---- Sharing with the FFTW that plans for its MPI library ---- */

/* Returns false if FFTW declines wisdom of its own kind, as it does that of another build. The
 * program then knows not to count on it. */
static bool give_to_mpi(bool is_double) {
    int (*import)(int (*)(void *), void *) =
        (int (*)(int (*)(void *), void *))tk_compat_find_for_mpi(
            is_double, is_double ? "fftw_import_wisdom" : "fftwf_import_wisdom");
    if (!import)
        return true;
    char *text = write_wisdom(is_double);
    const bool is_accepted =
        text && (is_our_header(text + 1) || import(read_from_text, (void *)&(const char *){text}));
    free(text);
    return is_accepted;
}

static void take_from_mpi(bool is_double) {
    char *(*export)(void) = (char *(*)(void))tk_compat_find_for_mpi(
        is_double, is_double ? "fftw_export_wisdom_to_string" : "fftwf_export_wisdom_to_string");
    char *text = export ? export() : NULL;
    if (text)
        (void)read_wisdom(is_double,
                          (reader){read_from_text, .data = (void *)&(const char *){text}},
                          TK_COMPAT_FROM_PROGRAM);
    free(text);
}

/* ---- Importing and exporting ---- */

bool tk_compat_import(bool is_double, int (*read_char)(void *), void *data,
                      tk_compat_source source) {
    return read_wisdom(is_double, (reader){read_char, .data = data}, source) &&
           give_to_mpi(is_double);
}

bool tk_compat_import_text(bool is_double, const char *text) {
    return tk_compat_import(is_double, read_from_text, (void *)&text, TK_COMPAT_FROM_PROGRAM);
}

char *tk_compat_export(bool is_double) {
    take_from_mpi(is_double);
    return write_wisdom(is_double);
}
