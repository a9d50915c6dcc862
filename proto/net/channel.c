#include "proto/net/channel.h"

#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>

#include "proto/net/tls.h"
#include "proto/net/x509.h"

#define RECORD_SIZE 16384u /* the most plaintext in one TLS record */

struct cody_channel {
    SSL *ssl;
    uint8_t pin[CODY_DIGEST_SIZE];
    struct cody_buffer received; /* plaintext, of which `taken` bytes were handed out */
    size_t taken;
    struct cody_buffer unsent; /* plaintext */
    struct cody_buffer output; /* ciphertext */
    bool closing, failed;
};

static struct cody_channel *start(struct cody_channel *channel, SSL *ssl)
{
    if (!ssl) {
        free(channel);
        return NULL;
    }
    channel->ssl = ssl;
    SSL_set_bio(ssl, cody_need(BIO_new(BIO_s_mem())), cody_need(BIO_new(BIO_s_mem())));
    SSL_do_handshake(ssl);
    return channel;
}

struct cody_channel *cody_channel_connect(const struct cody_credentials *credentials,
                                          const char *host, const struct cody_gpu_identity *gpu,
                                          struct cody_error *error)
{
    struct cody_channel *channel = cody_alloc(1, sizeof(*channel));

    return start(channel, cody_tls_client(credentials, NULL, host, cody_gpu_family(gpu),
                                          CODY_PROTOCOL_RECORD, error));
}

struct cody_channel *cody_channel_connect_to_enroll(const struct cody_buffer *device,
                                                    const uint8_t pin[CODY_DIGEST_SIZE],
                                                    const char *host, struct cody_error *error)
{
    struct cody_channel *channel = cody_alloc(1, sizeof(*channel));
    const struct cody_credentials credentials = {.device = *device};

    memcpy(channel->pin, pin, sizeof(channel->pin));
    return start(channel, cody_tls_client(&credentials, channel->pin, host, "enroll",
                                          CODY_PROTOCOL_ENROLL, error));
}

struct cody_channel *cody_channel_connect_to_broker(const uint8_t key[CODY_DIGEST_SIZE],
                                                    const char *host)
{
    struct cody_channel *channel = cody_alloc(1, sizeof(*channel));

    memcpy(channel->pin, key, sizeof(channel->pin));
    return start(channel,
                 cody_tls_client_of_key(channel->pin, host, "broker", CODY_PROTOCOL_BROKER));
}

struct cody_channel *cody_channel_accept(SSL *ssl)
{
    SSL_set_accept_state(ssl);
    return start(cody_alloc(1, sizeof(struct cody_channel)), ssl);
}

void cody_channel_free(struct cody_channel *channel)
{
    if (!channel)
        return;
    SSL_free(channel->ssl);
    cody_buffer_free(&channel->received);
    cody_buffer_free(&channel->unsent);
    cody_buffer_free(&channel->output);
    free(channel);
}

bool cody_channel_receive(struct cody_channel *channel, const void *data, size_t size,
                          struct cody_error *error)
{
    uint8_t plain[RECORD_SIZE];
    size_t done;

    if (channel->failed)
        return cody_fail(error, "the secure connection has failed");
    if (channel->taken)
        cody_buffer_consume(&channel->received, channel->taken);
    channel->taken = 0;
    if (cody_channel_ended(channel))
        return true;
    ERR_clear_error();
    BIO_write_ex(SSL_get_rbio(channel->ssl), data, size, &done);
    while (SSL_read_ex(channel->ssl, plain, sizeof(plain), &done))
        cody_buffer_add(&channel->received, plain, done);
    int cause = SSL_get_error(channel->ssl, 0);

    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_ZERO_RETURN)
        return true;
    channel->failed = true;
    cody_tls_explain(channel->ssl, error);
    return false;
}

enum cody_frame_status cody_channel_next(struct cody_channel *channel, size_t limit,
                                         struct cody_net_frame *frame)
{
    if (channel->taken == channel->received.size)
        return CODY_FRAME_PARTIAL;
    struct cody_reader stream = cody_reader_of(channel->received.data + channel->taken,
                                               channel->received.size - channel->taken);
    enum cody_frame_status status = cody_frame_read(&stream, limit, frame);

    channel->taken = channel->received.size - stream.left;
    return status;
}

static uint8_t *add_frame(struct cody_channel *channel, size_t size)
{
    uint8_t *frame = cody_buffer_extend(&channel->unsent, CODY_FRAME_PREFIX_SIZE + size);

    cody_frame_prefix(frame, (uint32_t)size);
    return frame + CODY_FRAME_PREFIX_SIZE;
}

void cody_channel_send(struct cody_channel *channel, const void *data, size_t size)
{
    uint8_t *body = add_frame(channel, size);

    if (size)
        memcpy(body, data, size);
}

void cody_channel_send_message(struct cody_channel *channel, const ProtobufCMessage *message)
{
    protobuf_c_message_pack(message,
                            add_frame(channel, protobuf_c_message_get_packed_size(message)));
}

void cody_channel_close(struct cody_channel *channel)
{
    channel->closing = true;
}

struct cody_buffer *cody_channel_output(struct cody_channel *channel)
{
    BIO *wire = SSL_get_wbio(channel->ssl);
    size_t done;

    if (cody_channel_ready(channel) && !channel->failed) {
        if (channel->unsent.size)
            SSL_write_ex(channel->ssl, channel->unsent.data, channel->unsent.size, &done);
        cody_buffer_free(&channel->unsent);
        if (channel->closing && !(SSL_get_shutdown(channel->ssl) & SSL_SENT_SHUTDOWN))
            SSL_shutdown(channel->ssl);
    }
    size_t size = BIO_ctrl_pending(wire);

    if (size)
        BIO_read_ex(wire, cody_buffer_extend(&channel->output, size), size, &done);
    return &channel->output;
}

bool cody_channel_ready(const struct cody_channel *channel)
{
    return SSL_is_init_finished(channel->ssl);
}

bool cody_channel_ended(const struct cody_channel *channel)
{
    return SSL_get_shutdown(channel->ssl) & SSL_RECEIVED_SHUTDOWN;
}

bool cody_channel_binding(struct cody_channel *channel, uint8_t binding[CODY_DIGEST_SIZE])
{
    return SSL_export_keying_material(channel->ssl, binding, CODY_DIGEST_SIZE, CODY_BINDING_LABEL,
                                      strlen(CODY_BINDING_LABEL), NULL, 0, 0) == 1;
}

SSL *cody_channel_ssl(const struct cody_channel *channel)
{
    return channel->ssl;
}
