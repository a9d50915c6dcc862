/* What the simulated SoC asks of the values of its control register (simboard/soc/control.h). */
#ifndef SIMBOARD_DEVICE_POWER_H
#define SIMBOARD_DEVICE_POWER_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the GPU answers. */
bool power_suffices(uint32_t control);
/*
 * Whether a GPU that is in use may stop answering under this value. One that has no reset of its
 * own may by the SoC's reset, and also under its stock driver, which never stops it.
 */
bool power_may_fail_in_use(uint32_t control, bool has_own_reset);
/* Says what would hang a real SoC about this change, or returns NULL. */
const char *power_misorder(uint32_t before, uint32_t after);

#endif
