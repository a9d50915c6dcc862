#include "cloud/session/hello.h"

#include "base/digest.h"
#include "proto/core/action.h"
#include "proto/core/plan.h"
#include "proto/net/packed.h"
#include "proto/net/version.h"
#include "speculation/history.h"

#define DEFAULT_CONFIDENCE 3u

static bool parse_options(const Cody__Hello *message, struct cody_hello *hello,
                          struct cody_error *error)
{
    if (!protobuf_c_enum_descriptor_get_value(&cody__mode__descriptor, message->mode))
        return cody_fail(error, "this cloud has no mode %d", (int)message->mode);
    if (message->spool < CODY_ACTION_MAX_SIZE)
        return cody_fail(error, "the client's spool must hold %u bytes", CODY_ACTION_MAX_SIZE);
    if (message->confidence > CODY_HISTORY_MAX_STREAK)
        return cody_fail(error, "the confidence is above %u", CODY_HISTORY_MAX_STREAK);
    if (message->n_mispredict > CODY_MAX_FORCED_MISPREDICTIONS)
        return cody_fail(error, "more than %u mispredictions were asked for",
                         CODY_MAX_FORCED_MISPREDICTIONS);
    hello->mode = message->mode;
    hello->spool = message->spool;
    hello->fresh = message->fresh;
    hello->may_rerun = message->may_rerun;
    hello->progress_ms = message->progress_ms;
    hello->confidence = message->confidence ? message->confidence : DEFAULT_CONFIDENCE;
    for (size_t i = 0; i < message->n_mispredict; i++)
        hello->mispredict[i] = message->mispredict[i];
    return true;
}

bool cody_hello_parse(const Cody__Hello *message, size_t plan_limit, struct cody_hello *hello,
                      struct cody_error *error)
{
    struct cody_reader gpu = cody_reader_of(message->gpu.data, message->gpu.len);

    *hello = (struct cody_hello){0};
    if (message->version != CODY_WIRE_VERSION)
        return cody_fail(error, "the client speaks protocol version %u, and this cloud %u",
                         message->version, CODY_WIRE_VERSION);
    if (!cody_gpu_identity_decode(&gpu, &hello->gpu) || gpu.left)
        return cody_fail(error, "the hello's description of the GPU is malformed");
    if (!parse_options(message, hello, error))
        return false;

    enum cody_inflated status =
        cody_inflate(message->plan.data, message->plan.len, plan_limit, &hello->plan);

    if (status == CODY_INFLATED) {
        cody_sha256(hello->plan.data, hello->plan.size, hello->plan_digest);
        hello->compile_only = cody_plan_is_compile_only(hello->plan.data, hello->plan.size);
        return true;
    }
    cody_hello_free(hello);
    if (status == CODY_INFLATED_TOO_LARGE)
        return cody_fail(error, "the plan is larger than this cloud's limit of %zu bytes",
                         plan_limit);
    return cody_fail(error, "the hello's plan is damaged");
}

void cody_hello_free(struct cody_hello *hello)
{
    cody_buffer_free(&hello->plan);
}
