#include "cloud/node/loop.h"

#include <sys/resource.h>

#include "proto/core/types.h"

static void allow_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit))
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

bool cody_loop_open(uv_loop_t *loop, struct cody_error *error)
{
    int cause = uv_loop_init(loop);

    allow_descriptors();
    return !cause || cody_fail(error, "cannot start: %s", uv_strerror(cause));
}

void cody_loop_watch_signals(uv_loop_t *loop, struct cody_loop_signals *signals,
                             uv_signal_cb signalled, void *user)
{
    static const int numbers[CODY_COUNT(signals->handles)] = {SIGTERM, SIGINT, SIGHUP};

    for (size_t i = 0; i < CODY_COUNT(numbers); i++) {
        uv_signal_t *handle = &signals->handles[i];

        uv_signal_init(loop, handle);
        handle->data = user;
        uv_signal_start(handle, signalled, numbers[i]);
        uv_unref((uv_handle_t *)handle);
    }
}

void cody_loop_close(uv_loop_t *loop)
{
    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}
