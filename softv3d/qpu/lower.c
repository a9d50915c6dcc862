/*
 * Spells out one instruction as operations in a row.
 *
 * Both ALUs read their sources and the flags before anything is written. So each first computes,
 * then both write, then the flags change, and the signals come last. A result goes straight to its
 * register where that cannot be noticed.
 */
#include "softgpu/maths.h"
#include "softv3d/qpu/program.h"

#define SMALL(value) (QPU_ROW_SMALL + ((value) & 31)) /* from -16 to 15 */
#define NO_ROW QPU_ROWS

struct lowering {
    const struct qpu_instruction *instruction;
    struct softv3d_op *ops;
    unsigned count, temporaries;
};

/* An ALU's outcome, between computing and writing. */
struct outcome {
    unsigned result;
    unsigned test; /* NO_ROW, if it is whether the result is zero */
};

static unsigned temporary(struct lowering *lowering)
{
    return QPU_ROW_TEMPORARIES + lowering->temporaries++;
}

static struct softv3d_op *emit(struct lowering *lowering, enum qpu_code code, unsigned d,
                               unsigned a, unsigned b)
{
    struct softv3d_op *op = &lowering->ops[lowering->count++];

    *op = (struct softv3d_op){
        .code = code, .a = a * QPU_ROW_SIZE, .d = d * QPU_ROW_SIZE, .b = b * QPU_ROW_SIZE};
    return op;
}

/* Into `d`, or if that is NO_ROW into a temporary. */
static unsigned apply_to(struct lowering *lowering, unsigned d, enum qpu_code code, unsigned a,
                         unsigned b)
{
    if (d == NO_ROW)
        d = temporary(lowering);
    emit(lowering, code, d, a, b);
    return d;
}

static unsigned apply(struct lowering *lowering, enum qpu_code code, unsigned a, unsigned b)
{
    return apply_to(lowering, NO_ROW, code, a, b);
}

static unsigned row_of(const struct qpu_instruction *instruction, unsigned mux)
{
    if (mux < QPU_MUX_A)
        return QPU_R0 + mux;
    if (mux == QPU_MUX_B && instruction->signals & QPU_SMALL_IMMEDIATE)
        return QPU_ROW_SMALL + instruction->registers[1];
    return instruction->registers[mux - QPU_MUX_A];
}

static unsigned row_written(unsigned destination)
{
    if (destination >= QPU_SFU_FIRST && destination <= QPU_SFU_LAST)
        return QPU_R4;
    if (destination == QPU_R5REP)
        return QPU_R5;
    return destination <= QPU_R5 ? destination : NO_ROW;
}

static bool reads_row(const struct qpu_instruction *instruction,
                      const struct qpu_operation *operation, unsigned row)
{
    for (unsigned i = 0; i < operation->source_count; i++)
        if (row_of(instruction, operation->muxes[i]) == row)
            return true;
    return false;
}

/* Whether its result is all that its register gets. */
static bool writes_plainly(const struct qpu_operation *operation)
{
    return operation->destination < QPU_R5 && !operation->condition && !operation->pack;
}

static unsigned read_source(struct lowering *lowering, const struct qpu_operation *operation,
                            unsigned index)
{
    const struct qpu_instruction *instruction = lowering->instruction;
    unsigned mux = operation->muxes[index], row = row_of(instruction, mux),
             by = instruction->registers[1];

    if (index >= operation->source_count)
        return SMALL(0);
    /* Only an accumulator rotates across all lanes. */
    if (instruction->signals & QPU_ROTATES && operation == &instruction->multiply)
        row = apply(lowering, mux < QPU_MUX_A ? QPU_ROTATE : QPU_ROTATE_QUADS, row,
                    by ? QPU_ROW_SMALL + by : QPU_R5);
    switch (operation->unpacks[index]) {
    case QPU_WHOLE:
        return row;
    case QPU_SIZE:
        return apply(lowering, QPU_ABSOLUTE, row, row);
    case QPU_LOW:
        return apply(lowering, QPU_LOW_HALF, row, row);
    case QPU_HIGH:
        return apply(lowering, QPU_HIGH_HALF, row, row);
    case QPU_FLOAT_TWICE:
        return apply(lowering, QPU_PACK_BOTH, row, row);
    default:
        return apply(lowering, QPU_SWIZZLE, row, SMALL(operation->unpacks[index]));
    }
}

/* The row that an operation only copies, or NO_ROW. */
static unsigned copied_row(enum qpu_code code, unsigned a, unsigned b)
{
    switch (code) {
    case QPU_MOVE:
    case QPU_FMOVE:
        return a;
    case QPU_OR:
        return a == b ? a : NO_ROW;
    case QPU_THREAD_INDEX:
        return QPU_ROW_THREAD_INDEX;
    case QPU_LANE_INDEX:
        return QPU_ROW_LANE_INDEX;
    case QPU_LINK:
        return QPU_ROW_LINK;
    case QPU_LANE_FLAGS:
        return QPU_ROW_LANE_FLAGS;
    case QPU_NOP:
    case QPU_BARRIER_ID:
    case QPU_TMU_WAIT: /* a lookup is done as soon as it is made */
        return SMALL(0);
    default:
        return NO_ROW;
    }
}

static unsigned evaluate(struct lowering *lowering, unsigned d, enum qpu_code code, unsigned a,
                         unsigned b)
{
    unsigned flag = code == QPU_SHIFT_IN_B || code == QPU_HALVES_B || code == QPU_HALVES_NOT_B
                        ? QPU_ROW_B
                        : QPU_ROW_A;

    switch (code) {
    case QPU_NOT:
        return apply_to(lowering, d, QPU_XOR, a, SMALL(-1));
    case QPU_NEGATE:
        return apply_to(lowering, d, QPU_SUBTRACT, SMALL(0), a);
    case QPU_FCOMPARE:
        return apply_to(lowering, d, QPU_FSUBTRACT, a, b);
    case QPU_MULTOP:
        return apply_to(lowering, QPU_ROW_TOP, code, a, b);
    case QPU_ROUND:
    case QPU_CEILING:
    case QPU_FLOOR:
    case QPU_TRUNCATE:
        return apply_to(lowering, d, QPU_ROUND_AS, a, SMALL(code - QPU_ROUND));
    case QPU_TO_NEAREST:
        a = apply(lowering, QPU_ROUND_AS, a, SMALL(SOFTGPU_TO_EVEN));
        return apply_to(lowering, d, QPU_TO_SIGNED, a, a);
    case QPU_SHIFT_IN_A:
    case QPU_SHIFT_IN_B:
        a = apply(lowering, QPU_SHIFT_LEFT, a, SMALL(2));
        return apply_to(lowering, d, QPU_OR, a, apply(lowering, QPU_AND, flag, SMALL(3)));
    case QPU_SHIFT_OUT:
        return apply_to(lowering, d, QPU_SHIFT_RIGHT, a, SMALL(2));
    case QPU_HALVES_A:
    case QPU_HALVES_B:
        return apply_to(lowering, d, QPU_AND, QPU_ROW_HALF_ONES, flag);
    case QPU_HALVES_NOT_A:
    case QPU_HALVES_NOT_B:
        return apply_to(lowering, d, QPU_AND_NOT, QPU_ROW_HALF_ONES, flag);
    case QPU_FIRST_NOT_A:
        flag = apply(lowering, QPU_NOR, flag, flag);
        __attribute__((fallthrough));
    case QPU_FIRST_A:
        return apply_to(lowering, d, QPU_FIRST_OF, flag, flag);
    default:
        return apply_to(lowering, d, code, a, b);
    }
}

/* A test that depends on the sources, or NO_ROW. */
static unsigned test_sources(struct lowering *lowering, const struct qpu_operation *operation,
                             unsigned a, unsigned b)
{
    static const enum qpu_code comparisons[] = {
        [QPU_ZERO] = QPU_FEQUAL, [QPU_NEGATIVE] = QPU_FLESS, [QPU_CARRIES] = QPU_FLESS_OR_EQUAL};

    if (operation->test && operation->code == QPU_FCOMPARE)
        return apply(lowering, comparisons[operation->test], a, b);
    if (operation->test != QPU_CARRIES)
        return NO_ROW;
    switch (operation->code) {
    case QPU_ADD:
        return apply(lowering, QPU_CARRY, a, b);
    case QPU_SUBTRACT:
        return apply(lowering, QPU_BELOW, a, b);
    case QPU_MIN:
    case QPU_MAX:
        return apply(lowering, QPU_LESS, b, a);
    case QPU_UMIN:
    case QPU_UMAX:
        return apply(lowering, QPU_BELOW, b, a);
    case QPU_FMIN:
    case QPU_FMAX:
        return apply(lowering, QPU_FLESS, b, a);
    default:
        return SMALL(0);
    }
}

static unsigned test_result(struct lowering *lowering, const struct qpu_operation *operation,
                            unsigned result)
{
    if (operation->test == QPU_NEGATIVE)
        return apply(lowering, operation->is_float ? QPU_FLESS : QPU_LESS, result, SMALL(0));
    if (!operation->is_float && operation->update == QPU_PUSHES)
        return NO_ROW;
    return apply(lowering, operation->is_float ? QPU_FEQUAL : QPU_EQUAL, result, SMALL(0));
}

/* `other` is the other ALU's, and `is_first` says that it has yet to read its sources. */
static struct outcome compute(struct lowering *lowering, const struct qpu_operation *operation,
                              const struct qpu_operation *other, bool is_first)
{
    unsigned a = read_source(lowering, operation, 0), b = read_source(lowering, operation, 1);
    bool is_direct = writes_plainly(operation) &&
                     operation->destination != row_written(other->destination) &&
                     !(is_first && reads_row(lowering->instruction, other, operation->destination));
    unsigned d = is_direct ? operation->destination : NO_ROW;
    struct outcome outcome = {copied_row(operation->code, a, b),
                              test_sources(lowering, operation, a, b)};

    if (outcome.result == NO_ROW && outcome.test != NO_ROW &&
        operation->destination == QPU_NOWHERE &&
        (operation->code == QPU_FCOMPARE || operation->code < QPU_SMUL24))
        outcome.result = SMALL(0); /* a mere comparison */
    else if (outcome.result == NO_ROW)
        outcome.result = evaluate(lowering, d, operation->code, a, b);
    else if (is_direct || outcome.result == row_written(other->destination))
        outcome.result = apply_to(lowering, d, QPU_MOVE, outcome.result, outcome.result);
    if (operation->test && outcome.test == NO_ROW)
        outcome.test = test_result(lowering, operation, outcome.result);
    return outcome;
}

static void write_register(struct lowering *lowering, unsigned d, unsigned row,
                           enum qpu_condition condition)
{
    bool if_set = condition <= QPU_IF_B;
    unsigned flag = condition == QPU_IF_A || condition == QPU_IF_NOT_A ? QPU_ROW_A : QPU_ROW_B;

    if (condition)
        emit(lowering, QPU_SELECT, d, if_set ? row : d, if_set ? d : row)->c = flag * QPU_ROW_SIZE;
    else if (row != d)
        emit(lowering, QPU_MOVE, d, row, row);
}

static void write_to(struct lowering *lowering, unsigned destination, unsigned row,
                     enum qpu_condition condition)
{
    static const enum qpu_code functions[] = {QPU_RECIPROCAL, QPU_RECIPROCAL_ROOT,
                                              QPU_EXP2,       QPU_LOG2,
                                              QPU_SINE,       QPU_RECIPROCAL_ROOT_OF_SIZE};
    struct softv3d_op *op;

    switch (destination) {
    case QPU_NOWHERE:
        return;
    case QPU_TO_UNIFA:
        emit(lowering, QPU_UNIFA, 0, row, 0);
        return;
    case QPU_TMUD:
        emit(lowering, QPU_TMU_DATA, 0, row, 0);
        return;
    case QPU_TMUC:
        emit(lowering, QPU_TMU_CONFIGURE, 0, row, 0);
        return;
    case QPU_TMUA:
    case QPU_TMUAU:
        op = emit(lowering, QPU_TMU_LOOKUP, 0, row, 0);
        op->c = condition;
        op->immediate = destination == QPU_TMUAU;
        return;
    case QPU_SYNCB:
        emit(lowering, QPU_BARRIER, 0, 0, 0);
        return;
    case QPU_R5:
    case QPU_R5REP:
        row =
            apply(lowering, destination == QPU_R5 ? QPU_BROADCAST_QUADS : QPU_BROADCAST, row, row);
        break;
    default:
        if (destination >= QPU_SFU_FIRST)
            row = apply(lowering, functions[destination - QPU_SFU_FIRST], row, row);
    }
    write_register(lowering, row_written(destination), row, condition);
}

static void write_result(struct lowering *lowering, const struct qpu_operation *operation,
                         unsigned row)
{
    /* A pack keeps the register's other half. */
    if (operation->pack)
        row = apply(lowering, operation->pack == QPU_INTO_LOW ? QPU_PACK_LOW : QPU_PACK_HIGH, row,
                    operation->destination <= QPU_R5 ? operation->destination : SMALL(0));
    write_to(lowering, operation->destination, row, operation->condition);
}

static void update_flags(struct lowering *lowering, const struct qpu_operation *operation,
                         struct outcome outcome)
{
    if (!operation->test)
        return;
    if (outcome.test == NO_ROW)
        emit(lowering, QPU_PUSH_ZERO, 0, outcome.result, 0);
    else if (operation->update == QPU_PUSHES)
        emit(lowering, QPU_PUSH, 0, outcome.test, 0);
    else if (operation->update == QPU_NORS_INVERSE)
        emit(lowering, QPU_AND_NOT, QPU_ROW_A, outcome.test, QPU_ROW_A);
    else
        emit(lowering,
             operation->update == QPU_ANDS   ? QPU_AND
             : operation->update == QPU_NORS ? QPU_NOR
                                             : QPU_AND_NOT,
             QPU_ROW_A, QPU_ROW_A, outcome.test);
}

static bool is_plain(const struct qpu_operation *operation, enum qpu_code code)
{
    return operation->code == code && writes_plainly(operation) && !operation->test &&
           operation->unpacks[0] == QPU_WHOLE && operation->unpacks[1] == QPU_WHOLE;
}

/* The pair that most of a network's instructions are. */
static bool lower_float_pair(struct lowering *lowering)
{
    const struct qpu_instruction *instruction = lowering->instruction;
    const struct qpu_operation *add = &instruction->add, *multiply = &instruction->multiply;

    if (!is_plain(add, QPU_FADD) || !is_plain(multiply, QPU_FMULTIPLY) ||
        instruction->signals & QPU_ROTATES)
        return false;
    struct softv3d_op *op =
        emit(lowering, QPU_FADD_FMULTIPLY, add->destination, row_of(instruction, add->muxes[0]),
             row_of(instruction, add->muxes[1]));

    op->c = row_of(instruction, multiply->muxes[0]) * QPU_ROW_SIZE;
    op->e = row_of(instruction, multiply->muxes[1]) * QPU_ROW_SIZE;
    op->f = multiply->destination * QPU_ROW_SIZE;
    return true;
}

static void lower_operations(struct lowering *lowering)
{
    const struct qpu_instruction *instruction = lowering->instruction;
    const struct qpu_operation *order[] = {&instruction->add, &instruction->multiply};
    struct outcome outcomes[2];

    if (reads_row(instruction, order[1], row_written(order[0]->destination))) {
        order[0] = &instruction->multiply;
        order[1] = &instruction->add;
    }
    for (unsigned i = 0; i < 2; i++)
        outcomes[i] = compute(lowering, order[i], order[!i], !i);
    for (unsigned i = 0; i < 2; i++)
        write_result(lowering, order[i], outcomes[i].result);
    for (unsigned i = 0; i < 2; i++)
        update_flags(lowering, order[i], outcomes[i]);
}

/* Loads for a signal, into its register if `may_write` and it has one. */
static unsigned load(struct lowering *lowering, enum qpu_code code, enum qpu_stream stream,
                     unsigned destination, bool may_write)
{
    /* A uniform is the same in every lane, as r5 needs. */
    bool is_register = destination < QPU_R5 || (destination == QPU_R5 && code == QPU_UNIFORM);
    unsigned d = may_write && is_register ? destination : temporary(lowering);

    emit(lowering, code, d, 0, 0)->immediate = stream;
    return d;
}

static void deliver(struct lowering *lowering, unsigned destination, unsigned row)
{
    if (row >= QPU_ROW_TEMPORARIES)
        write_to(lowering, destination, row, QPU_ALWAYS);
}

unsigned softv3d_lower(const struct qpu_instruction *instruction,
                       struct softv3d_op ops[QPU_MAX_OPS])
{
    struct lowering lowering = {.instruction = instruction, .ops = ops};
    unsigned signals = instruction->signals, addressed = instruction->signal_destination;
    unsigned to = signals & (QPU_LDUNIF | QPU_LDUNIFA) ? QPU_R5 : addressed, early = NO_ROW;
    bool reads_unifa = signals & (QPU_LDUNIFA | QPU_LDUNIFARF);

    /* With a write to unifa, it still reads from the old address. */
    if (reads_unifa && (instruction->add.destination == QPU_TO_UNIFA ||
                        instruction->multiply.destination == QPU_TO_UNIFA))
        early = load(&lowering, QPU_UNIFORM, QPU_UNIFORMS_A, to, false);
    if (!lower_float_pair(&lowering))
        lower_operations(&lowering);
    if (signals & QPU_LDTMU)
        deliver(&lowering, addressed, load(&lowering, QPU_TMU_RESULT, 0, addressed, true));
    if (early != NO_ROW)
        deliver(&lowering, to, early);
    else if (reads_unifa || signals & (QPU_LDUNIF | QPU_LDUNIFRF))
        deliver(
            &lowering, to,
            load(&lowering, QPU_UNIFORM, reads_unifa ? QPU_UNIFORMS_A : QPU_UNIFORMS, to, true));
    return lowering.count;
}
