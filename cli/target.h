/* Where `cody replay` runs a model: on a GPU of this process, or through gpushimd. */
#ifndef CODY_CLI_TARGET_H
#define CODY_CLI_TARGET_H

#include "cli/recording.h"
#include "client/daemon/call.h"
#include "client/host/model.h"

/* Zeroed, but for the first three fields; never moved. */
struct cli_target {
    const char *socket; /* gpushimd's, or NULL */
    const char *gpu;
    struct cli_replayer replayer; /* with the caller's choices in its config */

    struct cody_model model;
    struct cody_daemon daemon;
    bool connected;
    /* Once loaded: the model's inputs and outputs. */
    const struct cody_binding *bindings;
    size_t count;
};

bool cli_target_open(struct cli_target *target, struct cody_error *error);
/* Loads a recording, or one for each layer. */
bool cli_target_load(struct cli_target *target, const struct cody_buffer *files, char *const *paths,
                     size_t count, struct cody_error *error);
bool cli_target_bind_weights(struct cli_target *target, const struct cody_buffer *file,
                             struct cody_error *error);
/* A cli_run_once. */
bool cli_target_run(void *target, void *const *data, struct cody_error *error);
/* After the last run: fails if the GPU will not reset. */
bool cli_target_release(struct cli_target *target, struct cody_error *error);
void cli_target_close(struct cli_target *target);

#endif
