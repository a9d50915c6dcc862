#include "cloud/node/request_store.h"

#include <stdlib.h>
#include <string.h>

#include "cloud/node/log.h"

struct saving {
    struct cody_task task;
    struct cody_node *node;
    struct cody_store_scope scope;
    struct cody_history history;
    struct cody_stored stored;
    uint8_t seed_digest[CODY_DIGEST_SIZE];
    bool matched_seed, failed;
    struct cody_error error;
};

static void note_failure(struct cody_node *node, const struct cody_error *error)
{
    node->metrics.store_errors++;
    cody_log("error", "store_failed", LOG_TEXT("reason", error->text));
}

static void look_up(struct cody_task *task, struct cody_worker *worker)
{
    struct cody_lookup *lookup = (struct cody_lookup *)task;

    lookup->cert_status = cody_worker_cert_status(worker, &lookup->scope.peer, &lookup->why);
    if (lookup->cert_status != CODY_CERT_GOOD || !lookup->wants_history)
        return;
    lookup->failed =
        !cody_histories_load(worker->sql, &lookup->scope, &lookup->known, &lookup->why) ||
        (lookup->wants_stored && !cody_stored_load(worker->sql, &lookup->scope, &lookup->known,
                                                   &lookup->stored, &lookup->why));
}

static void looked_up(struct cody_task *task)
{
    struct cody_lookup *lookup = (struct cody_lookup *)task;

    lookup->pending = false;
    if (lookup->failed)
        note_failure(lookup->node, &lookup->why);
    if (lookup->only_rerun) {
        lookup->stored.own = false;
        if (!cody_made_has(&lookup->node->made, &lookup->scope, lookup->stored.digest))
            cody_stored_free(&lookup->stored);
    }
    if (lookup->found)
        lookup->found(lookup->user);
    else
        cody_lookup_free(lookup);
}

struct cody_lookup *cody_lookup_start(struct cody_node *node, const struct cody_image *image,
                                      const struct cody_peer *peer, const struct cody_hello *hello,
                                      void (*found)(void *user), void *user)
{
    struct cody_lookup *lookup = cody_alloc(1, sizeof(*lookup));
    struct cody_store_scope *scope = &lookup->scope;

    lookup->task = (struct cody_task){.work = look_up, .done = looked_up};
    lookup->node = node;
    lookup->found = found;
    lookup->user = user;
    lookup->pending = true;
    lookup->wants_history = !hello->compile_only;
    /* Whoever asks for another mode or for a misprediction wants to see it happen. */
    lookup->wants_stored = node->config->recordings_mib && (!hello->fresh || hello->may_rerun) &&
                           hello->mode == CODY__MODE__STREAM && !hello->mispredict[0];
    lookup->only_rerun = hello->fresh;
    scope->peer = *peer;
    cody_gpu_identity_encode(&(struct cody_writer){scope->gpu, sizeof(scope->gpu), 0}, &hello->gpu);
    memcpy(scope->image, image->digest, sizeof(scope->image));
    memcpy(scope->plan, hello->plan_digest, sizeof(scope->plan));
    cody_worker_add(&node->worker, &lookup->task);
    return lookup;
}

void cody_lookup_free(struct cody_lookup *lookup)
{
    if (lookup && lookup->pending) {
        lookup->found = NULL;
    } else if (lookup) {
        cody_stored_free(&lookup->stored);
        free(lookup);
    }
}

static void save(struct cody_task *task, struct cody_worker *worker)
{
    struct saving *saving = (struct saving *)task;
    const struct cody_config *config = saving->node->config;

    saving->failed = !cody_history_save(worker->sql, &saving->scope, &saving->history,
                                        config->histories, &saving->error) ||
                     !cody_stored_save(worker->sql, &saving->scope, &saving->stored,
                                       saving->matched_seed ? saving->seed_digest : NULL,
                                       (uint64_t)config->recordings_mib << 20, &saving->error);
}

static void saved(struct cody_task *task)
{
    struct saving *saving = (struct saving *)task;

    if (saving->failed)
        note_failure(saving->node, &saving->error);
    cody_stored_free(&saving->stored);
    free(saving);
}

void cody_lookup_save(const struct cody_lookup *lookup, const struct cody_outcome *outcome)
{
    /* A run that could not read the history must not replace it with the little that it learned. */
    if (lookup->failed)
        return;
    struct saving *saving = cody_alloc(1, sizeof(*saving));

    cody_made_add(&lookup->node->made, &lookup->scope, outcome->body_digest);
    saving->task = (struct cody_task){.work = save, .done = saved};
    saving->node = lookup->node;
    saving->scope = lookup->scope;
    saving->history = *outcome->history;
    saving->matched_seed = lookup->known.seeded && outcome->matched_seed;
    memcpy(saving->seed_digest, lookup->known.seed_digest, CODY_DIGEST_SIZE);
    cody_buffer_add(&saving->stored.body, outcome->body.data, outcome->body.size);
    memcpy(saving->stored.digest, outcome->body_digest, CODY_DIGEST_SIZE);
    saving->stored.counts = outcome->counts;
    cody_worker_add(&lookup->node->worker, &saving->task);
}
