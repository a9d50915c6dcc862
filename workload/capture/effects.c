#include "workload/capture/effects.h"

#include <stdlib.h>
#include <string.h>

bool capture_may_write(const struct cody_parameter_info *parameter)
{
    return parameter->kind == CODY_PARAMETER_GLOBAL && !(parameter->qualifiers & CODY_CL_CONST);
}

static struct capture_effect rows_effect(const struct cody_cl_command *command, bool writes)
{
    const struct cody_cl_rows *rows = writes ? &command->to : &command->from;
    const uint32_t *size = command->size;
    bool is_copy = command->op == CODY_CL_COPY;
    uint32_t extent = is_copy ? (uint32_t)cody_cl_rows_extent(rows, size) : size[0];
    bool dense = !is_copy || ((size[1] == 1 || rows->row_pitch == size[0]) &&
                              (size[2] == 1 || rows->slice_pitch == (uint64_t)size[0] * size[1]));

    return (struct capture_effect){rows->mem, rows->offset, rows->offset + extent,
                                   !writes,   writes,       writes && dense};
}

struct capture_effects capture_effects(const struct cody_capture *capture,
                                       const struct cody_cl_command *command)
{
    struct capture_effects effects;

    effects.count = 0;
    if (command->op != CODY_CL_LAUNCH) {
        if (command->op == CODY_CL_READ || command->op == CODY_CL_COPY)
            effects.at[effects.count++] = rows_effect(command, false);
        if (command->op != CODY_CL_READ)
            effects.at[effects.count++] = rows_effect(command, true);
        return effects;
    }
    const struct cody_kernel_info *kernel = cody_cl_kernel_of(&command->launch);

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        uint32_t mem = command->launch.arguments[i].mem;

        if (mem != CODY_CL_NULL)
            effects.at[effects.count++] =
                (struct capture_effect){.mem = mem,
                                        .end = capture->sizes[mem],
                                        .reads = true,
                                        .writes = capture_may_write(kernel->parameters[i])};
    }
    return effects;
}

struct capture_bytes capture_bytes_new(uint32_t mem_count)
{
    return (struct capture_bytes){mem_count, cody_alloc(mem_count, sizeof(struct cody_buffer))};
}

/* An odd count of edges lies before a byte of the set. */
static size_t edges_before(const struct cody_buffer *edges, uint32_t offset)
{
    size_t low = 0, high = edges->size / sizeof(uint32_t);

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (((const uint32_t *)edges->data)[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void capture_bytes_set(struct capture_bytes *set, const struct capture_effect *range, bool member)
{
    struct cody_buffer *edges = &set->edges[range->mem];
    size_t first = edges_before(edges, range->begin), end = edges_before(edges, range->end + 1);
    size_t after = edges->size / sizeof(uint32_t) - end, count = 0;
    uint32_t fresh[2];

    if (first % 2 != member)
        fresh[count++] = range->begin;
    if (end % 2 != member)
        fresh[count++] = range->end;
    cody_buffer_extend(edges, sizeof(fresh));
    uint32_t *at = (uint32_t *)edges->data;

    memmove(at + first + count, at + end, after * sizeof(*at));
    memcpy(at + first, fresh, count * sizeof(*at));
    edges->size = (first + count + after) * sizeof(*at);
}

bool capture_bytes_meet(const struct capture_bytes *set, const struct capture_effect *range)
{
    const struct cody_buffer *edges = &set->edges[range->mem];
    size_t first = edges_before(edges, range->begin + 1);

    return range->begin < range->end && (first % 2 || edges_before(edges, range->end) > first);
}

void capture_bytes_free(struct capture_bytes *set)
{
    for (uint32_t mem = 0; mem < set->mem_count; mem++)
        cody_buffer_free(&set->edges[mem]);
    free(set->edges);
}

bool capture_bytes_follow(struct capture_bytes *set, const struct capture_effects *effects,
                          bool source)
{
    for (uint32_t i = 0; i < effects->count; i++)
        source |= effects->at[i].reads && capture_bytes_meet(set, &effects->at[i]);
    for (uint32_t i = 0; i < effects->count; i++)
        if (source ? effects->at[i].writes : effects->at[i].replaces)
            capture_bytes_set(set, &effects->at[i], source);
    return source;
}
