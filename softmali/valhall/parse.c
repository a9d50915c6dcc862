/* Takes an instruction's word apart. */
#include "softmali/valhall/instruction.h"

#define FLOW_END 15u
#define ATOMIC_32_BITS 3u

/* The constants that any source can name. */
static const uint32_t constants[32] = {
    0x00000000, 0xffffffff, 0x7fffffff, 0xfafcfdfe, 0x01000000, 0x80002000, 0x70605030, 0xc0b0a090,
    0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c, 0x13121110, 0x17161514, 0x1b1a1918, 0x1f1e1d1c,
    0x3f800000, 0x3dcccccd, 0x3ea2f983, 0x3f317218, 0x40490fdb, 0x00000000, 0x477fff00, 0x5c005bf8,
    0x2e660000, 0x34000000, 0x38000000, 0x3c000000, 0x40000000, 0x44000000, 0x48000000, 0x42480000,
};

typedef const char swizzles[16][6];
static swizzles widen_to_8 = {"b0123", "b3210", "b0101", "b2323", "b0000", "b1111",
                              "b2222", "b3333", "b2301", "b1032", "b0011", "b2233"};
static swizzles widen_to_16 = {"h00", "h10", "h01", "h11", "b00", "b20", "b02",
                               "b22", "b11", "b31", "b13", "b33", "b01", "b23"};
static swizzles widen_to_32 = {"w0", "", "h0", "h1", "b0", "b1", "b2", "b3"};
static swizzles word_or_half = {"w0", "h0", "h1"};
static swizzles one_byte = {"b0000", "b1111", "b2222", "b3333"};

static bool parse_swizzle(uint64_t word, unsigned index, char letter,
                          struct softmali_source *source)
{
    unsigned bits = source->type.bits, wide = softgpu_bits(word, index ? 26 : 36, 4);

    switch (letter) {
    case 's':
    case 'f':
        return softmali_swizzle(
            source,
            (bits == 32 ? word_or_half : widen_to_16)[softgpu_bits(word, 28 - 2 * index, 2)]);
    case 'w':
        return softmali_swizzle(source, (bits == 32   ? widen_to_32
                                         : bits == 16 ? widen_to_16
                                                      : widen_to_8)[wide]);
    case 'l':
        return softmali_swizzle(source, one_byte[wide ^ 4]);
    case 'b':
        return softmali_swizzle(source, one_byte[softgpu_bits(word, 28, 2)]);
    case 'p':
        return softmali_swizzle(source, one_byte[softgpu_bits(word, 38 - 2 * index, 2)]);
    case 'c':
        return softmali_swizzle(source, word_or_half[softgpu_bits(word, 37, 3)]);
    case 'd':
        source->elements[0] = wide % 4;
        source->elements[1] = wide / 4;
        return true;
    default:
        return true;
    }
}

static void parse_origin(unsigned byte, unsigned page, struct valhall_source *source)
{
    unsigned number = byte % 64;

    if (byte < 0x80) {
        /* Bit 6 only says that this is the register's last use. */
        source->origin = VALHALL_REGISTER;
        source->value = number;
    } else if (byte < 0xc0) {
        source->origin = VALHALL_UNIFORM;
        source->value = page * 64 + number;
    } else if (number < SOFTGPU_COUNT(constants)) {
        source->origin = VALHALL_CONSTANT;
        source->value = constants[number];
    } else {
        source->origin = VALHALL_SPECIAL;
        source->value = page * 32 + number % 32;
    }
}

static bool parse_source(uint64_t word, unsigned index, struct valhall_instruction *instruction)
{
    struct softmali_source *source = &instruction->alu.sources[index];
    char letter = instruction->opcode->sources[index];

    *source = (struct softmali_source){.type = instruction->opcode->from, .elements = {0, 1, 2, 3}};
    parse_origin(softgpu_bits(word, 8 * index, 8), softgpu_bits(word, 57, 2),
                 &instruction->sources[index]);
    if (letter == 'r' || letter == 'i')
        source->type.kind = letter == 'i' ? SOFTMALI_SIGNED : SOFTMALI_UNSIGNED;
    if (letter == 'f' || letter == 'a') {
        source->neg = softgpu_bits(word, 38 - 2 * index, 1);
        source->abs = softgpu_bits(word, 39 - 2 * index, 1);
    }
    source->invert = letter == 'n' && softgpu_bits(word, 35, 1);
    return parse_swizzle(word, index, letter, source);
}

static int32_t signed_bits(uint64_t word, unsigned start, unsigned size)
{
    return (int32_t)(softgpu_bits(word, start, size) << (32 - size)) >> (32 - size);
}

static bool parse_access(uint64_t word, struct valhall_instruction *instruction)
{
    static const uint8_t sizes[] = {1, 2, 3, 4, 6, 8, 12, 16};
    /* A load can also go to a part of a register, or to two. These are the ways that fill one. */
    static const uint8_t lanes[] = {0, 0, 0, 0, 4, 7, 6, 7}, extending[] = {6, 2};
    unsigned size = softgpu_bits(word, 27, 3), lane = softgpu_bits(word, 36, 3);
    unsigned action = instruction->opcode->action;

    instruction->size = sizes[size];
    instruction->data = instruction->destination;
    if (action != VALHALL_LOAD_BUFFER)
        instruction->immediate = signed_bits(word, 8, 16);
    if (action != VALHALL_STORE && size < SOFTGPU_COUNT(extending) && lane == extending[size]) {
        instruction->sign_extends = !softgpu_bits(word, 39, 1);
        return true;
    }
    return action == VALHALL_STORE || lane == lanes[size];
}

static bool parse_atomic(uint64_t word, struct valhall_instruction *instruction)
{
    unsigned kind = softgpu_bits(word, 22, 4), action = instruction->opcode->action;

    instruction->size = sizeof(uint32_t);
    instruction->immediate = softgpu_bits(word, 8, 8);
    instruction->data = instruction->destination;
    if (softgpu_bits(word, 27, 3) != ATOMIC_32_BITS)
        return false;
    if (action == VALHALL_ATOMIC_ONE) {
        instruction->returns = softgpu_bits(word, 33, 3);
        return softmali_atomic_one_of(kind, &instruction->atomic, &instruction->operand);
    }
    if (!softmali_atomic_of(kind, &instruction->atomic))
        return false;
    if (action == VALHALL_ATOMIC_RETURN) {
        instruction->returns = true;
        instruction->destination = softgpu_bits(word, 16, 6);
        if (softgpu_bits(word, 26, 1))
            instruction->atomic = SOFTGPU_ATOMIC_COMPARE_EXCHANGE;
    }
    return true;
}

static bool parse_modifiers(uint64_t word, struct valhall_instruction *instruction)
{
    const struct valhall_opcode *opcode = instruction->opcode;
    struct softmali_alu *alu = &instruction->alu;
    bool flag = softgpu_bits(word, 30, 1);

    switch (opcode->action) {
    case VALHALL_BRANCH:
        instruction->immediate = signed_bits(word, 8, 27);
        instruction->if_zero = softgpu_bits(word, 36, 1);
        return true;
    case VALHALL_LOAD:
    case VALHALL_LOAD_BUFFER:
    case VALHALL_STORE:
        return parse_access(word, instruction);
    case VALHALL_ATOMIC:
    case VALHALL_ATOMIC_RETURN:
    case VALHALL_ATOMIC_ONE:
        return parse_atomic(word, instruction);
    case VALHALL_PACK_FLOATS:
        alu->action = ALU_PACK;
        alu->rounding = softgpu_bits(word, 30, 2);
        __attribute__((fallthrough));
    case VALHALL_CLAMPED:
    case ALU_ADD_LOG_MANTISSA:
    case ALU_FMA_SCALED:
        alu->clamp = softgpu_bits(word, 32, 2);
        return true;
    case VALHALL_SATURATED:
        alu->saturate = flag;
        return !flag || opcode->code != OP_MULTIPLY;
    case VALHALL_IMMEDIATE:
        instruction->sources[1] =
            (struct valhall_source){VALHALL_CONSTANT, softgpu_bits(word, 8, 32)};
        alu->sources[alu->source_count++] = alu->sources[0];
        return true;
    case VALHALL_CONVERT_ROUNDED:
        alu->action = ALU_CONVERT;
        __attribute__((fallthrough));
    case ALU_ROUND:
        alu->rounding = softgpu_bits(word, 30, 2);
        return true;
    case ALU_HALVING_ADD:
        alu->round_up = flag;
        return true;
    case ALU_SHIFT_RIGHT:
        alu->arithmetic = softgpu_bits(word, 34, 1);
        alu->sources[0].type.kind = alu->arithmetic ? SOFTMALI_SIGNED : SOFTMALI_UNSIGNED;
        __attribute__((fallthrough));
    case ALU_SHIFT_LEFT:
        alu->invert_result = flag;
        return true;
    case ALU_MUX:
        alu->mux = softgpu_bits(word, 32, 2);
        return true;
    case ALU_COMPARE:
        alu->result = softgpu_bits(word, 30, 2);
        __attribute__((fallthrough));
    case ALU_SELECT:
        alu->condition = softgpu_bits(word, 32, 3);
        return alu->result <= SOFTMALI_ALL_ONES;
    case ALU_FLUSH:
        /* Its other flags are for NaNs and infinities. */
        alu->flush_subnormals = softgpu_bits(word, 10, 1);
        return !(softgpu_bits(word, 8, 4) & ~4u);
    case ALU_SPLIT:
        alu->split = softgpu_bits(word, 24, 2);
        return alu->split <= SOFTGPU_SPLIT_LOG;
    default:
        return opcode->action != VALHALL_NOT_SIMULATED;
    }
}

bool softmali_valhall_parse(uint64_t word, struct valhall_instruction *instruction)
{
    const struct valhall_opcode *opcode = softmali_valhall_opcode(word);

    *instruction = (struct valhall_instruction){
        .opcode = opcode,
        .ends = softgpu_bits(word, 59, 4) == FLOW_END,
        .destination = softgpu_bits(word, 40, 6),
        .halves = softgpu_bits(word, 46, 2),
    };
    if (!opcode)
        return false;
    instruction->alu = (struct softmali_alu){
        .action = opcode->action < ALU_ACTIONS ? opcode->action : ALU_PLAIN,
        .code = opcode->code,
        .from = opcode->from,
        .to = opcode->to,
        .elements = opcode->elements,
    };
    while (opcode->sources[instruction->alu.source_count])
        if (!parse_source(word, instruction->alu.source_count++, instruction))
            return false;
    return parse_modifiers(word, instruction);
}
