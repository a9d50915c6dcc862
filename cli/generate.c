/* cody generate: a language model answers a prompt, or holds a conversation. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/output.h"
#include "base/signals.h"
#include "cli/prompt.h"
#include "cli/session.h"
#include "client/seal/bundle.h"

struct arguments {
    struct cli_session request;
    struct cli_prompt prompt;
    const char *model, *sealed, *output;
    bool json;
};

static const struct option options[] = {
    CLI_PROMPT_OPTIONS,
    {"json", no_argument, NULL, 'j'},
    {"context", required_argument, NULL, CLI_OPTION_CONTEXT},
    {"input", required_argument, NULL, 'i'},
    {"output", required_argument, NULL, 'o'},
    {"weights", required_argument, NULL, 'w'},
    {"cloud", required_argument, NULL, 'c'},
    {"broker", required_argument, NULL, 'b'},
    {"fresh", no_argument, NULL, 'f'},
    {"gpu", required_argument, NULL, 'g'},
    {"allow-simulated", no_argument, NULL, 'a'},
    {"max-memory", required_argument, NULL, 'm'},
    {"job-timeout", required_argument, NULL, 't'},
    {"daemon", required_argument, NULL, 'd'},
    {"tee", no_argument, NULL, CLI_OPTION_TEE},
    {0},
};

/* Once the value has been found good. */
static void pass_on(struct cody_options *to, enum cody_option option, const char *value)
{
    if (option == CODY_OPTION_RAW)
        cody_options_set_number(to, option, 1);
    else if (option == CODY_OPTION_TOKENS || option == CODY_OPTION_TOP_K ||
             option == CODY_OPTION_SEED)
        cody_options_set_number(to, option, strtoull(value, NULL, 10));
    else
        cody_options_set_text(to, option, value);
}

static bool take_option(struct arguments *arguments, int option, struct cody_error *error)
{
    if (option == 'j')
        return (arguments->json = true);
    if (option == 'i' || option == 'o')
        return (*(option == 'i' ? &arguments->sealed : &arguments->output) = optarg) != NULL;
    if (!cli_is_prompt_option(option))
        return option != '?' && cli_session_option(&arguments->request, option, optarg, error);
    if (!cli_prompt_option(&arguments->prompt, option, optarg, error))
        return false;
    if (option >= CLI_OPTION_RAW)
        pass_on(arguments->request.options, CODY_OPTION_RAW + option - CLI_OPTION_RAW, optarg);
    return true;
}

static enum cli_status parse(struct arguments *arguments, int argc, char **argv,
                             struct cody_error *error)
{
    for (int option; (option = cli_option(argc, argv, "o:", options, error)) != -1;)
        if (!take_option(arguments, option, error))
            return CLI_USAGE;
    if (argc - optind != 1)
        return cli_usage(error, "give one GGUF file, plan or bundle, and any text with --prompt");
    arguments->model = argv[optind];
    bool is_bundle = cody_path_is_bundle(arguments->model);

    arguments->request.sealed.in_tee |= is_bundle;
    if (!arguments->sealed != !arguments->output)
        return cli_usage(error, "--input and -o go together, for a sealed prompt and its answer");
    if (arguments->sealed && (arguments->prompt.has_options || arguments->json))
        return cli_usage(error, "a sealed prompt has its own text and options");
    if (arguments->sealed && !is_bundle)
        return cli_usage(error, "a sealed prompt goes with a bundle");
    return cli_session_place(&arguments->request, error);
}

static bool stream(struct cody_session *session, struct cli_answer *answer, bool prints,
                   struct cody_error *error)
{
    struct cody_failure failure;

    while (!answer->end) {
        const struct cody_token_info *token = cody_session_next(session, &failure);

        if (!cli_done(token, &failure, error))
            return false;
        answer->end = (enum cody_answer_end)token->end;
        cody_buffer_add(&answer->text, token->text, token->size);
        if (prints)
            cli_answer_print(token->text, token->size);
        if (!cli_answer_flush(error))
            return false;
        if (ferror(stdout)) /* whoever reads it has had enough */
            answer->end = CODY_ANSWER_AT_LIMIT;
    }
    return true;
}

static bool respond(struct cody_session *session, const char *text, bool as_json,
                    enum cody_answer_end *end, struct cody_error *error)
{
    struct cli_answer answer = {0};
    struct cody_failure failure;
    size_t before, prompted, all;

    cody_session_tokens(session, &before);
    if (!cli_done(cody_session_prompt(session, text, NULL, &failure), &failure, error))
        return false;
    cody_session_tokens(session, &prompted);
    bool done = stream(session, &answer, !as_json, error);
    const uint32_t *ids = cody_session_tokens(session, &all);

    answer.prompt_ids = ids + before;
    answer.prompt_count = prompted - before;
    answer.ids = ids + prompted;
    answer.count = all - prompted;
    if (!done && !as_json && answer.text.size)
        putchar('\n');
    done = done && cli_answer_end(&answer, as_json, error);
    *end = answer.end;
    cody_buffer_wipe(&answer.text);
    return done;
}

/* A turn that cannot be taken, as one that is too long, leaves the conversation as it was. */
static bool converse(struct cody_session *session, bool as_json, struct cody_error *error)
{
    enum cody_answer_end end = CODY_ANSWER_GOES_ON;
    char *line = NULL;
    size_t room = 0, before, after;
    bool ok = true;

    while (ok && end != CODY_ANSWER_FILLS_CONTEXT && !cody_signalled(NULL)) {
        fputs("> ", stderr);
        if (getline(&line, &room, stdin) < 0) {
            fputc('\n', stderr);
            break;
        }
        line[strcspn(line, "\r\n")] = 0;
        cody_session_tokens(session, &before);
        if (!*line || respond(session, line, as_json, &end, error))
            continue;
        cody_session_tokens(session, &after);
        if ((ok = after == before))
            cli_notice(error->text);
    }
    free(line);
    return ok;
}

static bool generate(struct arguments *arguments, struct cody_error *error)
{
    struct cli_prompt *prompt = &arguments->prompt;
    struct cody_failure failure;

    if (!arguments->sealed && !prompt->text && !prompt->path && !isatty(STDIN_FILENO))
        prompt->path = "-";
    if (!cli_prompt_read(prompt, error) || !cody_output_claim(arguments->output, 0, error))
        return false;
    struct cody_session *session =
        cody_session_open(arguments->model, arguments->request.options, &failure);
    bool done = cli_done(session, &failure, error);

    if (done && arguments->sealed)
        done = cli_done(cody_session_run_sealed(session, arguments->sealed, NULL,
                                                &arguments->output, 1, &failure),
                        &failure, error);
    else if (done && prompt->text)
        done = respond(session, prompt->text, arguments->json, &(enum cody_answer_end){0}, error);
    else if (done)
        done = converse(session, arguments->json, error);
    cody_session_close(session);
    return done;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments arguments = {.request.options = cli_options_new()};
    enum cli_status status = parse(&arguments, argc, argv, error);

    if (!status && !generate(&arguments, error))
        status = CLI_FAILED;
    cli_prompt_free(&arguments.prompt);
    cli_session_free(&arguments.request);
    return status;
}

static const struct cli_command command = {
    .name = "generate",
    .summary = "have a language model answer a prompt, or hold a conversation",
    .usage = "MODEL.gguf|PLAN|BUNDLE [--prompt TEXT] [OPTIONS]\n"
             "       cody generate BUNDLE --input PROMPT.sealed -o ANSWER.sealed\n\n"
             "Without a prompt it reads standard input, and on a terminal each line is a turn.\n"
             "The model is recorded on its first use. A bundle runs in the trusted client.\n\n"
             "  --prompt TEXT        or --prompt-file FILE\n"
             "  --raw                applies no chat template\n"
             "  --system TEXT        the system message; by default the template's\n"
             "  --tokens N           the most in one answer\n"
             "  --temperature T      by default 0, which always takes the likeliest token\n"
             "  --top-k K            samples among so many; by default 40, and 0 is all\n"
             "  --top-p P            and among that share of the odds; by default 0.95\n"
             "  --seed N             by default a random one\n"
             "  --stop TOKEN         ends an answer, as the model's own do; may be repeated\n"
             "  --json               prints prompt_ids, ids, text and end, a line for each "
             "answer\n" CLI_CONTEXT_USAGE "  --weights FILE       a GGUF file or a weights file; a "
             "plan needs it\n" CLI_RECORDING_USAGE CLI_SESSION_USAGE
             "  --daemon SOCKET      records and runs through gpushimd\n"
             "  --tee                in the trusted client\n",
    .run = run,
};
CLI_REGISTER(command);
