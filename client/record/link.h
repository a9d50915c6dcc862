/*
 * A simulated network link, in user space: a thread that delays and paces both directions of a
 * connection. It charges a round trip for TCP's handshake. It models neither packet headers, loss
 * nor slow start.
 */
#ifndef CODY_CLIENT_RECORD_LINK_H
#define CODY_CLIENT_RECORD_LINK_H

#include "base/error.h"

/* Zeroed, it is no link at all. */
struct cody_link_shape {
    double rtt_ms;
    double mbit; /* each way */
};

/* Takes "wifi", "cellular" or "RTT_MS,MBIT". */
bool cody_link_parse(const char *text, struct cody_link_shape *shape, struct cody_error *error);

struct cody_link;

/* Takes over the newly connected `*socket`, and puts the link's near end in its place. */
struct cody_link *cody_link_open(const struct cody_link_shape *shape, int *socket,
                                 struct cody_error *error);
/* Drops what is still on its way. The near end stays the caller's to close. Takes NULL too. */
void cody_link_close(struct cody_link *link);

#endif
