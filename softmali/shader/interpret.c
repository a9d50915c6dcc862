/* The interpreter's loop. It is compiled once for each width of host vector (simd.h). */
#include "softmali/shader/access.h"
#include "softmali/shader/arithmetic.h"

#ifndef SOFTGPU_INTERPRET
#define SOFTGPU_INTERPRET softmali_interpret_128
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

static void apply_to_each(const struct softmali_wave *wave, const struct softmali_op *op)
{
    const uint32_t *a = softmali_words(wave, op->a), *b = softmali_words(wave, op->b);
    const uint32_t *c = softmali_words(wave, op->c);
    uint32_t *d = softmali_words(wave, op->d);

    SOFTGPU_EACH_LANE (lane, wave->active)
        d[lane] = softmali_evaluate(op->code, a[lane], b[lane], c[lane]);
}

INLINE uint64_t lanes_that_branch(const struct softmali_wave *wave, const struct softmali_op *op)
{
    const vec *a = (vec *)(wave->file + op->a), *b = (vec *)(wave->file + op->b);
    uint64_t any = 0;

    if (op->code == OP_JUMP)
        return wave->active;
    EACH_CHUNK (i)
        any |= (uint64_t)nonzero_lanes(a[i] & b[i]) << i * WIDTH;
    return wave->active & (op->code == OP_BRANCH_IF_ANY ? any : ~any);
}

static void count_fetch(struct softmali_worker *worker, const struct softmali_wave *wave,
                        const struct softmali_op *op)
{
    const uint32_t *low = softmali_words(wave, op->a), *high = softmali_words(wave, op->b);
    unsigned warp = worker->compute->environment.warp_size;
    uint64_t repeats = 0;

    for (unsigned lane = 1; lane < SOFTMALI_LANES; lane++)
        repeats |= (uint64_t)((lane & (warp - 1)) && low[lane] == low[lane - 1] &&
                              high[lane] == high[lane - 1])
                   << lane;
    worker->counts.bytes_fetched +=
        (uint64_t)op->size * softgpu_count_ones(wave->active & ~(repeats & wave->active << 1));
}

/*
 * Runs the active threads up to an operation that is not theirs alone to do: control, a fault, or
 * the place where parked threads wait. Returns that operation.
 */
INLINE const struct softmali_op *run_straight(struct softmali_worker *worker,
                                              struct softmali_wave *wave,
                                              const struct softmali_op *op,
                                              const struct softmali_op *meeting, const vec *masks)
{
    uint8_t *file = wave->file;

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
            if (worker->compute->gpu->base.host.counted)
                count_fetch(worker, wave, op);
            if (load_quickly(worker, wave, op, masks))
                continue;
            break;
        case OP_STORE:
            worker->budget -= STORE_COST;
            if (store_quickly(worker, wave, op))
                continue;
            break;
        default:
            break;
        }
        if (op->code >= OP_BRANCH_IF_ANY)
            break;
        worker->budget -= softgpu_count_ones(wave->active);
        if (op->code < OP_FIRST_MEMORY)
            apply_to_each(wave, op);
        else if (!softmali_access_slowly(worker, wave, op))
            break;
    }
    return op;
}

static const struct softmali_op *run_together(struct softmali_worker *worker,
                                              struct softmali_wave *wave,
                                              const struct softmali_op *ops)
{
    return run_straight(worker, wave, ops + wave->pc, NULL, NULL);
}

static const struct softmali_op *run_diverged(struct softmali_worker *worker,
                                              struct softmali_wave *wave,
                                              const struct softmali_op *ops)
{
    vec masks[CHUNKS];

    EACH_CHUNK (i)
        masks[i] = lane_mask(wave->active, i);
    return run_straight(worker, wave, ops + wave->pc,
                        wave->meeting == UINT32_MAX ? NULL : ops + wave->meeting, masks);
}

/* Counts the operations from `first` to before `end` as run by these threads. */
static void count(struct softmali_worker *worker, uint64_t lanes, uint32_t first, uint32_t end)
{
    static const struct softmali_tally none;
    const struct softmali_tally *tallies = worker->compute->program.tallies;
    const struct softmali_tally *from = first ? &tallies[first - 1] : &none;
    const struct softmali_tally *to = end ? &tallies[end - 1] : &none;
    uint64_t threads = softgpu_count_ones(lanes);

    worker->counts.instructions += threads * (to->instructions - from->instructions);
    worker->counts.multiply_adds += threads * (to->multiply_adds - from->multiply_adds);
    worker->counts.bytes_read += threads * (to->bytes_read - from->bytes_read);
    worker->counts.bytes_written += threads * (to->bytes_written - from->bytes_written);
}

/* Sends threads on their way. Those that would only end there need not be waited for. */
static void send(struct softmali_worker *worker, struct softmali_wave *wave, uint64_t lanes,
                 uint32_t pc)
{
    if (lanes && worker->compute->program.ops[pc].code == OP_END)
        count(worker, lanes, pc, pc + 1);
    else if (lanes)
        softmali_park(wave, lanes, pc, false);
}

static void branch(struct softmali_worker *worker, struct softmali_wave *wave,
                   const struct softmali_op *op)
{
    uint64_t taken = lanes_that_branch(wave, op), rest = wave->active & ~taken;
    uint32_t next = wave->pc + 1;

    if (!wave->path_count && (!taken || !rest)) {
        wave->pc = taken ? op->immediate : next;
        return;
    }
    send(worker, wave, taken, op->immediate);
    send(worker, wave, rest, next);
    softmali_resume(wave);
}

bool SOFTGPU_INTERPRET(struct softmali_worker *worker, struct softmali_wave *wave)
{
    const struct softmali_program *program = &worker->compute->program;
    const struct softmali_op *ops = program->ops;

    while (wave->active) {
        if (worker->budget <= 0)
            return false;
        const struct softmali_op *op =
            wave->path_count ? run_diverged(worker, wave, ops) : run_together(worker, wave, ops);
        uint32_t stop = op - ops;
        bool meets = wave->path_count && stop == wave->meeting;

        /* One that has faulted is run again, or never. */
        count(worker, wave->active, wave->pc, stop + (!meets && op->code >= OP_BRANCH_IF_ANY));
        worker->budget -= stop - wave->pc + 1;
        wave->pc = stop;
        if (meets) {
            softmali_park(wave, wave->active, wave->pc, false);
            softmali_resume(wave);
        } else if (softmali_is_branch(op)) {
            branch(worker, wave, op);
        } else if (op->code == OP_BARRIER) {
            softmali_park(wave, wave->active, wave->pc + 1, true);
            softmali_resume(wave);
        } else if (op->code == OP_END) {
            softmali_resume(wave);
        } else {
            if (op->code == OP_TRAP)
                worker->fault = program->traps[op->immediate];
            return false;
        }
    }
    return true;
}
