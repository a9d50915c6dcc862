/* Which guest image runs a plan. The one for OpenCL is opened, or built, when first needed. */
#ifndef CODY_CLOUD_NODE_IMAGES_H
#define CODY_CLOUD_NODE_IMAGES_H

#include <uv.h>

#include "cloud/session/hello.h"
#include "cloud/vm/image.h"

struct cody_images {
    uv_loop_t *loop;
    struct cody_image *opencl;

    uv_process_t builder;
    uv_pipe_t output;
    unsigned open_handles; /* of those two: a build runs while there are any */
    bool build_failed;
    uint64_t ended_at; /* of the last build, by the loop's clock */
    char chunk[256];
    char line[256]; /* the builder's last */
    size_t line_size;
};

/*
 * Gives `usual` unless the hello's plan is in OpenCL C. NULL with `*building` set means that the
 * caller should ask again later. Either way `error` says why.
 */
const struct cody_image *cody_images_choose(struct cody_images *images,
                                            const struct cody_image *usual,
                                            const struct cody_hello *hello, bool *building,
                                            struct cody_error *error);
/* Ends a build, so that the loop can end. */
void cody_images_stop(struct cody_images *images);
/* After the loop has ended. */
void cody_images_free(struct cody_images *images);

#endif
