#include "client/daemon/peers.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"

#define LONGEST_NUMBER 9u

bool cody_peers_add(struct cody_peers *peers, const char *name, struct cody_error *error)
{
    bool is_group = *name == '@';
    const char *bare = name + is_group;
    const struct group *group = is_group ? getgrnam(bare) : NULL;
    const struct passwd *user = is_group ? NULL : getpwnam(bare);
    size_t digits = strspn(bare, "0123456789");

    if (!group && !user && (!digits || bare[digits] || digits > LONGEST_NUMBER))
        return cody_fail(error, "there is no %s %s", is_group ? "group" : "user", bare);
    if (peers->count == CODY_MAX_PEERS)
        return cody_fail(error, "more than %u users and groups are listed", CODY_MAX_PEERS);
    peers->listed[peers->count].is_group = is_group;
    peers->listed[peers->count++].id = group  ? group->gr_gid
                                       : user ? user->pw_uid
                                              : (id_t)strtoul(bare, NULL, 10);
    return true;
}

static bool is_listed(const struct cody_peers *peers, id_t id, bool is_group)
{
    for (unsigned i = 0; i < peers->count; i++)
        if (peers->listed[i].id == id && peers->listed[i].is_group == is_group)
            return true;
    return false;
}

static bool has_listed_group(const struct cody_peers *peers, int socket)
{
    gid_t *groups = cody_alloc(NGROUPS_MAX, sizeof(*groups));
    socklen_t size = NGROUPS_MAX * sizeof(*groups);
    bool found = false;

    if (!getsockopt(socket, SOL_SOCKET, SO_PEERGROUPS, groups, &size))
        for (size_t i = 0; i < size / sizeof(*groups); i++)
            found |= is_listed(peers, groups[i], true);
    free(groups);
    return found;
}

bool cody_peers_admit(const struct cody_peers *peers, int socket, uid_t *uid)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    *uid = (uid_t)-1;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size))
        return false;
    *uid = peer.uid;
    return !peer.uid || peer.uid == geteuid() || is_listed(peers, peer.uid, false) ||
           is_listed(peers, peer.gid, true) || has_listed_group(peers, socket);
}
