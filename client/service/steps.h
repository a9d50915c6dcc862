/* A language model's steps. Logits never leave, and with a data owner neither does a token. */
#ifndef CODY_CLIENT_SERVICE_STEPS_H
#define CODY_CLIENT_SERVICE_STEPS_H

#include "client/service/context.h"

cody_handler cody_serve_step;

#endif
