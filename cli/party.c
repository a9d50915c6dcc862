#include "cli/party.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/output.h"
#include "base/paths.h"
#include "client/seal/bundle.h"
#include "client/seal/key_file.h"
#include "proto/net/evidence.h"
#include "proto/net/x509.h"

#define HEX_SIZE (2 * CODY_DIGEST_SIZE + 1)

static const struct option options[] = {
    {"anchor", required_argument, NULL, 'a'},
    {"answers", required_argument, NULL, 'A'},
    {"broker", required_argument, NULL, 'b'},
    {"challenge", required_argument, NULL, 'c'},
    {"cloud", required_argument, NULL, 'L'},
    {"cloud-root", required_argument, NULL, 'C'},
    {"daemon", required_argument, NULL, 'D'},
    {"data-owner", required_argument, NULL, 'd'},
    {"device", required_argument, NULL, 'v'},
    {"epoch", required_argument, NULL, 'e'},
    {"give", required_argument, NULL, 'G'},
    {"gpu", required_argument, NULL, 'g'},
    {"key", required_argument, NULL, 'k'},
    {"manifest", required_argument, NULL, 'm'},
    {"measurement", required_argument, NULL, 'M'},
    {"offline", no_argument, NULL, 'f'},
    {"output", required_argument, NULL, 'o'},
    {"release", required_argument, NULL, 'R'},
    {"report", required_argument, NULL, 'r'},
    {"resume", required_argument, NULL, 'u'},
    {"shape", required_argument, NULL, 's'},
    {"share-with", required_argument, NULL, 'W'},
    {"allow-simulated", no_argument, NULL, 'S'},
    {"target", required_argument, NULL, 'T'},
    {"tee", no_argument, NULL, 't'},
    {"weights", required_argument, NULL, 'w'},
    {"json", no_argument, NULL, 'j'},
    CLI_TENSOR_OPTIONS,
    CLI_PROMPT_OPTIONS,
    {0},
};

static const char *name_of(int letter)
{
    const struct option *option = options;

    while (option->val != letter)
        option++;
    return option->name;
}

const char *cli_given_value(const struct cli_given *given, int letter, size_t *after)
{
    size_t first = 0, *at = after ? after : &first;

    while (*at < given->count)
        if (given->values[(*at)++].letter == letter)
            return given->values[*at - 1].text;
    return NULL;
}

bool cli_given_epoch(const struct cli_given *given, uint32_t *epoch, struct cody_error *error)
{
    const char *text = cli_given_value(given, 'e', NULL);

    *epoch = 0;
    return !text || cli_number("--epoch", text, 0, UINT32_MAX - 1, epoch, error);
}

bool cli_given_ids(const struct cli_given *given, int letter, size_t most, struct cody_buffer *ids,
                   struct cody_error *error)
{
    const char *text;
    struct cody_id id;

    for (size_t at = 0; (text = cli_given_value(given, letter, &at));) {
        if (!cody_id_read(text, &id, error))
            return cody_fail_within(error, "--%s", name_of(letter));
        if (cody_ids_find(cody_ids_of(ids), &id) < cody_ids_of(ids).count)
            continue;
        if (cody_ids_of(ids).count == most)
            return cody_fail(error, "--%s can be given %zu times", name_of(letter), most);
        cody_buffer_add(ids, &id, sizeof(id));
    }
    return true;
}

bool cli_given_release(struct cli_given *given, const struct cody_report *report,
                       struct cody_expectation expected, struct cody_error *error)
{
    const struct cody_id *party = &given->party.signer.id;
    struct cody_buffer anchors = {0}, measurements = {0}, sharing = {0};
    bool ok = cli_given_epoch(given, &expected.epoch, error) &&
              cli_given_ids(given, 'a', CODY_MANIFEST_MAX_IDS, &anchors, error) &&
              cli_given_ids(given, 'M', CODY_MANIFEST_MAX_IDS, &measurements, error) &&
              cli_given_ids(given, 'W', CODY_MAX_DATA_OWNERS, &sharing, error);

    if (ok && (!anchors.size != !measurements.size ||
               (!anchors.size && cody_manifest_is_data_owner(&given->manifest, party) &&
                !cody_manifest_is_model_owner(&given->manifest, party))))
        ok = cody_fail(error, "give your own --anchor and --measurement: the manifest's are only "
                              "the model owner's word");
    expected.policy = (struct cody_policy){cody_ids_of(&anchors), cody_ids_of(&measurements)};
    expected.sharing = cody_ids_of(&sharing);
    ok = ok && cody_release_make(&given->party, &given->manifest, report, &expected, &given->output,
                                 error);
    cody_buffer_free(&anchors);
    cody_buffer_free(&measurements);
    cody_buffer_free(&sharing);
    return ok;
}

void cli_id_print(const char *name, const struct cody_id *id)
{
    char hex[HEX_SIZE];

    printf("%s%s%s\n", name, *name ? " " : "", cody_hex(id->bytes, sizeof(*id), hex));
}

bool cli_report_read(const char *path, struct cody_report *report, struct cody_error *error)
{
    struct cody_buffer file = {0};

    if (!cody_file_read(path, CODY_MAX_REPORT_SIZE, &file, error))
        return false;
    const char *wrong = cody_report_open(&cody_primitives.checking, file.data, file.size, report);

    cody_buffer_free(&file);
    return !wrong || cody_fail(error, "%s: the report is refused: %s", path, wrong);
}

static bool take_option(const struct cli_verb *verb, struct cli_given *given, int option,
                        struct cody_error *error)
{
    int letter = cli_is_prompt_option(option) ? 'P' : option >= CLI_OPTION_INPUT ? 'I' : option;

    if (!strchr(verb->required, letter) && !strchr(verb->optional, letter))
        return cody_fail(error, "--%s is not an option of this command", name_of(option));
    if (letter == 'I')
        return cli_tensors_option(&given->tensors, option, optarg, error) == CLI_DONE;
    if (letter == 'P')
        return cli_prompt_option(&given->prompt, option, optarg, error);
    if (letter == 's' || letter == 'T')
        return cli_model_option(&given->model, letter == 's' ? CLI_OPTION_SHAPE : CLI_OPTION_TARGET,
                                optarg, error) == CLI_DONE;
    if (cli_given_value(given, letter, NULL) && !strchr(verb->repeated, letter))
        return cody_fail(error, "--%s is given twice", name_of(letter));
    given->values = cody_resize(given->values, given->count + 1, sizeof(*given->values));
    given->values[given->count++] = (struct cli_value){letter, optarg ? optarg : ""};
    return true;
}

static bool parse(const struct cli_verb *verb, int argc, char **argv, struct cli_given *given,
                  struct cody_error *error)
{
    for (int option; (option = cli_option(argc, argv, "o:", options, error)) != -1;)
        if (option == '?' || !take_option(verb, given, option, error))
            return false;
    for (const char *letter = verb->required; *letter; letter++)
        if (!cli_given_value(given, *letter, NULL))
            return cody_fail(error, "--%s is missing", name_of(*letter));
    given->files = argv + optind;
    if (verb->file && optind != argc - 1)
        return cody_fail(error, "give one %s", verb->file);
    return verb->file || optind == argc || cody_fail(error, "%s is not an option", argv[optind]);
}

/* A data owner who names no key has one in the home. Opening outputs never makes it. */
static bool read_home_key(bool may_make, struct cody_party *party, struct cody_error *error)
{
    char *path = cody_home_path("data.key", error);
    bool ok = path &&
              (!access(path, F_OK) ||
               (may_make ? cody_key_file_create(path, &party->signer.id, error)
                         : cody_fail(error, "--key is missing, and there is no %s", path))) &&
              cody_key_file_read(path, party, error);

    free(path);
    return ok;
}

static bool read_key(const struct cli_verb *verb, struct cli_given *given, struct cody_error *error)
{
    const char *path = cli_given_value(given, 'k', NULL);

    if (path)
        return cody_key_file_read(path, &given->party, error);
    return !strchr(verb->optional, 'k') || read_home_key(verb->name, &given->party, error);
}

static bool carry_out(const struct cli_verb *verb, struct cli_given *given,
                      struct cody_error *error)
{
    const char *to = cli_given_value(given, 'o', NULL);
    const char *manifest = cli_given_value(given, 'm', NULL);

    if (!cody_output_claim(to, 0, error) || !read_key(verb, given, error) ||
        (manifest &&
         !cody_manifest_read(manifest, &given->manifest_bytes, &given->manifest, error)))
        return false;
    return verb->run(given, error) &&
           (!given->output.size || cody_file_write(to, given->output.data, given->output.size,
                                                   verb->secret ? 0600 : 0666, error));
}

enum cli_status cli_verbs_run(const struct cli_verb *verbs, size_t count, int argc, char **argv,
                              struct cody_error *error)
{
    const struct cli_verb *verb = verbs;
    struct cli_given given = {0};
    enum cli_status status = CLI_USAGE;

    if (verbs->name) {
        if (argc-- < 2)
            return cli_usage(error, "say what to do");
        argv++;
        while (verb < verbs + count && strcmp(verb->name, argv[0]) != 0)
            verb++;
        if (verb == verbs + count)
            return cli_usage(error, "%s is not something that this command does", argv[0]);
    }
    if (parse(verb, argc, argv, &given, error))
        status = carry_out(verb, &given, error) ? CLI_DONE : CLI_FAILED;
    free(given.values);
    cli_model_options_free(&given.model);
    cli_tensors_free(&given.tensors);
    cli_prompt_free(&given.prompt);
    cody_buffer_free(&given.manifest_bytes);
    cody_buffer_wipe(&given.output);
    CODY_WIPE(given.party);
    return status;
}
