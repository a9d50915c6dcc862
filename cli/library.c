#include "cli/library.h"

#include <stdlib.h>

#include "base/signals.h"

#define MAX_JOB_TIMEOUT_S 3600u

static void on_event(void *user, enum cody_event kind, const char *line)
{
    (void)user;
    if (kind == CODY_EVENT_NOTICE)
        cli_notice(line);
    else
        cli_progress("%s", line);
}

struct cody_options *cli_options_new(void)
{
    struct cody_options *options = cody_options_new();

    cody_options_set_number(options, CODY_OPTION_FLAG_WORDING, 1);
    cody_options_on_event(options, on_event, NULL);
    return options;
}

/* The library first asks before it takes the GPU. Until then a signal may as well end us. */
static bool on_poll(void *user)
{
    static bool deferring;

    if (!deferring)
        cody_signals_defer();
    deferring = true;
    return cody_signalled(user);
}

void cli_options_place(struct cody_options *options, const char *socket, bool in_tee)
{
    cody_options_set_text(options, CODY_OPTION_SOCKET, socket);
    cody_options_set_number(options, CODY_OPTION_RUNTIME,
                            in_tee   ? (socket ? CODY_RUNTIME_DAEMON_TEE : CODY_RUNTIME_TEE)
                            : socket ? CODY_RUNTIME_DAEMON
                                     : CODY_RUNTIME_PROCESS);
    if (!socket && !in_tee)
        cody_options_on_poll(options, on_poll, NULL);
}

/* NAME=VALUE, or without a name the value alone. */
static void add_named(struct cody_options *options, enum cody_option option, const char *name,
                      const char *value)
{
    char *text = cody_format("%s%s%s", name ? name : "", name ? "=" : "", value);

    cody_options_set_text(options, option, text);
    free(text);
}

void cli_options_add_model(struct cody_options *options, const struct cli_model_options *model)
{
    const struct cody_workload_options *given = &model->given;

    for (size_t i = 0; i < given->shape_count; i++) {
        struct cody_shape shape = cody_shape_of(&given->shapes[i]);

        add_named(options, CODY_OPTION_SHAPE, given->shapes[i].name, cody_shape_print(&shape).text);
    }
    for (size_t i = 0; i < given->output_count; i++)
        cody_options_set_text(options, CODY_OPTION_OUTPUT, given->outputs[i]);
    for (size_t i = 0; i < given->fixed_count; i++)
        add_named(options, CODY_OPTION_FIX, given->fixed[i].name, given->fixed[i].value);
    cody_options_set_text(options, CODY_OPTION_PRECISION, model->precision);
    cody_options_set_text(options, CODY_OPTION_TARGET, given->target ? given->target->name : NULL);
    cody_options_set_number(options, CODY_OPTION_CONTEXT, given->context);
}

bool cli_options_number(struct cody_options *options, enum cody_option option, const char *flag,
                        const char *text, unsigned min, unsigned max, uint64_t unit,
                        struct cody_error *error)
{
    unsigned number;

    if (!cli_number(flag, text, min, max, &number, error))
        return false;
    cody_options_set_number(options, option, number * unit);
    return true;
}

bool cli_options_job_timeout(struct cody_options *options, const char *text,
                             struct cody_error *error)
{
    return cli_options_number(options, CODY_OPTION_JOB_TIMEOUT, "--job-timeout", text, 1,
                              MAX_JOB_TIMEOUT_S, 1, error);
}

enum cli_status cli_options_check(const struct cody_options *options, struct cody_error *error)
{
    struct cody_failure failure;

    return cli_done(cody_options_check(options, &failure), &failure, error) ? CLI_DONE : CLI_USAGE;
}

bool cli_done(bool done, const struct cody_failure *failure, struct cody_error *error)
{
    return done || cody_fail(error, "%s", failure->text);
}

bool cli_save(const struct cody_pack *pack, enum cody_file_kind kind, const char *path,
              struct cody_error *error)
{
    struct cody_failure failure;

    return cli_done(cody_pack_save(pack, kind, path, &failure), &failure, error);
}
