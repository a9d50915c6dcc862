/* cody verify: all that a replay checks before it starts. */
#include <stdio.h>

#include "cli/recording.h"

static bool verify(struct cli_replayer *replayer, const char *path, struct cody_error *error)
{
    struct cody_replay *replay =
        cli_replayer_start(replayer, error) ? cli_replayer_load(replayer, path, error) : NULL;

    if (!replay)
        return false;
    const struct cody_replay_info *info = cody_replay_info(replay);
    struct cody_error line; /* for its care with names */

    cody_error_set(&line, "%s: ok: signed by %s for a %s %s; %u actions and %u jobs verified", path,
                   info->signer.node, info->header.gpu.simulated ? "simulated" : "physical",
                   info->header.gpu.soc, info->actions, info->jobs);
    puts(line.text);
    cody_replay_close(replay);
    return true;
}

static enum cli_status run(int argc, char **argv, struct cody_error *error)
{
    static const struct option options[] = {
        {"gpu", required_argument, NULL, 'g'}, {"allow-simulated", no_argument, NULL, 's'}, {0}};
    struct cli_replayer replayer = {0};
    const char *path, *gpu = NULL;

    for (int option; (option = cli_option(argc, argv, "", options, error)) != -1;) {
        if (option == 'g')
            gpu = optarg;
        else if (option == 's')
            replayer.config.allow_simulated = true;
        else
            return CLI_USAGE;
    }
    if (cli_recording_argument(argc, argv, &path, error))
        return CLI_USAGE;
    bool sound = (!gpu || (replayer.gpu = cody_gpu_open(gpu, NULL, error))) &&
                 verify(&replayer, path, error);

    cody_gpu_close(replayer.gpu);
    return sound ? CLI_DONE : CLI_FAILED;
}

static const struct cli_command command = {
    .name = "verify",
    .summary = "check a recording's signature and every action, without running it",
    .usage = "FILE.cody [--gpu NAME] [--allow-simulated]\n\n"
             "  --gpu NAME         also checks that the recording is for this GPU\n"
             "  --allow-simulated  accepts one made on a simulation for a physical GPU\n",
    .run = run,
};
CLI_REGISTER(command);
