// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The control device (control.h). */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "cloud/guest/drivershim/shim.h"

static const u8 *part; /* of the plan */

bool cody_control_is_warming_up(void)
{
    return !part;
}

static ssize_t read_plan(struct file *file, char __user *to, size_t size, loff_t *position)
{
    static size_t left;
    static bool is_last;

    if (!left && !is_last) {
        left = cody_link_plan(&part);
        is_last = left < CODY_RING_REPLY_SIZE;
    }
    size = min(size, left);
    if (copy_to_user(to, part, size))
        return -EFAULT;
    part += size;
    left -= size;
    return size;
}

static ssize_t write_failure(struct file *file, const char __user *from, size_t size,
                             loff_t *position)
{
    char *text = memdup_user_nul(from, min_t(size_t, size, CODY_RING_FAILURE_SIZE));

    if (IS_ERR(text))
        return PTR_ERR(text);
    cody_link_fail("%s", strim(text));
    kfree(text);
    return size;
}

static long send_compiled(const struct cody_control_bytes __user *argument)
{
    struct cody_control_bytes answer;
    void *bytes;

    if (copy_from_user(&answer, argument, sizeof(answer)))
        return -EFAULT;
    if (answer.size > CODY_RING_BATCH_SIZE - CODY_MESSAGE_HEADER_SIZE)
        return -EMSGSIZE;
    bytes = vmemdup_user(u64_to_user_ptr(answer.address), answer.size);
    if (IS_ERR(bytes))
        return PTR_ERR(bytes);
    cody_link_send(CODY_MESSAGE_COMPILED, bytes, answer.size);
    kvfree(bytes);
    return 0;
}

static long control(struct file *file, unsigned command, unsigned long argument)
{
    struct cody_control_bind bind;

    switch (command) {
    case CODY_CONTROL_BIND:
        if (copy_from_user(&bind, (void __user *)argument, sizeof(bind)))
            return -EFAULT;
        return cody_memory_bind(&bind);
    case CODY_CONTROL_CHECKPOINT:
        cody_link_tell(CODY_MESSAGE_CHECKPOINT);
        return 0;
    case CODY_CONTROL_DONE:
        cody_link_tell(CODY_MESSAGE_DONE);
        return 0;
    case CODY_CONTROL_SHELVE:
        return cody_memory_shelve(argument);
    case CODY_CONTROL_UNSHELVE:
        return cody_memory_unshelve(argument);
    case CODY_CONTROL_COMPILED:
        return send_compiled((void __user *)argument);
    default:
        return -ENOTTY;
    }
}

int cody_control_open(void)
{
    static const struct file_operations operations = {
        .owner = THIS_MODULE,
        .read = read_plan,
        .write = write_failure,
        .unlocked_ioctl = control,
    };
    static struct miscdevice device = {
        .minor = MISC_DYNAMIC_MINOR,
        .name = CODY_CONTROL_NAME,
        .fops = &operations,
    };

    return misc_register(&device);
}
