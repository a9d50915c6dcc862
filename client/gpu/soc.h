/* Which SoC a board has, and where its GPU is, from the device tree that Linux shows. */
#ifndef CODY_CLIENT_GPU_SOC_H
#define CODY_CLIENT_GPU_SOC_H

#include <stdint.h>

#include "base/error.h"

/* The environment variable that names the SoC, for a board whose device tree is not recognised. */
#define CODY_SOC_VARIABLE "CODY_SOC"

/* A kind of GPU that the kernel module can drive. */
struct cody_board_gpu {
    const char *name;   /* "Mali" or "V3D" */
    const char *caveat; /* what its owner should know, or NULL */
    /* The stock driver that has to make way, if the module is the only path to it; or NULL. */
    const char *displaces;
};

/* A name that cody_soc_find knows, or NULL. */
const char *cody_board_soc(struct cody_error *error);
/* The first such GPU's kind, or NULL. `*folder`, if asked for, is its own in sysfs, to be freed. */
const struct cody_board_gpu *cody_board_find_gpu(char **folder);
/* Why this machine has none. */
const char *cody_board_absence(void);
/* What one job may run under its stock driver, or without a Mali on the slowest listed one. */
uint64_t cody_board_job_instructions(void);
/* Fails on a board whose GPU only the kernel module reaches. */
bool cody_board_check_stock(struct cody_error *error);
/* A Mali's render node, to be freed; or NULL. */
char *cody_board_find_render_node(struct cody_error *error);

#endif
