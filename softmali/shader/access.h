/* The fast ways to load and store: whole words, with every active thread inside one window. */
#ifndef SOFTMALI_SHADER_ACCESS_H
#define SOFTMALI_SHADER_ACCESS_H

#include "softmali/shader/rows.h"
#include "softmali/shader/worker.h"

#define ALL_LANES UINT64_MAX

/* Where a wave's threads are in a window. An idle thread is where the first active one is. */
struct positions {
    vec offsets[CHUNKS];
    uint32_t first;
    bool uniform;
};

/* Copies a row with the first active thread's word for the idle ones; says whether all agree. */
INLINE bool read_active(const struct softmali_wave *wave, unsigned row, vec *words, uint32_t *first)
{
    const vec *all = (const vec *)(wave->file + row);
    vec differences = {0};

    *first = softmali_words(wave, row)[__builtin_ctzll(wave->active)];
    if (__builtin_expect(wave->active == ALL_LANES, 1))
        EACH_CHUNK (i)
            words[i] = all[i];
    else
        EACH_CHUNK (i)
            words[i] = blend(lane_mask(wave->active, i), all[i], splat(*first));
    EACH_CHUNK (i)
        differences |= words[i] ^ *first;
    return !nonzero_lanes(differences);
}

INLINE bool find_positions(const struct softmali_wave *wave, const struct softmali_op *op,
                           const struct softmali_window *window, struct positions *at)
{
    uint32_t bias = op->immediate - window->start, last = window->size - op->size, high;
    vec outside = {0};

    if (op->size % sizeof(uint32_t) || window->size < op->size)
        return false;
    if (op->code != OP_LOAD_BUFFER &&
        (!read_active(wave, op->b, at->offsets, &high) || high != window->high))
        return false;
    at->uniform = read_active(wave, op->a, at->offsets, &at->first);
    at->first += bias;
    if (at->uniform)
        return at->first <= last;
    EACH_CHUNK (i) {
        at->offsets[i] += bias;
        outside |= (vec)(at->offsets[i] > last);
    }
    return !nonzero_lanes(outside);
}

/* Whether each thread's word follows that of the thread before. */
INLINE bool is_consecutive(const struct positions *at)
{
    vec differences = {0};

    EACH_CHUNK (i)
        differences |= at->offsets[i] ^ (at->first + 4 * (lane_numbers() + i * WIDTH));
    return !nonzero_lanes(differences);
}

/* `masks` has the active threads, or is NULL if the others' registers do not matter. */
INLINE void put(vec *row, unsigned chunk, vec value, const vec *masks)
{
    row[chunk] = masks ? blend(masks[chunk], value, row[chunk]) : value;
}

INLINE void load_quads(vec *rows, const uint8_t *memory, const struct positions *at,
                       const vec *masks)
{
    uint32_t offsets[SOFTMALI_LANES] __attribute__((aligned(sizeof(vec))));

    EACH_CHUNK (i)
        ((vec *)offsets)[i] = at->offsets[i];
    /* Reading the offsets back from memory beats picking them out of vectors. */
    __asm__("" : "+m"(offsets));
    EACH_CHUNK (i) {
        vec words[4];

        gather_fours(memory, offsets + i * WIDTH, words);
        put(rows, i, words[0], masks);
        put(rows + CHUNKS, i, words[1], masks);
        put(rows + 2 * CHUNKS, i, words[2], masks);
        put(rows + 3 * CHUNKS, i, words[3], masks);
    }
}

INLINE bool load_quickly(struct softmali_worker *worker, const struct softmali_wave *wave,
                         const struct softmali_op *op, const vec *masks)
{
    const struct softmali_window *window = softmali_window_of(worker, op);
    const uint8_t *memory = window->memory;
    vec *rows = (vec *)(wave->file + op->d);
    unsigned size = op->size;
    struct positions at;

    if (!find_positions(wave, op, window, &at))
        return false;
    if (at.uniform) {
        for (unsigned byte = 0; byte < size; byte += sizeof(uint32_t), rows += CHUNKS) {
            vec word = splat(*(const unaligned_word *)(memory + at.first + byte));

            EACH_CHUNK (i)
                put(rows, i, word, masks);
        }
    } else if (size == 4 * sizeof(uint32_t)) {
        load_quads(rows, memory, &at, masks);
    } else if (size == sizeof(uint32_t) && is_consecutive(&at)) {
        EACH_CHUNK (i)
            put(rows, i, ((const unaligned_vec *)(memory + at.first))[i], masks);
    } else {
        for (unsigned byte = 0; byte < size; byte += sizeof(uint32_t), rows += CHUNKS)
            EACH_CHUNK (i)
                put(rows, i, gather(memory + byte, at.offsets[i]), masks);
    }
    return true;
}

INLINE bool store_quickly(struct softmali_worker *worker, const struct softmali_wave *wave,
                          const struct softmali_op *op)
{
    const struct softmali_window *window = softmali_window_of(worker, op);
    const uint32_t *rows = softmali_words(wave, op->c);
    uint32_t offsets[SOFTMALI_LANES] __attribute__((aligned(sizeof(vec))));
    uint8_t *memory = window->memory;
    unsigned size = op->size;
    struct positions at;

    if (!find_positions(wave, op, window, &at))
        return false;
    if (size == sizeof(uint32_t) && wave->active == ALL_LANES && !at.uniform &&
        is_consecutive(&at)) {
        EACH_CHUNK (i)
            ((unaligned_vec *)(memory + at.first))[i] = ((const vec *)rows)[i];
        return true;
    }
    EACH_CHUNK (i)
        ((vec *)offsets)[i] = at.uniform ? splat(at.first) : at.offsets[i];
    for (unsigned byte = 0; byte < size; byte += sizeof(uint32_t), rows += SOFTMALI_LANES)
        SOFTGPU_EACH_LANE (lane, wave->active)
            *(unaligned_word *)(memory + offsets[lane] + byte) = rows[lane];
    return true;
}

#endif
