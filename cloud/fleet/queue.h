/*
 * Who runs next, and who is turned away. Tenants share the slots evenly and take turns, and so do
 * the devices within a tenant. A full queue sheds the newest request of whoever has most waiting.
 */
#ifndef CODY_CLOUD_FLEET_QUEUE_H
#define CODY_CLOUD_FLEET_QUEUE_H

#include <stdint.h>
#include <sys/queue.h>

#include "cloud/fleet/peer.h"

struct cody_claimant;

/* Zeroed but for `user` while it is in no queue. */
struct cody_ticket {
    void *user;
    struct cody_claimant *tenant, *device;
    bool running;
    TAILQ_ENTRY(cody_ticket) link;
};

struct cody_queue {
    unsigned slots, capacity;
    unsigned running, waiting;
    uint64_t turns;
    TAILQ_HEAD(, cody_ticket) tickets;
    LIST_HEAD(, cody_claimant) parties;
};

void cody_queue_init(struct cody_queue *queue, unsigned slots, unsigned capacity);
/* Returns the ticket that has had to leave, which may be this one, or NULL. */
struct cody_ticket *cody_queue_join(struct cody_queue *queue, struct cody_ticket *ticket,
                                    const struct cody_peer *peer);
/* Gives a free slot to a waiting ticket and returns it, or NULL. */
struct cody_ticket *cody_queue_next(struct cody_queue *queue);
/* Whether the ticket runs, and its tenant holds two slots more than some tenant that waits. */
bool cody_queue_exceeds_share(const struct cody_queue *queue, const struct cody_ticket *ticket);
/* Takes a ticket in any state. */
void cody_queue_leave(struct cody_queue *queue, struct cody_ticket *ticket);

#endif
