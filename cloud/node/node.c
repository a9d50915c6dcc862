#include "cloud/node/node.h"

#include "cloud/pki/home.h"

const char *cody_node_unavailable(const struct cody_node *node)
{
    if (node->draining)
        return "the node is stopping";
    if (time(NULL) >= cody_x509_expiry(node->keys.tls.certificate))
        return "the node's keys have expired, by its own clock";
    if (time(NULL) < cody_x509_start(node->keys.tls.certificate))
        return "the node's keys are not valid yet, by its own clock";
    if (node->health.store_lost)
        return "the node's store was removed, damaged or swapped";
    if (node->health.cert_status == CODY_CERT_REVOKED)
        return "the node's keys are revoked";
    if (node->health.cert_status == CODY_CERT_UNKNOWN)
        return "the node's database has been away for too long";
    return NULL;
}

void cody_node_write_metrics(const struct cody_node *node, struct cody_buffer *text)
{
    cody_metrics_write(&node->metrics, text);
    cody_metrics_gauge(text, "connections", "Open connections.", node->listener.count);
    cody_metrics_gauge(text, "running", "Recordings that hold a VM.", node->queue.running);
    cody_metrics_gauge(text, "waiting", "Requests in the queue.", node->queue.waiting);
    cody_metrics_gauge(text, "pools", "GPUs that have a pool.", cody_pools_count(node->pools));
    cody_metrics_gauge(text, "warm_vms", "Idle VMs that are ready.", cody_pools_warm(node->pools));
    cody_metrics_gauge(text, "healthy", "1 while the node takes requests.",
                       !cody_node_unavailable(node));
    cody_metrics_gauge(text, "store_up", "1 while the database answers.", !node->health.store_away);
    cody_metrics_gauge(text, "keys_expiry_timestamp_seconds", "When the node's keys expire.",
                       (uint64_t)cody_x509_expiry(node->keys.tls.certificate));
}

uint32_t cody_node_admit(struct cody_node *node, const struct cody_peer *peer,
                         struct cody_error *error)
{
    uint32_t wait_ms = cody_rate_limit_admit(&node->rate_limit, peer, uv_now(&node->loop));

    if (wait_ms)
        cody_error_set(error, "this device is past the node's limit of %u requests a minute",
                       node->rate_limit.per_minute);
    return wait_ms;
}

bool cody_node_load_keys(struct cody_node *node, struct cody_error *error)
{
    struct cody_keys keys;

    if (node->config->keys ? !cody_keys_load(node->config->keys, &keys, error)
                           : !cody_home_prepare(&node->hosts, &keys, error))
        return false;
    bool done = cody_keys_check_dates(&keys, error);

    if (node->keys.root && !cody_keys_descend_from(&keys, node->keys.root))
        done = cody_fail(error, "the new keys are under another root, which devices do not trust");
    if (!done || !cody_tls_server_load(&node->tls, node->config, &keys, error)) {
        cody_keys_free(&keys);
        return false;
    }
    cody_keys_free(&node->keys);
    node->keys = keys;
    return true;
}
