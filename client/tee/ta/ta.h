/* What the files of the trusted application give to its entry points. */
#ifndef CODY_CLIENT_TEE_TA_TA_H
#define CODY_CLIENT_TEE_TA_TA_H

#include "client/service/service.h"

/* crypto.c, which also defines cody_primitives. */
extern const struct cody_host cody_ta_host;
void cody_ta_crypto_start(void);
/* A PSA key that signs with this P-256 secret, or 0 if the secret is no valid scalar. */
uint32_t cody_ta_signing_key(const struct cody_id *secret);

/* attester.c. Fails unless the core has cody's pseudo TAs. */
bool cody_ta_measure(struct cody_id *measurement);

/* attester.c, storage.c and channel.c: as in cody_platform. */
bool cody_ta_open_attester(void *context, struct cody_attester *attester, struct cody_error *error);
bool cody_ta_load(void *context, const char *name, struct cody_buffer *value,
                  struct cody_error *error);
bool cody_ta_store(void *context, const char *name, const void *value, size_t size,
                   struct cody_error *error);
bool cody_ta_erase(void *context, const char *name, struct cody_error *error);
bool cody_ta_list(void *context, struct cody_buffer *names, struct cody_error *error);
struct cody_channel *cody_ta_connect(const struct cody_enrolment *enrolment, const char *host,
                                     const struct cody_gpu_identity *gpu, struct cody_error *error);
bool cody_ta_read_root(const struct cody_buffer *pem, struct cody_cloud_root *root);

#endif
