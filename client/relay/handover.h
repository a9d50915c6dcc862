/*
 * Takes the Mali from Linux's driver for a session with OP-TEE, and gives it back. This only keeps
 * the driver from running into the firewall: the secure world does not count on it.
 */
#ifndef CODY_CLIENT_RELAY_HANDOVER_H
#define CODY_CLIENT_RELAY_HANDOVER_H

#include <limits.h>

#include "base/error.h"

struct cody_handover {
    int device; /* its folder in sysfs, locked; -1 before the beginning, and without a Mali */
    char name[NAME_MAX + 1];
};

/* Call it with the session open. It refuses a GPU that a program is using. */
bool cody_handover_begin(struct cody_handover *handover, struct cody_error *error);
/* Call it with the session closed. It also binds a driver that a killed process left unbound. */
void cody_handover_end(struct cody_handover *handover);

#endif
