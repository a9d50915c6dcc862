/* cody_program: a source, and the cloud's description of it. */
#include <stdlib.h>
#include <string.h>

#include "lib/context/context.h"

void lib_program_drop(struct cody_program *program)
{
    if (!program->is_freed || program->in_batch)
        return;
    LIST_REMOVE(program, link);
    cody_cl_program_free(&program->compiled);
    free(program);
}

void cody_program_free(struct cody_program *program)
{
    if (!program)
        return;
    program->is_freed = true;
    lib_program_drop(program);
}

void lib_program_undo(void *program)
{
    cody_program_free(program);
}

static bool describe(struct cody_context *context, struct cody_cl_program *program,
                     const struct cody_workload *request, struct cody_error *error)
{
    struct cody_buffer answer = {0};
    struct lib_turn turn;
    bool done = lib_kept_find(context, request, &answer) &&
                cody_cl_program_answer(program, answer.data, answer.size, error);

    cody_buffer_free(&answer);
    if (done || !lib_turn_begin(&turn, context->gpu, error))
        return done;
    done = lib_kept_ask(context, request, &answer, error) &&
           cody_cl_program_answer(program, answer.data, answer.size, error);
    lib_turn_end(&turn);
    cody_buffer_free(&answer);
    return done;
}

static struct cody_program *new_program(struct cody_context *context)
{
    struct cody_program *program = cody_alloc(1, sizeof(*program));

    program->context = context;
    LIST_INSERT_HEAD(&context->programs, program, link);
    return program;
}

/* So that a loop of one launch takes one of the batch's places. */
static struct cody_program *twin_in_batch(const struct cody_program *program)
{
    const struct lib_batch *batch = &program->context->batch;

    for (size_t i = 0; i < batch->program_count; i++)
        if (batch->programs[i]->is_freed && !memcmp(batch->programs[i]->compiled.digest,
                                                    program->compiled.digest, CODY_DIGEST_SIZE))
            return batch->programs[i];
    return NULL;
}

struct cody_program *lib_program_for_grid(const struct cody_program *original,
                                          const struct cody_cl_grid *grid, struct cody_error *error)
{
    struct cody_program *program = new_program(original->context);
    CODY_UNDO(made, lib_program_undo, program);
    bool done = cody_cl_program_for_grid(&program->compiled, &original->compiled, grid, error);
    struct cody_program *twin = done ? twin_in_batch(program) : NULL;

    if (done && !twin)
        return program;
    cody_program_free(program);
    if (twin)
        twin->is_freed = false;
    return twin;
}

static struct cody_program *build(struct cody_context *context, const char *source,
                                  const char *options, struct cody_error *error)
{
    struct cody_program *program = new_program(context);
    struct cody_workload request = {0};
    CODY_UNDO(made, lib_program_undo, program);
    bool done = lib_given(source, "source", error) &&
                cody_cl_program_prepare(&program->compiled, source, options, error) &&
                cody_cl_program_request(&program->compiled, &request, error) &&
                describe(context, &program->compiled, &request, error);

    cody_workload_free(&request);
    if (done)
        return program;
    cody_program_free(program);
    return NULL;
}

struct cody_program *cody_program_build(struct cody_context *context, const char *source,
                                        const char *options, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY (&call, context ? context->settings->options : NULL)
        call.done = lib_given(context, "context", &call.error) &&
                    (call.result = build(context, source, options, &call.error));
    lib_leave(&call, CODY_CAUSE_UNSUPPORTED, failure);
    return call.result;
}

const struct cody_program_info *cody_program_info(const struct cody_program *program)
{
    return program ? &program->compiled.info : NULL;
}
