/*
 * A crowd of simulated devices, each of which asks a bundle's brokers for its key.
 *
 * Usage: broker-devices BUNDLE MAKER_KEY MEASUREMENT COUNT AT_ONCE HOST:PORT...
 *
 * Each has a secret, an endorsement, a report and a connection of its own, and no GPU. It prints
 * its id, the ms that it took, and "granted" once the key has opened the bundle's weights, or why
 * not.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/digest.h"
#include "client/seal/bundle.h"
#include "client/seal/dice.h"
#include "client/seal/hpke.h"
#include "client/seal/key_file.h"
#include "client/seal/lease.h"
#include "client/seal/stream.h"
#include "proto/net/broker.h"

#define FIRST_BROKER 6

struct device {
    struct cody_attester attester;
    struct cody_id share_secret, report;
};

static const struct cody_manifest *manifest;
static uint8_t weights_header[CODY_STREAM_HEADER_SIZE];
static struct cody_address brokers[CODY_MAX_BROKERS];
static size_t broker_count, count;
static struct device *devices;
static atomic_size_t next;

static bool attest(void *user, const struct cody_id *nonce, struct cody_buffer *report,
                   struct cody_error *error)
{
    struct device *device = user;
    struct cody_claims claims = {.purpose = CODY_PURPOSE_LEASE,
                                 .gpu = {.soc = "mt8192", .simulated = true},
                                 .plan = manifest->plan,
                                 .manifest = manifest->digest,
                                 .challenge_count = 1,
                                 .challenges = {{manifest->owner, *nonce}}};

    (void)error;
    cody_primitives.random(&device->share_secret, sizeof(device->share_secret));
    cody_hpke_public(&device->share_secret, claims.share);
    device->report = cody_attester_report(&device->attester, &claims, report);
    return true;
}

static bool get_key(struct device *device, struct cody_error *error)
{
    const struct cody_lease_request request = {.brokers = brokers,
                                               .broker_count = broker_count,
                                               .key = &manifest->bundle.broker_key,
                                               .timeout_s = 20,
                                               .user = device,
                                               .attest = attest};
    struct cody_stream stream = {0};
    struct cody_buffer grant = {0};
    struct cody_lease lease;
    struct cody_id key;
    bool got = cody_broker_ask(&request, &grant, error) &&
               cody_grant_open(cody_reader_of(grant.data, grant.size), &manifest->owner,
                               &device->report, &device->share_secret, &lease, &key, error) &&
               cody_stream_open(&stream, &key,
                                cody_reader_of(weights_header, sizeof(weights_header)), error);

    cody_stream_close(&stream);
    cody_buffer_free(&grant);
    return got;
}

static void *work(void *unused)
{
    for (size_t i; (i = next++) < count;) {
        char id[2 * sizeof(struct cody_id) + 1];
        double started = cody_seconds();
        struct cody_error error;
        bool got = get_key(&devices[i], &error);

        printf("%s %.3f %s\n",
               cody_hex(devices[i].attester.device.bytes, sizeof(struct cody_id), id),
               1000 * (cody_seconds() - started), got ? "granted" : error.text);
    }
    return unused;
}

static bool prepare(int argc, char **argv, struct cody_error *error)
{
    struct cody_id measurement;
    struct cody_party maker;

    if (argc <= FIRST_BROKER || argc > FIRST_BROKER + (int)CODY_MAX_BROKERS)
        return cody_fail(error, "the usage is at the top of bench/broker_devices.c");
    struct cody_bundle *bundle = cody_bundle_open(argv[1], error);

    if (!bundle || !cody_key_file_read(argv[2], &maker, error) ||
        !cody_id_read(argv[3], &measurement, error))
        return false;
    manifest = &bundle->manifest;
    if (read(bundle->file, weights_header, sizeof(weights_header)) != sizeof(weights_header))
        return cody_fail(error, "the bundle has no weights");
    for (int i = FIRST_BROKER; i < argc; i++)
        if (!cody_address_parse(argv[i], &brokers[broker_count++], error))
            return false;
    count = strtoul(argv[4], NULL, 10);
    devices = cody_alloc(count, sizeof(*devices));
    for (struct device *device = devices; device < devices + count; device++) {
        struct cody_id secret;

        cody_primitives.random(&secret, sizeof(secret));
        cody_attester_open(&device->attester, &secret, CODY_PLATFORM_OPTEE, &measurement);
        cody_endorse(&maker, &device->attester.device, &device->attester.endorsement);
    }
    return true;
}

int main(int argc, char **argv)
{
    struct cody_error error;

    if (!prepare(argc, argv, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    size_t at_once = strtoul(argv[5], NULL, 10);
    pthread_t *threads = cody_alloc(at_once, sizeof(*threads));

    setlinebuf(stdout);
    puts("ready");
    for (size_t i = 0; i < at_once; i++)
        if (pthread_create(&threads[i], NULL, work, NULL))
            abort();
    for (size_t i = 0; i < at_once; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}
