/*
 * Fails each of the library's allocations in turn, alone and with all that follow. Each time the
 * call has to say so, hold nothing afterwards, and leave the GPU to others. Under ASan, no memory
 * may leak either. The argument is a pattern for the tests to run.
 */
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "tests/lib/failing.h"
#include "tests/lib/place.h"

static size_t count_paths(const char *pattern)
{
    glob_t found = {0};

    glob(pattern, GLOB_NOSORT, NULL, &found);
    size_t count = found.gl_pathc;

    globfree(&found);
    return count;
}

/* Descriptors, and mappings of the tests' own files. */
static size_t count_held(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t count = count_paths("/proc/self/fd/*");
    char line[4096];

    if (!maps)
        err(1, "maps");
    while (fgets(line, sizeof(line), maps))
        count += strstr(line, "/share/m.") || strstr(line, "/share/scale.") ||
                 strstr(line, "/share/photo.");
    fclose(maps);
    return count;
}

/* The simulated GPU has a job fault when it lacks memory, and other libraries may not say why. */
static bool is_for_memory(void)
{
    return fail_other_libraries || failure.code == CODY_ERROR_MEMORY ||
           (strstr(failure.text, "the GPU says") && strstr(failure.text, "memory"));
}

/* `bystander` may be NULL. `step` is 1 to fail every allocation. */
static void fail_each(bool (*work)(void), struct cody_session *bystander, long step)
{
    long failures = 0;

    assert_done(work());
    size_t held = count_held();

    for (long turn = 0, reached = true; reached; turn++) {
        fail_allocation(1 + turn / 2 * step, turn % 2);
        bool done = work();

        reached = stop_failing();
        failures += !done;
        assert_done(done || (reached && is_for_memory()));
        assert_int_equal(count_held(), held);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
        if (bystander)
            assert_scales(bystander);
    }
    print_message("%ld calls failed for want of memory\n", failures);
    assert_true(failures > 0);
}

/* The trusted client has room for one session. */
static struct cody_session *open_bystander(void)
{
    struct cody_options *options = place();

    cody_options_set_number(options, CODY_OPTION_KEEP_GPU, 1);
    struct cody_session *session = open_with("scale.onnx", options);

    assert_scales(session);
    if (runtime() != CODY_RUNTIME_DAEMON_TEE)
        return session;
    cody_session_close(session);
    return NULL;
}

static bool use_model(void)
{
    struct cody_session *session = open_with("scale.onnx", place());
    bool right = true;
    bool done = session && cody_session_bind_file(session, NULL, "photo.png", &failure) &&
                cody_session_bind_file(session, NULL, "photo.jpg", &failure) &&
                scale(session, 1, &right);

    cody_session_close(session);
    assert_true(right);
    return done;
}

TEST(quick_from_a_model_and_a_photo_to_an_answer)
{
    struct cody_session *bystander = open_bystander();

    fail_each(use_model, bystander, 1);
    cody_session_close(bystander);
}

static struct cody_session *survivor;

static bool run_again(void)
{
    bool right = true, done = scale(survivor, 2, &right);

    assert_true(right);
    return done;
}

TEST(quick_a_session_outlives_a_run_without_memory)
{
    assert_done(survivor = open_with("scale.onnx", place()));
    fail_each(run_again, survivor, 1);
    cody_session_close(survivor);
}

static bool use_context(void)
{
    struct cody_options *options = place();
    struct cody_context *context = cody_context_open(options, &failure);
    struct cody_mem *mem = context ? cody_mem_new(context, sizeof(int), &failure) : NULL;
    struct cody_program *program =
        mem ? cody_program_build(context, "kernel void k(global int *y, int x) { *y += x + X; }",
                                 "-D X=1", &failure)
            : NULL;
    int x = 20, y = 0;
    const struct cody_launch_argument arguments[] = {{.mem = mem},
                                                     {.value = &x, .size = sizeof(x)}};
    const struct cody_launch launch = {
        .program = program, .arguments = arguments, .dimensions = 1, .global = {1}};
    bool done = program && cody_context_launch(context, &launch, &failure) &&
                cody_mem_write(mem, 0, &x, sizeof(x), &failure) &&
                cody_context_launch(context, &launch, &failure) &&
                cody_mem_read(mem, 0, &y, sizeof(y), &failure);

    cody_options_free(options);
    cody_context_close(context);
    assert_true(!done || y == 41);
    return done;
}

TEST(context_from_a_source_to_an_answer)
{
    fail_each(use_context, NULL, 1);
}

static bool open_recording(void)
{
    struct cody_options *options = place();
    bool sealed = runtime() == CODY_RUNTIME_DAEMON_TEE;

    cody_options_set_text(options, CODY_OPTION_WEIGHTS, sealed ? "scale.sealed" : "m.weights");
    struct cody_session *session =
        open_with(sealed ? "sealed.cody" : getenv("TEST_RECORDING"), options);

    cody_session_close(session);
    return session;
}

TEST(quick_a_recording_on_a_gpu_of_its_own)
{
    fail_each(open_recording, NULL, 1);
}

static bool pack_and_survey(void)
{
    struct cody_pack *pack = cody_pack_open("m.json", CODY_PACK_WEIGHTS, NULL, &failure);
    bool done = pack && cody_pack_split(pack, &failure) &&
                cody_pack_save(cody_pack_layer(pack, 1), CODY_FILE_PLAN, "/dev/null", &failure);

    cody_pack_close(pack);
    for (const char **path = (const char *[]){"scale.onnx", "layers", NULL}; done && *path;
         path++) {
        struct cody_signature *signature = cody_signature_open(*path, NULL, &failure);

        done = signature;
        cody_signature_close(signature);
    }
    return done;
}

TEST(files_are_packed_and_surveyed)
{
    fail_each(pack_and_survey, NULL, 1);
}

static struct cody_pack *recorded;

static bool record(void)
{
    return cody_pack_record(recorded, &failure);
}

static void fail_recording(long step)
{
    struct cody_session *bystander = open_bystander();
    struct cody_options *options = place();

    cody_options_set_number(options, CODY_OPTION_FRESH, 1);
    assert_done(recorded = cody_pack_open("scale.onnx", 0, options, &failure));
    cody_options_free(options);
    fail_each(record, bystander, step);
    cody_pack_close(recorded);
    cody_session_close(bystander);
}

/* Each dry run takes a VM. */
TEST(sampled_dry_run)
{
    fail_recording(61);
}

TEST(whole_dry_run)
{
    fail_recording(1);
}

TEST(other_libraries_fail_too)
{
    fail_other_libraries = true;
    fail_each(use_model, NULL, 1);
    fail_other_libraries = false;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quick_from_a_model_and_a_photo_to_an_answer),
        cmocka_unit_test(quick_a_session_outlives_a_run_without_memory),
        cmocka_unit_test(quick_a_recording_on_a_gpu_of_its_own),
        cmocka_unit_test(context_from_a_source_to_an_answer),
        cmocka_unit_test(files_are_packed_and_surveyed),
        cmocka_unit_test(sampled_dry_run),
        cmocka_unit_test(whole_dry_run),
        cmocka_unit_test(other_libraries_fail_too),
    };

    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
