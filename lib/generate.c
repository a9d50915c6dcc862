/* cody_session: a language model's prompts and tokens. */
#include "lib/session.h"

static bool is_language(const struct cody_session *session, struct cody_error *error)
{
    return session->conversation ||
           cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                        "this is no language model; give a GGUF file, or its plan or bundle");
}

static bool prompt(struct cody_session *session, const char *text,
                   const struct cody_options *options, struct cody_error *error)
{
    if (!is_language(session, error) || !lib_given(text, "text", error))
        return false;
    struct lib_settings *given = options ? lib_settings_read(options, error) : NULL;
    bool done = (given || !options) &&
                lib_conversation_prompt(session->conversation, text,
                                        &(given ? given : session->settings)->prompt, error);

    lib_settings_free(given);
    return done;
}

bool cody_session_prompt(struct cody_session *session, const char *text,
                         const struct cody_options *options, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session)
        call.done = prompt(session, text, options, &call.error);
    return lib_leave(&call, CODY_CAUSE_ARGUMENT, failure);
}

const struct cody_token_info *cody_session_next(struct cody_session *session,
                                                struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session) {
        call.cancel = &session->cancel;
        call.done = is_language(session, &call.error) &&
                    ((call.result = (void *)lib_conversation_next(session->conversation,
                                                                  session->runtime, &call.error)) ||
                     lib_session_explain(session, &call.error));
    }
    lib_leave(&call, CODY_CAUSE_GPU, failure);
    return call.result;
}

const uint32_t *cody_session_tokens(const struct cody_session *session, size_t *count)
{
    size_t ignored;

    count = count ? count : &ignored;
    *count = 0;
    return session && session->conversation ? lib_conversation_tokens(session->conversation, count)
                                            : NULL;
}

void cody_session_forget(struct cody_session *session)
{
    if (session && session->conversation)
        lib_conversation_forget(session->conversation);
}
