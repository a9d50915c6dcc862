/* OpenSSL's side of a channel: the settings of both ends, and failures in words. */
#ifndef CODY_PROTO_NET_TLS_H
#define CODY_PROTO_NET_TLS_H

#include <openssl/ssl.h>

#include "proto/net/credentials.h"

/* TLS 1.3 only, without tickets or resumption. */
SSL_CTX *cody_tls_context(void) __attribute__((returns_nonnull));
/* Trusts `pin` if given, else the credentials' root. `route` leads the server name. */
SSL *cody_tls_client(const struct cody_credentials *credentials, const uint8_t *pin,
                     const char *host, const char *route, const char *protocol,
                     struct cody_error *error);
/* Trusts the one key that has this digest, which has to outlive the result. */
SSL *cody_tls_client_of_key(const uint8_t *key, const char *host, const char *route,
                            const char *protocol);
/* Says why the last call on `ssl` failed, and empties OpenSSL's error queue. */
void cody_tls_explain(const SSL *ssl, struct cody_error *error);

#endif
