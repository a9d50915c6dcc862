#include "proto/net/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

#include "proto/net/succession.h"
#include "proto/net/x509.h"

SSL_CTX *cody_tls_context(void)
{
    SSL_CTX *context = cody_need(SSL_CTX_new(TLS_method()));

    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_clear_options(context, SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    /* The peer has the root already. */
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN | SSL_MODE_RELEASE_BUFFERS);
    return context;
}

/* Trusts the certificate of the peer's chain that has the pinned digest, or its last successor. */
static int verify_pinned(X509_STORE_CTX *verification, void *pin)
{
    X509 *root = cody_root_follow(pin, X509_STORE_CTX_get0_untrusted(verification));

    if (root)
        X509_STORE_add_cert(X509_STORE_CTX_get0_store(verification), root);
    return X509_verify_cert(verification) > 0;
}

/* A root is trusted for being pinned, whatever the clock said when it was made. */
static int pass_roots_dates(int sound, X509_STORE_CTX *verification)
{
    int fault = X509_STORE_CTX_get_error(verification);

    if (sound || !X509_STORE_CTX_get_error_depth(verification) ||
        (fault != X509_V_ERR_CERT_HAS_EXPIRED && fault != X509_V_ERR_CERT_NOT_YET_VALID))
        return sound;
    X509_STORE_CTX_set_error(verification, X509_V_OK);
    return 1;
}

static bool use_root(SSL_CTX *context, const struct cody_buffer *pem, struct cody_error *error)
{
    STACK_OF(X509) *roots = cody_x509_read_all(pem);
    bool found = sk_X509_num(roots) > 0;

    if (found)
        X509_STORE_add_cert(SSL_CTX_get_cert_store(context), sk_X509_value(roots, 0));
    sk_X509_pop_free(roots, X509_free);
    return found || cody_fail(error, "the cloud's root is not a certificate in PEM form");
}

static bool use_device(SSL_CTX *context, const struct cody_buffer *pem, struct cody_error *error)
{
    STACK_OF(X509) *chain = cody_x509_read_all(pem);
    X509 *leaf = sk_X509_shift(chain);
    EVP_PKEY *key = cody_key_read(pem, 0);
    bool used = leaf && key && SSL_CTX_use_cert_and_key(context, leaf, key, chain, 1);

    EVP_PKEY_free(key);
    X509_free(leaf);
    sk_X509_pop_free(chain, X509_free);
    ERR_clear_error();
    return used || cody_fail(error, "this device's certificate and key are not a matching pair in "
                                    "PEM form, without a passphrase");
}

static void name_server(SSL *ssl, const char *host, const char *route)
{
    /* A server name cannot hold an address (RFC 6066), so the reserved name stands in for one. */
    bool numeric = cody_host_is_numeric(host);
    char name[2 * CODY_ADDRESS_TEXT_SIZE];

    snprintf(name, sizeof(name), "%s.%s", route, numeric ? "invalid" : host);
    SSL_set_tlsext_host_name(ssl, name);
    X509_VERIFY_PARAM_set_hostflags(SSL_get0_param(ssl), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    if (numeric)
        X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host);
    else
        X509_VERIFY_PARAM_set1_host(SSL_get0_param(ssl), host, 0);
}

static SSL *start_client(SSL_CTX *context, const char *host, const char *route,
                         const char *protocol)
{
    SSL *ssl = cody_need(SSL_new(context));
    char offer[UINT8_MAX + 2];

    snprintf(offer, sizeof(offer), "%c%s", (int)strlen(protocol), protocol);
    SSL_set_alpn_protos(ssl, (uint8_t *)offer, strlen(offer));
    SSL_set_verify(ssl, SSL_VERIFY_PEER, pass_roots_dates);
    /* Only the root itself certifies a node: nothing that a node has issued passes for one. */
    SSL_set_verify_depth(ssl, 0);
    name_server(ssl, host, route);
    SSL_set_connect_state(ssl);
    return ssl;
}

SSL *cody_tls_client(const struct cody_credentials *credentials, const uint8_t *pin,
                     const char *host, const char *route, const char *protocol,
                     struct cody_error *error)
{
    SSL_CTX *context = cody_tls_context();
    SSL *ssl = NULL;

    if (pin)
        SSL_CTX_set_cert_verify_callback(context, verify_pinned, (void *)pin);
    if ((pin || use_root(context, &credentials->root, error)) &&
        (!credentials->device.size || use_device(context, &credentials->device, error)))
        ssl = start_client(context, host, route, protocol);
    SSL_CTX_free(context);
    return ssl;
}

/* The handshake proves that the peer has the key, so the rest of its certificate says nothing. */
static int verify_key(X509_STORE_CTX *verification, void *pin)
{
    uint8_t digest[CODY_DIGEST_SIZE];

    if (X509_pubkey_digest(X509_STORE_CTX_get0_cert(verification), EVP_sha256(), digest, NULL) &&
        !memcmp(digest, pin, sizeof(digest)))
        return 1;
    X509_STORE_CTX_set_error(verification, X509_V_ERR_CERT_UNTRUSTED);
    return 0;
}

SSL *cody_tls_client_of_key(const uint8_t *key, const char *host, const char *route,
                            const char *protocol)
{
    SSL_CTX *context = cody_tls_context();

    SSL_CTX_set_cert_verify_callback(context, verify_key, (void *)key);
    SSL *ssl = start_client(context, host, route, protocol);

    SSL_CTX_free(context);
    return ssl;
}

static const char *distrust_of_cloud(long result)
{
    switch (result) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return "the cloud's certificate does not name this host: use a name that it has, or have "
               "its operator run `cody fleet certify --name HOST`";
    default:
        return CODY_FOREIGN_ROOT " that this device trusts: check the "
                                 "address, or run `cody enroll` with a token of that cloud";
    }
}

static const char *alert_from_cloud(int reason)
{
    switch (reason) {
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
        return "the cloud requires a certificate: run `cody enroll`";
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        return "the cloud finds this device's certificate expired: run `cody enroll` with a new "
               "token";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
        return "the cloud does not accept this device's certificate: run `cody enroll` with a "
               "token of that cloud";
    case SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL:
        return "the cloud speaks another version of the protocol: update the older side";
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
        return "the peer does not speak TLS 1.3: check the address and the port";
    default:
        return NULL;
    }
}

void cody_tls_explain(const SSL *ssl, struct cody_error *error)
{
    unsigned long code = ERR_peek_last_error();
    long result = SSL_get_verify_result(ssl);
    const char *reason = ERR_reason_error_string(code);
    const char *alert = SSL_is_server(ssl) ? NULL : alert_from_cloud(ERR_GET_REASON(code));
    const X509 *own = SSL_get_certificate(ssl);
    const X509 *peer = sk_X509_value(SSL_get0_verified_chain(ssl), 0);
    char date[CODY_DATE_SIZE];

    if (result != X509_V_OK && SSL_is_server(ssl))
        cody_error_set(error, "certificate refused: %s", X509_verify_cert_error_string(result));
    else if (peer &&
             (result == X509_V_ERR_CERT_HAS_EXPIRED || result == X509_V_ERR_CERT_NOT_YET_VALID))
        cody_blame_dates(peer, own, error);
    else if (alert && ERR_GET_REASON(code) == SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED && own &&
             cody_x509_valid_at(own, time(NULL)))
        cody_error_set(error,
                       "the cloud finds this device's certificate expired, though it lasts "
                       "until %s: if that is still to come, have the cloud's operator "
                       "check its clock",
                       cody_date(cody_x509_expiry(own), date));
    else if (result != X509_V_OK)
        cody_error_set(error, "%s", distrust_of_cloud(result));
    else if (alert)
        cody_error_set(error, "%s", alert);
    else
        cody_error_set(error, "the secure connection failed: %s", reason ? reason : "bad data");
    ERR_clear_error();
}
