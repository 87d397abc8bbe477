/* The store for what a context has worked out for its recent calls; see call/request.h. It comes
 * with the context, so that no call has to allocate for it. It is emptied when it is full, when an
 * option changes, and when an FFT plan is dropped. */
#ifndef TK_CORE_MEMO_H
#define TK_CORE_MEMO_H

#include "os/common.h"

enum { TK_MEMO_BYTES = 63 * TK_KIB, TK_MEMO_BUCKET_BITS = 6 };

typedef struct tk_memos {
    struct tk_memo *buckets[1 << TK_MEMO_BUCKET_BITS];
    char *store;
    int64_t used;
} tk_memos;

static inline void tk_memos_forget(tk_memos *memos) {
    memset(memos->buckets, 0, sizeof memos->buckets);
    memos->used = 0;
}

#endif
