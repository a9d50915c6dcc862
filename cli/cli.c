#include "cli/cli.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

int cli_option(int argc, char **argv, const char *letters, const struct option *options,
               struct cody_error *error)
{
    char quiet[32];

    snprintf(quiet, sizeof(quiet), ":%s", letters);
    int option = getopt_long(argc, argv, quiet, options, NULL);

    if (option == ':')
        cody_error_set(error, "%s needs a value", argv[optind - 1]);
    else if (option == '?' && optopt > ' ' && optopt < 0x7f && argv[optind - 1][1] != '-')
        cody_error_set(error, "unknown option -%c", optopt);
    else if (option == '?')
        cody_error_set(error, "unknown option %s", argv[optind - 1]);
    return option == ':' ? '?' : option;
}

enum cli_status cli_usage(struct cody_error *error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    cody_error_vset(error, format, args);
    va_end(args);
    return CLI_USAGE;
}

bool cli_sim_option(const char *text, bool *timing, struct cody_error *error)
{
    *timing = !strcasecmp(text, "timing");
    return *timing || !strcasecmp(text, "full") ||
           cody_fail(error, "--sim is full or timing, not \"%s\"", text);
}

bool cli_number(const char *option, const char *text, unsigned min, unsigned max, unsigned *number,
                struct cody_error *error)
{
    unsigned long long value = strtoull(text, NULL, 10);

    if (!text[0] || text[strspn(text, "0123456789")] || value < min || value > max)
        return cody_fail(error, "%s takes a whole number from %u to %u, not \"%s\"", option, min,
                         max, text);
    *number = (unsigned)value;
    return true;
}

/* Returns 0 or an errno value. A regular file is replaced, which takes its folder. */
static int cannot_write(const char *path)
{
    struct stat status;

    if (!path[0])
        return ENOENT;
    if (!stat(path, &status) && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : 0;
    char *copy = cody_format("%s", path);
    int cause = access(dirname(copy), W_OK | X_OK) ? errno : 0;

    free(copy);
    return cause;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;

    if (stat(a, &first) || stat(b, &second))
        return !strcmp(a, b);
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool cli_check_outputs(const char *const *paths, size_t count, size_t inputs,
                       struct cody_error *error)
{
    for (size_t i = inputs; i < count; i++) {
        int cause = paths[i] ? cannot_write(paths[i]) : 0;

        if (cause)
            return cody_fail(error, "cannot write %s: %s", paths[i], strerror(cause));
        for (size_t j = 0; paths[i] && j < i; j++)
            if (paths[j] && same_file(paths[i], paths[j]))
                return cody_fail(error, "writing %s would overwrite %s: choose another name",
                                 paths[i], paths[j]);
    }
    return true;
}

void cli_notice(const char *line)
{
    fprintf(stderr, "cody: note: %s\n", line);
}

void cli_progress(const char *format, ...)
{
    struct cody_error line;
    va_list args;

    if (!isatty(STDERR_FILENO))
        return;
    va_start(args, format);
    cody_error_vset(&line, format, args);
    va_end(args);
    fprintf(stderr, "%s\n", line.text);
}
