#include "proto/core/plan_dispatch.h"

static const char damaged[] = CODY_PLAN_DAMAGED;

/* What is left for the dispatches' `more_slices`. */
struct slice_room {
    struct cody_slice *next;
    uint32_t left;
};

static const char *decode_slice(struct cody_reader *reader, const struct cody_plan *plan,
                                struct cody_slice *slice)
{
    slice->buffer = (uint32_t)cody_read_varint(reader, ~0u);
    slice->offset = (uint32_t)cody_read_varint(reader, ~0u);
    slice->size = (uint32_t)cody_read_varint(reader, ~0u);
    slice->use = (uint8_t)cody_read_varint(reader, CODY_SLICE_READ | CODY_SLICE_WRITTEN);
    if (reader->failed || !slice->use || slice->buffer >= plan->buffer_count)
        return damaged;
    if (!slice->size || slice->size > CODY_SLICE_MAX_SIZE || slice->offset % CODY_SLICE_ALIGNMENT)
        return "a slice in the plan is empty, over 128 MiB or not aligned to 16 bytes";
    if ((uint64_t)slice->offset + slice->size >
        cody_plan_buffer_size(&plan->buffers[slice->buffer]))
        return "a slice in the plan lies outside its buffer";
    unsigned role = plan->buffers[slice->buffer].binding.role;

    if (slice->use & CODY_SLICE_WRITTEN && (role == CODY_ROLE_INPUT || role == CODY_ROLE_WEIGHT))
        return "a dispatch in the plan writes an input or a weight, which are read-only";
    return NULL;
}

bool cody_argument_decode(struct cody_reader *reader, struct cody_argument *argument)
{
    *argument = (struct cody_argument){0};
    argument->kind = (uint8_t)cody_read_varint(reader, CODY_ARGUMENT_LAST);
    if (argument->kind == CODY_ARGUMENT_LOCAL) {
        argument->size = (uint32_t)cody_read_varint(reader, CODY_ARGUMENT_MAX_LOCAL);
    } else if (argument->kind == CODY_ARGUMENT_VALUE) {
        argument->type = (uint8_t)cody_read_varint(reader, 0xff);
        argument->size = (uint32_t)cody_read_varint(reader, CODY_ARGUMENT_MAX_VALUE);
        argument->bytes = cody_read_bytes(reader, argument->size);
        unsigned element = cody_type_size(argument->type);

        reader->failed |= !element || argument->size % element;
    }
    reader->failed |= argument->kind != CODY_ARGUMENT_BUFFER && !argument->size;
    return !reader->failed;
}

static bool is_uniform(const struct cody_argument *argument)
{
    return argument->kind == CODY_ARGUMENT_VALUE && argument->size <= 16 &&
           cody_type_size(argument->type) == 4;
}

static const char *decode_arguments(struct cody_reader *reader, bool is_opencl,
                                    struct cody_dispatch *dispatch)
{
    uint32_t buffers = 0;

    dispatch->argument_count = (uint32_t)cody_read_varint(reader, CODY_DISPATCH_MAX_ARGUMENTS);
    dispatch->arguments = reader->at;
    for (uint32_t i = 0; i < dispatch->argument_count; i++) {
        struct cody_argument argument;

        if (!cody_argument_decode(reader, &argument) || (!is_opencl && !is_uniform(&argument)))
            return damaged;
        buffers += argument.kind == CODY_ARGUMENT_BUFFER;
    }
    dispatch->arguments_size = (uint32_t)(reader->at - dispatch->arguments);
    return reader->failed || (is_opencl && buffers != dispatch->slice_count) ? damaged : NULL;
}

/* Version 1 has OpenCL too, but only within the bounds of GLSL. */
static bool has_opencl_bounds(const struct cody_plan *plan)
{
    return plan->version > 1 && cody_plan_language(plan) == CODY_LANGUAGE_OPENCL;
}

static const char *decode_grid(struct cody_reader *reader, const struct cody_plan *plan,
                               struct cody_dispatch *dispatch)
{
    uint32_t most = has_opencl_bounds(plan) ? CODY_OPENCL_MAX_THREADS : CODY_DISPATCH_MAX_GROUPS;

    for (unsigned axis = 0; axis < 3; axis++)
        dispatch->groups[axis] = (uint32_t)cody_read_varint(reader, most);
    for (unsigned axis = 0; axis < 3; axis++)
        dispatch->local[axis] = (uint32_t)cody_read_varint(reader, CODY_DISPATCH_MAX_LOCAL);
    uint32_t threads = dispatch->local[0] * dispatch->local[1] * dispatch->local[2];

    if (reader->failed)
        return damaged;
    if (!dispatch->groups[0] || !dispatch->groups[1] || !dispatch->groups[2])
        return "a dispatch in the plan has no workgroups";
    if (threads > CODY_DISPATCH_MAX_LOCAL)
        return "a workgroup in the plan exceeds the limit of 256 invocations";
    if (!threads && cody_plan_language(plan) == CODY_LANGUAGE_OPENCL)
        return "an OpenCL dispatch in the plan has no workgroup size";
    return NULL;
}

static const char *decode_slices(struct cody_reader *reader, const struct cody_plan *plan,
                                 struct slice_room *room, struct cody_dispatch *dispatch)
{
    const char *problem = NULL;

    dispatch->slice_count = (uint32_t)cody_read_varint(
        reader, has_opencl_bounds(plan) ? CODY_OPENCL_MAX_SLICES : CODY_DISPATCH_MAX_SLICES);
    uint32_t more = cody_dispatch_more_slices(dispatch);

    if (reader->failed || more > room->left)
        return damaged;
    dispatch->more_slices = more ? room->next : NULL;
    room->next += more;
    room->left -= more;
    for (uint32_t i = 0; !problem && i < dispatch->slice_count; i++)
        problem = decode_slice(reader, plan, cody_dispatch_edit_slice(dispatch, i));
    return problem;
}

static unsigned index_bits(uint32_t count)
{
    return count > 1 ? 32 - (unsigned)__builtin_clz(count - 1) : 0;
}

/*
 * Rusticl makes a job of every 65535 groups on an axis. A Bifrost job has its six sizes in one
 * word, each in whole bits, and Mesa lets that overflow.
 */
static bool fits_jobs(const struct cody_dispatch *dispatch)
{
    unsigned bits = 0;

    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t groups = dispatch->groups[axis];

        bits += index_bits(dispatch->local[axis]) +
                index_bits(groups < CODY_DISPATCH_MAX_GROUPS ? groups : CODY_DISPATCH_MAX_GROUPS);
    }
    return bits <= 32;
}

static const char *check_range(const struct cody_dispatch *dispatch)
{
    uint64_t threads = 1;

    if (dispatch->dimensions > 3)
        return damaged;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint64_t size = (uint64_t)dispatch->groups[axis] * dispatch->local[axis];
        uint64_t end = size + dispatch->offsets[axis];

        if (dispatch->dimensions && axis >= dispatch->dimensions && end > 1)
            return "a dispatch in the plan uses more axes than it has dimensions";
        if (end > CODY_OPENCL_MAX_THREADS || (threads *= size) > CODY_OPENCL_MAX_THREADS)
            return "a dispatch in the plan exceeds the limit of 4294967295 work-items or global "
                   "ids";
    }
    return fits_jobs(dispatch) ? NULL
                               : "a grid in the plan is too large for a job: its sizes, each "
                                 "rounded up to a power of two, make over 2^32 work-items";
}

static const char *decode_fields(struct cody_reader *reader, const struct cody_plan *plan,
                                 struct cody_dispatch *dispatch)
{
    struct cody_reader fields[CODY_DISPATCH_FIELDS] = {0};
    const char *problem = cody_plan_read_fields(reader, plan, fields, CODY_DISPATCH_FIELDS);
    struct cody_reader dimensions = fields[CODY_DISPATCH_FIELD_DIMENSIONS - 1];
    struct cody_reader offsets = fields[CODY_DISPATCH_FIELD_OFFSETS - 1];

    if (problem)
        return problem;
    if (!has_opencl_bounds(plan))
        return dimensions.at || offsets.at ? damaged : NULL;
    cody_field_numbers(reader, dimensions, &dispatch->dimensions, 1);
    cody_field_numbers(reader, offsets, dispatch->offsets, 3);
    return reader->failed ? damaged : check_range(dispatch);
}

static const char *decode_dispatch(struct cody_reader *reader, const struct cody_plan *plan,
                                   struct slice_room *room, struct cody_dispatch *dispatch)
{
    const char *label = cody_read_text(reader, CODY_MAX_NAME);

    *dispatch = (struct cody_dispatch){.layer = label && *label ? label : NULL};
    dispatch->kernel = (uint32_t)cody_read_varint(reader, ~0u);
    if (reader->failed || dispatch->kernel >= plan->kernel_count)
        return damaged;
    const char *problem = decode_grid(reader, plan, dispatch);

    if (!problem)
        problem = decode_slices(reader, plan, room, dispatch);
    if (!problem)
        problem =
            decode_arguments(reader, cody_plan_language(plan) == CODY_LANGUAGE_OPENCL, dispatch);
    return problem ? problem : decode_fields(reader, plan, dispatch);
}

const char *cody_plan_decode_dispatches(struct cody_reader *reader, const struct cody_plan *plan,
                                        uint32_t more_slices)
{
    struct slice_room room = {(void *)(plan->dispatches + plan->dispatch_count), more_slices};
    const char *problem = NULL;

    for (uint32_t i = 0; !problem && i < plan->dispatch_count; i++)
        problem = decode_dispatch(reader, plan, &room, &plan->dispatches[i]);
    return !problem && room.left ? damaged : problem;
}
