/* What a context has worked out for its recent calls, so that a repeated call only looks it up.
 *
 * A memo holds no address of an operand, and its key must hold everything else that it relied on.
 * All memos share one block, which is emptied when it is full, or when an option changes. */
#ifndef TK_CORE_MEMO_H
#define TK_CORE_MEMO_H

#include "core/context.h"

enum { TK_KEY_WORDS = 8 * TENSORK_MAX_RANK, TK_LARGEST_MEMO = 100 * TK_KIB };

typedef struct tk_key {
    int64_t count;
    int64_t words[TK_KEY_WORDS];
} tk_key;

static inline void tk_key_add(tk_key *key, int64_t word) {
    assert(key->count < TK_KEY_WORDS);
    key->words[key->count++] = word;
}

/* NULL if there is none. */
void *tk_memo_find(const tensork_context *ctx, const tk_key *key);

/* Room for a new memo, or NULL with the failure recorded. It may take the place of all the others.
 * Once it has been filled in, tk_memo_keep lets it be found. */
void *tk_memo_begin(tensork_context *ctx, const tk_key *key, int64_t bytes);
void tk_memo_keep(tensork_context *ctx, const tk_key *key, void *memo);

void tk_memos_forget(tensork_context *ctx);
void tk_memos_free(tensork_context *ctx);

#endif
