/* Loading recordings and weights, with errors for people. */
#include <string.h>

#include "client/host/describe.h"
#include "client/host/host.h"
#include "proto/core/weights.h"

struct cody_replay *cody_replay_of(const struct cody_replay_config *config,
                                   const struct cody_buffer *file, const char *path,
                                   const char *gpu, struct cody_error *error)
{
    struct cody_replay *replay = cody_replay_open(config);

    if (!replay) {
        cody_error_set(error, "%s", cody_status_text(CODY_NO_MEMORY));
        return NULL;
    }
    if (cody_replay_load(replay, file->data, file->size) == CODY_OK)
        return replay;
    cody_describe_failure(replay, path, gpu, error);
    cody_replay_close(replay);
    return NULL;
}

bool cody_replay_bind_weights(struct cody_replay *replay, const void *file, size_t size,
                              struct cody_error *error)
{
    const struct cody_replay_info *info = cody_replay_info(replay);
    struct cody_weights weights;
    const char *wrong = cody_weights_open(&weights, file, size);

    if (wrong)
        return cody_fail(error, "the weights cannot be used: %s", wrong);
    if (memcmp(weights.plan_digest, info->header.plan_digest, CODY_DIGEST_SIZE) != 0)
        return cody_fail(error, "the weights are for a model of another structure");
    for (uint32_t i = 0; i < info->binding_count; i++) {
        const struct cody_binding *binding = &info->bindings[i];

        if (binding->role != CODY_ROLE_WEIGHT && binding->role != CODY_ROLE_STATE)
            continue;
        const uint8_t *data = cody_weights_find(&weights, binding);
        enum cody_status status =
            data ? cody_replay_bind(replay, i, data, cody_binding_size(binding)) : CODY_UNBOUND;

        if (status)
            return cody_fail(error, "cannot bind %s: %s", binding->name, cody_status_text(status));
    }
    return true;
}
