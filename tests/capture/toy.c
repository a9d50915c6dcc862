#include "tests/capture/toy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "proto/core/compiled.h"

#define VECTOR ((uint32_t)sizeof(struct toy_vector))

/* A parameter's first character is its kind: const, writable or a value. */
static const char *const signatures[][4] = {
    [TOY_ADD] = {"add", "ca", "cb", "wsum"},
    [TOY_MULTIPLY] = {"multiply", "wa", "wb", "wproduct"},
    [TOY_SCALE] = {"scale", "wx", "valpha"},
    [TOY_ACCUMULATE] = {"accumulate", "wtotal", "cx"},
    [TOY_KEEP_MAX] = {"keep_max", "wbest", "cx"},
};

static void require(bool done, const struct cody_error *error)
{
    if (!done) {
        fprintf(stderr, "%s\n", error->text);
        abort();
    }
}

static void describe_kernel(struct cody_writer *answer, const char *const *signature)
{
    const unsigned count = signature[3] ? 3 : 2, numbers[] = {0, 0, 0, 256, 16, 0, 0, count};

    cody_write_text(answer, signature[0]);
    cody_write_text(answer, "");
    for (size_t i = 0; i < CODY_COUNT(numbers); i++)
        cody_write_varint(answer, numbers[i]);
    for (unsigned i = 1; i <= count; i++) {
        bool is_value = *signature[i] == 'v';

        cody_write_varint(answer, is_value ? CODY_COMPILED_VALUE : CODY_COMPILED_GLOBAL);
        cody_write_varint(answer, *signature[i] == 'c');
        cody_write_varint(answer, is_value ? sizeof(int32_t) : 0);
        cody_write_text(answer, signature[i] + 1);
        cody_write_text(answer, is_value ? "int" : "int*");
    }
}

static void build(struct cody_cl_program *program)
{
    uint8_t bytes[1024];
    struct cody_writer answer = {bytes, sizeof(bytes), 0};
    struct cody_error error;

    cody_write_varint(&answer, 1);
    cody_write_text(&answer, "");
    cody_write_varint(&answer, CODY_COUNT(signatures));
    for (size_t i = 0; i < CODY_COUNT(signatures); i++)
        describe_kernel(&answer, signatures[i]);
    require(cody_cl_program_prepare(program, "int no_compiler_sees_this;", "-w", &error) &&
                cody_cl_program_answer(program, bytes, answer.used, &error),
            &error);
    program->digest[0] = 1;
}

static void run_kernel(struct toy *toy, const struct cody_cl_launch *launch)
{
    uint32_t *x[3], alpha = 0;

    for (size_t i = 0; i < CODY_COUNT(x); i++) {
        const struct cody_cl_argument *argument =
            &launch->arguments[i % cody_cl_kernel_of(launch)->parameter_count];

        if (argument->value)
            memcpy(&alpha, argument->value, sizeof(alpha));
        x[i] = argument->value ? &alpha : (uint32_t *)(toy->mems[argument->mem] + argument->offset);
    }
    for (unsigned i = 0; i < TOY_LANES; i++) {
        if (launch->kernel == TOY_ADD)
            x[2][i] = x[0][i] + x[1][i];
        else if (launch->kernel == TOY_MULTIPLY)
            x[2][i] = x[0][i] * x[1][i];
        else if (launch->kernel == TOY_SCALE)
            x[0][i] *= *x[1];
        else if (launch->kernel == TOY_ACCUMULATE)
            x[0][i] += x[1][i];
        else if ((int32_t)x[1][i] > (int32_t)x[0][i])
            x[0][i] = x[1][i];
    }
}

void toy_execute(struct toy *toy, const struct cody_cl_command *command, void *read)
{
    const struct cody_cl_rows *to = &command->to, *from = &command->from;
    const uint32_t *size = command->size;

    if (command->op == CODY_CL_NEW)
        toy->mems[to->mem] = cody_alloc(size[0], 1);
    if (command->op == CODY_CL_WRITE)
        memcpy(toy->mems[to->mem] + to->offset, command->data, size[0]);
    if (command->op == CODY_CL_READ)
        memcpy(read, toy->mems[from->mem] + from->offset, size[0]);
    if (command->op == CODY_CL_LAUNCH)
        run_kernel(toy, &command->launch);
    for (uint32_t at = 0; command->op == CODY_CL_FILL && at < size[0]; at += size[1])
        memcpy(toy->mems[to->mem] + to->offset + at, command->data, size[1]);
    for (size_t row = 0; command->op == CODY_CL_COPY && row < size[1]; row++)
        memcpy(toy->mems[to->mem] + to->offset + row * to->row_pitch,
               toy->mems[from->mem] + from->offset + row * from->row_pitch, size[0]);
}

static bool device_run(struct cody_capture_device *device, const struct cody_cl_command *command,
                       void *read, struct cody_error *error)
{
    (void)error;
    toy_execute((struct toy *)device, command, read);
    return true;
}

static bool device_finish(struct cody_capture_device *device, struct cody_error *error)
{
    (void)device, (void)error;
    return true;
}

static void device_release(struct cody_capture_device *device, uint32_t mem)
{
    free(((struct toy *)device)->mems[mem]);
    ((struct toy *)device)->mems[mem] = NULL;
}

struct toy toy_device(void)
{
    return (struct toy){.device = {device_run, device_finish, device_release}};
}

void toy_free(struct toy *toy)
{
    for (uint32_t mem = 0; mem < TOY_MAX_MEMS; mem++)
        free(toy->mems[mem]);
    cody_cl_journal_close(toy->journal);
    cody_cl_program_free(&toy->program);
}

void toy_journal(void (*program)(struct toy *toy, int seed), int seed, struct cody_buffer *bytes)
{
    char folder[] = "/tmp/cody-toy.XXXXXX";
    struct cody_error error = {"cannot make a folder"};

    require(mkdtemp(folder), &error);
    char *path = cody_format("%s/journal", folder);
    struct toy toy = {.journal = cody_cl_journal_create(path, &error)};

    require(toy.journal, &error);
    build(&toy.program);
    program(&toy, seed);
    require(cody_file_read(path, SIZE_MAX / 2, bytes, &error), &error);
    toy_free(&toy);
    cody_folder_remove(folder);
    free(path);
}

static void submit(struct toy *toy, const char *label, struct cody_cl_command command)
{
    struct cody_error error;

    command.label = label;
    toy_execute(toy, &command, (void *)command.data);
    require(cody_cl_journal_add(toy->journal, &command, &error), &error);
}

uint32_t toy_new(struct toy *toy, uint32_t size)
{
    submit(
        toy, "new",
        (struct cody_cl_command){CODY_CL_NEW, .to.mem = toy->mem_count, .size = {size * VECTOR}});
    return toy->mem_count++;
}

void toy_write(struct toy *toy, uint32_t mem, uint32_t place, struct toy_vector vector)
{
    submit(toy, "write",
           (struct cody_cl_command){CODY_CL_WRITE, .to = {.mem = mem, .offset = place * VECTOR},
                                    .size = {VECTOR}, .data = &vector});
}

struct toy_vector toy_read(struct toy *toy, uint32_t mem, uint32_t place)
{
    struct toy_vector vector = {0};

    submit(toy, "read",
           (struct cody_cl_command){CODY_CL_READ, .from = {.mem = mem, .offset = place * VECTOR},
                                    .size = {VECTOR}, .data = &vector});
    return vector;
}

void toy_fill(struct toy *toy, uint32_t mem, int32_t pattern)
{
    submit(toy, "fill",
           (struct cody_cl_command){CODY_CL_FILL, .to.mem = mem, .size = {VECTOR, sizeof(pattern)},
                                    .data = &pattern});
}

void toy_copy(struct toy *toy, uint32_t to, uint32_t from)
{
    submit(toy, "copy",
           (struct cody_cl_command){CODY_CL_COPY, .to.mem = to, .from.mem = from,
                                    .size = {VECTOR, 1, 1}});
}

void toy_launch(struct toy *toy, enum toy_kernel kernel, uint32_t first, uint32_t second,
                uint32_t third)
{
    struct cody_cl_argument arguments[] = {{.mem = first}, {.mem = second}, {.mem = third}};
    struct cody_cl_launch launch = {.program = &toy->program,
                                    .kernel = kernel,
                                    .dimensions = 1,
                                    .groups = {1, 1, 1},
                                    .local = {TOY_LANES, 1, 1},
                                    .arguments = arguments};

    if (kernel == TOY_SCALE)
        arguments[1] = (struct cody_cl_argument){.size = sizeof(second), .value = &second};
    submit(toy, "launch", (struct cody_cl_command){CODY_CL_LAUNCH, .launch = launch});
}
