/* The cloud's side of one enrolment or renewal. */
#ifndef CODY_CLOUD_FLEET_ENROLMENT_H
#define CODY_CLOUD_FLEET_ENROLMENT_H

#include "cloud/fleet/node.h"

void cody_enrolment_start(struct cody_node *node, struct cody_connection *connection,
                          const struct cody_arrival *caller);

#endif
