/* cody_context: opening and closing. */
#include "lib/context/context.h"

#include <stdlib.h>
#include <string.h>

#include "proto/core/family.h"
#include "proto/core/gpu_model.h"

static void free_context(void *handle)
{
    struct cody_context *context = handle;
    struct lib_turn turn;

    lib_batch_empty(context);
    if (context->gpu) {
        lib_turn_begin(&turn, context->gpu, NULL);
        lib_replays_close(context, &turn);
        lib_turn_end(&turn);
    }
    for (struct cody_mem *mem = LIST_FIRST(&context->mems), *next; mem; mem = next) {
        next = LIST_NEXT(mem, link);
        cody_mem_free(mem);
    }
    for (struct cody_program *at = LIST_FIRST(&context->programs), *next; at; at = next) {
        next = LIST_NEXT(at, link);
        cody_program_free(at);
    }
    if (context->gpu)
        lib_gpu_close(context->gpu);
    cody_cl_journal_close(context->journal);
    lib_settings_free(context->settings);
    free(context);
}

static bool open_gpu(struct cody_context *context, struct cody_error *error)
{
    const struct cody_options *options = context->settings->options;

    if (context->settings->runtime != CODY_RUNTIME_PROCESS) {
        cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                     "a context runs in this process; for another runtime, make a plan of the "
                     "program with `cody capture`");
        return lib_blame(CODY_OPTION_RUNTIME);
    }
    if (!(context->gpu = lib_gpu_open(options, error)))
        return false;
    struct cody_gpu *gpu = lib_gpu_device(context->gpu);
    const struct cody_gpu_identity *identity = cody_gpu_identity(gpu);

    context->port = cody_gpu_port(gpu);
    context->info = (struct cody_context_info){
        .gpu = cody_gpu_name(gpu),
        .model = cody_gpu_model_of(identity)->name,
        .cores = (unsigned)__builtin_popcount(cody_gpu_architecture(identity).cores),
        .simulated = identity->simulated};
    return true;
}

static bool open_journal(struct cody_context *context, struct cody_error *error)
{
    const char *path = lib_text(context->settings->options, CODY_OPTION_JOURNAL);

    return !path || (context->journal = cody_cl_journal_create(path, error)) ||
           cody_error_blame(error, CODY_CAUSE_FILE) || lib_blame(CODY_OPTION_JOURNAL);
}

static struct cody_context *open_context(const struct cody_options *options,
                                         struct cody_error *error)
{
    struct cody_context *context = cody_alloc(1, sizeof(*context));
    CODY_UNDO(opened, free_context, context);

    context->label = "";
    if ((context->settings = lib_settings_read(options, error)) && open_gpu(context, error) &&
        open_journal(context, error))
        return context;
    free_context(context);
    return NULL;
}

struct cody_context *cody_context_open(const struct cody_options *options,
                                       struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY (&call, options)
        call.done = (call.result = open_context(options, &call.error));
    lib_leave(&call, CODY_CAUSE_GPU, failure);
    return call.result;
}

const struct cody_context_info *cody_context_info(const struct cody_context *context)
{
    return context ? &context->info : NULL;
}

void cody_context_label(struct cody_context *context, const char *name)
{
    if (context)
        context->label = name ? name : "";
}

bool lib_context_note(struct cody_context *context, struct cody_cl_command *command,
                      struct cody_error *error)
{
    command->label = context->label;
    return !context->journal || cody_cl_journal_add(context->journal, command, error) ||
           cody_error_blame(error, CODY_CAUSE_FILE);
}

bool cody_context_finish(struct cody_context *context, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_CONTEXT (&call, context, "context")
        call.done = lib_batch_run(context, &call.error);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}

/* A call, so that the thread cannot be cancelled while it has the GPU's turn. */
void cody_context_close(struct cody_context *context)
{
    struct lib_call call;

    if (!context)
        return;
    LIB_TRY (&call, NULL)
        free_context(context);
    lib_leave(&call, CODY_CAUSE_GPU, NULL);
}
