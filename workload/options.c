#include "workload/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proto/core/language.h"

static bool add_shape(struct cody_workload_options *options, char *text, struct cody_error *error)
{
    struct cody_binding *shapes =
        cody_resize((void *)options->shapes, options->shape_count + 1, sizeof(*shapes));

    options->shapes = shapes;
    return cody_shape_parse(text, &shapes[options->shape_count++], error);
}

static bool add_output(struct cody_workload_options *options, const char *name,
                       struct cody_error *error)
{
    const char **outputs =
        cody_resize((void *)options->outputs, options->output_count + 1, sizeof(*outputs));

    options->outputs = outputs;
    outputs[options->output_count++] = name;
    return *name || cody_fail(error, "--output needs a tensor's name");
}

static bool add_fixed(struct cody_workload_options *options, char *text, struct cody_error *error)
{
    char *equals = strrchr(text, '=');

    if (!equals || equals == text || !equals[1])
        return cody_fail(error, "--fix %s: expected an input's name and a value, as in sr=16000",
                         text);
    *equals = 0;
    for (size_t i = 0; i < options->fixed_count; i++)
        if (!strcmp(options->fixed[i].name, text))
            return cody_fail(error, "--fix is given twice for %s", text);
    struct cody_fixed_input *fixed =
        cody_resize((void *)options->fixed, options->fixed_count + 1, sizeof(*fixed));

    options->fixed = fixed;
    fixed[options->fixed_count++] = (struct cody_fixed_input){text, equals + 1};
    return true;
}

bool cody_count_parse(const char *option, const char *text, uint64_t min, uint64_t max,
                      uint64_t *number, struct cody_error *error)
{
    char *end;

    errno = 0;
    *number = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && !errno && *number >= min && *number <= max) ||
           cody_fail(error, "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
                     option, min, max, text);
}

static bool set_context(struct cody_workload_options *options, const char *text,
                        struct cody_error *error)
{
    uint64_t tokens;
    bool parsed = cody_count_parse("--context", text, 1, CODY_LANGUAGE_MAX_CONTEXT, &tokens, error);

    options->context = (uint32_t)tokens;
    return parsed;
}

bool cody_compile_option(struct cody_workload_options *options, enum cody_compile_option option,
                         char *value, struct cody_error *error)
{
    switch (option) {
    case CODY_COMPILE_SHAPE:
        return add_shape(options, value, error);
    case CODY_COMPILE_OUTPUT:
        return add_output(options, value, error);
    case CODY_COMPILE_FIX:
        return add_fixed(options, value, error);
    case CODY_COMPILE_CONTEXT:
        return set_context(options, value, error);
    case CODY_COMPILE_TARGET:
        return (options->target = cody_target_find(value)) ||
               cody_fail(error, "--target is " CODY_TARGET_NAMES ", not \"%s\"", value);
    default:
        options->precision = strcasecmp(value, "fp16") ? CODY_PRECISION_FP32 : CODY_PRECISION_FP16;
        return !strcasecmp(value, "fp32") || !strcasecmp(value, "fp16") ||
               cody_fail(error, "--precision is fp32 or fp16, not \"%s\"", value);
    }
}

void cody_compile_options_free(struct cody_workload_options *options)
{
    free((void *)options->shapes);
    free((void *)options->outputs);
    free((void *)options->fixed);
    *options = (struct cody_workload_options){0};
}

static bool parse_channels(const char *option, const char *text, bool divides,
                           struct cody_per_channel *to, struct cody_error *error)
{
    char *end;

    to->count = 0;
    for (const char *at = text; to->count < CODY_COUNT(to->values); at = end + 1) {
        float value = strtof(at, &end);

        if (end == at || !isfinite(value) || (divides && value == 0) || (*end && *end != ','))
            break;
        to->values[to->count++] = value;
        if (!*end)
            return true;
    }
    return cody_fail(error, "%s %s: expected up to four numbers%s, as in 0.5 or 0.2,0.3,0.4",
                     option, text, divides ? " other than 0" : "");
}

bool cody_mean_parse(const char *text, struct cody_normalisation *to, struct cody_error *error)
{
    return parse_channels("--mean", text, false, &to->mean, error);
}

bool cody_std_parse(const char *text, struct cody_normalisation *to, struct cody_error *error)
{
    return parse_channels("--std", text, true, &to->std, error);
}

bool cody_fit_parse(const char *text, struct cody_normalisation *to, struct cody_error *error)
{
    static const char *const names[] = {[CODY_FIT_STRETCH] = "stretch",
                                        [CODY_FIT_CROP] = "crop",
                                        [CODY_FIT_LETTERBOX] = "letterbox"};

    for (to->fit = CODY_FIT_STRETCH; to->fit < CODY_COUNT(names); to->fit++)
        if (!strcasecmp(text, names[to->fit]))
            return true;
    return cody_fail(error, "--fit is stretch, crop or letterbox, not \"%s\"", text);
}
