#include "proto/net/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool cody_address_parse(const char *text, struct cody_address *address, struct cody_error *error)
{
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : "";
    size_t length = colon ? (size_t)(colon - text) : 0;
    bool bracketed = length > 2 && text[0] == '[' && text[length - 1] == ']';
    const char *host = bracketed ? text + 1 : text;
    bool valid = *port && strlen(port) <= 5 && !port[strspn(port, "0123456789")];

    length -= bracketed ? 2 : 0;
    valid = valid && length && length < sizeof(address->host);
    *address = (struct cody_address){0};
    for (size_t i = 0; valid && i < length; i++) {
        valid = isalnum((unsigned char)host[i]) || strchr(bracketed ? ":." : "-._", host[i]);
        address->host[i] = (char)tolower((unsigned char)host[i]);
    }
    unsigned long number = strtoul(port, NULL, 10);

    if (!valid || number > UINT16_MAX)
        return cody_fail(error, "\"%s\" is not HOST:PORT, such as localhost:7443 or [::1]:7443",
                         text);
    address->port = (uint16_t)number;
    return true;
}

char *cody_address_format(const struct cody_address *address, char text[CODY_ADDRESS_TEXT_SIZE])
{
    snprintf(text, CODY_ADDRESS_TEXT_SIZE, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u",
             address->host, address->port);
    return text;
}

bool cody_host_is_numeric(const char *host)
{
    struct in6_addr binary;

    return inet_pton(AF_INET, host, &binary) == 1 || inet_pton(AF_INET6, host, &binary) == 1;
}

struct addrinfo *cody_address_resolve(const struct cody_address *address, struct cody_error *error)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    char port[8];

    snprintf(port, sizeof(port), "%u", address->port);
    int cause = getaddrinfo(address->host, port, &hints, &found);

    if (!cause)
        return found;
    cody_error_set(error, "cannot find the host %s: %s", address->host, gai_strerror(cause));
    return NULL;
}

/* Returns the socket, or minus an errno value. Linux applies SO_SNDTIMEO to connect too. */
static int connect_one(const struct addrinfo *to, unsigned seconds)
{
    const struct timeval timeout = {.tv_sec = seconds};
    const int on = 1;
    int fd = socket(to->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0)
        return -errno;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    if (!connect(fd, to->ai_addr, to->ai_addrlen))
        return fd;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;

    close(fd);
    return -cause;
}

int cody_address_connect(const struct cody_address *address, unsigned seconds,
                         struct cody_error *error)
{
    struct addrinfo *found = cody_address_resolve(address, error);
    char text[CODY_ADDRESS_TEXT_SIZE];
    int fd = -1;

    if (!found)
        return -1;
    for (const struct addrinfo *at = found; at && fd < 0; at = at->ai_next)
        fd = connect_one(at, seconds);
    freeaddrinfo(found);
    if (fd >= 0)
        return fd;
    cody_error_set(error, "cannot connect to %s: %s", cody_address_format(address, text),
                   strerror(-fd));
    return -1;
}
