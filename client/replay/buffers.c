/* The caller's side of the bound buffers, from their first use to the end of the replay. */
#include "client/replay/replayer.h"
#include "proto/core/weights.h"

#define ROLE(name) (1u << CODY_ROLE_##name)
#define GIVEN (ROLE(INPUT) | ROLE(WEIGHT) | ROLE(STATE))
#define TAKEN (ROLE(OUTPUT) | ROLE(STATE))

static bool has_role(const struct cody_replay *replay, uint32_t buffer, unsigned roles)
{
    return replay->loaded && replay->config.port && buffer < replay->info.binding_count &&
           (roles >> replay->bindings[buffer].role & 1);
}

uint32_t cody_replay_find(const struct cody_replay *replay, enum cody_role role, const char *name)
{
    uint32_t at = 0;

    while (at < replay->info.binding_count &&
           (replay->bindings[at].role != role ||
            (name && !cody_text_equal(name, replay->bindings[at].name))))
        at++;
    return at;
}

enum cody_status cody_replay_provide(struct cody_replay *replay, uint32_t buffer)
{
    struct cody_bound *bound = &replay->bound[buffer];

    if (bound->storage)
        return CODY_OK;
    struct cody_backing *storage = cody_replay_alloc(replay, sizeof(*storage));

    if (!storage || !cody_dma_alloc(replay->config.port, &storage->dma, bound->size)) {
        cody_replay_free(replay, storage);
        return CODY_NO_MEMORY;
    }
    storage->users = 1;
    bound->storage = storage;
    return CODY_OK;
}

static void unref_backing(struct cody_replay *replay, struct cody_backing *storage)
{
    if (!storage || --storage->users)
        return;
    if (!storage->lent)
        cody_dma_drop(replay->config.port, &storage->dma, storage->stranded);
    cody_replay_free(replay, storage);
}

enum cody_status cody_replay_bind(struct cody_replay *replay, uint32_t buffer, const void *data,
                                  size_t size)
{
    const struct cody_port *port = replay->config.port;

    if (!has_role(replay, buffer, GIVEN) || size != cody_binding_size(&replay->bindings[buffer]))
        return CODY_MISUSE;
    if (cody_replay_provide(replay, buffer))
        return CODY_NO_MEMORY;
    struct cody_backing *storage = replay->bound[buffer].storage;

    __builtin_memcpy(storage->dma.cpu, data, size);
    port->clean(port->context, &storage->dma, 0, size);
    storage->filled = true;
    replay->checkpoint = 0;
    return CODY_OK;
}

enum cody_status cody_replay_bind_weights(struct cody_replay *replay, const void *file, size_t size)
{
    struct cody_weights weights;
    enum cody_status status = CODY_OK;

    if (cody_weights_open(&weights, file, size) ||
        __builtin_memcmp(weights.plan_digest, replay->info.header.plan_digest, CODY_DIGEST_SIZE) !=
            0 ||
        !cody_weights_intact(file, size, replay->config.host->crypto.sha256))
        return CODY_OTHER_WEIGHTS;
    for (uint32_t i = 0; i < replay->info.binding_count && !status; i++) {
        if (!has_role(replay, i, ROLE(WEIGHT) | ROLE(STATE)))
            continue;
        const uint8_t *data = cody_weights_find(&weights, &replay->bindings[i]);

        status = data ? cody_replay_bind(replay, i, data, cody_binding_size(&replay->bindings[i]))
                      : CODY_OTHER_WEIGHTS;
    }
    return status;
}

enum cody_status cody_replay_read(struct cody_replay *replay, uint32_t buffer, void *data,
                                  size_t size)
{
    if (!has_role(replay, buffer, TAKEN) || size != cody_binding_size(&replay->bindings[buffer]))
        return CODY_MISUSE;
    const struct cody_backing *storage = replay->bound[buffer].storage;

    if (!storage || !storage->filled)
        return CODY_MISUSE;
    __builtin_memcpy(data, storage->dma.cpu, size);
    return CODY_OK;
}

enum cody_status cody_replay_address(struct cody_replay *replay, uint32_t buffer, void **address)
{
    if (!has_role(replay, buffer, GIVEN | ROLE(OUTPUT)))
        return CODY_MISUSE;
    if (cody_replay_provide(replay, buffer))
        return CODY_NO_MEMORY;
    struct cody_backing *storage = replay->bound[buffer].storage;

    if (has_role(replay, buffer, GIVEN)) {
        storage->filled = storage->by_address = true;
        replay->checkpoint = 0;
    }
    *address = storage->dma.cpu;
    return CODY_OK;
}

enum cody_status cody_replay_unbind(struct cody_replay *replay, uint32_t buffer, void **address)
{
    enum cody_status status = has_role(replay, buffer, GIVEN)
                                  ? cody_replay_address(replay, buffer, address)
                                  : CODY_MISUSE;

    if (!status)
        replay->bound[buffer].storage->filled = false;
    return status;
}

enum cody_status cody_replay_commit(struct cody_replay *replay, uint32_t buffer)
{
    const struct cody_port *port = replay->config.port;
    struct cody_backing *storage =
        has_role(replay, buffer, GIVEN) ? replay->bound[buffer].storage : NULL;

    if (!storage || !storage->by_address)
        return CODY_MISUSE;
    port->clean(port->context, &storage->dma, 0, storage->dma.size);
    storage->filled = true;
    storage->by_address = false;
    return CODY_OK;
}

enum cody_status cody_replay_chain(struct cody_replay *replay, uint32_t buffer,
                                   struct cody_replay *from, uint32_t from_buffer)
{
    bool is_cache = has_role(replay, buffer, ROLE(CACHE));

    if (!(is_cache || has_role(replay, buffer, ROLE(INPUT) | ROLE(WEIGHT))) ||
        !has_role(from, from_buffer, is_cache ? ROLE(CACHE) : GIVEN | ROLE(OUTPUT)) ||
        from == replay || from->config.port != replay->config.port ||
        from->config.host != replay->config.host)
        return CODY_MISUSE;
    const struct cody_binding *taker = &replay->bindings[buffer];
    const struct cody_binding *giver = &from->bindings[from_buffer];

    if (taker->type != giver->type || cody_binding_size(taker) != cody_binding_size(giver) ||
        replay->bound[buffer].size != from->bound[from_buffer].size)
        return CODY_MISUSE;
    if (cody_replay_provide(from, from_buffer))
        return CODY_NO_MEMORY;
    from->bound[from_buffer].storage->users++;
    unref_backing(replay, replay->bound[buffer].storage);
    replay->bound[buffer].storage = from->bound[from_buffer].storage;
    replay->checkpoint = 0;
    return CODY_OK;
}

enum cody_status cody_replay_lend(struct cody_replay *replay, uint32_t buffer,
                                  const struct cody_dma *dma)
{
    if (!has_role(replay, buffer, ROLE(CACHE)) || (dma && dma->size != replay->bound[buffer].size))
        return CODY_MISUSE;
    struct cody_backing **storage = &replay->bound[buffer].storage;

    unref_backing(replay, *storage);
    *storage = dma ? cody_replay_alloc(replay, sizeof(**storage)) : NULL;
    if (*storage)
        **storage = (struct cody_backing){.dma = *dma, .users = 1, .lent = true};
    replay->checkpoint = 0;
    return dma && !*storage ? CODY_NO_MEMORY : CODY_OK;
}

void cody_replay_close(struct cody_replay *replay)
{
    if (!replay)
        return;
    cody_replay_release(replay);
    for (uint32_t i = 0; i < replay->info.binding_count; i++)
        unref_backing(replay, replay->bound[i].storage);
    cody_replay_forget(replay);
    cody_replay_free(replay, replay->saved);
    cody_replay_free(replay, replay->bound);
    cody_replay_free(replay, replay->bindings);
    cody_replay_free(replay, replay->body);
    cody_replay_free(replay, replay->signed_header);
    cody_replay_free(replay, replay);
}
