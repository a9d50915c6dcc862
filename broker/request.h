/* One device's connection to a broker: its report, the worker's verdict and the reply. */
#ifndef CODY_BROKER_REQUEST_H
#define CODY_BROKER_REQUEST_H

#include "broker/release.h"
#include "cloud/node/listener.h"
#include "cloud/node/rate_limit.h"
#include "cloud/node/worker.h"

/* What a serving broker's requests share. */
struct cody_broker {
    uv_loop_t loop;
    struct cody_config *config;
    const struct cody_broker_store *store; /* whose database only the worker's tasks use */
    struct cody_worker worker;
    struct cody_rate_limit rate_limit;
    uint64_t verdicts[CODY_VERDICTS], lost;
    bool store_away;
};

const char *cody_verdict_name(enum cody_verdict verdict);
void cody_broker_request_start(struct cody_broker *broker, struct cody_connection *connection);

#endif
