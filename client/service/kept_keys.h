/* Listing and forgetting the model keys in secure storage, leased or provisioned. */
#ifndef CODY_CLIENT_SERVICE_KEPT_KEYS_H
#define CODY_CLIENT_SERVICE_KEPT_KEYS_H

#include "client/service/context.h"

cody_handler cody_serve_keys, cody_serve_forget;

#endif
