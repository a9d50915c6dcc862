#include "proto/net/enroll.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/party.h"
#include "client/relay/client.h"
#include "proto/net/x509.h"

struct arguments {
    struct cody_address cloud;
    const char *token, *certificate, *key, *root, *daemon;
    bool renew, in_tee;
};

static const char *conflict(const struct arguments *given)
{
    if (!given->cloud.host[0])
        return "--cloud HOST:PORT is missing";
    if (!!given->token + !!given->certificate + given->renew != 1)
        return "give one of --token, --certificate and --renew";
    if (given->certificate ? !given->root : given->root || given->key)
        return "--certificate and --root go together";
    return given->daemon && !given->in_tee ? "--daemon goes with --tee" : NULL;
}

static enum cli_status parse(int argc, char **argv, struct arguments *given,
                             struct cody_error *error)
{
    static const struct option options[] = {
        {"cloud", required_argument, NULL, 'c'},
        {"token", required_argument, NULL, 't'},
        {"certificate", required_argument, NULL, 'C'},
        {"key", required_argument, NULL, 'k'},
        {"root", required_argument, NULL, 'r'},
        {"renew", no_argument, NULL, 'n'},
        {"tee", no_argument, NULL, 'E'},
        {"daemon", required_argument, NULL, 'D'},
        {0},
    };

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;) {
        if (option == '?' || (option == 'c' && !cody_address_parse(optarg, &given->cloud, error)))
            return CLI_USAGE;
        if (option == 't')
            given->token = optarg;
        else if (option == 'C')
            given->certificate = optarg;
        else if (option == 'k')
            given->key = optarg;
        else if (option == 'r')
            given->root = optarg;
        else if (option == 'n')
            given->renew = true;
        else if (option == 'E')
            given->in_tee = true;
        else if (option == 'D')
            given->daemon = optarg;
    }
    if (optind < argc)
        return cli_usage(error, "an argument is not an option's value: a token follows --token");
    return conflict(given) ? cli_usage(error, "%s", conflict(given)) : CLI_DONE;
}

static bool read_token(const char *given, struct cody_token *token, struct cody_error *error)
{
    struct cody_buffer text = {0};

    if (strcmp(given, "-") != 0)
        return cody_token_parse(given, token, error);
    bool done = cody_text_read("/dev/stdin", 4096, &text, error) &&
                cody_token_parse((char *)text.data, token, error);

    cody_buffer_wipe(&text);
    return done;
}

static bool read_proof(const struct arguments *given, struct cody_credentials *proof,
                       struct cody_error *error)
{
    struct cody_buffer key = {0};

    if (given->renew && given->in_tee)
        return true;
    if (given->renew)
        return cody_credentials_load(&given->cloud, proof, error) &&
               (!proof->local || cody_fail(error, "the local cloud renews its client by itself"));
    if (!cody_file_read(given->root, CODY_PEM_LIMIT, &proof->root, error) ||
        !cody_file_read(given->certificate, CODY_PEM_LIMIT, &proof->device, error) ||
        (given->key && !cody_file_read(given->key, CODY_PEM_LIMIT, &key, error)))
        return false;
    cody_buffer_add(&proof->device, "\n", 1);
    cody_buffer_add(&proof->device, key.data, key.size);
    cody_buffer_wipe(&key);
    return true;
}

static void report(const struct cody_credentials *granted)
{
    X509 *own = cody_x509_read(&granted->device);
    char tenant[128] = "?", device[128] = "?", date[16];
    time_t expiry = cody_x509_expiry(own);
    struct cody_error line;
    struct tm parts;

    cody_x509_subject(own, NID_organizationName, tenant, sizeof(tenant));
    cody_x509_subject(own, NID_commonName, device, sizeof(device));
    strftime(date, sizeof(date), "%F", gmtime_r(&expiry, &parts));
    cody_error_set(&line, "enrolled as %s/%s until %s", tenant, device, date);
    puts(line.text);
    X509_free(own);
}

/* What a model's owner has to allow. The enrolment stands even if the GPU cannot be had now. */
static void report_identity(struct cody_tee *tee)
{
    struct cody_report identity;

    if (!cody_tee_identify(tee, &identity, &(struct cody_error){""}))
        return;
    cli_id_print("device", &identity.device);
    cli_id_print("measurement", &identity.measurement);
}

static bool obtain(const struct arguments *given, const struct cody_token *token,
                   const struct cody_credentials *proof, struct cody_credentials *granted,
                   struct cody_error *error)
{
    struct cody_tee *tee = given->in_tee ? cody_tee_open(given->daemon, NULL, error) : NULL;
    bool done = !given->in_tee ? cody_enroll(&given->cloud, token, proof, granted, error)
                : given->renew
                    ? tee && cody_tee_renew(tee, &given->cloud, granted, error)
                    : tee && cody_tee_enroll(tee, &given->cloud, token, proof, granted, error);

    if (done)
        report(granted);
    if (done && tee)
        report_identity(tee);
    cody_tee_close(tee);
    return done;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct cody_credentials proof = {0}, granted = {0};
    struct arguments given = {0};
    struct cody_token token;
    enum cli_status status = parse(argc, argv, &given, error);

    if (status != CLI_DONE)
        return status;
    bool done = (given.token ? read_token(given.token, &token, error)
                             : read_proof(&given, &proof, error)) &&
                obtain(&given, given.token ? &token : NULL, &proof, &granted, error);

    cody_credentials_free(&proof);
    cody_credentials_free(&granted);
    return done ? CLI_DONE : CLI_FAILED;
}

static const struct cli_command enroll = {
    .name = "enroll",
    .summary = "get this device a certificate from a cloud, and pin that cloud's root",
    .usage =
        "--cloud HOST:PORT PROOF\n\n"
        "PROOF is one of:\n"
        "  --token TOKEN       from `cody fleet token`; - reads it from standard input\n"
        "  --certificate FILE [--key FILE] --root FILE\n"
        "                      a manufacturer's, in PEM, and what `cody fleet root` prints\n"
        "  --renew             the present certificate; `cody record` also renews it when due\n\n"
        "With --tee, the key and the root are the trusted client's: in OP-TEE, or with\n"
        "--daemon SOCKET in gpushimd. It notes the cloud's address, and prints the device's id\n"
        "and the measurement, for a model's owner.\n"
        "An enrolled device trusts a local cloud only with CODY_TRUST_LOCAL=1.\n",
    .run = run,
};
CLI_REGISTER(enroll);
