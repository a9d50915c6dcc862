/*
 * Mesa's v3d, whose cache of buffer objects has no switch. A buffer that came out of it would hold
 * what a job had left there, and it is emptied by the clock. So Mesa is told that each cached
 * object is still busy, and by its clock each is stale as soon as the next one joins it.
 */
#include <drm/v3d_drm.h>
#include <errno.h>

#include "cloud/guest/runner/driver.h"

#define CACHE_SECONDS 2
#define ADDRESS_GIB 4u
#define MAX_SHARED_BYTES 32768u
/* Objects are whole pages, so that of this many groups tells one group's bytes exactly. */
#define MEASURED_GROUPS CODY_PAGE_SIZE

static struct drm_v3d_create_bo latest;
static uint64_t latest_address;
static uint32_t jobs;
static bool has_cached; /* the last dispatch's objects, which Mesa frees if it needs their room */
static bool is_measuring;
static uint32_t shared_size; /* of the one object of a dispatch's that the CPU does not map */

static bool answer(struct cody_ioctl *call)
{
    const struct drm_v3d_wait_bo *wait = call->argument;

    if (call->request == DRM_IOCTL_V3D_WAIT_BO && !wait->timeout_ns) {
        errno = ETIME;
        call->status = -1;
        return true;
    }
    return call->request == DRM_IOCTL_V3D_SUBMIT_CSD &&
           (call->stage == CODY_WARMING_UP || is_measuring);
}

static bool watch_creation(const struct cody_ioctl *call)
{
    if (call->status) {
        bool tries_again = has_cached;

        has_cached = false;
        return tries_again;
    }
    latest = *(const struct drm_v3d_create_bo *)call->argument;
    latest_address = latest.offset;
    shared_size += latest.size;
    return true;
}

static bool watch(const struct cody_ioctl *call)
{
    const struct drm_v3d_mmap_bo *map = call->argument;

    if (call->request == DRM_IOCTL_V3D_MMAP_BO && map->handle == latest.handle)
        shared_size -= latest.size;
    if (call->request == DRM_IOCTL_V3D_SUBMIT_CSD && !call->status) {
        jobs++;
        has_cached = true;
    }
    return call->request != DRM_IOCTL_V3D_CREATE_BO || watch_creation(call);
}

static uint64_t take_address(void)
{
    uint64_t address = latest_address;

    latest_address = 0;
    return address;
}

static unsigned address_gib(void)
{
    return ADDRESS_GIB;
}

static void adjust_clock(struct timespec *now)
{
    static time_t skipped;

    skipped += CACHE_SECONDS + 1;
    now->tv_sec += skipped;
}

/* GLES does not tell it, so this rehearses the dispatch. If that fails, so will the real one. */
static uint32_t measure_shared_bytes(struct cody_runner *runner, struct cody_dispatch dispatch)
{
    struct cody_error ignored;

    dispatch.groups[0] = MEASURED_GROUPS;
    dispatch.groups[1] = dispatch.groups[2] = 1;
    shared_size = 0;
    is_measuring = true;
    cody_runner_dispatch(runner, &dispatch, &ignored);
    is_measuring = false;
    return shared_size / MEASURED_GROUPS;
}

/* Mesa multiplies a group's shared bytes by the number of groups in 32 bits, and lets that wrap. */
static bool has_room(struct cody_runner *runner, const struct cody_plan *plan)
{
    for (uint32_t i = 0; i < plan->dispatch_count; i++) {
        const struct cody_dispatch *dispatch = &plan->dispatches[i];
        uint64_t groups = (uint64_t)dispatch->groups[0] * dispatch->groups[1] * dispatch->groups[2];

        if (groups * MAX_SHARED_BYTES > UINT32_MAX &&
            groups * measure_shared_bytes(runner, *dispatch) > UINT32_MAX)
            return false;
    }
    return true;
}

static uint32_t count_jobs(void)
{
    return jobs;
}

const struct cody_mesa_driver cody_mesa_v3d = {
    .renderer = "V3D ",
    .stock = "/stock-v3d.plan",
    .answer = answer,
    .watch = watch,
    .take_address = take_address,
    .address_gib = address_gib,
    .adjust_clock = adjust_clock,
    .has_room = has_room,
    .count_jobs = count_jobs,
};
