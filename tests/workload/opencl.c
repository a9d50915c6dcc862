/* From a program's source and options to the text that travels, and from a batch to its plan. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/unit.h"
#include "workload/opencl/batch.h"

static char folder[] = "/tmp/cody-opencl-XXXXXX";
static struct cody_cl_program program;
static struct cody_error error;

static bool prepare(const char *source, const char *options)
{
    cody_cl_program_free(&program);
    return cody_cl_program_prepare(&program, source, options, &error);
}

static void save(const char *path, const char *text)
{
    assert_true(cody_file_write(path, text, strlen(text), 0600, &error));
}

static size_t times(const char *text, const char *word)
{
    size_t count = 0;

    while ((text = strstr(text, word)))
        count++, text++;
    return count;
}

/* As a binary is built. */
static void assert_prepares_to_itself(void)
{
    struct cody_cl_program again = {0};

    assert_true(cody_cl_program_prepare(&again, program.info.source, program.info.options, &error));
    assert_string_equal(again.info.source, program.info.source);
    assert_int_equal(again.options, program.options);
    cody_cl_program_free(&again);
}

TEST(macros_become_lines_and_only_listed_options_travel)
{
    assert_true(prepare("\xef\xbb\xbfx",
                        " -DA -D B=\"1 +\n2\" -D F(x)=\\\"s\\\" -UA -w -g\t-cl-mad-enable"));
    assert_string_equal(program.info.source,
                        "#define A 1\n\n#define B 1 + 2\n\n#define F(x) \"s\"\n\n"
                        "#undef A\n#line 1\nx\n");
    assert_string_equal(program.info.options, "-cl-mad-enable -w");
    assert_prepares_to_itself();
}

TEST(a_bad_option_is_named)
{
    static const char *const cases[][2] = {
        {"-cl-std=CL2.0", "no build option '-cl-std=CL2.0'"},
        {"-Xclang -load", "'-Xclang'"},
        {"-w -D", "-D has no value"},
        {"-D =1", "needs a macro's name"},
        {"-U A=1", "needs a macro's name"},
        {"-", "no build option"},
    };

    for (size_t i = 0; i < CODY_COUNT(cases); i++) {
        assert_false(prepare("", cases[i][0]));
        assert_non_null(strstr(error.text, cases[i][1]));
        assert_int_equal(cody_error_cause(&error), CODY_CAUSE_ARGUMENT);
    }
}

TEST(included_files_travel_and_their_folders_do_not)
{
    assert_true(cody_folder_make("my headers/sub", 0700, &error));
    save("my headers/sub/a.h", "\xef\xbb\xbf#pragma once\r\n#include \"b.h\"\r\nint a; // caf\xe9");
    save("my headers/sub/b.h", "#ifndef B\r#define B\r#include <sub/a.h>\rint b;\r#endif\r");
    char *options = cody_format("-I /nowhere -I\"%s/my headers\"", folder);

    assert_true(prepare("/*\n#include <sub/b.h>\n*/\n # include <sub/a.h> // why\n"
                        "#if 0\n#include \"missing.h\"\n#endif\nint c;\n",
                        options));
    const char *text = program.info.source;

    assert_int_equal(times(text, "int b;"), 1);
    assert_int_equal(times(text, "#ifndef CODY_ONCE_"), times(text, "int a;"));
    assert_non_null(strstr(text, "\n#endif\n#line 4 \"input.cl\"\n // why\n#if 0\n"
                                 "#include \"missing.h\"\n#endif\n#line 8 \"input.cl\"\nint c;\n"));
    assert_non_null(strstr(text, "\nint b;\n"));
    assert_null(strstr(text, "headers"));
    assert_null(strstr(text, "\xef\xbb\xbf"));
    assert_prepares_to_itself();
    free(options);
}

TEST(what_is_too_large_or_no_text_is_refused)
{
    char name[] = "0.h", line[] = "#include \"1.h\"\n";

    for (int digit = '0'; digit <= '9'; digit++) {
        struct cody_buffer text = {0};

        name[0] = (char)digit;
        line[10] = (char)(digit + 1);
        for (int i = 0; i < 100; i++)
            cody_buffer_printf(&text, "%s", line);
        save(name, (char *)text.data);
        cody_buffer_free(&text);
    }
    assert_false(prepare("#include \"0.h\"", ""));
    assert_non_null(strstr(error.text, "over the limit of 960 KiB"));
    assert_true(cody_file_write("wide.h", "\xff\xfei\0n\0t\0", 8, 0600, &error));
    assert_false(prepare("#include \"wide.h\"", ""));
    assert_string_equal(error.text, "wide.h has a NUL byte; save it as UTF-8");
}

/* kernel void k(global int *y, char c, long2 n) */
static const uint8_t answer[] = "\1log\0\1k\0\0\0\0\0\x7f\x10\0\0\3"
                                "\1\0\0y\0int*\0"
                                "\4\0\1c\0char\0"
                                "\4\0\x10n\0long2";

TEST(a_damaged_answer_is_refused)
{
    assert_true(prepare("", ""));
    for (size_t size = 0; size < sizeof(answer); size++)
        assert_false(cody_cl_program_answer(&program, answer, size, &error));
    assert_true(cody_cl_program_answer(&program, answer, sizeof(answer), &error));
    assert_string_equal(program.info.kernels[0]->parameters[2]->type, "long2");
}

static void plan_with(char fill, struct cody_workload *workload, struct cody_buffer *values)
{
    char bytes[16];
    const struct cody_cl_argument arguments[] = {{0}, {0, 0, 1, bytes}, {0, 0, 16, bytes}};
    const struct cody_cl_command commands[] = {
        {.op = CODY_CL_LAUNCH, .launch = {&program, 0, 1, {0}, {1, 1, 1}, {1, 1, 1}, arguments}},
        {.op = CODY_CL_FILL, .to.offset = (uint32_t)fill * 16, .size = {32, 16}, .data = bytes},
    };
    struct cody_cl_batch batch = {0};

    memset(bytes, fill, sizeof(bytes));
    for (size_t i = 0; i < CODY_COUNT(commands); i++)
        cody_cl_batch_add(&batch, &commands[i]);
    const struct cody_binding bindings[] = {
        {"0", CODY_ROLE_CACHE, CODY_TYPE_UINT8, 1, {4096}},
        {"values", CODY_ROLE_INPUT, CODY_TYPE_UINT8, 1, {(uint32_t)batch.values.size}}};

    assert_true(cody_cl_batch_plan(&batch, bindings, CODY_COUNT(bindings), workload, &error));
    cody_buffer_add(values, batch.values.data, batch.values.size);
    cody_cl_batch_free(&batch);
}

TEST(no_value_is_in_a_plan)
{
    struct cody_workload request = {0}, plans[2] = {0};
    struct cody_buffer values[2] = {0};

    assert_true(prepare("", "") && cody_cl_program_request(&program, &request, &error) &&
                cody_cl_program_answer(&program, answer, sizeof(answer), &error));
    for (int i = 0; i < 2; i++)
        plan_with((char)('a' + i), &plans[i], &values[i]);
    assert_memory_equal(plans[0].digest, plans[1].digest, CODY_DIGEST_SIZE);
    assert_memory_equal(values[1].data, "\1\0\0\0b\0\0\0\0\0\0\0\0\0\0\0bbbbbbbbbbbbbbbb", 32);
    for (int i = 0; i < 2; i++) {
        cody_workload_free(&plans[i]);
        cody_buffer_free(&values[i]);
    }
    cody_workload_free(&request);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(macros_become_lines_and_only_listed_options_travel),
        cmocka_unit_test(a_bad_option_is_named),
        cmocka_unit_test(included_files_travel_and_their_folders_do_not),
        cmocka_unit_test(what_is_too_large_or_no_text_is_refused),
        cmocka_unit_test(a_damaged_answer_is_refused),
        cmocka_unit_test(no_value_is_in_a_plan),
    };

    if (!mkdtemp(folder) || chdir(folder))
        return 1;
    int failed = cmocka_run_group_tests(tests, NULL, NULL);

    cody_cl_program_free(&program);
    cody_folder_remove(folder);
    return failed;
}
