/*
 * Key release: a party checks a report, and only then wraps its keys for the key share in it. The
 * share's secret exists in one device's memory, for one session.
 */
#ifndef CODY_CLIENT_SEAL_RELEASE_H
#define CODY_CLIENT_SEAL_RELEASE_H

#include "client/seal/manifest.h"

#define CODY_MAX_RELEASE_SIZE 512u
#define CODY_RELEASE_LABEL "CODYRELS"

/* A key that the party's role does not call for is zero. */
struct cody_released {
    struct cody_id model;      /* the model owner's, for the weights of one manifest */
    struct cody_id session;    /* a data owner's, for the inputs and outputs of one report */
    struct cody_id checkpoint; /* a data owner's part of the key for checkpoints */
};

/* A release's body. HPKE's info is its report and its signer, so nobody else can sign it anew. */
struct cody_wrapped {
    struct cody_id report;
    uint8_t share[CODY_SHARE_SIZE];
    uint8_t keys[sizeof(struct cody_released)];
    uint8_t tag[CODY_GCM_TAG_SIZE];
};

#define CODY_RELEASE_SIZE                                                                          \
    (CODY_LABEL_SIZE + 4 + CODY_P256_KEY_SIZE + sizeof(struct cody_wrapped) +                      \
     CODY_P256_SIGNATURE_SIZE)

/* What a party demands of a report, beyond the manifest's terms. */
struct cody_expectation {
    struct cody_id nonce;
    /*
     * A data owner may do without one. An old report's share is gone with its session, so all that
     * is sealed for it opens nowhere.
     */
    bool unchallenged;
    uint32_t epoch;
    /* A data owner's own anchors and measurements. The model's owner may narrow the manifest's. */
    struct cody_policy policy;
    struct cody_ids sharing; /* the others who may receive outputs of this party's inputs */
};

void cody_model_key(const struct cody_party *owner, const struct cody_id *manifest,
                    struct cody_id *key);
void cody_party_session_key(const struct cody_party *party, const struct cody_id *report,
                            struct cody_id *key);

/* The nonce that a report has for a party, or NULL. */
const struct cody_id *cody_claims_nonce(const struct cody_claims *claims,
                                        const struct cody_id *party);
/* Checks the report, and if all is well adds the party's release to `out`. */
bool cody_release_make(const struct cody_party *party, const struct cody_manifest *manifest,
                       const struct cody_report *report, const struct cody_expectation *expected,
                       struct cody_buffer *out, struct cody_error *error);
/* The device's side, with the secret of the share in the report of that digest. */
bool cody_release_open(struct cody_reader release, const struct cody_id *report,
                       const struct cody_id *share_secret, struct cody_id *party,
                       struct cody_released *keys, struct cody_error *error);

/* The same two without any check or signature. Each fails for a share that is not valid. */
bool cody_release_wrap(const struct cody_party *party, const struct cody_report *report,
                       const struct cody_released *keys, struct cody_wrapped *wrapped);
bool cody_release_unwrap(const struct cody_wrapped *wrapped, const struct cody_id *share_secret,
                         const struct cody_id *party, struct cody_released *keys);

#endif
