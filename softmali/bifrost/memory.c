#include "softmali/bifrost/memory.h"

/* The first of the two rows with its address. No segment crosses a multiple of 4 GB. */
static unsigned base_of(enum bifrost_segment segment)
{
    return segment == BIFROST_THREAD ? SOFTMALI_ROW_THREAD_STORAGE : SOFTMALI_ROW_WORKGROUP_STORAGE;
}

struct softmali_value softmali_bifrost_segment_add(struct softmali_builder *builder,
                                                   const struct bifrost_step *step,
                                                   enum bifrost_unit unit)
{
    return softmali_op2(builder, OP_ADD,
                        softmali_row(base_of(step->in.segment) + (unit == BIFROST_ADD)),
                        step->words[0]);
}

static struct softmali_address address_of(struct softmali_builder *builder,
                                          const struct bifrost_step *step)
{
    if (step->in.segment == BIFROST_GLOBAL)
        return (struct softmali_address){step->words[0], step->words[1], 0};
    return (struct softmali_address){softmali_bifrost_segment_add(builder, step, BIFROST_FMA),
                                     softmali_row(base_of(step->in.segment) + 1), 0};
}

static void load(struct softmali_builder *builder, const struct bifrost_step *step, unsigned row)
{
    unsigned size = step->in.opcode->code;
    const struct softmali_type narrow = {SOFTMALI_SIGNED, 8 * size};

    if (step->in.segment == BIFROST_UNIFORM_BUFFER)
        softmali_build_buffer_load(builder, row, size, step->words[1], step->words[0]);
    else
        softmali_build_load(builder, row, size, address_of(builder, step));
    if (step->in.sign_extends)
        softmali_assign(builder, row, softmali_extract(builder, softmali_row(row), narrow, 0));
}

static void send_atomic(struct softmali_builder *builder, const struct bifrost_step *steps,
                        unsigned staging)
{
    const struct bifrost_instruction *in = &steps[BIFROST_FMA].in;
    struct softmali_value operand = in->opcode->action == BIFROST_ATOMIC_ONE
                                        ? softmali_constant(in->operand)
                                        : steps[BIFROST_FMA].words[2];

    softmali_build_atomic(builder, in->returns ? staging : softmali_temporary(builder), in->atomic,
                          address_of(builder, &steps[BIFROST_ADD]), operand, operand);
    /* Silicon also writes a second register, for ATOM_POST. */
    if (in->returns)
        softmali_assign(builder, staging + 1, softmali_constant(0));
}

unsigned softmali_bifrost_staging_count(const struct bifrost_step *steps)
{
    const struct bifrost_instruction *in = &steps[BIFROST_ADD].in;

    if (in->opcode->action == BIFROST_SEND_ATOMIC)
        return steps[BIFROST_FMA].in.returns ? 2 : 0;
    if (in->opcode->action == BIFROST_EXCHANGE)
        return in->atomic == SOFTGPU_ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
    return (in->opcode->code + 3) / 4;
}

void softmali_bifrost_access(struct softmali_builder *builder, const struct bifrost_step *steps,
                             unsigned staging)
{
    const struct bifrost_step *step = &steps[BIFROST_ADD];

    switch (step->in.opcode->action) {
    case BIFROST_LOAD:
        load(builder, step, staging);
        break;
    case BIFROST_STORE:
        softmali_build_store(builder, staging, step->in.opcode->code, address_of(builder, step));
        break;
    case BIFROST_EXCHANGE:
        softmali_build_atomic(builder, staging, step->in.atomic, address_of(builder, step),
                              softmali_row(staging),
                              softmali_row(staging + softmali_bifrost_staging_count(steps) - 1));
        break;
    default:
        send_atomic(builder, steps, staging);
    }
}
