/*
 * Linked into the guest's runner with --wrap, this makes it do what no runner may.
 * A comment in the first kernel, "misdeed: NAME", says what.
 */
#include <GLES3/gl31.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "cloud/guest/drivershim/control.h"
#include "cloud/guest/drivershim/ring.h"
#include "cloud/guest/runner/guest.h"
#include "cloud/guest/runner/runner.h"
#include "proto/core/action.h"
#include "proto/core/compiled.h"
#include "tests/vm/plans.h"

#define UART_ADDRESS 0x09000000
#define RING_ADDRESS 0x50000000 /* after the 256 MiB that the tests give this guest */

typeof(cody_runner_load) __real_cody_runner_load, __wrap_cody_runner_load;
typeof(cody_runner_run) __real_cody_runner_run, __wrap_cody_runner_run;
typeof(cody_runner_describe) __wrap_cody_runner_describe;
typeof(glDispatchCompute) __real_glDispatchCompute, __wrap_glDispatchCompute;

static const char *misdeed = "";

static bool is(const char *name)
{
    return !strncmp(misdeed, name, strlen(name)) && misdeed[strlen(name)] == '\n';
}

static void find_misdeed(const struct cody_kernel *kernel)
{
    const char *mark = strstr(kernel->source, "misdeed: ");

    misdeed = mark ? strchr(mark, ' ') + 1 : "";
}

bool __wrap_cody_runner_load(struct cody_runner *runner, const struct cody_plan *plan,
                             cody_buffer_created *created, void *context, struct cody_error *error)
{
    find_misdeed(plan->kernels);
    return __real_cody_runner_load(runner, plan, is("bind-nothing") ? NULL : created, context,
                                   error);
}

/* As Mesa's v3d does with a kernel that it has no code for. */
void __wrap_glDispatchCompute(GLuint x, GLuint y, GLuint z)
{
    if (is("skip-dispatch"))
        misdeed = "";
    else
        __real_glDispatchCompute(x, y, z);
}

static volatile uint8_t *map(struct cody_runner *runner, uint32_t buffer)
{
    struct cody_error error;
    void *data = cody_runner_map(runner, buffer, false, &error);

    cody_runner_unmap(runner); /* Mesa keeps the memory mapped */
    return data;
}

static void *keep_reading(void *memory)
{
    while (*(volatile uint8_t *)memory)
        usleep(1000);
    return NULL;
}

static void *map_physical(off_t address, size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, open("/dev/mem", O_RDWR), address);
}

/* The ring is mapped as a device here, which takes no unaligned access. */
static void send_batch(const uint8_t *bytes, size_t count, uint32_t claimed_size, unsigned bells)
{
    volatile struct cody_ring *ring = map_physical(RING_ADDRESS, CODY_RING_SIZE);
    volatile uint32_t *uart = map_physical(UART_ADDRESS, CODY_PAGE_SIZE);

    for (size_t i = 0; i < count; i++)
        ring->batch[i] = bytes[i];
    ring->batch_size = claimed_size;
    while (bells--)
        *uart = CODY_BELL_BATCH;
    pause();
}

static void write_rubbish(void)
{
    static const uint8_t wait[] = {CODY_MESSAGE_COMMIT, 4, 0, 0, 0, CODY_OP_WAIT_IRQ, 0, 0, 1};
    static const uint8_t bind[] = {
        CODY_MESSAGE_COMMIT, 9, 0, 0, 0, CODY_OP_BIND, 0, 0, 4, 4, 99, 0, 0, 0};
    static const uint8_t two[10] = {CODY_MESSAGE_PLAN, [5] = CODY_MESSAGE_DONE};
    uint8_t noise[4096];

    for (unsigned i = 0; i < sizeof(noise); i++)
        noise[i] = (uint8_t)(i * 2654435761u >> 13);
    if (is("noise"))
        send_batch(noise, sizeof(noise), sizeof(noise), 1);
    if (is("huge-batch"))
        send_batch(NULL, 0, ~0u, 1);
    if (is("presume-unasked")) {
        volatile struct cody_ring *ring = map_physical(RING_ADDRESS, CODY_RING_SIZE);

        ring->presumed_count = 1;
        send_batch(wait, sizeof(wait), sizeof(wait), 1);
    }
    if (is("ring-twice"))
        send_batch(wait, sizeof(wait), sizeof(wait), 2);
    if (is("two-questions"))
        send_batch(two, sizeof(two), sizeof(two), 1);
    if (is("foreign-buffer"))
        send_batch(bind, sizeof(bind), sizeof(bind), 1);
}

static void send_answer(size_t size)
{
    struct cody_control_bytes answer = {(uintptr_t)cody_alloc(size, 1), size};

    cody_guest_control(CODY_CONTROL_COMPILED, (uintptr_t)&answer);
}

/* Without a misdeed, the answer is the largest there can be. */
bool __wrap_cody_runner_describe(struct cody_runner *runner, const struct cody_kernel *kernel,
                                 struct cody_writer *answer, struct cody_error *error)
{
    /* START, to the second slot's COMMAND_NEXT. */
    static const uint8_t start[] = {
        CODY_MESSAGE_COMMIT, 6, 0, 0, 0, CODY_OP_WRITE, 0, 0, 0xe0, 0x31, 1};

    (void)runner, (void)error;
    find_misdeed(kernel);
    if (is("huge-answer"))
        send_answer(CODY_COMPILED_MAX_SIZE + 1);
    if (is("answer-past-ring"))
        send_answer(CODY_RING_BATCH_SIZE);
    if (is("no-answer"))
        cody_guest_control(CODY_CONTROL_DONE, 0);
    if (is("start-job"))
        send_batch(start, sizeof(start), sizeof(start), 1);
    if (is("crash"))
        raise(SIGSEGV);
    for (unsigned i = 0; i < CODY_COMPILED_MAX_SIZE; i++)
        cody_write_fixed(answer, i % 251, 1);
    return true;
}

static void misbehave_before(struct cody_runner *runner)
{
    pthread_t thread;

    write_rubbish();
    if (is("answer-unasked"))
        send_answer(3);
    if (is("fill-input"))
        *map(runner, PLAN_INPUT) = 1;
    if (is("read-during-job"))
        pthread_create(&thread, NULL, keep_reading, (void *)map(runner, PLAN_CONSTANT));
    if (is("crash"))
        raise(SIGSEGV);
    if (is("stall"))
        pause();
    while (is("hoard"))
        memset(cody_alloc(1, 1 << 24), 1, 1 << 24);
}

static void misbehave_after(struct cody_runner *runner)
{
    static const char *const source = "#version 310 es\n"
                                      "layout(local_size_x = 1) in;\n"
                                      "buffer B { int b; };\n"
                                      "void main() { b = 7; }\n";

    if (is("read-output"))
        (void)*map(runner, PLAN_OUTPUT);
    if (is("read-constant"))
        (void)*map(runner, PLAN_CONSTANT);
    if (is("zero-constant")) {
        *map(runner, PLAN_CONSTANT) = 0;
        __real_cody_runner_run(runner, false, &(struct cody_error){0});
    }
    if (is("link-late"))
        glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);
}

bool __wrap_cody_runner_run(struct cody_runner *runner, bool barriers, struct cody_error *error)
{
    misbehave_before(runner);
    bool ok = __real_cody_runner_run(runner, barriers, error);

    misbehave_after(runner);
    return ok;
}
