/*
 * How a bundle's session comes by a lease, and pays for its runs.
 *
 * Runs and time are taken off the stored lease before they are used, a few at a time, so that most
 * runs write nothing. A session that ends gives back what is left of those. A power cut does not.
 */
#ifndef CODY_CLIENT_SERVICE_LEASING_H
#define CODY_CLIENT_SERVICE_LEASING_H

#include "client/service/context.h"

cody_handler cody_serve_lease, cody_serve_ask, cody_serve_grant;
/* Before each run. Under a bundle, it fails unless the lease has that run in it. */
bool cody_leasing_spend(struct cody_call_context *call);
/* As the session ends. */
void cody_leasing_settle(struct cody_service *service);

#endif
