/* A node's configuration file and a broker's, and the values that a broker's options take. */
#include "cloud/node/config.h"
#include "broker/options.h"
#include "cloud/pki/certificates.h"
#include "tests/fuzz/fuzz.h"

STACK_OF(X509) * __wrap_cody_authorities_read(const char *path, struct cody_error *error);

/* No file that an input names is opened. */
STACK_OF(X509) * __wrap_cody_authorities_read(const char *path, struct cody_error *error)
{
    (void)path, (void)error;
    return sk_X509_new_null();
}

static void as_brokers(const uint8_t *data, size_t size)
{
    char *text = cody_format("%.*s", (int)size, (const char *)data);
    struct cody_broker_line line = {0};
    struct cody_error error = {""};

    fuzz_explained(cody_config_load_broker(fuzz_file(data, size), &line.config, &error), &error);
    cody_config_free(&line.config);
    fuzz_explained(cody_duration_parse(text, &line.lease.length_ms, &error), &error);
    assert(line.lease.length_ms <= CODY_MAX_LEASE_NUMBER);
    fuzz_explained(cody_broker_take_version(&line, text, &error), &error);
    free(text);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_error error = {""};
    struct cody_config config;
    bool loaded = cody_config_load(fuzz_file(data, size), &config, &error);

    assert(!loaded || (config.database && config.runs && config.per_device));
    cody_config_free(&config);
    as_brokers(data, size);
    return fuzz_explained(loaded, &error);
}
