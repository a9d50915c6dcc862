#include "cloud/node/images.h"

#include <signal.h>
#include <stdlib.h>

#include "base/paths.h"
#include "cloud/node/log.h"
#include "cloud/node/models.h"
#include "proto/core/plan.h"

#define FOLDER "../share/cody/image-opencl"
#define BUILDER "../make-opencl-image"
#define BY_HAND "`ninja -C build cody-image-opencl` makes it"
/* Longer than a client that was put off stays away, so that each hears of the failure. */
#define REMEMBER_FAILURE_MS 20000u

/* An invalid plan is left for the VM to refuse. */
static bool is_opencl(const struct cody_buffer *bytes)
{
    void *memory = cody_alloc(cody_plan_memory(bytes->data, bytes->size), 1);
    struct cody_plan plan;
    bool found = !cody_plan_decode(&plan, bytes->data, bytes->size, memory) &&
                 cody_plan_language(&plan) == CODY_LANGUAGE_OPENCL;

    free(memory);
    return found;
}

static void closed(uv_handle_t *handle)
{
    struct cody_images *images = handle->data;

    if (--images->open_handles)
        return;
    images->ended_at = uv_now(images->loop);
    cody_log(images->build_failed ? "error" : "info",
             images->build_failed ? "image_failed" : "image_built",
             LOG_TEXT("reason", images->build_failed ? images->line : ""));
}

static void exited(uv_process_t *builder, int64_t status, int signal)
{
    ((struct cody_images *)builder->data)->build_failed = status || signal;
    uv_close((uv_handle_t *)builder, closed);
}

static void lend_chunk(uv_handle_t *output, size_t wanted, uv_buf_t *buffer)
{
    struct cody_images *images = output->data;

    (void)wanted;
    *buffer = uv_buf_init(images->chunk, sizeof(images->chunk));
}

static void keep_last_line(uv_stream_t *output, ssize_t size, const uv_buf_t *buffer)
{
    struct cody_images *images = output->data;

    if (size < 0)
        uv_close((uv_handle_t *)output, closed);
    for (ssize_t i = 0; i < size; i++) {
        if (buffer->base[i] == '\n') {
            images->line_size = 0;
        } else if (images->line_size + 1 < sizeof(images->line)) {
            images->line[images->line_size++] = buffer->base[i];
            images->line[images->line_size] = '\0';
        }
    }
}

static bool start_build(struct cody_images *images, char *program, struct cody_error *error)
{
    uv_stdio_container_t files[] = {
        {.flags = UV_IGNORE},
        {.flags = UV_IGNORE},
        {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&images->output},
    };
    /* Detached makes it a process group, which can be ended as one. */
    const uv_process_options_t options = {.exit_cb = exited,
                                          .file = program,
                                          .args = (char *[]){program, NULL},
                                          .flags = UV_PROCESS_DETACHED,
                                          .stdio_count = CODY_COUNT(files),
                                          .stdio = files};

    uv_pipe_init(images->loop, &images->output, 0);
    int cause = uv_spawn(images->loop, &images->builder, &options);

    images->builder.data = images->output.data = images;
    images->open_handles = 2;
    images->line_size = 0;
    images->line[0] = '\0';
    images->build_failed = cause;
    if (!cause) {
        cody_log("info", "image_building", LOG_TEXT("program", program));
        uv_read_start((uv_stream_t *)&images->output, lend_chunk, keep_last_line);
        return true;
    }
    uv_close((uv_handle_t *)&images->builder, closed);
    uv_close((uv_handle_t *)&images->output, closed);
    return cody_fail(error, "cannot start %s: %s", program, uv_strerror(cause));
}

/* Returns whether a build runs. */
static bool build(struct cody_images *images, struct cody_error *error)
{
    if (images->ended_at && uv_now(images->loop) - images->ended_at < REMEMBER_FAILURE_MS)
        return cody_fail(error, "the cloud could not build its image for OpenCL (%s); " BY_HAND,
                         images->line);
    char *program = cody_program_path(BUILDER, error);
    bool started = program ? start_build(images, program, error)
                           : cody_fail(error, "the cloud has no image for OpenCL plans: in cody's "
                                              "source tree, " BY_HAND);

    free(program);
    return started;
}

const struct cody_image *cody_images_choose(struct cody_images *images,
                                            const struct cody_image *usual,
                                            const struct cody_hello *hello, bool *building,
                                            struct cody_error *error)
{
    *building = false;
    if (!is_opencl(&hello->plan))
        return usual;
    if (!cody_gpu_check_opencl(&hello->gpu, error))
        return NULL;
    if (images->opencl)
        return images->opencl;
    char *manifest = cody_program_path(FOLDER "/manifest", error);
    char *folder = manifest ? cody_program_path(FOLDER, error) : NULL;

    if (folder)
        images->opencl = cody_image_open(folder, error);
    else if ((*building = images->open_handles || build(images, error)))
        cody_error_set(error, "the cloud is building its image for OpenCL, which it does once");
    free(manifest);
    free(folder);
    return images->opencl;
}

void cody_images_stop(struct cody_images *images)
{
    if (images->open_handles && uv_is_active((uv_handle_t *)&images->builder))
        uv_kill(-images->builder.pid, SIGTERM);
}

void cody_images_free(struct cody_images *images)
{
    cody_image_close(images->opencl);
}
