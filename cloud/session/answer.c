/* From the client to the log: results, confirmations, mismatches and the final digest. */
#include <string.h>

#include "cloud/session/state.h"
#include "proto/net/packed.h"

/* After this many the run finishes without speculation, however wrong its history is. */
#define MAX_ROLLBACKS 4u
#define MAX_WRITTEN_BYTES (4u << 20)

static bool malformed(struct cody_cloud_session *session)
{
    session->blame = CODY_BLAME_CLIENT;
    return cody_fail(&session->error, "the client's answer does not fit what it was sent");
}

/*
 * The paper's modes send back what the GPU wrote. The VM gets none of it: its CPU may not touch a
 * page that a job could have written, so there is nobody to read it.
 */
static bool check_written(struct cody_cloud_session *session, const ProtobufCBinaryData *packed)
{
    struct cody_buffer written = {0};
    struct cody_action action;
    bool ok = !packed->len ||
              cody_inflate(packed->data, packed->len, MAX_WRITTEN_BYTES, &written) == CODY_INFLATED;
    struct cody_reader reader = cody_reader_of(written.data, written.size);

    while (ok && reader.left)
        ok = cody_action_decode(&reader, &action) && action.op == CODY_OP_UPLOAD;
    cody_buffer_free(&written);
    return ok || malformed(session);
}

/* Without offloading, a polling loop runs here. As in the kernel, it reads once more on expiry. */
static bool polls_again(struct cody_cloud_session *session, const struct cody_action *poll,
                        uint32_t held)
{
    uint64_t now = uv_hrtime();

    if (held || session->poll_expired) {
        session->poll_started_ns = 0;
        session->poll_expired = false;
        return false;
    }
    if (!session->poll_started_ns)
        session->poll_started_ns = now;
    session->poll_expired = now - session->poll_started_ns > 1000ull * poll->time_us;
    return true;
}

static bool accept_result(struct cody_cloud_session *session, const struct cody_log_entry *entry,
                          const struct cody_action *action)
{
    uint32_t known;

    if (!cody_result_is_possible(action, entry->result))
        return malformed(session);
    if (cody_cloud_session_feature(session, action, &known)) {
        if (known != entry->result) {
            session->blame = CODY_BLAME_CLIENT;
            return cody_fail(&session->error,
                             "the GPU's register 0x%x holds 0x%x, but the client's hello said 0x%x",
                             action->reg, entry->result, known);
        }
    } else if (action->op == CODY_OP_READ) {
        session->outcome.matched_seed &=
            cody_history_predict(&session->seed, entry->key, 1, &known) && known == entry->result;
    }
    cody_history_learn(&session->history, entry->key, entry->result);
    return true;
}

/* Moves `confirmed` over all that the client has run. */
static bool confirm(struct cody_cloud_session *session, const Cody__Answer *answer)
{
    size_t taken = 0;
    bool stopped = false;

    while (!stopped && session->confirmed < session->sent &&
           session->log.entries[session->confirmed].sent_end <= answer->executed) {
        struct cody_log_entry *entry = &session->log.entries[session->confirmed];
        struct cody_action action = cody_log_action(&session->log, session->confirmed);

        stopped = answer->mismatch && entry->sent_end == answer->executed;
        if (stopped) {
            if (!cody_action_has_result(&action) || entry->asked ||
                entry->result == answer->observed)
                return malformed(session);
            entry->result = answer->observed;
        } else if (entry->asked) {
            if (taken == answer->n_results)
                return malformed(session);
            entry->result = answer->results[taken++];
        }
        if (action.op == CODY_OP_POLL && !session->techniques.deferral &&
            polls_again(session, &action, entry->result)) {
            session->sent = session->confirmed;
            break;
        }
        if (cody_action_has_result(&action) && !accept_result(session, entry, &action))
            return false;
        session->confirmed++;
        if (entry->ordinal > session->ordinal_at_check || stopped)
            session->ordinal_at_check = entry->ordinal;
    }
    return (taken == answer->n_results && stopped == !!answer->mismatch) || malformed(session);
}

/* The GPU never acted on the wrong value, so only the VM goes back. */
static void roll_back(struct cody_cloud_session *session, uint64_t executed)
{
    if (++session->outcome.counts.mispredictions >= MAX_ROLLBACKS)
        session->techniques.speculation = CODY_SPECULATE_NEVER;
    if (session->ordinal_at_check < session->first_wrong)
        session->first_wrong = session->ordinal_at_check;
    cody_log_truncate(&session->log, session->confirmed);
    session->sent = session->predicted = session->confirmed;
    cody_action_stream_rewind(&session->stream, executed);
    cody_cloud_session_boot(session);
}

static bool conclude(struct cody_cloud_session *session, const ProtobufCBinaryData *digest)
{
    struct cody_outcome *outcome = &session->outcome;
    size_t job;

    if (!cody_log_conclude(&session->log, outcome, &session->error)) {
        session->blame = cody_log_gpu_failure(&session->log, session->log.count, &job)
                             ? CODY_BLAME_GPU
                             : CODY_BLAME_PLAN;
        return false;
    }
    session->blame = CODY_BLAME_CLIENT;
    if (digest->len != CODY_DIGEST_SIZE ||
        memcmp(digest->data, outcome->body_digest, CODY_DIGEST_SIZE) != 0)
        return cody_fail(&session->error,
                         "the client's log is not the cloud's, so nothing is signed");
    return true;
}

/* A mismatch may come at any time, and write-backs ahead of their answer; all else is owed. */
static bool is_expected(struct cody_cloud_session *session, const Cody__Answer *answer)
{
    const struct cody_action_stream *stream = &session->stream;

    if (session->setup.hello->compile_only || answer->executed > stream->actions ||
        (!answer->mismatch && !stream->answers_owed))
        return malformed(session);
    return true;
}

void cody_cloud_session_answer(struct cody_cloud_session *session, const Cody__Answer *answer)
{
    if (session->wait == CODY_WAIT_END)
        return;
    if (!is_expected(session, answer) || !check_written(session, &answer->written) ||
        !confirm(session, answer)) {
        cody_cloud_session_end(session);
    } else if (answer->mismatch) {
        roll_back(session, answer->executed);
    } else if (answer->more || --session->stream.answers_owed ||
               session->wait != CODY_WAIT_ANSWERS) {
        return;
    } else if (answer->executed != session->stream.actions) {
        malformed(session);
        cody_cloud_session_end(session);
    } else if (session->finishing) {
        session->succeeded = conclude(session, &answer->digest);
        cody_cloud_session_end(session);
    } else {
        session->wait = CODY_WAIT_NOTHING;
        cody_cloud_session_advance(session);
    }
}
