/*
 * Which instructions may follow which. The hardware checks none of this, and goes wrong instead.
 * The rules are those of Mesa's qpu_validate.c, and those about unifa from its scheduler.
 */
#include "softv3d/qpu/program.h"

#define BRANCH_SLOTS 3u
#define SWITCH_SLOTS 2u
#define UNIFA_SLOTS 3u
#define SFU_SLOTS 1u
#define REGISTERS_OF_A_QPU 128u

/* How many of its three destinations lie in a range. */
static unsigned writes(const struct qpu_instruction *instruction, unsigned first, unsigned last)
{
    unsigned count = last - first + 1;

    return softgpu_within(instruction->add.destination, first, count) +
           softgpu_within(instruction->multiply.destination, first, count) +
           softgpu_within(instruction->signal_destination, first, count);
}

static bool operation_reads(const struct qpu_operation *operation, unsigned mux)
{
    return (operation->source_count > 0 && operation->muxes[0] == mux) ||
           (operation->source_count > 1 && operation->muxes[1] == mux);
}

static bool reads(const struct qpu_instruction *instruction, unsigned mux)
{
    return operation_reads(&instruction->add, mux) || operation_reads(&instruction->multiply, mux);
}

static bool is_simulated(unsigned destination)
{
    return destination <= QPU_NOWHERE || destination == QPU_TO_UNIFA ||
           (destination >= QPU_TMUD && destination <= QPU_TMUAU) ||
           (destination >= QPU_SFU_FIRST && destination <= QPU_SFU_LAST) ||
           destination == QPU_TMUC || destination == QPU_R5REP;
}

const char *softv3d_unsimulated(const struct qpu_instruction *instruction)
{
    const struct qpu_operation *add = &instruction->add;
    bool is_barrier = add->code == QPU_BARRIER_ID && add->destination == QPU_SYNCB;

    if (add->code == QPU_NOT_SIMULATED || (add->code == QPU_BARRIER_ID && !is_barrier))
        return add->name;
    if (instruction->signals & QPU_WRTMUC || writes(instruction, QPU_TMUC + 1, QPU_R5REP - 1))
        return "a texture or an image";
    if (instruction->signals & (QPU_LDVARY | QPU_LDTLB | QPU_LDTLBU | QPU_UCB))
        return "a signal for graphics";
    if (!(is_barrier || is_simulated(add->destination)) ||
        !is_simulated(instruction->multiply.destination) ||
        !is_simulated(instruction->signal_destination))
        return "its destination";
    return NULL;
}

static bool is_beyond_registers(const struct qpu_instruction *instruction, unsigned count)
{
    bool reads_a = reads(instruction, QPU_MUX_A);
    bool reads_b = reads(instruction, QPU_MUX_B) && !(instruction->signals & QPU_SMALL_IMMEDIATE);

    if (instruction->is_branch)
        reads_a = instruction->branch.code_target == QPU_TO_REGISTER ||
                  instruction->branch.uniforms_target == QPU_TO_REGISTER;
    return (reads_a && instruction->registers[0] >= count) ||
           (reads_b && instruction->registers[1] >= count) ||
           writes(instruction, count, QPU_R0 - 1);
}

static const char *broken_switch_rule(const struct softv3d_program *program,
                                      const struct softv3d_pipeline *pipeline,
                                      const struct qpu_instruction *instruction)
{
    bool switches = instruction->signals & QPU_THRSW;

    if (switches && pipeline->branch_slots)
        return "switches threads in a branch's delay slot";
    if (switches && pipeline->is_ending)
        return "switches threads after the thread's end";
    /* In the first delay slot it only marks the last switch. */
    if (switches && pipeline->switch_slots == 1 && !program->is_alone)
        return "switches threads in another switch's delay slot";
    if (pipeline->switch_slots && writes(instruction, QPU_SFU_FIRST, QPU_SFU_LAST))
        return "writes to the SFU in a thread switch's delay slot";
    if (pipeline->switch_slots == 1 &&
        (pipeline->unifa_slots > 1 || writes(instruction, QPU_TO_UNIFA, QPU_TO_UNIFA)))
        return "ends a thread's turn within three instructions of a write to unifa";
    if (pipeline->has_lost_top && instruction->multiply.code == QPU_UMUL24)
        return "needs a multop from before a thread switch";
    if ((pipeline->is_ending || (switches && pipeline->is_last)) &&
        writes(instruction, 0, QPU_R0 - 1))
        return "writes to the register file at the thread's end";
    if (pipeline->is_ending && pipeline->switch_slots == 1 && instruction->add.code == QPU_TMU_WAIT)
        return "waits for the TMU in a thread's last instruction";
    return NULL;
}

const char *softv3d_broken_rule(const struct softv3d_program *program,
                                const struct softv3d_pipeline *pipeline,
                                const struct qpu_instruction *instruction)
{
    unsigned to_sfu = writes(instruction, QPU_SFU_FIRST, QPU_SFU_LAST);
    unsigned peripherals = to_sfu + writes(instruction, QPU_TMUD, QPU_SYNCB) +
                           writes(instruction, QPU_TMUC, QPU_TMUC) +
                           !!(instruction->signals & QPU_LDTMU);

    if (is_beyond_registers(instruction, REGISTERS_OF_A_QPU / program->threads))
        return "uses a register that one of four threads does not have";
    if (instruction->is_branch && (pipeline->branch_slots || pipeline->switch_slots))
        return "branches in a delay slot";
    if (peripherals > 1)
        return "uses the TMU, the SFU or a barrier twice at once";
    if (pipeline->sfu_slots &&
        (to_sfu || reads(instruction, QPU_R4 - QPU_R0) || writes(instruction, QPU_R4, QPU_R4)))
        return "uses r4 or the SFU before the SFU's result has come";
    if (pipeline->unifa_slots && instruction->signals & (QPU_LDUNIFA | QPU_LDUNIFARF))
        return "reads from unifa within three instructions of a write to it";
    return broken_switch_rule(program, pipeline, instruction);
}

/* True if that was the last slot. */
static bool pass_slot(uint8_t *slots)
{
    if (!*slots)
        return false;
    return --*slots == 0;
}

enum qpu_code softv3d_advance_pipeline(struct softv3d_pipeline *pipeline,
                                       const struct qpu_instruction *instruction)
{
    bool marks_last = pipeline->switch_slots == SWITCH_SLOTS;
    enum qpu_code code = instruction->multiply.code, follows = QPU_NOP;

    pass_slot(&pipeline->unifa_slots);
    pass_slot(&pipeline->sfu_slots);
    if (writes(instruction, QPU_TO_UNIFA, QPU_TO_UNIFA))
        pipeline->unifa_slots = UNIFA_SLOTS;
    if (writes(instruction, QPU_SFU_FIRST, QPU_SFU_LAST))
        pipeline->sfu_slots = SFU_SLOTS;
    if (code == QPU_MULTOP || code == QPU_UMUL24) {
        pipeline->has_top = code == QPU_MULTOP;
        pipeline->has_lost_top = false;
    }
    if (pass_slot(&pipeline->branch_slots))
        follows = QPU_JUMP;
    if (pass_slot(&pipeline->switch_slots)) {
        follows = pipeline->is_ending ? QPU_END : QPU_SWITCH;
        pipeline->has_lost_top |= pipeline->has_top;
        pipeline->has_top = false;
    }
    if (instruction->is_branch) {
        pipeline->branch_slots = BRANCH_SLOTS;
    } else if (instruction->signals & QPU_THRSW && marks_last) {
        pipeline->is_last = true;
    } else if (instruction->signals & QPU_THRSW) {
        pipeline->switch_slots = SWITCH_SLOTS;
        pipeline->is_ending = pipeline->is_last;
    }
    return follows;
}
