/* The guest image that cloud/image/build.sh made: its files, and what a recording says of it. */
#ifndef CODY_CLOUD_VM_IMAGE_H
#define CODY_CLOUD_VM_IMAGE_H

#include "base/error.h"
#include "proto/core/types.h"

#define CODY_IMAGE_MAX_SOURCES 255u

struct cody_image {
    char *folder;
    uint8_t digest[CODY_DIGEST_SIZE]; /* covers every file that the guest boots from */
    char *versions;                   /* one line, such as "Linux 6.12.9-1, Mesa 25.0.7-2" */
    unsigned source_count;
    char *sources[CODY_IMAGE_MAX_SOURCES]; /* CODY_SITE's file n is sources[n - 1] */
};

/* A NULL `folder` means the image that was built for the running program. */
struct cody_image *cody_image_open(const char *folder, struct cody_error *error);
/* After the last VM that uses it was destroyed. Takes NULL too. */
void cody_image_close(struct cody_image *image);

#endif
