/* Takes an instruction's word apart. */
#include "softmali/bifrost/instruction.h"
#include "softmali/bifrost/pattern.h"

/* For each letter that a source can have, the swizzle that each value of its field chooses. */
/* clang-format off */
static const struct {
    char letter;
    char choices[16][6];
} swizzles[] = {
    {'L', {"w0", "w0", "w0", "h0", "h0", "h1", "h0", "h1"}},
    {'R', {"w0", "h0", "h1", "h0", "h1", "h1", "w0", "w0"}},
    {'b', {"b0000", "b1111", "b2222", "b3333", "b0011", "b2233", "b1032", "b3210"}},
    {'c', {"w0", "h1", "h0"}},
    {'h', {"h00", "h11"}},
    {'o', {"", "w0", "h0", "h1"}},
    {'s', {"h00", "h10", "h01", "h11"}},
    {'p', {"h01", "h10"}},
    {'e', {"b0", "b2"}},
    {'m', {"", "b01", "b23", "b02"}},
    {'q', {"b0101", "b2323"}},
    {'d', {"b00", "b10", "b20", "b30", "b01", "b11", "b21", "b31",
           "b02", "b12", "b22", "b32", "b03", "b13", "b23", "b33"}},
};
/* clang-format on */

static bool is_clear(const struct bifrost_fields *fields, uint8_t name)
{
    return fields->present[name] && !fields->value[name];
}

static bool parse_source(const struct bifrost_fields *fields, unsigned index,
                         struct bifrost_instruction *in)
{
    static const uint8_t selectors[] = "xyzv";
    struct softmali_source *source = &in->alu.sources[index];
    const uint8_t *field = fields->value;
    char letter = in->opcode->sources[index];

    in->places[index] = field['a' + index];
    *source = (struct softmali_source){
        .type = in->alu.from,
        .elements = {0, 1, 2, 3},
        .abs = index < 3 && (field['A' + index] || field['J']),
        .neg = index < 3 && (field['P' + index] || field['N']),
        .invert = index == 2 && (field['i'] || is_clear(fields, 'I')),
    };
    if (letter == 'r' || letter == 'i')
        source->type.kind = letter == 'i' ? SOFTMALI_SIGNED : SOFTMALI_UNSIGNED;
    for (unsigned i = 0; i < SOFTGPU_COUNT(swizzles); i++)
        if (swizzles[i].letter == letter)
            return softmali_swizzle(source,
                                    swizzles[i].choices[field[selectors[index]] | field['w']]);
    return true;
}

static void parse_modifiers(const struct bifrost_fields *fields, struct bifrost_instruction *in)
{
    struct softmali_alu *alu = &in->alu;
    const uint8_t *field = fields->value;

    if (fields->present['E']) {
        bool descending = in->places[0] > in->places[1];

        alu->sources[0].abs = descending || field['E'];
        alu->sources[1].abs = descending && field['E'];
    }
    alu->rounding = field['r'];
    alu->clamp = field['k'];
    alu->condition = fields->present['g'] ? SOFTMALI_GT + field['g']
                     : field['e']         ? SOFTMALI_NE
                                          : field['t'];
    alu->result = field['M'] ? SOFTMALI_ALL_ONES : field['T'];
    alu->mux = field['m'];
    alu->split = is_clear(fields, 'L') ? SOFTGPU_SPLIT_LOG : field['f'];
    alu->saturate = field['s'];
    alu->round_up = field['h'];
    alu->arithmetic = alu->action == ALU_SHIFT_RIGHT && alu->from.kind == SOFTMALI_SIGNED;
    alu->invert_result = field['o'] || is_clear(fields, 'O');
    in->sign_extends = is_clear(fields, 'X');
    in->if_zero = field['Z'];
    in->returns = field['G'];
}

static bool parse_atomic(unsigned kind, struct bifrost_instruction *in)
{
    if (in->opcode->action == BIFROST_ATOMIC_ONE)
        return softmali_atomic_one_of(kind, &in->atomic, &in->operand);
    return softmali_atomic_of(kind, &in->atomic) && in->atomic <= SOFTGPU_ATOMIC_XOR;
}

static bool parse_segment(unsigned segment, struct bifrost_instruction *in)
{
    unsigned action = in->opcode->action;

    in->segment = segment;
    return segment == BIFROST_WORKGROUP || segment == BIFROST_THREAD ||
           (segment == BIFROST_GLOBAL && action != BIFROST_SEGMENT_ADD) ||
           (segment == BIFROST_UNIFORM_BUFFER && action == BIFROST_LOAD);
}

static bool parse_action(const struct bifrost_fields *fields, struct bifrost_instruction *in)
{
    switch (in->opcode->action) {
    case BIFROST_ATOMIC:
    case BIFROST_ATOMIC_ONE:
        return parse_atomic(fields->value['n'], in);
    case BIFROST_EXCHANGE:
        in->atomic = in->opcode->code;
        __attribute__((fallthrough));
    case BIFROST_SEND_ATOMIC:
        return parse_segment(fields->value['W'] ? BIFROST_WORKGROUP : BIFROST_GLOBAL, in);
    case BIFROST_SEGMENT_ADD:
    case BIFROST_LOAD:
    case BIFROST_STORE:
        return parse_segment(fields->value['S'], in);
    default:
        return in->alu.result <= SOFTMALI_ALL_ONES && in->alu.split <= SOFTGPU_SPLIT_LOG;
    }
}

bool softmali_bifrost_parse(enum bifrost_unit unit, uint32_t word, struct bifrost_instruction *in)
{
    const struct bifrost_opcode *opcode = softmali_bifrost_opcode(unit, word);
    struct bifrost_fields fields;

    *in = (struct bifrost_instruction){.opcode = opcode};
    if (!opcode || opcode->action == BIFROST_NOT_SIMULATED)
        return false;
    bifrost_read_fields(opcode->pattern, word, bifrost_width(unit), &fields);
    in->alu = (struct softmali_alu){
        .action = opcode->action < ALU_ACTIONS ? opcode->action : ALU_PLAIN,
        .code = opcode->code,
        .from = opcode->from,
        .to = opcode->to,
        .elements = opcode->elements,
    };
    if (fields.value['u'] && in->alu.from.kind == SOFTMALI_SIGNED)
        in->alu.from.kind = SOFTMALI_UNSIGNED;
    if (fields.value['u'] && in->alu.to.kind == SOFTMALI_SIGNED)
        in->alu.to.kind = SOFTMALI_UNSIGNED;
    while (opcode->sources[in->alu.source_count])
        if (!parse_source(&fields, in->alu.source_count++, in))
            return false;
    parse_modifiers(&fields, in);
    return !fields.value['-'] && parse_action(&fields, in);
}
