/* Mesa's panfrost, which calls either of the kernel's drivers for Malis. */
#include <drm/panfrost_drm.h>
#include <drm/panthor_drm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cloud/guest/runner/driver.h"

#define SMALLEST_WRAPPED_SIZE (1u << 26) /* for a range of at most 64 */

static unsigned core_id_range = 1, address_gib = 4;
static uint64_t latest_address;
static bool awaits_address; /* panthor has made an object, and Mesa has yet to place it */
/* The latest of panfrost's objects for a dispatch, and what has become of it. */
static struct drm_panfrost_create_bo latest;
static enum {
    GONE_OR_USED,
    UNUSED,
    SPARE
} last_object;

/*
 * Mesa computes a dispatch's workgroup memory in 32 bits, as a power of two times the range of core
 * ids. Past 4 GiB that wraps to zero, or to a large size that is no longer a multiple of the range.
 */
static bool has_wrapped(uint64_t size, bool is_dispatching)
{
    return is_dispatching && size >= SMALLEST_WRAPPED_SIZE && size % core_id_range;
}

static void note_cores(uint64_t present)
{
    if (present)
        core_id_range = 64 - (unsigned)__builtin_clzll(present);
}

static bool watch_panfrost(unsigned request, const void *argument, bool succeeded,
                           bool is_dispatching)
{
    const struct drm_panfrost_get_param *parameter = argument;
    const struct drm_panfrost_create_bo *object = argument;

    if (request == DRM_IOCTL_PANFROST_GET_PARAM && succeeded &&
        parameter->param == DRM_PANFROST_PARAM_SHADER_PRESENT)
        note_cores(parameter->value);
    if (request != DRM_IOCTL_PANFROST_CREATE_BO)
        return true;
    latest_address = object->offset;
    latest = *object;
    last_object = is_dispatching ? UNUSED : GONE_OR_USED;
    return succeeded && !has_wrapped(object->size, is_dispatching);
}

/* Mesa chooses the addresses. If it finds none, its next call closes the object. */
static bool watch_panthor(unsigned request, const void *argument, bool succeeded,
                          bool is_dispatching)
{
    const struct drm_panthor_dev_query *query = argument;
    const struct drm_panthor_vm_create *space = argument;
    const struct drm_panthor_bo_create *object = argument;
    const struct drm_panthor_vm_bind *bind = argument;

    if (request == DRM_IOCTL_PANTHOR_DEV_QUERY && succeeded && query->pointer &&
        query->type == DRM_PANTHOR_DEV_QUERY_GPU_INFO)
        note_cores(((const struct drm_panthor_gpu_info *)query->pointer)->shader_present);
    if (request == DRM_IOCTL_PANTHOR_VM_CREATE && succeeded)
        address_gib = (unsigned)(space->user_va_range >> 30);
    if (request == DRM_IOCTL_PANTHOR_BO_CREATE) {
        awaits_address = true;
        return succeeded && !has_wrapped(object->size, is_dispatching);
    }
    if (request == DRM_IOCTL_PANTHOR_VM_BIND && awaits_address) {
        awaits_address = false;
        latest_address = ((const struct drm_panthor_vm_bind_op *)bind->ops.array)->va;
        return succeeded;
    }
    return !(awaits_address && request == DRM_IOCTL_GEM_CLOSE);
}

static bool watch(const struct cody_ioctl *call)
{
    bool is_dispatching = call->stage == CODY_DISPATCHING;

    return watch_panfrost(call->request, call->argument, !call->status, is_dispatching) &&
           watch_panthor(call->request, call->argument, !call->status, is_dispatching);
}

/*
 * Before each dispatch Mesa opens a batch, closes it empty and opens another. The first one's
 * buffer object serves the second, which spares the GPU two of four flushes of its MMU for a job.
 */
static bool reuse(int fd, unsigned request, void *argument)
{
    struct drm_panfrost_create_bo *wanted = argument;

    if (request == DRM_IOCTL_GEM_CLOSE && last_object == UNUSED &&
        ((struct drm_gem_close *)argument)->handle == latest.handle) {
        last_object = SPARE;
        return true;
    }
    if (request == DRM_IOCTL_PANFROST_CREATE_BO && last_object == SPARE &&
        wanted->size == latest.size && wanted->flags == latest.flags) {
        *wanted = latest;
        last_object = UNUSED;
        return true;
    }
    if (request == DRM_IOCTL_PANFROST_CREATE_BO || request == DRM_IOCTL_PANFROST_SUBMIT) {
        if (last_object == SPARE)
            syscall(SYS_ioctl, fd, DRM_IOCTL_GEM_CLOSE,
                    &(struct drm_gem_close){.handle = latest.handle});
        last_object = GONE_OR_USED;
    }
    return false;
}

/* A rehearsal's job is dropped. panthor's must signal a fence, so DriverShim drops those. */
static bool answer(struct cody_ioctl *call)
{
    if (call->stage == CODY_WARMING_UP)
        return call->request == DRM_IOCTL_PANFROST_SUBMIT;
    return call->stage == CODY_DISPATCHING && reuse(call->fd, call->request, call->argument);
}

static uint64_t take_address(void)
{
    uint64_t address = latest_address;

    latest_address = 0;
    return address;
}

static unsigned get_address_gib(void)
{
    return address_gib;
}

const struct cody_mesa_driver cody_mesa_mali = {
    .renderer = "(Panfrost)",
    .stock = "/stock.plan",
    .answer = answer,
    .watch = watch,
    .take_address = take_address,
    .address_gib = get_address_gib,
};
