#include "softmali/valhall/decode.h"

#include "softmali/valhall/instruction.h"

/* Fetching runs this far ahead, even past the end of the shader. */
#define PREFETCH_WORDS 2u

struct decoder {
    const struct valhall_shader *shader;
    struct softmali_builder *builder;
    uint32_t index;    /* of the instruction */
    uint32_t furthest; /* that a branch leads to */
    const char *complaint;
};

static unsigned registers(struct decoder *decoder, unsigned first, unsigned count)
{
    for (unsigned reg = first; reg < first + count; reg++) {
        if (reg >= SOFTMALI_REGISTERS || !(decoder->shader->registers >> reg & 1)) {
            decoder->complaint = "uses a register that the shader was not given";
            return 0;
        }
    }
    return first;
}

static struct softmali_value special(struct decoder *decoder, unsigned word)
{
    if (word / 2 == VALHALL_THREAD_STORAGE / 2)
        return softmali_row(SOFTMALI_ROW_THREAD_STORAGE + word % 2);
    if (word / 2 == VALHALL_WORKGROUP_STORAGE / 2)
        return softmali_row(SOFTMALI_ROW_WORKGROUP_STORAGE + word % 2);
    if (word != VALHALL_LANE_ID)
        decoder->complaint = "reads a special value that is not simulated";
    return softmali_row(SOFTMALI_ROW_LANE_ID);
}

/* A source's word, or with `high` the one after it. */
static struct softmali_value word_of(struct decoder *decoder, const struct valhall_source *source,
                                     bool high)
{
    switch (source->origin) {
    case VALHALL_REGISTER:
        return softmali_row(registers(decoder, source->value + high, 1));
    case VALHALL_UNIFORM:
        return softmali_constant(decoder->shader->uniforms[source->value | high]);
    case VALHALL_CONSTANT:
        return softmali_constant(high ? 0 : source->value);
    default:
        return special(decoder, source->value | high);
    }
}

static struct softmali_address address_of(struct decoder *decoder,
                                          const struct valhall_instruction *in)
{
    return (struct softmali_address){word_of(decoder, &in->sources[0], false),
                                     word_of(decoder, &in->sources[0], true), in->immediate};
}

static void load(struct decoder *decoder, const struct valhall_instruction *in,
                 const struct softmali_value *words)
{
    struct softmali_builder *builder = decoder->builder;
    unsigned row = registers(decoder, in->destination, (in->size + 3) / 4);
    const struct softmali_type narrow = {SOFTMALI_SIGNED, 8 * in->size};

    if (in->opcode->action == VALHALL_LOAD_BUFFER)
        softmali_build_buffer_load(builder, row, in->size, words[1], words[0]);
    else
        softmali_build_load(builder, row, in->size, address_of(decoder, in));
    if (in->sign_extends)
        softmali_assign(builder, row, softmali_extract(builder, softmali_row(row), narrow, 0));
}

static void atomic(struct decoder *decoder, const struct valhall_instruction *in)
{
    bool compares = in->atomic == SOFTGPU_ATOMIC_COMPARE_EXCHANGE;
    struct softmali_value operand = in->opcode->action == VALHALL_ATOMIC_ONE
                                        ? softmali_constant(in->operand)
                                        : softmali_row(registers(decoder, in->data, 1 + compares));
    unsigned row =
        in->returns ? registers(decoder, in->destination, 1) : softmali_temporary(decoder->builder);

    softmali_build_atomic(decoder->builder, row, in->atomic, address_of(decoder, in), operand,
                          compares ? softmali_row(operand.bits + 1) : operand);
}

static void branch(struct decoder *decoder, const struct valhall_instruction *in,
                   struct softmali_value word)
{
    const struct softmali_source *tested = &in->alu.sources[0];
    uint32_t target = decoder->index + 1 + in->immediate;

    softmali_build_branch(decoder->builder, word,
                          tested->type.bits == 32 ? ~0u : 0xffffu << 16 * tested->elements[0],
                          in->if_zero, target);
    if (in->immediate >= 0)
        decoder->furthest = SOFTGPU_MAX(decoder->furthest, target);
}

static void compute(struct decoder *decoder, const struct valhall_instruction *in,
                    const struct softmali_value *words)
{
    static const uint32_t written[] = {0, 0x0000ffff, 0xffff0000, 0xffffffff};
    struct softmali_builder *builder = decoder->builder;
    struct softmali_value result = softmali_build_alu(builder, &in->alu, words);

    if (written[in->halves] != ~0u)
        result = softmali_op3(builder, OP_SELECT_BITS, softmali_constant(written[in->halves]),
                              result, softmali_row(in->destination));
    softmali_assign(builder, registers(decoder, in->destination, 1), result);
}

static void build(struct decoder *decoder, const struct valhall_instruction *in)
{
    struct softmali_builder *builder = decoder->builder;
    struct softmali_value words[SOFTGPU_COUNT(in->sources)] = {0};

    for (unsigned i = 0; i < in->alu.source_count; i++)
        words[i] = word_of(decoder, &in->sources[i], false);
    switch (in->opcode->action) {
    case VALHALL_NOP:
        break;
    case VALHALL_BARRIER:
        softmali_build_control(builder, OP_BARRIER);
        break;
    case VALHALL_BRANCH:
        branch(decoder, in, words[0]);
        break;
    case VALHALL_LOAD:
    case VALHALL_LOAD_BUFFER:
        load(decoder, in, words);
        break;
    case VALHALL_BUFFER_ADDRESS:
        softmali_buffer_address(builder, registers(decoder, in->destination, 2), words[1],
                                words[0]);
        break;
    case VALHALL_STORE:
        softmali_build_store(builder, registers(decoder, in->data, (in->size + 3) / 4), in->size,
                             address_of(decoder, in));
        break;
    case VALHALL_ATOMIC:
    case VALHALL_ATOMIC_RETURN:
    case VALHALL_ATOMIC_ONE:
        atomic(decoder, in);
        break;
    default:
        compute(decoder, in, words);
    }
}

/* Returns whether a thread can go on to the next instruction. */
static bool decode_word(struct decoder *decoder, uint64_t word)
{
    struct softmali_program *program = decoder->builder->program;
    uint32_t op_count = program->op_count;
    struct valhall_instruction in;
    struct softmali_fault trap = {.address =
                                      decoder->shader->address + decoder->index * sizeof(word)};

    softmali_build_label(decoder->builder);
    softmali_build_count(decoder->builder);
    decoder->complaint = softmali_valhall_parse(word, &in) ? NULL : "is not simulated";
    if (!decoder->complaint)
        build(decoder, &in);
    if (decoder->complaint) {
        program->op_count = op_count;
        softmali_fail(&trap, EXCEPTION_INVALID_ENCODING,
                      "instruction 0x%lx at 0x%lx (opcode 0x%x, %s) %s", word, trap.address,
                      softgpu_bits(word, 48, 9), in.opcode ? in.opcode->name : "unknown",
                      decoder->complaint);
        softmali_build_trap(decoder->builder, &trap);
        return false;
    }
    if (in.ends)
        softmali_build_control(decoder->builder, OP_END);
    return !in.ends &&
           !(program->op_count > op_count && program->ops[program->op_count - 1].code == OP_JUMP);
}

bool softmali_valhall_decode(const struct softmali_job *job, const struct valhall_shader *shader,
                             struct softmali_builder *builder)
{
    struct decoder decoder = {.shader = shader, .builder = builder};
    uint64_t words[1 + PREFETCH_WORDS];

    for (;; decoder.index++) {
        if (!softmali_fetch(job, shader->address, decoder.index * sizeof(*words), words,
                            sizeof(words)))
            return false;
        if ((!decode_word(&decoder, words[0]) && decoder.index >= decoder.furthest) ||
            builder->exhausted)
            return true;
    }
}
