/*
 * Attestation reports and the chain that vouches for them (docs/security.md).
 *
 *   maker's key --endorsement--> device key --alias--> attestation key --> report
 *
 * The alias names the measurement from which the attestation key was derived. Keys are P-256
 * points, signatures are ECDSA with SHA-256 as r and s, and a key's id is its SHA-256.
 */
#ifndef CODY_PROTO_CORE_REPORT_H
#define CODY_PROTO_CORE_REPORT_H

#include "proto/core/identity.h"

#define CODY_P256_KEY_SIZE 65u
#define CODY_P256_SIGNATURE_SIZE 64u
#define CODY_SHARE_SIZE 32u /* X25519 */
#define CODY_MAX_PARTIES 8u
#define CODY_MAX_REPORT_SIZE 2048u
#define CODY_STATEMENT_VERSION 1u
#define CODY_LABEL_SIZE 8u

/* Every id, digest, nonce and secret here has 32 bytes. */
struct cody_id {
    uint8_t bytes[CODY_DIGEST_SIZE];
};

/* `count` ids in a row, borrowed. */
struct cody_ids {
    const struct cody_id *at;
    size_t count;
};

struct cody_checking {
    void (*sha256)(const void *data, size_t size, uint8_t digest[CODY_DIGEST_SIZE]);
    bool (*p256_verify)(const uint8_t key[CODY_P256_KEY_SIZE], const void *message, size_t size,
                        const uint8_t signature[CODY_P256_SIGNATURE_SIZE]);
};

enum cody_platform_kind {
    CODY_PLATFORM_OPTEE = 1,
    CODY_PLATFORM_LINUX,
};

enum cody_purpose {
    CODY_PURPOSE_IDENTITY = 1, /* only shows the chain and the GPU */
    CODY_PURPOSE_RECORD,       /* for a cloud: its one nonce is the TLS connection's binding */
    CODY_PURPOSE_RELEASE,      /* asks the parties for their keys */
    CODY_PURPOSE_LEASE,        /* for a broker: its one nonce is the TLS connection's binding */
};

struct cody_challenge {
    struct cody_id party;
    struct cody_id nonce;
};

/* What a report says. A field that its purpose does not use is zero. */
struct cody_claims {
    uint8_t purpose;
    struct cody_gpu_identity gpu;
    struct cody_id plan;
    struct cody_id recording; /* the digest of its signed header, which covers the body */
    struct cody_id manifest;
    uint32_t epoch; /* of the checkpoint that the session resumes from, or 0 */
    uint8_t share[CODY_SHARE_SIZE];
    uint32_t challenge_count;
    struct cody_challenge challenges[CODY_MAX_PARTIES];
};

struct cody_report {
    struct cody_claims claims;
    uint8_t platform;
    struct cody_id measurement;
    struct cody_id device;
    struct cody_id maker; /* the device itself, if nobody has endorsed it */
    struct cody_id digest;
};

/* Whom a verifier believes. An anchor is the id of a maker, or of one device. */
struct cody_policy {
    struct cody_ids anchors;
    struct cody_ids measurements;
};

bool cody_id_equal(const struct cody_id *one, const struct cody_id *other);
/* The place of `id`, or ids.count. */
size_t cody_ids_find(struct cody_ids ids, const struct cody_id *id);
void cody_read_id(struct cody_reader *reader, struct cody_id *id);

/*
 * A statement is a label, a version, its signer's key, a body, and the signature of all that.
 * Opening returns NULL with `body` set and the signer's id, or what is wrong.
 */
void cody_statement_begin(struct cody_writer *writer, const char *label,
                          const uint8_t signer[CODY_P256_KEY_SIZE]);
const char *cody_statement_open(const struct cody_checking *checking, const char *label,
                                struct cody_reader whole, struct cody_reader *body,
                                struct cody_id *signer);

#define CODY_ENDORSEMENT_LABEL "CODYENDO" /* body: the device's id */
#define CODY_ALIAS_LABEL "CODYDICE"       /* platform, measurement, the attestation key's id */
#define CODY_REPORT_LABEL "CODYRPRT"      /* the alias, any endorsement, and the claims */

/* A varint's count of bytes, and those bytes. */
void cody_write_part(struct cody_writer *writer, const void *data, size_t size);
struct cody_reader cody_read_part(struct cody_reader *reader);

void cody_claims_encode(struct cody_writer *writer, const struct cody_claims *claims);
/* Each returns NULL, or what is wrong. Opening checks the chain, and not whom it leads to. */
const char *cody_endorsement_open(const struct cody_checking *checking, struct cody_reader bytes,
                                  const struct cody_id *device, struct cody_id *maker);
const char *cody_report_open(const struct cody_checking *checking, const void *data, size_t size,
                             struct cody_report *report);
const char *cody_report_judge(const struct cody_report *report, const struct cody_policy *policy);

#endif
