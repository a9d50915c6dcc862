/* Finds a batch's replay: among those loaded, among the kept recordings, or by a dry run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "client/host/describe.h"
#include "client/host/host.h"
#include "lib/context/context.h"

#define NAME_SIZE 12u

/* It stands for the plan, whose sources would take far longer to put together and digest. */
static void make_key(const struct lib_batch *batch, uint8_t key[CODY_DIGEST_SIZE])
{
    struct cody_sha256 hash;

    cody_sha256_begin(&hash);
    cody_sha256_add(&hash, &batch->page_count, sizeof(batch->page_count));
    for (size_t i = 0; i < batch->page_count; i++)
        cody_sha256_add(&hash, &batch->pages[i]->dma.size, sizeof(size_t));
    cody_sha256_add(&hash, batch->commands.shape.data, batch->commands.shape.size);
    cody_sha256_end(&hash, key);
}

/* Buffers are named by their first use and sized in pages, so the plan tells no more of them. */
static bool make_plan(const struct lib_batch *batch, struct cody_workload *plan,
                      struct cody_error *error)
{
    size_t count = batch->page_count;
    struct cody_binding *bindings = cody_alloc(count + 1, sizeof(*bindings) + NAME_SIZE);
    char(*names)[NAME_SIZE] = (void *)(bindings + count + 1);

    for (size_t i = 0; i < count; i++) {
        snprintf(names[i], NAME_SIZE, "%u", (unsigned)i);
        bindings[i] = (struct cody_binding){
            names[i], CODY_ROLE_CACHE, CODY_TYPE_UINT8, 1, {(uint32_t)batch->pages[i]->dma.size}};
    }
    bindings[count] = (struct cody_binding){
        "values", CODY_ROLE_INPUT, CODY_TYPE_UINT8, 1, {(uint32_t)batch->commands.values.size}};
    bool done = cody_cl_batch_plan(&batch->commands, bindings, count + 1, plan, error);

    free(bindings);
    return done;
}

static struct cody_replay *load(struct cody_context *context, const struct cody_buffer *file,
                                struct cody_error *error)
{
    const struct cody_options *options = context->settings->options;
    /* A job changes its memory in place, so only batch.c can tell whether to try again. */
    const struct cody_replay_config config = {
        .host = &cody_process_host,
        .port = context->port,
        .roots = cody_roots_of(&context->roots),
        .keep_gpu = lib_number(options, CODY_OPTION_KEEP_GPU),
        .attempts = 1,
        .job_timeout_us = context->settings->record.job_timeout_us,
        .should_yield = lib_cancelled,
    };

    return cody_replay_of(&config, file, "a batch's recording", context->info.gpu, error);
}

/* A kept one may be of a cloud that is no longer trusted. */
static struct cody_replay *find_or_record(struct cody_context *context, struct cody_error *error)
{
    struct cody_workload plan = {0};
    struct cody_buffer file = {0};
    struct cody_replay *replay = NULL;
    bool asks = make_plan(&context->batch, &plan, error);

    if (asks && lib_kept_find(context, &plan, &file)) {
        replay = cody_roots_load(&context->roots, error) ? load(context, &file, error) : NULL;
        asks = !replay && cody_error_cause(error) != CODY_CAUSE_MEMORY;
    }
    cody_buffer_free(&file);
    if (asks && lib_kept_ask(context, &plan, &file, error) &&
        cody_roots_load(&context->roots, error))
        replay = load(context, &file, error);
    cody_buffer_free(&file);
    cody_workload_free(&plan);
    return replay;
}

static void close_oldest(struct cody_context *context, struct lib_turn *turn)
{
    struct cody_replay *oldest = context->replays[--context->replay_count].replay;

    context->is_stuck |= lib_turn_give_up(turn, oldest) != CODY_OK;
    cody_replay_close(oldest);
}

/* None of this work's blocks outlives it. */
static struct cody_replay *load_new(struct cody_context *context, struct lib_turn *turn,
                                    struct cody_error *error)
{
    if (!cody_status_check(lib_turn_hand_over(turn, NULL), error))
        return NULL;
    lib_scope_current()->keeps_all = false;
    struct cody_replay *replay = find_or_record(context, error);

    lib_scope_current()->keeps_all = true;
    return replay;
}

struct cody_replay *lib_replay_of_batch(struct cody_context *context, struct lib_turn *turn,
                                        struct cody_error *error)
{
    struct lib_replay *replays = context->replays, found;
    size_t at = 0;

    make_key(&context->batch, found.key);
    while (at < context->replay_count && memcmp(replays[at].key, found.key, sizeof(found.key)) != 0)
        at++;
    bool is_new = at == context->replay_count;

    if (!(found.replay = is_new ? load_new(context, turn, error) : replays[at].replay))
        return NULL;
    if (at == LIB_MAX_REPLAYS) {
        close_oldest(context, turn);
        at--;
    }
    context->replay_count += is_new;
    memmove(replays + 1, replays, at * sizeof(*replays));
    replays[0] = found;
    return found.replay;
}

void lib_replays_close(struct cody_context *context, struct lib_turn *turn)
{
    while (context->replay_count)
        close_oldest(context, turn);
}
