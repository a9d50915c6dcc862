/* A journal, through its reader, and as three runs through the capture's analysis to a plan. */
#include "tests/capture/toy.h"
#include "tests/fuzz/fuzz.h"

#define RUNS 3u
#define MAX_SIZE 4096u /* of memory, so that the analysis is quick */

static uint8_t drift;

/* It gives the program's own reads again, and other memory never the same twice. */
static bool run(struct cody_capture_device *device, const struct cody_cl_command *command,
                void *read, struct cody_error *error)
{
    (void)device, (void)error;
    if (command->op == CODY_CL_READ && read == command->data)
        *(uint8_t *)read = drift++;
    else if (command->op == CODY_CL_READ)
        memcpy(read, command->data, command->size[0]);
    return true;
}

static void release(struct cody_capture_device *device, uint32_t mem)
{
    (void)device, (void)mem;
}

static bool is_small(const struct cody_cl_trace *trace)
{
    for (uint32_t mem = 0; mem < trace->mem_count; mem++)
        if (trace->sizes[mem] > MAX_SIZE)
            return false;
    return true;
}

/* Data that start with an odd byte differ between the runs. They lie in the run's own copy. */
static void vary(const void *data, unsigned run)
{
    if (data && *(const uint8_t *)data % 2)
        *(uint8_t *)data += 2 * run;
}

static void vary_all(const struct cody_cl_trace *trace, unsigned run)
{
    for (uint32_t at = 0; at < trace->count; at++) {
        const struct cody_cl_launch *launch = &trace->commands[at].launch;

        vary(trace->commands[at].data, run);
        for (size_t i = 0; launch->program && i < cody_cl_kernel_of(launch)->parameter_count; i++)
            vary(launch->arguments[i].value, run);
    }
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    uint8_t *journals[RUNS] = {0};
    struct cody_capture_run runs[RUNS] = {{.text = "a"}, {.text = "b"}, {.text = "c"}};
    struct cody_capture_device device = {run, toy_device().device.finish, release};
    struct cody_capture_options options = {.allow_read_backs = size % 2, .device = &device};
    struct cody_capture capture = {0};
    struct cody_error error = {""};
    bool ok = true;

    drift = 0;
    for (unsigned i = 0; ok && i < RUNS; i++) {
        journals[i] = memcpy(cody_alloc(size, 1), data, size);
        ok =
            fuzz_explained(cody_cl_journal_read(&runs[i].trace, journals[i], size, &error), &error);
        if (ok)
            vary_all(&runs[i].trace, i);
    }
    ok = ok && is_small(&runs[0].trace) &&
         fuzz_explained(cody_capture_make(&capture, runs, RUNS, &options, &error), &error);
    cody_capture_free(&capture);
    for (unsigned i = 0; i < RUNS; i++) {
        cody_cl_trace_free(&runs[i].trace);
        free(journals[i]);
    }
    return ok;
}

static void once(struct toy *toy, int seed)
{
    uint32_t x = toy_upload(toy, seed), y = toy_new(toy, 2);

    toy_fill(toy, y, 1);
    toy_launch(toy, TOY_SCALE, x, 3, 0);
    toy_write(toy, y, 1, toy_read(toy, x, 0));
    toy_launch(toy, TOY_ACCUMULATE, y, x, 0);
    toy_copy(toy, x, y);
    toy_read(toy, x, 0);
}

static void looping(struct toy *toy, int seed)
{
    uint32_t total = toy_upload(toy, 0);

    for (int round = 0; round < 3; round++)
        toy_launch(toy, TOY_ACCUMULATE, total, toy_upload(toy, seed + 2 * round), 0);
    toy_read(toy, total, 0);
}

void fuzz_seeds(void)
{
    for (unsigned loops = 0; loops < 2; loops++) {
        struct cody_buffer seed = {0};

        toy_journal(loops ? looping : once, 0, &seed);
        fuzz_seed(&seed);
    }
}
