#include "cli/capture/cases.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/output.h"
#include "base/signals.h"
#include "cli/cli.h"
#include "workload/files/npy.h"
#include "workload/opencl/journal.h"

#define POLL_US 10000
#define GRACE_S 5.0 /* for a program to end once it is told to */

static char *substitute(const char *word, const char *text)
{
    struct cody_buffer result = {0};

    for (const char *mark; (mark = strstr(word, CLI_CASE_MARK));
         word = mark + strlen(CLI_CASE_MARK))
        cody_buffer_printf(&result, "%.*s%s", (int)(mark - word), word, text);
    cody_buffer_add(&result, word, strlen(word));
    return (char *)result.data;
}

bool cli_case_spare(char *const *program, const char *text, struct cody_error *error)
{
    bool ok = cody_outputs_spare(text, error);

    for (; ok && *program; program++) {
        char *word = substitute(*program, text);
        const char *equals = strchr(word, '=');

        ok = cody_outputs_spare(word, error) && (!equals || cody_outputs_spare(equals + 1, error));
        free(word);
    }
    return ok;
}

static bool spawn(char *const *program, const char *text, pid_t *child, struct cody_error *error)
{
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    size_t count = 0;

    while (program[count])
        count++;
    char **words = cody_alloc(count + 1, sizeof(*words));

    for (size_t i = 0; i < count; i++)
        words[i] = substitute(program[i], text);
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int cause = count ? posix_spawnp(child, words[0], NULL, &attributes, words, environ) : ENOENT;

    if (cause)
        cody_error_set(error, "cannot start %s: %s", count ? words[0] : "", strerror(cause));
    posix_spawnattr_destroy(&attributes);
    for (size_t i = 0; i < count; i++)
        free(words[i]);
    free(words);
    return !cause;
}

static bool wait_for(pid_t child, struct cody_error *error)
{
    double told = 0;
    pid_t ended;
    int status;

    while (!(ended = waitpid(child, &status, WNOHANG))) {
        if (told == 0 && cody_signalled(NULL)) {
            kill(child, SIGTERM);
            told = cody_seconds();
        } else if (told != 0 && cody_seconds() - told > GRACE_S) {
            kill(child, SIGKILL);
        }
        usleep(POLL_US);
    }
    if (ended < 0)
        return cody_fail(error, "cannot wait for the program: %s", strerror(errno));
    if (cody_signalled(NULL))
        return cody_fail(error, "interrupted");
    if (WIFSIGNALED(status))
        return cody_fail(error, "the program was ended by a signal: %s",
                         strsignal(WTERMSIG(status)));
    return !WEXITSTATUS(status) ||
           cody_fail(error, "the program failed with status %d", WEXITSTATUS(status));
}

/* Once it is mapped a journal needs no name, and without one it cannot be left behind. */
static bool take_journal(const char *path, struct cody_mapped_file *journal,
                         struct cody_error *error)
{
    struct stat status;
    /* A process that only asked about the device has written nothing past the magic. */
    bool ok = (!stat(path, &status) && status.st_size == CODY_CL_JOURNAL_MAGIC_SIZE) ||
              (journal->size ? cody_fail(error, "the program used OpenCL from several processes, "
                                                "and a plan is one's commands")
                             : cody_mapped_file_open(journal, path, error));

    unlink(path);
    return ok;
}

static bool find_journal(const char *folder, struct cody_mapped_file *journal,
                         struct cody_error *error)
{
    DIR *entries = opendir(folder);
    bool ok = true;

    if (!entries)
        return cody_fail(error, "cannot read %s: %s", folder, strerror(errno));
    for (const struct dirent *entry; ok && (entry = readdir(entries));) {
        char *path = cody_format("%s/%s", folder, entry->d_name);

        ok = entry->d_name[0] == '.' || take_journal(path, journal, error);
        free(path);
    }
    closedir(entries);
    return ok && (journal->size || cody_fail(error, "the program did not use OpenCL"));
}

/* A case need not be a file, nor a file a tensor, so nothing here is a failure. */
static void read_file(struct cody_capture_run *run, struct cli_case_files *files)
{
    struct cody_mapped_file *file = &files->file;
    struct cody_error ignored;
    struct stat status;

    if (stat(run->text, &status) || !S_ISREG(status.st_mode) ||
        !cody_mapped_file_open(file, run->text, &ignored))
        return;
    if (!cody_is_npy(file->data, file->size) ||
        !cody_npy_decode(file->data, file->size, &run->file, &files->rearranged, &ignored))
        run->file = (struct cody_tensor){CODY_TYPE_UINT8, {1, {(int64_t)file->size}}, file->data};
}

bool cli_cases_run(struct cli_cases *cases, char *const *program, const char *folder,
                   struct cody_error *error)
{
    cases->files = cody_alloc(cases->count, sizeof(*cases->files));
    if (setenv("CODY_JOURNAL", folder, 1))
        return cody_fail(error, "cannot set $CODY_JOURNAL: %s", strerror(errno));
    /* If it is ignored, as a parent may have left it, no child has a status. */
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < cases->count; i++) {
        struct cody_capture_run *run = &cases->runs[i];
        struct cody_mapped_file *journal = &cases->files[i].journal;
        pid_t child;

        cli_progress("Running case %s", run->text);
        if (!spawn(program, run->text, &child, error))
            return false;
        if (!wait_for(child, error) || !find_journal(folder, journal, error) ||
            !cody_cl_journal_read(&run->trace, journal->data, journal->size, error))
            return cody_fail_within(error, "case %s", run->text);
    }
    for (size_t i = 0; i < cases->count; i++)
        read_file(&cases->runs[i], &cases->files[i]);
    return true;
}

void cli_cases_free(struct cli_cases *cases)
{
    for (size_t i = 0; cases->files && i < cases->count; i++) {
        cody_cl_trace_free(&cases->runs[i].trace);
        cody_mapped_file_close(&cases->files[i].journal);
        cody_mapped_file_close(&cases->files[i].file);
        cody_buffer_free(&cases->files[i].rearranged);
    }
    free(cases->files);
    free(cases->runs);
}
