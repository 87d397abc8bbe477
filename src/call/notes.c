#include "call/notes.h"

#include "core/holder.h"

static tensork_holder *holder_of(const tk_noted_operand *operand) {
    void *holder = NULL;
    if (operand->axes)
        memcpy((void *)&holder, operand->fields + offsetof(tensork_tensor, holder), sizeof holder);
    return holder;
}

static void note_operand(tk_notes *notes, tk_note *note, const tk_call *call, int32_t index,
                         int64_t *axes) {
    tensork_tensor x = *call->tensors[index];
    if (call->kernel->operands->list[index].role == TK_NUMBER)
        x.data = memcpy(note->numbers, x.data, (size_t)x.nbytes);
    if (call->extents[index].temporary)
        tk_temporary_with(notes, call->extents[index].temporary)->last_user = note;
    tk_retain_holder(x.holder);
    memcpy(note->operands[index].fields, &x, sizeof note->operands->fields);
    memcpy(axes, x.dims, (size_t)x.rank * sizeof *axes);
    memcpy(axes + x.rank, x.strides, (size_t)x.rank * sizeof *axes);
    note->operands[index].axes = axes;
}

/* A note is one piece of the arena: the struct, the operands, their axes, and the arguments. */
tensork_status tk_note_call(tk_notes *notes, const tk_call *call, const double *scalars) {
    const tk_kernel *kernel = call->kernel;
    const int64_t axes_at = tk_aligned_size(
        (int64_t)(sizeof(tk_note) + (size_t)call->count * sizeof(tk_noted_operand)));
    int64_t bytes = axes_at + (int64_t)kernel->argument_bytes;
    for (int32_t i = 0; i < call->count; i++)
        bytes += call->tensors[i] ? call->tensors[i]->rank * (int64_t)sizeof(int64_t[2]) : 0;
    tk_note *note = tk_arena_take(&notes->arena, call->function, bytes);
    if (!note)
        return TENSORK_ERR_MEMORY;
    *note = (tk_note){.position = notes->last ? notes->last->position + 1 : 0, .kernel = kernel};
    if (call->candidate)
        note->candidate = *call->candidate;
    for (int32_t i = 0; i < kernel->scalar_count; i++)
        note->numbers[i] = scalars[i];
    int64_t *axes = (int64_t *)((char *)note + axes_at);
    for (int32_t i = 0; i < call->count; i++) {
        note->operands[i].axes = NULL;
        if (!call->tensors[i])
            continue;
        note_operand(notes, note, call, i, axes);
        axes += 2 * call->tensors[i]->rank;
    }
    if (call->arguments)
        note->arguments = memcpy(axes, call->arguments, kernel->argument_bytes);
    *(notes->last ? &notes->last->next : &notes->first) = note;
    notes->last = note;
    notes->operand_count += call->count;
    return TENSORK_OK;
}

const tensork_tensor *const *tk_recall(const tk_note *note, tk_recalled *recalled) {
    for (int32_t i = 0; i < note->kernel->operands->count; i++) {
        const tk_noted_operand *operand = &note->operands[i];
        tensork_tensor *x = &recalled->tensors[i];
        recalled->pointers[i] = operand->axes ? x : NULL;
        if (!operand->axes)
            continue;
        *x = (tensork_tensor){0};
        memcpy(x, operand->fields, sizeof operand->fields);
        memcpy(x->dims, operand->axes, (size_t)x->rank * sizeof *x->dims);
        memcpy(x->strides, operand->axes + x->rank, (size_t)x->rank * sizeof *x->dims);
    }
    return recalled->pointers;
}

int32_t tk_note_temporary(tk_notes *notes, const char *function, int64_t bytes) {
    if (notes->temporary_count == notes->temporary_capacity) {
        const int64_t capacity = 2 * (int64_t)notes->temporary_capacity + 8;
        const int64_t table_bytes =
            capacity > INT32_MAX ? INT64_MAX : capacity * (int64_t)sizeof(tk_temporary);
        tk_temporary *table = tk_arena_take(&notes->arena, function, table_bytes);
        if (!table)
            return 0;
        for (int32_t i = 0; i < notes->temporary_count; i++)
            table[i] = notes->temporaries[i];
        notes->temporaries = table;
        notes->temporary_capacity = (int32_t)capacity;
    }
    notes->temporaries[notes->temporary_count++] = (tk_temporary){.bytes = bytes};
    return notes->temporary_count;
}

void tk_free_notes(const tk_notes *notes) {
    for (const tk_note *note = notes->first; note; note = note->next)
        for (int32_t i = 0; i < note->kernel->operands->count; i++)
            tk_release_holder(holder_of(&note->operands[i]));
    tk_arena_free(notes->arena);
}
