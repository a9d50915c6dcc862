/* The plan and weights formats: what is written reads back, and nothing else is accepted. */
#include "proto/core/plan.h"

#include <string.h>

#include "base/digest.h"
#include "proto/core/weights.h"
#include "tests/unit.h"

struct sample {
    struct cody_plan_buffer buffers[3];
    struct cody_kernel kernel;
    struct cody_dispatch dispatch;
    uint8_t bytes[256];
    size_t size;
    uint32_t version;
    const char *target;
    struct cody_plan decoded;
    max_align_t memory[64];
};

static struct sample valid(void)
{
    return (struct sample){
        .buffers = {{{"in", CODY_ROLE_INPUT, CODY_TYPE_FLOAT32, 2, {3, 3}}, NULL},
                    {{"out", CODY_ROLE_OUTPUT, CODY_TYPE_INT32, 0, {0}}, NULL},
                    {{"table", CODY_ROLE_CONSTANT, CODY_TYPE_UINT8, 1, {3}},
                     (const uint8_t *)"abc"}},
        .kernel = {CODY_LANGUAGE_GLSL, "name", "source", 0},
        .dispatch = {.layer = "layer",
                     .groups = {65535, 2, 1},
                     .local = {16, 16, 1},
                     .slice_count = 2,
                     .slices = {{0, 16, 32, CODY_SLICE_READ}, {1, 0, 16, CODY_SLICE_WRITTEN}}},
    };
}

static const char *round_trip(struct sample *sample)
{
    struct cody_plan plan = {3,
                             1,
                             1,
                             sample->buffers,
                             &sample->kernel,
                             &sample->dispatch,
                             .version = sample->version,
                             .target = sample->target};
    struct cody_writer writer = {sample->bytes, sizeof(sample->bytes), 0};

    cody_plan_encode(&writer, &plan);
    sample->size = writer.used;
    assert_true(cody_plan_memory(sample->bytes, sample->size) <= sizeof(sample->memory));
    return cody_plan_decode(&sample->decoded, sample->bytes, sample->size, sample->memory);
}

TEST(a_plan_reads_back)
{
    struct sample sample = valid();

    assert_null(round_trip(&sample));
    assert_memory_equal(sample.decoded.buffers[2].bytes, "abc", 3);
    assert_string_equal(sample.decoded.kernels[0].source, "source");
    assert_string_equal(sample.decoded.dispatches[0].layer, "layer");
    assert_memory_equal(sample.decoded.dispatches[0].groups, sample.dispatch.groups, 12);
    assert_memory_equal(sample.decoded.dispatches[0].local, sample.dispatch.local, 12);
    assert_int_equal(sample.decoded.dispatches[0].slices[0].offset, 16);
}

TEST(a_target_reads_back_if_it_is_a_short_plain_name)
{
    static const char *const malformed[] = {"", "V3D", "v3d\n", "sixteenletters16"};
    struct sample sample = valid();

    assert_null(round_trip(&sample));
    assert_null(sample.decoded.target);
    sample.target = "fifteenletters1";
    assert_null(round_trip(&sample));
    assert_string_equal(sample.decoded.target, sample.target);
    for (size_t i = 0; i < CODY_COUNT(malformed); i++) {
        sample.target = malformed[i];
        assert_non_null(round_trip(&sample));
    }
}

TEST(another_length_or_version_is_refused)
{
    struct sample sample = valid();

    round_trip(&sample);
    for (size_t size = 0; size <= sample.size + 1; size++)
        if (size != sample.size)
            assert_non_null(cody_plan_decode(&sample.decoded, sample.bytes, size, sample.memory));
    sample.bytes[8]++;
    assert_non_null(strstr(
        cody_plan_decode(&sample.decoded, sample.bytes, sample.size, sample.memory), "newer"));
}

TEST(version_1_reads_back_and_has_nothing_of_version_2)
{
    struct sample sample = valid();

    sample.version = 1;
    assert_null(round_trip(&sample));
    assert_int_equal(sample.decoded.version, 1);
    assert_string_equal(sample.decoded.dispatches[0].layer, "layer");
    sample.buffers[2].binding.dims[0] = 0;
    assert_non_null(round_trip(&sample));
    sample.version = 2;
    assert_null(round_trip(&sample));
    sample.buffers[1].binding.role = CODY_ROLE_STATUS;
    assert_null(round_trip(&sample));
    sample.buffers[2].binding.dims[0] = 3;
    sample.version = 1;
    assert_non_null(round_trip(&sample));
}

/* The plan's last byte ends its dispatch's fields, and its byte 12 is its size. */
TEST(a_later_releases_field_is_skipped_or_refused_as_it_asks)
{
    struct sample sample = valid();

    round_trip(&sample);
    memcpy(sample.bytes + sample.size - 1, "\16\1x", 4);
    sample.size = sample.bytes[12] += 3;
    assert_null(cody_plan_decode(&sample.decoded, sample.bytes, sample.size, sample.memory));
    assert_int_equal(cody_plan_extent(sample.bytes, sample.size + 20), sample.size);
    sample.bytes[sample.size - 4] |= 1;
    assert_non_null(strstr(
        cody_plan_decode(&sample.decoded, sample.bytes, sample.size, sample.memory), "newer"));
}

TEST(twins_are_found_wherever_they_stand)
{
    enum {
        COUNT = 23
    };
    struct sample sample = valid();
    struct cody_plan_buffer buffers[COUNT];
    struct cody_plan plan = {COUNT, 1, 1, buffers, &sample.kernel, &sample.dispatch, .version = 2};
    char names[COUNT][2] = {0};
    max_align_t memory[256];
    uint8_t bytes[1024];

    sample.dispatch.slice_count = 0;
    for (unsigned one = 0; one < COUNT; one++)
        for (unsigned other = 0; other < COUNT; other++) {
            struct cody_writer writer = {bytes, sizeof(bytes), 0};

            for (unsigned i = 0; i < COUNT; i++) {
                names[i][0] = (char)('a' + (i == other ? one : i) * 7 % COUNT);
                buffers[i] = sample.buffers[0];
                buffers[i].binding.name = names[i];
            }
            cody_plan_encode(&writer, &plan);
            assert_int_equal(!cody_plan_decode(&sample.decoded, bytes, writer.used, memory),
                             one == other);
        }
}

#define REFUSED(change, words)                                                                     \
    do {                                                                                           \
        struct sample sample = valid();                                                            \
                                                                                                   \
        sample.change;                                                                             \
        const char *problem = round_trip(&sample);                                                 \
                                                                                                   \
        assert_true(problem &&strstr(problem, words));                                             \
    } while (0)

TEST(a_plan_beyond_its_bounds_is_refused)
{
    REFUSED(dispatch.slices[0].size = 33, "outside its buffer");
    REFUSED(dispatch.slices[0].offset = 0xfffffff0, "outside its buffer");
    REFUSED(dispatch.slices[0].offset = 4, "not aligned");
    REFUSED(dispatch.slices[0].size = CODY_SLICE_MAX_SIZE + 1, "128 MiB");
    REFUSED(dispatch.slices[0].buffer = 3, "damaged");
    REFUSED(dispatch.slices[0].use = CODY_SLICE_WRITTEN, "read-only");
    REFUSED(dispatch.kernel = 1, "damaged");
    REFUSED(dispatch.groups[0] = 65536, "damaged");
    REFUSED(dispatch.groups[2] = 0, "no workgroups");
    REFUSED(dispatch.local[2] = 2, "256 invocations");
    REFUSED(kernel.language = 0, "damaged");
    REFUSED(buffers[0].binding.role = CODY_ROLE_STATUS, "damaged");
    REFUSED(buffers[1] = sample.buffers[0], "same name");
}

static const char *with_arguments(struct sample *sample, enum cody_language language,
                                  const struct cody_argument *arguments, uint32_t count)
{
    static uint8_t encoded[64];
    struct cody_writer writer = {encoded, sizeof(encoded), 0};

    for (uint32_t i = 0; i < count; i++)
        cody_argument_encode(&writer, &arguments[i]);
    sample->kernel.language = language;
    sample->dispatch.argument_count = count;
    sample->dispatch.arguments = encoded;
    sample->dispatch.arguments_size = (uint32_t)writer.used;
    return round_trip(sample);
}

TEST(arguments_read_back_and_have_to_suit_the_language)
{
    struct cody_argument arguments[] = {
        {CODY_ARGUMENT_VALUE, CODY_TYPE_INT32, 8, (const uint8_t *)"12345678"},
        {.kind = CODY_ARGUMENT_BUFFER},
        {.kind = CODY_ARGUMENT_LOCAL, .size = 1024},
        {.kind = CODY_ARGUMENT_BUFFER},
    };
    struct sample sample = valid();

    assert_null(with_arguments(&sample, CODY_LANGUAGE_OPENCL, arguments, 4));
    const struct cody_dispatch *dispatch = sample.decoded.dispatches;
    struct cody_reader reader = cody_reader_of(dispatch->arguments, dispatch->arguments_size);

    for (size_t i = 0; i < CODY_COUNT(arguments); i++) {
        struct cody_argument read;

        assert_true(cody_argument_decode(&reader, &read));
        assert_int_equal(read.kind, arguments[i].kind);
        assert_int_equal(read.size, arguments[i].size);
        if (arguments[i].bytes)
            assert_memory_equal(read.bytes, arguments[i].bytes, read.size);
    }
    assert_int_equal(reader.left, 0);
    assert_non_null(with_arguments(&sample, CODY_LANGUAGE_OPENCL, arguments, 3));
    assert_non_null(with_arguments(&sample, CODY_LANGUAGE_GLSL, arguments, 4));
    assert_null(with_arguments(&sample, CODY_LANGUAGE_GLSL, arguments, 1));
    arguments[0].size = 6;
    assert_non_null(with_arguments(&sample, CODY_LANGUAGE_GLSL, arguments, 1));
}

TEST(weights_are_found_by_name_and_size)
{
    struct cody_binding first = {"a", CODY_ROLE_WEIGHT, CODY_TYPE_UINT8, 1, {3}}, second = first;
    uint8_t file[256] = {0}, digest[CODY_DIGEST_SIZE] = {7};
    struct cody_writer writer = {file, sizeof(file), 0};
    struct cody_weights weights;

    second.name = "ab";
    cody_weights_encode_header(&writer, digest, 2);
    assert_int_equal(cody_weights_encode_entry(&writer, &first), 64);
    assert_int_equal(cody_weights_encode_entry(&writer, &second), 128);
    cody_weights_encode_checksum(&writer, cody_sha256);
    assert_null(cody_weights_open(&weights, file, writer.used));
    assert_memory_equal(weights.plan_digest, digest, sizeof(digest));
    assert_ptr_equal(cody_weights_find(&weights, &second), file + 128);
    assert_ptr_equal(cody_weights_find(&weights, &first), file + 64);
    second.dims[0] = 4;
    assert_null(cody_weights_find(&weights, &second));
    for (size_t size = 0; size <= writer.used + 1; size++)
        if (size != writer.used)
            assert_non_null(cody_weights_open(&weights, file, size));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_reads_back),
        cmocka_unit_test(a_target_reads_back_if_it_is_a_short_plain_name),
        cmocka_unit_test(another_length_or_version_is_refused),
        cmocka_unit_test(version_1_reads_back_and_has_nothing_of_version_2),
        cmocka_unit_test(a_later_releases_field_is_skipped_or_refused_as_it_asks),
        cmocka_unit_test(twins_are_found_wherever_they_stand),
        cmocka_unit_test(a_plan_beyond_its_bounds_is_refused),
        cmocka_unit_test(arguments_read_back_and_have_to_suit_the_language),
        cmocka_unit_test(weights_are_found_by_name_and_size),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
