/* The commands that wait, what they hold on to, and their run. */
#include <stdlib.h>

#include "base/clock.h"
#include "client/host/describe.h"
#include "lib/context/context.h"

void lib_batch_empty(struct cody_context *context)
{
    struct lib_batch *batch = &context->batch;

    cody_cl_batch_free(&batch->commands);
    while (batch->page_count) {
        struct lib_pages *pages = batch->pages[--batch->page_count];

        pages->in_batch = false;
        lib_pages_drop(context, pages);
    }
    while (batch->program_count) {
        struct cody_program *program = batch->programs[--batch->program_count];

        program->in_batch = false;
        lib_program_drop(program);
    }
    batch->bytes = context->info.waiting = 0;
}

void lib_batch_drop(void *handle)
{
    struct cody_context *context = handle;

    context->info.batches++;
    context->info.failures++;
    lib_batch_empty(context);
}

bool lib_batch_make_room(struct cody_context *context, struct cody_error *error)
{
    const struct lib_batch *batch = &context->batch;

    return (batch->commands.count < LIB_BATCH_MAX_COMMANDS &&
            batch->page_count < LIB_BATCH_MAX_PAGES && batch->bytes < LIB_BATCH_MAX_BYTES &&
            batch->program_count < LIB_BATCH_MAX_PROGRAMS) ||
           lib_batch_run(context, error);
}

uint32_t lib_batch_hold(struct cody_context *context, struct lib_pages *pages)
{
    struct lib_batch *batch = &context->batch;

    if (!pages->in_batch) {
        pages->in_batch = true;
        pages->buffer = (uint32_t)batch->page_count;
        batch->pages[batch->page_count++] = pages;
        batch->bytes += pages->dma.size;
    }
    return pages->buffer;
}

void lib_batch_add(struct cody_context *context, const struct cody_cl_command *command,
                   struct cody_program *program)
{
    struct lib_batch *batch = &context->batch;
    CODY_UNDO(half_added, lib_batch_drop, context);

    if (program && !program->in_batch) {
        program->in_batch = true;
        batch->programs[batch->program_count++] = program;
    }
    cody_cl_batch_add(&batch->commands, command);
    context->info.waiting = batch->commands.count;
}

/* Only a run that failed before its first job has left the memory as it was. */
static enum cody_status try_repeatedly(struct cody_context *context, struct cody_replay *replay)
{
    uint64_t attempts = lib_number(context->settings->options, CODY_OPTION_ATTEMPTS);
    enum cody_status status;

    for (attempts = attempts ? attempts : CODY_DEFAULT_ATTEMPTS;
         (status = cody_replay_run(replay)) == CODY_MISMATCH && !cody_replay_report(replay)->job &&
         --attempts;)
        ;
    context->is_stuck |= status == CODY_GPU_STUCK;
    return status;
}

static void explain(const struct cody_context *context, const struct cody_replay *replay,
                    struct cody_error *error)
{
    const struct cody_cl_batch *commands = &context->batch.commands;
    uint32_t job = cody_replay_report(replay)->job;
    char *subject = job && job <= commands->count
                        ? cody_format("kernel %.100s", cody_cl_batch_kernel(commands, job - 1))
                        : cody_format("a batch of kernels");

    cody_describe_failure(replay, subject, context->info.gpu, error);
    free(subject);
}

static bool replay_batch(struct cody_context *context, struct cody_replay *replay,
                         struct cody_error *error)
{
    const struct lib_batch *batch = &context->batch;
    const struct cody_buffer *values = &batch->commands.values;
    const struct cody_gpu *gpu = lib_gpu_device(context->gpu);
    struct cody_gpu_usage before = cody_gpu_usage(gpu);
    uint32_t count = (uint32_t)batch->page_count;
    enum cody_status status = cody_replay_bind(replay, count, values->data, values->size);

    for (uint32_t i = 0; i < count && !status; i++)
        status = cody_replay_lend(replay, i, &batch->pages[i]->dma);
    bool is_bound = cody_status_check(status, error);
    double started = cody_seconds();

    if (is_bound)
        status = try_repeatedly(context, replay);
    context->info.seconds = cody_seconds() - started;
    for (uint32_t i = 0; i < count; i++)
        cody_replay_lend(replay, i, NULL);
    if (is_bound && status) {
        explain(context, replay, error);
        cody_gpu_explain(gpu, before, error);
    }
    return !status;
}

static bool take_turn(struct cody_context *context, struct cody_error *error)
{
    struct lib_turn turn;

    if (!lib_turn_begin(&turn, context->gpu, error))
        return false;
    struct cody_replay *replay = lib_replay_of_batch(context, &turn, error);
    bool done = replay && cody_status_check(lib_turn_hand_over(&turn, replay), error) &&
                replay_batch(context, replay, error);

    lib_turn_end(&turn);
    return done;
}

bool lib_batch_run(struct cody_context *context, struct cody_error *error)
{
    if (!context->batch.commands.count)
        return true;
    CODY_UNDO(begun, lib_batch_drop, context);
    bool done = take_turn(context, error);

    context->info.batches++;
    context->info.failures += !done;
    lib_batch_empty(context);
    return done;
}
