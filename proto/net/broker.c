#include "proto/net/broker.h"

#include <openssl/rand.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/unwind.h"
#include "proto/net/blocking.h"
#include "proto/net/broker.pb-c.h"

#define TICK_US 50000u
#define DROPPED_WAIT_MS 1000u

enum outcome {
    GRANTED,
    ENDED, /* another broker would do no better */
    UNREACHED,
    BUSY,
};

static enum outcome take_reply(const Cody__LeaseReply *reply, struct cody_buffer *grant,
                               uint32_t *wait_ms, struct cody_error *error)
{
    if (!reply->refusal[0]) {
        cody_buffer_add(grant, reply->grant.data, reply->grant.len);
        return GRANTED;
    }
    cody_error_set(error, "%s", reply->refusal);
    if (!reply->retry_after_ms) {
        cody_error_blame(error, CODY_CAUSE_REFUSED);
        return ENDED;
    }
    *wait_ms = reply->retry_after_ms;
    return BUSY;
}

static void free_reply(void *reply)
{
    cody__lease_reply__free_unpacked(reply, NULL);
}

static enum outcome converse(const struct cody_lease_request *request, struct cody_blocking *link,
                             struct cody_buffer *grant, uint32_t *wait_ms, struct cody_error *error)
{
    Cody__LeaseRequest message = CODY__LEASE_REQUEST__INIT;
    struct cody_buffer report = {0};
    struct cody_id nonce;

    if (!cody_blocking_handshake(link, error) ||
        !cody_channel_binding(link->channel, nonce.bytes)) {
        if (link->tls_failed)
            cody_error_set(error, "the peer is not this bundle's broker: check the address");
        return UNREACHED;
    }
    bool attested = request->attest(request->user, &nonce, &report, error);

    message.report = (ProtobufCBinaryData){report.size, report.data};
    cody_channel_send_message(link->channel, &message.base);
    cody_buffer_free(&report);
    if (!attested)
        return ENDED;
    Cody__LeaseReply *reply =
        cody_blocking_reply(link, &cody__lease_reply__descriptor, CODY_BROKER_FRAME_LIMIT, error);
    CODY_UNDO(unpacked, free_reply, reply);
    enum outcome outcome = reply ? take_reply(reply, grant, wait_ms, error) : UNREACHED;

    free_reply(reply);
    return outcome;
}

static uint32_t random_number(void)
{
    uint32_t number = 0;

    RAND_bytes((uint8_t *)&number, sizeof(number));
    return number;
}

static void free_channel(void *channel)
{
    cody_channel_free(channel);
}

static enum outcome ask_one(const struct cody_lease_request *request,
                            const struct cody_address *broker, struct cody_buffer *grant,
                            uint32_t *wait_ms, struct cody_error *error)
{
    struct cody_blocking link = {.socket = cody_address_connect(broker, request->timeout_s, error),
                                 .peer = "the broker"};
    char address[CODY_ADDRESS_TEXT_SIZE];

    if (link.socket < 0)
        return UNREACHED;
    CODY_UNDO(connected, cody_file_undo_open, &link.socket);
    link.channel = cody_channel_connect_to_broker(request->key->bytes, broker->host);
    CODY_UNDO(started, free_channel, link.channel);
    enum outcome outcome = converse(request, &link, grant, wait_ms, error);

    if (outcome == UNREACHED)
        cody_error_prefix(error, "%s", cody_address_format(broker, address));
    /* A broker in a crowd drops connections, and so does one that is stopping. */
    if (outcome == UNREACHED && !link.tls_failed)
        *wait_ms = DROPPED_WAIT_MS + random_number() % DROPPED_WAIT_MS;
    cody_channel_free(link.channel);
    close(link.socket);
    return outcome;
}

static bool is_cancelled(const struct cody_lease_request *request, struct cody_error *error)
{
    return request->cancelled && request->cancelled(request->user) &&
           !cody_fail_as(error, CODY_CAUSE_CANCELLED, "the request for a lease was interrupted");
}

bool cody_broker_ask(const struct cody_lease_request *request, struct cody_buffer *grant,
                     struct cody_error *error)
{
    double deadline = cody_seconds() + request->patience_s;
    size_t first = random_number();

    for (;;) {
        uint32_t wait_ms = 0;

        for (size_t i = 0; i < request->broker_count; i++) {
            const struct cody_address *broker =
                &request->brokers[(first + i) % request->broker_count];
            enum outcome outcome = ask_one(request, broker, grant, &wait_ms, error);

            if (outcome == GRANTED || outcome == ENDED || is_cancelled(request, error))
                return outcome == GRANTED;
        }
        double next = cody_seconds() + wait_ms / 1000.0;

        if (!wait_ms || next > deadline)
            return cody_error_blame(error, CODY_CAUSE_CLOUD);
        while (cody_seconds() < next) {
            if (is_cancelled(request, error))
                return false;
            usleep(TICK_US);
        }
    }
}
