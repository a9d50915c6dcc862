/*
 * Opens a GPU by name and gives the port through which the replayer and GPUShim drive it.
 * "sim:PROFILE" is a simulated GPU (docs/softmali.md, docs/softv3d.md).
 * "drm:[PATH]" is a board's GPU, behind a render node of panfrost's or panthor's.
 * "dev:PATH" is a board's GPU, behind the kernel module (docs/boards.md).
 */
#ifndef CODY_CLIENT_GPU_GPU_H
#define CODY_CLIENT_GPU_GPU_H

#include "base/error.h"
#include "proto/core/identity.h"

#define CODY_GPU_DEFAULT "sim:g57-mt8192" /* on a machine without a GPU of ours */
#define CODY_GPU_STOCK "drm:"
#define CODY_GPU_BOARD "dev:/dev/cody-gpu0"
/* The environment variable with a simulation's settings and faults, such as "seed=7,hang@3". */
#define CODY_SIM_VARIABLE "CODY_SIM"
/* The one that names a file, to which a simulation adds a line of counts for each job. */
#define CODY_SIM_COUNTS_VARIABLE "CODY_SIM_COUNTS"

struct cody_gpu;
struct cody_port; /* client/replay/port.h */

/* What a simulated GPU's threads have executed, summed over them (docs/speed.md). */
struct cody_gpu_counts {
    uint64_t jobs;
    uint64_t instructions, multiply_adds;
    uint64_t bytes_read, bytes_written, bytes_fetched;
    uint64_t spilling_threads; /* only a V3D counts them */
};

/* Zeroed, these are the defaults. */
struct cody_gpu_options {
    bool timing;          /* --sim timing: jobs take a modelled time, and no shader runs */
    const char *settings; /* applied after those of $CODY_SIM */
    /* Optional. A simulation tells of each compute job whose shader has run to its end. */
    void (*counted)(void *user, const struct cody_gpu_counts *job);
    void *user;
};

/* CODY_GPU_BOARD with the module loaded or with a V3D, or else CODY_GPU_STOCK with a Mali. */
const char *cody_gpu_default(void);
/* Refuses a name that is of no back end. */
bool cody_gpu_check_prefix(const char *name, struct cody_error *error);
/* Whether that GPU, or for NULL the default one, is behind the kernel's own driver. */
bool cody_gpu_is_stock(const char *name);
/*
 * The instructions, summed over threads, that one job may run on such a GPU; 0 is any number. This
 * opens nothing, so a caller of gpushimd may ask too.
 */
uint64_t cody_gpu_job_instructions(const char *name);
/* The compiler's target for it, as in a family's table. This opens nothing either. */
const char *cody_gpu_target(const char *name);
/* A NULL name is that default, and NULL options are the defaults. */
struct cody_gpu *cody_gpu_open(const char *name, const struct cody_gpu_options *options,
                               struct cody_error *error);
/* Takes NULL too. */
void cody_gpu_close(struct cody_gpu *gpu);

/* These three last until the GPU is closed. */
const char *cody_gpu_name(const struct cody_gpu *gpu);
const struct cody_port *cody_gpu_port(struct cody_gpu *gpu);
const struct cody_gpu_identity *cody_gpu_identity(const struct cody_gpu *gpu);

/* Applies more settings, or arms more faults, in an open simulation. */
bool cody_gpu_configure(struct cody_gpu *gpu, const char *settings, struct cody_error *error);

struct cody_gpu_usage {
    uint64_t memory;          /* bytes of GPU memory now allocated */
    uint64_t peak_memory;     /* the most so far */
    uint64_t faults;          /* that a simulation or a kernel's driver could put in words */
    uint64_t injected_faults; /* those that have struck */
};

struct cody_gpu_usage cody_gpu_usage(const struct cody_gpu *gpu);

/*
 * Adds the GPU's words on its latest fault to a failure, if it has had one since its usage was
 * `before`. An older fault would mislead, and may tell of another caller's data.
 */
void cody_gpu_explain(const struct cody_gpu *gpu, struct cody_gpu_usage before,
                      struct cody_error *error);

/* A GPU that cody_gpu_open accepts. */
struct cody_gpu_listing {
    char name[32];
    const char *model;
    unsigned architecture; /* its version, such as 9 */
    unsigned cores;
    const char *target;
    const char *generation; /* "Bifrost", "Valhall" or "V3D" */
};

/* Returns false past the last. */
bool cody_gpu_list(unsigned index, struct cody_gpu_listing *listing);

#endif
