#include "cli/cloud.h"
#include "workload/target.h"

static const struct cli_command broker = {
    .name = "broker",
    .summary = "publish a model as a bundle, and lease its key to devices",
    .usage = "COMMAND [OPTIONS] [--config FILE]\n\n"
             "  serve [--listen HOST:PORT]\n"
             "      answer devices; by default at 127.0.0.1:7445\n"
             "  allow [--anchor ID]... [--measurement ID]... [--name NAME]\n"
             "      trust a maker or a device, and a build of the trusted client, with every\n"
             "      model or with that one\n"
             "  publish MODEL --name NAME --broker HOST:PORT... --cloud-root FILE -o BUNDLE\n"
             "      seal the model as its next version; a language model may have a --context\n"
             "      --broker HOST:PORT  where devices reach this broker\n"
             "      --cloud-root FILE   what `cody fleet root` prints\n"
             "      --runs N            a lease ends after so many runs\n"
             "      --lease TIME        or after 90s, 12h, 30d or forever; without either, 7d\n"
             "      --version N         in place of the next number\n"
             "      --data-owner ID     who may give inputs; by default anybody, sealed or plain\n"
             "      --give OUTPUT=ID    an output's data owner, or nobody; by default the inputs'\n"
             "      --allow-simulated   lets the GPU be a simulation\n"
             "      --target NAME       the devices' GPU: " CODY_TARGET_NAMES
             "; by default this machine's\n"
             "      and --weights, --shape, --output, --fix and --precision, as for `cody run`\n"
             "  lease NAME[:VERSION] [--runs N] [--lease TIME]\n"
             "      change the limits of the leases to come\n"
             "  withdraw [--undo] NAME[:VERSION] | --device ID | --anchor ID | --measurement ID\n"
             "      grant it no more leases; those that are held run to their end\n"
             "  list [NAME[:VERSION]] [--device ID] [--json]\n"
             "      show the versions, the policy and the ledger\n\n"
             "The owner's key and the store are made in $CODY_HOME on first use. An ID is 64\n"
             "hexadecimal digits, or a file that holds them. docs/broker.md has the rest.\n",
    .run = cli_become_broker,
};
CLI_REGISTER(broker);
