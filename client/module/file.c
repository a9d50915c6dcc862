// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /dev/cody-gpuN, as abi.h describes it. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/property.h>
#include <linux/uaccess.h>

#include "client/module/module.h"

static struct cody_device *gpu_of(struct file *file)
{
    return container_of(file->private_data, struct cody_device, node);
}

/* Under the queue's lock, which an unbinding that waits for this takes before it frees `gpu`. */
static void mark_closed(struct cody_device *gpu)
{
    spin_lock_irq(&gpu->changed.lock);
    atomic_set(&gpu->opened, 0);
    wake_up_all_locked(&gpu->changed);
    spin_unlock_irq(&gpu->changed.lock);
}

static int file_open(struct inode *inode, struct file *file)
{
    struct cody_device *gpu = gpu_of(file);
    int error;

    if (!capable(CAP_SYS_RAWIO))
        return -EPERM;
    if (atomic_xchg(&gpu->opened, 1))
        return -EBUSY;
    error = cody_power_on(&gpu->power, gpu->dev);
    if (!error && gpu->stuck && !cody_device_reset(gpu)) {
        cody_power_off(&gpu->power, gpu->dev);
        error = -EIO;
    }
    if (error)
        mark_closed(gpu);
    return error;
}

/* A mapping holds the file, so by now the process can reach neither registers nor memory. */
static int file_release(struct inode *inode, struct file *file)
{
    struct cody_device *gpu = gpu_of(file);

    if (cody_device_reset(gpu)) {
        cody_memory_free_all(gpu);
    } else {
        dev_crit(gpu->dev, "the GPU does not reset; its memory stays withheld until a reboot\n");
        xa_destroy(&gpu->buffers);
    }
    cody_power_off(&gpu->power, gpu->dev);
    mark_closed(gpu);
    return 0;
}

static int file_mmap(struct file *file, struct vm_area_struct *area)
{
    struct cody_device *gpu = gpu_of(file);

    if (!(area->vm_flags & VM_SHARED))
        return -EINVAL;
    if (area->vm_pgoff)
        return cody_memory_map(gpu, area);
    area->vm_page_prot = pgprot_device(area->vm_page_prot);
    return vm_iomap_memory(area, gpu->place.start, resource_size(&gpu->place));
}

union argument {
    struct cody_module_info info;
    struct cody_module_alloc alloc;
    struct cody_module_range range;
    u64 buffer;
    u32 time_us;
};

static int serve(struct cody_device *gpu, unsigned int request, union argument *argument)
{
    switch (request) {
    case CODY_MODULE_INFO:
        argument->info.abi = CODY_MODULE_ABI;
        argument->info.simulated = device_property_present(gpu->dev, "cody,simulated");
        return 0;
    case CODY_MODULE_ALLOC:
    case CODY_MODULE_ALLOC_CONTIGUOUS:
        return cody_memory_alloc(gpu, &argument->alloc, request != CODY_MODULE_ALLOC);
    case CODY_MODULE_FREE:
        return READ_ONCE(gpu->stuck) ? -EBUSY : cody_memory_free(gpu, argument->buffer);
    case CODY_MODULE_CLEAN:
    case CODY_MODULE_INVALIDATE:
        return cody_memory_sync(gpu, &argument->range, request == CODY_MODULE_CLEAN);
    case CODY_MODULE_WAIT:
        return cody_device_wait(gpu, argument->time_us);
    case CODY_MODULE_RESET:
        return cody_device_reset(gpu) ? 0 : -EIO;
    default:
        return -ENOTTY;
    }
}

static long file_ioctl(struct file *file, unsigned int request, unsigned long address)
{
    void __user *user = (void __user *)address;
    union argument argument = {};
    size_t size = _IOC_SIZE(request);
    int error;

    if (size > sizeof(argument))
        return -ENOTTY;
    if ((_IOC_DIR(request) & _IOC_WRITE) && copy_from_user(&argument, user, size))
        return -EFAULT;
    error = serve(gpu_of(file), request, &argument);
    if (!error && (_IOC_DIR(request) & _IOC_READ) && copy_to_user(user, &argument, size))
        return -EFAULT;
    return error;
}

const struct file_operations cody_file_operations = {
    .owner = THIS_MODULE,
    .open = file_open,
    .release = file_release,
    .mmap = file_mmap,
    .unlocked_ioctl = file_ioctl,
};
