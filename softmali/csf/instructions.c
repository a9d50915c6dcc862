/* The instructions of a command stream that panthor and Mesa use for compute. */
#include "softmali/csf/csf.h"

#define OPCODE_SHIFT 56u
#define RESOURCE_COMPUTE 1u
#define SYNC_PASSES_ERRORS 1u
#define SYNC_SCOPE_SYSTEM 0u
#define SYNC_STATUS_OFFSET 8u

/* The operands that most instructions have in the same place. */
#define WAIT_MASK (0xffffull << 16)
#define DATA_REGISTER (0xffull << 32)
#define ADDRESS_REGISTER (0xffull << 40)
#define DESTINATION (0xffull << 48)
#define SIGNAL_SLOT (7ull << 48)

enum state {
    STATE_TIMESTAMP,
    STATE_CYCLES,
    STATE_DISJOINT_COUNT,
    STATE_ERROR,
};

struct instruction {
    struct softmali *gpu;
    struct softmali_stream *stream;
    uint32_t *registers;
    uint64_t word;
    unsigned data, address, destination; /* the numbers of registers */
    struct softmali_fault *fault;
};

static uint64_t address_of(const struct instruction *in)
{
    return softmali_pair(&in->registers[in->address]);
}

static bool copy(const struct instruction *in, uint64_t address, void *bytes, size_t size,
                 enum softgpu_access access)
{
    return softmali_copy(in->gpu, softmali_group_of(in->gpu, in->stream)->space, address, bytes,
                         size, access, in->fault);
}

static enum softmali_progress unless(bool succeeded)
{
    return succeeded ? SOFTMALI_GO_ON : SOFTMALI_FAILED;
}

static enum softmali_progress do_nothing(const struct instruction *in)
{
    (void)in;
    return SOFTMALI_GO_ON;
}

static enum softmali_progress move32(const struct instruction *in)
{
    in->registers[in->destination] = softgpu_bits(in->word, 0, 32);
    return SOFTMALI_GO_ON;
}

static enum softmali_progress move48(const struct instruction *in)
{
    in->registers[in->destination + 1] = softgpu_bits(in->word, 32, 16);
    return move32(in);
}

static enum softmali_progress set_slots(const struct instruction *in)
{
    in->stream->context.dispatch_slot = softgpu_bits(in->word, 0, 4);
    in->stream->context.load_slot = softgpu_bits(in->word, 4, 4);
    return SOFTMALI_GO_ON;
}

static enum softmali_progress request_resources(const struct instruction *in)
{
    in->stream->context.resources = softgpu_bits(in->word, 0, 4);
    return SOFTMALI_GO_ON;
}

static enum softmali_progress clear_error(const struct instruction *in)
{
    in->stream->context.error = EXCEPTION_NONE;
    return SOFTMALI_GO_ON;
}

static enum softmali_progress run_compute(const struct instruction *in)
{
    if (!(in->stream->context.resources & RESOURCE_COMPUTE))
        return unless(softmali_fail(in->fault, EXCEPTION_CS_CONFIG,
                                    "RUN_COMPUTE comes before REQ_RESOURCE has asked for it"));
    if (!softgpu_bits(in->word, 0, 14))
        return unless(softmali_fail(in->fault, EXCEPTION_CS_INVALID_INSTRUCTION,
                                    "RUN_COMPUTE has tasks of no workgroups"));
    if (in->gpu->state.csf.dispatch.stream)
        return SOFTMALI_BLOCKED;
    if (!in->stream->context.error)
        softmali_dispatch_start(in->gpu, in->stream);
    return SOFTMALI_GO_ON;
}

/* It fails like a shader, so that a program which clears its window can still compute. */
static enum softmali_progress run_fragment(const struct instruction *in)
{
    softmali_fail(in->fault, EXCEPTION_DATA_INVALID, "RUN_FRAGMENT (fragment) is not simulated");
    softmali_stream_fail(in->gpu, in->stream, in->fault);
    return SOFTMALI_YIELD;
}

static void land_load(struct softmali_stream *stream)
{
    for (unsigned i = 0; i < SOFTMALI_LOAD_WORDS; i++)
        if (stream->load.mask >> i & 1)
            stream->context.registers[stream->load.base + i] = stream->load.values[i];
    stream->load.mask = 0;
}

/* Copies the words that the instruction's mask names, between memory and `words`. */
static bool copy_masked(const struct instruction *in, uint32_t *words, enum softgpu_access access)
{
    uint32_t mask = softgpu_bits(in->word, 16, SOFTMALI_LOAD_WORDS);
    uint64_t address = address_of(in) + (int16_t)softgpu_bits(in->word, 0, 16);

    for (unsigned i = 0; mask >> i; i++) {
        if (in->destination + i >= CSF_REGISTERS)
            return softmali_fail(in->fault, EXCEPTION_CS_INVALID_INSTRUCTION,
                                 "a load or store runs past the last register");
        if (mask >> i & 1 &&
            !copy(in, address + i * sizeof(*words), &words[i], sizeof(*words), access))
            return false;
    }
    return true;
}

/* The values reach the registers only when the stream waits for them, or loads again. */
static enum softmali_progress load(const struct instruction *in)
{
    struct softmali_stream *stream = in->stream;

    land_load(stream);
    if (!copy_masked(in, stream->load.values, SOFTGPU_READ))
        return SOFTMALI_FAILED;
    stream->load.base = in->destination;
    stream->load.mask = softgpu_bits(in->word, 16, SOFTMALI_LOAD_WORDS);
    stream->load.slot = stream->context.load_slot % CSF_SCOREBOARD_SLOTS;
    return SOFTMALI_GO_ON;
}

static enum softmali_progress store(const struct instruction *in)
{
    return unless(copy_masked(in, &in->registers[in->destination], SOFTGPU_WRITE));
}

static enum softmali_progress store_state(const struct instruction *in)
{
    uint64_t states[] = {[STATE_TIMESTAMP] = in->gpu->base.now,
                         [STATE_CYCLES] = in->gpu->base.now,
                         [STATE_DISJOINT_COUNT] = 0,
                         [STATE_ERROR] = in->stream->context.error};

    return unless(copy(in, address_of(in) + (int16_t)softgpu_bits(in->word, 0, 16),
                       &states[softgpu_bits(in->word, 32, 2)], sizeof(states[0]), SOFTGPU_WRITE));
}

static enum softmali_progress call(const struct instruction *in)
{
    struct softmali_stream *stream = in->stream;
    uint64_t address = address_of(in), size = in->registers[in->data];

    if (stream->depth == SOFTMALI_CALL_DEPTH)
        return unless(softmali_fail(in->fault, EXCEPTION_CS_CALL_OVERFLOW, "calls nest too deep"));
    if (address % 64 || size % 8)
        return unless(softmali_fail(in->fault, EXCEPTION_CS_INVALID_INSTRUCTION,
                                    "a call of 0x%lx bytes at 0x%lx is not aligned", size,
                                    address));
    stream->calls[stream->depth].at = address;
    stream->calls[stream->depth++].end = address + size;
    return SOFTMALI_GO_ON;
}

static enum softmali_progress flush_caches(const struct instruction *in)
{
    struct softmali *gpu = in->gpu;
    struct softmali_csf *csf = &gpu->state.csf;

    if (csf->flush.stream)
        return SOFTMALI_BLOCKED;
    if (softmali_flush_is_spared(gpu, in->registers[in->address]))
        return SOFTMALI_GO_ON;
    csf->flush.stream = in->stream;
    csf->flush.slot = softgpu_bits(in->word, 48, 3);
    csf->flush.kind = softgpu_bits(in->word, 0, 2) & softgpu_bits(in->word, 4, 2);
    softmali_arm(gpu, &csf->flush.due, 3, 6);
    return SOFTMALI_GO_ON;
}

/* For a kernel that does nothing Mesa's stream has no dispatch. It counts as a job all the same. */
static void end_job(struct softmali *gpu, struct softmali_stream *stream)
{
    if (!stream->has_dispatched && gpu->base.mode == SOFTGPU_FULL && gpu->base.host.counted)
        gpu->base.host.counted(gpu->base.host.context, &(struct softgpu_counts){0});
    gpu->state.csf.is_muted |= stream->loses_interrupt;
    stream->has_dispatched = stream->loses_interrupt = false;
}

/* The host hears of it before the ring's next instructions have been taken. */
static enum softmali_progress sync_add(const struct instruction *in)
{
    struct softmali_stream *stream = in->stream;
    uint32_t failed = 1;
    uint64_t count;

    if (!copy(in, address_of(in), &count, sizeof(count), SOFTGPU_READ) ||
        (in->word & SYNC_PASSES_ERRORS && stream->context.error &&
         !copy(in, address_of(in) + SYNC_STATUS_OFFSET, &failed, sizeof(failed), SOFTGPU_WRITE)))
        return SOFTMALI_FAILED;
    count += softmali_pair(&in->registers[in->data]);
    if (!copy(in, address_of(in), &count, sizeof(count), SOFTGPU_WRITE))
        return SOFTMALI_FAILED;
    end_job(in->gpu, stream);
    if (softgpu_bits(in->word, 1, 2) == SYNC_SCOPE_SYSTEM)
        softmali_group_raise(in->gpu, softmali_stream_number(in->gpu, stream) / CSF_STREAMS,
                             CSF_GROUP_SYNC_UPDATE);
    return SOFTMALI_YIELD;
}

/* An opcode without a function is known by name only. */
static const struct opcode {
    const char *name;
    enum softmali_progress (*run)(const struct instruction *in);
    uint64_t fields;                    /* the bits that may be set */
    uint8_t data, address, destination; /* how many registers each operand names */
    bool waits;                         /* for the slots in WAIT_MASK */
} opcodes[] = {
    /* clang-format off */
    [0]  = {"NOP", do_nothing, UINT64_MAX, 0, 0, 0, false},
    [1]  = {"MOVE", move48, DESTINATION | 0xffffffffffff, 0, 0, 2, false},
    [2]  = {"MOVE32", move32, DESTINATION | 0xffffffff, 0, 0, 1, false},
    [3]  = {"WAIT", do_nothing, 0xff0000, 0, 0, 0, true},
    [4]  = {"RUN_COMPUTE", run_compute, 0xffff, 0, 0, 0, false},
    [7]  = {"RUN_FRAGMENT", run_fragment, UINT64_MAX, 0, 0, 0, false},
    [20] = {"LOAD_MULTIPLE", load, DESTINATION | ADDRESS_REGISTER | 0xffffffff, 0, 2, 1, false},
    [21] = {"STORE_MULTIPLE", store, DESTINATION | ADDRESS_REGISTER | 0xffffffff, 0, 2, 1, false},
    [23] = {"SET_SB_ENTRY", set_slots, 0x77, 0, 0, 0, false},
    [25] = {"SET_EXCEPTION_HANDLER", do_nothing, ADDRESS_REGISTER | DATA_REGISTER | 0xff, 1, 2, 0, false},
    [32] = {"CALL", call, ADDRESS_REGISTER | DATA_REGISTER, 1, 2, 0, false},
    [34] = {"REQ_RESOURCE", request_resources, 0xf, 0, 0, 0, false},
    [36] = {"FLUSH_CACHE2", flush_caches, SIGNAL_SLOT | ADDRESS_REGISTER | WAIT_MASK | 0x233, 0, 1, 0, true},
    [40] = {"STORE_STATE", store_state, SIGNAL_SLOT | ADDRESS_REGISTER | 0x3ffffffff, 0, 2, 0, true},
    [47] = {"ERROR_BARRIER", clear_error, 0, 0, 0, 0, false},
    [48] = {"HEAP_SET", do_nothing, ADDRESS_REGISTER, 0, 2, 0, false},
    [51] = {"SYNC_ADD64", sync_add, SIGNAL_SLOT | ADDRESS_REGISTER | DATA_REGISTER | WAIT_MASK | 7, 2, 2, 0, true},
    [5] = {.name = "RUN_TILING"},    [6] = {.name = "RUN_IDVS"},     [8] = {.name = "RUN_FULLSCREEN"},
    [9] = {.name = "FINISH_TILING"}, [22] = {.name = "BRANCH"},      [33] = {.name = "JUMP"},
    [39] = {.name = "SYNC_WAIT32"},  [41] = {.name = "PROT_REGION"}, [53] = {.name = "SYNC_WAIT64"},
    [44] = {.name = "RUN_COMPUTE_INDIRECT"}, [49] = {.name = "HEAP_OPERATION"},
    /* clang-format on */
};

/* A pair starts at an even register. */
static bool names_registers(unsigned first, unsigned count)
{
    return !count || (first % count == 0 && first + count <= CSF_REGISTERS);
}

static bool check(const struct instruction *in, const struct opcode *opcode)
{
    const char *flaw = NULL;

    if (!opcode->run)
        flaw = "is not simulated";
    else if (in->word & ~opcode->fields & ((1ull << OPCODE_SHIFT) - 1))
        flaw = "has bits that are reserved or not simulated";
    else if (!names_registers(in->data, opcode->data) ||
             !names_registers(in->address, opcode->address) ||
             !names_registers(in->destination, opcode->destination))
        flaw = "names a register or a pair that there is not";
    if (flaw)
        softmali_fail(in->fault, EXCEPTION_CS_INVALID_INSTRUCTION,
                      "instruction 0x%lx at 0x%lx (%s) %s", in->word, in->fault->address,
                      opcode->name ?: "unknown", flaw);
    return !flaw;
}

enum softmali_progress softmali_stream_execute(struct softmali *gpu, struct softmali_stream *stream,
                                               uint64_t word, struct softmali_fault *fault)
{
    static const struct opcode unknown = {0};
    const struct opcode *opcode =
        word >> OPCODE_SHIFT < SOFTGPU_COUNT(opcodes) ? &opcodes[word >> OPCODE_SHIFT] : &unknown;
    const struct instruction in = {.gpu = gpu,
                                   .stream = stream,
                                   .registers = stream->context.registers,
                                   .word = word,
                                   .data = softgpu_bits(word, 32, 8),
                                   .address = softgpu_bits(word, 40, 8),
                                   .destination = softgpu_bits(word, 48, 8),
                                   .fault = fault};
    uint32_t awaited = opcode->waits ? softgpu_bits(word, 16, 16) : 0;

    if (!check(&in, opcode))
        return SOFTMALI_FAILED;
    if (awaited & softmali_stream_busy_slots(gpu, stream))
        return SOFTMALI_BLOCKED;
    if (awaited >> stream->load.slot & 1)
        land_load(stream);
    return opcode->run(&in);
}
