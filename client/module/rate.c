// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The GPU's clock rate, with the voltage that its table of operating points lists for that.
 *
 * Nothing here slows a GPU that gets hot. So by default it runs at no more than half its highest
 * rate, where it draws at most about half the power that a board has to carry away at its peak.
 *
 * A Raspberry Pi has no such table. Its firmware sets the voltage and slows a hot GPU, so there the
 * default is the rated speed. It has to be asked for: Raspberry Pi OS keeps the clock at the lowest
 * rate that no driver objects to.
 */
#include <linux/module.h>
#include <linux/nvmem-consumer.h>
#include <linux/of.h>
#include <linux/pm_opp.h>
#include <linux/units.h>

#include "client/module/module.h"

static unsigned int clock_mhz;
module_param(clock_mhz, uint, 0644);
MODULE_PARM_DESC(clock_mhz, "the most MHz, from the next open on; 0 is a rate safe for the board");

/* Two supplies would have to move together. Only panthor's device trees promise to couple them. */
static bool has_uncoupled_supplies(struct device *dev)
{
    return of_find_property(dev->of_node, "sram-supply", NULL) &&
           !of_device_is_compatible(dev->of_node, "arm,mali-valhall-csf");
}

static int add_table(struct device *dev)
{
    static const char *const supplies[] = {"mali", NULL};
    u32 bin;
    int error = nvmem_cell_read_variable_le_u32(dev, "speed-bin", &bin);

    if (!error)
        error = devm_pm_opp_set_supported_hw(dev, &bin, 1);
    else if (error == -ENOENT || error == -EOPNOTSUPP)
        error = 0;
    if (!error)
        error = devm_pm_opp_set_regulators(dev, supplies);
    return error && error != -ENODEV ? error : devm_pm_opp_of_add_table(dev);
}

/* The rate of a point that was looked for, or 0 if there was none. */
static unsigned long rate_of(struct dev_pm_opp *point, const unsigned long *rate)
{
    if (IS_ERR(point))
        return 0;
    dev_pm_opp_put(point);
    return *rate;
}

static unsigned long fastest_within(struct device *dev, unsigned long rate)
{
    return rate_of(dev_pm_opp_find_freq_floor(dev, &rate), &rate);
}

int cody_rate_init(struct cody_rate *rate, struct device *dev)
{
    unsigned long slowest = 0;
    int error = has_uncoupled_supplies(dev) ? -EOPNOTSUPP : add_table(dev);

    if (error == -EPROBE_DEFER)
        return error;
    /* A vendor's table may need the vendor's own driver to read it. */
    if (error) {
        dev_warn(dev, "no usable operating points (%d), so the clock stays as it is\n", error);
        return 0;
    }
    rate->slowest = rate_of(dev_pm_opp_find_freq_ceil(dev, &slowest), &slowest);
    rate->fastest = fastest_within(dev, ULONG_MAX);
    return 0;
}

void cody_rate_init_rated(struct cody_rate *rate, struct clk *clock, unsigned long rated_hz)
{
    *rate = (struct cody_rate){.firmwares = clock, .rated = rated_hz, .found = clk_get_rate(clock)};
}

int cody_rate_raise(const struct cody_rate *rate, struct device *dev)
{
    unsigned long most = READ_ONCE(clock_mhz) * HZ_PER_MHZ ?: rate->rated ?: rate->fastest / 2;

    if (rate->firmwares && clk_set_rate_range(rate->firmwares, most, most))
        dev_warn_ratelimited(dev, "the firmware refuses %lu MHz, so the clock stays as it is\n",
                             most / HZ_PER_MHZ);
    if (!rate->slowest)
        return 0;
    return dev_pm_opp_set_rate(dev, fastest_within(dev, most) ?: rate->slowest);
}

void cody_rate_lower(const struct cody_rate *rate, struct device *dev)
{
    if (rate->firmwares && !clk_set_rate_range(rate->firmwares, 0, ULONG_MAX))
        clk_set_rate(rate->firmwares, rate->found);
    if (rate->slowest)
        dev_pm_opp_set_rate(dev, rate->slowest);
}
