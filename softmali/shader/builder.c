#include "softmali/shader/builder.h"

#define FIRST_CAPACITY 256u
#define MAX_CAPACITY (1u << 20) /* of operations, and of labels */
#define NOWHERE UINT32_MAX
#define NEGATIVE_ZERO SIGN_BIT

static uint16_t offset_of(unsigned row)
{
    return row * SOFTMALI_ROW_SIZE;
}

/* Returns the array with room for one more item, or as it was if memory has run out. */
static void *grow(struct softmali_builder *builder, void *items, uint32_t count, uint32_t *capacity,
                  size_t size)
{
    const struct softgpu_host *host = builder->host;

    if (count < *capacity)
        return items;
    uint32_t wanted = SOFTGPU_MAX(2 * count, FIRST_CAPACITY);
    void *larger = wanted > MAX_CAPACITY ? NULL : host->alloc(host->context, wanted * size);

    if (!larger) {
        builder->exhausted = true;
        return items;
    }
    if (items) {
        __builtin_memcpy(larger, items, count * size);
        host->free(host->context, items);
    }
    *capacity = wanted;
    return larger;
}

static void forget(struct softmali_builder *builder, const struct softmali_op *op)
{
    for (unsigned i = 0, row = op->d / SOFTMALI_ROW_SIZE; i < softmali_rows_written(op); i++)
        if (row + i < SOFTMALI_REGISTERS)
            builder->known &= ~(1ull << (row + i));
}

static struct softmali_value resolve(const struct softmali_builder *builder,
                                     struct softmali_value value)
{
    if (!value.is_constant && value.bits < SOFTMALI_REGISTERS && builder->known >> value.bits & 1)
        return softmali_constant(builder->contents[value.bits]);
    return value;
}

static void count_bytes(struct softmali_tally *tally, const struct softmali_op *op)
{
    unsigned size = op->code == OP_ATOMIC ? sizeof(uint32_t) : op->size;

    if (op->code == OP_LOAD || op->code == OP_LOAD_BUFFER || op->code == OP_ATOMIC)
        tally->bytes_read += size;
    if (op->code == OP_STORE || op->code == OP_ATOMIC)
        tally->bytes_written += size;
}

static void append(struct softmali_builder *builder, struct softmali_op op)
{
    struct softmali_program *program = builder->program;

    program->ops =
        grow(builder, program->ops, program->op_count, &builder->op_capacity, sizeof(op));
    program->tallies = grow(builder, program->tallies, program->op_count, &builder->tally_capacity,
                            sizeof(builder->tally));
    count_bytes(&builder->tally, &op);
    if (!builder->exhausted) {
        program->tallies[program->op_count] = builder->tally;
        program->ops[program->op_count++] = op;
    }
    forget(builder, &op);
}

void softmali_build_count(struct softmali_builder *builder)
{
    builder->tally.instructions++;
}

/* Instructions that gave no operation get an idle one, which a branch past them does not reach. */
static void settle_tally(struct softmali_builder *builder)
{
    const struct softmali_program *program = builder->program;

    if (builder->tally.instructions !=
        (program->op_count ? program->tallies[program->op_count - 1].instructions : 0))
        append(builder, (struct softmali_op){OP_MOVE, .d = offset_of(SOFTMALI_ROW_LANE_ID),
                                             .a = offset_of(SOFTMALI_ROW_LANE_ID)});
}

void softmali_build_instruction(struct softmali_builder *builder)
{
    builder->temporaries = 0;
}

void softmali_build_label(struct softmali_builder *builder)
{
    builder->labels = grow(builder, builder->labels, builder->label_count, &builder->label_capacity,
                           sizeof(*builder->labels));
    softmali_build_instruction(builder);
    if (builder->exhausted)
        return;
    struct softmali_label *label = &builder->labels[builder->label_count];

    if (builder->label_count++ >= builder->surveyed_labels || label->is_target) {
        builder->known = 0;
        settle_tally(builder);
    }
    *label = (struct softmali_label){.op = builder->program->op_count};
}

void softmali_build_gap(struct softmali_builder *builder)
{
    softmali_build_label(builder);
    if (!builder->exhausted)
        builder->labels[builder->label_count - 1].op = NOWHERE;
}

void softmali_build_again(struct softmali_builder *builder)
{
    struct softmali_program *program = builder->program;

    for (size_t i = 0; i < program->op_count; i++) {
        const struct softmali_op *op = &program->ops[i];

        if (softmali_is_branch(op) && op->immediate < builder->label_count)
            builder->labels[op->immediate].is_target = true;
    }
    builder->surveyed_labels = builder->label_count;
    builder->label_count = builder->known = 0;
    builder->tally = (struct softmali_tally){0};
    program->op_count = program->constant_count = program->buffer_count = program->trap_count = 0;
}

unsigned softmali_temporary(struct softmali_builder *builder)
{
    if (SOFTMALI_ROW_TEMPORARIES + builder->temporaries + 1 == SOFTMALI_ROW_CONSTANTS)
        builder->exhausted = true;
    else
        builder->temporaries++;
    return SOFTMALI_ROW_TEMPORARIES + builder->temporaries - 1;
}

static uint16_t operand(struct softmali_builder *builder, struct softmali_value value)
{
    struct softmali_program *program = builder->program;
    unsigned at = 0;

    if (!value.is_constant)
        return offset_of(value.bits);
    while (at < program->constant_count && program->constants[at] != value.bits)
        at++;
    if (at == SOFTGPU_COUNT(program->constants)) {
        uint16_t row = offset_of(softmali_temporary(builder));

        append(builder, (struct softmali_op){OP_SPLAT, .d = row, .immediate = value.bits});
        return row;
    }
    program->constants[at] = value.bits;
    program->constant_count += at == program->constant_count;
    return offset_of(SOFTMALI_ROW_CONSTANTS + at);
}

static struct softmali_value produce(struct softmali_builder *builder, struct softmali_op op)
{
    unsigned row = softmali_temporary(builder);

    op.d = offset_of(row);
    append(builder, op);
    return softmali_row(row);
}

static bool commutes(enum softmali_code code)
{
    return code == OP_ADD || code == OP_MULTIPLY || code == OP_AND || code == OP_OR ||
           code == OP_XOR || code == OP_FADD || code == OP_FMULTIPLY;
}

/* Whether the operation gives back its first operand when the second is `b`. */
static bool is_neutral(enum softmali_code code, uint32_t b)
{
    switch (code) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_OR:
    case OP_XOR:
    case OP_LDEXP:
        return b == 0;
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
    case OP_SHIFT_RIGHT_SIGNED:
        return b % 32 == 0;
    case OP_AND:
        return b == ~0u;
    case OP_FADD:
        return b == NEGATIVE_ZERO;
    case OP_FMULTIPLY:
        return b == FLOAT_ONE;
    default:
        return false;
    }
}

struct softmali_value softmali_op3(struct softmali_builder *builder, enum softmali_code code,
                                   struct softmali_value a, struct softmali_value b,
                                   struct softmali_value c)
{
    a = resolve(builder, a);
    b = resolve(builder, b);
    c = resolve(builder, c);
    if (a.is_constant && b.is_constant && c.is_constant)
        return softmali_constant(softmali_evaluate(code, a.bits, b.bits, c.bits));
    if (a.is_constant && commutes(code))
        return softmali_op2(builder, code, b, a);
    if (a.is_constant && code == OP_SELECT)
        return a.bits ? b : c;
    if (code == OP_FMA && softmali_is(c, NEGATIVE_ZERO))
        return softmali_op2(builder, OP_FMULTIPLY, a, b);
    if (b.is_constant && is_neutral(code, b.bits))
        return a;
    if (b.is_constant && (code == OP_ADD || code == OP_SUBTRACT))
        return produce(builder,
                       (struct softmali_op){OP_ADD_IMMEDIATE, .a = offset_of(a.bits),
                                            .immediate = code == OP_ADD ? b.bits : -b.bits});
    struct softmali_op op = {.code = code};

    op.a = operand(builder, a);
    op.b = operand(builder, b);
    op.c = operand(builder, c);
    return produce(builder, op);
}

struct softmali_value softmali_op2(struct softmali_builder *builder, enum softmali_code code,
                                   struct softmali_value a, struct softmali_value b)
{
    return softmali_op3(builder, code, a, b, softmali_constant(0));
}

struct softmali_value softmali_op1(struct softmali_builder *builder, enum softmali_code code,
                                   struct softmali_value a)
{
    return softmali_op_with(builder, code, a, 0);
}

struct softmali_value softmali_op_with(struct softmali_builder *builder, enum softmali_code code,
                                       struct softmali_value a, uint32_t b)
{
    return softmali_op2(builder, code, a, softmali_constant(b));
}

void softmali_assign(struct softmali_builder *builder, unsigned row, struct softmali_value value)
{
    struct softmali_program *program = builder->program;
    struct softmali_op *last = program->op_count ? &program->ops[program->op_count - 1] : NULL;
    struct softmali_op op = {OP_MOVE, .d = offset_of(row), .a = offset_of(value.bits)};

    if (value.is_constant) {
        append(builder, (struct softmali_op){OP_SPLAT, .d = op.d, .immediate = value.bits});
        if (row < SOFTMALI_REGISTERS) {
            builder->known |= 1ull << row;
            builder->contents[row] = value.bits;
        }
    } else if (value.bits >= SOFTMALI_ROW_TEMPORARIES && last && last->d == op.a) {
        last->d = op.d;
        forget(builder, last);
    } else if (value.bits != row) {
        append(builder, op);
    }
}

static void access(struct softmali_builder *builder, struct softmali_op op,
                   struct softmali_address address)
{
    op.a = operand(builder, address.low);
    op.b = operand(builder, address.high);
    op.immediate = address.offset;
    append(builder, op);
}

void softmali_build_load(struct softmali_builder *builder, unsigned row, unsigned size,
                         struct softmali_address address)
{
    access(builder, (struct softmali_op){OP_LOAD, size, .d = offset_of(row)}, address);
}

void softmali_build_store(struct softmali_builder *builder, unsigned row, unsigned size,
                          struct softmali_address address)
{
    access(builder, (struct softmali_op){OP_STORE, size, .c = offset_of(row)}, address);
}

void softmali_build_atomic(struct softmali_builder *builder, unsigned row, enum softgpu_atomic kind,
                           struct softmali_address address, struct softmali_value value,
                           struct softmali_value compared)
{
    struct softmali_op op = {OP_ATOMIC, kind, .d = offset_of(row)};

    op.c = operand(builder, value);
    op.e = operand(builder, compared);
    access(builder, op, address);
}

const struct softmali_buffer *softmali_find_buffer(const struct softmali_program *program,
                                                   uint32_t handle)
{
    static const struct softmali_buffer empty;

    for (unsigned i = 0; i < program->buffer_count; i++)
        if (program->buffers[i].handle == handle)
            return &program->buffers[i];
    return &empty;
}

uint32_t softmali_buffer_field(const struct softmali_buffer *buffer,
                               enum softmali_buffer_field field)
{
    if (field == SOFTMALI_BUFFER_SIZE)
        return buffer->size;
    return (uint32_t)(field == SOFTMALI_BUFFER_HIGH ? buffer->address >> 32 : buffer->address);
}

void softmali_build_buffer_load(struct softmali_builder *builder, unsigned row, unsigned size,
                                struct softmali_value handle, struct softmali_value offset)
{
    handle = resolve(builder, handle);
    offset = resolve(builder, offset);
    const struct softmali_buffer *buffer = softmali_find_buffer(builder->program, handle.bits);
    unsigned index = handle.is_constant && buffer->size ? buffer - builder->program->buffers
                                                        : SOFTMALI_ANY_BUFFER;
    struct softmali_address address = {offset, handle, 0};

    if (offset.is_constant)
        address = (struct softmali_address){softmali_constant(0), handle, (int32_t)offset.bits};
    access(builder, (struct softmali_op){OP_LOAD_BUFFER, size, .d = offset_of(row), .e = index},
           address);
}

struct softmali_value softmali_build_buffer_field(struct softmali_builder *builder,
                                                  struct softmali_value handle,
                                                  enum softmali_buffer_field field)
{
    handle = resolve(builder, handle);
    if (handle.is_constant)
        return softmali_constant(
            softmali_buffer_field(softmali_find_buffer(builder->program, handle.bits), field));
    return produce(builder, (struct softmali_op){OP_BUFFER_FIELD, .a = offset_of(handle.bits),
                                                 .immediate = field});
}

void softmali_build_branch(struct softmali_builder *builder, struct softmali_value value,
                           uint32_t mask, bool if_none, uint32_t label)
{
    if (!value.is_constant)
        append(builder, (struct softmali_op){if_none ? OP_BRANCH_IF_NONE : OP_BRANCH_IF_ANY,
                                             .a = offset_of(value.bits),
                                             .b = operand(builder, softmali_constant(mask)),
                                             .immediate = label});
    else if (!(value.bits & mask) == if_none)
        append(builder, (struct softmali_op){OP_JUMP, .immediate = label});
}

void softmali_build_control(struct softmali_builder *builder, enum softmali_code code)
{
    append(builder, (struct softmali_op){.code = code});
}

void softmali_build_trap(struct softmali_builder *builder, const struct softmali_fault *fault)
{
    struct softmali_program *program = builder->program;

    /* Later traps share the last text, which still names something wrong with this shader. */
    if (program->trap_count < SOFTMALI_MAX_TRAPS)
        program->traps[program->trap_count++] = *fault;
    append(builder, (struct softmali_op){OP_TRAP, .immediate = program->trap_count - 1});
}

/* A finished program's last two operations are a trap for threads that stray, and an end. */
static uint32_t op_at(const struct softmali_builder *builder, uint32_t label)
{
    if (label < builder->label_count && builder->labels[label].op != NOWHERE)
        return builder->labels[label].op;
    return builder->program->op_count - (label == SOFTMALI_END_LABEL ? 1 : 2);
}

bool softmali_build_finish(struct softmali_builder *builder, struct softmali_fault *fault)
{
    struct softmali_program *program = builder->program;
    struct softmali_fault astray = {0};

    softmali_fail(&astray, EXCEPTION_INVALID_PC, "a thread left its shader");
    softmali_build_trap(builder, &astray);
    softmali_build_control(builder, OP_END);
    for (uint32_t i = 0; i < program->op_count; i++) {
        struct softmali_op *op = &program->ops[i];

        if (softmali_is_branch(op))
            op->immediate = op_at(builder, op->immediate);
    }
    if (builder->labels)
        builder->host->free(builder->host->context, builder->labels);
    return !builder->exhausted || softmali_fail(fault, EXCEPTION_OUT_OF_MEMORY,
                                                "the simulator has no memory for its shader");
}
