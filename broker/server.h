/* `cody broker serve`: TLS, the monitor, and starting and stopping. */
#ifndef CODY_BROKER_SERVER_H
#define CODY_BROKER_SERVER_H

#include "broker/store.h"

/* Until a signal. The store has the key. */
bool cody_broker_serve(struct cody_config *config, const struct cody_broker_store *store,
                       struct cody_error *error);

#endif
