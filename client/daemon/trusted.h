/* gpushimd's trusted client (client/service), for one caller at a time. Only on the worker. */
#ifndef CODY_CLIENT_DAEMON_TRUSTED_H
#define CODY_CLIENT_DAEMON_TRUSTED_H

#include "client/daemon/server.h"

/* Serves a CODY_DAEMON_TRUSTED request. */
bool cody_trusted_answer(struct cody_caller *caller, struct cody_error *error);
/* Ends the caller's session, if it has one. */
void cody_trusted_leave(struct cody_caller *caller);
void cody_trusted_let_go(struct cody_server *server);
void cody_trusted_free(struct cody_server *server);

#endif
