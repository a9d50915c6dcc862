#include <stdio.h>
#include <string.h>

#include "client/relay/client.h"
#include "proto/net/evidence.h"
#include "proto/net/succession.h"
#include "proto/net/x509.h"

#define DER_SEQUENCE 0x30u
#define DER_BIT_STRING 0x03u
#define DER_ONE_LENGTH_BYTE 0x81u

/* Completes PKCS #10 around what the trusted client has signed: 128 to 255 bytes, always. */
static void assemble_request(struct cody_reader info, const uint8_t *signature,
                             struct cody_buffer *request)
{
    static const uint8_t ecdsa_with_sha256[] = {0x30, 0x0a, 0x06, 0x08, 0x2a, 0x86,
                                                0x48, 0xce, 0x3d, 0x04, 0x03, 0x02};
    struct cody_buffer der = {0};

    cody_p256_signature_der(signature, &der);
    const uint8_t bits[] = {DER_BIT_STRING, (uint8_t)(der.size + 1), 0};
    size_t size = info.left + sizeof(ecdsa_with_sha256) + sizeof(bits) + der.size;

    cody_buffer_add(request, (uint8_t[]){DER_SEQUENCE, DER_ONE_LENGTH_BYTE, (uint8_t)size}, 3);
    cody_buffer_add(request, info.at, info.left);
    cody_buffer_add(request, ecdsa_with_sha256, sizeof(ecdsa_with_sha256));
    cody_buffer_add(request, bits, sizeof(bits));
    cody_buffer_add(request, der.data, der.size);
    cody_buffer_free(&der);
}

bool cody_tee_identify(struct cody_tee *tee, struct cody_report *report, struct cody_error *error)
{
    struct cody_reader bytes;

    if (!cody_tee_send(tee, CODY_CALL_IDENTIFY, NULL, 0, &bytes, error))
        return false;
    bytes.failed = cody_report_open(&cody_primitives.checking, bytes.at, bytes.left, report);
    return cody_tee_understood(&bytes, error);
}

static bool read_enrolment(struct cody_tee *tee, struct cody_credentials *own,
                           struct cody_error *error)
{
    struct cody_reader results;

    *own = (struct cody_credentials){.keyless = true};
    if (!cody_tee_send(tee, CODY_CALL_ENROLMENT, NULL, 0, &results, error))
        return false;
    struct cody_reader root = cody_read_part(&results), certificates = cody_read_part(&results);

    cody_buffer_add(&own->root, root.at, root.left);
    cody_buffer_add(&own->device, certificates.at, certificates.left);
    return cody_tee_understood(&results, error) &&
           (root.left || cody_fail(error, CODY_NOT_ENROLLED));
}

/* `proof` may be NULL. */
static bool install(struct cody_tee *tee, const X509 *root, const struct cody_buffer *certificates,
                    const struct cody_succession *proof, struct cody_error *error)
{
    struct cody_writer *arguments = cody_tee_begin(tee, CODY_CALL_ENROLL);
    struct cody_buffer pem = {0};

    cody_x509_write(&pem, root);
    cody_write_part(arguments, pem.data, pem.size);
    cody_write_part(arguments, certificates->data, certificates->size);
    if (proof)
        cody_write_bytes(arguments, proof->signature, sizeof(proof->signature));
    cody_buffer_free(&pem);
    return cody_tee_call(tee, NULL, error);
}

/* The trusted client checks each step from the root that it has pinned to the present one. */
static bool hand_over(struct cody_tee *tee, const struct cody_credentials *granted,
                      struct cody_error *error)
{
    STACK_OF(X509) *lineage = cody_x509_read_all(&granted->lineage);
    struct cody_credentials own;
    struct cody_succession proof;
    struct cody_error unenrolled;
    X509 *pinned = read_enrolment(tee, &own, &unenrolled) ? cody_x509_read(&own.root) : NULL;
    const X509 *root = pinned;
    bool ok = true;

    for (unsigned i = 0; ok && root && i < CODY_MAX_FORMER_ROOTS; i++)
        if ((root = cody_root_successor(root, lineage, &proof)))
            ok = install(tee, root, &granted->device, &proof, error);
    ok = ok && install(tee, sk_X509_value(lineage, 0), &granted->device, NULL, error);
    X509_free(pinned);
    cody_credentials_free(&own);
    sk_X509_pop_free(lineage, X509_free);
    return ok;
}

bool cody_tee_enroll(struct cody_tee *tee, const struct cody_address *cloud,
                     const struct cody_token *token, const struct cody_credentials *proof,
                     struct cody_credentials *granted, struct cody_error *error)
{
    char address[CODY_ADDRESS_TEXT_SIZE];
    struct cody_buffer request = {0};
    struct cody_reader results;

    if (!cody_tee_send(tee, CODY_CALL_CERTIFY, NULL, 0, &results, error))
        return false;
    struct cody_reader info = cody_read_part(&results);
    const uint8_t *signature = cody_read_bytes(&results, CODY_P256_SIGNATURE_SIZE);

    if (!cody_tee_understood(&results, error))
        return false;
    assemble_request(info, signature, &request);
    bool ok = cody_enroll_request(cloud, token, proof, &request, granted, error);

    cody_buffer_free(&request);
    cody_address_format(cloud, address);
    return ok && hand_over(tee, granted, error) &&
           cody_tee_send(tee, CODY_CALL_ADDRESS, address, strlen(address), NULL, error);
}

bool cody_tee_cloud(struct cody_tee *tee, struct cody_address *cloud, struct cody_error *error)
{
    char address[CODY_ADDRESS_TEXT_SIZE];
    struct cody_credentials own;
    struct cody_reader results;
    bool enrolled = read_enrolment(tee, &own, error);

    cody_credentials_free(&own);
    *cloud = (struct cody_address){0};
    if (!enrolled || !cody_tee_send(tee, CODY_CALL_ADDRESS, NULL, 0, &results, error))
        return false;
    snprintf(address, sizeof(address), "%.*s", (int)results.left, (const char *)results.at);
    return !results.left || cody_address_parse(address, cloud, error);
}

bool cody_tee_renew(struct cody_tee *tee, const struct cody_address *cloud,
                    struct cody_credentials *granted, struct cody_error *error)
{
    struct cody_credentials own;
    bool ok =
        read_enrolment(tee, &own, error) && cody_tee_enroll(tee, cloud, NULL, &own, granted, error);

    cody_credentials_free(&own);
    return ok;
}

void cody_tee_renew_if_due(struct cody_tee *tee, const struct cody_address *cloud)
{
    struct cody_credentials own, granted = {0};
    struct cody_error ignored;

    if (read_enrolment(tee, &own, &ignored) && cody_renewal_is_due(&own))
        cody_tee_enroll(tee, cloud, NULL, &own, &granted, &ignored);
    cody_credentials_free(&own);
    cody_credentials_free(&granted);
}

bool cody_tee_follow_root(struct cody_tee *tee, const struct cody_address *cloud,
                          struct cody_error *failure)
{
    struct cody_credentials granted = {0};
    bool ok = cody_root_may_be_replaced(failure) && cody_tee_renew(tee, cloud, &granted, failure);

    cody_credentials_free(&granted);
    return ok;
}
