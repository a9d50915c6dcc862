#include "opencl/library.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/report.h"

static struct cody_context *library;
static atomic_bool exiting;
static bool forked;

/* NULL if it is empty, too. */
static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

static bool take_number(struct cody_options *options, enum cody_option option, const char *name,
                        struct cody_failure *failure)
{
    const char *text = variable(name);
    char *end;

    if (!text)
        return true;
    errno = 0;
    cody_options_set_number(options, option, strtoull(text, &end, 10));
    if (*text >= '0' && *text <= '9' && !*end && !errno && cody_options_check(options, NULL))
        return true;
    snprintf(failure->text, sizeof(failure->text),
             "$%s is not a whole number in its range: see `cody exec --help`", name);
    return false;
}

static void take_journal(struct cody_options *options)
{
    const char *folder = variable("CODY_JOURNAL");
    char path[PATH_MAX + sizeof("/4294967295.journal")]; /* so one that is cut does not open */

    if (!folder)
        return;
    snprintf(path, sizeof(path), "%s/%d.journal", folder, (int)getpid());
    cody_options_set_text(options, CODY_OPTION_JOURNAL, path);
}

static bool take_environment(struct cody_options *options, struct cody_failure *failure)
{
    if (!take_number(options, CODY_OPTION_JOB_TIMEOUT, "CODY_JOB_TIMEOUT", failure) ||
        !take_number(options, CODY_OPTION_CLOUD_TIMEOUT, "CODY_CLOUD_TIMEOUT", failure))
        return false;
    cody_options_set_text(options, CODY_OPTION_GPU, variable("CODY_GPU"));
    cody_options_set_text(options, CODY_OPTION_CLOUD, variable("CODY_CLOUD"));
    take_journal(options);
    return true;
}

/* That the GPU is simulated is in the driver's version, so a program that only probes is quiet. */
static void on_event(void *user, enum cody_event kind, const char *line)
{
    (void)user;
    if (kind == CODY_EVENT_NOTICE)
        fprintf(stderr, "cody: note: %s\n", line);
    else if (kind == CODY_EVENT_PROGRESS && isatty(STDERR_FILENO))
        fprintf(stderr, "cody: %s\n", line);
}

/* Another thread's recording would hold up the exit. */
static bool on_poll(void *user)
{
    (void)user;
    return exiting;
}

static void open_library(void)
{
    struct cody_options *options = cody_options_new();
    struct cody_failure failure;

    cody_options_set_number(options, CODY_OPTION_KEEP_GPU, 1);
    cody_options_set_number(options, CODY_OPTION_FLAG_WORDING, 1);
    cody_options_on_event(options, on_event, NULL);
    cody_options_on_poll(options, on_poll, NULL);
    if (!take_environment(options, &failure) || !(library = cody_context_open(options, &failure)))
        icd_report(NULL, failure.text);
    cody_options_free(options);
}

struct cody_context *icd_library(void)
{
    if (forked)
        icd_report(NULL, "a child of fork() cannot use its parent's OpenCL device: exec first");
    else if (!library && !exiting)
        open_library();
    return library;
}

/* The GPU and the journal stay the parent's, so the child's exit must not close them. */
static void on_fork(void)
{
    icd_lock_reset();
    if (!library)
        return;
    icd_objects_abandon();
    library = NULL;
    forked = true;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, on_fork);
}

/* A destructor runs after the program's atexit handlers, which may still use OpenCL. */
__attribute__((destructor)) static void close_library(void)
{
    exiting = true;
    ICD_LOCKED;

    if (!locked) /* a signal's handler exits from within the library */
        return;
    icd_objects_abandon();
    cody_context_close(library);
    library = NULL;
}
