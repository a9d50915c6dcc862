/* An OpenCL program's options, source and one included file, and a cloud's answer for it. */
#include "base/file.h"
#include "tests/fuzz/fuzz.h"
#include "workload/opencl/batch.h"

enum {
    OPTIONS,
    SOURCE,
    HEADER,
    ANSWER,
    PARTS
};

static const char *header;

/* Every name that ends in .h is that one file, and there is no other. */
int __real_stat(const char *path, struct stat *status);
bool __real_cody_file_read(const char *path, size_t limit, struct cody_buffer *contents,
                           struct cody_error *error);
int __wrap_stat(const char *path, struct stat *status);
bool __wrap_cody_file_read(const char *path, size_t limit, struct cody_buffer *contents,
                           struct cody_error *error);

int __wrap_stat(const char *path, struct stat *status)
{
    const char *ending = strrchr(path, '.');

    if (!header)
        return __real_stat(path, status);
    return ending && !strcmp(ending, ".h") ? __real_stat(header, status) : -1;
}

bool __wrap_cody_file_read(const char *path, size_t limit, struct cody_buffer *contents,
                           struct cody_error *error)
{
    return __real_cody_file_read(header ? header : path, limit, contents, error);
}

/* As a context would let it through. */
static void add_launch(struct cody_cl_batch *batch, const struct cody_cl_program *program,
                       uint32_t index)
{
    static const uint8_t zeros[CODY_LAUNCH_MAX_VALUES];
    const struct cody_kernel_info *kernel = program->info.kernels[index];
    struct cody_cl_argument arguments[CODY_LAUNCH_MAX_POINTERS];

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct cody_parameter_info *parameter = kernel->parameters[i];

        if (i == CODY_COUNT(arguments) || parameter->kind == CODY_PARAMETER_OPAQUE)
            return;
        arguments[i] = (struct cody_cl_argument){
            i % 3 ? 0 : CODY_CL_NULL, 0, parameter->size ? (uint32_t)parameter->size : 4, zeros};
    }
    cody_cl_batch_add(batch,
                      &(struct cody_cl_command){
                          .op = CODY_CL_LAUNCH,
                          .launch = {program, index, 1, {0}, {1, 1, 1}, {1, 1, 1}, arguments}});
}

static bool plan_kernels(const struct cody_cl_program *program, struct cody_error *error)
{
    struct cody_cl_batch batch = {0};
    struct cody_workload plan = {0};

    for (uint32_t i = 0; i < program->info.kernel_count; i++)
        add_launch(&batch, program, i);
    const struct cody_binding bindings[] = {
        {"0", CODY_ROLE_CACHE, CODY_TYPE_UINT8, 1, {4096}},
        {"values", CODY_ROLE_INPUT, CODY_TYPE_UINT8, 1, {(uint32_t)batch.values.size}}};
    bool done = cody_cl_batch_plan(&batch, bindings, CODY_COUNT(bindings), &plan, error);

    cody_workload_free(&plan);
    cody_cl_batch_free(&batch);
    return done;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_reader input = cody_reader_of(data, size);
    struct cody_buffer part = {0}, parts[PARTS] = {0};
    struct cody_cl_program program = {0};
    struct cody_error error = {""};

    for (size_t i = 0; i < PARTS; i++)
        cody_buffer_add(&parts[i], "", 0);
    for (size_t i = 0; fuzz_next_part(&input, &part); i++)
        cody_buffer_add(&parts[i % PARTS], part.data, part.size);
    header = fuzz_file(parts[HEADER].data, parts[HEADER].size);
    bool done = cody_cl_program_prepare(&program, (char *)parts[SOURCE].data,
                                        (char *)parts[OPTIONS].data, &error) &&
                cody_cl_program_answer(&program, parts[ANSWER].data, parts[ANSWER].size, &error) &&
                plan_kernels(&program, &error);

    header = NULL;
    cody_cl_program_free(&program);
    for (size_t i = 0; i < PARTS; i++)
        cody_buffer_free(&parts[i]);
    return fuzz_explained(done, &error);
}

void fuzz_seeds(void)
{
    static const char *const texts[] = {
        "-D A=\"1 + 2\" -UB -I sub -cl-mad-enable",
        "#include <a.h> /* a\n*/\n#if A\n#include \"b.cl\"\n#endif\nkernel void k() {}\n",
        "#pragma once\r\n#include \"a.h\"\n",
    };
    static const uint8_t answer[] = "\1log\0\1k\0\0\2\1\1\x7f\x10\0\0\3"
                                    "\1\0\0y\0int*\0"
                                    "\3\0\0s\0int*\0"
                                    "\4\0\x10n\0long2";
    struct cody_buffer seed = {0};

    for (size_t i = 0; i < CODY_COUNT(texts); i++)
        fuzz_add_part(&seed, texts[i], strlen(texts[i]));
    fuzz_add_part(&seed, answer, sizeof(answer));
    fuzz_seed(&seed);
}
