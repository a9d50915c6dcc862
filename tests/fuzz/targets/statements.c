/* A manifest, a report with its chain, and a release, as the parties and the device check them. */
#include "client/seal/dice.h"
#include "client/seal/release.h"
#include "tests/fuzz/fuzz.h"

enum {
    MANIFEST,
    REPORT,
    RELEASE,
    PARTS
};

static const struct cody_id secret;

static bool release_for(const struct cody_buffer *parts, struct cody_report *report,
                        struct cody_buffer *release, struct cody_error *error)
{
    static struct cody_manifest manifest;
    struct cody_party party;

    cody_party_derive(&secret, &party);
    const char *wrong =
        cody_report_open(&cody_primitives.checking, parts[REPORT].data, parts[REPORT].size, report);

    if (!cody_manifest_open(parts[MANIFEST].data, parts[MANIFEST].size, &manifest, error))
        return false;
    if (wrong)
        return cody_fail(error, "%s", wrong);
    /* The report follows a changed manifest, or nothing after this would see one. */
    report->claims.manifest = manifest.digest;
    return cody_release_make(&party, &manifest, report,
                             &(struct cody_expectation){.policy = manifest.policy}, release, error);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_reader input = cody_reader_of(data, size);
    struct cody_buffer parts[PARTS] = {0}, made = {0};
    struct cody_error error = {""};
    struct cody_released keys;
    struct cody_report report;
    struct cody_id party;

    for (unsigned i = 0; i < PARTS; i++)
        fuzz_next_part(&input, &parts[i]);
    bool sound = release_for(parts, &report, &made, &error) &&
                 cody_release_open(cody_reader_of(parts[RELEASE].data, parts[RELEASE].size),
                                   &report.digest, &secret, &party, &keys, &error);

    for (unsigned i = 0; i < PARTS; i++)
        cody_buffer_free(&parts[i]);
    cody_buffer_free(&made);
    return fuzz_explained(sound, &error);
}

void fuzz_seeds(void)
{
    struct cody_buffer parts[PARTS] = {0}, seed = {0};
    struct cody_attester attester;
    struct cody_report report;
    struct cody_party party;

    cody_party_derive(&secret, &party);
    cody_attester_open(&attester, &secret, CODY_PLATFORM_OPTEE, &secret);
    cody_endorse(&party, &attester.device, &attester.endorsement);
    const struct cody_manifest manifest = {
        .policy = {{&party.signer.id, 1}, {&secret, 1}},
        .data_owners = {&party.signer.id, 1},
        .tensor_count = 2,
        .tensors = {{"x", CODY_ROLE_INPUT, CODY_TYPE_FLOAT32, 1, {4}},
                    {"y", CODY_ROLE_OUTPUT, CODY_TYPE_FLOAT32, 1, {4}}},
        .receivers = {CODY_TO_SUPPLIER, 0},
    };
    const struct cody_claims claims = {.purpose = CODY_PURPOSE_RELEASE,
                                       .gpu = {.soc = "mt8192"},
                                       .challenge_count = 1,
                                       .challenges = {{.party = party.signer.id}}};

    cody_manifest_sign(&manifest, &party, &parts[MANIFEST]);
    cody_attester_report(&attester, &claims, &parts[REPORT]);
    release_for(parts, &report, &parts[RELEASE], &(struct cody_error){0});
    for (unsigned i = 0; i < PARTS; i++) {
        fuzz_add_part(&seed, parts[i].data, parts[i].size);
        cody_buffer_free(&parts[i]);
    }
    fuzz_seed(&seed);
    cody_attester_close(&attester);
}
