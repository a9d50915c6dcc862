/*
 * A device's side of attestation, layered as in DICE:
 *
 *   device secret -> device key, which stays the same for life
 *   device secret + measurement -> compound identifier -> attestation key, sealing key
 *
 * Other code therefore gets another attestation key, and the device key says which code has which.
 * In OP-TEE the first layer is in the core (client/tee/pta/identity.c), out of that code's reach.
 */
#ifndef CODY_CLIENT_SEAL_DICE_H
#define CODY_CLIENT_SEAL_DICE_H

#include "client/seal/keys.h"

struct cody_attester {
    struct cody_id device;
    struct cody_signer signer;
    struct cody_id sealing; /* for what only this code on this device may read again */
    struct cody_buffer alias;
    struct cody_buffer endorsement; /* the caller's to fill, or empty */
};

/* The second layer alone. It leaves the alias empty, for the first layer to sign. */
void cody_attester_derive(struct cody_attester *attester, const struct cody_id *device,
                          const struct cody_id *compound);
/* Both layers. Keeps neither the secret nor the device key. */
void cody_attester_open(struct cody_attester *attester, const struct cody_id *device_secret,
                        enum cody_platform_kind platform, const struct cody_id *measurement);
/* Adds a report to `out`, and returns the digest by which others will name it. */
struct cody_id cody_attester_report(const struct cody_attester *attester,
                                    const struct cody_claims *claims, struct cody_buffer *out);
void cody_attester_close(struct cody_attester *attester);

/* Adds a maker's endorsement of a device to `out`. */
void cody_endorse(const struct cody_party *maker, const struct cody_id *device,
                  struct cody_buffer *out);

#endif
