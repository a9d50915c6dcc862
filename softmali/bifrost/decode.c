/*
 * Follows values through a clause's ports and forwarded results. Labels count quadwords, as the
 * distances of branches do.
 */
#include "softmali/bifrost/decode.h"

#include "softmali/bifrost/memory.h"

/* What a tuple's `fast_access` can name. */
enum {
    FAST_ZERO = 0,
    FAST_LANE_ID = 1,
    FAST_CONSTANTS = 0x20,
    FAST_UNIFORMS = 0x80,
};

enum {
    ROW_FMA = SOFTMALI_ROW_FORWARDED, /* two, which tuples use in turn */
    ROW_ADD = ROW_FMA + 2,
    ROW_OVERWRITTEN,
};

/* An instruction's result, for as long as others can name it. */
struct result {
    bool exists;
    struct softmali_value value;
};

struct decoder {
    const struct bifrost_shader *shader;
    struct softmali_builder *builder;
    uint32_t start;    /* of the clause */
    uint32_t furthest; /* that a branch leads to */
    struct bifrost_clause clause;
    const struct bifrost_tuple *tuple;
    struct bifrost_step steps[BIFROST_UNITS];
    struct result results[BIFROST_UNITS], last_results[BIFROST_UNITS];
    const char *complaint;
};

static struct softmali_value complain(struct decoder *decoder, const char *complaint)
{
    decoder->complaint = complaint;
    return softmali_constant(0);
}

static bool may_use(struct decoder *decoder, unsigned first, unsigned count)
{
    for (unsigned reg = first; reg < first + count; reg++)
        if (reg >= SOFTMALI_REGISTERS || !(decoder->shader->registers >> reg & 1))
            complain(decoder, "uses a register that the shader was not given");
    return !decoder->complaint;
}

/* The clause's constant that the tuple names, or NULL. */
static const struct bifrost_constant *constant_of(const struct decoder *decoder)
{
    unsigned name = decoder->tuple->fast_access, index = (name / 16 + 2) % 6;

    return name >= FAST_CONSTANTS && name < FAST_UNIFORMS && index < decoder->clause.constant_count
               ? &decoder->clause.constants[index]
               : NULL;
}

static struct softmali_value fast_word(struct decoder *decoder, bool high)
{
    const struct bifrost_constant *constant = constant_of(decoder);
    unsigned name = decoder->tuple->fast_access;

    if (name >= FAST_UNIFORMS)
        return softmali_constant(decoder->shader->uniforms[2 * (name - FAST_UNIFORMS) + high]);
    if (constant && !(high && constant->is_relative))
        return softmali_constant(high ? constant->bits >> 32 : constant->bits | name % 16);
    if (name == FAST_ZERO)
        return softmali_constant(0);
    if (name == FAST_LANE_ID && !high)
        return softmali_row(SOFTMALI_ROW_LANE_ID);
    return complain(decoder, "reads a special value that is not simulated");
}

static struct softmali_value forwarded(struct decoder *decoder, const struct result *result)
{
    return result->exists ? result->value : complain(decoder, "reads a result that there is not");
}

static struct softmali_value word_at(struct decoder *decoder, enum bifrost_place place)
{
    switch (place) {
    case BIFROST_THIS_FMA: /* the ADD unit's is filled in later */
        return softmali_constant(0);
    case BIFROST_FAST_LOW:
    case BIFROST_FAST_HIGH:
        return fast_word(decoder, place == BIFROST_FAST_HIGH);
    case BIFROST_LAST_FMA:
    case BIFROST_LAST_ADD:
        return forwarded(decoder, &decoder->last_results[place - BIFROST_LAST_FMA]);
    default:
        if (decoder->tuple->reads[place] == BIFROST_NO_REGISTER)
            return complain(decoder, "reads an idle register port");
        return may_use(decoder, decoder->tuple->reads[place], 1)
                   ? softmali_row(decoder->tuple->reads[place])
                   : softmali_constant(0);
    }
}

static bool read_step(struct decoder *decoder, enum bifrost_unit unit)
{
    struct bifrost_step *step = &decoder->steps[unit];

    *step = (struct bifrost_step){0};
    if (!softmali_bifrost_parse(unit, decoder->tuple->words[unit], &step->in))
        return false;
    /* A branch's last source is no word, but its target. */
    bool branches =
        step->in.opcode->action == BIFROST_JUMP || step->in.opcode->action == BIFROST_BRANCH;

    for (unsigned i = 0; i < step->in.alu.source_count - branches; i++)
        step->words[i] = word_at(decoder, step->in.places[i]);
    return !decoder->complaint;
}

/* The label that a branch's last source leads to. A branch to address 0 ends the thread. */
static uint32_t target_of(struct decoder *decoder, const struct bifrost_instruction *in)
{
    const struct bifrost_constant *constant = constant_of(decoder);
    enum bifrost_place place = in->places[in->alu.source_count - 1];

    if (place != BIFROST_FAST_HIGH || !constant || !constant->is_relative) {
        if (place == BIFROST_THIS_FMA || !softmali_is(word_at(decoder, place), 0))
            complain(decoder, "branches to a computed address, which is not simulated");
        return SOFTMALI_END_LABEL;
    }
    int32_t distance = (int32_t)(constant->bits >> 32 << 4) >> 4;
    int64_t target = (int64_t)decoder->start + distance / (int)BIFROST_QUADWORD_SIZE;

    if (target < 0 || distance % (int)BIFROST_QUADWORD_SIZE) {
        complain(decoder, "branches out of its shader");
        return SOFTMALI_END_LABEL;
    }
    decoder->furthest = SOFTGPU_MAX(decoder->furthest, target);
    return target;
}

static void branch(struct decoder *decoder, const struct bifrost_step *step)
{
    const struct softmali_source *tested = &step->in.alu.sources[0];
    uint32_t target = target_of(decoder, &step->in);

    if (decoder->tuple != &decoder->clause.tuples[decoder->clause.tuple_count - 1])
        complain(decoder, "is not the last of its clause");
    if (step->in.opcode->action == BIFROST_JUMP)
        softmali_build_branch(decoder->builder, softmali_constant(1), 1, false, target);
    else
        softmali_build_branch(decoder->builder, step->words[0],
                              tested->type.bits == 32 ? ~0u : 0xffffu << 16 * tested->elements[0],
                              step->in.if_zero, target);
}

/* Both units read before either writes, so the ADD unit may need a copy of a register. */
static void save_for_add(struct decoder *decoder, unsigned reg)
{
    struct bifrost_step *add = &decoder->steps[BIFROST_ADD];

    for (unsigned i = 0; i < add->in.alu.source_count; i++) {
        if (!add->words[i].is_constant && add->words[i].bits == reg) {
            softmali_assign(decoder->builder, ROW_OVERWRITTEN, add->words[i]);
            add->words[i] = softmali_row(ROW_OVERWRITTEN);
        }
    }
}

/* Puts a result in its register, or else in a row of its own until the next tuple is over. */
static void keep(struct decoder *decoder, enum bifrost_unit unit, struct softmali_value value)
{
    unsigned row = decoder->tuple->writes[unit], index = decoder->tuple - decoder->clause.tuples;

    if (row == BIFROST_NO_REGISTER)
        row = unit == BIFROST_FMA ? ROW_FMA + index % 2 : ROW_ADD;
    else if (!may_use(decoder, row, 1))
        return;
    else if (unit == BIFROST_FMA)
        save_for_add(decoder, row);
    if (row < SOFTMALI_REGISTERS || !value.is_constant)
        softmali_assign(decoder->builder, row, value);
    decoder->results[unit] = (struct result){true, value.is_constant ? value : softmali_row(row)};
}

static void access_memory(struct decoder *decoder)
{
    unsigned fma = decoder->steps[BIFROST_FMA].in.opcode->action;

    if ((decoder->steps[BIFROST_ADD].in.opcode->action == BIFROST_SEND_ATOMIC) !=
        (fma == BIFROST_ATOMIC || fma == BIFROST_ATOMIC_ONE))
        complain(decoder, "is one half of an atomic, or beside one");
    if (may_use(decoder, decoder->clause.staging, softmali_bifrost_staging_count(decoder->steps)))
        softmali_bifrost_access(decoder->builder, decoder->steps, decoder->clause.staging);
}

static void build(struct decoder *decoder, enum bifrost_unit unit)
{
    struct softmali_builder *builder = decoder->builder;
    struct bifrost_step *step = &decoder->steps[unit];

    softmali_build_instruction(builder);
    if (step->in.opcode->action != BIFROST_NOP)
        softmali_build_count(builder);
    for (unsigned i = 0; i < step->in.alu.source_count; i++)
        if (unit == BIFROST_ADD && step->in.places[i] == BIFROST_THIS_FMA)
            step->words[i] = forwarded(decoder, &decoder->results[BIFROST_FMA]);
    switch (step->in.opcode->action) {
    case BIFROST_NOP:
    case BIFROST_ATOMIC:
    case BIFROST_ATOMIC_ONE:
        break;
    case BIFROST_BARRIER:
        softmali_build_control(builder, OP_BARRIER);
        break;
    case BIFROST_JUMP:
    case BIFROST_BRANCH:
        branch(decoder, step);
        break;
    case BIFROST_SEGMENT_ADD:
        keep(decoder, unit, softmali_bifrost_segment_add(builder, step, unit));
        break;
    case BIFROST_LOAD:
    case BIFROST_STORE:
    case BIFROST_EXCHANGE:
    case BIFROST_SEND_ATOMIC:
        access_memory(decoder);
        break;
    default:
        keep(decoder, unit, softmali_build_alu(builder, &step->in.alu, step->words));
    }
}

static bool refuse(const struct decoder *decoder, enum bifrost_unit unit,
                   struct softmali_fault *trap)
{
    const struct bifrost_opcode *opcode = decoder->steps[unit].in.opcode;

    return softmali_fail(trap, EXCEPTION_INVALID_ENCODING,
                         "instruction 0x%x in the clause at 0x%lx (%s unit, %s) %s",
                         decoder->tuple->words[unit], trap->address,
                         unit == BIFROST_FMA ? "FMA" : "ADD", opcode ? opcode->name : "unknown",
                         decoder->complaint ? decoder->complaint : "is not simulated");
}

static bool decode_tuple(struct decoder *decoder, struct softmali_fault *trap)
{
    for (unsigned unit = 0; unit < BIFROST_UNITS; unit++) {
        decoder->last_results[unit] = decoder->results[unit];
        decoder->results[unit].exists = false;
    }
    /* The ADD unit's is the better one to name: the other may only prepare for it. */
    for (unsigned unit = BIFROST_UNITS; unit--;)
        if (!read_step(decoder, unit))
            return refuse(decoder, unit, trap);
    for (unsigned unit = 0; unit < BIFROST_UNITS; unit++) {
        build(decoder, unit);
        if (decoder->complaint)
            return refuse(decoder, unit, trap);
    }
    return true;
}

static bool decode_clause(struct decoder *decoder, const uint64_t *code,
                          struct softmali_fault *trap)
{
    struct bifrost_clause *clause = &decoder->clause;

    decoder->complaint = softmali_bifrost_unpack(code, clause);
    if (decoder->complaint) {
        clause->quadwords = 1;
        return softmali_fail(trap, EXCEPTION_INVALID_ENCODING, "the clause at 0x%lx %s",
                             trap->address, decoder->complaint);
    }
    decoder->builder->flush_floats = clause->flush_floats;
    decoder->builder->flush_halves = clause->flush_halves;
    decoder->results[BIFROST_FMA].exists = decoder->results[BIFROST_ADD].exists = false;
    for (unsigned i = 0; i < clause->tuple_count; i++) {
        decoder->tuple = &clause->tuples[i];
        if (!decode_tuple(decoder, trap))
            return false;
    }
    if (clause->ends)
        softmali_build_control(decoder->builder, OP_END);
    return true;
}

/* Returns whether a thread can go on to the next clause. */
static bool decode_or_trap(struct decoder *decoder, const uint64_t *code)
{
    struct softmali_program *program = decoder->builder->program;
    struct softmali_fault trap = {.address = decoder->shader->address +
                                             (uint64_t)decoder->start * BIFROST_QUADWORD_SIZE};
    uint32_t op_count = program->op_count;

    softmali_build_label(decoder->builder);
    if (!decode_clause(decoder, code, &trap)) {
        program->op_count = op_count;
        softmali_build_trap(decoder->builder, &trap);
        return false;
    }
    return !decoder->clause.ends &&
           !(program->op_count > op_count && program->ops[program->op_count - 1].code == OP_JUMP);
}

bool softmali_bifrost_decode(const struct softmali_job *job, const struct bifrost_shader *shader,
                             struct softmali_builder *builder)
{
    struct decoder decoder = {.shader = shader, .builder = builder};
    /* Fetching takes as much as the longest clause, even past the end of the shader. */
    uint64_t code[2 * BIFROST_MAX_QUADWORDS];

    /* This is how Mesa gives a shader that does nothing. */
    if (!shader->address) {
        softmali_build_control(builder, OP_END);
        return true;
    }
    for (;; decoder.start += decoder.clause.quadwords) {
        if (!softmali_fetch(job, shader->address, (uint64_t)decoder.start * BIFROST_QUADWORD_SIZE,
                            code, sizeof(code)))
            return false;
        bool goes_on = decode_or_trap(&decoder, code);

        if ((!goes_on && decoder.start + decoder.clause.quadwords > decoder.furthest) ||
            builder->exhausted)
            return true;
        for (unsigned i = 1; i < decoder.clause.quadwords; i++)
            softmali_build_gap(builder);
    }
}
