#include "client/service/enrolment.h"

#include <string.h>

#include "client/service/device.h"

#define FORMER_BYTES (CODY_MAX_FORMER_ROOTS * sizeof(struct cody_cloud_root))

void cody_enrolment_free(struct cody_enrolment *enrolment)
{
    cody_buffer_free(&enrolment->root);
    cody_buffer_free(&enrolment->certificates);
    CODY_WIPE(enrolment->key);
}

static bool decode_enrolment(struct cody_call_context *call, struct cody_reader bytes,
                             struct cody_enrolment *enrolment, struct cody_cloud_root *root)
{
    struct cody_reader pem = cody_read_part(&bytes), certificates = cody_read_part(&bytes);

    cody_buffer_add(&enrolment->root, pem.at, pem.left);
    cody_buffer_add(&enrolment->certificates, certificates.at, certificates.left);
    if (bytes.failed || !call->service->platform->read_root(&enrolment->root, root))
        return cody_fail(call->error, "the enrolment holds no cloud's root");
    return true;
}

static bool is_successor(const struct cody_call_context *call, const struct cody_cloud_root *pinned,
                         const struct cody_cloud_root *root)
{
    struct cody_reader arguments = call->arguments;
    uint8_t message[CODY_SUCCESSION_SIZE];

    cody_read_part(&arguments);
    cody_read_part(&arguments);
    const uint8_t *signature = cody_read_bytes(&arguments, CODY_SIGNATURE_SIZE);

    cody_succession_encode(&(struct cody_writer){message, sizeof(message), 0}, pinned->digest.bytes,
                           root->digest.bytes);
    return !arguments.failed && call->service->platform->host->crypto.ed25519_verify(
                                    pinned->signing_key, message, sizeof(message), signature);
}

/* The recordings that were made under it still replay, and manifests that name it still hold. */
static bool keep_as_former(struct cody_call_context *call)
{
    struct cody_cloud_root roots[CODY_DEVICE_ROOTS];
    size_t size = cody_device_roots(call, roots) * sizeof(*roots);

    return size &&
           cody_device_store(call, "former", NULL,
                             cody_reader_of(roots, size < FORMER_BYTES ? size : FORMER_BYTES),
                             (struct cody_reader){0});
}

/* The first enrolment pins the root, and only that root can name another to follow it. */
bool cody_serve_enroll(struct cody_call_context *call)
{
    struct cody_enrolment given = {0}, pinned = {0};
    struct cody_buffer stored = {0};
    struct cody_cloud_root root, pinned_root;
    bool ok = decode_enrolment(call, call->arguments, &given, &root) &&
              cody_device_load(call, "cloud", NULL, &stored) &&
              (!stored.size || decode_enrolment(call, cody_reader_of(stored.data, stored.size),
                                                &pinned, &pinned_root));

    if (ok && stored.size && !cody_id_equal(&root.digest, &pinned_root.digest))
        ok = is_successor(call, &pinned_root, &root)
                 ? keep_as_former(call)
                 : cody_fail(call->error, "the trusted client has pinned another cloud's root, and "
                                          "keeps it until its secure storage is erased");
    cody_enrolment_free(&given);
    cody_enrolment_free(&pinned);
    cody_buffer_free(&stored);
    return ok && cody_device_store(call, "cloud", NULL, call->arguments, (struct cody_reader){0});
}

bool cody_device_enrolment(struct cody_call_context *call, struct cody_enrolment *enrolment,
                           struct cody_cloud_root *root)
{
    struct cody_buffer stored = {0};

    *enrolment = (struct cody_enrolment){0};
    if (!cody_device_load(call, "cloud", NULL, &stored))
        return false;
    if (!stored.size)
        return cody_fail(call->error, CODY_NOT_ENROLLED);
    bool ok = decode_enrolment(call, cody_reader_of(stored.data, stored.size), enrolment, root) &&
              cody_device_tls_key(call, &enrolment->key);

    cody_buffer_free(&stored);
    return ok;
}

bool cody_serve_enrolment(struct cody_call_context *call)
{
    struct cody_enrolment enrolment = {0};
    struct cody_buffer stored = {0};
    struct cody_cloud_root root;
    bool ok = cody_device_load(call, "cloud", NULL, &stored) &&
              (!stored.size ||
               decode_enrolment(call, cody_reader_of(stored.data, stored.size), &enrolment, &root));

    cody_buffer_free(&stored);
    cody_write_part(&call->results, enrolment.root.data, enrolment.root.size);
    cody_write_part(&call->results, enrolment.certificates.data, enrolment.certificates.size);
    cody_enrolment_free(&enrolment);
    return ok;
}

bool cody_serve_address(struct cody_call_context *call)
{
    struct cody_buffer stored = {0};

    if (call->arguments.left >= CODY_ADDRESS_TEXT_SIZE)
        return cody_fail(call->error, "the cloud's address is too long");
    if (call->arguments.left)
        return cody_device_store(call, "address", NULL, call->arguments, (struct cody_reader){0});
    bool ok = cody_device_load(call, "address", NULL, &stored);

    cody_write_bytes(&call->results, stored.data, stored.size);
    cody_buffer_free(&stored);
    return ok;
}

size_t cody_device_roots(struct cody_call_context *call,
                         struct cody_cloud_root roots[CODY_DEVICE_ROOTS])
{
    struct cody_enrolment enrolment;
    struct cody_buffer former = {0};
    bool ok = cody_device_enrolment(call, &enrolment, roots) &&
              cody_device_load(call, "former", NULL, &former);
    size_t size = former.size < FORMER_BYTES ? former.size : FORMER_BYTES;

    if (size)
        memcpy(roots + 1, former.data, size);
    cody_enrolment_free(&enrolment);
    cody_buffer_free(&former);
    return ok ? 1 + size / sizeof(*roots) : 0;
}
