/* A bundle on a test's device, with its owner standing in for a broker. */
#ifndef CODY_TESTS_TEE_BUNDLED_H
#define CODY_TESTS_TEE_BUNDLED_H

#include "client/seal/lease.h"
#include "tests/tee/device.h"

struct bundled {
    struct device *device;
    struct cody_party owner;
    struct cody_manifest manifest;
    struct cody_buffer recording, manifest_bytes, weights;
    struct cody_buffer grant; /* the latest */
    struct cody_tee_lease lease;
};

/* Records the script's workload, and publishes it as model:1. Every device gets the same bundle. */
void bundled_open(struct bundled *bundled, struct device *device);
void bundled_publish(struct bundled *bundled, uint32_t version);
void bundled_close(struct bundled *bundled);

/* Starts a session, and looks at its lease. */
bool bundled_begin(struct bundled *bundled, struct cody_error *error);
/* Has the device ask, and makes `grant` without handing it in. */
bool bundled_ask(struct bundled *bundled, struct cody_lease lease, struct cody_error *error);
/* Gives the sealed weights, and a plain input. */
bool bundled_fill(struct bundled *bundled, struct cody_error *error);

#endif
