/* HOST:PORT as users write it, and a TCP connection to it. */
#ifndef CODY_PROTO_NET_ADDRESS_H
#define CODY_PROTO_NET_ADDRESS_H

#include <stdint.h>

#include "base/error.h"

struct addrinfo;

struct cody_address {
    char host[254]; /* in lower case; an IPv6 address has no brackets here */
    uint16_t port;
};

#define CODY_ADDRESS_TEXT_SIZE 264u

/* Takes name:port, 1.2.3.4:port and [::1]:port. Port 0 is allowed, for listening. */
bool cody_address_parse(const char *text, struct cody_address *address, struct cody_error *error);
/* Returns `text`. */
char *cody_address_format(const struct cody_address *address, char text[CODY_ADDRESS_TEXT_SIZE]);
bool cody_host_is_numeric(const char *host);
/* The caller frees the list with freeaddrinfo. */
struct addrinfo *cody_address_resolve(const struct cody_address *address, struct cody_error *error);
/*
 * Returns a blocking socket with TCP_NODELAY, or -1. `seconds` bounds the attempt on each of the
 * host's addresses, and then each send and recv.
 */
int cody_address_connect(const struct cody_address *address, unsigned seconds,
                         struct cody_error *error);

#endif
