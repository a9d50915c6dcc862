// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The GPU's supplies, clocks, reset lines and power domains: all that its node lists. */
#include <linux/nvmem-consumer.h>
#include <linux/of.h>
#include <linux/pm_domain.h>
#include <linux/pm_opp.h>
#include <linux/pm_runtime.h>
#include <linux/reset.h>

#include "client/module/module.h"

static void detach_domain(void *domain)
{
    dev_pm_domain_detach(domain, true);
}

static void unlink_domain(void *link)
{
    device_link_del(link);
}

static int attach_domain(struct device *dev, int index)
{
    struct device *domain = dev_pm_domain_attach_by_id(dev, index);
    struct device_link *link;
    int error;

    if (IS_ERR_OR_NULL(domain))
        return domain ? PTR_ERR(domain) : -ENODEV;
    error = devm_add_action_or_reset(dev, detach_domain, domain);
    if (error)
        return error;
    link = device_link_add(dev, domain, DL_FLAG_STATELESS | DL_FLAG_PM_RUNTIME);
    return link ? devm_add_action_or_reset(dev, unlink_domain, link) : -ENODEV;
}

/* A single domain is attached already, by the platform bus. */
static int attach_domains(struct device *dev)
{
    int count = of_count_phandle_with_args(dev->of_node, "power-domains", "#power-domain-cells");
    int error = 0;

    for (int i = 0; count > 1 && i < count && !error; i++)
        error = attach_domain(dev, i);
    return error;
}

/*
 * The clock keeps about the rate that it has, and gets the voltage listed for that. There is no
 * governor, and so no thermal throttling, which is a reason not to choose the fastest.
 */
static int choose_operating_point(struct cody_power *power, struct device *dev)
{
    static const char *const supplies[] = {"mali", NULL};
    unsigned long rate = clk_get_rate(power->clocks[0].clk);
    struct dev_pm_opp *point;
    u32 bin;
    int error = nvmem_cell_read_variable_le_u32(dev, "speed-bin", &bin);

    if (error == -EPROBE_DEFER || (!error && (error = devm_pm_opp_set_supported_hw(dev, &bin, 1))))
        return error;
    error = devm_pm_opp_set_regulators(dev, supplies);
    if (error && error != -ENODEV)
        return error;
    error = devm_pm_opp_of_add_table(dev);
    if (error)
        return error == -ENODEV ? 0 : error;
    point = dev_pm_opp_find_freq_ceil(dev, &rate);
    if (IS_ERR(point))
        point = dev_pm_opp_find_freq_floor(dev, &rate);
    if (IS_ERR(point))
        return PTR_ERR(point);
    dev_pm_opp_put(point);
    power->rate = rate;
    return 0;
}

int cody_power_init(struct cody_power *power, struct device *dev)
{
    int error;

    power->clock_count = devm_clk_bulk_get_all(dev, &power->clocks);
    if (power->clock_count <= 0)
        return dev_err_probe(dev, power->clock_count ?: -ENOENT, "cannot get the clocks\n");
    power->resets = devm_reset_control_array_get_optional_exclusive(dev);
    if (IS_ERR(power->resets))
        return dev_err_probe(dev, PTR_ERR(power->resets), "cannot get the reset lines\n");
    power->supplies[power->supply_count++].supply = "mali";
    if (of_find_property(dev->of_node, "sram-supply", NULL))
        power->supplies[power->supply_count++].supply = "sram";
    error = devm_regulator_bulk_get(dev, power->supply_count, power->supplies);
    if (error)
        return dev_err_probe(dev, error, "cannot get the supplies\n");
    /* Two supplies that are not coupled would have to move together, so they stay as they are. */
    error = power->supply_count == 1 ? choose_operating_point(power, dev) : 0;
    if (error)
        return dev_err_probe(dev, error, "cannot use the operating points\n");
    error = attach_domains(dev);
    if (error)
        return dev_err_probe(dev, error, "cannot attach the power domains\n");
    return devm_pm_runtime_enable(dev);
}

int cody_power_on(struct cody_power *power, struct device *dev)
{
    int error = regulator_bulk_enable(power->supply_count, power->supplies);

    if (error)
        return error;
    if (power->rate && (error = dev_pm_opp_set_rate(dev, power->rate)))
        goto supplies_off;
    if ((error = clk_bulk_prepare_enable(power->clock_count, power->clocks)))
        goto point_off;
    if ((error = reset_control_deassert(power->resets)))
        goto clocks_off;
    if (!(error = pm_runtime_resume_and_get(dev)))
        return 0;

    reset_control_assert(power->resets);
clocks_off:
    clk_bulk_disable_unprepare(power->clock_count, power->clocks);
point_off:
    if (power->rate)
        dev_pm_opp_set_rate(dev, 0);
supplies_off:
    regulator_bulk_disable(power->supply_count, power->supplies);
    return error;
}

void cody_power_off(struct cody_power *power, struct device *dev)
{
    pm_runtime_put_sync(dev);
    reset_control_assert(power->resets);
    clk_bulk_disable_unprepare(power->clock_count, power->clocks);
    if (power->rate)
        dev_pm_opp_set_rate(dev, 0);
    regulator_bulk_disable(power->supply_count, power->supplies);
}
