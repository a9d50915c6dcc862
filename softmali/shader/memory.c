/* Memory operations in full generality, and the windows that let later ones skip all this. */
#include "softmali/shader/worker.h"

/* A miss loads what one page table maps. */
#define SHADER_REACH (2ull << 20)
#define MAX_WINDOW 0x7fff0000ull
/* A window keeps this far from a multiple of 4 GB, where an offset carries into the high word. */
#define CARRY_MARGIN 0x8000u

/* One thread's bytes, which may lie on two pages. */
struct place {
    uint8_t *first, *second;
    unsigned first_size, size;
};

static bool ask_mmu(struct softmali_worker *worker, uint64_t address, enum softgpu_access access,
                    struct softgpu_extent *extent)
{
    struct softmali_compute *compute = worker->compute;

    while (__atomic_test_and_set(&compute->mmu_lock, __ATOMIC_ACQUIRE))
        continue;
    bool found = softmali_translate(compute->gpu, compute->space, address, access, SHADER_REACH,
                                    extent, &worker->fault);

    if (found)
        softgpu_cache_hold(&compute->gpu->base, extent, access != SOFTGPU_READ);
    __atomic_clear(&compute->mmu_lock, __ATOMIC_RELEASE);
    if (!found && address >> 32 == SOFTMALI_OUT_OF_BOUNDS)
        softmali_fail(&worker->fault, worker->fault.exception,
                      "a shader wrote beyond the end of a buffer");
    return found;
}

static const struct softgpu_extent *extent_at(struct softmali_worker *worker, uint64_t address,
                                              enum softgpu_access access)
{
    struct softgpu_extent *known =
        &worker->known.pages[access][address / SOFTGPU_PAGE_SIZE % SOFTMALI_WINDOWS];
    struct softgpu_extent extent;

    if (address >= known->start && address < known->end)
        return known;
    if (!ask_mmu(worker, address, access, &extent))
        return NULL;
    *known = extent;
    return known;
}

static bool locate(struct softmali_worker *worker, uint64_t address, enum softgpu_access access,
                   struct place *place)
{
    const struct softgpu_extent *extent = extent_at(worker, address, access);

    if (!extent)
        return false;
    place->first = extent->memory + (address - extent->start);
    place->first_size = SOFTGPU_MIN(place->size, extent->end - address);
    if (place->first_size == place->size)
        return true;
    address = extent->end;
    if (!(extent = extent_at(worker, address, access)))
        return false;
    place->second = extent->memory + (address - extent->start);
    return true;
}

static uint8_t *byte_of(const struct place *place, unsigned at)
{
    return at < place->first_size ? place->first + at : place->second + (at - place->first_size);
}

/* A thread's address. *size shrinks to the words that lie within its buffer, if it names one. */
static uint64_t address_of(const struct softmali_worker *worker, const struct softmali_wave *wave,
                           const struct softmali_op *op, unsigned lane, unsigned *size)
{
    uint32_t low = softmali_words(wave, op->a)[lane], high = softmali_words(wave, op->b)[lane];

    *size = op->code == OP_ATOMIC ? sizeof(uint32_t) : op->size;
    if (op->code != OP_LOAD_BUFFER)
        return ((uint64_t)high << 32 | low) + (int32_t)op->immediate;
    const struct softmali_buffer *buffer = softmali_find_buffer(&worker->compute->program, high);
    uint32_t offset = low + op->immediate, room = buffer->size - SOFTGPU_MIN(offset, buffer->size);

    if (room < *size)
        *size = room - room % sizeof(uint32_t);
    return buffer->address + offset;
}

/* Points the operation's window at all that the TLB has around an address. */
static void open_window(struct softmali_worker *worker, const struct softmali_op *op,
                        uint64_t address, enum softgpu_access access)
{
    uint64_t base = address & ~0xffffffffull;
    uint64_t first = base + CARRY_MARGIN, end = base + (1ull << 32) - CARRY_MARGIN;
    struct softgpu_extent extent;

    if (op->code == OP_LOAD_BUFFER) {
        const struct softmali_buffer *buffer = &worker->compute->program.buffers[op->e];

        base = first = buffer->address;
        end = first + buffer->size;
    }
    if (!ask_mmu(worker, address, access, &extent))
        return;
    first = SOFTGPU_MAX(first, extent.start);
    end = SOFTGPU_MIN(end, extent.end);
    if (first < end)
        *softmali_window_of(worker, op) =
            (struct softmali_window){extent.memory + (first - extent.start), first - base,
                                     SOFTGPU_MIN(end - first, MAX_WINDOW), base >> 32};
}

static void update(struct softmali_wave *wave, const struct softmali_op *op, unsigned lane,
                   const struct place *place)
{
    softmali_words(wave, op->d)[lane] =
        softgpu_update((uint32_t *)place->first, op->size, softmali_words(wave, op->c)[lane],
                       softmali_words(wave, op->e)[lane]);
}

static void load(struct softmali_wave *wave, const struct softmali_op *op, unsigned lane,
                 const struct place *place)
{
    uint32_t *word = softmali_words(wave, op->d) + lane;

    for (unsigned at = 0; at < op->size; at += sizeof(*word), word += SOFTMALI_LANES) {
        *word = 0;
        if (at + sizeof(*word) <= place->first_size)
            __builtin_memcpy(word, place->first + at, sizeof(*word));
        else
            for (unsigned i = 0; i < sizeof(*word) && at + i < place->size; i++)
                *word |= (uint32_t)*byte_of(place, at + i) << 8 * i;
    }
}

static void store(const struct softmali_wave *wave, const struct softmali_op *op, unsigned lane,
                  const struct place *place)
{
    const uint32_t *word = softmali_words(wave, op->c) + lane;

    for (unsigned at = 0; at < op->size; at += sizeof(*word), word += SOFTMALI_LANES) {
        if (at + sizeof(*word) <= place->first_size)
            __builtin_memcpy(place->first + at, word, sizeof(*word));
        else
            for (unsigned i = 0; i < sizeof(*word) && at + i < place->size; i++)
                *byte_of(place, at + i) = (uint8_t)(*word >> 8 * i);
    }
}

static void read_fields(const struct softmali_worker *worker, struct softmali_wave *wave,
                        const struct softmali_op *op)
{
    SOFTGPU_EACH_LANE (lane, wave->active)
        softmali_words(wave, op->d)[lane] = softmali_buffer_field(
            softmali_find_buffer(&worker->compute->program, softmali_words(wave, op->a)[lane]),
            op->immediate);
}

/* Finds every thread's bytes before any is touched, and gives one address among them. */
static bool locate_all(struct softmali_worker *worker, const struct softmali_wave *wave,
                       const struct softmali_op *op, enum softgpu_access access,
                       struct place *places, uint64_t *example)
{
    SOFTGPU_EACH_LANE (lane, wave->active) {
        struct place *place = &places[lane];
        uint64_t address = address_of(worker, wave, op, lane, &place->size);

        place->first_size = 0;
        if (access == SOFTGPU_ATOMIC && address % sizeof(uint32_t))
            return softmali_fail(&worker->fault, EXCEPTION_ALIGNMENT,
                                 "atomic access to address 0x%lx, which is not aligned", address);
        if (!place->size)
            continue;
        if (!locate(worker, address, access, place))
            return false;
        *example = address;
    }
    return true;
}

bool softmali_access_slowly(struct softmali_worker *worker, struct softmali_wave *wave,
                            const struct softmali_op *op)
{
    enum softgpu_access access = op->code == OP_STORE    ? SOFTGPU_WRITE
                                 : op->code == OP_ATOMIC ? SOFTGPU_ATOMIC
                                                         : SOFTGPU_READ;
    struct place places[SOFTMALI_LANES];
    uint64_t example = 0;

    if (op->code == OP_BUFFER_FIELD) {
        read_fields(worker, wave, op);
        return true;
    }
    if (!locate_all(worker, wave, op, access, places, &example))
        return false;
    SOFTGPU_EACH_LANE (lane, wave->active) {
        if (access == SOFTGPU_ATOMIC)
            update(wave, op, lane, &places[lane]);
        else if (access == SOFTGPU_WRITE)
            store(wave, op, lane, &places[lane]);
        else
            load(wave, op, lane, &places[lane]);
    }
    if (example && access != SOFTGPU_ATOMIC && op->e != SOFTMALI_ANY_BUFFER)
        open_window(worker, op, example, access);
    return true;
}
