/* A file is the cloud's answer and its digest, since nothing else guards a program's description.
 */
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "client/host/kept.h"
#include "lib/context/context.h"

#define KEPT_BYTES (256u << 20) /* in each folder */

static const char *folder_for(const struct cody_workload *plan)
{
    return plan->plan.compile_only ? "opencl/programs" : "opencl/batches";
}

static void make_key(const struct cody_context *context, const struct cody_workload *plan,
                     uint8_t key[CODY_DIGEST_SIZE])
{
    uint8_t bytes[CODY_GPU_IDENTITY_SIZE + CODY_DIGEST_SIZE];
    struct cody_writer writer = {bytes, sizeof(bytes), 0};

    cody_gpu_identity_encode(&writer, cody_gpu_identity(lib_gpu_device(context->gpu)));
    cody_write_bytes(&writer, plan->digest, CODY_DIGEST_SIZE);
    cody_sha256(bytes, sizeof(bytes), key);
}

/* It covers the key too, so a file under another's name is no answer. */
static void make_checksum(const uint8_t *key, const struct cody_buffer *answer, uint8_t *checksum)
{
    struct cody_sha256 hash;

    cody_sha256_begin(&hash);
    cody_sha256_add(&hash, key, CODY_DIGEST_SIZE);
    cody_sha256_add(&hash, answer->data, answer->size);
    cody_sha256_end(&hash, checksum);
}

bool lib_kept_find(const struct cody_context *context, const struct cody_workload *plan,
                   struct cody_buffer *answer)
{
    uint8_t key[CODY_DIGEST_SIZE], checksum[CODY_DIGEST_SIZE];

    make_key(context, plan, key);
    if (context->settings->record.request.fresh ||
        !cody_kept_get(folder_for(plan), geteuid(), key, answer) || answer->size < sizeof(checksum))
        return false;
    answer->size -= sizeof(checksum);
    make_checksum(key, answer, checksum);
    return !memcmp(checksum, answer->data + answer->size, sizeof(checksum));
}

static void keep(const struct cody_context *context, const struct cody_workload *plan,
                 struct cody_buffer *answer)
{
    uint8_t key[CODY_DIGEST_SIZE], checksum[CODY_DIGEST_SIZE];
    struct cody_error line;

    make_key(context, plan, key);
    make_checksum(key, answer, checksum);
    cody_buffer_add(answer, checksum, sizeof(checksum));
    if (!cody_kept_put(folder_for(plan), geteuid(), key, answer, KEPT_BYTES, &line)) {
        cody_error_prefix(&line,
                          "the cloud's answer is not kept, so the next start needs it again");
        lib_notice(line.text);
    }
    answer->size -= sizeof(checksum);
}

bool lib_kept_ask(struct cody_context *context, const struct cody_workload *plan,
                  struct cody_buffer *answer, struct cody_error *error)
{
    struct cody_record_options options = context->settings->record;
    const char *what = plan->plan.compile_only ? "program" : "batch of kernels";
    struct cody_record_stats stats;

    if (lib_number(context->settings->options, CODY_OPTION_REPLAY_ONLY))
        return cody_fail_as(error, CODY_CAUSE_REFUSED,
                            "this %s is new, and --replay-only calls no cloud", what);
    options.gpu = lib_gpu_device(context->gpu);
    options.request.plan = plan->bytes.data;
    options.request.plan_size = plan->bytes.size;
    if (!cody_record(&options, answer, &stats, error)) {
        cody_error_prefix(error, "a new %s", what);
        return cody_error_blame(error, CODY_CAUSE_CLOUD);
    }
    keep(context, plan, answer);
    lib_progress("%s a new %s in %.1f s", plan->plan.compile_only ? "Compiled" : "Recorded", what,
                 stats.seconds);
    return true;
}
