#include "client/gpu/gpu.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/unwind.h"
#include "client/gpu/backend.h"
#include "client/gpu/soc.h"
#include "proto/core/family.h"

static const struct cody_gpu_backend *const backends[] = {&cody_sim_backend, &cody_dev_backend,
                                                          &cody_drm_backend};

/* One replay may keep the GPU between its runs, and another must not reset it then. */
static bool take(void *context)
{
    struct cody_gpu *gpu = context;
    bool was_free = !gpu->taken;

    gpu->taken = true;
    return was_free;
}

static void release(void *context)
{
    ((struct cody_gpu *)context)->taken = false;
}

const char *cody_gpu_default(void)
{
    if (!access(strchr(CODY_GPU_BOARD, '/'), F_OK))
        return CODY_GPU_BOARD;
    const struct cody_board_gpu *gpu = cody_board_find_gpu(NULL);

    if (!gpu)
        return CODY_GPU_DEFAULT;
    return gpu->displaces ? CODY_GPU_BOARD : CODY_GPU_STOCK;
}

static const struct cody_gpu_backend *backend_of(const char *name)
{
    for (size_t i = 0; i < CODY_COUNT(backends); i++)
        if (!strncasecmp(name, backends[i]->prefix, strlen(backends[i]->prefix)))
            return backends[i];
    return NULL;
}

bool cody_gpu_check_prefix(const char *name, struct cody_error *error)
{
    return backend_of(name) ||
           cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                        "unknown GPU %s; `cody gpus` lists the names, such as %s", name,
                        CODY_GPU_DEFAULT);
}

bool cody_gpu_is_stock(const char *name)
{
    return backend_of(name ? name : cody_gpu_default()) == &cody_drm_backend;
}

uint64_t cody_gpu_job_instructions(const char *name)
{
    return cody_gpu_is_stock(name) ? cody_board_job_instructions() : 0;
}

const char *cody_gpu_target(const char *name)
{
    struct cody_gpu_listing listing;

    name = name ? name : cody_gpu_default();
    for (unsigned i = 0; cody_gpu_list(i, &listing); i++)
        if (!strcasecmp(name, listing.name))
            return listing.target;
    const char *soc = cody_board_soc(&(struct cody_error){0});
    struct cody_gpu_identity gpu = cody_gpu_in_soc(soc ? soc : "", false);

    return cody_family_of(&gpu)->target;
}

static void undo_open(void *gpu)
{
    cody_gpu_close(gpu);
}

struct cody_gpu *cody_gpu_open(const char *name, const struct cody_gpu_options *options,
                               struct cody_error *error)
{
    const struct cody_gpu_options defaults = {0};

    name = name ? name : cody_gpu_default();
    if (!cody_gpu_check_prefix(name, error))
        return NULL;
    const struct cody_gpu_backend *backend = backend_of(name);
    struct cody_gpu *gpu =
        backend->open(name + strlen(backend->prefix), options ? options : &defaults, error);

    if (!gpu) {
        cody_error_blame(error, CODY_CAUSE_GPU);
        return NULL;
    }
    CODY_UNDO(opened, undo_open, gpu);

    gpu->backend = backend;
    gpu->port.take = take;
    gpu->port.release = release;
    gpu->name = cody_format("%s", name);
    return gpu;
}

void cody_gpu_close(struct cody_gpu *gpu)
{
    if (!gpu)
        return;
    free(gpu->name);
    gpu->backend->close(gpu);
}

const char *cody_gpu_name(const struct cody_gpu *gpu)
{
    return gpu->name;
}

const struct cody_port *cody_gpu_port(struct cody_gpu *gpu)
{
    return &gpu->port;
}

const struct cody_gpu_identity *cody_gpu_identity(const struct cody_gpu *gpu)
{
    return &gpu->identity;
}

bool cody_gpu_configure(struct cody_gpu *gpu, const char *settings, struct cody_error *error)
{
    return gpu->backend->configure(gpu, settings, error);
}

struct cody_gpu_usage cody_gpu_usage(const struct cody_gpu *gpu)
{
    return gpu->backend->usage(gpu);
}

void cody_gpu_explain(const struct cody_gpu *gpu, struct cody_gpu_usage before,
                      struct cody_error *error)
{
    if (cody_gpu_usage(gpu).faults != before.faults)
        cody_error_append(error, " (the GPU says: %s)", gpu->backend->last_fault(gpu));
}
