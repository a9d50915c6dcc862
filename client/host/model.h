/*
 * A model in a process: one recording, or one for each layer, chained through their buffers. An
 * input with the name of an earlier layer's input or output is that buffer's memory.
 */
#ifndef CODY_CLIENT_HOST_MODEL_H
#define CODY_CLIENT_HOST_MODEL_H

#include "client/host/decoder.h"
#include "client/host/host.h"
#include "client/host/weights_reader.h"

struct cody_layer {
    struct cody_replay *replay;
    char *path;                /* for messages */
    struct cody_buffer checks; /* its annex's */
};

struct cody_model_buffer {
    struct cody_replay *replay;
    uint32_t index;
};

/* Empty when zeroed. */
struct cody_model {
    struct cody_layer *layers;
    size_t layer_count;
    /* The inputs that no layer supplies, and the outputs that are not just between layers. */
    struct cody_binding *bindings;
    struct cody_model_buffer *buffers;
    size_t count;
    struct cody_weights_reader weights; /* takes weights files in pieces */
    struct cody_decoder decoder; /* of a language model, which takes steps and never runs whole */
    size_t next_layer;
    bool interrupted; /* within that layer */
};

/* Loads a recording as the next layer. After a failure the model can only be closed. */
bool cody_model_add(struct cody_model *model, const struct cody_replay_config *config,
                    const struct cody_buffer *file, const char *path, const char *gpu,
                    struct cody_error *error);
/* In place of that, into an empty model: a language model's recordings, the token's first. */
bool cody_model_add_language(struct cody_model *model, const struct cody_replay_config *config,
                             const struct cody_buffer files[2], const char *path, const char *gpu,
                             struct cody_error *error);
/* Binds the bytes of a weights file (proto/core/weights.h) in the layers of the plan it names. */
bool cody_model_bind_weights(struct cody_model *model, const void *file, size_t size,
                             struct cody_error *error);
/* Starts a run on inputs that are in place already. */
void cody_model_rewind(struct cody_model *model);
/* Starts a run: data[i] is the tensor of binding i, and those of the inputs are copied. */
bool cody_model_bind_inputs(struct cody_model *model, void *const *data, struct cody_error *error);
/*
 * Runs and copies the outputs to their places in `data`, if that is not NULL. After CODY_PREEMPTED,
 * another call goes on with the layer that was interrupted, from its checkpoint if it has one.
 */
enum cody_status cody_model_run(struct cody_model *model, void *const *data,
                                struct cody_error *error);
/* Scrubs and frees all, and leaves the model empty. */
void cody_model_close(struct cody_model *model);

#endif
