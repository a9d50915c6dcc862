/* cody keys: the model keys that a trusted client keeps, and forgetting them. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/digest.h"
#include "cli/cli.h"
#include "cli/listing.h"
#include "client/relay/lease.h"

struct arguments {
    const char *daemon, *gpu, *which;
    bool forget, all, json;
};

struct label {
    char text[CLI_DIGEST_TEXT_SIZE + 16];
};

/* NAME:VERSION, or for a provisioned key its manifest's digest. */
static struct label label_of(const struct cody_kept_key *key)
{
    struct label label;

    if (key->name[0])
        snprintf(label.text, sizeof(label.text), "%s:%u", key->name, key->version);
    else
        cody_hex(key->manifest.bytes, sizeof(key->manifest), label.text);
    return label;
}

static void print_key(const struct cody_kept_key *key)
{
    const struct cody_lease_status *status = &key->status;
    uint64_t minutes = status->left_ms / 60000;

    printf("%s ", label_of(key).text);
    if (status->runs)
        printf(" %" PRIu64 " of %" PRIu64 " runs left", status->runs_left, status->runs);
    if (status->length_ms)
        printf("%s %" PRIu64 "d %02u:%02u:%02u left", status->runs ? "," : "", minutes / 1440,
               (unsigned)(minutes / 60 % 24), (unsigned)(minutes % 60),
               (unsigned)(status->left_ms / 1000 % 60));
    if (!status->runs && !status->length_ms)
        printf(key->name[0] ? " for ever" : " provisioned");
    puts(key->usable ? "" : ", for another build of the trusted client");
}

static cJSON *left_json(uint64_t limit, uint64_t left)
{
    return limit ? cJSON_CreateNumber((double)left) : cJSON_CreateNull();
}

static bool print_json(const struct cody_kept_key *keys, size_t count, struct cody_error *error)
{
    cJSON *all = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(all, "keys");

    for (const struct cody_kept_key *key = keys; key < keys + count; key++) {
        const struct cody_lease_status *status = &key->status;
        cJSON *item = cJSON_CreateObject();

        if (key->name[0]) {
            cli_json_text(item, "name", key->name);
            cJSON_AddNumberToObject(item, "version", key->version);
        }
        cli_json_digest(item, "manifest", key->manifest.bytes);
        cJSON_AddItemToObject(item, "runs_left", left_json(status->runs, status->runs_left));
        cJSON_AddItemToObject(item, "seconds_left",
                              left_json(status->length_ms, status->left_ms / 1000));
        cJSON_AddBoolToObject(item, "usable", key->usable);
        cJSON_AddItemToArray(list, item);
    }
    return cli_json_print(all, error);
}

static bool is_meant(const struct cody_kept_key *key, const char *which)
{
    char digest[CLI_DIGEST_TEXT_SIZE];

    return (key->name[0] && !strcmp(which, key->name)) || !strcmp(which, label_of(key).text) ||
           !strcasecmp(which, cody_hex(key->manifest.bytes, sizeof(key->manifest), digest));
}

static bool forget(struct cody_tee *tee, const struct cody_kept_key *keys, size_t count,
                   const char *which, struct cody_error *error)
{
    bool found = false;

    for (size_t i = 0; i < count; i++) {
        if (!is_meant(&keys[i], which))
            continue;
        if (!cody_tee_send(tee, CODY_CALL_FORGET, &keys[i].manifest, sizeof(keys[i].manifest), NULL,
                           error))
            return false;
        printf("forgot %s\n", label_of(&keys[i]).text);
        found = true;
    }
    return found ||
           cody_fail(error, "this device has no key for %s: `cody keys` lists them", which);
}

static bool carry_out(struct cody_tee *tee, const struct arguments *given, struct cody_error *error)
{
    struct cody_buffer all = {0};

    if (given->all)
        return cody_tee_send(tee, CODY_CALL_FORGET, NULL, 0, NULL, error);
    bool done = cody_tee_keys(tee, &all, error);
    const struct cody_kept_key *keys = (const struct cody_kept_key *)all.data;
    size_t count = all.size / sizeof(*keys);

    if (done && given->which)
        done = forget(tee, keys, count, given->which, error);
    else if (done && given->json)
        done = print_json(keys, count, error);
    else
        for (size_t i = 0; done && i < count; i++)
            print_key(&keys[i]);
    cody_buffer_free(&all);
    return done;
}

static enum cli_status parse(int argc, char **argv, struct arguments *given,
                             struct cody_error *error)
{
    static const struct option options[] = {
        {"tee", no_argument, NULL, 't'},       {"daemon", required_argument, NULL, 'd'},
        {"gpu", required_argument, NULL, 'g'}, {"all", no_argument, NULL, 'a'},
        {"json", no_argument, NULL, 'j'},      {0},
    };

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;) {
        if (option == '?')
            return CLI_USAGE;
        given->daemon = option == 'd' ? optarg : given->daemon;
        given->gpu = option == 'g' ? optarg : given->gpu;
        given->all |= option == 'a';
        given->json |= option == 'j';
    }
    given->forget = optind < argc && !strcmp(argv[optind], "forget");
    optind += given->forget || (optind < argc && !strcmp(argv[optind], "list"));
    if (given->forget && optind < argc)
        given->which = argv[optind++];
    if (optind < argc)
        return cli_usage(error, "unexpected argument %s", argv[optind]);
    if (given->forget ? !given->which == !given->all || given->json : given->all)
        return cli_usage(error, "forget takes a key's name or --all, and list takes --json");
    return CLI_DONE;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct arguments given = {0};

    if (parse(argc, argv, &given, error))
        return CLI_USAGE;
    struct cody_tee *tee = cody_tee_open(given.daemon, given.gpu, error);
    bool done = tee && carry_out(tee, &given, error);

    cody_tee_close(tee);
    return done ? CLI_DONE : CLI_FAILED;
}

static const struct cli_command command = {
    .name = "keys",
    .summary = "list or forget the model keys that this device's trusted client keeps",
    .usage = "[COMMAND] [--tee] [--daemon SOCKET]\n\n"
             "  list [--json]        each key, with what is left of its lease; the default\n"
             "  forget NAME[:VERSION] | MANIFEST | --all\n"
             "                       erases it; a bundle's next run asks its broker again\n\n"
             "They are OP-TEE's, or with --daemon gpushimd's. MANIFEST is a digest as listed.\n",
    .run = run,
};
CLI_REGISTER(command);
