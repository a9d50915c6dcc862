/* The trusted client's state: what lasts while it runs, and what ends with a caller's session. */
#ifndef CODY_CLIENT_SERVICE_STATE_H
#define CODY_CLIENT_SERVICE_STATE_H

#include "client/host/decoder.h"
#include "client/language/answer.h"
#include "client/seal/dice.h"
#include "client/seal/release.h"
#include "client/service/calls.h"
#include "client/service/platform.h"

/* A report that waits for its releases. */
struct cody_pending_report {
    struct cody_buffer manifest; /* empty if none is pending */
    struct cody_claims claims;
    struct cody_id report;
    struct cody_id share_secret;
};

/* A stream that leaves. */
struct cody_output_stream {
    struct cody_stream stream;
    uint32_t buffer; /* where the search for its next tensor starts */
};

#define CODY_CHECKPOINT_OUTPUT CODY_MAX_DATA_OWNERS /* the others are the data owners' */

/* What a session has drawn from its bundle's lease, and any request for the next. */
struct cody_lease_state {
    bool held, counts_runs, counts_time;
    uint64_t runs;         /* taken off the stored lease, and not yet run */
    uint64_t paid_until;   /* by now_ms: a power cut before then would cost the time up to it */
    uint64_t ends_at_date; /* by date_ms */

    bool asked;
    uint64_t asked_at;
    struct cody_id report, share_secret;
};

/* The keys of a session, and the manifest under which they came. */
struct cody_policy_state {
    struct cody_pending_report pending;
    struct cody_buffer manifest_bytes; /* empty until a manifest is adopted */
    struct cody_manifest manifest;
    struct cody_id guest; /* the data owner of a bundle that lists none, once there is one */
    struct cody_lease_state lease;
    bool has_model_key;
    struct cody_id model_key;
    bool has_released[CODY_MAX_DATA_OWNERS];
    struct cody_released released[CODY_MAX_DATA_OWNERS];
};

/* Empty unless the session's recording is a language model's, for a token. */
struct cody_language_state {
    struct cody_replay *prompt;
    struct cody_decoder decoder;
    uint32_t *words; /* a data owner's sealed prompt, and then the answer */
    struct cody_answer answer;
};

/* All of it ends with the caller, or with a refusal. */
struct cody_service_session {
    struct cody_buffer upload;
    size_t upload_size;
    struct cody_recorder *recorder;

    struct cody_replay *replay;
    struct cody_cloud_root root; /* under which the recording was made */
    struct cody_id recording;
    struct cody_buffer checks; /* the annex's */
    bool sealed;
    uint32_t epoch;
    uint32_t runs;
    struct cody_language_state language;

    struct cody_policy_state policy;
    struct cody_stream model; /* the weights, and then perhaps a checkpoint */
    struct cody_stream inputs;
    uint32_t filling; /* the buffer of a tensor that has more frames to come */
    uint32_t *stamps; /* for each buffer, which filling it last had */
    struct cody_output_stream outputs[CODY_MAX_DATA_OWNERS + 1];
};

struct cody_service {
    const struct cody_platform *platform;
    const struct cody_port *gpu;
    uint64_t boot, booted_at; /* a random name for this run of the service, and now_ms then */
    struct cody_pending_report pending;
    struct cody_service_session session;
    uint8_t request[CODY_MAX_CALL];
    uint8_t reply[CODY_MAX_CALL];
};

static inline const struct cody_id *cody_service_plan(const struct cody_service_session *session)
{
    return (const struct cody_id *)cody_replay_info(session->replay)->header.plan_digest;
}

#endif
