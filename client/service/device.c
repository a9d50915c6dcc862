#include "client/service/device.h"

#include <stdio.h>
#include <string.h>

#include "client/replay/exec.h"

#define STORED_VERSION 1u
#define NAME_ID_BYTES 16u
#define RECORDINGS_PER_PLAN 8u

static const struct cody_reader nothing;

static void make_name(const char *word, const struct cody_id *id, char name[CODY_STORED_NAME_SIZE])
{
    size_t length = (size_t)snprintf(name, CODY_STORED_NAME_SIZE, "%s%s", word, id ? "-" : "");

    for (size_t i = 0; id && i < NAME_ID_BYTES; i++, length += 2)
        snprintf(name + length, CODY_STORED_NAME_SIZE - length, "%02x", id->bytes[i]);
}

bool cody_device_load(struct cody_call_context *call, const char *word, const struct cody_id *id,
                      struct cody_buffer *value)
{
    const struct cody_platform *platform = call->service->platform;
    char name[CODY_STORED_NAME_SIZE];

    make_name(word, id, name);
    if (!platform->load(platform->context, name, value, call->error))
        return false;
    if (value->size && (value->size == 1 || value->data[0] != STORED_VERSION)) {
        cody_buffer_wipe(value);
        return cody_fail(call->error, "%s in secure storage is damaged, or of a newer cody", name);
    }
    cody_buffer_consume(value, value->size ? 1 : 0);
    return true;
}

bool cody_device_store(struct cody_call_context *call, const char *word, const struct cody_id *id,
                       struct cody_reader first, struct cody_reader second)
{
    const struct cody_platform *platform = call->service->platform;
    size_t size = 1 + first.left + second.left;
    char name[CODY_STORED_NAME_SIZE];
    struct cody_buffer value = {0};
    struct cody_writer writer = {cody_buffer_extend(&value, size), size, 0};

    make_name(word, id, name);
    cody_write_fixed(&writer, STORED_VERSION, 1);
    cody_write_bytes(&writer, first.at, first.left);
    cody_write_bytes(&writer, second.at, second.left);
    bool stored = platform->store(platform->context, name, value.data, size, call->error);

    cody_buffer_wipe(&value);
    return stored;
}

bool cody_device_erase(struct cody_call_context *call, const char *word, const struct cody_id *id)
{
    const struct cody_platform *platform = call->service->platform;
    char name[CODY_STORED_NAME_SIZE];

    make_name(word, id, name);
    return platform->erase(platform->context, name, call->error);
}

/* The service's own, drawn on first use. */
static bool load_secret(struct cody_call_context *call, struct cody_id *secret)
{
    struct cody_buffer value = {0};

    if (!cody_device_load(call, "secret", NULL, &value))
        return false;
    size_t size = value.size;

    if (size == sizeof(*secret))
        memcpy(secret, value.data, size);
    cody_buffer_wipe(&value);
    if (size)
        return size == sizeof(*secret) ||
               cody_fail(call->error, "the device's secret in secure storage is damaged");
    cody_primitives.random(secret, sizeof(*secret));
    return cody_device_store(call, "secret", NULL, cody_reader_of(secret, sizeof(*secret)),
                             nothing);
}

static bool open_attester(struct cody_call_context *call, struct cody_attester *attester)
{
    const struct cody_platform *platform = call->service->platform;
    struct cody_id secret;

    if (platform->open_attester)
        return platform->open_attester(platform->context, attester, call->error);
    if (!load_secret(call, &secret))
        return false;
    cody_attester_open(attester, &secret, platform->kind, &platform->measurement);
    CODY_WIPE(secret);
    return true;
}

/* One that names an ID which the device no longer has would spoil every report, and is left out. */
static bool load_endorsement(struct cody_call_context *call, struct cody_attester *attester)
{
    struct cody_buffer *stored = &attester->endorsement;
    struct cody_id maker;

    if (!cody_device_load(call, "endorsement", NULL, stored))
        return false;
    if (cody_endorsement_open(&cody_primitives.checking, cody_reader_of(stored->data, stored->size),
                              &attester->device, &maker))
        cody_buffer_free(stored);
    return true;
}

bool cody_device_attest(struct cody_call_context *call, const struct cody_claims *claims,
                        struct cody_buffer *out, struct cody_id *digest)
{
    struct cody_attester attester;

    if (!open_attester(call, &attester))
        return false;
    bool ok = load_endorsement(call, &attester);

    if (ok)
        *digest = cody_attester_report(&attester, claims, out);
    cody_attester_close(&attester);
    return ok;
}

bool cody_device_sealing_key(struct cody_call_context *call, struct cody_id *key)
{
    struct cody_attester attester;

    if (!open_attester(call, &attester))
        return false;
    *key = attester.sealing;
    cody_attester_close(&attester);
    return true;
}

bool cody_serve_identify(struct cody_call_context *call)
{
    struct cody_claims claims = {.purpose = CODY_PURPOSE_IDENTITY};
    struct cody_buffer report = {0};
    struct cody_id digest;

    enum cody_status status = cody_exec_identify(call->service->gpu, &claims.gpu);

    if (status)
        return cody_fail(call->error, "%s", cody_status_text(status));
    if (!cody_device_attest(call, &claims, &report, &digest))
        return false;
    cody_write_bytes(&call->results, report.data, report.size);
    cody_buffer_free(&report);
    return true;
}

bool cody_serve_endorse(struct cody_call_context *call)
{
    struct cody_attester attester;
    struct cody_id maker;

    if (!open_attester(call, &attester))
        return false;
    const char *wrong =
        cody_endorsement_open(&cody_primitives.checking, call->arguments, &attester.device, &maker);

    cody_attester_close(&attester);
    if (wrong)
        return cody_fail(call->error, "the endorsement is refused: %s", wrong);
    return cody_device_store(call, "endorsement", NULL, call->arguments, nothing);
}

bool cody_device_tls_key(struct cody_call_context *call, struct cody_signer *key)
{
    struct cody_id secret;

    if (!load_secret(call, &secret))
        return false;
    cody_signer_derive(&secret, "cody tls", key);
    CODY_WIPE(secret);
    return true;
}

/* The service signs only this fixed form, so the caller cannot have a handshake signed. */
bool cody_serve_certify(struct cody_call_context *call)
{
    /* DER, RFC 2986: version 0, no subject, id-ecPublicKey on prime256v1, and no attributes. */
    static const uint8_t before[] = {0x30, 0x62, 0x02, 0x01, 0x00, 0x30, 0x00, 0x30, 0x59,
                                     0x30, 0x13, 0x06, 0x07, 0x2a, 0x86, 0x48, 0xce, 0x3d,
                                     0x02, 0x01, 0x06, 0x08, 0x2a, 0x86, 0x48, 0xce, 0x3d,
                                     0x03, 0x01, 0x07, 0x03, 0x42, 0x00},
                         after[] = {0xa0, 0x00};
    uint8_t info[sizeof(before) + CODY_P256_KEY_SIZE + sizeof(after)];
    uint8_t signature[CODY_P256_SIGNATURE_SIZE];
    struct cody_writer writer = {info, sizeof(info), 0};
    struct cody_signer key;

    if (!cody_device_tls_key(call, &key))
        return false;
    cody_write_bytes(&writer, before, sizeof(before));
    cody_write_bytes(&writer, key.key, sizeof(key.key));
    cody_write_bytes(&writer, after, sizeof(after));
    cody_primitives.p256_sign(&key.secret, info, sizeof(info), signature);
    CODY_WIPE(key);
    cody_write_part(&call->results, info, sizeof(info));
    cody_write_bytes(&call->results, signature, sizeof(signature));
    return true;
}

bool cody_device_note_recording(struct cody_call_context *call, const struct cody_id *plan,
                                const struct cody_id *recording)
{
    const size_t most = (RECORDINGS_PER_PLAN - 1) * sizeof(*recording);
    struct cody_buffer older = {0};
    bool ok =
        cody_device_load(call, "recorded", plan, &older) &&
        cody_device_store(call, "recorded", plan, cody_reader_of(recording, sizeof(*recording)),
                          cody_reader_of(older.data, older.size < most ? older.size : most));

    cody_buffer_free(&older);
    return ok;
}

/*
 * A signature says that the cloud's driver gave these actions to some client. That client may have
 * been the normal world, answering for a GPU as it pleased.
 */
bool cody_device_check_recording(struct cody_call_context *call, const struct cody_id *plan,
                                 const struct cody_id *recording)
{
    struct cody_buffer value = {0};

    if (!cody_device_load(call, "recorded", plan, &value))
        return false;
    struct cody_ids made = {(const struct cody_id *)value.data, value.size / sizeof(*recording)};
    bool known = cody_ids_find(made, recording) < made.count;

    cody_buffer_free(&value);
    return known || cody_fail(call->error, "the trusted client did not make this recording: "
                                           "record it again with --tee");
}
