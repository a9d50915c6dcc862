/* The interpreter's loop. It is compiled once for each width of host vector (simd.h). */
#include "softmali/shader/access.h"
#include "softmali/shader/arithmetic.h"

#ifndef SOFTMALI_INTERPRET
#define SOFTMALI_INTERPRET softmali_interpret_128
#endif

/*
 * What an operation takes from the budget beyond the 1 that each does. One that is done a thread at
 * a time takes 1 more for each. So simulated time keeps step with the host's, whatever the shader.
 */
#define LOAD_COST 3
#define STORE_COST 15

INLINE void apply(enum softmali_code code, uint8_t *file, const struct softmali_op *op,
                  const vec *masks)
{
    const vec *a = (vec *)(file + op->a), *b = (vec *)(file + op->b), *c = (vec *)(file + op->c);
    vec *d = (vec *)(file + op->d);
    uint32_t immediate = op->immediate;

    EACH_CHUNK (i)
        put(d, i, arithmetic(code, a[i], b[i], c[i], immediate), masks);
}

static void apply_to_each(const struct softmali_batch *batch, const struct softmali_op *op)
{
    const uint32_t *a = softmali_words(batch, op->a), *b = softmali_words(batch, op->b);
    const uint32_t *c = softmali_words(batch, op->c);
    uint32_t *d = softmali_words(batch, op->d);

    SOFTMALI_EACH_LANE (lane, batch->active)
        d[lane] = softmali_evaluate(op->code, a[lane], b[lane], c[lane]);
}

INLINE uint64_t lanes_that_branch(const struct softmali_batch *batch, const struct softmali_op *op)
{
    const vec *a = (vec *)(batch->file + op->a), *b = (vec *)(batch->file + op->b);
    uint64_t any = 0;

    if (op->code == OP_JUMP)
        return batch->active;
    EACH_CHUNK (i)
        any |= (uint64_t)nonzero_lanes(a[i] & b[i]) << i * WIDTH;
    return batch->active & (op->code == OP_BRANCH_IF_ANY ? any : ~any);
}

/*
 * Runs the active threads up to an operation that is not theirs alone to do: control, a fault, or
 * the place where parked threads wait. Returns that operation.
 */
INLINE const struct softmali_op *run_straight(struct softmali_worker *worker,
                                              struct softmali_batch *batch,
                                              const struct softmali_op *op,
                                              const struct softmali_op *meeting, const vec *masks)
{
    uint8_t *file = batch->file;

    for (; !masks || op != meeting; op++) {
        switch (op->code) {
#define APPLY(name)                                                                                \
    case OP_##name:                                                                                \
        apply(OP_##name, file, op, masks);                                                         \
        continue;
            SOFTMALI_VECTOR_OPS(APPLY)
        case OP_LOAD:
        case OP_LOAD_BUFFER:
            worker->budget -= LOAD_COST;
            if (load_quickly(worker, batch, op, masks))
                continue;
            break;
        case OP_STORE:
            worker->budget -= STORE_COST;
            if (store_quickly(worker, batch, op))
                continue;
            break;
        default:
            break;
        }
        if (op->code >= OP_BRANCH_IF_ANY)
            break;
        worker->budget -= softmali_count_ones(batch->active);
        if (op->code < OP_FIRST_MEMORY)
            apply_to_each(batch, op);
        else if (!softmali_access_slowly(worker, batch, op))
            break;
    }
    return op;
}

static const struct softmali_op *run_together(struct softmali_worker *worker,
                                              struct softmali_batch *batch,
                                              const struct softmali_op *ops)
{
    return run_straight(worker, batch, ops + batch->pc, NULL, NULL);
}

static const struct softmali_op *run_diverged(struct softmali_worker *worker,
                                              struct softmali_batch *batch,
                                              const struct softmali_op *ops)
{
    vec masks[CHUNKS];

    EACH_CHUNK (i)
        masks[i] = lane_mask(batch->active, i);
    return run_straight(worker, batch, ops + batch->pc,
                        batch->meeting == UINT32_MAX ? NULL : ops + batch->meeting, masks);
}

/* Sends threads on their way. Those that would only end there need not be waited for. */
static void send(struct softmali_batch *batch, const struct softmali_op *ops, uint64_t lanes,
                 uint32_t pc)
{
    if (lanes && ops[pc].code != OP_END)
        softmali_park(batch, lanes, pc, false);
}

static void branch(struct softmali_batch *batch, const struct softmali_op *ops,
                   const struct softmali_op *op)
{
    uint64_t taken = lanes_that_branch(batch, op), rest = batch->active & ~taken;
    uint32_t next = batch->pc + 1;

    if (!batch->path_count && (!taken || !rest)) {
        batch->pc = taken ? op->immediate : next;
        return;
    }
    send(batch, ops, taken, op->immediate);
    send(batch, ops, rest, next);
    softmali_resume(batch);
}

bool SOFTMALI_INTERPRET(struct softmali_worker *worker, struct softmali_batch *batch)
{
    const struct softmali_program *program = &worker->compute->program;
    const struct softmali_op *ops = program->ops;

    while (batch->active) {
        if (worker->budget <= 0)
            return false;
        const struct softmali_op *op =
            batch->path_count ? run_diverged(worker, batch, ops) : run_together(worker, batch, ops);

        worker->budget -= op - ops - batch->pc + 1;
        batch->pc = op - ops;
        if (batch->path_count && batch->pc == batch->meeting) {
            softmali_park(batch, batch->active, batch->pc, false);
            softmali_resume(batch);
        } else if (softmali_is_branch(op)) {
            branch(batch, ops, op);
        } else if (op->code == OP_BARRIER) {
            softmali_park(batch, batch->active, batch->pc + 1, true);
            softmali_resume(batch);
        } else if (op->code == OP_END) {
            softmali_resume(batch);
        } else {
            if (op->code == OP_TRAP)
                worker->fault = program->traps[op->immediate];
            return false;
        }
    }
    return true;
}
