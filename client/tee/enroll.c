#include <string.h>

#include "client/tee/client.h"
#include "proto/net/evidence.h"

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

bool cody_tee_enroll(struct cody_tee *tee, const struct cody_address *cloud,
                     const struct cody_token *token, const struct cody_credentials *proof,
                     struct cody_credentials *granted, struct cody_error *error)
{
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
    struct cody_writer *arguments = cody_tee_begin(tee, CODY_CALL_ENROLL);

    cody_buffer_free(&request);
    cody_write_part(arguments, granted->root.data, granted->root.size);
    cody_write_part(arguments, granted->device.data, granted->device.size);
    return ok && cody_tee_call(tee, NULL, error);
}
