#include "core/memo.h"

enum { STORE_BYTES = 104 * TK_KIB, PLACE_BITS = 6 };

/* The words of its key come just before each entry, and the memo just after. */
typedef struct entry {
    struct entry *next;
    int64_t key_count;
} entry;

typedef struct tk_memos {
    entry *places[1 << PLACE_BITS];
    int64_t used; /* of the block that this begins */
} tk_memos;

_Static_assert(sizeof(tk_memos) + sizeof(tk_key) + sizeof(entry) + TK_LARGEST_MEMO <= STORE_BYTES,
               "any memo must fit");

static uint64_t place_of(const tk_key *key) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < key->count; i++)
        hash = hash * 9 + (uint64_t)key->words[i];
    return hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS);
}

static size_t bytes_of(const tk_key *key) {
    return (size_t)key->count * sizeof *key->words;
}

void *tk_memo_find(const tensork_context *ctx, const tk_key *key) {
    for (entry *e = ctx->memos ? ctx->memos->places[place_of(key)] : NULL; e; e = e->next)
        if (e->key_count == key->count &&
            memcmp((char *)e - bytes_of(key), key->words, bytes_of(key)) == 0)
            return e + 1;
    return NULL;
}

void *tk_memo_begin(tensork_context *ctx, const tk_key *key, int64_t bytes) {
    assert(bytes <= TK_LARGEST_MEMO);
    const int64_t needed = tk_whole_lines((int64_t)(bytes_of(key) + sizeof(entry)) + bytes);
    if (!ctx->memos) {
        ctx->memos = tk_allocate(&ctx->allocator, ctx->function, STORE_BYTES);
        if (!ctx->memos)
            return NULL;
        tk_memos_forget(ctx);
    }
    if (ctx->memos->used + needed > STORE_BYTES)
        tk_memos_forget(ctx);
    char *words = (char *)ctx->memos + ctx->memos->used;
    ctx->memos->used += needed;
    memcpy(words, key->words, bytes_of(key));
    return words + bytes_of(key) + sizeof(entry);
}

void tk_memo_keep(tensork_context *ctx, const tk_key *key, void *memo) {
    entry *e = (entry *)memo - 1, **place = &ctx->memos->places[place_of(key)];
    *e = (entry){*place, key->count};
    *place = e;
}

void tk_memos_forget(tensork_context *ctx) {
    if (ctx->memos)
        *ctx->memos = (tk_memos){.used = sizeof(tk_memos)};
}

void tk_memos_free(tensork_context *ctx) {
    tk_deallocate(&ctx->allocator, ctx->memos, STORE_BYTES);
    ctx->memos = NULL;
}
