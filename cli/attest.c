/* cody attest: a device's reports, and the parties' challenges and releases. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/paths.h"
#include "cli/library.h"
#include "cli/party.h"
#include "client/host/describe.h"
#include "client/relay/client.h"
#include "client/seal/bundle.h"
#include "client/seal/dice.h"
#include "client/seal/key_file.h"
#include "client/seal/release.h"

#define CHALLENGE_MAGIC "CODYCHAL\1\0\0\0" /* with its version */
#define CHALLENGE_MAGIC_SIZE 12u
#define CHALLENGE_SECONDS 3600

static struct cody_tee *open_tee(const struct cli_given *given, struct cody_error *error)
{
    return cody_tee_open(cli_given_value(given, 'D', NULL), cli_given_value(given, 'g', NULL),
                         error);
}

static void print_report(const struct cody_report *report)
{
    const struct cody_claims *claims = &report->claims;
    struct cody_error gpu;

    cli_id_print("device", &report->device);
    if (!cody_id_equal(&report->maker, &report->device))
        cli_id_print("maker", &report->maker);
    cli_id_print("measurement", &report->measurement);
    printf("platform %s\n", report->platform == CODY_PLATFORM_OPTEE ? "op-tee" : "linux");
    cody_error_set(&gpu, "gpu 0x%08x in %s%s", claims->gpu.features[CODY_FEATURE_GPU_ID],
                   claims->gpu.soc, claims->gpu.simulated ? ", simulated" : "");
    puts(gpu.text);
    if (claims->purpose != CODY_PURPOSE_RELEASE)
        return;
    cli_id_print("plan", &claims->plan);
    cli_id_print("recording", &claims->recording);
    cli_id_print("manifest", &claims->manifest);
    printf("epoch %u\n", claims->epoch);
    for (uint32_t i = 0; i < claims->challenge_count; i++)
        cli_id_print("party", &claims->challenges[i].party);
}

static void print_ids(const char *name, struct cody_ids ids)
{
    for (size_t i = 0; i < ids.count; i++)
        cli_id_print(name, &ids.at[i]);
}

static void print_manifest(const struct cody_manifest *manifest)
{
    const struct cody_publication *bundle = &manifest->bundle;
    struct cody_error broker;

    if (bundle->name)
        printf("bundle %s:%u\n", bundle->name, bundle->version);
    for (uint32_t i = 0; i < bundle->broker_count; i++) {
        cody_error_set(&broker, "broker %s", bundle->brokers[i]);
        puts(broker.text);
    }
    cli_id_print("manifest", &manifest->digest);
    cli_id_print("model-owner", &manifest->owner);
    cli_id_print("plan", &manifest->plan);
    cli_id_print("cloud-root", &manifest->cloud_root);
    print_ids("anchor", manifest->policy.anchors);
    print_ids("measurement", manifest->policy.measurements);
    print_ids("data-owner", manifest->data_owners);
    if (!bundle->name)
        printf("offline %s\n", manifest->flags & CODY_MANIFEST_OFFLINE ? "yes" : "no");
    printf("simulated %s\n", manifest->flags & CODY_MANIFEST_SIMULATED ? "yes" : "no");
    for (uint32_t i = 0; i < manifest->tensor_count; i++) {
        uint8_t receiver = manifest->receivers[i];
        struct cody_buffer line = {0};

        cody_describe_binding(&line, &manifest->tensors[i]);
        if (manifest->tensors[i].role == CODY_ROLE_OUTPUT)
            cody_buffer_printf(&line, " to%s",
                               receiver == CODY_TO_SUPPLIER ? " the inputs' owner"
                               : receiver == CODY_TO_NOBODY ? " nobody"
                                                            : "");
        if (receiver < CODY_TO_SUPPLIER)
            cli_id_print((char *)line.data, &manifest->data_owners.at[receiver]);
        else
            puts((char *)line.data);
        cody_buffer_free(&line);
    }
}

static bool show(struct cli_given *given, struct cody_error *error)
{
    const char *path = given->files[0];
    char label[CODY_LABEL_SIZE] = "";
    struct cody_report report;

    cody_file_peek(path, label, sizeof(label));
    if (!memcmp(label, CODY_REPORT_LABEL, sizeof(label))) {
        if (!cli_report_read(path, &report, error))
            return false;
        print_report(&report);
        return true;
    }
    if (!cody_manifest_read(path, &given->manifest_bytes, &given->manifest, error))
        return false;
    print_manifest(&given->manifest);
    return true;
}

static bool identify(struct cli_given *given, struct cody_error *error)
{
    struct cody_tee *tee = open_tee(given, error);
    struct cody_report report;
    bool ok = tee && cody_tee_identify(tee, &report, error);

    if (ok)
        print_report(&report);
    cody_tee_close(tee);
    return ok;
}

static bool endorse(struct cli_given *given, struct cody_error *error)
{
    struct cody_id device;

    if (!cody_id_read(cli_given_value(given, 'v', NULL), &device, error))
        return false;
    cody_endorse(&given->party, &device, &given->output);
    return true;
}

static bool send_file(struct cody_tee *tee, enum cody_call_kind call, const char *path,
                      struct cody_error *error)
{
    struct cody_buffer file = {0};
    bool ok = cody_file_read(path, CODY_MAX_RELEASE_SIZE, &file, error) &&
              cody_tee_send(tee, call, file.data, file.size, NULL, error);

    cody_buffer_free(&file);
    return ok;
}

static bool install(struct cli_given *given, struct cody_error *error)
{
    struct cody_tee *tee = open_tee(given, error);
    bool ok = tee && send_file(tee, CODY_CALL_ENDORSE, given->files[0], error);

    cody_tee_close(tee);
    return ok;
}

/* A challenge is open while an empty file of this name exists. */
static char *challenge_path(const struct cody_challenge *challenge, struct cody_error *error)
{
    struct cody_id name = cody_digest_of(challenge, sizeof(*challenge));
    char *folder = cody_home_path("challenges", error), hex[2 * sizeof(name) + 1];
    char *path = folder && cody_folder_make(folder, 0700, error)
                     ? cody_format("%s/%s", folder, cody_hex(name.bytes, sizeof(name), hex))
                     : NULL;

    free(folder);
    return path;
}

static bool challenge(struct cli_given *given, struct cody_error *error)
{
    struct cody_challenge made = {.party = given->party.signer.id};

    cody_primitives.random(&made.nonce, sizeof(made.nonce));
    char *path = challenge_path(&made, error);
    bool ok = path && cody_file_write(path, "", 0, 0600, error);

    free(path);
    cody_buffer_add(&given->output, CHALLENGE_MAGIC, CHALLENGE_MAGIC_SIZE);
    cody_buffer_add(&given->output, &made, sizeof(made));
    return ok;
}

static bool read_challenge(const char *path, struct cody_buffer *all, struct cody_error *error)
{
    struct cody_buffer file = {0};

    if (!cody_file_read(path, CODY_MAX_REPORT_SIZE, &file, error))
        return false;
    bool sound = file.size == CHALLENGE_MAGIC_SIZE + sizeof(struct cody_challenge) &&
                 !memcmp(file.data, CHALLENGE_MAGIC, CHALLENGE_MAGIC_SIZE);

    if (sound)
        cody_buffer_add(all, file.data + CHALLENGE_MAGIC_SIZE, sizeof(struct cody_challenge));
    cody_buffer_free(&file);
    return sound || cody_fail(error, "%s is not what `cody attest challenge` writes", path);
}

/* Returns a session with the recording loaded for keys, or NULL. */
static struct cody_tee *load(const struct cli_given *given, struct cody_error *error)
{
    struct cody_buffer recording = {0};
    struct cody_tee *tee = NULL;
    uint32_t epoch;

    /* Whether a simulation will do is the manifest's to say. */
    if (cli_given_epoch(given, &epoch, error) &&
        cody_file_read(given->files[0], CODY_MAX_RECORDING_SIZE, &recording, error) &&
        (tee = open_tee(given, error)) &&
        !cody_tee_load(tee, &recording, CODY_LOAD_FLAGS, epoch, error)) {
        cody_tee_close(tee);
        tee = NULL;
    }
    cody_buffer_free(&recording);
    return tee;
}

/* A session records the bundle and takes its lease, so the report is of a device that can run it.
 */
static bool report_on_bundle(const struct cli_given *given, struct cody_error *error)
{
    struct cody_failure failure;
    const char *broker;
    uint32_t epoch;

    if (cli_given_value(given, 'm', NULL) || cli_given_value(given, 'c', NULL))
        return cody_fail(error, "a bundle's report takes no --manifest and no --challenge");
    if (!cli_given_epoch(given, &epoch, error))
        return false;
    struct cody_options *options = cli_options_new();

    cli_options_place(options, cli_given_value(given, 'D', NULL), true);
    cody_options_set_text(options, CODY_OPTION_GPU, cli_given_value(given, 'g', NULL));
    cody_options_set_text(options, CODY_OPTION_CLOUD, cli_given_value(given, 'L', NULL));
    cody_options_set_text(options, CODY_OPTION_RESUME, cli_given_value(given, 'u', NULL));
    cody_options_set_number(options, CODY_OPTION_EPOCH, epoch);
    for (size_t at = 0; (broker = cli_given_value(given, 'b', &at));)
        cody_options_set_text(options, CODY_OPTION_BROKER, broker);
    struct cody_session *session = cody_session_open(given->files[0], options, &failure);
    bool done =
        session && cody_session_report(session, cli_given_value(given, 'o', NULL), &failure);

    cody_session_close(session);
    cody_options_free(options);
    return cli_done(done, &failure, error);
}

static bool make_report(struct cli_given *given, struct cody_error *error)
{
    struct cody_buffer challenges = {0};
    struct cody_tee *tee = NULL;
    const char *path;
    bool ok = true;

    if (cody_path_is_bundle(given->files[0]))
        return report_on_bundle(given, error);
    if (!given->manifest_bytes.size)
        return cody_fail(error, "--manifest is missing");
    if (cli_given_value(given, 'L', NULL) || cli_given_value(given, 'b', NULL) ||
        cli_given_value(given, 'u', NULL))
        return cody_fail(error, "--cloud, --broker and --resume are for a bundle's report");
    for (size_t at = 0; ok && (path = cli_given_value(given, 'c', &at));)
        ok = read_challenge(path, &challenges, error);
    ok = ok && (tee = load(given, error)) &&
         cody_tee_report(tee, &given->manifest_bytes, &challenges, &given->output, error);
    cody_tee_close(tee);
    cody_buffer_free(&challenges);
    return ok;
}

/* Removing the file claims the challenge, so that only one command can answer it. */
static bool close_challenge(const struct cody_challenge *answered, struct cody_error *error)
{
    char *path = challenge_path(answered, error);
    struct stat status;

    if (!path)
        return false;
    bool open = !stat(path, &status) && !unlink(path);

    free(path);
    if (!open)
        return cody_fail(error, "the report is refused: it is stale: its challenge is not an open "
                                "one of this $CODY_HOME; start with a new challenge");
    return time(NULL) - status.st_mtime <= CHALLENGE_SECONDS ||
           cody_fail(error, "the report is refused: it is stale: its challenge is over an hour "
                            "old; start with a new challenge");
}

static bool release(struct cli_given *given, struct cody_error *error)
{
    const struct cody_id *party = &given->party.signer.id;
    struct cody_expectation expected = {0};
    struct cody_report report;

    if (!cli_report_read(given->files[0], &report, error))
        return false;
    const struct cody_id *nonce = cody_claims_nonce(&report.claims, party);

    /* The nonce is the report's own here; close_challenge finds out whether it is ours. */
    expected.nonce = nonce ? *nonce : expected.nonce;
    return cli_given_release(given, &report, expected, error) &&
           close_challenge(&(struct cody_challenge){*party, expected.nonce}, error);
}

static bool provision(struct cli_given *given, struct cody_error *error)
{
    struct cody_tee *tee = load(given, error);
    struct cody_buffer file = {0};
    struct cody_reader results;
    bool ok =
        tee &&
        cody_file_read(cli_given_value(given, 'R', NULL), CODY_MAX_RELEASE_SIZE, &file, error) &&
        cody_tee_send(tee, CODY_CALL_RELEASE, file.data, file.size, &results, error);

    if (ok && !cody_read_varint(&results, 1))
        ok = cody_fail(error, "no key was kept: that takes the model owner's release, under a "
                              "manifest made with --offline");
    cody_buffer_free(&file);
    cody_tee_close(tee);
    return ok;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    static const struct cli_verb verbs[] = {
        {"identity", NULL, "", "tDg", "", .run = identify},
        {"endorse", NULL, "kvo", "", "", .run = endorse},
        {"install", "endorsement", "", "tD", "", .run = install},
        {"challenge", NULL, "ko", "", "", .run = challenge},
        {"report", "recording or bundle", "o", "mctDgeLbu", "cb", .run = make_report},
        {"release", "report", "kmo", "aMWe", "aMW", .run = release},
        {"provision", "recording", "R", "tDg", "", .run = provision},
        {"show", "manifest, bundle or report", "", "", "", .run = show},
    };

    return cli_verbs_run(verbs, CODY_COUNT(verbs), argc, argv, error);
}

static const struct cli_command command = {
    .name = "attest",
    .summary = "have a trusted client prove itself, and release a key to it",
    .usage =
        "WHAT ...\n\n"
        "On the device, in OP-TEE, or with --daemon SOCKET in gpushimd:\n"
        "  identity             prints the device's id and the trusted client's measurement\n"
        "  install ENDORSEMENT  puts a maker's endorsement in later reports\n"
        "  report BUNDLE [--cloud HOST:PORT] [--broker HOST:PORT] [--resume FILE --epoch N] -o "
        "REPORT\n"
        "                       for a data owner's `cody seal inputs`; it serves one session\n"
        "  report FILE.cody --manifest FILE [--challenge FILE]... [--epoch N] -o REPORT\n"
        "  provision FILE.cody --release FILE\n"
        "                       keeps the model's key, for replays without its owner\n\n"
        "On a party's own machine:\n"
        "  endorse --key KEY --device ID -o ENDORSEMENT\n"
        "  challenge --key KEY -o FILE\n"
        "                       a nonce, good for one release within an hour\n"
        "  release REPORT --key KEY --manifest FILE [--epoch N] -o FILE\n"
        "                       checks the report, and only then wraps this party's keys for it\n"
        "      --anchor ID, --measurement ID   whom this party trusts; a data owner has to say\n"
        "      --share-with ID                 another party that may get outputs of these inputs\n"
        "  show FILE            prints a manifest, a bundle's too, or a report\n",
    .run = run,
};
CLI_REGISTER(command);
