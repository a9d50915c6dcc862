#include "tests/capture/rig.h"

#include <stdlib.h>
#include <string.h>

#include "proto/core/weights.h"
#include "workload/opencl/batch.h"

#define RUNS 3u

struct rig {
    struct cody_buffer journals[RUNS];
    struct cody_capture_run runs[RUNS];
    struct toy_vector files[RUNS][RIG_ROUNDS];
    struct cody_capture capture;
    struct cody_error error;
};

/* What the latest capture gave its batch. */
static struct {
    struct cody_cl_command command;
    struct cody_cl_argument arguments[3];
} lowered[64];
static size_t lowered_count;

void __real_cody_cl_batch_add(struct cody_cl_batch *batch, const struct cody_cl_command *command);
void __wrap_cody_cl_batch_add(struct cody_cl_batch *batch, const struct cody_cl_command *command);

void __wrap_cody_cl_batch_add(struct cody_cl_batch *batch, const struct cody_cl_command *command)
{
    __real_cody_cl_batch_add(batch, command);
    if (lowered_count == CODY_COUNT(lowered))
        return;
    lowered[lowered_count].command = *command;
    if (command->op == CODY_CL_LAUNCH)
        lowered[lowered_count].command.launch.arguments = memcpy(
            lowered[lowered_count].arguments, command->launch.arguments,
            cody_cl_kernel_of(&command->launch)->parameter_count * sizeof(struct cody_cl_argument));
    lowered_count++;
}

static bool make(struct rig *rig, rig_program *program, struct cody_capture_options options)
{
    static const char *const texts[RUNS] = {"a", "b", "c"};
    struct toy toy = toy_device();

    for (unsigned run = 0; run < RUNS; run++) {
        toy_journal(program, (int)run, &rig->journals[run]);
        for (int round = 0; round < RIG_ROUNDS; round++)
            rig->files[run][round] = rig_input((int)run, round);
        rig->runs[run].text = texts[run];
        rig->runs[run].file = (struct cody_tensor){
            CODY_TYPE_INT32, {2, {RIG_ROUNDS, TOY_LANES}}, (const uint8_t *)rig->files[run]};
        assert_true(cody_cl_journal_read(&rig->runs[run].trace, rig->journals[run].data,
                                         rig->journals[run].size, &rig->error));
    }
    options.device = &toy.device;
    lowered_count = 0;
    bool done = cody_capture_make(&rig->capture, rig->runs, RUNS, &options, &rig->error);

    toy_free(&toy);
    return done;
}

static void rig_free(struct rig *rig)
{
    cody_capture_free(&rig->capture);
    for (unsigned run = 0; run < RUNS; run++) {
        cody_cl_trace_free(&rig->runs[run].trace);
        cody_buffer_free(&rig->journals[run]);
    }
}

static const uint8_t *sample_of(const struct cody_capture *capture, const char *name, uint32_t run,
                                uint32_t iteration)
{
    const struct cody_capture_port *port = capture->ports;

    while (port->unused || strcmp(port->binding.name, name) != 0)
        port++;
    return cody_capture_sample(capture, port, run, iteration);
}

/* What a buffer has to hold when an iteration begins, and if it is read-only when that ends. */
static const uint8_t *given(const struct cody_capture *capture, const struct cody_binding *binding,
                            uint32_t run, uint32_t iteration)
{
    const struct cody_buffer *file = &capture->workload.weights;
    struct cody_weights weights;

    assert_null(cody_weights_open(&weights, file->data, file->size));
    if (binding->role == CODY_ROLE_INPUT)
        return sample_of(capture, binding->name, run, iteration);
    return cody_weights_cover(binding) ? cody_weights_find(&weights, binding) : NULL;
}

static void replay(const struct cody_capture *capture, struct toy *toy, uint32_t run,
                   uint32_t iteration)
{
    const struct cody_binding *bindings = capture->workload.bindings;
    uint32_t count = capture->workload.plan.buffer_count;

    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *contents = given(capture, &bindings[i], run, iteration);

        if (iteration && bindings[i].role == CODY_ROLE_STATE)
            continue;
        free(toy->mems[i]);
        toy->mems[i] = cody_alloc(cody_binding_size(&bindings[i]), 1);
        if (contents)
            memcpy(toy->mems[i], contents, cody_binding_size(&bindings[i]));
    }
    for (size_t i = 0; i < lowered_count; i++)
        toy_execute(toy, &lowered[i].command, NULL);
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *expected = NULL;

        if (bindings[i].role == CODY_ROLE_OUTPUT)
            expected = sample_of(capture, bindings[i].name, run, iteration);
        else if (cody_role_is_read_only(bindings[i].role))
            expected = given(capture, &bindings[i], run, iteration);
        if (expected)
            assert_memory_equal(toy->mems[i], expected, cody_binding_size(&bindings[i]));
    }
}

static void summarise(const struct cody_capture *capture, struct cody_buffer *text)
{
    const struct cody_workload *workload = &capture->workload;
    unsigned of_role[CODY_ROLE_LAST + 1] = {0};

    for (unsigned role = CODY_ROLE_INPUT; role <= CODY_ROLE_LAST; role++) {
        for (uint32_t i = 0; i + 1 < workload->plan.buffer_count; i++) {
            of_role[role] += workload->bindings[i].role == role;
            if (workload->bindings[i].role == role &&
                (role == CODY_ROLE_INPUT || role == CODY_ROLE_OUTPUT))
                cody_buffer_printf(text, "%s ", workload->bindings[i].name);
        }
        cody_buffer_printf(text, "%s", role == CODY_ROLE_INPUT ? "-> " : "");
    }
    assert_int_equal(of_role[CODY_ROLE_CONSTANT], 0);
    cody_buffer_printf(text, "| %u weights, %u states |", of_role[CODY_ROLE_WEIGHT],
                       of_role[CODY_ROLE_STATE]);
    for (size_t i = 0; i < lowered_count; i++) {
        const struct cody_cl_command *command = &lowered[i].command;

        cody_buffer_printf(text, " %s",
                           command->op == CODY_CL_LAUNCH ? cody_cl_kernel_of(&command->launch)->name
                           : command->op == CODY_CL_COPY ? "copy"
                                                         : "fill");
    }
    if (capture->loops)
        cody_buffer_printf(text, " | %u times", capture->loop.count);
}

void assert_captures(rig_program *program, struct cody_capture_options options, const char *summary)
{
    struct cody_buffer text = {0};
    struct rig rig = {0};

    if (!make(&rig, program, options))
        fail_msg("%s", rig.error.text);
    for (uint32_t run = 0; run < RUNS; run++) {
        struct toy toy = toy_device();

        for (uint32_t iteration = 0; iteration < rig.capture.loop.count; iteration++)
            replay(&rig.capture, &toy, run, iteration);
        toy_free(&toy);
    }
    summarise(&rig.capture, &text);
    assert_string_equal(text.data, summary);
    cody_buffer_free(&text);
    rig_free(&rig);
}

void assert_refuses(rig_program *program, struct cody_capture_options options, const char *part)
{
    struct rig rig = {0};

    assert_false(make(&rig, program, options));
    if (!strstr(rig.error.text, part))
        fail_msg("%s", rig.error.text);
    rig_free(&rig);
}

bool rig_same_plan(rig_program *one, rig_program *other)
{
    struct rig first = {0}, second = {0};

    assert_true(make(&first, one, DEFAULTS) && make(&second, other, DEFAULTS));
    bool same =
        !memcmp(first.capture.workload.digest, second.capture.workload.digest, CODY_DIGEST_SIZE);

    rig_free(&first);
    rig_free(&second);
    return same;
}
