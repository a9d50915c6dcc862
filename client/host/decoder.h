/*
 * A language model's two replays (proto/core/language.h), joined through their weights and caches.
 * A step writes only its own positions of the caches, so one that has failed or was preempted can
 * simply be run again.
 */
#ifndef CODY_CLIENT_HOST_DECODER_H
#define CODY_CLIENT_HOST_DECODER_H

#include "base/error.h"
#include "client/replay/replay.h"
#include "proto/core/language.h"

/* Empty when zeroed. It borrows the replays. */
struct cody_decoder {
    struct cody_replay *token, *prompt;
    uint32_t context, vocabulary;
    uint64_t gpu_bytes; /* of both */
    uint32_t *order;    /* the sampler's */
};

/* Weights are bound in `token`, before this or after. A limit of 0 is none. */
bool cody_decoder_join(struct cody_decoder *decoder, struct cody_replay *token,
                       struct cody_replay *prompt, uint64_t max_gpu_bytes,
                       struct cody_error *error);

static inline struct cody_replay *cody_decoder_replay(const struct cody_decoder *decoder,
                                                      const struct cody_step *step)
{
    return step->samples ? decoder->token : decoder->prompt;
}

/*
 * The step may be anybody's. With `keep_gpu`,
 * the replay that has run keeps the GPU.
 */
enum cody_status cody_decoder_step(struct cody_decoder *decoder, const struct cody_step *step,
                                   uint32_t *id, struct cody_error *error);
/* Gives up a GPU that either replay has kept. */
enum cody_status cody_decoder_release(struct cody_decoder *decoder);
void cody_decoder_free(struct cody_decoder *decoder);

#endif
