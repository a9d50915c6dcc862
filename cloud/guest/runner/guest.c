/* The runner's main in the guest: it warms up, waits for a plan, and runs or compiles it. */
#include "cloud/guest/runner/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "cloud/guest/drivershim/control.h"
#include "cloud/guest/runner/driver.h"
#include "cloud/guest/runner/runner.h"
#include "proto/core/compiled.h"

#define CONTROL_PATH "/dev/" CODY_CONTROL_NAME

static int control;
static const struct cody_mesa_driver *driver = &cody_mesa_mali;
static enum cody_guest_stage stage;

static _Noreturn void fail(const struct cody_error *error)
{
    exit(write(control, error->text, strlen(error->text)) < 0 ? 2 : 1);
}

static _Noreturn void run_out_of_addresses(void)
{
    struct cody_error error;

    cody_error_set(&error, "the GPU's %u GiB of addresses have no room for %s",
                   driver->address_gib(),
                   stage == CODY_DISPATCHING ? "a dispatch's shared variables or spills: use fewer "
                                               "workgroups or smaller shared arrays"
                                             : "the plan's buffers");
    fail(&error);
}

/*
 * This and the next two take the C library's place for Mesa too. If an allocation for a dispatch
 * fails, Mesa submits that job all the same.
 */
int ioctl(int fd, unsigned long request, ...)
{
    va_list args;

    va_start(args, request);
    struct cody_ioctl call = {fd, (unsigned)request, va_arg(args, void *), stage, 0};
    va_end(args);

    if (driver->answer(&call))
        return call.status;
    call.status = (int)syscall(SYS_ioctl, fd, request, call.argument);
    if (!(call.status && errno == EINTR) && !driver->watch(&call))
        run_out_of_addresses();
    return call.status;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int status = (int)syscall(SYS_clock_gettime, clock_id, tp);

    if (!status && clock_id == CLOCK_MONOTONIC && driver->adjust_clock)
        driver->adjust_clock(tp);
    return status;
}

/* Rusticl seeds its hash tables from this, and their order would otherwise shift the heap. */
ssize_t getrandom(void *buffer, size_t length, unsigned flags)
{
    (void)flags;
    memset(buffer, 0, length);
    return (ssize_t)length;
}

void cody_guest_control(unsigned long request, unsigned long argument)
{
    struct cody_error error;

    if (!ioctl(control, request, argument))
        return;
    cody_error_set(&error, "DriverShim refuses the runner's request: %s", strerror(errno));
    fail(&error);
}

const char *cody_guest_stock_path(void)
{
    return driver->stock;
}

static bool bind_buffer(void *context, const struct cody_plan_buffer *buffer,
                        struct cody_error *error)
{
    const struct cody_plan *plan = context;
    struct cody_control_bind bind = {.va = driver->take_address(),
                                     .size = cody_binding_size(&buffer->binding),
                                     .buffer = (uint64_t)(buffer - plan->buffers)};

    if (buffer->binding.role == CODY_ROLE_CONSTANT)
        return true;
    return (bind.va && !ioctl(control, CODY_CONTROL_BIND, &bind)) ||
           cody_fail(error, "cannot find the GPU address of buffer %s", buffer->binding.name);
}

static bool check_renderer(const struct cody_runner *runner, struct cody_error *error)
{
    const char *renderer = cody_runner_renderer(runner);

    return strstr(renderer, driver->renderer) ||
           cody_fail(error, "the cloud's Mesa does not support this GPU: it offers only %s",
                     renderer);
}

/*
 * The first warm-up brings Mesa's code into the snapshot. A snapshot cannot hold QEMU's translation
 * of that code, so each clone warms up once more, which in a pool it does before its client comes.
 */
static bool warm_up(struct cody_runner *runner, struct cody_error *error)
{
    if (!cody_runner_warm_up(runner, error))
        return false;
    cody_guest_control(CODY_CONTROL_CHECKPOINT, 0);
    return cody_runner_warm_up(runner, error);
}

bool cody_guest_read_plan(const char *path, struct cody_plan *plan, struct cody_error *error)
{
    static struct cody_buffer bytes;
    static void *memory;

    bytes = (struct cody_buffer){0};
    if (!cody_file_read(path, CODY_PLAN_MAX_SIZE, &bytes, error))
        return false;
    bytes.size = cody_plan_extent(bytes.data, bytes.size);
    memory = cody_alloc(cody_plan_memory(bytes.data, bytes.size), 1);
    const char *fault = cody_plan_decode(plan, bytes.data, bytes.size, memory);

    return !fault || cody_fail(error, "the plan is invalid: %s", fault);
}

static _Noreturn void compile(struct cody_runner *runner, const struct cody_kernel *kernel)
{
    static uint8_t bytes[CODY_COMPILED_MAX_SIZE];
    struct cody_writer answer = {bytes, sizeof(bytes), 0};
    struct cody_error error;

    if (!cody_runner_describe(runner, kernel, &answer, &error))
        fail(&error);
    if (!cody_writer_fits(&answer)) {
        cody_error_set(&error,
                       "the description of the source's kernels exceeds the limit of %u KiB",
                       CODY_COMPILED_MAX_SIZE >> 10);
        fail(&error);
    }
    cody_guest_control(CODY_CONTROL_COMPILED,
                       (uintptr_t)&(struct cody_control_bytes){(uintptr_t)bytes, answer.used});
    exit(0);
}

static bool run(struct cody_runner *runner, const struct cody_plan *plan, struct cody_error *error)
{
    if (driver->has_room && !driver->has_room(runner, plan))
        run_out_of_addresses();
    if (!cody_runner_run(runner, false, error))
        return false;
    return !driver->count_jobs || driver->count_jobs() >= plan->dispatch_count ||
           cody_fail(error, "Mesa submitted only %u of the plan's %u dispatches",
                     driver->count_jobs(), plan->dispatch_count);
}

/* The argument is the name of the kernel's driver. */
int main(int argc, char **argv)
{
    struct cody_error error;
    struct cody_plan plan;

    if (argc > 1 && !strcmp(argv[1], "v3d"))
        driver = &cody_mesa_v3d;
    control = open(CONTROL_PATH, O_WRONLY | O_CLOEXEC);
    struct cody_runner *runner = cody_runner_start(&error);

    if (!runner)
        cody_error_set(&error, "the cloud's Mesa cannot run compute kernels on this GPU");
    if (!runner || !check_renderer(runner, &error) || !warm_up(runner, &error) ||
        !cody_guest_read_plan(CONTROL_PATH, &plan, &error))
        fail(&error);
    stage = CODY_LOADING;
    if (plan.compile_only)
        compile(runner, plan.kernels);
    driver->take_address();
    if (!cody_runner_load(runner, &plan, bind_buffer, &plan, &error))
        fail(&error);
    stage = CODY_DISPATCHING;
    if (!run(runner, &plan, &error))
        fail(&error);
    /* This does not return, so Mesa and the driver tear nothing down. */
    return ioctl(control, CODY_CONTROL_DONE, NULL);
}
