#include "workload/text/merge.h"

#include "workload/text/utf8.h"

/* Each stands at the offset of its first byte. One that was joined to its left has no size. */
struct symbol {
    uint32_t size, previous;
};

/* It is out of date once either of its symbols has grown. */
struct pair {
    float cost;
    uint32_t at, size;
};

static bool goes_before(struct pair one, struct pair other)
{
    return one.cost < other.cost || (one.cost == other.cost && one.at < other.at);
}

static void push(struct cody_buffer *queue, struct pair pair)
{
    size_t at = queue->size / sizeof(pair);

    cody_buffer_extend(queue, sizeof(pair));
    struct pair *heap = (struct pair *)queue->data;

    for (; at && goes_before(pair, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = pair;
}

static struct pair pop(struct cody_buffer *queue)
{
    struct pair *heap = (struct pair *)queue->data, first = heap[0];
    size_t count = (queue->size -= sizeof(first)) / sizeof(first), at = 0;

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

static void consider(struct merger *merger, const struct symbol *symbols, uint32_t at)
{
    uint32_t left = symbols[at].size;
    struct pair pair = {.at = at, .size = left + symbols[at + left].size};

    if (pair.size > left &&
        merger->cost(merger->context, merger->text.data + at, left, pair.size, &pair.cost))
        push(&merger->queue, pair);
}

void merger_run(struct merger *merger)
{
    uint32_t size = (uint32_t)merger->text.size;

    merger->symbols.size = 0;
    struct symbol *symbols = cody_buffer_extend(&merger->symbols, (size + 1) * sizeof(*symbols));

    symbols[size].size = 0;
    for (uint32_t at = 0, previous = 0; at < size; previous = at, at += symbols[at].size)
        symbols[at] = (struct symbol){(uint32_t)utf8_size(merger->text.data[at]), previous};
    for (uint32_t at = 0; at < size; at += symbols[at].size)
        consider(merger, symbols, at);
    while (merger->queue.size) {
        struct pair pair = pop(&merger->queue);
        struct symbol *left = &symbols[pair.at], *right = left + left->size;

        if (!right->size || left->size + right->size != pair.size)
            continue;
        left->size = pair.size;
        right->size = 0;
        left[pair.size].previous = pair.at;
        if (pair.at)
            consider(merger, symbols, left->previous);
        consider(merger, symbols, pair.at);
    }
}

size_t merger_symbol_size(const struct merger *merger, size_t at)
{
    return ((const struct symbol *)merger->symbols.data)[at].size;
}

void merger_wipe(struct merger *merger)
{
    cody_buffer_wipe(&merger->text);
    cody_buffer_wipe(&merger->symbols);
    cody_buffer_wipe(&merger->queue);
}
