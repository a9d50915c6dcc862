/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The parts of cody-gpu.ko, which binds to a GPU in its driver's place, for a process. */
#ifndef CODY_CLIENT_MODULE_MODULE_H
#define CODY_CLIENT_MODULE_MODULE_H

#include <linux/clk.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "client/module/abi.h"

#define CODY_LINES 3

/* What differs between the GPUs that the module binds to. */
struct cody_kind {
    unsigned int windows;          /* of registers, which lie in a row */
    const char *lines[CODY_LINES]; /* the interrupts' names, or none for one that has no name */
    const char *id_name;
    u32 (*id)(void __iomem *registers);
    u32 (*address_bits)(void __iomem *registers);
    bool (*reset)(void __iomem *registers); /* NULL if only the SoC can reset it */
    unsigned long rated_hz;                 /* if the SoC's firmware slows it when it is hot */
};

/* In Hz. */
struct cody_rate {
    unsigned long slowest, fastest; /* both are 0 without a table of operating points */
    struct clk *firmwares;          /* the clock, if the SoC's firmware looks after it */
    unsigned long rated, found;     /* of that */
};

struct cody_power {
    struct clk_bulk_data *clocks;
    int clock_count;
    struct device **domains; /* each is on while its device is active */
    int domain_count;
    struct reset_control *resets;
    struct cody_rate rate;
};

struct cody_device {
    struct device *dev;
    const struct cody_kind *kind;
    struct miscdevice node;
    struct cody_power power;
    struct resource place;
    void __iomem *registers;
    struct mutex resetter;
    bool stuck; /* the last reset failed */

    int irqs[CODY_LINES]; /* without repeats */
    int irq_count;
    unsigned long armed; /* a bit for each of irqs that is enabled */
    struct mutex waiter;
    wait_queue_head_t changed; /* `armed` or `opened` */

    atomic_t opened;
    struct xarray buffers;
};

/* power.c: what the SoC gives the GPU. Functions here return 0 or a negative errno value. */
int cody_power_supply(struct device *dev);
int cody_power_init(struct cody_power *power, struct device *dev, const struct cody_kind *kind);
int cody_power_on(struct cody_power *power, struct device *dev);
void cody_power_off(struct cody_power *power, struct device *dev);
int cody_power_reset(struct cody_power *power);

/* rate.c: the clock's rate. It is changed only while the GPU has power. */
int cody_rate_init(struct cody_rate *rate, struct device *dev);
void cody_rate_init_rated(struct cody_rate *rate, struct clk *clock, unsigned long rated_hz);
int cody_rate_raise(const struct cody_rate *rate, struct device *dev);
void cody_rate_lower(const struct cody_rate *rate, struct device *dev);

/* memory.c: DMA buffers. */
int cody_memory_alloc(struct cody_device *gpu, struct cody_module_alloc *request, bool contiguous);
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
