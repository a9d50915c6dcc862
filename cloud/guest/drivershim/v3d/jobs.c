// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Runs one dispatch at a time, with nothing left to the clock or to the order of threads. The
 * driver makes two jobs of it, on two of its schedulers: the dispatch, and then the cleaning of the
 * caches. A submission calls the interrupt handler itself, and returns when both have been freed.
 */
#include <drm/drm_ioctl.h>
#include <linux/uaccess.h>
#include <v3d_drv.h>

#include "cloud/guest/drivershim/shim.h"
#include "cloud/guest/drivershim/v3d/redirect.h"
#include "proto/core/v3d/registers.h"

static drm_ioctl_t *driver_submit;
static struct workqueue_struct *scheduler_work;
/* The core and the hub share it. */
static struct {
    unsigned irq;
    irq_handler_t handler;
    void *cookie;
} line;

int cody_shim_devm_request_irq(struct device *device, unsigned irq, irq_handler_t handler,
                               unsigned long flags, const char *name, void *cookie)
{
    line = (typeof(line)){irq, handler, cookie};
    return 0;
}

/* A link may stall for any time, so the client keeps the watchdog. */
int cody_shim_drm_sched_init(struct drm_gpu_scheduler *scheduler,
                             const struct drm_sched_init_args *original)
{
    struct drm_sched_init_args args = *original;

    args.submit_wq = scheduler_work;
    args.timeout = MAX_SCHEDULE_TIMEOUT;
    return drm_sched_init(scheduler, &args);
}

/* Mesa counts a dispatch's batches in 32 bits, and submits it even if that wraps. */
static int check_grid(const struct drm_v3d_submit_csd *dispatch)
{
    u64 batches = DIV_ROUND_UP(V3D_CSD_GROUP_SIZE(dispatch->cfg[3]), V3D_CSD_LANES);

    for (unsigned axis = 0; axis < 3; axis++)
        batches *= dispatch->cfg[axis] >> V3D_CSD_COUNT_SHIFT;
    if (batches <= U32_MAX)
        return 0;
    cody_link_fail("a dispatch has %llu batches of %u invocations, and this GPU's limit is %u",
                   batches, V3D_CSD_LANES, U32_MAX);
    return -EINVAL;
}

static int map_objects(const struct drm_v3d_submit_csd *dispatch, struct drm_file *file)
{
    const u32 __user *handles = u64_to_user_ptr(dispatch->bo_handles);

    for (u32 i = 0; i < dispatch->bo_handle_count; i++) {
        struct drm_gem_object *object;
        u32 handle;

        if (get_user(handle, handles + i) || !(object = drm_gem_object_lookup(file, handle)))
            return -ENOENT;
        cody_memory_demand(object);
        drm_gem_object_put(object);
    }
    return 0;
}

static bool is_running(const struct v3d_dev *v3d)
{
    return v3d->queue[V3D_CSD].active_job;
}

/* The handler looks at the hub, and reports its faults, only if the core has nothing. */
static void finish_dispatch(const struct v3d_dev *v3d)
{
    u32 raised = cody_link_wait_irq();

    if (raised & CODY_IRQ_JOB)
        line.handler(line.irq, line.cookie);
    if (raised & ~CODY_IRQ_JOB)
        line.handler(line.irq, line.cookie);
    if (raised != CODY_IRQ_JOB || is_running(v3d))
        cody_link_fail("the GPU did not complete a job: %s",
                       raised ? "it reported a fault" : "it timed out");
}

static int submit(struct drm_device *device, void *data, struct drm_file *file)
{
    struct v3d_dev *v3d = to_v3d_dev(device);
    int status = check_grid(data) ?: map_objects(data, file);

    cody_memory_start_job();
    status = status ?: v3d_mmu_flush_all(v3d) ?: driver_submit(device, data, file);
    drain_workqueue(scheduler_work);
    if (status || !is_running(v3d)) {
        /* Mesa would not tell its caller. */
        cody_link_fail("the driver did not start a job (error %d)", status);
        return status ?: -EIO;
    }
    finish_dispatch(v3d);
    drain_workqueue(scheduler_work);
    cody_memory_end_job();
    return 0;
}

static int refuse(struct drm_device *device, void *data, struct drm_file *file)
{
    cody_link_fail(CODY_REFUSAL "it has a job that is not a dispatch");
    return -EPERM;
}

int cody_jobs_interpose(struct drm_driver *driver)
{
    struct drm_ioctl_desc *ioctls =
        kmemdup_array(driver->ioctls, driver->num_ioctls, sizeof(*ioctls), GFP_KERNEL);

    scheduler_work = alloc_ordered_workqueue("cody-scheduler", 0);
    if (!ioctls || !scheduler_work)
        return -ENOMEM;
    driver_submit = ioctls[DRM_V3D_SUBMIT_CSD].func;
    ioctls[DRM_V3D_SUBMIT_CSD].func = submit;
    ioctls[DRM_V3D_SUBMIT_CL].func = refuse;
    ioctls[DRM_V3D_SUBMIT_TFU].func = refuse;
    ioctls[DRM_V3D_SUBMIT_CPU].func = refuse;
    driver->ioctls = ioctls;
    return 0;
}
