/*
 * The cloud that a $CODY_HOME holds by itself: root.pem, node.pem, and the credentials of the
 * client that shares the home. Whatever is missing or near its end is made anew.
 */
#ifndef CODY_CLOUD_FLEET_HOME_H
#define CODY_CLOUD_FLEET_HOME_H

#include "cloud/fleet/root.h"

#define CODY_ROOT_FILE "root.pem"
#define CODY_NODE_FILE "node.pem"
#define CODY_LOCAL_NAME "local" /* the tenant and the device of the client in this home */

/*
 * Gives the home's node keys. While the root is in the home, they are replaced when due or when
 * they lack one of `hosts`. Safe against other processes that do the same.
 */
bool cody_home_prepare(const struct cody_hosts *hosts, struct cody_keys *keys,
                       struct cody_error *error);

#endif
