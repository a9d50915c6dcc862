#include "workload/opencl/journal_reader.h"

#include <stdlib.h>
#include <string.h>

#include "proto/core/compiled.h"
#include "workload/opencl/journal.h"

#define MAX_LABEL 64u
#define MAX_RECORDS (1u << 24)

struct parser {
    struct cody_reader in;
    struct cody_cl_trace *trace;
    struct cody_buffer commands, sizes, programs; /* the trace's arrays, as they grow */
    struct cody_buffer numbers;                   /* the journal's own for each memory, rising */
    bool last_is_used;                            /* a command has named the last of them */
};

static void require(struct parser *parser, bool holds)
{
    parser->in.failed |= !holds;
}

static uint32_t read_between(struct parser *parser, uint32_t min, uint32_t max)
{
    uint32_t number = (uint32_t)cody_read_varint(&parser->in, max);

    require(parser, number >= min);
    return parser->in.failed ? min : number;
}

static uint32_t read_number(struct parser *parser)
{
    return read_between(parser, 0, UINT32_MAX);
}

static int compare_numbers(const void *one, const void *other)
{
    uint32_t left = *(const uint32_t *)one, right = *(const uint32_t *)other;

    return (left > right) - (left < right);
}

static uint32_t read_mem(struct parser *parser)
{
    const uint32_t *numbers = (const uint32_t *)parser->numbers.data;
    uint32_t number = read_number(parser), count = parser->trace->mem_count;
    const uint32_t *found =
        count ? bsearch(&number, numbers, count, sizeof(number), compare_numbers) : NULL;

    parser->last_is_used |= found && found == numbers + count - 1;
    require(parser, found || number == CODY_CL_NULL);
    return found ? (uint32_t)(found - numbers) : CODY_CL_NULL;
}

static void require_within(struct parser *parser, uint32_t mem, uint64_t end)
{
    require(parser, mem != CODY_CL_NULL && end <= parser->trace->sizes[mem]);
}

static void read_new(struct parser *parser)
{
    struct cody_cl_trace *trace = parser->trace;
    const uint32_t *numbers = (const uint32_t *)parser->numbers.data;
    uint32_t number = read_between(parser, 0, CODY_CL_NULL - 1);
    uint32_t size = read_between(parser, 1, CODY_MEM_MAX_SIZE);

    /* A number comes again if there was no room for it the first time. */
    if (trace->mem_count && number == numbers[trace->mem_count - 1] && !parser->last_is_used) {
        trace->sizes[trace->mem_count - 1] = size;
        return;
    }
    parser->last_is_used = false;
    require(parser, !trace->mem_count || number > numbers[trace->mem_count - 1]);
    cody_buffer_add(&parser->numbers, &number, sizeof(number));
    cody_buffer_add(&parser->sizes, &size, sizeof(size));
    trace->sizes = (uint32_t *)parser->sizes.data;
    trace->mem_count++;
}

static void read_transfer(struct parser *parser, struct cody_cl_command *command)
{
    struct cody_cl_rows *rows = command->op == CODY_CL_READ ? &command->from : &command->to;
    uint32_t *size = command->size;

    rows->mem = read_mem(parser);
    rows->offset = read_number(parser);
    size[0] = read_between(parser, 1, CODY_MEM_MAX_SIZE);
    require_within(parser, rows->mem, (uint64_t)rows->offset + size[0]);
    if (command->op == CODY_CL_FILL) {
        size[1] = read_between(parser, 1, CODY_CL_MAX_PATTERN);
        require(parser, !(size[1] & (size[1] - 1)) && !((rows->offset | size[0]) % size[1]));
    }
    command->data = cody_read_bytes(&parser->in, size[command->op == CODY_CL_FILL]);
}

static void read_copy(struct parser *parser, struct cody_cl_command *command)
{
    struct cody_cl_rows *ends[] = {&command->to, &command->from};

    for (size_t i = 0; i < CODY_COUNT(ends); i++) {
        ends[i]->mem = read_mem(parser);
        ends[i]->offset = read_number(parser);
        ends[i]->row_pitch = read_number(parser);
        ends[i]->slice_pitch = read_number(parser);
    }
    for (unsigned axis = 0; axis < 3; axis++)
        command->size[axis] = read_between(parser, 1, CODY_MEM_MAX_SIZE);
    for (size_t i = 0; i < CODY_COUNT(ends); i++)
        require_within(parser, ends[i]->mem,
                       ends[i]->offset + cody_cl_rows_extent(ends[i], command->size));
}

static struct cody_cl_argument read_argument(struct parser *parser,
                                             const struct cody_parameter_info *parameter)
{
    struct cody_cl_argument argument = {.mem = CODY_CL_NULL};

    if (parameter->kind == CODY_PARAMETER_VALUE) {
        argument.size = read_between(parser, 1, CODY_LAUNCH_MAX_VALUES);
        argument.value = cody_read_bytes(&parser->in, argument.size);
        require(parser, argument.size == parameter->size);
    } else if (parameter->kind == CODY_PARAMETER_LOCAL) {
        argument.size = read_between(parser, 1, CODY_LAUNCH_MAX_LOCAL);
    } else {
        argument.mem = read_mem(parser);
        argument.offset = read_number(parser);
        require(parser, parameter->kind != CODY_PARAMETER_OPAQUE &&
                            !(argument.offset % CODY_MEM_ALIGNMENT));
        if (argument.mem != CODY_CL_NULL)
            require_within(parser, argument.mem, argument.offset + 1ull);
    }
    return argument;
}

static void read_grid(struct parser *parser, struct cody_cl_launch *launch)
{
    launch->dimensions = read_between(parser, 1, 3);
    for (unsigned axis = 0; axis < 3; axis++)
        launch->offsets[axis] = read_between(parser, 0, axis < launch->dimensions ? UINT32_MAX : 0);
    for (unsigned axis = 0; axis < 3; axis++)
        launch->groups[axis] = read_between(parser, 1, axis < launch->dimensions ? UINT32_MAX : 1);
    for (unsigned axis = 0; axis < 3; axis++)
        launch->local[axis] =
            read_between(parser, 1, axis < launch->dimensions ? CODY_LAUNCH_MAX_GROUP : 1);
    require(parser,
            launch->local[0] * launch->local[1] * launch->local[2] <= CODY_LAUNCH_MAX_GROUP);
}

static void read_launch(struct parser *parser, struct cody_cl_launch *launch)
{
    uint32_t program = read_number(parser), pointers = 0;

    launch->kernel = read_number(parser);
    read_grid(parser, launch);
    require(parser, program < parser->trace->program_count &&
                        launch->kernel < parser->trace->programs[program]->info.kernel_count);
    if (parser->in.failed)
        return;
    launch->program = parser->trace->programs[program];
    const struct cody_kernel_info *kernel = cody_cl_kernel_of(launch);
    struct cody_cl_argument *arguments = cody_alloc(kernel->parameter_count, sizeof(*arguments));

    launch->arguments = arguments;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        arguments[i] = read_argument(parser, kernel->parameters[i]);
        pointers += arguments[i].mem != CODY_CL_NULL;
    }
    require(parser, pointers <= CODY_LAUNCH_MAX_POINTERS);
}

static void read_command(struct parser *parser, enum cody_cl_op op, const char *label)
{
    struct cody_cl_command command = {.op = op, .label = label, .size = {1, 1, 1}};

    command.to.mem = command.from.mem = CODY_CL_NULL;
    if (op == CODY_CL_LAUNCH)
        read_launch(parser, &command.launch);
    else if (op == CODY_CL_COPY)
        read_copy(parser, &command);
    else
        read_transfer(parser, &command);
    cody_buffer_add(&parser->commands, &command, sizeof(command));
    parser->trace->commands = (struct cody_cl_command *)parser->commands.data;
    parser->trace->count++;
}

static const char *keep_text(struct cody_buffer *kept, const char *text)
{
    cody_buffer_add(kept, text, strlen(text));
    return (const char *)kept->data;
}

static void read_program(struct parser *parser)
{
    const uint8_t *digest = cody_read_bytes(&parser->in, CODY_DIGEST_SIZE);
    uint32_t options = read_number(parser);
    const char *source = cody_read_text(&parser->in, CODY_KERNEL_MAX_SOURCE);
    const char *option_text = cody_read_text(&parser->in, CODY_KERNEL_MAX_SOURCE);
    uint32_t size = read_between(parser, 1, CODY_COMPILED_MAX_SIZE);
    const uint8_t *answer = cody_read_bytes(&parser->in, size);
    struct cody_error ignored;

    if (parser->in.failed)
        return;
    struct cody_cl_program *program = cody_alloc(1, sizeof(*program));

    cody_buffer_add(&parser->programs, &program, sizeof(struct cody_cl_program *));
    parser->trace->programs = (struct cody_cl_program **)parser->programs.data;
    parser->trace->program_count++;
    memcpy(program->digest, digest, CODY_DIGEST_SIZE);
    program->options = options;
    program->info.source = keep_text(&program->text, source);
    program->info.options = keep_text(&program->option_text, option_text);
    require(parser, cody_cl_program_answer(program, answer, size, &ignored));
}

bool cody_cl_journal_read(struct cody_cl_trace *trace, const void *data, size_t size,
                          struct cody_error *error)
{
    struct parser parser = {.in = cody_reader_of(data, size), .trace = trace};
    uint32_t records = 0;

    require(&parser,
            cody_read_fixed(&parser.in, CODY_CL_JOURNAL_MAGIC_SIZE) == CODY_CL_JOURNAL_MAGIC);
    for (; parser.in.left && !parser.in.failed && records < MAX_RECORDS; records++) {
        uint32_t op = read_between(&parser, 0, CODY_CL_LAUNCH);

        if (op == CODY_CL_JOURNAL_PROGRAM) {
            read_program(&parser);
            continue;
        }
        const char *label = cody_read_text(&parser.in, MAX_LABEL);

        if (op == CODY_CL_NEW)
            read_new(&parser);
        else
            read_command(&parser, op, label);
    }
    cody_buffer_free(&parser.numbers);
    if (parser.in.failed)
        return cody_fail(error, "the journal is damaged or cut short, at its record %u", records);
    return !parser.in.left || cody_fail(error, "the journal has over %u commands", MAX_RECORDS);
}

void cody_cl_trace_free(struct cody_cl_trace *trace)
{
    for (uint32_t i = 0; i < trace->count; i++)
        free((void *)trace->commands[i].launch.arguments);
    for (uint32_t i = 0; i < trace->program_count; i++) {
        cody_cl_program_free(trace->programs[i]);
        free(trace->programs[i]);
    }
    free(trace->commands);
    free(trace->sizes);
    free(trace->programs);
    *trace = (struct cody_cl_trace){0};
}
