/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The parts of cody-gpu.ko, which binds to a Mali in panfrost's place and lends it to a process. */
#ifndef CODY_CLIENT_MODULE_MODULE_H
#define CODY_CLIENT_MODULE_MODULE_H

#include <linux/clk.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/regulator/consumer.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "client/module/abi.h"

#define CODY_LINES 3
#define CODY_SUPPLIES 2

struct cody_power {
    struct clk_bulk_data *clocks;
    int clock_count;
    struct regulator_bulk_data supplies[CODY_SUPPLIES];
    int supply_count;
    struct reset_control *resets;
    unsigned long rate; /* of the operating point to set, or 0 without a table of them */
};

struct cody_device {
    struct device *dev;
    struct miscdevice node;
    struct cody_power power;
    struct resource *place;
    void __iomem *registers;

    int irqs[CODY_LINES]; /* without repeats */
    int irq_count;
    unsigned long armed; /* a bit for each of irqs that is enabled */
    struct mutex waiter;
    wait_queue_head_t changed; /* `armed` or `opened` */

    atomic_t opened;
    struct xarray buffers;
};

/* power.c: what the SoC gives the GPU. Functions here return 0 or a negative errno value. */
int cody_power_init(struct cody_power *power, struct device *dev);
int cody_power_on(struct cody_power *power, struct device *dev);
void cody_power_off(struct cody_power *power, struct device *dev);

/* memory.c: DMA buffers. */
int cody_memory_alloc(struct cody_device *gpu, struct cody_module_alloc *request);
int cody_memory_free(struct cody_device *gpu, u64 name);
void cody_memory_free_all(struct cody_device *gpu);
int cody_memory_sync(struct cody_device *gpu, const struct cody_module_range *range, bool clean);
int cody_memory_map(struct cody_device *gpu, struct vm_area_struct *area);

/* file.c: the device file. */
extern const struct file_operations cody_file_operations;

/* device.c. Returns whether the GPU has stopped for certain. */
bool cody_device_reset(struct cody_device *gpu);
int cody_device_wait(struct cody_device *gpu, u32 time_us);

#endif
