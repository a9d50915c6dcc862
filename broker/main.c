/* cody-broker: reads the command line of `cody broker`, whose help is cody's. */
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/output.h"
#include "broker/options.h"
#include "broker/server.h"

#define DEFAULT_LEASE_MS (7ull * 86400 * 1000)

enum status {
    DONE,
    FAILED,
    USAGE
};

struct command {
    const char *name;
    const char *letters, *required; /* of the options that it takes */
    enum {
        NO_OPERAND,
        MODEL,
        VERSION
    } operand;
    bool needs_key;
    cody_broker_command *run;
};

static bool serve(struct cody_broker_line *line, struct cody_error *error)
{
    if (line->listen.host[0])
        line->config.listen = line->listen;
    return cody_broker_serve(&line->config, &line->store, error);
}

static const struct command commands[] = {
    {"serve", "cl", "", NO_OPERAND, true, serve},
    {"allow", "camn", "", NO_OPERAND, true, cody_broker_command_allow},
    {"publish", "cnvbCrLSDGwsOfpTXo", "nbCo", MODEL, true, cody_broker_command_publish},
    {"withdraw", "cadmvu", "", VERSION, false, cody_broker_command_withdraw},
    {"lease", "cvrL", "", VERSION, false, cody_broker_command_lease},
    {"list", "cdvj", "", VERSION, false, cody_broker_command_list},
};

static const struct option options[] = {
    {"allow-simulated", no_argument, NULL, 'S'},
    {"anchor", required_argument, NULL, 'a'},
    {"broker", required_argument, NULL, 'b'},
    {"cloud-root", required_argument, NULL, 'C'},
    {"config", required_argument, NULL, 'c'},
    {"data-owner", required_argument, NULL, 'D'},
    {"device", required_argument, NULL, 'd'},
    {"fix", required_argument, NULL, 'f'},
    {"give", required_argument, NULL, 'G'},
    {"json", no_argument, NULL, 'j'},
    {"lease", required_argument, NULL, 'L'},
    {"listen", required_argument, NULL, 'l'},
    {"measurement", required_argument, NULL, 'm'},
    {"name", required_argument, NULL, 'n'},
    {"output", required_argument, NULL, 'O'},
    {"precision", required_argument, NULL, 'p'},
    {"context", required_argument, NULL, 'X'},
    {"runs", required_argument, NULL, 'r'},
    {"shape", required_argument, NULL, 's'},
    {"target", required_argument, NULL, 'T'},
    {"undo", no_argument, NULL, 'u'},
    {"version", required_argument, NULL, 'v'},
    {"weights", required_argument, NULL, 'w'},
    {0},
};

static bool refuse_option(int letter, const char *fault, struct cody_error *error)
{
    for (const struct option *option = options; option->name; option++)
        if (option->val == letter)
            return cody_fail(error, "--%s %s", option->name, fault);
    return cody_fail(error, "-%c %s", letter, fault);
}

static bool parse_options(const struct command *command, int argc, char **argv,
                          struct cody_broker_line *line, struct cody_error *error)
{
    bool seen[UINT8_MAX + 1] = {0};

    for (int letter; (letter = getopt_long(argc, argv, ":o:", options, NULL)) != -1;) {
        if (letter == ':' || letter == '?')
            return cody_fail(error, letter == ':' ? "%s needs a value" : "unknown option %s",
                             argv[optind - 1]);
        if (!strchr(command->letters, letter))
            return refuse_option(letter, "is not an option of this command", error);
        if (seen[letter] && strchr("clnvCrLwpTo", letter))
            return refuse_option(letter, "is given twice", error);
        seen[letter] = true;
        if (!cody_broker_take_option(line, letter, optarg, error))
            return false;
    }
    for (const char *letter = command->required; *letter; letter++)
        if (!seen[(uint8_t)*letter])
            return refuse_option(*letter, "is missing", error);
    return true;
}

static const char *conflict(const struct command *command, const struct cody_broker_line *line)
{
    bool has_ids = line->anchors.size || line->measurements.size;

    if (command->operand == MODEL && !line->operand)
        return "give one model or plan";
    if (command->run == cody_broker_command_allow && !has_ids)
        return "give an --anchor, a --measurement or both";
    if (command->run == cody_broker_command_withdraw && !line->name == !has_ids)
        return "name a model, or else a --device, an --anchor or a --measurement";
    if (command->run == cody_broker_command_lease && (!line->name || !line->has_lease))
        return "name a model, and give --runs, --lease or both";
    if (command->run == cody_broker_command_list && line->anchors.size > sizeof(struct cody_id))
        return "--device is given twice";
    return line->version && !line->name ? "--version goes with a model's name" : NULL;
}

static bool parse(const struct command *command, int argc, char **argv,
                  struct cody_broker_line *line, struct cody_error *error)
{
    if (!parse_options(command, argc, argv, line, error))
        return false;
    char *operand = optind < argc && command->operand != NO_OPERAND ? argv[optind++] : NULL;

    line->operand = operand;
    if (optind < argc)
        return cody_fail(error, "unexpected argument %s", argv[optind]);
    if (operand && command->operand == VERSION && !cody_broker_take_version(line, operand, error))
        return false;
    const char *fault = conflict(command, line);

    return !fault || cody_fail(error, "%s", fault);
}

static bool carry_out(const struct command *command, struct cody_broker_line *line,
                      struct cody_error *error)
{
    if (line->output)
        cody_outputs_guard();
    return cody_config_load_broker(line->config_path, &line->config, error) &&
           cody_broker_store_open(&line->store, &line->config, command->needs_key, error) &&
           (cody_is_postgres(line->config.database) ||
            cody_outputs_spare(line->config.database, error)) &&
           command->run(line, error) &&
           (!fflush(stdout) || errno == EPIPE ||
            cody_fail(error, "cannot write to standard output: %s", strerror(errno)));
}

static enum status run(const struct command *command, int argc, char **argv,
                       struct cody_error *error)
{
    struct cody_broker_line line = {.lease.length_ms = DEFAULT_LEASE_MS};
    enum status status = USAGE;

    if (parse(command, argc, argv, &line, error))
        status = carry_out(command, &line, error) ? DONE : FAILED;
    cody_broker_store_close(&line.store);
    cody_config_free(&line.config);
    cody_compile_options_free(&line.compile);
    cody_buffer_free(&line.anchors);
    cody_buffer_free(&line.measurements);
    cody_buffer_free(&line.data_owners);
    return status;
}

/* The first argument is "broker". */
int main(int argc, char **argv)
{
    struct cody_error error = {"say what to do"};
    enum status status = USAGE;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (argc > 2)
        cody_error_set(&error, "unknown broker command %s", argv[2]);
    for (size_t i = 0; argc > 2 && i < CODY_COUNT(commands); i++)
        if (!strcmp(argv[2], commands[i].name))
            status = run(&commands[i], argc - 2, argv + 2, &error);
    if (status != DONE)
        fprintf(stderr, "cody: %s%s\n", error.text,
                status == USAGE ? "; see `cody broker --help`" : "");
    return status;
}
