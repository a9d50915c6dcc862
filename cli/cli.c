#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "workload/options.h"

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
    uint64_t value;

    if (!cody_count_parse(option, text, min, max, &value, error))
        return false;
    *number = (unsigned)value;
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
