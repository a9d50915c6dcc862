/* Contexts, through the real stack. tests/opencl/test_context.py gives them a cloud and a GPU. */
#include "tests/lib/context.h"

#include <stdlib.h>
#include <string.h>

static const char source[] =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "typedef struct { char tag; float4 scale; long big; } parts;\n"
    "kernel void idle(global int *y) {}\n"
    "kernel void add(global int *y, int by) { y[get_global_id(0)] += by * FACTOR; }\n"
    "kernel __attribute__((reqd_work_group_size(4, 1, 1)))\n"
    "void every(global float *y, char c, parts p, constant float *x, global int *none,\n"
    "           local float *shared, half2 h, float3 v) {\n"
    "    local float own[4];\n"
    "    int i = get_local_id(0);\n"
    "    shared[i] = x[i];\n"
    "    own[i] = c + p.tag + p.scale.w + (p.big >> 40) + (h * h).y + v.z + !none;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    y[i] = shared[3 - i] + own[3 - i];\n"
    "}\n"
    "kernel void grid(global uint *y) {\n"
    "    atomic_max(y, get_global_id(0));\n"
    "    atomic_max(y + 1, get_global_id(1));\n"
    "    atomic_inc(y + 2);\n"
    "    y[3] = get_work_dim();\n"
    "}\n"
    "kernel void until(global uint *y, uint n) { do atomic_inc(y + n - 1); while (--n); }\n";

struct cody_context *context;
static struct cody_program *program;

#define VALUE(x) {.value = &(x), .size = sizeof(x)}

struct cody_mem *new_mem(const void *data, size_t size)
{
    struct cody_mem *mem = cody_mem_new(context, size, &failure);

    assert_done(mem && (!data || cody_mem_write(mem, 0, data, size, &failure)));
    return mem;
}

static struct cody_launch launch_of(const char *name, const struct cody_launch_argument *arguments,
                                    size_t global)
{
    struct cody_launch launch = {.arguments = arguments, .dimensions = 1, .global = {global}};

    if (!program)
        assert_done(program = cody_program_build(context, source, "-D FACTOR=3", &failure));
    const struct cody_program_info *info = cody_program_info(launch.program = program);

    assert_string_equal(info->built ? "" : info->log, "");
    while (strcmp(info->kernels[launch.kernel]->name, name) != 0)
        assert_true(++launch.kernel < info->kernel_count);
    return launch;
}

static bool launch(const char *name, const struct cody_launch_argument *arguments, size_t global)
{
    struct cody_launch made = launch_of(name, arguments, global);

    return cody_context_launch(context, &made, &failure);
}

void occupy(struct cody_mem *mem)
{
    assert_done(launch("idle", &(struct cody_launch_argument){.mem = mem}, 1));
}

static int word_of(struct cody_mem *mem, size_t index)
{
    int word = 0;

    assert_done(cody_mem_read(mem, index * sizeof(word), &word, sizeof(word), &failure));
    return word;
}

TEST(a_program_is_described)
{
    size_t index = launch_of("every", NULL, 1).kernel;
    const struct cody_kernel_info *every = cody_program_info(program)->kernels[index];

    assert_int_equal(every->parameter_count, 8);
    assert_int_equal(every->required_group[0], 4);
    assert_int_equal(every->local_size, 16);
    assert_string_equal(every->parameters[2]->type, "parts");
    assert_int_equal(every->parameters[2]->size, 48);
    assert_int_equal(every->parameters[3]->kind, CODY_PARAMETER_CONSTANT);
    assert_string_equal(every->parameters[5]->name, "shared");
}

TEST(a_mistake_is_in_the_log_at_its_line)
{
    struct cody_program *wrong =
        cody_program_build(context, "\nkernel void k() { A; }", "-DA=b", &failure);

    assert_done(wrong);
    assert_false(cody_program_info(wrong)->built);
    assert_non_null(strstr(cody_program_info(wrong)->log, ":2:19: error: use of undeclared"));
    cody_program_free(wrong);
}

TEST(every_kind_of_argument_arrives_in_one_batch)
{
    struct {
        char tag;
        _Alignas(16) float scale[4];
        int64_t big;
    } parts = {20, {0, 0, 0, 300}, 4000ll << 40};
    float x[36] = {[32] = 0.125f, 0.25f, 0.375f, 0.5f}, v[4] = {0, 0, 50000}, y[4];
    uint16_t halves[] = {0, 0x4200}; /* 3 */
    uint32_t rounds = 3;
    char c = 1;
    struct cody_mem *out = new_mem(NULL, sizeof(y)), *in = new_mem(x, sizeof(x));
    struct cody_mem *ids = new_mem(NULL, 16), *counts = new_mem(NULL, 16);
    const struct cody_launch_argument arguments[] = {
        {.mem = out}, VALUE(c),     VALUE(parts),  {.mem = in, .offset = 128},
        {0},          {.size = 16}, VALUE(halves), VALUE(v)};
    const struct cody_launch_argument of_grid = {.mem = ids};
    struct cody_launch grid = launch_of("grid", &of_grid, 70001);
    uint64_t batches = cody_context_info(context)->batches;

    grid.dimensions = 3;
    grid.global[1] = grid.global[2] = grid.local[0] = 1;
    grid.offset[0] = 100, grid.offset[1] = 7;
    assert_done(launch("every", arguments, 4) && cody_context_launch(context, &grid, &failure));
    /* On a dry run's zeros, this one would stray, and never end. */
    assert_done(
        launch("until", (struct cody_launch_argument[]){{.mem = counts}, VALUE(rounds)}, 1));
    cody_mem_free(in);
    assert_int_equal(cody_context_info(context)->waiting, 3);
    assert_done(cody_mem_read(out, 0, y, sizeof(y), &failure));
    for (int i = 0; i < 4; i++)
        assert_true(y[i] == 54331 + x[35 - i]);
    assert_int_equal(word_of(ids, 0), 70100);
    assert_int_equal(word_of(ids, 1), 7);
    assert_int_equal(word_of(ids, 2), 70001);
    assert_int_equal(word_of(ids, 3), 3);
    assert_int_equal(word_of(counts, 2), 1);
    assert_int_equal(cody_context_info(context)->batches, batches + 1);
}

TEST(memory_outlives_a_batch_and_a_failure)
{
    struct cody_mem *sums[] = {new_mem(NULL, 8), new_mem(NULL, 12)}, *spare = new_mem(NULL, 4);
    uint32_t far = 1u << 28;

    for (int by = 1; by <= 10; by++) {
        assert_done(
            launch("add", (struct cody_launch_argument[]){{.mem = sums[by % 2]}, VALUE(by)}, 2));
        assert_done(cody_context_finish(context, &failure));
        if (by != 5)
            continue;
        assert_done(
            launch("until", (struct cody_launch_argument[]){{.mem = spare}, VALUE(far)}, 1));
        assert_fails(cody_context_finish(context, &failure), CODY_ERROR_GPU, "kernel until: ");
        assert_int_equal(cody_context_info(context)->failures, 1);
    }
    assert_int_equal(word_of(sums[0], 1), 3 * 30);
    assert_int_equal(word_of(sums[1], 0), 3 * 25);
}

TEST(a_long_batch_is_cut)
{
    struct cody_mem *sum = new_mem(NULL, 8);
    uint64_t batches = cody_context_info(context)->batches;

    for (int by = 1; by <= 2049; by++)
        assert_done(launch("add", (struct cody_launch_argument[]){{.mem = sum}, VALUE(by)}, 2));
    assert_int_equal(word_of(sum, 0), 3 * 2049 * 1025);
    assert_int_equal(cody_context_info(context)->batches, batches + 3);
}

TEST(a_bad_launch_is_refused)
{
    struct cody_mem *mem = new_mem(NULL, 256);
    int by = 1;
    struct cody_launch_argument arguments[] = {{.mem = mem}, VALUE(by)};
    struct cody_launch add = launch_of("add", arguments, 1024);

    add.local[0] = 512;
    assert_fails(cody_context_launch(context, &add, &failure), CODY_ERROR_ARGUMENT, "at most 256");
    add.local[0] = 3;
    assert_fails(cody_context_launch(context, &add, &failure), CODY_ERROR_ARGUMENT,
                 "do not divide");
    assert_fails(launch("add", arguments, 0), CODY_ERROR_ARGUMENT, "kernel add: a grid has 1 to");
    assert_fails(launch("add", arguments, 1ull << 32), CODY_ERROR_ARGUMENT, "a grid has 1 to");
    arguments[1].size = 2;
    assert_fails(launch("add", arguments, 1), CODY_ERROR_ARGUMENT,
                 "`int by`: it takes a value of 4");
    arguments[0].offset = 64;
    assert_fails(launch("add", arguments, 1), CODY_ERROR_ARGUMENT, "a multiple of 128");
    assert_int_equal(cody_context_info(context)->waiting, 0);
}

TEST(only_this_process_has_contexts)
{
    struct cody_options *options = cody_options_new();

    cody_options_set_number(options, CODY_OPTION_RUNTIME, CODY_RUNTIME_DAEMON);
    assert_fails(cody_context_open(options, &failure), CODY_ERROR_ARGUMENT, "`cody capture`");
    cody_options_free(options);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest offline[] = {
        cmocka_unit_test(transfers_agree_with_a_model_on_the_cpu),
        cmocka_unit_test(a_bad_transfer_is_refused),
        cmocka_unit_test(only_this_process_has_contexts),
    };
    const struct CMUnitTest recorded[] = {
        cmocka_unit_test(a_program_is_described),
        cmocka_unit_test(a_mistake_is_in_the_log_at_its_line),
        cmocka_unit_test(every_kind_of_argument_arrives_in_one_batch),
        cmocka_unit_test(memory_outlives_a_batch_and_a_failure),
        cmocka_unit_test(transfers_agree_with_a_model_on_the_gpu),
        cmocka_unit_test(a_long_batch_is_cut),
        cmocka_unit_test(a_bad_launch_is_refused),
        cmocka_unit_test(each_item_of_a_ragged_grid_sees_the_whole),
        cmocka_unit_test(a_ragged_launch_that_would_be_wrong_fails),
    };
    struct cody_options *options = place();

    /* Without a GPU's name, only what needs no cloud. */
    cody_options_set_text(options, CODY_OPTION_GPU, argc > 1 ? argv[1] : "sim:g57-mt8192");
    cody_options_set_number(options, CODY_OPTION_KEEP_GPU, 1);
    context = cody_context_open(options, &failure);
    cody_options_free(options);
    int failed = !context || cmocka_run_group_tests(offline, NULL, NULL) ||
                 (argc > 1 && cmocka_run_group_tests(recorded, NULL, NULL));

    cody_context_close(context);
    return failed;
}
