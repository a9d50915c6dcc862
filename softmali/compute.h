/* Compute jobs: what an architecture's descriptors say about one, and how it is run. */
#ifndef SOFTMALI_COMPUTE_H
#define SOFTMALI_COMPUTE_H

#include "softmali/device.h"

/* A job that is being fetched. */
struct softmali_job {
    struct softmali *gpu;
    unsigned space;
    uint32_t cores;
    uint64_t payload;          /* the address after its header */
    const uint32_t *registers; /* or else those of the command stream that runs it */
    struct softmali_fault *fault;
};

static inline bool softmali_job_read(const struct softmali_job *job, uint64_t address, void *to,
                                     size_t size)
{
    return softmali_copy(job->gpu, job->space, address, to, size, SOFTGPU_READ, job->fault);
}

struct softmali_grid {
    uint32_t size[3];  /* of a workgroup */
    uint32_t count[3]; /* of workgroups */
    uint32_t first[3]; /* the id of the first workgroup */
};

/* What a shader's threads find around them. */
struct softmali_environment {
    unsigned warp_size;
    uint64_t preload; /* the registers that start with ids in them */
    uint64_t thread_storage;
    uint64_t thread_bytes;
    uint64_t workgroup_storage;
    uint64_t workgroup_bytes;
    uint32_t workgroup_instances; /* on each core */
};

/* descriptors.c */
/* Reads a Local Storage descriptor. */
bool softmali_read_storage(const struct softmali_job *job, uint64_t address,
                           struct softmali_environment *environment);
/* Reads code at an offset from the start of a shader. */
bool softmali_fetch(const struct softmali_job *job, uint64_t shader, uint64_t offset, void *to,
                    size_t size);

struct softmali_builder;

struct softmali_architecture {
    bool (*read_grid)(const struct softmali_job *job, struct softmali_grid *grid);
    /* Fills in the zeroed environment, and decodes the shader into the builder. */
    bool (*read_shader)(const struct softmali_job *job, struct softmali_environment *environment,
                        struct softmali_builder *builder);
};

extern const struct softmali_architecture softmali_valhall, softmali_bifrost;
const struct softmali_architecture *softmali_architecture(const struct softmali_profile *profile);

/* Sets gpu->compute if there are shaders to run. Adds to *ns the time that the job has taken. */
bool softmali_compute_start(const struct softmali_job *job, uint64_t *ns);
/* Runs a bounded part of the job, and clears gpu->compute after the last. */
bool softmali_compute_slice(struct softmali *gpu, uint64_t *ns, struct softmali_fault *fault);
void softmali_compute_stop(struct softmali *gpu);

#endif
