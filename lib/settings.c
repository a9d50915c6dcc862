#include "lib/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "client/daemon/protocol.h"
#include "client/gpu/gpu.h"
#include "lib/call.h"

#define US_PER_SECOND 1000000u

static bool check_value(const struct lib_value *value, struct cody_error *error)
{
    const struct lib_option_kind *kind = lib_option_kind(value->option);

    if (!kind)
        return cody_fail(error, "cody " CODY_VERSION " has no option %d", (int)value->option);
    if (!kind->max != !!value->text)
        return cody_fail(error, "%s takes %s", kind->flag, kind->max ? "a number" : "a text");
    return value->number <= kind->max || cody_fail(error, "%s is at most %" PRIu64 ", not %" PRIu64,
                                                   kind->flag, kind->max, value->number);
}

static bool check_runtime(enum cody_runtime runtime, const struct lib_value *value,
                          struct cody_error *error)
{
    static const char *const places[] = {
        [CODY_RUNTIME_PROCESS] = "this process",
        [CODY_RUNTIME_DAEMON] = "gpushimd",
        [CODY_RUNTIME_TEE] = "the trusted client",
        [CODY_RUNTIME_DAEMON_TEE] = "gpushimd's trusted client",
    };
    const struct lib_option_kind *kind = lib_option_kind(value->option);

    return kind->runtimes & 1u << runtime || (!value->text && !value->number) ||
           cody_fail(error, "%s does not apply in %s; leave it out", kind->flag, places[runtime]);
}

static bool parse_mode(const char *text, Cody__Mode *mode, struct cody_error *error)
{
    for (unsigned i = 0; i < cody__mode__descriptor.n_values; i++) {
        if (!strcasecmp(text, cody__mode__descriptor.values[i].name)) {
            *mode = (Cody__Mode)cody__mode__descriptor.values[i].value;
            return true;
        }
    }
    return cody_fail(error, "--mode is naive, m, md, mds or stream, not \"%s\"", text);
}

static bool add_mispredict(struct lib_settings *settings, uint64_t result, struct cody_error *error)
{
    struct cody_record_request *request = &settings->record.request;

    if (request->mispredict_count == LIB_MAX_MISPREDICT)
        return cody_fail(error, "--mispredict can be given %u times", LIB_MAX_MISPREDICT);
    request->mispredict = settings->mispredict;
    request->mispredict[request->mispredict_count++] = (uint32_t)result;
    request->fresh = true;
    return result || cody_fail(error, "--mispredict counts results from 1");
}

static bool parse_prompt_option(struct cody_prompt_options *prompt, const struct lib_value *value,
                                struct cody_error *error)
{
    char number[sizeof("18446744073709551615")];

    snprintf(number, sizeof(number), "%" PRIu64, value->number);
    return (value->option == CODY_OPTION_TOKENS && !value->number) ||
           cody_prompt_option(prompt, (enum cody_prompt_option)(value->option - CODY_OPTION_RAW),
                              value->text ? value->text : number, error);
}

static bool parse_value(struct lib_settings *settings, const struct lib_value *value,
                        struct cody_error *error)
{
    struct cody_record_options *record = &settings->record;

    if (value->option >= CODY_OPTION_RAW && value->option <= CODY_OPTION_STOP)
        return parse_prompt_option(&settings->prompt, value, error);
    switch (value->option) {
    case CODY_OPTION_SHAPE:
        return cody_compile_option(&settings->compile, CODY_COMPILE_SHAPE, value->text, error);
    case CODY_OPTION_OUTPUT:
        return cody_compile_option(&settings->compile, CODY_COMPILE_OUTPUT, value->text, error);
    case CODY_OPTION_FIX:
        return cody_compile_option(&settings->compile, CODY_COMPILE_FIX, value->text, error);
    case CODY_OPTION_PRECISION:
        return cody_compile_option(&settings->compile, CODY_COMPILE_PRECISION, value->text, error);
    case CODY_OPTION_TARGET:
        return cody_compile_option(&settings->compile, CODY_COMPILE_TARGET, value->text, error);
    case CODY_OPTION_MEAN:
        return cody_mean_parse(value->text, &settings->image, error);
    case CODY_OPTION_STD:
        return cody_std_parse(value->text, &settings->image, error);
    case CODY_OPTION_FIT:
        return cody_fit_parse(value->text, &settings->image, error);
    case CODY_OPTION_CLOUD:
        record->cloud = &settings->cloud;
        return cody_address_parse(value->text, &settings->cloud, error);
    case CODY_OPTION_BROKER:
        if (settings->broker_count == CODY_MAX_BROKERS)
            return cody_fail(error, "--broker can be given %u times", CODY_MAX_BROKERS);
        return cody_address_parse(value->text, &settings->brokers[settings->broker_count++], error);
    case CODY_OPTION_MODE:
        return parse_mode(value->text, &record->request.mode, error);
    case CODY_OPTION_LINK:
        return cody_link_parse(value->text, &record->link, error);
    case CODY_OPTION_MISPREDICT:
        return add_mispredict(settings, value->number, error);
    case CODY_OPTION_SPOOL:
        return !value->number || value->number >= CODY_ACTION_MAX_SIZE ||
               cody_fail(error, "--spool is at least %u", CODY_ACTION_MAX_SIZE);
    default:
        return true;
    }
}

static void on_progress(void *user, const char *step)
{
    (void)user;
    lib_progress("%s", step);
}

static void take_plain_values(struct lib_settings *settings)
{
    const struct cody_options *options = settings->options;
    const char *socket = lib_text(options, CODY_OPTION_SOCKET);
    struct cody_record_options *record = &settings->record;

    settings->runtime = (enum cody_runtime)lib_number(options, CODY_OPTION_RUNTIME);
    if (settings->runtime == CODY_RUNTIME_DAEMON || settings->runtime == CODY_RUNTIME_DAEMON_TEE)
        settings->socket = socket ? socket : CODY_DAEMON_SOCKET;
    settings->compile.job_instructions =
        cody_gpu_job_instructions(lib_text(options, CODY_OPTION_GPU));
    settings->compile.context = (uint32_t)lib_number(options, CODY_OPTION_CONTEXT);
    settings->compile.notice = lib_notice;
    settings->compile.trace = options->callbacks.graph ? lib_graph : NULL;
    settings->image.fit = CODY_FIT_STRETCH;
    settings->image.bgr = lib_number(options, CODY_OPTION_BGR);
    record->request.fresh = lib_number(options, CODY_OPTION_FRESH);
    record->request.spool = (uint32_t)lib_number(options, CODY_OPTION_SPOOL);
    record->request.confidence = (uint32_t)lib_number(options, CODY_OPTION_CONFIDENCE);
    record->timeout_s = (unsigned)lib_number(options, CODY_OPTION_CLOUD_TIMEOUT);
    record->job_timeout_us = (uint32_t)lib_number(options, CODY_OPTION_JOB_TIMEOUT) * US_PER_SECOND;
    record->cancelled = lib_cancelled;
    record->progress = on_progress;
}

static bool parse(struct lib_settings *settings, struct cody_error *error)
{
    const struct cody_options *options = settings->options;

    for (size_t i = 0; i < options->count; i++)
        if (!check_value(&options->values[i], error))
            return false;
    take_plain_values(settings);
    for (size_t i = 0; i < options->count; i++)
        if (!check_runtime(settings->runtime, &options->values[i], error) ||
            !parse_value(settings, &options->values[i], error))
            return lib_blame(options->values[i].option);
    return !lib_text(options, CODY_OPTION_RESUME) == !lib_number(options, CODY_OPTION_EPOCH) ||
           cody_fail(error, "--resume and an --epoch above 0 go together");
}

static struct cody_options *copy_of(const struct cody_options *options)
{
    struct cody_options *copy = cody_alloc(1, sizeof(*copy));

    *copy = *options;
    copy->values = cody_alloc(options->count, sizeof(*copy->values));
    for (size_t i = 0; i < options->count; i++) {
        copy->values[i] = options->values[i];
        if (options->values[i].text)
            copy->values[i].text = cody_format("%s", options->values[i].text);
    }
    return copy;
}

struct lib_settings *lib_settings_read(const struct cody_options *options, struct cody_error *error)
{
    options = lib_options_or_defaults(options);
    if (options->lacks_memory)
        cody_out_of_memory();
    struct lib_settings *settings = cody_alloc(1, sizeof(*settings));

    settings->options = copy_of(options);
    if (parse(settings, error))
        return settings;
    cody_error_blame(error, CODY_CAUSE_ARGUMENT);
    lib_settings_free(settings);
    return NULL;
}

void lib_settings_free(struct lib_settings *settings)
{
    if (!settings)
        return;
    cody_compile_options_free(&settings->compile);
    cody_options_free(settings->options);
    free(settings);
}

bool cody_options_check(const struct cody_options *options, struct cody_failure *failure)
{
    struct lib_call call;

    LIB_TRY (&call, options) {
        struct lib_settings *settings = lib_settings_read(options, &call.error);

        call.done = settings;
        lib_settings_free(settings);
    }
    return lib_leave(&call, CODY_CAUSE_ARGUMENT, failure);
}
