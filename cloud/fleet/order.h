/*
 * One device's request for a recording, from its hello to a signature or a refusal. It is met from
 * the store, or waits in the queue for a VM.
 */
#ifndef CODY_CLOUD_FLEET_ORDER_H
#define CODY_CLOUD_FLEET_ORDER_H

#include "cloud/fleet/node.h"

void cody_order_start(struct cody_node *node, struct cody_connection *connection,
                      const struct cody_peer *peer);
/* Tells the orders that are not yet running, or with `all` every one, to try again. */
void cody_orders_dismiss(struct cody_node *node, bool all);

#endif
