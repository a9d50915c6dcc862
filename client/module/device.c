// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The platform driver: binding to the GPU's node, its interrupts, and its reset. */
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/platform_device.h>
#include <linux/property.h>
#include <linux/version.h>

#include "client/module/mali/control.h"
#include "client/module/module.h"
#include "client/module/v3d/control.h"

static DEFINE_IDA(numbers);

bool cody_device_reset(struct cody_device *gpu)
{
    bool stopped;

    mutex_lock(&gpu->resetter);
    stopped = gpu->kind->reset ? gpu->kind->reset(gpu->registers) : !cody_power_reset(&gpu->power);
    WRITE_ONCE(gpu->stuck, !stopped);
    mutex_unlock(&gpu->resetter);
    return stopped;
}

static void disarm(struct cody_device *gpu)
{
    for (int i = 0; i < gpu->irq_count; i++)
        if (test_and_clear_bit(i, &gpu->armed))
            disable_irq_nosync(gpu->irqs[i]);
}

/* Only the process can lower a line, so the lines are enabled only while it waits for one. */
static irqreturn_t interrupt(int irq, void *context)
{
    struct cody_device *gpu = context;

    disarm(gpu);
    wake_up(&gpu->changed);
    return IRQ_HANDLED;
}

int cody_device_wait(struct cody_device *gpu, u32 time_us)
{
    unsigned long all = BIT(gpu->irq_count) - 1;
    int result;

    if (mutex_lock_interruptible(&gpu->waiter))
        return -EINTR;
    for (int i = 0; i < gpu->irq_count; i++) {
        set_bit(i, &gpu->armed);
        enable_irq(gpu->irqs[i]);
    }
    result = wait_event_interruptible_hrtimeout(gpu->changed, READ_ONCE(gpu->armed) != all,
                                                ns_to_ktime((u64)time_us * NSEC_PER_USEC));
    disarm(gpu);
    mutex_unlock(&gpu->waiter);
    return result == -ERESTARTSYS ? -EINTR : result;
}

/* Vendors' device trees name the interrupts in capitals. */
static int find_line(struct platform_device *pdev, const char *name)
{
    if (!name)
        return platform_get_irq(pdev, 0);
    for (int i = 0; i < of_property_count_strings(pdev->dev.of_node, "interrupt-names"); i++) {
        const char *listed;

        if (!of_property_read_string_index(pdev->dev.of_node, "interrupt-names", i, &listed) &&
            !strcasecmp(listed, name))
            return platform_get_irq(pdev, i);
    }
    return dev_err_probe(&pdev->dev, -ENXIO, "the node has no %s interrupt\n", name);
}

static int request_lines(struct cody_device *gpu, struct platform_device *pdev)
{
    const char *const *names = gpu->kind->lines;

    for (int i = 0; i < CODY_LINES && (!i || names[i]); i++) {
        int irq = find_line(pdev, names[i]), known = 0, error;

        if (irq < 0)
            return irq;
        while (known < gpu->irq_count && gpu->irqs[known] != irq)
            known++;
        if (known < gpu->irq_count)
            continue;
        error = devm_request_irq(gpu->dev, irq, interrupt, IRQF_NO_AUTOEN, KBUILD_MODNAME, gpu);
        if (error)
            return dev_err_probe(gpu->dev, error, "cannot take the %s interrupt\n",
                                 names[i] ?: "GPU's");
        gpu->irqs[gpu->irq_count++] = irq;
    }
    return 0;
}

static int map_registers(struct cody_device *gpu, struct platform_device *pdev)
{
    struct resource *place = &gpu->place;

    for (unsigned int i = 0; i < gpu->kind->windows; i++) {
        const struct resource *window = platform_get_resource(pdev, IORESOURCE_MEM, i);

        if (!window || (i && window->start != place->end + 1))
            return dev_err_probe(gpu->dev, -EINVAL, "the registers are not %u windows in a row\n",
                                 gpu->kind->windows);
        if (!i)
            *place = (struct resource){.start = window->start, .flags = window->flags};
        place->end = window->end;
    }
    /* A mapping is whole pages, and must not take in a neighbour's registers. */
    if (!PAGE_ALIGNED(place->start) || !PAGE_ALIGNED(resource_size(place)))
        return dev_err_probe(gpu->dev, -EINVAL, "the registers are not whole pages\n");
    gpu->registers = devm_ioremap_resource(gpu->dev, place);
    return PTR_ERR_OR_ZERO(gpu->registers);
}

/* Powers the GPU for a moment, to stop whatever it was left doing and learn its address width. */
static int set_up_dma(struct cody_device *gpu)
{
    int error = cody_power_on(&gpu->power, gpu->dev);
    u32 id = 0, bits = 0;

    if (error)
        return dev_err_probe(gpu->dev, error, "cannot power the GPU\n");
    if (cody_device_reset(gpu)) {
        id = gpu->kind->id(gpu->registers);
        bits = gpu->kind->address_bits(gpu->registers);
    }
    cody_power_off(&gpu->power, gpu->dev);
    if (bits < 32 || bits >= 64)
        return dev_err_probe(gpu->dev, -EIO, "the GPU does not answer\n");
    dev_info(gpu->dev, "%s %08x, %u address bits\n", gpu->kind->id_name, id, bits);
    /* The replayer never turns the GPU's snooping on, so caches need care on every SoC. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(7, 2, 0)
    dev_clear_dma_coherent(gpu->dev);
#else
    gpu->dev->dma_coherent = false;
#endif
    return dma_set_mask_and_coherent(gpu->dev, DMA_BIT_MASK(bits));
}

/* The module cannot be removed while its file is open, but a clock's or a supply's driver can. */
static void remove_file(void *context)
{
    struct cody_device *gpu = context;

    misc_deregister(&gpu->node);
    wait_event(gpu->changed, !atomic_read(&gpu->opened));
    spin_lock_irq(&gpu->changed.lock);
    spin_unlock_irq(&gpu->changed.lock);
}

static void free_number(void *number)
{
    ida_free(&numbers, (unsigned long)number);
}

static int add_file(struct cody_device *gpu)
{
    long number = ida_alloc(&numbers, GFP_KERNEL);
    int error =
        number < 0 ? number : devm_add_action_or_reset(gpu->dev, free_number, (void *)number);

    if (error)
        return error;
    gpu->node = (struct miscdevice){
        .minor = MISC_DYNAMIC_MINOR,
        .name = devm_kasprintf(gpu->dev, GFP_KERNEL, "cody-gpu%ld", number),
        .fops = &cody_file_operations,
        .parent = gpu->dev,
        .mode = 0600,
    };
    if (!gpu->node.name)
        return -ENOMEM;
    return misc_register(&gpu->node) ?: devm_add_action_or_reset(gpu->dev, remove_file, gpu);
}

static int probe(struct platform_device *pdev)
{
    struct cody_device *gpu = devm_kzalloc(&pdev->dev, sizeof(*gpu), GFP_KERNEL);

    if (!gpu)
        return -ENOMEM;
    gpu->dev = &pdev->dev;
    gpu->kind = device_get_match_data(gpu->dev);
    platform_set_drvdata(pdev, gpu);
    mutex_init(&gpu->resetter);
    mutex_init(&gpu->waiter);
    init_waitqueue_head(&gpu->changed);
    xa_init_flags(&gpu->buffers, XA_FLAGS_ALLOC1);
    return map_registers(gpu, pdev) ?: cody_power_init(&gpu->power, gpu->dev, gpu->kind)
               ?: set_up_dma(gpu) ?: request_lines(gpu, pdev) ?: add_file(gpu);
}

/* The kernel cannot save what the process has set up in the GPU. */
static int prepare_to_sleep(struct device *dev)
{
    struct cody_device *gpu = dev_get_drvdata(dev);

    return atomic_read(&gpu->opened) ? -EBUSY : 0;
}

/* Without MODULE_DEVICE_TABLE, so that it loads only when asked and never races a driver. */
static const struct of_device_id gpus[] = {
    {.compatible = "arm,mali-bifrost", .data = &cody_mali_kind},
    {.compatible = "arm,mali-valhall-jm", .data = &cody_mali_kind},
    {.compatible = "arm,mali-valhall-csf", .data = &cody_mali_kind},
    {.compatible = "brcm,2711-v3d", .data = &cody_v3d_kind},
    {},
};

static const struct dev_pm_ops sleep_operations = {.prepare = prepare_to_sleep};

static struct platform_driver cody_driver = {
    .probe = probe,
    .driver = {.name = "cody-gpu",
               .of_match_table = gpus,
               .pm = &sleep_operations,
               .suppress_bind_attrs = true},
};

/* The last moment before the bus powers the GPU's domain. The probe reports a failure. */
static int before_probe(struct notifier_block *block, unsigned long event, void *device)
{
    struct device *dev = device;

    if (event == BUS_NOTIFY_BIND_DRIVER && dev->driver == &cody_driver.driver)
        cody_power_supply(dev);
    return NOTIFY_DONE;
}

static struct notifier_block bindings = {.notifier_call = before_probe};

static int __init load(void)
{
    int error = bus_register_notifier(&platform_bus_type, &bindings);

    if (!error && (error = platform_driver_register(&cody_driver)))
        bus_unregister_notifier(&platform_bus_type, &bindings);
    return error;
}
module_init(load);

static void __exit unload(void)
{
    platform_driver_unregister(&cody_driver);
    bus_unregister_notifier(&platform_bus_type, &bindings);
}
module_exit(unload);

MODULE_DESCRIPTION("Lends a Mali or V3D GPU to one process, for cody");
MODULE_LICENSE("Dual MIT/GPL");
