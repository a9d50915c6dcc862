// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The hooks for values that may wait for a read: in a frame's cells, and in memory. */
#include "speculation/queue.h"

void cody_cell_set(struct cody_frame *frame, unsigned cell, uint64_t value)
{
    frame->cells[cell].value = value;
    frame->cells[cell].length = 0;
}

void cody_cell_copy(struct cody_frame *frame, unsigned cell, unsigned from)
{
    frame->cells[cell] = frame->cells[from];
}

uint64_t cody_cell_need(struct cody_frame *frame, unsigned cell)
{
    if (frame->cells[cell].length)
        cody_queue_commit(frame->queue, false);
    return frame->cells[cell].value;
}

static void write_operand(struct cody_writer *writer, const struct cody_cell *cell)
{
    if (cell->length) {
        cody_write_bytes(writer, cell->code, cell->length);
    } else {
        cody_write_fixed(writer, CODY_EXPR_CONSTANT, 1);
        cody_write_varint(writer, cell->value);
    }
}

static void apply(struct cody_queue *queue, struct cody_cell *left, enum cody_expr_op op,
                  const struct cody_cell *right)
{
    if (left->length || right->length) {
        struct cody_cell result = {0};
        struct cody_writer writer = {.data = result.code, .capacity = sizeof(result.code)};

        write_operand(&writer, left);
        write_operand(&writer, right);
        cody_write_fixed(&writer, op, 1);
        if (cody_writer_fits(&writer)) {
            result.length = (uint8_t)writer.used;
            *left = result;
            return;
        }
        cody_queue_commit(queue, false); /* which makes numbers of both */
    }
    left->value = cody_expr_apply(op, left->value, right->value);
}

void cody_cell_apply(struct cody_frame *frame, unsigned cell, enum cody_expr_op op)
{
    apply(frame->queue, &frame->cells[cell], op, &frame->cells[cell + 1]);
}

void cody_cell_convert(struct cody_frame *frame, unsigned cell, unsigned bits, bool is_signed)
{
    const struct cody_cell spare_bits = {.value = 64 - bits};
    const struct cody_cell mask = {.value = ~0ull >> spare_bits.value};

    if (is_signed) {
        apply(frame->queue, &frame->cells[cell], CODY_EXPR_SHIFT_LEFT, &spare_bits);
        apply(frame->queue, &frame->cells[cell], CODY_EXPR_SHIFT_RIGHT_SIGNED, &spare_bits);
    } else {
        apply(frame->queue, &frame->cells[cell], CODY_EXPR_AND, &mask);
    }
}

/* Stores never overlap each other, so one that covers exactly this memory is the only one in it. */
static struct cody_store *exact_store(struct cody_queue *queue, const void *address, size_t size)
{
    for (unsigned i = 0; i < queue->store_count; i++)
        if (queue->stores[i].address == address && queue->stores[i].size == size)
            return &queue->stores[i];
    return NULL;
}

void *cody_settle(struct cody_frame *frame, const void *address, size_t size)
{
    struct cody_queue *queue = frame->queue;
    uintptr_t start = (uintptr_t)address;

    for (unsigned i = 0; i < queue->store_count; i++) {
        uintptr_t other = (uintptr_t)queue->stores[i].address;

        if (start < other + queue->stores[i].size && other < start + size)
            cody_queue_commit(queue, false);
    }
    return (void *)address;
}

void cody_settle_all(struct cody_frame *frame)
{
    if (frame->queue->store_count)
        cody_queue_commit(frame->queue, false);
}

void cody_scope_settle(const void *variable)
{
    cody_settle_all(*(void *const *)variable);
}

void cody_cell_load(struct cody_frame *frame, unsigned cell, const void *address, size_t size)
{
    const struct cody_store *store = exact_store(frame->queue, address, size);
    uint64_t value = 0;

    if (store) {
        frame->cells[cell] = store->cell;
        return;
    }
    cody_settle(frame, address, size);
    __builtin_memcpy(&value, address, size);
    cody_cell_set(frame, cell, value);
}

void cody_cell_store(struct cody_frame *frame, unsigned cell, void *address, size_t size)
{
    struct cody_queue *queue = frame->queue;
    const struct cody_cell *from = &frame->cells[cell];
    struct cody_store *store = exact_store(queue, address, size);

    if (store) {
        store->cell = *from;
        return;
    }
    cody_settle(frame, address, size);
    if (queue->store_count == CODY_QUEUE_MAX_STORES)
        cody_queue_commit(queue, false);
    if (from->length)
        queue->stores[queue->store_count++] = (struct cody_store){address, size, *from};
    else
        __builtin_memcpy(address, &from->value, size);
}
