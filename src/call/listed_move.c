/* A copy of a few elements, by a list of where each goes. No loop over axes can start as quickly.
 */
#include "call/call.h"

typedef struct listed_move {
    tk_action action;
    tk_location dst, src;
    int64_t count, width;
    int64_t offsets[TK_MOST_LISTED][2]; /* last, so that only those in use are kept */
} listed_move;

TK_INLINE void copy_listed(const listed_move *self, char *dst, const char *src, size_t width) {
    for (const int64_t(*at)[2] = self->offsets, (*end)[2] = at + self->count; at < end; at++)
        memcpy(dst + (*at)[TK_DST], src + (*at)[TK_SRC], width);
}

static tensork_status run_listed(const tk_action *action, const tk_bindings *bindings) {
    const listed_move *self = (const listed_move *)action;
    char *dst = tk_address(bindings, self->dst), *src = tk_address(bindings, self->src);
    switch (self->width) {
    case 1: copy_listed(self, dst, src, 1); break;
    case 2: copy_listed(self, dst, src, 2); break;
    case 4: copy_listed(self, dst, src, 4); break;
    case 8: copy_listed(self, dst, src, 8); break;
    default: copy_listed(self, dst, src, 16);
    }
    return TENSORK_OK;
}

static void describe_listed(const tk_action *action, tk_text *text) {
    tk_print(text, "copy of %d pieces, from a list", (int)((const listed_move *)action)->count);
}

tensork_status tk_add_listed_move(tk_call *call, const tk_array *dst, const tk_array *src) {
    listed_move move = {{.run = run_listed, .describe = describe_listed},
                        dst->first,
                        src->first,
                        .width = tk_width(dst->dtype)};
    tk_nest nest;
    tk_nest_init(&nest, dst->rank, dst->dims, 2, (const tk_array *[]){dst, src});
    tk_nest_simplify(&nest, TK_DST);
    /* Adjacent elements go together, in pieces of up to 16 bytes. */
    tk_axis *row = &nest.axes[0];
    while (nest.rank > 0 && move.width < 16 && row->length % 2 == 0 &&
           row->step[TK_DST] == move.width && row->step[TK_SRC] == move.width) {
        move.width *= 2;
        *row = (tk_axis){row->length / 2, {move.width, move.width}};
    }
    tk_cursor at;
    tk_cursor_start(&at, &nest, 0, 0);
    do {
        for (int side = TK_DST; side <= TK_SRC; side++)
            move.offsets[move.count][side] = nest.origin[side] + at.offset[side];
        move.count++;
    } while (tk_cursor_next(&at));
    return tk_add_action(call, &move.action, (char *)(move.offsets + move.count) - (char *)&move);
}
