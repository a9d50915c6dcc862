/* What the runner's main in the guest does for the rest of that program. */
#ifndef CODY_CLOUD_GUEST_RUNNER_GUEST_H
#define CODY_CLOUD_GUEST_RUNNER_GUEST_H

#include "base/error.h"
#include "proto/core/plan.h"

/* Sends DriverShim a request of control.h with its argument. A failure ends the run. */
void cody_guest_control(unsigned long request, unsigned long argument);
/* Where the image has the stock kernels for this GPU. */
const char *cody_guest_stock_path(void);
/* The plan's memory lasts as long as the program. */
bool cody_guest_read_plan(const char *path, struct cody_plan *plan, struct cody_error *error);

#endif
