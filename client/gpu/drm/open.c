/* The "drm:" back end: a board's GPU, through the render node of the kernel's own driver. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/unwind.h"
#include "client/gpu/drm/abi.h"
#include "client/gpu/drm/driver.h"
#include "client/gpu/drm/places.h"
#include "client/gpu/physical.h"
#include "client/gpu/soc.h"

#define NAME_SIZE 16u
#define GROUP_ENTRY_SIZE 4096u

static bool map_buffer(struct cody_drm *drm, struct cody_drm_buffer *buffer, struct cody_dma *dma)
{
    uint64_t offset;

    if (!drm->kernel->create(drm, buffer, dma->size, &offset))
        return false;
    dma->cpu = mmap(NULL, dma->size, PROT_READ | PROT_WRITE, MAP_SHARED, drm->file, (off_t)offset);
    return dma->cpu != MAP_FAILED;
}

static void free_buffer(const struct cody_drm *drm, struct cody_drm_buffer *buffer)
{
    if (buffer->handle)
        cody_drm_close_handle(drm->file, buffer->handle);
    free(buffer);
}

static bool port_alloc(void *context, struct cody_dma *dma)
{
    struct cody_drm *drm = context;
    struct cody_drm_buffer *buffer = malloc(sizeof(*buffer));

    if (!buffer)
        return false;
    *buffer = (struct cody_drm_buffer){.executable = drm->executable};
    if (!map_buffer(drm, buffer, dma)) {
        free_buffer(drm, buffer);
        return false;
    }
    dma->handle = buffer;
    cody_physical_count(&drm->usage, dma->size);
    return true;
}

/* The replayer has wiped what it frees. */
static void port_free(void *context, const struct cody_dma *dma)
{
    struct cody_drm *drm = context;

    cody_drm_withdraw(drm, dma->handle);
    munmap(dma->cpu, dma->size);
    free_buffer(drm, dma->handle);
    drm->usage.memory -= dma->size;
}

/* The kernel maps a buffer either write-combined or coherent, so only the order needs care. */
static void port_order(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    (void)context;
    (void)dma;
    (void)offset;
    (void)size;
    cody_physical_barrier();
}

static bool explain_denial(const char *path, struct cody_error *error)
{
    struct group entry, *owner = NULL;
    char texts[GROUP_ENTRY_SIZE];
    struct stat node;

    if (!stat(path, &node) && node.st_gid && (node.st_mode & S_IWGRP))
        getgrgid_r(node.st_gid, &entry, texts, sizeof(texts), &owner);
    if (!owner)
        return cody_fail(error, "this user may not open %s; udev should give it the group render",
                         path);
    return cody_fail(error,
                     "this user may not open %s; run `sudo usermod -aG %s $USER` and log in again",
                     path, owner->gr_name);
}

static bool open_node(struct cody_drm *drm, const char *path, struct cody_error *error)
{
    drm->file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    /* Each of panfrost's runs opens it again, from whatever folder the process is in by then. */
    if (drm->file >= 0 && (drm->path = realpath(path, NULL)))
        return true;
    if (errno == ENOENT)
        return cody_fail(error, "there is no GPU at %s; `cody doctor` says what is missing", path);
    if (errno == EACCES || errno == EPERM)
        return explain_denial(path, error);
    return cody_fail(error, "cannot open the GPU at %s: %s", path, strerror(errno));
}

static bool choose_kernel(struct cody_drm *drm, struct cody_error *error)
{
    static const struct cody_drm_kernel *const kernels[] = {&cody_panfrost_kernel,
                                                            &cody_panthor_kernel};
    char name[NAME_SIZE] = "";
    struct node_version version = {.name = name, .name_len = sizeof(name) - 1};

    if (!cody_drm_request(drm->file, NODE_VERSION, &version))
        return cody_fail(error, "%s is not a render node, such as /dev/dri/renderD128", drm->path);
    for (size_t i = 0; i < CODY_COUNT(kernels); i++)
        if (!strcmp(name, kernels[i]->name))
            drm->kernel = kernels[i];
    if (drm->kernel)
        return true;
    return cody_board_check_stock(error) &&
           cody_fail(error, "%s belongs to %s, not to panfrost or panthor; --gpu drm: finds theirs",
                     drm->path, name);
}

static bool is_simulated(const struct cody_drm *drm)
{
    struct stat node = {0};

    fstat(drm->file, &node);
    char *property = cody_format("/sys/dev/char/%u:%u/device/of_node/cody,simulated",
                                 major(node.st_rdev), minor(node.st_rdev));
    bool simulated = !access(property, F_OK);

    free(property);
    return simulated;
}

static bool attach(struct cody_drm *drm, const char *path, struct cody_error *error)
{
    char *found = *path ? NULL : cody_board_find_render_node(error);
    bool opened = (*path || found) && open_node(drm, found ? found : path, error);

    free(found);
    if (!opened || !choose_kernel(drm, error))
        return false;
    drm->gpu.port = (struct cody_port){
        .context = drm,
        .soc = CODY_SOC_STOCK_DRIVER,
        .simulated = is_simulated(drm),
        .allocates_zeros = true,
        .now_us = cody_physical_now_us,
        .delay = cody_physical_delay,
        .wait_irq = cody_drm_wait,
        .alloc = port_alloc,
        .free = port_free,
        .clean = port_order,
        .invalidate = port_order,
        .driver = drm->kernel->driver,
    };
    drm->gpu.identity = cody_gpu_in_soc(drm->gpu.port.soc, drm->gpu.port.simulated);
    return drm->kernel->probe(drm, error);
}

static void drm_close(struct cody_gpu *gpu)
{
    struct cody_drm *drm = (struct cody_drm *)gpu;

    if (drm->fence >= 0)
        close(drm->fence);
    if (drm->file >= 0)
        close(drm->file);
    free(drm->places);
    free(drm->path);
    free(drm);
}

static void undo_open(void *gpu)
{
    drm_close(gpu);
}

static struct cody_gpu *drm_open(const char *path, const struct cody_gpu_options *options,
                                 struct cody_error *error)
{
    if (!cody_physical_check(options, error))
        return NULL;
    struct cody_drm *drm = cody_alloc(1, sizeof(*drm));
    CODY_UNDO(opened, undo_open, &drm->gpu);

    drm->file = drm->fence = CODY_DRM_NO_FILE;
    if (attach(drm, path, error))
        return &drm->gpu;
    drm_close(&drm->gpu);
    return NULL;
}

static const char *drm_last_fault(const struct cody_gpu *gpu)
{
    return ((const struct cody_drm *)gpu)->last_fault.text;
}

static struct cody_gpu_usage drm_usage(const struct cody_gpu *gpu)
{
    return ((const struct cody_drm *)gpu)->usage;
}

const struct cody_gpu_backend cody_drm_backend = {
    CODY_GPU_STOCK, drm_open, drm_close, drm_last_fault, cody_physical_configure, drm_usage};
