/* cody gpus: lists the names that --gpu takes. */
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "client/gpu/gpu.h"

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    struct cody_gpu_listing gpu;

    if (argc > 1)
        return cli_usage(error, "unexpected argument %s", argv[1]);
    const char *chosen = cody_gpu_default();

    printf("%-17s %-9s %-11s %5s  %s\n", "NAME", "GPU", "FAMILY", "CORES", "KIND");
    for (unsigned i = 0; cody_gpu_list(i, &gpu); i++) {
        char family[32];

        snprintf(family, sizeof(family), "%s v%u", gpu.generation, gpu.architecture);
        printf("%-17s %-9s %-11s %5u  %s\n", gpu.name, gpu.model, family, gpu.cores,
               strcmp(gpu.name, chosen) ? "simulated" : "simulated (the default)");
    }
    if (strcmp(chosen, CODY_GPU_DEFAULT) != 0)
        printf("%-45s  this machine's (the default)\n", chosen);
    return CLI_DONE;
}

static const struct cli_command command = {
    .name = "gpus",
    .summary = "list the GPUs that --gpu can name",
    .usage = "\n\nLists the GPUs that --gpu can name. A \"sim:\" GPU is a simulation.\n",
    .run = run,
};
CLI_REGISTER(command);
