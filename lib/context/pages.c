/* A context's GPU memory. The CPU leaves no dirty line in it, so a run needs no cleaning. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "client/replay/dma.h"
#include "lib/context/context.h"

struct lib_pages *lib_pages_new(struct cody_context *context, size_t size, struct cody_error *error)
{
    uint64_t limit = lib_number(context->settings->options, CODY_OPTION_MAX_MEMORY);
    struct lib_pages *pages = cody_alloc(1, sizeof(*pages));
    struct lib_turn turn;

    size = roundup(size, CODY_PAGE_SIZE);
    lib_turn_begin(&turn, context->gpu, NULL);
    bool done = (!limit || context->bytes + size <= limit) &&
                cody_dma_alloc(context->port, &pages->dma, size);

    lib_turn_end(&turn);
    if (done) {
        context->bytes += size;
        return pages;
    }
    free(pages);
    cody_fail_as(error, CODY_CAUSE_MEMORY,
                 "the GPU has no memory for %zu bytes more, beside the %" PRIu64 " in use", size,
                 context->bytes);
    return NULL;
}

void lib_pages_drop(struct cody_context *context, struct lib_pages *pages)
{
    struct lib_turn turn;

    if (pages->owner || pages->in_batch)
        return;
    context->bytes -= pages->dma.size;
    lib_turn_begin(&turn, context->gpu, NULL);
    cody_dma_drop(context->port, &pages->dma, context->is_stuck);
    lib_turn_end(&turn);
    free(pages);
}

/* Before a write too: the lines at either end may also hold bytes that the GPU has written. */
uint8_t *lib_pages_open(struct cody_context *context, struct lib_pages *pages, size_t offset,
                        size_t size)
{
    struct lib_turn turn;

    lib_turn_begin(&turn, context->gpu, NULL);
    context->port->invalidate(context->port->context, &pages->dma, offset, size);
    lib_turn_end(&turn);
    return pages->dma.cpu + offset;
}

void lib_pages_written(struct cody_context *context, struct lib_pages *pages, size_t offset,
                       size_t size)
{
    struct lib_turn turn;

    lib_turn_begin(&turn, context->gpu, NULL);
    context->port->clean(context->port->context, &pages->dma, offset, size);
    lib_turn_end(&turn);
}
