/* A data owner's sealed prompt and its sealed answer, which take the place of a run's tensors. */
#ifndef CODY_CLIENT_SERVICE_LANGUAGE_H
#define CODY_CLIENT_SERVICE_LANGUAGE_H

#include "client/service/context.h"

bool cody_language_take_frame(struct cody_call_context *call);
void cody_language_draw_frame(struct cody_call_context *call, struct cody_stream *stream);
/* Scrubs and frees it. */
void cody_language_end(struct cody_language_state *language);

#endif
