/* The interpreter's loop. It is compiled once for each width of host vector (softgpu/simd.h). */
#include "softv3d/qpu/arithmetic.h"
#include "softv3d/qpu/lookup.h"

#ifndef SOFTGPU_INTERPRET
#define SOFTGPU_INTERPRET softv3d_interpret_128
#endif

/* What these take from the budget beyond their instruction, so that time follows the host's. */
#define LOOKUP_COST 3
#define RARE_COST 32
#define ACCUMULATORS 6u
/* Of an address in a register, for the uniforms too. */
#define TARGET_MASK 0xfffffff8u

INLINE vec *row_at(struct softv3d_thread *thread, unsigned offset)
{
    return (vec *)softv3d_row(thread, offset);
}

INLINE vec *row(struct softv3d_thread *thread, unsigned number)
{
    return (vec *)thread->rows[number];
}

INLINE void copy(vec *to, const vec *from)
{
    EACH_CHUNK (i)
        to[i] = from[i];
}

INLINE void fill(vec *to, uint32_t value)
{
    EACH_CHUNK (i)
        to[i] = splat(value);
}

INLINE void apply(enum qpu_code code, struct softv3d_thread *thread, const struct softv3d_op *op)
{
    const vec *a = row_at(thread, op->a), *b = row_at(thread, op->b), *c = row_at(thread, op->c);
    vec *d = row_at(thread, op->d);

    EACH_CHUNK (i)
        d[i] = arithmetic(code, a[i], b[i], c[i]);
}

INLINE void add_and_multiply(struct softv3d_thread *thread, const struct softv3d_op *op)
{
    const vec *a = row_at(thread, op->a), *b = row_at(thread, op->b);
    const vec *c = row_at(thread, op->c), *e = row_at(thread, op->e);
    vec *d = row_at(thread, op->d), *f = row_at(thread, op->f);

    EACH_CHUNK (i) {
        vec sum = float_arithmetic(QPU_FADD, a[i], b[i]);

        f[i] = float_arithmetic(QPU_FMULTIPLY, c[i], e[i]);
        d[i] = sum;
    }
}

INLINE void multiply_24(struct softv3d_thread *thread, const struct softv3d_op *op)
{
    const vec *a = row_at(thread, op->a), *b = row_at(thread, op->b);
    vec *d = row_at(thread, op->d), *top = row(thread, QPU_ROW_TOP);

    EACH_CHUNK (i)
        d[i] = (a[i] & LOW_24) * (b[i] & LOW_24) + top[i];
    fill(top, 0);
}

INLINE void push(struct softv3d_thread *thread, const vec *value, bool if_zero)
{
    copy(row(thread, QPU_ROW_B), row(thread, QPU_ROW_A));
    EACH_CHUNK (i)
        row(thread, QPU_ROW_A)[i] = if_zero ? (vec)(value[i] == 0) : value[i];
}

INLINE uint32_t lanes_where(struct softv3d_thread *thread, enum qpu_condition condition)
{
    const vec *flag =
        row(thread, condition == QPU_IF_A || condition == QPU_IF_NOT_A ? QPU_ROW_A : QPU_ROW_B);
    uint32_t lanes = 0;

    EACH_CHUNK (i)
        lanes |= nonzero_lanes(flag[i]) << i * WIDTH;
    return condition <= QPU_IF_B ? lanes : lanes ^ QPU_ALL_LANES;
}

INLINE uint32_t next_uniform(struct softv3d_worker *worker, struct softv3d_thread *thread,
                             enum qpu_stream stream)
{
    const struct softv3d_window *window = &worker->known.streams[stream];
    uint32_t offset = thread->streams[stream] - window->start;

    if (__builtin_expect(offset >= window->size, 0))
        return softv3d_read_uniform(worker, thread, stream);
    thread->streams[stream] += sizeof(uint32_t);
    return *(const unaligned_word *)(window->memory + offset);
}

INLINE bool look_up(struct softv3d_worker *worker, struct softv3d_thread *thread,
                    const struct softv3d_op *op)
{
    uint32_t all =
        op->immediate ? next_uniform(worker, thread, QPU_UNIFORMS) : thread->configuration;
    uint32_t configuration = all & UINT8_MAX;
    uint32_t lanes = op->c ? thread->lanes & lanes_where(thread, op->c) : thread->lanes;

    thread->configuration = all >> 8 | (uint32_t)TMU_DEFAULT << 24;
    if (!(configuration & TMU_PER_LANE))
        lanes = softv3d_whole_quads(lanes);
    worker->budget -= LOOKUP_COST;
    if (!look_up_quickly(worker, thread, op, configuration, lanes) &&
        !softv3d_look_up(worker, thread, op, configuration, lanes))
        return false;
    thread->data_count = 0;
    return true;
}

INLINE bool is_taken(struct softv3d_thread *thread, const struct qpu_branch *branch)
{
    uint32_t voters = branch->voters == QPU_EVERY_LANE ? QPU_ALL_LANES : thread->lanes;
    uint32_t with = lanes_where(thread, QPU_IF_A);

    if (branch->voters == QPU_LIVE_QUADS)
        voters = softv3d_whole_quads(voters);
    switch (branch->condition) {
    case QPU_FIRST_HAS_A:
        return with & 1;
    case QPU_FIRST_LACKS_A:
        return !(with & 1);
    case QPU_ALL_HAVE_A:
        return !(voters & ~with);
    case QPU_ANY_LACKS_A:
        return voters & ~with;
    case QPU_ANY_HAS_A:
        return voters & with;
    case QPU_ALL_LACK_A:
        return !(voters & with);
    default:
        return true;
    }
}

/* A register gives the code's address in its first lane, and the uniforms' in its second. */
INLINE void decide_branch(struct softv3d_worker *worker, struct softv3d_thread *thread,
                          const struct softv3d_op *op)
{
    const struct qpu_branch *branch = &op->branch;
    const uint32_t *lanes = softv3d_row(thread, op->a);
    uint32_t *stream = &thread->streams[QPU_UNIFORMS];
    uint32_t uniforms =
        branch->uniforms_target <= QPU_TO_RELATIVE ? next_uniform(worker, thread, QPU_UNIFORMS) : 0;

    thread->is_taken = is_taken(thread, branch);
    if (!thread->is_taken)
        return;
    thread->target = branch->code_target == QPU_TO_LINK ? thread->rows[QPU_ROW_LINK][0] : lanes[0];
    if (branch->uniforms_target == QPU_TO_LINK)
        uniforms = thread->linked_uniforms;
    else if (branch->uniforms_target == QPU_TO_REGISTER)
        uniforms = lanes[1] & TARGET_MASK;
    else if (branch->uniforms_target != QPU_TO_ABSOLUTE)
        uniforms += *stream;
    if (branch->links) {
        fill(row(thread, QPU_ROW_LINK), worker->job->program.blocks[op->immediate].exit.address);
        thread->linked_uniforms = *stream;
    }
    *stream = uniforms & ~3u;
}

INLINE void count(struct softv3d_worker *worker, const struct softv3d_thread *thread,
                  const struct softv3d_block *block)
{
    uint64_t lanes = thread->lane_count;

    worker->budget -= block->instructions;
    worker->counts.instructions += lanes * block->instructions;
    worker->counts.multiply_adds += lanes * block->multiplies;
    worker->counts.bytes_read += lanes * block->unifa_reads * sizeof(uint32_t);
    worker->counts.bytes_fetched += block->unifa_reads * sizeof(uint32_t);
    worker->counts.spilling_threads += lanes * block->thread_index_reads;
}

/* Sets the thread's next operation. False if the worker has to pause first. */
INLINE bool jump(struct softv3d_worker *worker, struct softv3d_thread *thread,
                 const struct softv3d_op *op)
{
    const struct softv3d_program *program = &worker->job->program;
    const struct softv3d_block *block = &program->blocks[op->immediate];
    uint32_t next = block->next[thread->is_taken];

    if (next == QPU_NO_BLOCK) {
        worker->wanted = (struct softv3d_entry){thread->target & TARGET_MASK, block->exit.pipeline};
        next = softv3d_find_block(program, worker->wanted);
        worker->wants_code = next == QPU_NO_BLOCK;
        thread->next_op = op - program->ops;
        if (worker->wants_code)
            return false;
    }
    count(worker, thread, block);
    thread->next_op = program->blocks[next].first_op;
    return worker->budget > 0;
}

/* The accumulators are the QPU's, so the other threads leave their own in them. */
INLINE void switch_threads(const struct softv3d_job *job, struct softv3d_thread *thread)
{
    uint32_t garbage = job->garbage;

    if (!job->program.is_alone)
#pragma GCC unroll 6
        for (unsigned i = 0; i < ACCUMULATORS; i++)
            fill(row(thread, QPU_R0 + i), garbage);
    fill(row(thread, QPU_ROW_TOP), 0);
}

static enum softv3d_stop end(struct softv3d_worker *worker, const struct softv3d_thread *thread,
                             const struct softv3d_block *block)
{
    count(worker, thread, block);
    if (thread->result_count || thread->data_count)
        return softv3d_hang(worker, "a thread ended with words left in the TMU's queues");
    return SOFTV3D_ENDED;
}

INLINE bool take_data(struct softv3d_thread *thread, const struct softv3d_op *op)
{
    if (thread->data_count == QPU_MAX_WORDS)
        return false;
    copy(row(thread, QPU_ROW_DATA + thread->data_count++), row_at(thread, op->a));
    return true;
}

INLINE bool give_result(struct softv3d_thread *thread, const struct softv3d_op *op)
{
    if (!thread->result_count)
        return false;
    copy(row_at(thread, op->d), (const vec *)softv3d_result(thread, 0));
    thread->first_result++;
    thread->result_count--;
    return true;
}

/*
 * An operation has only 16 lanes, so getting to it is much of its cost. Each therefore ends with a
 * jump of its own to the next, which a processor predicts better than a switch's shared one.
 */
/* clang-format off */
// NOLINTBEGIN(bugprone-macro-parentheses): they make labels and statements
#define NEXT goto *places[(++op)->code]
#define PLACE(name) [QPU_##name] = &&name,
#define APPLY(name) name: apply(QPU_##name, thread, op); NEXT;
// NOLINTEND(bugprone-macro-parentheses)

enum softv3d_stop SOFTGPU_INTERPRET(struct softv3d_worker *worker, struct softv3d_thread *thread)
{
    static const void *const places[] = {
        QPU_VECTOR_CODES(PLACE) PLACE(UMUL24) PLACE(FADD_FMULTIPLY) PLACE(PUSH) PLACE(PUSH_ZERO)
        PLACE(UNIFORM) PLACE(UNIFA) PLACE(TMU_DATA) PLACE(TMU_CONFIGURE) PLACE(TMU_LOOKUP)
        PLACE(TMU_RESULT) PLACE(BRANCH) PLACE(BARRIER) PLACE(SWITCH) PLACE(JUMP) PLACE(END)
        PLACE(TRAP) [QPU_TRAP + 1 ... QPU_NOP] = &&RARE,
    };
    const struct softv3d_program *program = &worker->job->program;
    const struct softv3d_op *op;

ENTER:
    op = program->ops + thread->next_op;
    goto *places[op->code];
    QPU_VECTOR_CODES(APPLY)
UMUL24:
    multiply_24(thread, op);
    NEXT;
FADD_FMULTIPLY:
    add_and_multiply(thread, op);
    NEXT;
PUSH:
    push(thread, row_at(thread, op->a), false);
    NEXT;
PUSH_ZERO:
    push(thread, row_at(thread, op->a), true);
    NEXT;
UNIFORM:
    fill(row_at(thread, op->d), next_uniform(worker, thread, op->immediate));
    NEXT;
UNIFA:
    thread->streams[QPU_UNIFORMS_A] = *softv3d_row(thread, op->a) & ~3u;
    NEXT;
TMU_DATA:
    if (!take_data(thread, op))
        return softv3d_hang(worker, "a lookup has more than four words of data");
    NEXT;
TMU_CONFIGURE:
    thread->configuration = *softv3d_row(thread, op->a);
    NEXT;
TMU_LOOKUP:
    if (!look_up(worker, thread, op))
        return SOFTV3D_PAUSED;
    NEXT;
TMU_RESULT:
    if (!give_result(thread, op))
        return softv3d_hang(worker, "a thread waits for the result of no lookup");
    NEXT;
BRANCH:
    decide_branch(worker, thread, op);
    NEXT;
BARRIER:
    thread->is_syncing = true;
    NEXT;
SWITCH:
    switch_threads(worker->job, thread);
    if (!thread->is_syncing && !worker->supergroup.others)
        NEXT;
    thread->next_op = op + 1 - program->ops;
    return SOFTV3D_SWITCHED;
RARE:
    worker->budget -= RARE_COST;
    softv3d_apply_rare(thread, op);
    NEXT;
JUMP:
    if (jump(worker, thread, op))
        goto ENTER;
    return SOFTV3D_PAUSED;
END:
    return end(worker, thread, &program->blocks[op->immediate]);
TRAP:
    return softv3d_trap(worker, &program->blocks[op->immediate]);
}
/* clang-format on */
