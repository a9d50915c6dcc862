/* The fields of a plan that only OpenCL has. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit.h"
#include "workload/layers.h"

#define KERNELS 3

struct sample {
    struct cody_plan plan;
    struct cody_plan_buffer buffers[3];
    struct cody_kernel kernels[KERNELS];
    struct cody_dispatch dispatches[2];
    struct cody_slice more[CODY_OPENCL_MAX_SLICES + 1 - CODY_DISPATCH_MAX_SLICES];
    uint8_t arguments[CODY_OPENCL_MAX_SLICES + 1];
};

static const char source[] = "the source", same_text[] = "the source";
static struct sample sample;
static struct cody_workload made;
static struct cody_error error;

/* Every slice reads the second buffer, each at an offset of its own. */
static void set_slices(struct cody_dispatch *dispatch, uint32_t count)
{
    dispatch->slice_count = dispatch->argument_count = dispatch->arguments_size = count;
    dispatch->arguments = memset(sample.arguments, CODY_ARGUMENT_BUFFER, sizeof(sample.arguments));
    dispatch->more_slices = sample.more;
    for (uint32_t i = 0; i < count; i++)
        *cody_dispatch_edit_slice(dispatch, i) =
            (struct cody_slice){1, 16 * i, 16, CODY_SLICE_READ};
}

static void reset(void)
{
    sample = (struct sample){
        .plan = {3, KERNELS, 2, sample.buffers, sample.kernels, sample.dispatches, .version = 2},
        .buffers = {{{"unused", CODY_ROLE_SCRATCH, CODY_TYPE_UINT8, 1, {16}}, NULL},
                    {{"in", CODY_ROLE_INPUT, CODY_TYPE_UINT8, 1, {2048}}, NULL},
                    {{"out", CODY_ROLE_OUTPUT, CODY_TYPE_UINT8, 1, {16}}, NULL}},
        .kernels = {{CODY_LANGUAGE_OPENCL, "a", source, 0},
                    {CODY_LANGUAGE_OPENCL, "b", same_text, 0},
                    {CODY_LANGUAGE_OPENCL, "c", source, 0}},
        .dispatches = {{.layer = "one", .groups = {1, 1, 1}, .local = {1, 1, 1}},
                       {.layer = "two", .kernel = 2, .groups = {1, 1, 1}, .local = {1, 1, 1}}},
    };
}

static bool encode(void)
{
    cody_workload_free(&made);
    return cody_workload_encode(&made, &sample.plan, NULL, &error);
}

static void assert_refused(const char *words)
{
    assert_false(encode());
    assert_non_null(strstr(error.text, words));
    reset();
}

TEST(kernels_with_one_pointer_share_a_source_from_version_2_on)
{
    reset();
    sample.kernels[2].options = 1u << (CODY_BUILD_OPTION_COUNT - 1);
    assert_true(encode());
    assert_ptr_equal(made.plan.kernels[2].source, made.plan.kernels[0].source);
    assert_ptr_not_equal(made.plan.kernels[1].source, made.plan.kernels[0].source);
    assert_int_equal(made.plan.kernels[2].options, sample.kernels[2].options);
    sample.kernels[2].options <<= 1;
    assert_refused("newer");
    sample.plan.version = 1;
    assert_true(encode());
    assert_ptr_not_equal(made.plan.kernels[2].source, made.plan.kernels[0].source);
}

TEST(a_shared_source_is_an_earlier_kernels)
{
    reset();
    assert_true(encode());
    uint8_t *field = memmem(made.bytes.data, made.bytes.size, "c\0\0\5\1\0", 6);

    assert_non_null(field);
    for (uint8_t owner = 0; owner <= KERNELS; owner++) {
        field[5] = owner;
        assert_int_equal(
            !cody_plan_decode(&made.plan, made.bytes.data, made.bytes.size, made.memory),
            owner < 2);
    }
}

TEST(many_slices_read_back_and_survive_a_split)
{
    struct cody_workload *layers;
    size_t count;

    reset();
    set_slices(&sample.dispatches[0], 9);
    set_slices(&sample.dispatches[1], CODY_OPENCL_MAX_SLICES);
    assert_true(encode());
    assert_true(cody_workload_split(&made, &layers, &count, &error) && count == 2);
    for (uint32_t i = 0; i < CODY_OPENCL_MAX_SLICES; i++) {
        const struct cody_slice *whole = cody_dispatch_slice(&made.plan.dispatches[1], i);
        const struct cody_slice *part = cody_dispatch_slice(layers[1].plan.dispatches, i);

        assert_true(whole->buffer == 1 && whole->offset == 16 * i);
        assert_true(part->buffer == 0 && part->offset == 16 * i);
    }
    cody_layers_free(layers, count);
}

TEST(slices_have_their_limits)
{
    reset();
    set_slices(sample.dispatches, CODY_OPENCL_MAX_SLICES + 1);
    assert_refused("damaged");
    set_slices(sample.dispatches, 9);
    sample.more[0].offset = 2048;
    assert_refused("outside its buffer");
    set_slices(sample.dispatches, 9);
    sample.plan.version = 1;
    assert_refused("damaged");
    set_slices(sample.dispatches, 10);
    assert_true(encode());
    uint8_t *total = memmem(made.bytes.data, made.bytes.size, "\7\1\2\0", 4);

    assert_non_null(total);
    for (total[2] = 1; total[2] <= 3; total[2] += 2)
        assert_non_null(
            cody_plan_decode(&made.plan, made.bytes.data, made.bytes.size, made.memory));
}

TEST(the_slices_of_all_dispatches_are_limited)
{
    const uint32_t most = CODY_PLAN_MAX_MORE_SLICES / 32;
    struct cody_dispatch *many = cody_alloc(most + 1, sizeof(*many));

    reset();
    set_slices(sample.dispatches, CODY_DISPATCH_MAX_SLICES + 32);
    for (uint32_t i = 0; i <= most; i++)
        many[i] = sample.dispatches[0];
    sample.plan.dispatches = many;
    sample.plan.dispatch_count = most;
    assert_true(encode());
    sample.plan.dispatch_count++;
    assert_refused("131072 slices");
    free(many);
}

#define GRID(...) (sample.dispatches[0] = (struct cody_dispatch){__VA_ARGS__})

TEST(a_range_reads_back_within_its_bounds)
{
    reset();
    GRID(.groups = {1u << 24, 1, 1}, .local = {255, 1, 1}, .dimensions = 2,
         .offsets = {(1u << 24) - 1, 7});
    assert_true(encode());
    assert_int_equal(made.plan.dispatches[0].groups[0], 1u << 24);
    assert_int_equal(made.plan.dispatches[0].dimensions, 2);
    assert_memory_equal(made.plan.dispatches[0].offsets, sample.dispatches[0].offsets, 12);
    sample.dispatches[0].offsets[0]++;
    assert_refused("4294967295");
    GRID(.groups = {65536, 65536, 1}, .local = {1, 1, 1});
    assert_refused("4294967295");
    GRID(.groups = {32769, 32769, 1}, .local = {1, 1, 1});
    assert_true(encode());
    sample.dispatches[0].local[0] = 2;
    assert_refused("too large for a job");
    GRID(.groups = {1, 2, 1}, .local = {1, 1, 1}, .dimensions = 1);
    assert_refused("more axes");
    GRID(.groups = {1, 1, 1}, .local = {1, 1, 1}, .dimensions = 2, .offsets = {0, 0, 1});
    assert_refused("more axes");
    sample.dispatches[0].dimensions = 4;
    assert_refused("damaged");
    sample.dispatches[0].groups[0] = 65536;
    sample.plan.version = 1;
    assert_refused("damaged");
}

static void reset_to_glsl(void)
{
    reset();
    for (unsigned i = 0; i < KERNELS; i++)
        sample.kernels[i].language = CODY_LANGUAGE_GLSL;
}

TEST(glsl_has_none_of_it)
{
    reset_to_glsl();
    assert_true(encode());
    assert_ptr_not_equal(made.plan.kernels[2].source, made.plan.kernels[0].source);
    sample.kernels[0].options = 1;
    assert_refused("damaged");
    reset_to_glsl();
    sample.dispatches[0].offsets[0] = 1;
    assert_refused("damaged");
    reset_to_glsl();
    set_slices(sample.dispatches, 9);
    sample.dispatches[0].argument_count = sample.dispatches[0].arguments_size = 0;
    assert_refused("damaged");
}

TEST(a_compile_only_plan_is_one_source_and_no_users_file)
{
    struct cody_workload read = {0};

    reset();
    sample.plan.compile_only = true;
    assert_refused("one OpenCL kernel and nothing else");
    sample.plan =
        (struct cody_plan){.kernel_count = 1, .kernels = sample.kernels, .compile_only = true};
    sample.kernels[0].name = "";
    assert_true(encode() && made.plan.compile_only);
    assert_false(cody_workload_read(&read, made.bytes.data, made.bytes.size, &error));
    assert_non_null(strstr(error.text, "only a request to compile"));
    cody_workload_free(&read);
    sample.kernels[0].language = CODY_LANGUAGE_GLSL;
    assert_refused("one OpenCL kernel and nothing else");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_with_one_pointer_share_a_source_from_version_2_on),
        cmocka_unit_test(a_shared_source_is_an_earlier_kernels),
        cmocka_unit_test(many_slices_read_back_and_survive_a_split),
        cmocka_unit_test(slices_have_their_limits),
        cmocka_unit_test(the_slices_of_all_dispatches_are_limited),
        cmocka_unit_test(a_range_reads_back_within_its_bounds),
        cmocka_unit_test(glsl_has_none_of_it),
        cmocka_unit_test(a_compile_only_plan_is_one_source_and_no_users_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
