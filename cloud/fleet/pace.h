/*
 * Each device's rate of requests. A device may make a minute's requests at once, and then one each
 * time that it has earned one back. Only devices that are still earning are remembered.
 */
#ifndef CODY_CLOUD_FLEET_PACE_H
#define CODY_CLOUD_FLEET_PACE_H

#include <stdint.h>
#include <sys/queue.h>

#include "cloud/fleet/peer.h"

/* The caller sets `per_minute`, and zeroes the rest. */
struct cody_pace {
    unsigned per_minute;
    LIST_HEAD(, cody_debt) debts;
};

/*
 * Counts a request and returns 0. If it comes too soon, it is not counted, and this returns the
 * milliseconds until one would be. `now_ms` is from a clock that never goes back.
 */
uint32_t cody_pace_admit(struct cody_pace *pace, const struct cody_peer *peer, uint64_t now_ms);
void cody_pace_free(struct cody_pace *pace);

#endif
