/* The fast way to load and store: whole words, with every lane that takes part inside one window.
 */
#ifndef SOFTV3D_QPU_LOOKUP_H
#define SOFTV3D_QPU_LOOKUP_H

#include "softgpu/simd.h"
#include "softv3d/qpu/threads.h"

#define CHUNKS (SOFTV3D_LANES / WIDTH)

/* Where the lanes are in a window. One that takes no part is where the first that does is. */
struct qpu_positions {
    union {
        vec chunks[CHUNKS];
        uint32_t lanes[SOFTV3D_LANES];
    };
    uint32_t first;
    bool is_uniform, is_consecutive;
};

/* False if any lane is outside the window, is not aligned, or would wrap round. */
INLINE bool find_positions(const uint32_t *addresses, uint32_t lanes, unsigned words,
                           const struct softv3d_window *window, struct qpu_positions *at)
{
    uint32_t first = addresses[__builtin_ctz(lanes)];
    vec wrong = {0}, differences = {0}, gaps = {0};

    at->first = first - window->start;
    EACH_CHUNK (i) {
        vec offsets = ((const vec *)addresses)[i];

        if (lanes != QPU_ALL_LANES)
            offsets = blend(lane_mask(lanes, i), offsets, splat(first));
        at->chunks[i] = offsets -= window->start;
        wrong |= (vec)(offsets >= window->size) | (offsets & 3) |
                 ((offsets % TMU_LINE + (4 * words - 1)) & TMU_LINE);
        differences |= offsets ^ at->first;
        gaps |= offsets ^ (at->first + 4 * (lane_numbers() + i * WIDTH));
    }
    at->is_uniform = !nonzero_lanes(differences);
    at->is_consecutive = words == 1 && !nonzero_lanes(gaps);
    return !nonzero_lanes(wrong);
}

INLINE void load_words(struct softv3d_thread *thread, const uint8_t *memory,
                       struct qpu_positions *at, unsigned words)
{
    unsigned place = thread->result_count;

    if (at->is_uniform) {
        for (unsigned word = 0; word < words; word++)
            EACH_CHUNK (i)
                ((vec *)softv3d_result(thread, place + word))[i] =
                    splat(((const unaligned_word *)(memory + at->first))[word]);
    } else if (at->is_consecutive) {
        EACH_CHUNK (i)
            ((vec *)softv3d_result(thread, place))[i] =
                ((const unaligned_vec *)(memory + at->first))[i];
    } else if (words == QPU_MAX_WORDS) {
        vec *rows[] = {
            (vec *)softv3d_result(thread, place), (vec *)softv3d_result(thread, place + 1),
            (vec *)softv3d_result(thread, place + 2), (vec *)softv3d_result(thread, place + 3)};

        /* Reading the offsets back from memory beats picking them out of vectors. */
        __asm__("" : "+m"(at->lanes));
        EACH_CHUNK (i) {
            vec four[QPU_MAX_WORDS];

            gather_fours(memory, at->lanes + i * WIDTH, four);
            rows[0][i] = four[0], rows[1][i] = four[1], rows[2][i] = four[2], rows[3][i] = four[3];
        }
    } else {
        for (unsigned word = 0; word < words; word++)
            EACH_CHUNK (i)
                ((vec *)softv3d_result(thread, place + word))[i] =
                    gather(memory + 4 * word, at->chunks[i]);
    }
    thread->result_count += words;
}

INLINE void store_words(const struct softv3d_thread *thread, uint8_t *memory,
                        const struct qpu_positions *at, unsigned words, uint32_t lanes)
{
    if (at->is_consecutive) {
        EACH_CHUNK (i)
            ((unaligned_vec *)(memory + at->first))[i] =
                ((const vec *)thread->rows[QPU_ROW_DATA])[i];
        return;
    }
    SOFTGPU_EACH_LANE (lane, lanes)
        for (unsigned word = 0; word < words; word++)
            ((unaligned_word *)(memory + at->lanes[lane]))[word] =
                thread->rows[QPU_ROW_DATA + word][lane];
}

/* False if it is not such a lookup, or breaks a rule. */
INLINE bool look_up_quickly(struct softv3d_worker *worker, struct softv3d_thread *thread,
                            const struct softv3d_op *op, unsigned configuration, uint32_t lanes)
{
    const struct softv3d_job *job = worker->job;
    const uint32_t *addresses = softv3d_row(thread, op->a);
    unsigned type = configuration & TMU_TYPE_MASK, words = type == TMU_WORD ? 1 : type;
    bool writes = thread->data_count;
    const struct softv3d_window *window = softv3d_window_of(worker, op, writes);
    struct qpu_positions at;

    if (softgpu_bits(configuration, TMU_OPERATION_SHIFT, 4) != TMU_REGULAR ||
        type <= TMU_SIGNED_HALF || words > QPU_MAX_WORDS || !lanes ||
        (writes ? thread->data_count != words
                : (thread->result_count + words) * job->program.threads > QPU_QUEUE_ROWS) ||
        !find_positions(addresses, lanes, words, window, &at))
        return false;
    if (writes) {
        store_words(thread, window->memory, &at, words, lanes);
        worker->counts.bytes_written += 4 * words * softgpu_count_ones(lanes);
        return true;
    }
    load_words(thread, window->memory, &at, words);
    if (job->gpu->base.host.counted)
        softv3d_count_fetch(worker, addresses, lanes, 4 * words);
    return true;
}

#endif
