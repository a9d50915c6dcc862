/* cody_session: runs on a data owner's sealed files, checkpoints, and a bundle's report and lease.
 */
#include "base/file.h"
#include "client/seal/names.h"
#include "lib/session.h"
#include "lib/weights.h"
#include "proto/net/evidence.h"

struct sealed_run {
    const char *const *parties, *const *paths;
    size_t count;
    struct cody_buffer inputs, release, names; /* the last two from the front of the first */
    struct cody_tee_receiver receivers[CODY_MAX_PARTIES];
};

/* The inputs' owner gets the names of the runs back. */
static bool find_receivers(struct sealed_run *run, struct cody_error *error)
{
    struct cody_stream_header header;
    struct cody_reader frames;

    cody_sealed_split_release(&run->inputs, &run->release);
    if (!cody_names_split(&run->inputs, &run->names, error) ||
        !cody_sealed_peek(&run->inputs, &header, &frames, error))
        return false;
    if (header.named && !run->names.size)
        return cody_fail(error, "the sealed inputs have lost their files' names");
    for (size_t i = 0; i < run->count; i++) {
        struct cody_tee_receiver *receiver = &run->receivers[i];
        const char *party = run->parties ? run->parties[i] : NULL;

        receiver->party = header.party;
        if (!lib_given(run->paths[i], "output's path", error))
            return false;
        if (party && !cody_id_parse(party, &receiver->party))
            return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "an id is 64 hexadecimal digits");
        if (run->names.size && cody_id_equal(&receiver->party, &header.party))
            cody_buffer_add(&receiver->file, run->names.data, run->names.size);
    }
    return true;
}

static bool run_sealed(struct lib_runtime *runtime, const char *path, struct sealed_run run,
                       struct cody_error *error)
{
    if (!runtime->ops->run_sealed)
        return lib_needs_sealed_weights(error);
    if (!run.count || run.count > CODY_MAX_PARTIES)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "sealed outputs go to 1 to %u parties",
                            CODY_MAX_PARTIES);
    bool ok = lib_given(path, "inputs' path", error) &&
              lib_given(run.paths, "list of paths", error) &&
              cody_file_read(path, CODY_MAX_SEALED_FILE, &run.inputs, error) &&
              find_receivers(&run, error) && lib_not_cancelled(error) &&
              runtime->ops->run_sealed(runtime, &run.release, &run.inputs, run.receivers, run.count,
                                       error);

    for (size_t i = 0; i < run.count; i++) {
        struct cody_buffer *file = &run.receivers[i].file;

        ok = ok && cody_file_write(run.paths[i], file->data, file->size, 0666, error);
        cody_buffer_free(file);
    }
    cody_buffer_free(&run.inputs);
    cody_buffer_free(&run.release);
    cody_buffer_free(&run.names);
    return ok;
}

bool cody_session_run_sealed(struct cody_session *session, const char *inputs_path,
                             const char *const *parties, const char *const *output_paths,
                             size_t count, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session) {
        session->has_results = false;
        call.cancel = &session->cancel;
        call.done = run_sealed(
            session->runtime, inputs_path,
            (struct sealed_run){.parties = parties, .paths = output_paths, .count = count},
            &call.error);
        if (!call.done && cody_error_cause(&call.error) == CODY_CAUSE_CANCELLED)
            session->cancel = false;
    }
    return lib_leave(&call, CODY_CAUSE_FILE, failure);
}

typedef bool file_maker(struct lib_runtime *runtime, struct cody_buffer *file,
                        struct cody_error *error);

static bool write_file(struct lib_runtime *runtime, file_maker *make, const char *path,
                       struct cody_error *error)
{
    if (!make)
        return lib_needs_sealed_weights(error);
    struct cody_buffer file = {0};
    bool written = lib_path_given(path, error) && make(runtime, &file, error) &&
                   cody_file_write(path, file.data, file.size, 0666, error);

    cody_buffer_free(&file);
    return written;
}

bool cody_session_checkpoint(struct cody_session *session, const char *path,
                             struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session)
        call.done =
            write_file(session->runtime, session->runtime->ops->checkpoint, path, &call.error);
    return lib_leave(&call, CODY_CAUSE_REFUSED, failure);
}

static bool has_bundle(const struct lib_runtime *runtime, struct cody_error *error)
{
    return runtime->bundle || cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                                           "only a bundle's session has a report and a lease");
}

bool cody_session_report(struct cody_session *session, const char *path,
                         struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session)
        call.done = has_bundle(session->runtime, &call.error) &&
                    write_file(session->runtime, session->runtime->ops->report, path, &call.error);
    return lib_leave(&call, CODY_CAUSE_REFUSED, failure);
}

static bool tell_lease(struct lib_runtime *runtime, uint64_t *runs, uint64_t *seconds,
                       struct cody_error *error)
{
    if (!lib_given(runs, "place for the runs", error) ||
        !lib_given(seconds, "place for the seconds", error) || !has_bundle(runtime, error) ||
        !runtime->ops->look_at_lease(runtime, error))
        return false;
    const struct cody_tee_lease *lease = &runtime->bundle->lease;

    *runs = lease->held && !lease->status.runs ? UINT64_MAX : lease->status.runs_left;
    *seconds = lease->held && !lease->status.length_ms ? UINT64_MAX : lease->status.left_ms / 1000;
    return true;
}

bool cody_session_lease(struct cody_session *session, uint64_t *runs, uint64_t *seconds,
                        struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY_SESSION (&call, session)
        call.done = tell_lease(session->runtime, runs, seconds, &call.error);
    return lib_leave(&call, CODY_CAUSE_REFUSED, failure);
}
