/* The manifest: the terms, signed by a model's owner, on which that model may run. */
#ifndef CODY_CLIENT_SEAL_MANIFEST_H
#define CODY_CLIENT_SEAL_MANIFEST_H

#include "base/error.h"
#include "client/seal/keys.h"
#include "proto/core/binding.h"
#include "proto/core/bundle.h"

#define CODY_MAX_MANIFEST_SIZE 32768u
#define CODY_MANIFEST_MAX_IDS 256u
#define CODY_MANIFEST_MAX_TENSORS 64u
#define CODY_MAX_BROKERS 8u
#define CODY_MAX_DATA_OWNERS (CODY_MAX_PARTIES - 1)

enum cody_manifest_flag {
    CODY_MANIFEST_OFFLINE = 1 << 0,   /* a device may keep the model's key */
    CODY_MANIFEST_SIMULATED = 1 << 1, /* the GPU may be a simulation */
    CODY_MANIFEST_FLAGS = CODY_MANIFEST_OFFLINE | CODY_MANIFEST_SIMULATED,
};

/* An output's receiver, unless it is a place among the data owners. */
#define CODY_TO_SUPPLIER 0xfeu /* whichever data owner supplied the inputs */
#define CODY_TO_NOBODY 0xffu

/*
 * What a bundle's manifest has in place of a policy. Its key comes only with a lease, from a broker
 * that has the policy.
 */
struct cody_publication {
    const char *name; /* NULL for a manifest that is no bundle's */
    uint32_t version;
    struct cody_id broker_key; /* the id of the brokers' TLS key */
    uint32_t broker_count;
    const char *brokers[CODY_MAX_BROKERS]; /* HOST:PORT */
};

/* Pointers are borrowed; those of an opened manifest lead into its bytes. */
struct cody_manifest {
    struct cody_id salt; /* so that no two manifests share a model key */
    struct cody_id plan;
    struct cody_id cloud_root; /* the digest of its root certificate */
    uint32_t flags;
    struct cody_policy policy;
    struct cody_publication bundle;
    /* With none, inputs and outputs are plain, or under a bundle any one party's. */
    struct cody_ids data_owners;
    uint32_t tensor_count;
    struct cody_binding tensors[CODY_MANIFEST_MAX_TENSORS]; /* the inputs and the outputs */
    uint8_t receivers[CODY_MANIFEST_MAX_TENSORS];
    /* A language model's logits go to nobody. `plan` is its token's, and these are its annex's. */
    bool is_language;
    struct cody_id prompt_plan, vocabulary;

    /* Set by opening. */
    struct cody_id owner;
    struct cody_id digest;
};

/* Adds the signed manifest to `out`. */
void cody_manifest_sign(const struct cody_manifest *manifest, const struct cody_party *owner,
                        struct cody_buffer *out);
bool cody_manifest_open(const void *data, size_t size, struct cody_manifest *manifest,
                        struct cody_error *error);

/* Whether the party is listed as one, or a bundle leaves that open. */
bool cody_manifest_is_data_owner(const struct cody_manifest *manifest, const struct cody_id *party);
/* Whether the party's release brings the model's key. */
bool cody_manifest_is_model_owner(const struct cody_manifest *manifest,
                                  const struct cody_id *party);
/* Who gets the output of that name when `supplier` gives the inputs, or NULL for nobody. */
const struct cody_id *cody_manifest_receiver(const struct cody_manifest *manifest, const char *name,
                                             const struct cody_id *supplier);

#endif
