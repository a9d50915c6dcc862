/* Checking attestation reports with OpenSSL, as a cloud and the owners' tools both do. */
#ifndef CODY_PROTO_NET_EVIDENCE_H
#define CODY_PROTO_NET_EVIDENCE_H

#include "base/error.h"
#include "base/memory.h"
#include "proto/core/report.h"

#define CODY_P256_MAX_DER_SIZE 72u /* of a signature */

struct evp_pkey_st;

bool cody_p256_verify(const uint8_t key[CODY_P256_KEY_SIZE], const void *message, size_t size,
                      const uint8_t signature[CODY_P256_SIGNATURE_SIZE]);
/* OpenSSL's form of a key; the secret may be NULL. Returns NULL for a point off the curve. */
struct evp_pkey_st *cody_p256_import(const uint8_t key[CODY_P256_KEY_SIZE],
                                     const struct cody_id *secret);
/* Adds a signature in the form that X.509 has. */
void cody_p256_signature_der(const uint8_t signature[CODY_P256_SIGNATURE_SIZE],
                             struct cody_buffer *der);

/* Takes 64 hexadecimal digits of either case, with white space around them. */
bool cody_id_parse(const char *text, struct cody_id *id);

/* The ids in a buffer that holds nothing else. */
static inline struct cody_ids cody_ids_of(const struct cody_buffer *buffer)
{
    return (struct cody_ids){(const struct cody_id *)buffer->data,
                             buffer->size / sizeof(struct cody_id)};
}

/*
 * A cloud's check of a hello's report: it is from an allowed device and measurement, and was made
 * for the TLS connection with this binding and for this encoded GPU identity.
 */
bool cody_evidence_check(struct cody_reader report, const struct cody_policy *policy,
                         const struct cody_id *binding, struct cody_reader gpu,
                         struct cody_error *error);

#endif
