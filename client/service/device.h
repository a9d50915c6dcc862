/* The device's lasting side: its secret, its endorsement, and what it has recorded. */
#ifndef CODY_CLIENT_SERVICE_DEVICE_H
#define CODY_CLIENT_SERVICE_DEVICE_H

#include "client/service/context.h"

cody_handler cody_serve_identify, cody_serve_endorse, cody_serve_certify;
/* Adds a report to `out`. */
bool cody_device_attest(struct cody_call_context *call, const struct cody_claims *claims,
                        struct cody_buffer *out, struct cody_id *digest);
/* Another build of the trusted client gets another key. */
bool cody_device_sealing_key(struct cody_call_context *call, struct cody_id *key);
bool cody_device_tls_key(struct cody_call_context *call, struct cody_signer *key);
bool cody_device_note_recording(struct cody_call_context *call, const struct cody_id *plan,
                                const struct cody_id *recording);
bool cody_device_check_recording(struct cody_call_context *call, const struct cody_id *plan,
                                 const struct cody_id *recording);
/* Secure storage under a name made of a word and an id. Values carry a version. */
bool cody_device_load(struct cody_call_context *call, const char *word, const struct cody_id *id,
                      struct cody_buffer *value);
bool cody_device_store(struct cody_call_context *call, const char *word, const struct cody_id *id,
                       struct cody_reader first, struct cody_reader second);
bool cody_device_erase(struct cody_call_context *call, const char *word, const struct cody_id *id);

#endif
