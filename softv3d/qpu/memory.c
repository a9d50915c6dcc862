/* Uniforms and the TMU's lookups in full generality, and the windows that let later ones skip this.
 */
#include "softgpu/atomic.h"
#include "softv3d/qpu/threads.h"

#define WORD_SIZE 4u
/* A gather takes offsets below twice this. */
#define MAX_WINDOW 0x40000000u

/* The TMU's operations. Most mean one thing with data, and another without. */
enum {
    TMU_SUBTRACT = 1,
    TMU_COMPARE_EXCHANGE = 3,
    TMU_LAST_CACHE_HINT = 4,
    TMU_INCREMENT = 8,
    TMU_DECREMENT,
    TMU_INVERT,
};

struct lookup {
    enum softgpu_access access;
    unsigned size;  /* of an element */
    unsigned count; /* of elements, in each lane */
    bool is_signed;
    unsigned operation;
};

/* False if the access strays, and the window is then the scratch page. */
static bool ask_mmu(struct softv3d_worker *worker, uint32_t address, enum softgpu_access access,
                    struct softv3d_window *window)
{
    struct softv3d_job *job = worker->job;
    struct softgpu_extent extent;

    while (__atomic_test_and_set(&job->mmu_lock, __ATOMIC_ACQUIRE))
        continue;
    bool is_mapped = softv3d_reach(job->gpu, address, access, &extent);

    __atomic_clear(&job->mmu_lock, __ATOMIC_RELEASE);
    uint64_t start = SOFTGPU_MAX(extent.start, address - address % MAX_WINDOW);

    *window = (struct softv3d_window){extent.memory + (start - extent.start), start,
                                      SOFTGPU_MIN(extent.end - start, MAX_WINDOW)};
    return is_mapped;
}

/* Returns the byte at an address. Unless that strays, *window is what else is known with it. */
static uint8_t *locate(struct softv3d_worker *worker, uint32_t address, enum softgpu_access access,
                       struct softv3d_window *window)
{
    struct softv3d_window *known =
        &worker->known.pages[access != SOFTGPU_READ][address / SOFTGPU_PAGE_SIZE % QPU_KNOWN_PAGES];
    struct softv3d_window found;

    if (address - known->start >= known->size) {
        if (!ask_mmu(worker, address, access, &found))
            return found.memory + (address - found.start);
        *known = found;
    }
    *window = *known;
    return known->memory + (address - known->start);
}

uint32_t softv3d_read_uniform(struct softv3d_worker *worker, struct softv3d_thread *thread,
                              enum qpu_stream stream)
{
    struct softv3d_job *job = worker->job;
    uint32_t address = thread->streams[stream], page = address - address % SOFTGPU_PAGE_SIZE, word;
    struct softv3d_window window = {0}, ahead;
    const uint8_t *at = locate(worker, address, SOFTGPU_READ, &window);

    if (stream == QPU_UNIFORMS && window.size) {
        bool is_cached = job->has_uniform_page && job->uniforms - page < SOFTGPU_PAGE_SIZE;

        window = (struct softv3d_window){is_cached ? job->uniform_page
                                                   : window.memory + (page - window.start),
                                         page, SOFTGPU_PAGE_SIZE};
        at = window.memory + (address - page);
    }
    __builtin_memcpy(&word, at, sizeof(word));
    /* A stream fetches one word ahead, so a window ends before its last. */
    thread->streams[stream] = address + WORD_SIZE;
    locate(worker, address + WORD_SIZE, SOFTGPU_READ, &ahead);
    window.size -= SOFTGPU_MIN(window.size, WORD_SIZE);
    worker->known.streams[stream] = window;
    return word;
}

enum softv3d_stop softv3d_trap(struct softv3d_worker *worker, const struct softv3d_block *block)
{
    uint32_t address = block->exit.address;
    struct softv3d_window window;

    if (block->name)
        return softv3d_hang(worker, "instruction 0x%lx at 0x%x (%s) %s", block->word, address,
                            block->name, block->fault);
    if (block->fault)
        return softv3d_hang(worker, "instruction 0x%lx at 0x%x %s", block->word, address,
                            block->fault);
    ask_mmu(worker, address, SOFTGPU_EXECUTE, &window);
    return softv3d_hang(worker, "the instruction at 0x%x could not be fetched", address);
}

void softv3d_count_fetch(struct softv3d_worker *worker, const uint32_t *addresses, uint32_t lanes,
                         unsigned size)
{
    uint32_t repeats = 0;

    for (unsigned lane = 1; lane < SOFTV3D_LANES; lane++)
        repeats |= (uint32_t)(addresses[lane] == addresses[lane - 1]) << lane;
    worker->counts.bytes_read += size * softgpu_count_ones(lanes);
    worker->counts.bytes_fetched += size * softgpu_count_ones(lanes & ~(repeats & lanes << 1));
}

static uint32_t update(uint32_t *word, unsigned operation, const uint32_t *data)
{
    static const enum softgpu_atomic kinds[] = {
        SOFTGPU_ATOMIC_ADD,        SOFTGPU_ATOMIC_ADD,
        SOFTGPU_ATOMIC_EXCHANGE,   SOFTGPU_ATOMIC_COMPARE_EXCHANGE,
        SOFTGPU_ATOMIC_MIN,        SOFTGPU_ATOMIC_MAX,
        SOFTGPU_ATOMIC_MIN_SIGNED, SOFTGPU_ATOMIC_MAX_SIGNED,
        SOFTGPU_ATOMIC_AND,        SOFTGPU_ATOMIC_OR,
        SOFTGPU_ATOMIC_XOR,
    };

    if (!data)
        return softgpu_update(word,
                              operation == TMU_INVERT ? SOFTGPU_ATOMIC_XOR : SOFTGPU_ATOMIC_ADD,
                              operation == TMU_INCREMENT ? 1 : UINT32_MAX, 0);
    if (operation == TMU_COMPARE_EXCHANGE)
        return softgpu_update(word, kinds[operation], data[SOFTV3D_LANES], *data);
    return softgpu_update(word, kinds[operation], operation == TMU_SUBTRACT ? -*data : *data, 0);
}

static uint32_t load(const uint8_t *at, const struct lookup *lookup)
{
    uint16_t half;
    uint32_t word;

    if (lookup->size == 1)
        return lookup->is_signed ? (uint32_t)(int8_t)*at : *at;
    if (lookup->size == sizeof(half)) {
        __builtin_memcpy(&half, at, sizeof(half));
        return lookup->is_signed ? (uint32_t)(int16_t)half : half;
    }
    __builtin_memcpy(&word, at, sizeof(word));
    return word;
}

static void store(uint8_t *at, const struct lookup *lookup, uint32_t word)
{
    if (lookup->size == sizeof(word))
        __builtin_memcpy(at, &word, sizeof(word));
    else
        for (unsigned i = 0; i < lookup->size; i++)
            at[i] = (uint8_t)(word >> 8 * i);
}

static void access_line(struct softv3d_thread *thread, const struct lookup *lookup, unsigned lane,
                        uint8_t *line, unsigned offset)
{
    for (unsigned i = 0; i < lookup->count; i++, offset += lookup->size) {
        const uint32_t *data = &thread->rows[QPU_ROW_DATA + i][lane];
        uint32_t *result = softv3d_result(thread, thread->result_count + i) + lane;
        uint8_t *at = line + offset % TMU_LINE;

        if (lookup->access == SOFTGPU_READ)
            *result = load(at, lookup);
        else if (lookup->access == SOFTGPU_WRITE)
            store(at, lookup, *data);
        else
            *result = update((uint32_t *)at, lookup->operation, thread->data_count ? data : NULL);
    }
}

/* Returns what is wrong with it, or NULL. A hint for the cache has no elements. */
static const char *describe(unsigned configuration, unsigned data_count, struct lookup *lookup)
{
    static const uint8_t sizes[] = {1, 2, 4, 4, 4, 1, 2, 4}, counts[] = {1, 1, 2, 3, 4, 1, 1, 1};
    unsigned type = configuration & TMU_TYPE_MASK,
             operation = softgpu_bits(configuration, TMU_OPERATION_SHIFT, 4);

    *lookup = (struct lookup){SOFTGPU_ATOMIC, sizes[type], counts[type], type <= TMU_SIGNED_HALF,
                              operation};
    if (data_count && data_count != lookup->count)
        return "has more or fewer words of data than its type";
    if (operation == TMU_REGULAR)
        lookup->access = data_count ? SOFTGPU_WRITE : SOFTGPU_READ;
    else if (!data_count && operation <= TMU_LAST_CACHE_HINT)
        lookup->count = 0;
    else if (operation > TMU_INVERT || (!data_count && operation < TMU_INCREMENT))
        return "has a reserved operation";
    else if (lookup->size != WORD_SIZE || (operation == TMU_COMPARE_EXCHANGE && lookup->count != 2))
        return "is an atomic of a type that is not simulated";
    else if (operation == TMU_COMPARE_EXCHANGE)
        lookup->count = 1;
    return NULL;
}

bool softv3d_look_up(struct softv3d_worker *worker, struct softv3d_thread *thread,
                     const struct softv3d_op *op, unsigned configuration, uint32_t lanes)
{
    const uint32_t *addresses = softv3d_row(thread, op->a);
    struct lookup lookup;
    const char *fault = describe(configuration, thread->data_count, &lookup);
    unsigned results = lookup.access == SOFTGPU_WRITE ? 0 : lookup.count,
             size = lookup.count * lookup.size;
    struct softv3d_window *window = softv3d_window_of(worker, op, lookup.access != SOFTGPU_READ);

    if (!fault && thread->result_count + results > QPU_QUEUE_ROWS / worker->job->program.threads)
        fault = "overflows the thread's part of the TMU's queue";
    if (fault) {
        softv3d_hang(worker, "a lookup with the configuration 0x%x %s", configuration, fault);
        return false;
    }
    SOFTGPU_EACH_LANE (lane, size ? lanes : 0) {
        uint32_t address = addresses[lane] & -lookup.size, offset = address % TMU_LINE;

        access_line(thread, &lookup, lane, locate(worker, address, lookup.access, window) - offset,
                    offset);
    }
    if (lookup.access == SOFTGPU_READ)
        softv3d_count_fetch(worker, addresses, lanes, size);
    else
        worker->counts.bytes_written += size * softgpu_count_ones(lanes);
    if (lookup.access == SOFTGPU_ATOMIC)
        worker->counts.bytes_read += size * softgpu_count_ones(lanes);
    worker->budget -= SOFTV3D_LANES;
    thread->result_count += results;
    return true;
}
