/* Fetches a shader, and follows its branches to translate it block by block. */
#include "softv3d/qpu/program.h"

#define INSTRUCTION_SIZE 8u
#define FIRST_ROOM 256u
#define MAX_OPS (1u << 23)
#define MAX_BLOCKS (1u << 15)

struct translation {
    struct softv3d *gpu;
    struct softv3d_program *program;
    struct softgpu_extent code; /* from which it fetched last */
    struct softv3d_block block; /* the one that it is at */
    uint32_t index;
    struct qpu_instruction branch; /* that block's */
};

/* Returns an array with room for `count` items, which is the same one or replaces it; or NULL. */
static void *with_room(struct translation *translation, void *items, size_t item_size,
                       uint32_t count, uint32_t *room, uint32_t most)
{
    const struct softgpu_host *host = &translation->gpu->base.host;
    uint32_t more = SOFTGPU_MAX(*room * 2, FIRST_ROOM);

    if (count <= *room)
        return items;
    void *grown = more <= most ? host->alloc(host->context, more * item_size) : NULL;

    translation->program->lacks_memory |= !grown;
    if (!grown)
        return NULL;
    if (items) {
        __builtin_memcpy(grown, items, *room * item_size);
        host->free(host->context, items);
    }
    *room = more;
    return grown;
}

static bool is_same(const struct softv3d_entry *first, const struct softv3d_entry *second)
{
    uint64_t pipelines[2];

    _Static_assert(sizeof(first->pipeline) == sizeof(*pipelines), "a pipeline is one word");
    __builtin_memcpy(&pipelines[0], &first->pipeline, sizeof(*pipelines));
    __builtin_memcpy(&pipelines[1], &second->pipeline, sizeof(*pipelines));
    return first->address == second->address && pipelines[0] == pipelines[1];
}

uint32_t softv3d_find_block(const struct softv3d_program *program, struct softv3d_entry entry)
{
    for (uint32_t i = program->block_count; i-- > 0;)
        if (is_same(&program->blocks[i].entry, &entry))
            return i;
    return QPU_NO_BLOCK;
}

/* Finds a block, or adds one that is still to be translated. */
static uint32_t block_at(struct translation *translation, struct softv3d_entry entry)
{
    struct softv3d_program *program = translation->program;
    uint32_t found = softv3d_find_block(program, entry);

    if (found != QPU_NO_BLOCK)
        return found;
    struct softv3d_block *blocks =
        with_room(translation, program->blocks, sizeof(*blocks), program->block_count + 1,
                  &program->block_room, MAX_BLOCKS);

    if (!blocks)
        return QPU_NO_BLOCK;
    program->blocks = blocks;
    blocks[program->block_count] =
        (struct softv3d_block){entry, entry, .next = {QPU_NO_BLOCK, QPU_NO_BLOCK}};
    return program->block_count++;
}

static void emit(struct translation *translation, struct softv3d_op op)
{
    op.immediate = translation->index;
    translation->program->ops[translation->program->op_count++] = op;
}

static bool fetch(struct translation *translation, uint32_t address, uint64_t *word)
{
    struct softgpu_extent *code = &translation->code;

    if ((address < code->start || address >= code->end) &&
        !softv3d_translate(translation->gpu, address, SOFTGPU_EXECUTE, code)) {
        code->end = code->start;
        return false;
    }
    __builtin_memcpy(word, code->memory + (address - code->start), sizeof(*word));
    return true;
}

/* False if the block ends in a trap instead. */
static bool take_instruction(struct translation *translation, struct qpu_instruction *instruction)
{
    struct softv3d_block *block = &translation->block;

    if (!fetch(translation, block->exit.address, &block->word))
        return false;
    if (!softv3d_decode(block->word, instruction))
        block->fault = "is not a valid encoding";
    else if ((block->name = softv3d_unsimulated(instruction)))
        block->fault = "is not simulated";
    else
        block->fault =
            softv3d_broken_rule(translation->program, &block->exit.pipeline, instruction);
    return !block->fault;
}

static void tally(struct translation *translation, const struct qpu_instruction *instruction)
{
    struct softv3d_block *block = &translation->block;
    bool reads_index = instruction->add.code == QPU_THREAD_INDEX;

    block->instructions++;
    block->multiplies +=
        instruction->multiply.code == QPU_FMULTIPLY || instruction->multiply.code == QPU_VFMULTIPLY;
    block->unifa_reads += !!(instruction->signals & (QPU_LDUNIFA | QPU_LDUNIFARF));
    block->thread_index_reads += reads_index;
    translation->program->may_read_thread_index |= reads_index;
}

/* Returns what follows the instruction, as softv3d_advance_pipeline does, or QPU_TRAP. */
static enum qpu_code translate_instruction(struct translation *translation)
{
    struct softv3d_program *program = translation->program;
    struct softv3d_block *block = &translation->block;
    struct qpu_instruction instruction;

    if (!take_instruction(translation, &instruction))
        return QPU_TRAP;
    if (instruction.is_branch) {
        translation->branch = instruction;
        emit(translation, (struct softv3d_op){.code = QPU_BRANCH,
                                              .a = instruction.registers[0] * QPU_ROW_SIZE,
                                              .branch = instruction.branch});
    } else {
        program->op_count += softv3d_lower(&instruction, program->ops + program->op_count);
    }
    tally(translation, &instruction);
    block->exit.address += INSTRUCTION_SIZE;
    return softv3d_advance_pipeline(&block->exit.pipeline, &instruction);
}

static void follow_branch(struct translation *translation)
{
    const struct qpu_instruction *instruction = &translation->branch;
    struct softv3d_block *block = &translation->block;
    struct softv3d_entry target = {instruction->offset, block->exit.pipeline};

    if (instruction->branch.condition != QPU_TAKEN)
        block->next[false] = block_at(translation, block->exit);
    if (instruction->branch.code_target == QPU_TO_RELATIVE)
        target.address += block->exit.address;
    if (instruction->branch.code_target <= QPU_TO_RELATIVE)
        block->next[true] = block_at(translation, target);
    else /* it may lead to any code */
        translation->program->may_read_thread_index = true;
}

static void translate_block(struct translation *translation)
{
    struct softv3d_program *program = translation->program;
    enum qpu_code follows = QPU_NOP;

    translation->block = program->blocks[translation->index];
    translation->block.first_op = program->op_count;
    while (follows == QPU_NOP || follows == QPU_SWITCH) {
        struct softv3d_op *ops =
            with_room(translation, program->ops, sizeof(*ops), program->op_count + QPU_MAX_OPS + 1,
                      &program->op_room, MAX_OPS);

        if (!ops)
            return;
        program->ops = ops;
        /* Nops take no room, and blocks may share them. */
        program->lacks_memory = ++program->instruction_count > MAX_OPS;
        if (program->lacks_memory)
            return;
        follows = translate_instruction(translation);
        if (follows != QPU_NOP)
            emit(translation, (struct softv3d_op){.code = follows});
    }
    if (follows == QPU_JUMP)
        follow_branch(translation);
    program->blocks[translation->index] = translation->block;
}

bool softv3d_translate_code(struct softv3d *gpu, struct softv3d_program *program,
                            struct softv3d_entry entry)
{
    struct translation translation = {gpu, program, .index = program->block_count};

    block_at(&translation, entry);
    for (; translation.index < program->block_count && !program->lacks_memory; translation.index++)
        translate_block(&translation);
    return !program->lacks_memory;
}

void softv3d_free_program(struct softv3d *gpu, struct softv3d_program *program)
{
    const struct softgpu_host *host = &gpu->base.host;

    if (program->ops)
        host->free(host->context, program->ops);
    if (program->blocks)
        host->free(host->context, program->blocks);
}
