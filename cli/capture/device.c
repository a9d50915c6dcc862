#include "cli/capture/device.h"

#include <stdlib.h>
#include <string.h>

#include "cli/library.h"

struct built {
    uint8_t digest[CODY_DIGEST_SIZE];
    struct cody_program *program;
};

static struct cody_mem **mem_at(struct cli_capture_device *self, uint32_t number)
{
    while (self->mems.size <= number * sizeof(struct cody_mem *))
        cody_buffer_add(&self->mems, &(struct cody_mem *){NULL}, sizeof(struct cody_mem *));
    return (struct cody_mem **)self->mems.data + number;
}

static struct cody_program *program_for(struct cli_capture_device *self,
                                        const struct cody_cl_program *program,
                                        struct cody_failure *failure)
{
    const struct built *known = (const void *)self->programs.data;
    struct built built;

    for (size_t i = 0; i < self->programs.size / sizeof(built); i++)
        if (!memcmp(known[i].digest, program->digest, CODY_DIGEST_SIZE))
            return known[i].program;
    memcpy(built.digest, program->digest, CODY_DIGEST_SIZE);
    built.program =
        cody_program_build(self->context, program->info.source, program->info.options, failure);
    if (built.program)
        cody_buffer_add(&self->programs, &built, sizeof(built));
    return built.program;
}

static bool launch(struct cli_capture_device *self, const struct cody_cl_launch *given,
                   struct cody_failure *failure)
{
    size_t count = cody_cl_kernel_of(given)->parameter_count;
    struct cody_launch_argument *arguments = cody_alloc(count, sizeof(*arguments));
    struct cody_launch call = {.program = program_for(self, given->program, failure),
                               .kernel = given->kernel,
                               .arguments = arguments,
                               .dimensions = given->dimensions};

    for (unsigned axis = 0; axis < 3; axis++) {
        call.offset[axis] = given->offsets[axis];
        call.global[axis] = (size_t)given->groups[axis] * given->local[axis];
        call.local[axis] = given->local[axis];
    }
    for (size_t i = 0; i < count; i++) {
        const struct cody_cl_argument *argument = &given->arguments[i];

        arguments[i] = (struct cody_launch_argument){
            argument->mem == CODY_CL_NULL ? NULL : *mem_at(self, argument->mem), argument->offset,
            argument->value, argument->size};
    }
    bool done = call.program && cody_context_launch(self->context, &call, failure);

    free(arguments);
    return done;
}

static struct cody_region rows_of(struct cli_capture_device *self, const struct cody_cl_rows *rows)
{
    return (struct cody_region){*mem_at(self, rows->mem), rows->offset, rows->row_pitch,
                                rows->slice_pitch};
}

static bool submit(struct cli_capture_device *self, const struct cody_cl_command *command,
                   void *read, struct cody_failure *failure)
{
    const size_t size[] = {command->size[0], command->size[1], command->size[2]};

    if (command->op == CODY_CL_LAUNCH)
        return launch(self, &command->launch, failure);
    if (command->op == CODY_CL_NEW)
        return (*mem_at(self, command->to.mem) = cody_mem_new(self->context, size[0], failure));
    if (command->op == CODY_CL_READ)
        return cody_mem_read(*mem_at(self, command->from.mem), command->from.offset, read, size[0],
                             failure);
    struct cody_region to = rows_of(self, &command->to);

    if (command->op == CODY_CL_WRITE)
        return cody_mem_write(to.mem, to.offset, command->data, size[0], failure);
    if (command->op == CODY_CL_FILL)
        return cody_mem_fill(to.mem, to.offset, size[0], command->data, size[1], failure);
    struct cody_region from = rows_of(self, &command->from);

    return cody_mem_copy(&to, &from, size, failure);
}

static bool report(bool done, const struct cody_failure *failure, struct cody_error *error)
{
    return cli_done(done, failure, error) ||
           (failure->code == CODY_ERROR_GPU && cody_error_blame(error, CODY_CAUSE_GPU));
}

static bool run(struct cody_capture_device *device, const struct cody_cl_command *command,
                void *read, struct cody_error *error)
{
    struct cli_capture_device *self = (struct cli_capture_device *)device;
    struct cody_failure failure = {0};

    if (!self->context)
        self->context = cody_context_open(self->options, &failure);
    return report(self->context && submit(self, command, read, &failure), &failure, error);
}

static bool finish(struct cody_capture_device *device, struct cody_error *error)
{
    struct cody_context *context = ((struct cli_capture_device *)device)->context;
    struct cody_failure failure;

    return !context || report(cody_context_finish(context, &failure), &failure, error);
}

static void release(struct cody_capture_device *device, uint32_t number)
{
    struct cody_mem **mem = mem_at((struct cli_capture_device *)device, number);

    cody_mem_free(*mem);
    *mem = NULL;
}

struct cli_capture_device cli_capture_device_of(const struct cody_options *options)
{
    return (struct cli_capture_device){.device = {run, finish, release}, .options = options};
}

void cli_capture_device_close(struct cli_capture_device *device)
{
    cody_context_close(device->context);
    cody_buffer_free(&device->mems);
    cody_buffer_free(&device->programs);
}
