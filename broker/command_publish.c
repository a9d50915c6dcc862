/* cody broker publish: a model becomes a bundle, and a version in the store. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/output.h"
#include "broker/command.h"
#include "client/gpu/gpu.h"
#include "client/seal/publish.h"
#include "proto/net/evidence.h"

struct publishing {
    const struct cody_broker_line *line;
    struct cody_workload workload;
    struct cody_unsealed weights;
    struct cody_manifest manifest;
    struct cody_buffer manifest_bytes;
};

static void notice(const char *line)
{
    fprintf(stderr, "cody: note: %s\n", line);
}

static bool load(struct publishing *publishing, struct cody_error *error)
{
    const struct cody_broker_line *line = publishing->line;
    struct cody_workload *workload = &publishing->workload;
    struct cody_workload_options options = line->compile;

    options.job_instructions = cody_gpu_job_instructions(NULL);
    options.gpu_target = cody_gpu_target(NULL);
    options.notice = notice;
    return cody_workload_load_weighted(workload, line->operand, line->weights, &options, error) &&
           cody_weights_list(&workload->plan, &workload->weights,
                             line->weights ? line->weights : line->operand, &publishing->weights,
                             error);
}

static bool draft(struct publishing *publishing, struct cody_error *error)
{
    const struct cody_broker_line *line = publishing->line;
    struct cody_manifest *manifest = &publishing->manifest;
    struct cody_signer tls;

    cody_broker_tls_key(&line->store.owner, &tls);
    manifest->bundle =
        (struct cody_publication){line->name, line->version, tls.id, line->broker_count, {0}};
    CODY_WIPE(tls);
    for (uint32_t i = 0; i < line->broker_count; i++)
        manifest->bundle.brokers[i] = line->brokers[i];
    manifest->flags = line->simulated ? CODY_MANIFEST_SIMULATED : 0;
    manifest->data_owners = cody_ids_of(&line->data_owners);
    bool done =
        cody_manifest_draft(manifest, &publishing->workload.plan, publishing->workload.digest,
                            &publishing->workload.annex, line->cloud_root, error);

    for (size_t i = 0; done && i < line->rule_count; i++)
        done = cody_manifest_give(manifest, line->rules[i], error);
    return done;
}

static bool choose_version(struct cody_sql *sql, struct cody_publication *bundle,
                           struct cody_error *error)
{
    int64_t latest;

    if (!cody_sql_number(sql, "SELECT max(version) FROM broker_versions WHERE name = $1",
                         SQL_VALUES(SQL_TEXT(bundle->name)), &latest, error))
        return false;
    if (!bundle->version)
        bundle->version = (uint32_t)latest + 1;
    return bundle->version > latest ||
           cody_fail(error, "%s is at version %lld already: give a higher --version, or none",
                     bundle->name, (long long)latest);
}

static bool add_version(struct publishing *publishing, struct cody_error *error)
{
    const struct cody_broker_line *line = publishing->line;
    struct cody_manifest *manifest = &publishing->manifest;
    struct cody_buffer *bytes = &publishing->manifest_bytes;
    struct cody_sql *sql = line->store.sql;
    bool done = cody_sql_begin(sql, error) && choose_version(sql, &manifest->bundle, error) &&
                cody_manifest_finish(manifest, &line->store.owner, bytes, error);
    struct cody_id_text digest = cody_id_text(&manifest->digest);

    done = done && cody_sql_run(
                       sql, "INSERT INTO broker_versions VALUES ($1, $2, $3, $4, $5, $6, $7, 0)",
                       SQL_VALUES(SQL_TEXT(digest.text), SQL_TEXT(line->name),
                                  SQL_NUMBER(manifest->bundle.version),
                                  SQL_BYTES(bytes->data, bytes->size), SQL_NUMBER(line->lease.runs),
                                  SQL_NUMBER(line->lease.length_ms), SQL_NUMBER(cody_now_ms())),
                       NULL, error);
    return cody_sql_end(sql, done, error);
}

static bool write_bundle(const struct publishing *publishing, struct cody_error *error)
{
    const struct cody_buffer *manifest = &publishing->manifest_bytes;
    struct cody_bundle_layout layout = {.manifest = (uint32_t)manifest->size};
    struct cody_buffer file = {0};

    cody_buffer_extend(&file, CODY_BUNDLE_HEADER_SIZE);
    cody_buffer_add(&file, manifest->data, manifest->size);
    cody_workload_file(&publishing->workload, &file);
    size_t front = file.size;

    cody_weights_seal(&publishing->line->store.owner, &publishing->manifest.digest,
                      &publishing->weights, &file);
    layout.plan = (uint32_t)(front - CODY_BUNDLE_HEADER_SIZE - manifest->size);
    layout.weights = file.size - front;
    cody_bundle_encode_header(&(struct cody_writer){file.data, CODY_BUNDLE_HEADER_SIZE, 0},
                              &layout);
    bool written = cody_file_write(publishing->line->output, file.data, file.size, 0666, error);

    cody_buffer_free(&file);
    return written;
}

/* The version comes first, since a bundle that the store lacks could never be run. */
static bool publish(struct publishing *publishing, struct cody_error *error)
{
    if (!add_version(publishing, error))
        return false;
    if (write_bundle(publishing, error))
        return true;
    struct cody_id_text digest = cody_id_text(&publishing->manifest.digest);

    cody_sql_run(publishing->line->store.sql, "DELETE FROM broker_versions WHERE manifest = $1",
                 SQL_VALUES(SQL_TEXT(digest.text)), NULL, &(struct cody_error){""});
    return false;
}

bool cody_broker_command_publish(struct cody_broker_line *line, struct cody_error *error)
{
    struct publishing publishing = {.line = line};
    bool done = cody_output_claim(line->output, 0, error) && load(&publishing, error) &&
                draft(&publishing, error) && publish(&publishing, error);

    if (done)
        printf("published %s:%u\n", line->name, publishing.manifest.bundle.version);
    free(publishing.weights.tensors);
    cody_buffer_wipe(&publishing.workload.weights);
    cody_workload_free(&publishing.workload);
    cody_buffer_free(&publishing.manifest_bytes);
    return done;
}
