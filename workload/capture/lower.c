/*
 * Gives the body's live steps to a batch. A memory holds one value after another: a write begins
 * the next if it leaves nothing of the last. A value that only the host writes is its weight or
 * input, and one that is read whole when it is final is its output. The rest lie in scratch.
 */
#include <stdlib.h>
#include <string.h>

#include "workload/capture/effects.h"
#include "workload/capture/stages.h"
#include "workload/opencl/batch.h"
#include "workload/weights_file.h"

/* Steps are the body's, or NONE. The first values are the memories as they start, by number. */
struct value {
    uint32_t opener, last_writer;
    uint32_t reader; /* the first read of it all, since the last writer */
    uint32_t buffer; /* once it has one */
};

struct contents {
    const uint8_t *bytes;
    uint32_t offset, size;
};

struct lowering {
    const struct cody_capture *capture;
    struct value *values;
    uint32_t *opened;       /* for each step, the value that it begins */
    uint32_t *held;         /* for each memory, its present value */
    uint32_t *scratch;      /* for each memory, its buffer for the values that have none */
    uint32_t *port_buffers; /* for each port */
    struct cody_buffer bindings, contents, names; /* for each buffer, and the names to free */
    uint32_t buffer_count, of_role[CODY_ROLE_LAST + 1];
    struct cody_cl_batch batch;
};

static uint32_t *nones(size_t count)
{
    return memset(cody_alloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static bool leaves_nothing(const struct cody_capture *capture, const struct capture_bytes *written,
                           const struct capture_effects *effects)
{
    const struct capture_effect *last = &effects->at[effects->count - 1];
    struct capture_effect before = {.mem = last->mem, .end = last->begin};
    struct capture_effect after = {
        .mem = last->mem, .begin = last->end, .end = capture->sizes[last->mem]};

    return last->replaces && !capture->states[last->mem] &&
           (effects->count == 1 || effects->at[0].mem != last->mem) &&
           !capture_bytes_meet(written, &before) && !capture_bytes_meet(written, &after);
}

static void find_values(struct lowering *lowering)
{
    const struct cody_capture *capture = lowering->capture;
    struct capture_bytes written = capture_bytes_new(capture->mem_count);
    uint32_t count = 0;

    for (; count < capture->mem_count; count++)
        lowering->values[lowering->held[count] = count] = (struct value){NONE, NONE, NONE, NONE};
    for (uint32_t at = 0; at < capture->body_count; at++) {
        const struct cody_cl_command *command = &capture->body[at].command;
        struct capture_effects effects = capture_effects(capture, command);

        if (!capture->body[at].live)
            continue;
        if (leaves_nothing(capture, &written, &effects)) {
            lowering->values[count] = (struct value){at, NONE, NONE, NONE};
            lowering->opened[at] = lowering->held[command->to.mem] = count++;
        }
        for (uint32_t i = 0; i < effects.count; i++) {
            struct value *value = &lowering->values[lowering->held[effects.at[i].mem]];

            if (effects.at[i].writes) {
                capture_bytes_set(&written, &effects.at[i], true);
                value->last_writer = at;
                value->reader = NONE;
            } else if (command->op == CODY_CL_READ && value->reader == NONE &&
                       command->size[0] == capture->sizes[command->from.mem]) {
                value->reader = at;
            }
        }
    }
    capture_bytes_free(&written);
}

static uint32_t add_binding(struct lowering *lowering, const struct cody_binding *binding,
                            struct contents contents)
{
    cody_buffer_add(&lowering->bindings, binding, sizeof(*binding));
    cody_buffer_add(&lowering->contents, &contents, sizeof(contents));
    return lowering->buffer_count++;
}

static uint32_t add_buffer(struct lowering *lowering, enum cody_role role, uint32_t size,
                           struct contents contents)
{
    const char *stem = role == CODY_ROLE_WEIGHT  ? "weight"
                       : role == CODY_ROLE_STATE ? "state"
                                                 : "scratch";
    char *name = cody_format("%s.%u", stem, lowering->of_role[role]++);

    cody_buffer_add(&lowering->names, &name, sizeof(name));
    return add_binding(lowering, &(struct cody_binding){name, role, CODY_TYPE_UINT8, 1, {size}},
                       contents);
}

static uint32_t port_buffer(const struct lowering *lowering, uint32_t step, uint32_t argument)
{
    uint32_t port = lowering->capture->body[step].ports[argument];

    return port == NONE ? NONE : lowering->port_buffers[port];
}

/* A kernel may read past an input that is smaller than its memory, so that one is copied. */
static bool is_upload(const struct lowering *lowering, const struct value *value)
{
    const struct cody_capture *capture = lowering->capture;

    if (value->opener == NONE || value->opener != value->last_writer)
        return false;
    const struct cody_cl_command *command = &capture->body[value->opener].command;

    return command->op == CODY_CL_WRITE && (port_buffer(lowering, value->opener, 0) == NONE ||
                                            command->size[0] == capture->sizes[command->to.mem]);
}

static uint32_t choose_buffer(struct lowering *lowering, uint32_t mem, const struct value *value)
{
    const struct cody_capture *capture = lowering->capture;
    uint32_t size = capture->sizes[mem];

    if (capture->states[mem])
        return add_buffer(lowering, CODY_ROLE_STATE, size,
                          (struct contents){capture->states[mem], 0, size});
    if (is_upload(lowering, value)) {
        const struct cody_cl_command *write = &capture->body[value->opener].command;

        if (port_buffer(lowering, value->opener, 0) != NONE)
            return port_buffer(lowering, value->opener, 0);
        return add_buffer(lowering, CODY_ROLE_WEIGHT, size,
                          (struct contents){write->data, write->to.offset, write->size[0]});
    }
    if (value->reader != NONE)
        return port_buffer(lowering, value->reader, 0);
    if (lowering->scratch[mem] == NONE)
        lowering->scratch[mem] =
            add_buffer(lowering, CODY_ROLE_SCRATCH, size, (struct contents){0});
    return lowering->scratch[mem];
}

static uint32_t buffer_of(struct lowering *lowering, uint32_t mem)
{
    struct value *value = &lowering->values[lowering->held[mem]];

    if (value->buffer == NONE)
        value->buffer = choose_buffer(lowering, mem, value);
    return value->buffer;
}

static bool lower_launch(struct lowering *lowering, uint32_t step, struct cody_error *error)
{
    const struct cody_capture *capture = lowering->capture;
    struct cody_cl_command command = capture->body[step].command;
    const struct cody_kernel_info *kernel = cody_cl_kernel_of(&command.launch);
    struct cody_cl_argument *arguments = cody_alloc(kernel->parameter_count, sizeof(*arguments));
    uint32_t pointers = 0, values = 0;
    bool fits = true;

    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        arguments[i] = command.launch.arguments[i];
        values += arguments[i].value != NULL;
        if (arguments[i].mem != CODY_CL_NULL) {
            arguments[i].mem = buffer_of(lowering, arguments[i].mem);
        } else if (port_buffer(lowering, step, i) != NONE) {
            arguments[i].mem = port_buffer(lowering, step, i);
            arguments[i].value = NULL;
            fits &= values <= CODY_CL_MAX_INDIRECT;
        }
        pointers += !arguments[i].value;
    }
    command.launch.arguments = arguments;
    if ((fits &= pointers <= CODY_LAUNCH_MAX_POINTERS))
        cody_cl_batch_add(&lowering->batch, &command);
    free(arguments);
    return fits ||
           cody_fail(error, "%s has too many arguments for those that differ to be inputs",
                     cody_capture_call(&capture->runs[0].trace, capture->body[step].index).text);
}

/* Turns a transfer into one between the plan's buffers. False if it needs no dispatch. */
static bool lower_transfer(struct lowering *lowering, uint32_t step,
                           struct cody_cl_command *command)
{
    uint32_t port = port_buffer(lowering, step, 0), size = command->size[0];

    if (command->op == CODY_CL_READ || command->op == CODY_CL_COPY)
        command->from.mem = buffer_of(lowering, command->from.mem);
    if (command->op == CODY_CL_READ) {
        *command = capture_copy(port, 0, command->from.mem, command->from.offset, size);
        return command->from.mem != port;
    }
    bool is_bound = is_upload(lowering, &lowering->values[lowering->held[command->to.mem]]);
    uint32_t to = command->to.mem = buffer_of(lowering, command->to.mem);

    if (command->op == CODY_CL_WRITE && !is_bound) {
        if (port == NONE)
            port = add_buffer(lowering, CODY_ROLE_WEIGHT, size,
                              (struct contents){command->data, 0, size});
        *command = capture_copy(to, command->to.offset, port, 0, size);
    } else if (command->op == CODY_CL_FILL && port != NONE) {
        /* The pattern is an input, and each row of this copy is that pattern again. */
        uint32_t pattern = command->size[1];

        *command = capture_copy(to, command->to.offset, port, 0, pattern);
        command->to.row_pitch = pattern;
        command->size[1] = size / pattern;
    }
    return !is_bound;
}

static bool lower_steps(struct lowering *lowering, struct cody_error *error)
{
    const struct cody_capture *capture = lowering->capture;

    for (uint32_t mem = 0; mem < capture->mem_count; mem++)
        lowering->held[mem] = mem;
    for (uint32_t i = 0; i < capture->port_count; i++)
        if (!capture->ports[i].unused)
            lowering->port_buffers[i] =
                add_binding(lowering, &capture->ports[i].binding, (struct contents){0});
    for (uint32_t at = 0; at < capture->body_count; at++) {
        struct cody_cl_command command = capture->body[at].command;

        if (!capture->body[at].live)
            continue;
        if (lowering->opened[at] != NONE)
            lowering->held[command.to.mem] = lowering->opened[at];
        if (command.op == CODY_CL_LAUNCH && !lower_launch(lowering, at, error))
            return false;
        if (command.op != CODY_CL_LAUNCH && lower_transfer(lowering, at, &command))
            cody_cl_batch_add(&lowering->batch, &command);
    }
    return true;
}

static bool encode(struct lowering *lowering, struct cody_workload *workload,
                   struct cody_error *error)
{
    const struct cody_buffer *values = &lowering->batch.values;
    uint32_t size = (uint32_t)values->size;

    add_binding(lowering,
                &(struct cody_binding){"arguments", CODY_ROLE_WEIGHT, CODY_TYPE_UINT8, 1, {size}},
                (struct contents){values->data, 0, size});
    const struct cody_binding *bindings = (const void *)lowering->bindings.data;
    const struct contents *contents = (const void *)lowering->contents.data;

    if (!cody_cl_batch_plan(&lowering->batch, bindings, lowering->buffer_count, workload, error))
        return false;
    uint8_t **places = cody_weights_file_begin(&workload->weights, workload->digest, bindings,
                                               lowering->buffer_count);

    for (uint32_t i = 0; i < lowering->buffer_count; i++)
        if (places[i])
            memcpy(places[i] + contents[i].offset, contents[i].bytes, contents[i].size);
    cody_weights_file_end(&workload->weights);
    free(places);
    return true;
}

bool capture_lower(struct cody_capture *capture, struct cody_error *error)
{
    struct lowering lowering = {
        .capture = capture,
        .values = cody_alloc(capture->mem_count + capture->body_count, sizeof(struct value)),
        .opened = nones(capture->body_count),
        .held = nones(capture->mem_count),
        .scratch = nones(capture->mem_count),
        .port_buffers = nones(capture->port_count)};

    find_values(&lowering);
    bool done = lower_steps(&lowering, error) && encode(&lowering, &capture->workload, error);

    for (size_t i = 0; i < lowering.names.size / sizeof(char *); i++)
        free(((char **)lowering.names.data)[i]);
    cody_buffer_free(&lowering.names);
    cody_buffer_free(&lowering.bindings);
    cody_buffer_free(&lowering.contents);
    cody_cl_batch_free(&lowering.batch);
    free(lowering.values);
    free(lowering.opened);
    free(lowering.held);
    free(lowering.scratch);
    free(lowering.port_buffers);
    return done;
}
