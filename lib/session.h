/* A session's state, for session.c, bind.c, generate.c and sealed.c. */
#ifndef CODY_LIB_SESSION_H
#define CODY_LIB_SESSION_H

#include "lib/call.h"
#include "lib/conversation.h"
#include "lib/tensors.h"

struct cody_session {
    struct lib_settings *settings;
    struct lib_runtime *runtime;
    struct lib_conversation *conversation; /* of a language model */
    struct cody_signature signature;
    atomic_bool cancel;
    bool has_results;
    unsigned noticed; /* a bit for each cody_photo_notice that has been told */
};

/* Of a run that has failed: adds what the session knows. Returns false. */
bool lib_session_explain(struct cody_session *session, struct cody_error *error);

/* As LIB_TRY, for a session that may be NULL. */
#define LIB_TRY_SESSION(call, session)                                                             \
    LIB_TRY (call, (session) ? (session)->settings->options : NULL)                                \
        if (lib_given(session, "session", &(call)->error))

#endif
