#include "lib/target.h"

#include <string.h>

#include "base/unwind.h"
#include "client/daemon/call.h"
#include "client/gpu/gpu.h"
#include "lib/call.h"

#define GPU_LINE "gpu " /* the first of gpushimd's status */

static void undo_connect(void *daemon)
{
    cody_daemon_close(daemon);
}

/* If it does not answer, the runtime will say so when it opens. */
static const char *daemons_target(const char *socket)
{
    struct cody_daemon daemon = {.socket = -1};
    struct cody_buffer status = {0};
    struct cody_error ignored;
    char *name = NULL;
    CODY_UNDO(connected, undo_connect, &daemon);

    if (cody_daemon_connect(&daemon, socket, &ignored) &&
        cody_daemon_attend(&daemon, lib_cancelled, NULL, &ignored) &&
        cody_daemon_status(&daemon, &status, &ignored) && status.size > strlen(GPU_LINE)) {
        name = (char *)status.data + strlen(GPU_LINE);
        name[strcspn(name, "\n")] = '\0';
    }
    const char *target = cody_gpu_target(name);

    cody_buffer_free(&status);
    cody_daemon_close(&daemon);
    return target;
}

static const char *gpus_target(const struct lib_settings *settings)
{
    return settings->socket ? daemons_target(settings->socket)
                            : cody_gpu_target(lib_text(settings->options, CODY_OPTION_GPU));
}

struct cody_workload_options lib_compile_options(const struct lib_settings *settings)
{
    struct cody_workload_options options = settings->compile;

    options.gpu_target = options.target ? NULL : gpus_target(settings);
    return options;
}

void lib_check_target(const struct lib_settings *settings, const struct cody_workload *workload)
{
    const char *own = cody_workload_target(workload), *gpus = own ? gpus_target(settings) : NULL;
    struct cody_error line;

    if (!own || !strcmp(own, gpus))
        return;
    cody_error_set(&line,
                   "this plan was lowered for %s, and may be slow to record and to run here; pack "
                   "its model with --target %s",
                   own, gpus);
    lib_notice(line.text);
}
