// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The simulated SoC's driver. It does a firmware's job of placing the GPU's registers, and offers
 * the bits of the control register as Linux's clocks, regulator, reset line and power domains.
 *
 * With "cody,pm-block" it behaves as a Raspberry Pi's PM block does. The supply is the firmware's
 * concern, the domain takes the reset line with it, and a driver can only pulse that line.
 */
#include <linux/clk-provider.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/of.h>
#include <linux/pci_regs.h>
#include <linux/platform_device.h>
#include <linux/pm_domain.h>
#include <linux/regulator/driver.h>
#include <linux/reset-controller.h>

#include "simboard/soc/control.h"

static unsigned int failing_resets;
module_param(failing_resets, uint, 0644);
MODULE_PARM_DESC(failing_resets,
                 "so many of the PM block's next resets time out, as on a busy bus");

static bool is_pm_block;
static void __iomem *control;
static DEFINE_SPINLOCK(control_lock);
static struct generic_pm_domain domains[SIMBOARD_DOMAINS], *list[SIMBOARD_DOMAINS];
static struct genpd_onecell_data provider = {.domains = list};

static int switch_bit(unsigned int bit, bool on)
{
    unsigned long flags;

    spin_lock_irqsave(&control_lock, flags);
    writel((readl(control) & ~BIT(bit)) | on << bit, control);
    spin_unlock_irqrestore(&control_lock, flags);
    return 0;
}

static int add_divider(struct device *dev)
{
    static const struct clk_div_table divisors[] = {{SIMBOARD_25_MHZ, 32},
                                                    {SIMBOARD_200_MHZ, 4},
                                                    {SIMBOARD_400_MHZ, 2},
                                                    {SIMBOARD_800_MHZ, 1},
                                                    {}};

    return PTR_ERR_OR_ZERO(
        devm_clk_hw_register_divider_table(dev, "gpu-divider", "gpu-pll", 0, control, SIMBOARD_RATE,
                                           SIMBOARD_RATE_BITS, 0, divisors, &control_lock));
}

/* The clocks that this SoC lacks stay on. Only the first has a rate to set. */
static int add_clocks(struct device *dev)
{
    static const char *const names[SIMBOARD_CLOCKS] = {"gpu-core", "gpu-bus", "gpu-stacks"};
    struct clk_hw_onecell_data *clocks =
        devm_kzalloc(dev, struct_size(clocks, hws, SIMBOARD_CLOCKS), GFP_KERNEL);

    if (!clocks)
        return -ENOMEM;
    if (of_property_read_u32(dev->of_node, "cody,clocks", &clocks->num) ||
        clocks->num > SIMBOARD_CLOCKS)
        return -EINVAL;
    for (unsigned int i = clocks->num; i < SIMBOARD_CLOCKS; i++)
        switch_bit(SIMBOARD_FIRST_CLOCK + i, true);
    for (unsigned int i = 0; i < clocks->num; i++) {
        clocks->hws[i] = devm_clk_hw_register_gate(dev, names[i], i ? "gpu-pll" : "gpu-divider",
                                                   i ? 0 : CLK_SET_RATE_PARENT, control,
                                                   SIMBOARD_FIRST_CLOCK + i, 0, &control_lock);
        if (IS_ERR(clocks->hws[i]))
            return PTR_ERR(clocks->hws[i]);
    }
    return devm_of_clk_add_hw_provider(dev, of_clk_hw_onecell_get, clocks);
}

static int supply_enable(struct regulator_dev *supply)
{
    return switch_bit(SIMBOARD_SUPPLY, true);
}

static int supply_disable(struct regulator_dev *supply)
{
    return switch_bit(SIMBOARD_SUPPLY, false);
}

static int supply_is_enabled(struct regulator_dev *supply)
{
    return readl(control) >> SIMBOARD_SUPPLY & 1;
}

static int supply_select(struct regulator_dev *supply, unsigned int level)
{
    return switch_bit(SIMBOARD_FULL_VOLTAGE, level);
}

static int supply_selected(struct regulator_dev *supply)
{
    return readl(control) >> SIMBOARD_FULL_VOLTAGE & 1;
}

static int add_supply(struct device *dev)
{
    static const unsigned int microvolts[] = {700000, 850000};
    static const struct regulator_ops ops = {
        .enable = supply_enable,
        .disable = supply_disable,
        .is_enabled = supply_is_enabled,
        .set_voltage_sel = supply_select,
        .get_voltage_sel = supply_selected,
        .list_voltage = regulator_list_voltage_table,
    };
    static const struct regulator_desc supply = {
        .name = "gpu-supply",
        .of_match = "supply",
        .ops = &ops,
        .volt_table = microvolts,
        .n_voltages = ARRAY_SIZE(microvolts),
        .owner = THIS_MODULE,
    };
    const struct regulator_config config = {.dev = dev};

    if (is_pm_block)
        return supply_select(NULL, 1) ?: supply_enable(NULL);
    return PTR_ERR_OR_ZERO(devm_regulator_register(dev, &supply, &config));
}

static int reset_assert(struct reset_controller_dev *controller, unsigned long line)
{
    return switch_bit(SIMBOARD_OUT_OF_RESET, false);
}

static int reset_deassert(struct reset_controller_dev *controller, unsigned long line)
{
    return switch_bit(SIMBOARD_OUT_OF_RESET, true);
}

static int reset_pulse(struct reset_controller_dev *controller, unsigned long line)
{
    if (failing_resets) {
        failing_resets--;
        return -ETIMEDOUT;
    }
    return reset_assert(controller, line) ?: reset_deassert(controller, line);
}

static int add_reset(struct device *dev)
{
    static const struct reset_control_ops ops = {.assert = reset_assert,
                                                 .deassert = reset_deassert};
    static const struct reset_control_ops pm_block_ops = {.reset = reset_pulse};
    static struct reset_controller_dev controller = {.nr_resets = 1};

    if (!of_property_present(dev->of_node, "#reset-cells"))
        return reset_deassert(&controller, 0);
    controller.ops = is_pm_block ? &pm_block_ops : &ops;
    controller.of_node = dev->of_node;
    return devm_reset_controller_register(dev, &controller);
}

static int domain_on(struct generic_pm_domain *domain)
{
    switch_bit(SIMBOARD_FIRST_DOMAIN + (domain - domains), true);
    return is_pm_block && domain == domains ? switch_bit(SIMBOARD_OUT_OF_RESET, true) : 0;
}

static int domain_off(struct generic_pm_domain *domain)
{
    switch_bit(SIMBOARD_FIRST_DOMAIN + (domain - domains), false);
    return is_pm_block ? switch_bit(SIMBOARD_OUT_OF_RESET, false) : 0;
}

/* The domains that this SoC lacks stay on. */
static int add_domains(struct device *dev)
{
    int error = of_property_read_u32(dev->of_node, "cody,domains", &provider.num_domains);

    for (unsigned int i = 0; i < SIMBOARD_DOMAINS && !error; i++) {
        list[i] = &domains[i];
        domains[i].name = devm_kasprintf(dev, GFP_KERNEL, "gpu-core%u", i);
        domains[i].power_on = domain_on;
        domains[i].power_off = domain_off;
        error = i < provider.num_domains ? pm_genpd_init(list[i], NULL, true) : domain_on(list[i]);
    }
    return error ?: of_genpd_add_provider_onecell(dev->of_node, &provider);
}

/* Holds cody's module to the order of switching that the strictest real SoCs need. */
static int on_binding(struct notifier_block *block, unsigned long event, void *device)
{
    const struct device *dev = device;
    unsigned int order = is_pm_block                ? SIMBOARD_ORDER_OF_PM_BLOCK
                         : provider.num_domains > 1 ? SIMBOARD_ORDER_OF_SEVERAL_DOMAINS
                                                    : SIMBOARD_ORDER_OF_ONE_DOMAIN;

    if (event != BUS_NOTIFY_BIND_DRIVER || !of_property_present(dev->of_node, "cody,simulated"))
        return NOTIFY_DONE;
    switch_bit(order, !strcmp(dev->driver->name, "cody-gpu"));
    return NOTIFY_DONE;
}

static int soc_probe(struct platform_device *pdev)
{
    static struct notifier_block bindings = {.notifier_call = on_binding};
    struct device *dev = &pdev->dev;
    int error;
    struct resource *place;
    void __iomem *pci = devm_platform_ioremap_resource(pdev, 1);

    control = devm_platform_get_and_ioremap_resource(pdev, 0, &place);
    if (IS_ERR(pci) || IS_ERR(control))
        return -ENODEV;
    /* To QEMU the GPU is a PCI device. Linux sees only a node at the address of its first BAR. */
    writel(place->start - SIMBOARD_CONTROL, pci + PCI_BASE_ADDRESS_0);
    writew(PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER, pci + PCI_COMMAND);
    is_pm_block = of_property_present(dev->of_node, "cody,pm-block");
    error = add_divider(dev) ?: add_clocks(dev) ?: add_supply(dev) ?: add_reset(dev);
    return error ?: add_domains(dev) ?: bus_register_notifier(&platform_bus_type, &bindings);
}

static ssize_t control_show(struct device *dev, struct device_attribute *attribute, char *text)
{
    return sysfs_emit(text, "%#x\n", readl(control));
}

static DEVICE_ATTR_RO(control);
static struct attribute *soc_attrs[] = {&dev_attr_control.attr, NULL};
ATTRIBUTE_GROUPS(soc);

static const struct of_device_id soc_match[] = {{.compatible = "cody,simboard-soc"}, {}};

static struct platform_driver soc_driver = {
    .probe = soc_probe,
    .driver = {.name = "simboard-soc",
               .of_match_table = soc_match,
               .dev_groups = soc_groups,
               .suppress_bind_attrs = true},
};

/* Without an exit function the module stays, as a SoC does. */
builtin_platform_driver(soc_driver);

MODULE_DESCRIPTION("Clocks, supply, reset and power domains of cody's simulated board");
MODULE_LICENSE("Dual MIT/GPL");
