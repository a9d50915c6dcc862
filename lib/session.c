/* cody_session: opening, running and closing. */
#include "lib/session.h"

#include <stdlib.h>
#include <string.h>

#include "lib/load.h"
#include "proto/core/padded.h"

static void free_session(struct cody_session *session)
{
    lib_runtime_close(session->runtime);
    lib_conversation_close(session->conversation);
    lib_signature_empty(&session->signature);
    lib_settings_free(session->settings);
    free(session);
}

static struct cody_session *open_session(const char *path, const struct cody_options *options,
                                         struct cody_error *error)
{
    struct cody_session *session = cody_alloc(1, sizeof(*session));

    if (!lib_path_given(path, error) || !(session->settings = lib_settings_read(options, error)) ||
        !(session->runtime = lib_load(path, session->settings, &session->conversation, error))) {
        free_session(session);
        return NULL;
    }
    if (!session->conversation)
        lib_signature_add_bindings(&session->signature, session->runtime->bindings,
                                   session->runtime->count);
    return session;
}

struct cody_session *cody_session_open(const char *path, const struct cody_options *options,
                                       struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY (&call, options)
        call.done = (call.result = open_session(path, options, &call.error));
    lib_leave(&call, CODY_CAUSE_FILE, failure);
    return call.result;
}

const struct cody_tensor_info *cody_session_input(const struct cody_session *session, size_t index)
{
    return session ? cody_signature_input(&session->signature, index) : NULL;
}

const struct cody_tensor_info *cody_session_output(const struct cody_session *session, size_t index)
{
    return session ? cody_signature_output(&session->signature, index) : NULL;
}

static bool check_bound(const struct lib_tensors *inputs, struct cody_error *error)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (!inputs->at[i]->bound)
            return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "input '%.200s' has no value yet",
                                inputs->at[i]->name);
    return true;
}

static bool take_result(const struct lib_runtime *runtime, struct lib_tensor *output,
                        struct cody_error *error)
{
    struct cody_binding binding = runtime->bindings[output->binding];
    void *data = runtime->data[output->binding];

    if (output->declared.info.padded &&
        !cody_padded_trim(&binding, runtime->data[output->companion], data))
        return cody_fail_as(error, CODY_CAUSE_CHECK,
                            "the kernels gave %s a shape beyond its largest", binding.name);
    struct cody_shape shape = cody_shape_of(&binding);

    output->result.info = output->declared.info;
    output->result.info.data = data;
    lib_shape_set(&output->result, &shape);
    return true;
}

bool lib_session_explain(struct cody_session *session, struct cody_error *error)
{
    if (cody_error_cause(error) == CODY_CAUSE_CANCELLED) {
        session->cancel = false;
        return cody_fail_as(error, CODY_CAUSE_CANCELLED, "the replay was interrupted");
    }
    if (!lib_text(session->settings->options, CODY_OPTION_WEIGHTS) &&
        strstr(error->text, cody_status_text(CODY_UNBOUND)))
        cody_error_append(error, "; give the model or its weights file with --weights");
    return false;
}

static bool run(struct cody_session *session, struct lib_call *call)
{
    const struct lib_tensors *outputs = &session->signature.outputs;
    struct lib_runtime *runtime = session->runtime;
    struct cody_error *error = &call->error;

    session->has_results = false;
    call->cancel = &session->cancel;
    if (session->conversation)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                            "this is a language model, which takes a prompt: see `cody generate`");
    if (!check_bound(&session->signature.inputs, error))
        return false;
    if (!lib_not_cancelled(error) || !runtime->ops->run(runtime, error))
        return lib_session_explain(session, error);
    for (size_t i = 0; i < outputs->count; i++)
        if (!take_result(runtime, outputs->at[i], error))
            return false;
    return session->has_results = true;
}

bool cody_session_run(struct cody_session *session, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session)
        call.done = run(session, &call);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}

void cody_session_cancel(struct cody_session *session)
{
    if (session)
        session->cancel = true;
}

bool cody_session_release_gpu(struct cody_session *session, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session)
        call.done = !session->runtime->ops->release_gpu ||
                    session->runtime->ops->release_gpu(session->runtime, &call.error);
    return lib_leave(&call, CODY_CAUSE_GPU, failure);
}

/* A call, so that the thread cannot be cancelled while it has the GPU's turn. */
void cody_session_close(struct cody_session *session)
{
    struct lib_call call;

    if (!session)
        return;
    LIB_TRY (&call, NULL)
        free_session(session);
    lib_leave(&call, CODY_CAUSE_GPU, NULL);
}
