/* Who may use a socket: root, the daemon's own user, and listed users and groups. */
#ifndef CODY_CLIENT_DAEMON_PEERS_H
#define CODY_CLIENT_DAEMON_PEERS_H

#include <sys/types.h>

#include "base/error.h"

#define CODY_MAX_PEERS 32u

/* Empty when zeroed. */
struct cody_peers {
    struct {
        id_t id;
        bool is_group;
    } listed[CODY_MAX_PEERS];
    unsigned count;
};

/* `name` is USER or @GROUP, by name or by number. */
bool cody_peers_add(struct cody_peers *peers, const char *name, struct cody_error *error);
/* Judges by what the kernel noted when the peer connected, and gives its user. */
bool cody_peers_admit(const struct cody_peers *peers, int socket, uid_t *uid);

#endif
