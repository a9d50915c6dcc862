/*
 * The nano driver: the few things that the replayer does to the GPU on its own authority, because
 * isolation may not depend on a recording doing them. Every wait in it has a deadline.
 */
#ifndef CODY_CLIENT_REPLAY_NANO_H
#define CODY_CLIENT_REPLAY_NANO_H

#include "client/replay/hardware.h"
#include "client/replay/port.h"

static inline uint32_t cody_nano_read(const struct cody_port *port, uint32_t reg)
{
    return port->read(port->context, reg);
}

static inline void cody_nano_write(const struct cody_port *port, uint32_t reg, uint32_t value)
{
    port->write(port->context, reg, value);
}

/* Takes the GPU, resets it and reads what identifies it. On failure it is not held. */
enum cody_status cody_nano_take(const struct cody_port *port, struct cody_gpu_identity *gpu);
/* Resets the GPU and releases it, whether or not that worked. */
enum cody_status cody_nano_release(const struct cody_port *port);
/* Gives a reset command and sees it through, with a hard reset if need be. */
enum cody_status cody_nano_reset(const struct cody_port *port, uint32_t command);

/* Gives the address spaces, a bit for each, the tables at `root`, or with NULL nothing. */
enum cody_status cody_nano_attach(const struct cody_port *port, uint32_t spaces,
                                  const uint64_t *root);
/* Makes them forget every translation, and writes the GPU's caches back. */
enum cody_status cody_nano_flush(const struct cody_port *port, uint32_t spaces);
/* The cody_irq_line bits of the lines that are up. */
uint32_t cody_nano_lines(const struct cody_port *port);

#endif
