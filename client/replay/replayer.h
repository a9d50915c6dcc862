/* A replay's state, shared by load.c, buffers.c and run.c. */
#ifndef CODY_CLIENT_REPLAY_REPLAYER_H
#define CODY_CLIENT_REPLAY_REPLAYER_H

#include "client/replay/executor.h"
#include "client/replay/replay.h"

/* A bound buffer's memory, which chained replays share. */
struct cody_backing {
    struct cody_dma dma;
    uint32_t users;
    bool filled;     /* it holds the caller's data, or a finished run's output */
    bool by_address; /* the caller may have written to it at any time */
    bool stranded;   /* a GPU that would not reset may still reach it, so it is never freed */
    bool lent;       /* it is the caller's */
};

struct cody_bound {
    uint32_t serial; /* of its MAP */
    uint64_t size;   /* of its mapping */
    struct cody_backing *storage;
};

struct cody_replay {
    struct cody_replay_config config;
    struct cody_replay_info info;
    struct cody_replay_report report;
    bool loaded;
    uint8_t *signed_header;
    uint8_t *body;
    struct cody_binding *bindings; /* in the order of their MAPs, as is `bound` */
    struct cody_bound *bound;
    size_t most_mappings;
    struct cody_exec *kept; /* between runs, with keep_gpu */
    uint32_t error_word;    /* as the latest run left it */

    uint8_t *saved; /* the states as a run found them, then the checkpoint */
    uint64_t state_bytes;
    uint64_t saved_bytes;
    uint32_t checkpoint; /* the index of the job start that it was taken before, or 0 */
};

static inline void *cody_replay_alloc(const struct cody_replay *replay, uint64_t size)
{
    const struct cody_host *host = replay->config.host;

    return size == (size_t)size ? host->alloc(host->context, size ? (size_t)size : 1) : NULL;
}

static inline void cody_replay_free(const struct cody_replay *replay, void *memory)
{
    if (memory)
        replay->config.host->free(replay->config.host->context, memory);
}

static inline struct cody_reader cody_replay_body(const struct cody_replay *replay)
{
    return cody_reader_of(replay->body, (size_t)replay->info.header.body_size);
}

/* Whether the MAP with this serial is the one for this buffer, which may be past the last. */
static inline bool cody_replay_is_bound_at(const struct cody_replay *replay, uint32_t buffer,
                                           uint32_t serial)
{
    return buffer < replay->info.binding_count && replay->bound[buffer].serial == serial;
}

/* Scrubs the checkpoint and the saved states. */
void cody_replay_forget(struct cody_replay *replay);
/* Allocates a buffer's memory on first use. */
enum cody_status cody_replay_provide(struct cody_replay *replay, uint32_t buffer);

#endif
