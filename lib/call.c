#include "lib/call.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "lib/options.h"
#include "lib/wording.h"

#define POLL_INTERVAL_S 0.01

#define SAME(name) _Static_assert((int)CODY_ERROR_##name == (int)CODY_CAUSE_##name, #name)
SAME(ARGUMENT);
SAME(FILE);
SAME(UNSUPPORTED);
SAME(CLOUD);
SAME(REFUSED);
SAME(GPU);
SAME(RUNTIME);
SAME(CHECK);
SAME(CANCELLED);
SAME(MEMORY);

const char *cody_version(void)
{
    return CODY_VERSION;
}

static struct lib_call *this_call(void)
{
    return (struct lib_call *)lib_scope_current();
}

/* A decimal comma would change how plans are read and written, and a rounding mode any result. */
static void set_own_state(struct lib_call *call)
{
    /* glibc has this locale ready, and there is nothing to free. */
    call->locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    fegetenv(&call->floating_point);
    fesetenv(FE_DFL_ENV);
}

static void set_callers_state(const struct lib_call *call)
{
    fesetenv(&call->floating_point);
    uselocale(call->locale);
}

void lib_enter(struct lib_call *call, const struct cody_options *options)
{
    *call = (struct lib_call){.options = lib_options_or_defaults(options)};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
    set_own_state(call);
    lib_scope_enter(&call->scope);
}

void lib_ran_out(struct lib_call *call)
{
    call->result = NULL;
    call->done = cody_fail_as(&call->error, CODY_CAUSE_MEMORY, "out of memory");
}

static enum cody_option word(const struct lib_call *call, struct cody_error *line)
{
    return lib_reword(line, call->options, call->path);
}

/*
 * The compiler and the readers give no cause of their own for an option that is amiss. Their line
 * then has the flag as its subject, unlike one that offers it as a way round what cody lacks.
 */
static void describe(struct lib_call *call, enum cody_cause fallback, struct cody_failure *failure)
{
    enum cody_cause cause = cody_error_cause(&call->error);
    bool flag_is_subject = strstr(call->error.text, ": --");

    failure->option = word(call, &call->error);
    if (failure->option && (!cause || cause == CODY_CAUSE_UNSUPPORTED) &&
        (!cause || flag_is_subject || failure->option == CODY_OPTION_SHAPE))
        cause = CODY_CAUSE_ARGUMENT;
    if (!failure->option)
        failure->option = call->blamed;
    failure->code = (enum cody_error_code)(cause ? cause : fallback);
    memcpy(failure->text, call->error.text, strlen(call->error.text) + 1);
}

bool lib_leave(struct lib_call *call, enum cody_cause cause, struct cody_failure *failure)
{
    if (!call->done && failure)
        describe(call, cause, failure);
    lib_scope_leave(&call->scope);
    set_callers_state(call);
    pthread_setcancelstate(call->cancel_state, NULL);
    return call->done;
}

bool lib_cancelled(void *ignored)
{
    struct lib_call *call = this_call();
    const struct lib_callbacks *callbacks = &call->options->callbacks;

    (void)ignored;
    if (call->cancelled || (call->cancel && *call->cancel))
        return true;
    if (!callbacks->cancelled || cody_seconds() - call->polled_at < POLL_INTERVAL_S)
        return false;
    set_callers_state(call);
    call->cancelled = callbacks->cancelled(callbacks->poll_user);
    set_own_state(call);
    call->polled_at = cody_seconds();
    return call->cancelled;
}

bool lib_not_cancelled(struct cody_error *error)
{
    return !lib_cancelled(NULL) || cody_fail_as(error, CODY_CAUSE_CANCELLED, "interrupted");
}

bool lib_path_given(const char *path, struct cody_error *error)
{
    return lib_given(this_call()->path = path, "path", error);
}

bool lib_blame(enum cody_option option)
{
    this_call()->blamed = option;
    return false;
}

static void tell(enum cody_event kind, struct cody_error *line)
{
    struct lib_call *call = this_call();
    const struct lib_callbacks *callbacks = &call->options->callbacks;

    if (!callbacks->event)
        return;
    word(call, line);
    set_callers_state(call);
    callbacks->event(callbacks->event_user, kind, line->text);
    set_own_state(call);
}

void lib_notice(const char *text)
{
    struct cody_error line;

    cody_error_set(&line, "%s", text);
    tell(CODY_EVENT_NOTICE, &line);
}

void lib_simulating(const char *gpu)
{
    struct cody_error line;

    cody_error_set(&line, "No supported hardware was found, so the GPU is %s, a simulation", gpu);
    tell(CODY_EVENT_SIMULATED, &line);
}

void lib_progress(const char *format, ...)
{
    struct cody_error line;
    va_list args;

    va_start(args, format);
    cody_error_vset(&line, format, args);
    va_end(args);
    tell(CODY_EVENT_PROGRESS, &line);
}

void lib_graph(const char *pass, const char *text)
{
    struct lib_call *call = this_call();
    const struct lib_callbacks *callbacks = &call->options->callbacks;

    set_callers_state(call);
    callbacks->graph(callbacks->graph_user, pass, text);
    set_own_state(call);
}
