#include "proto/net/enroll.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/unwind.h"
#include "proto/net/blocking.h"
#include "proto/net/enroll.pb-c.h"
#include "proto/net/succession.h"
#include "proto/net/x509.h"

#define TOKEN_PREFIX "cody1-"
#define CHECKSUM_SIZE 2u
#define TIMEOUT_SECONDS 20u

char *cody_token_format(const struct cody_token *token, char text[CODY_TOKEN_TEXT_SIZE])
{
    uint8_t bytes[sizeof(*token) + CODY_DIGEST_SIZE];
    char digits[2 * (sizeof(*token) + CHECKSUM_SIZE) + 1];

    memcpy(bytes, token, sizeof(*token));
    cody_sha256(token, sizeof(*token), bytes + sizeof(*token));
    snprintf(text, CODY_TOKEN_TEXT_SIZE, TOKEN_PREFIX "%s",
             cody_hex(bytes, sizeof(*token) + CHECKSUM_SIZE, digits));
    return text;
}

bool cody_token_parse(const char *text, struct cody_token *token, struct cody_error *error)
{
    char bare[CODY_TOKEN_TEXT_SIZE] = "", expected[CODY_TOKEN_TEXT_SIZE];
    uint8_t bytes[sizeof(*token) + CHECKSUM_SIZE] = {0};
    size_t length = 0;

    for (; *text && length < sizeof(bare) - 1; text++)
        if (!isspace((unsigned char)*text))
            bare[length++] = (char)tolower((unsigned char)*text);
    OPENSSL_hexstr2buf_ex(bytes, sizeof(bytes), NULL, bare + strlen(TOKEN_PREFIX), 0);
    memcpy(token, bytes, sizeof(*token));
    return !strcmp(bare, cody_token_format(token, expected)) ||
           cody_fail(error, "the token is cut short or mistyped: copy all that `cody fleet token` "
                            "printed, from " TOKEN_PREFIX " on");
}

static void send_request(struct cody_channel *channel, const struct cody_token *token,
                         const struct cody_buffer *certificates, const struct cody_buffer *request)
{
    Cody__EnrollRequest message = CODY__ENROLL_REQUEST__INIT;

    message.certificate_request = (ProtobufCBinaryData){request->size, request->data};
    message.certificates = (ProtobufCBinaryData){certificates->size, certificates->data};
    if (token)
        message.secret = (ProtobufCBinaryData){sizeof(token->secret), (uint8_t *)token->secret};
    cody_channel_send_message(channel, &message.base);
}

/* The root that is kept is the one by which the connection was verified, and no other. */
static bool accept_reply(const Cody__EnrollReply *reply, const uint8_t pin[CODY_DIGEST_SIZE],
                         struct cody_credentials *granted, struct cody_error *error)
{
    const struct cody_buffer sent_root = {.data = reply->root.data, .size = reply->root.len};

    if (reply->refusal[0])
        return cody_fail(error, "%s", reply->refusal);
    cody_buffer_add(&granted->lineage, sent_root.data, sent_root.size);
    cody_buffer_add(&granted->lineage, reply->lineage.data, reply->lineage.len);
    STACK_OF(X509) *all = cody_x509_read_all(&granted->lineage);
    const X509 *root = cody_root_follow(pin, all);
    bool pinned = root && root == sk_X509_value(all, 0);

    if (pinned) {
        cody_x509_write(&granted->root, root);
        cody_buffer_add(&granted->device, reply->certificates.data, reply->certificates.len);
    }
    sk_X509_pop_free(all, X509_free);
    return pinned || cody_fail(error, "the cloud's reply holds another root");
}

static bool pin_of(const struct cody_token *token, const struct cody_credentials *proof,
                   uint8_t pin[CODY_DIGEST_SIZE], struct cody_error *error)
{
    X509 *root = token ? NULL : cody_x509_read(&proof->root);
    uint8_t key[CODY_KEY_SIZE];
    bool found = token || (root && cody_x509_signing_root(root, key));

    if (token)
        memcpy(pin, token->root, CODY_DIGEST_SIZE);
    else if (found)
        cody_x509_digest(root, pin);
    X509_free(root);
    return found || cody_fail(error, "the root is not what `cody fleet root` prints");
}

/* Asked before a token is spent on a certificate that could not be kept. */
static bool home_is_writable(struct cody_error *error)
{
    char *home = cody_home_path("", error);
    bool writable = home && (!access(home, W_OK) ||
                             cody_fail(error, "cannot write in %s: %s", home, strerror(errno)));

    free(home);
    return writable;
}

static void free_channel(void *channel)
{
    cody_channel_free(channel);
}

bool cody_enroll_request(const struct cody_address *cloud, const struct cody_token *token,
                         const struct cody_credentials *proof, const struct cody_buffer *request,
                         struct cody_credentials *granted, struct cody_error *error)
{
    const struct cody_buffer none = {0};
    uint8_t pin[CODY_DIGEST_SIZE];

    if (!pin_of(token, proof, pin, error))
        return false;
    bool keyless = !token && proof->keyless;
    struct cody_channel *channel = cody_channel_connect_to_enroll(
        token || keyless ? &none : &proof->device, pin, cloud->host, error);
    CODY_UNDO(started, free_channel, channel);
    int fd = channel ? cody_address_connect(cloud, TIMEOUT_SECONDS, error) : -1;
    Cody__EnrollReply *reply = NULL;

    if (fd >= 0) {
        CODY_UNDO(connected, cody_file_undo_open, &fd);

        send_request(channel, token, keyless ? &proof->device : &none, request);
        reply =
            cody_blocking_reply(&(struct cody_blocking){fd, channel, "the cloud", false},
                                &cody__enroll_reply__descriptor, CODY_ENROLL_FRAME_LIMIT, error);
        close(fd);
    }
    bool done = reply && accept_reply(reply, pin, granted, error);

    cody__enroll_reply__free_unpacked(reply, NULL);
    cody_channel_free(channel);
    return done;
}

static void make_request(EVP_PKEY *key, struct cody_buffer *der)
{
    X509_REQ *request = cody_need(X509_REQ_new());
    uint8_t *bytes = NULL;

    X509_REQ_set_pubkey(request, key);
    X509_REQ_sign(request, key, EVP_sha256());
    int size = i2d_X509_REQ(request, &bytes);

    cody_buffer_add(der, cody_need(bytes), (size_t)size);
    OPENSSL_free(bytes);
    X509_REQ_free(request);
}

static bool certifies(const struct cody_credentials *granted, const EVP_PKEY *key,
                      struct cody_error *error)
{
    X509 *own = cody_x509_read(&granted->device);
    bool fits = own && X509_check_private_key(own, key);

    X509_free(own);
    return fits || cody_fail(error, "the cloud has certified another key");
}

static void free_key(void *key)
{
    EVP_PKEY_free(key);
}

bool cody_enroll(const struct cody_address *cloud, const struct cody_token *token,
                 const struct cody_credentials *proof, struct cody_credentials *granted,
                 struct cody_error *error)
{
    EVP_PKEY *key = cody_key_new();
    CODY_UNDO(made, free_key, key);
    struct cody_buffer request = {0};

    *granted = (struct cody_credentials){0};
    cody_key_write(&granted->device, key);
    make_request(key, &request);
    bool done = home_is_writable(error) &&
                cody_enroll_request(cloud, token, proof, &request, granted, error) &&
                certifies(granted, key, error) && cody_credentials_save(cloud, granted, error);

    if (!done)
        cody_credentials_free(granted);
    cody_buffer_free(&request);
    EVP_PKEY_free(key);
    return done;
}

static bool renew(const struct cody_address *cloud, struct cody_credentials *credentials,
                  struct cody_error *error)
{
    struct cody_credentials renewed;

    if (!cody_enroll(cloud, NULL, credentials, &renewed, error))
        return false;
    cody_credentials_free(credentials);
    *credentials = renewed;
    return true;
}

bool cody_renewal_is_due(const struct cody_credentials *credentials)
{
    X509 *own = credentials->local ? NULL : cody_x509_read(&credentials->device);
    bool due = own && cody_x509_due(own);

    X509_free(own);
    return due;
}

void cody_renew_if_due(const struct cody_address *cloud, struct cody_credentials *credentials)
{
    struct cody_error ignored;

    if (cody_renewal_is_due(credentials))
        renew(cloud, credentials, &ignored);
}

bool cody_root_may_be_replaced(const struct cody_error *failure)
{
    return strstr(failure->text, CODY_FOREIGN_ROOT);
}

bool cody_follow_root(const struct cody_address *cloud, struct cody_credentials *credentials,
                      struct cody_error *failure)
{
    return !credentials->local && cody_root_may_be_replaced(failure) &&
           renew(cloud, credentials, failure);
}
