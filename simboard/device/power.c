#include "simboard/device/power.h"

#include <stddef.h>

#include "simboard/soc/control.h"

#define BIT(number) (1u << (number))
#define CLOCK BIT(SIMBOARD_FIRST_CLOCK)
#define RUNNING BIT(SIMBOARD_OUT_OF_RESET)
#define FIRST_DOMAIN BIT(SIMBOARD_FIRST_DOMAIN)
#define DOMAINS ((BIT(SIMBOARD_DOMAINS) - 1) << SIMBOARD_FIRST_DOMAIN)

bool power_suffices(uint32_t control)
{
    uint32_t rate = control >> SIMBOARD_RATE & (BIT(SIMBOARD_RATE_BITS) - 1);

    return (control & SIMBOARD_ALL_ON) == SIMBOARD_ALL_ON &&
           (rate < SIMBOARD_400_MHZ || control & BIT(SIMBOARD_FULL_VOLTAGE));
}

bool power_may_fail_in_use(uint32_t control, bool has_own_reset)
{
    return !has_own_reset && !(control & RUNNING && control & BIT(SIMBOARD_ORDER_OF_PM_BLOCK));
}

const char *power_misorder(uint32_t before, uint32_t after)
{
    bool one = before & BIT(SIMBOARD_ORDER_OF_ONE_DOMAIN);
    bool several = before & BIT(SIMBOARD_ORDER_OF_SEVERAL_DOMAINS);
    uint32_t changed = before ^ after;

    /* An RK356x or an RK3588. */
    if ((one || several) && changed & (FIRST_DOMAIN | BIT(SIMBOARD_SUPPLY)) &&
        after & FIRST_DOMAIN && !(after & BIT(SIMBOARD_SUPPLY)))
        return "a power domain is on without its supply";
    /* MediaTek's SoCs. */
    if (several && changed & DOMAINS && !(after & CLOCK))
        return "one of several power domains was switched without a clock";
    /* An H616. */
    if (one && changed & (FIRST_DOMAIN | RUNNING | CLOCK) && after & CLOCK &&
        (~after & (FIRST_DOMAIN | RUNNING)))
        return "the clock runs before the domain is on and the reset is over";
    if ((one || before & BIT(SIMBOARD_ORDER_OF_PM_BLOCK)) && changed & after & RUNNING &&
        !(after & FIRST_DOMAIN))
        return "the reset was ended before the domain was on";
    return NULL;
}
