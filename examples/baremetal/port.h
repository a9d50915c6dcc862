/* A whole port of the replayer, for a machine without an OS whose GPU is softmali. */
#ifndef CODY_EXAMPLES_BAREMETAL_PORT_H
#define CODY_EXAMPLES_BAREMETAL_PORT_H

#include "client/replay/port.h"

extern const struct cody_host baremetal_host;

/* `profile` is a name such as "g57-mt8192". */
bool baremetal_port_open(struct cody_port *port, const char *profile);

#endif
