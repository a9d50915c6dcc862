#include "lib/options.h"

#include <stdlib.h>
#include <string.h>

#include "client/gpushim/gpushim.h"
#include "proto/core/language.h"

#define TEXT 0
#define SECONDS_PER_HOUR 3600u
#define PROCESS LIB_IN(PROCESS)
#define TRUSTED (LIB_IN(TEE) | LIB_IN(DAEMON_TEE))
#define ANY (PROCESS | TRUSTED | LIB_IN(DAEMON))

const struct lib_option_kind lib_option_kinds[] = {
    {CODY_OPTION_RUNTIME, "--runtime", CODY_RUNTIME_DAEMON_TEE, ANY, false},
    {CODY_OPTION_SOCKET, "--socket", TEXT, LIB_IN(DAEMON) | LIB_IN(DAEMON_TEE), false},
    {CODY_OPTION_GPU, "--gpu", TEXT, PROCESS | LIB_IN(TEE), false},
    {CODY_OPTION_CLOUD, "--cloud", TEXT, PROCESS | TRUSTED, false},
    {CODY_OPTION_SHAPE, "--shape", TEXT, ANY, true},
    {CODY_OPTION_OUTPUT, "--output", TEXT, ANY, true},
    {CODY_OPTION_FIX, "--fix", TEXT, ANY, true},
    {CODY_OPTION_PRECISION, "--precision", TEXT, ANY, false},
    {CODY_OPTION_CONTEXT, "--context", CODY_LANGUAGE_MAX_CONTEXT, ANY, false},
    {CODY_OPTION_TARGET, "--target", TEXT, ANY, false},
    {CODY_OPTION_FRESH, "--fresh", 1, ANY, false},
    {CODY_OPTION_CLOUD_TIMEOUT, "--timeout", 24 * SECONDS_PER_HOUR, PROCESS | TRUSTED, false},
    {CODY_OPTION_SPOOL, "--spool", CODY_GPUSHIM_MAX_BODY, PROCESS, false},
    {CODY_OPTION_WEIGHTS, "--weights", TEXT, ANY, false},
    {CODY_OPTION_NEXT_LAYER, "--next-layer", TEXT, PROCESS | LIB_IN(DAEMON), true},
    {CODY_OPTION_ALLOW_SIMULATED, "--allow-simulated", 1, PROCESS | LIB_IN(TEE), false},
    {CODY_OPTION_MAX_MEMORY, "--max-memory", UINT64_MAX, PROCESS, false},
    {CODY_OPTION_JOB_TIMEOUT, "--job-timeout", SECONDS_PER_HOUR, PROCESS, false},
    {CODY_OPTION_KEEP_GPU, "--keep-gpu", 1, ANY, false},
    {CODY_OPTION_REPLAY_ONLY, "--replay-only", 1, ANY, false},
    {CODY_OPTION_ATTEMPTS, "--attempts", UINT8_MAX, PROCESS, false},
    {CODY_OPTION_MEAN, "--mean", TEXT, ANY, false},
    {CODY_OPTION_STD, "--std", TEXT, ANY, false},
    {CODY_OPTION_FIT, "--fit", TEXT, ANY, false},
    {CODY_OPTION_BGR, "--bgr", 1, ANY, false},
    {CODY_OPTION_RELEASE, "--release", TEXT, TRUSTED, true},
    {CODY_OPTION_RESUME, "--resume", TEXT, TRUSTED, false},
    {CODY_OPTION_EPOCH, "--epoch", UINT32_MAX - 1, TRUSTED, false},
    {CODY_OPTION_BROKER, "--broker", TEXT, TRUSTED, true},
    {CODY_OPTION_RAW, "--raw", 1, ANY, false},
    {CODY_OPTION_SYSTEM, "--system", TEXT, ANY, false},
    {CODY_OPTION_TOKENS, "--tokens", UINT32_MAX, ANY, false},
    {CODY_OPTION_TEMPERATURE, "--temperature", TEXT, ANY, false},
    {CODY_OPTION_TOP_K, "--top-k", UINT32_MAX, ANY, false},
    {CODY_OPTION_TOP_P, "--top-p", TEXT, ANY, false},
    {CODY_OPTION_SEED, "--seed", UINT64_MAX, ANY, false},
    {CODY_OPTION_STOP, "--stop", TEXT, ANY, true},
    {CODY_OPTION_JOURNAL, "--journal", TEXT, PROCESS, false},
    {CODY_OPTION_MODE, "--mode", TEXT, PROCESS | TRUSTED, false},
    {CODY_OPTION_LINK, "--link", TEXT, PROCESS | TRUSTED, false},
    {CODY_OPTION_TIMING, "--timing", 1, PROCESS, false},
    {CODY_OPTION_CONFIDENCE, "--confidence", UINT8_MAX, PROCESS | TRUSTED, false},
    {CODY_OPTION_MISPREDICT, "--mispredict", UINT32_MAX, PROCESS, true},
    {CODY_OPTION_TRACE, "--trace", 1, PROCESS, false},
    {CODY_OPTION_FLAG_WORDING, "--flag-wording", 1, ANY, false},
    {0},
};

/* What cody_options_new gives without memory. Nothing changes it. */
static struct cody_options unallocated = {.lacks_memory = true};

const struct lib_option_kind *lib_option_kind(enum cody_option option)
{
    for (const struct lib_option_kind *kind = lib_option_kinds; kind->flag; kind++)
        if (kind->option == option)
            return kind;
    return NULL;
}

const struct cody_options *lib_options_or_defaults(const struct cody_options *options)
{
    static const struct cody_options defaults;

    return options ? options : &defaults;
}

struct cody_options *cody_options_new(void)
{
    struct cody_options *options = calloc(1, sizeof(*options));

    return options ? options : &unallocated;
}

static bool is_changeable(const struct cody_options *options)
{
    return options && options != &unallocated;
}

static void unset(struct cody_options *options, enum cody_option option)
{
    size_t kept = 0;

    for (size_t i = 0; i < options->count; i++) {
        if (options->values[i].option == option)
            free(options->values[i].text);
        else
            options->values[kept++] = options->values[i];
    }
    options->count = kept;
}

/* Takes the value's text. */
static void set(struct cody_options *options, struct lib_value value)
{
    const struct lib_option_kind *kind = lib_option_kind(value.option);
    struct lib_value *values = reallocarray(options->values, options->count + 1, sizeof(*values));

    if (!values) {
        options->lacks_memory = true;
        free(value.text);
        return;
    }
    options->values = values;
    if (!kind || !kind->is_list)
        unset(options, value.option);
    values[options->count++] = value;
}

void cody_options_set_text(struct cody_options *options, enum cody_option option, const char *text)
{
    if (!is_changeable(options))
        return;
    char *copy = text ? strdup(text) : NULL;

    if (copy)
        set(options, (struct lib_value){option, copy, 0});
    else if (text)
        options->lacks_memory = true;
    else
        unset(options, option);
}

void cody_options_set_number(struct cody_options *options, enum cody_option option, uint64_t number)
{
    if (is_changeable(options))
        set(options, (struct lib_value){option, NULL, number});
}

void cody_options_on_event(struct cody_options *options,
                           void (*event)(void *user, enum cody_event kind, const char *line),
                           void *user)
{
    if (!is_changeable(options))
        return;
    options->callbacks.event = event;
    options->callbacks.event_user = user;
}

void cody_options_on_graph(struct cody_options *options,
                           void (*graph)(void *user, const char *pass, const char *text),
                           void *user)
{
    if (!is_changeable(options))
        return;
    options->callbacks.graph = graph;
    options->callbacks.graph_user = user;
}

void cody_options_on_poll(struct cody_options *options, bool (*cancelled)(void *user), void *user)
{
    if (!is_changeable(options))
        return;
    options->callbacks.cancelled = cancelled;
    options->callbacks.poll_user = user;
}

void cody_options_free(struct cody_options *options)
{
    if (!is_changeable(options))
        return;
    for (size_t i = 0; i < options->count; i++)
        free(options->values[i].text);
    free(options->values);
    free(options);
}

const struct lib_value *lib_next(const struct cody_options *options, enum cody_option option,
                                 const struct lib_value *before)
{
    for (size_t i = before ? (size_t)(before - options->values) + 1 : 0; i < options->count; i++)
        if (options->values[i].option == option)
            return &options->values[i];
    return NULL;
}

const char *lib_text(const struct cody_options *options, enum cody_option option)
{
    const struct lib_value *value = lib_next(options, option, NULL);

    return value ? value->text : NULL;
}

uint64_t lib_number(const struct cody_options *options, enum cody_option option)
{
    const struct lib_value *value = lib_next(options, option, NULL);

    return value ? value->number : 0;
}
