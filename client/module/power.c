// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The GPU's supplies, power domains, reset lines and clocks: all that its node lists.
 *
 * The order is panfrost's. With one domain it is supplies, domain, reset, clocks, and back the same
 * way; an H616 hangs on any other. The SoCs with several domains are MediaTek's, which lock up if
 * their clocks stop and start often. There the clocks run for as long as the module has the GPU.
 *
 * A Raspberry Pi has one domain, which takes the reset line with it. That line can only be pulsed,
 * and Linux takes a release of such a line as done.
 */
#include <linux/iopoll.h>
#include <linux/of.h>
#include <linux/pm_domain.h>
#include <linux/pm_runtime.h>
#include <linux/regulator/consumer.h>
#include <linux/reset.h>

#include "client/module/module.h"

#define PULSE_PAUSE_US 100
#define PULSE_TIMEOUT_US 100000

/*
 * Linux powers a single domain by itself: before any driver's probe, at an unbinding and on waking.
 * A Rockchip SoC then hangs unless the supply is on. So the supplies are never given back, and the
 * next driver finds them on, as it would at boot.
 */
static int keep_supply_on(struct device *dev, const char *name)
{
    struct regulator *supply = regulator_get_optional(dev, name);
    int error = PTR_ERR_OR_ZERO(supply);

    if (error)
        return error == -ENODEV ? 0 : error;
    error = regulator_enable(supply);
    if (error)
        regulator_put(supply);
    return error;
}

int cody_power_supply(struct device *dev)
{
    return keep_supply_on(dev, "mali") ?: keep_supply_on(dev, "sram");
}

static int start_clocks(struct cody_power *power)
{
    int error = reset_control_deassert(power->resets);

    if (!error && (error = clk_bulk_prepare_enable(power->clock_count, power->clocks)))
        reset_control_assert(power->resets);
    return error;
}

static void stop_clocks(void *context)
{
    struct cody_power *power = context;

    clk_bulk_disable_unprepare(power->clock_count, power->clocks);
    reset_control_assert(power->resets);
}

static void detach_domain(void *domain)
{
    dev_pm_domain_detach(domain, true);
}

/* Without device links, through which Linux would only queue a domain's power-off. */
static int attach_domains(struct cody_power *power, struct device *dev)
{
    int error = 0;

    for (int i = 0; i < power->domain_count && !error; i++) {
        power->domains[i] = dev_pm_domain_attach_by_id(dev, i);
        if (IS_ERR_OR_NULL(power->domains[i]))
            return PTR_ERR(power->domains[i]) ?: -ENODEV;
        error = devm_add_action_or_reset(dev, detach_domain, power->domains[i]);
    }
    return error;
}

/* The bus has attached a single domain to the GPU's own device, which also stands in for none. */
static int find_domains(struct cody_power *power, struct device *dev)
{
    int count = of_count_phandle_with_args(dev->of_node, "power-domains", "#power-domain-cells");

    power->domain_count = max(count, 1);
    power->domains = devm_kcalloc(dev, power->domain_count, sizeof(struct device *), GFP_KERNEL);
    if (!power->domains)
        return -ENOMEM;
    if (count > 1)
        return start_clocks(power)
                   ?: devm_add_action_or_reset(dev, stop_clocks, power)
                          ?: attach_domains(power, dev);
    power->domains[0] = dev;
    return devm_pm_runtime_enable(dev);
}

int cody_power_init(struct cody_power *power, struct device *dev, const struct cody_kind *kind)
{
    int error;

    power->clock_count = devm_clk_bulk_get_all(dev, &power->clocks);
    if (power->clock_count <= 0)
        return dev_err_probe(dev, power->clock_count ?: -ENOENT, "cannot get the clocks\n");
    power->resets = devm_reset_control_array_get_optional_exclusive(dev);
    if (IS_ERR(power->resets))
        return dev_err_probe(dev, PTR_ERR(power->resets), "cannot get the reset lines\n");
    if (!power->resets && !kind->reset)
        return dev_err_probe(dev, -ENOENT, "the node has no reset line to stop the GPU with\n");
    error = cody_power_supply(dev);
    if (error)
        return dev_err_probe(dev, error, "cannot enable the supplies\n");
    if (kind->rated_hz)
        cody_rate_init_rated(&power->rate, power->clocks[0].clk, kind->rated_hz);
    else
        error = cody_rate_init(&power->rate, dev);
    if (error)
        return error;
    error = find_domains(power, dev);
    return error ? dev_err_probe(dev, error, "cannot attach the power domains\n") : 0;
}

static void domains_off(struct cody_power *power, int count)
{
    while (count--)
        pm_runtime_put_sync_suspend(power->domains[count]);
}

int cody_power_on(struct cody_power *power, struct device *dev)
{
    int error = 0, on = 0;

    while (on < power->domain_count && !(error = pm_runtime_resume_and_get(power->domains[on])))
        on++;
    if (!error && power->domain_count == 1)
        error = start_clocks(power);
    if (error)
        domains_off(power, on);
    else if ((error = cody_rate_raise(&power->rate, dev)))
        cody_power_off(power, dev);
    return error;
}

/* A Pi's PM block gives the GPU's bus a few microseconds to drain, and a busy GPU may take more. */
int cody_power_reset(struct cody_power *power)
{
    int error;

    return read_poll_timeout(reset_control_reset, error, error != -ETIMEDOUT, PULSE_PAUSE_US,
                             PULSE_TIMEOUT_US, false, power->resets)
               ?: error;
}

void cody_power_off(struct cody_power *power, struct device *dev)
{
    cody_rate_lower(&power->rate, dev);
    if (power->domain_count == 1)
        stop_clocks(power);
    domains_off(power, power->domain_count);
}
