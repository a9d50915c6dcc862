#include "client/host/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "client/host/describe.h"
#include "client/language/sampler.h"

#define NO_PAIR "the recordings are not a language model's two"

static const struct cody_binding *find(const struct cody_replay *replay, enum cody_role role,
                                       const char *name)
{
    const struct cody_replay_info *info = cody_replay_info(replay);
    uint32_t index = cody_replay_find(replay, role, name);

    return index < info->binding_count ? &info->bindings[index] : NULL;
}

static bool read_sizes(struct cody_decoder *decoder, const struct cody_replay *token)
{
    const struct cody_binding *input = find(token, CODY_ROLE_INPUT, CODY_LANGUAGE_INPUT);
    const struct cody_binding *logits = find(token, CODY_ROLE_OUTPUT, CODY_LANGUAGE_OUTPUT);
    const struct cody_binding *cache = find(token, CODY_ROLE_CACHE, NULL);

    if (!input || cody_binding_size(input) != sizeof(struct cody_language_input) || !logits ||
        logits->type != CODY_TYPE_FLOAT32 || logits->rank != 1 || !cache ||
        cache->rank <= CODY_LANGUAGE_CONTEXT_AXIS)
        return false;
    decoder->vocabulary = logits->dims[0];
    decoder->context = cache->dims[CODY_LANGUAGE_CONTEXT_AXIS];
    return decoder->vocabulary - 1 < CODY_LANGUAGE_MAX_VOCABULARY &&
           decoder->context - 1 < CODY_LANGUAGE_MAX_CONTEXT;
}

static bool is_shared(const struct cody_binding *binding)
{
    return cody_role_is_read_only(binding->role) || binding->role == CODY_ROLE_CACHE;
}

bool cody_decoder_join(struct cody_decoder *decoder, struct cody_replay *token,
                       struct cody_replay *prompt, uint64_t max_gpu_bytes, struct cody_error *error)
{
    const struct cody_replay_info *info = cody_replay_info(prompt);
    uint64_t bytes = cody_replay_info(token)->gpu_bytes + info->gpu_bytes;

    if (!read_sizes(decoder, token))
        return cody_fail_as(error, CODY_CAUSE_FILE, NO_PAIR);
    for (uint32_t i = 0; i < info->binding_count; i++)
        bytes -= is_shared(&info->bindings[i]) ? cody_binding_size(&info->bindings[i]) : 0;
    if (max_gpu_bytes && bytes > max_gpu_bytes)
        return cody_fail_as(
            error, CODY_CAUSE_REFUSED, "the model needs %llu MiB of GPU memory, and may have %llu",
            (unsigned long long)(bytes >> 20) + 1, (unsigned long long)(max_gpu_bytes >> 20));
    for (uint32_t i = 0; i < info->binding_count; i++) {
        const struct cody_binding *binding = &info->bindings[i];
        enum cody_status status =
            is_shared(binding)
                ? cody_replay_chain(prompt, i, token,
                                    cody_replay_find(token, binding->role, binding->name))
                : CODY_OK;

        if (status)
            return status == CODY_MISUSE ? cody_fail_as(error, CODY_CAUSE_FILE, NO_PAIR)
                                         : cody_status_check(status, error);
    }
    decoder->order = cody_alloc(decoder->vocabulary, sizeof(*decoder->order));
    decoder->gpu_bytes = bytes;
    decoder->token = token;
    decoder->prompt = prompt;
    return true;
}

static bool is_valid(const struct cody_decoder *decoder, const struct cody_step *step)
{
    if (step->count > (step->samples ? 1 : CODY_LANGUAGE_CHUNK) ||
        (uint64_t)step->position + step->count > decoder->context ||
        !cody_sampling_is_valid(&step->sampling))
        return false;
    for (uint32_t i = 0; i < step->count; i++)
        if (step->ids[i] >= decoder->vocabulary)
            return false;
    return true;
}

static enum cody_status bind_input(const struct cody_decoder *decoder, const struct cody_step *step)
{
    struct cody_language_input input = {step->position, CODY_LANGUAGE_CHUNK - step->count, {0}};

    memcpy(input.ids, step->ids, step->count * sizeof(*input.ids));
    enum cody_status status = cody_replay_bind(
        decoder->token, cody_replay_find(decoder->token, CODY_ROLE_INPUT, CODY_LANGUAGE_INPUT),
        &input, sizeof(input));

    cody_wipe(&input, sizeof(input));
    return status;
}

static bool sample(struct cody_decoder *decoder, const struct cody_step *step, uint32_t *id)
{
    void *logits = NULL;

    /* It has just been written, so it has its memory. */
    cody_replay_address(decoder->token,
                        cody_replay_find(decoder->token, CODY_ROLE_OUTPUT, CODY_LANGUAGE_OUTPUT),
                        &logits);
    bool sampled = cody_sample(logits, decoder->vocabulary, &step->sampling, step->position,
                               decoder->order, id);

    cody_wipe(decoder->order, decoder->vocabulary * sizeof(*decoder->order));
    return sampled;
}

enum cody_status cody_decoder_step(struct cody_decoder *decoder, const struct cody_step *step,
                                   uint32_t *id, struct cody_error *error)
{
    struct cody_replay *replay = cody_decoder_replay(decoder, step);
    enum cody_status status;

    *id = 0;
    if (step->count && !is_valid(decoder, step)) {
        cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                     "the step has a token, a position or a way of sampling that is out of range");
        return CODY_MISUSE;
    }
    if (!step->count)
        status = cody_decoder_release(decoder);
    else if (!(status = cody_replay_release(step->samples ? decoder->prompt : decoder->token)))
        status = bind_input(decoder, step);
    if (!cody_status_check(status, error) || !step->count)
        return status;
    if ((status = cody_replay_run(replay))) {
        cody_describe_failure(replay, "the language model", "", error);
        return status;
    }
    if (!step->samples || sample(decoder, step, id))
        return CODY_OK;
    cody_fail_as(error, CODY_CAUSE_CHECK,
                 "the model's logits are not finite: its weights are damaged, or a key or a value "
                 "is beyond float16");
    return CODY_CHECK_FAILED;
}

enum cody_status cody_decoder_release(struct cody_decoder *decoder)
{
    if (!decoder->token)
        return CODY_OK;
    enum cody_status status = cody_replay_release(decoder->token);

    return status ? status : cody_replay_release(decoder->prompt);
}

void cody_decoder_free(struct cody_decoder *decoder)
{
    free(decoder->order);
    *decoder = (struct cody_decoder){0};
}
