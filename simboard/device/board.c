#include "simboard/device/board.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "base/clock.h"
#include "client/gpu/threads.h"
#include "simboard/device/power.h"
#include "simboard/soc/control.h"

/*
 * The GPU's time follows the host's, so that no driver's timeout passes before a reset or a flush
 * has. The bound keeps a stalled host from making one access run many jobs.
 */
#define LONGEST_ADVANCE_NS 2e6
#define MALI_CACHE_IS_ON 0x160u
#define V3D_TRANSLATES 0x1200u

/* The last is for every other SoC. */
static const struct board_soc {
    const char *name;
    uint32_t in_use; /* a register that is 0 after a reset, and not while a driver runs jobs */
    bool has_own_reset;
    const char *settings;
} socs[] = {
    {"bcm2711", V3D_TRANSLATES, false, NULL},
    /* Linux 6.12's panfrost builds only legacy tables, and only this SoC is known to fault on them.
     */
    {"mt8390", MALI_CACHE_IS_ON, true, NULL},
    {NULL, MALI_CACHE_IS_ON, true, "legacy-tables"},
};

struct bank {
    uint64_t address, size;
    uint8_t *memory;
};

static size_t bank_count(const struct board *board)
{
    return board->banks.size / sizeof(struct bank);
}

static void *model_alloc(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void model_free(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static bool is_secure(const struct board *board)
{
    return board->firewall & SIMBOARD_FIREWALL_SECURE;
}

static bool has_power(const struct board *board)
{
    return is_secure(board) || power_suffices(board->control);
}

static bool may_reach(const struct board *board, uint64_t physical)
{
    if (physical - board->protected_start < board->protected_size)
        return board->firewall & SIMBOARD_FIREWALL_MEMORY;
    return !is_secure(board);
}

static uint8_t *find_page(void *context, uint64_t physical)
{
    const struct board *board = context;
    const struct bank *banks = (const struct bank *)board->banks.data;

    if (!may_reach(board, physical))
        return NULL;
    for (size_t i = 0; i < bank_count(board); i++)
        if (physical - banks[i].address < banks[i].size)
            return banks[i].memory + (physical - banks[i].address);
    return NULL;
}

static void run_parallel(void *context, void (*work)(void *argument, unsigned index),
                         void *argument, unsigned count)
{
    cody_threads_run(((struct board *)context)->threads, work, argument, count);
}

bool board_open(struct board *board, const char *profile, const char *settings,
                struct cody_error *error)
{
    const struct softgpu_profile *model = softgpu_profile_find(profile);
    const struct softgpu_host host = {board,        model_alloc,       model_free, find_page,
                                      run_parallel, cody_processors(), NULL};

    *board = (struct board){.threads = cody_threads_create(), .last_access = cody_seconds()};
    if (!model)
        return cody_fail(error, "unknown GPU %s; `cody gpus` lists the names", profile);
    board->gpu = softgpu_create(model, SOFTGPU_FULL, &host);
    if (!board->gpu)
        return cody_fail(error, "out of memory for the simulated GPU");
    board->soc = socs;
    while (board->soc->name && strcmp(board->soc->name, model->soc) != 0)
        board->soc++;
    if (board->soc->settings)
        softgpu_configure(board->gpu, board->soc->settings);
    const char *bad = settings ? softgpu_configure(board->gpu, settings) : NULL;

    return !bad || cody_fail(error, "cannot use the simulator settings from %s on", bad);
}

void board_close(struct board *board)
{
    if (board->gpu) {
        board_unmap(board, 0, UINT64_MAX);
        softgpu_destroy(board->gpu);
    }
    cody_threads_destroy(board->threads);
    cody_buffer_free(&board->banks);
}

static void advance(struct board *board, uint64_t ns)
{
    softgpu_advance(board->gpu, ns, 0);
    if (softgpu_counters(board->gpu)->faults != board->faults_told)
        fprintf(stderr, "softgpu: %s\n", softgpu_last_fault(board->gpu));
    board->faults_told = softgpu_counters(board->gpu)->faults;
    board->last_access = cody_seconds();
}

/* On silicon, an access to a GPU without its clocks or power hangs the bus. */
static bool reach_gpu(struct board *board, uint32_t offset)
{
    double ns = (cody_seconds() - board->last_access) * 1e9;

    if (offset % SIMBOARD_SECURE_GPU >= SIMBOARD_CONTROL)
        return false;
    if ((offset >= SIMBOARD_SECURE_GPU) != is_secure(board)) {
        fprintf(stderr, "simboard: register %#x was accessed by the world that lacks the GPU\n",
                offset);
        return false;
    }
    if (!has_power(board)) {
        fprintf(stderr, "simboard: register %#x was accessed without power (control %#x)\n", offset,
                board->control);
        return false;
    }
    advance(board, (uint64_t)(ns < LONGEST_ADVANCE_NS ? ns : LONGEST_ADVANCE_NS));
    return true;
}

static uint32_t random_word(void)
{
    uint32_t word;

    if (getentropy(&word, sizeof(word)))
        abort();
    return word;
}

uint32_t board_read(struct board *board, uint32_t offset)
{
    if (offset == SIMBOARD_CONTROL)
        return board->control;
    if (offset == SIMBOARD_FIREWALL)
        return board->firewall;
    if (offset == SIMBOARD_RANDOM)
        return random_word();
    return reach_gpu(board, offset) ? softgpu_read(board->gpu, offset % SIMBOARD_SECURE_GPU) : 0;
}

static void switch_power(struct board *board, uint32_t control)
{
    bool lost = !is_secure(board) && power_suffices(board->control) && !power_suffices(control);
    const char *misorder = power_misorder(board->control, control);

    if (misorder)
        fprintf(stderr, "simboard: %s (control %#x, then %#x)\n", misorder, board->control,
                control);
    board->control = control;
    if (!lost)
        return;
    if (!power_may_fail_in_use(control, board->soc->has_own_reset) &&
        softgpu_read(board->gpu, board->soc->in_use))
        fputs("simboard: the GPU lost its power without being stopped or reset\n", stderr);
    softgpu_power_cycle(board->gpu);
}

static void switch_firewall(struct board *board, uint32_t firewall)
{
    bool closes = board->firewall & ~firewall;
    bool opens_memory = firewall & ~board->firewall & SIMBOARD_FIREWALL_MEMORY;

    if ((closes || opens_memory) && softgpu_read(board->gpu, board->soc->in_use))
        fputs("simboard: the GPU changed worlds without being reset\n", stderr);
    softgpu_forget_memory(board->gpu);
    board->firewall = firewall;
    if (closes && !has_power(board))
        softgpu_power_cycle(board->gpu);
}

void board_write(struct board *board, uint32_t offset, uint32_t value)
{
    if (offset == SIMBOARD_CONTROL)
        switch_power(board, value & SIMBOARD_ALL_BITS);
    else if (offset == SIMBOARD_FIREWALL)
        switch_firewall(board, value);
    else if (offset == SIMBOARD_PROTECTED_START)
        board->protected_start = value;
    else if (offset == SIMBOARD_PROTECTED_SIZE)
        board->protected_size = value;
    else if (reach_gpu(board, offset))
        softgpu_write(board->gpu, offset % SIMBOARD_SECURE_GPU, value);
}

bool board_interrupts(const struct board *board)
{
    return has_power(board) && softgpu_irq_lines(board->gpu);
}

bool board_is_busy(const struct board *board)
{
    return softgpu_next_event(board->gpu) != SOFTGPU_NEVER;
}

void board_step(struct board *board)
{
    advance(board, softgpu_next_event(board->gpu));
}

bool board_map(struct board *board, uint64_t address, uint64_t size, int file, uint64_t offset)
{
    struct bank bank = {address, size,
                        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset)};

    if (bank.memory == MAP_FAILED)
        return false;
    cody_buffer_add(&board->banks, &bank, sizeof(bank));
    return true;
}

void board_unmap(struct board *board, uint64_t address, uint64_t size)
{
    struct bank *banks = (struct bank *)board->banks.data;

    for (size_t i = bank_count(board); i-- > 0;) {
        if (banks[i].address - address >= size)
            continue;
        softgpu_forget_memory(board->gpu);
        munmap(banks[i].memory, banks[i].size);
        banks[i] = banks[bank_count(board) - 1];
        board->banks.size -= sizeof(*banks);
    }
}
