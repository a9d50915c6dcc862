/*
 * Usage: board-misuse CASE. Runs on the simulated board, and exits with 0 if the module holds.
 * The case `die` fills GPU memory with SECRET, and is killed.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client/module/abi.h"
#include "proto/core/jm/registers.h"
#include "proto/core/v3d/registers.h"

#define PATH "/dev/cody-gpu0"
#define V3D_ONLY "/proc/device-tree/gpu@10000000/reg-names"
#define FAILING_RESETS "/sys/module/soc/parameters/failing_resets"
#define SECRET 0xc7
#define MIB (1ul << 20)
#define LARGE (64 * MIB)
#define WORD(reg) registers[(reg) / sizeof(uint32_t)]

#define CHECK(claim) ((claim) ? (void)0 : err(1, "line %d: %s", __LINE__, #claim))
#define REFUSED(call, cause) CHECK((long)(call) == -1 && errno == (cause))

static int file;
static bool is_v3d;
static volatile uint32_t *registers;
static uint64_t addresses[LARGE / CODY_PAGE_SIZE];

static void *map(uint64_t offset, size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
}

static int try_alloc(uint64_t size, void *list)
{
    return ioctl(file, CODY_MODULE_ALLOC, &(struct cody_module_alloc){size, (uintptr_t)list, 0});
}

static uint64_t alloc_by(unsigned long kind, size_t size)
{
    struct cody_module_alloc request = {size, (uintptr_t)addresses, 0};

    CHECK(!ioctl(file, kind, &request));
    return request.buffer;
}

static uint64_t alloc(size_t size)
{
    return alloc_by(CODY_MODULE_ALLOC, size);
}

static int clean(uint64_t buffer, uint64_t offset, uint64_t size)
{
    return ioctl(file, CODY_MODULE_CLEAN, &(struct cody_module_range){buffer, offset, size});
}

static int wait_us(uint32_t time_us)
{
    return ioctl(file, CODY_MODULE_WAIT, &time_us);
}

/* As in the board's device tree. */
static size_t window(void)
{
    if (is_v3d)
        return V3D_REGS_SIZE;
    return MALI_ARCHITECTURE(WORD(MALI_GPU_ID)) >= MALI_FIRST_CSF ? 2 * MIB : MALI_REGS_SIZE;
}

static void bad_requests(void)
{
    uint64_t buffer = alloc(MIB), unknown = buffer * 2;
    struct cody_module_alloc too_long = {2ul * CODY_MODULE_MAX_CONTIGUOUS, (uintptr_t)addresses, 0};

    REFUSED(open(PATH, O_RDWR), EBUSY);
    REFUSED(ioctl(file, _IO(0xc7, 99)), ENOTTY);
    REFUSED(ioctl(file, CODY_MODULE_ALLOC, NULL), EFAULT);
    REFUSED(try_alloc(0, addresses), EINVAL);
    REFUSED(try_alloc(1, addresses), EINVAL);
    REFUSED(try_alloc(2 * CODY_MODULE_MAX_BUFFER, addresses), EINVAL);
    REFUSED(try_alloc(CODY_MODULE_MAX_BUFFER, addresses), ENOMEM);
    REFUSED(try_alloc(MIB, NULL), EFAULT);
    REFUSED(ioctl(file, CODY_MODULE_ALLOC_CONTIGUOUS, &too_long), EINVAL);
    CHECK(!clean(buffer, 0, MIB));
    REFUSED(clean(buffer, 1, MIB), EINVAL);
    REFUSED(clean(buffer, 2, UINT64_MAX), EINVAL);
    REFUSED(clean(unknown, 0, 1), ENOENT);
    REFUSED(map(0, window() + CODY_PAGE_SIZE), EINVAL);
    REFUSED(map(buffer, 2 * MIB), EINVAL);
    REFUSED(map(unknown, MIB), ENOENT);
    CHECK(!ioctl(file, CODY_MODULE_FREE, &buffer));
    REFUSED(ioctl(file, CODY_MODULE_FREE, &buffer), ENOENT);
}

static void memory(void)
{
    uint64_t first = alloc(LARGE);
    uint8_t *kept = map(first, LARGE);
    unsigned bits = is_v3d ? V3D_PHYSICAL_BITS(WORD(V3D_MMU_DEBUG_INFO))
                           : MALI_PHYSICAL_BITS(WORD(MALI_MMU_FEATURES));

    for (size_t i = 0; i < CODY_COUNT(addresses); i++)
        CHECK(addresses[i] && !(addresses[i] >> bits));
    CHECK(kept != MAP_FAILED);
    memset(kept, 0xa5, LARGE);
    /* Freed but still mapped, its pages must go to nobody else. */
    CHECK(!ioctl(file, CODY_MODULE_FREE, &first));
    const uint8_t *fresh = map(alloc(LARGE), LARGE);

    CHECK(fresh != MAP_FAILED);
    for (size_t at = 0; at < LARGE; at += CODY_PAGE_SIZE)
        CHECK(kept[at] == 0xa5 && !fresh[at]);
    alloc_by(CODY_MODULE_ALLOC_CONTIGUOUS, CODY_MODULE_MAX_CONTIGUOUS);
    for (size_t at = 0; at < CODY_MODULE_MAX_CONTIGUOUS; at += CODY_PAGE_SIZE)
        CHECK(addresses[at / CODY_PAGE_SIZE] == addresses[0] + at);
}

struct line {
    uint32_t unmask, raise, status, clear, bit;
};

static void try_line(const struct line *line)
{
    WORD(line->unmask) = line->bit;
    WORD(line->raise) = line->bit;
    /* A level stays up for a second wait. */
    CHECK(!wait_us(UINT32_MAX) && !wait_us(UINT32_MAX));
    WORD(line->clear) = line->bit;
    CHECK(!(WORD(line->status) & line->bit));
    REFUSED(wait_us(1000), ETIME);
}

static void interrupts(void)
{
    static const struct line malis[] = {
        {MALI_GPU_INT_MASK, MALI_GPU_INT_RAWSTAT, MALI_GPU_INT_RAWSTAT, MALI_GPU_INT_CLEAR, 1},
        {MALI_JOB_INT_MASK, MALI_JOB_INT_RAWSTAT, MALI_JOB_INT_RAWSTAT, MALI_JOB_INT_CLEAR, 1},
        {MALI_MMU_INT_MASK, MALI_MMU_INT_RAWSTAT, MALI_MMU_INT_RAWSTAT, MALI_MMU_INT_CLEAR, 1},
        {0},
    };
    static const struct line v3ds[] = {
        {V3D_HUB_INT_MSK_CLR, V3D_HUB_INT_SET, V3D_HUB_INT_STS, V3D_HUB_INT_CLR, V3D_HUB_TFU_DONE},
        {V3D_CORE_INT_MSK_CLR, V3D_CORE_INT_SET, V3D_CORE_INT_STS, V3D_CORE_INT_CLR,
         V3D_CORE_CSD_DONE},
        {0},
    };

    REFUSED(wait_us(1000), ETIME);
    for (const struct line *line = is_v3d ? v3ds : malis; line->bit; line++)
        try_line(line);
}

/* Turns on what the SoC takes for a GPU in use. Returns the register that shows it. */
static uint32_t start_using(void)
{
    uint32_t shown = is_v3d ? V3D_MMU_CTL : MALI_L2_READY_LO;

    WORD(is_v3d ? V3D_MMU_CTL : MALI_L2_PWRON_LO) = 1;
    while (!WORD(shown))
        continue;
    return shown;
}

static void reset(void)
{
    uint32_t shown = start_using();

    CHECK(!ioctl(file, CODY_MODULE_RESET) && !WORD(shown));
}

static void fail_resets(const char *count)
{
    FILE *setting = fopen(FAILING_RESETS, "w");

    CHECK(setting && fputs(count, setting) >= 0 && !fclose(setting));
}

/* Only on a Pi. */
static void failed_resets(void)
{
    uint64_t buffer = alloc(MIB);

    fail_resets("3");
    reset();
    fail_resets("4000000000");
    REFUSED(ioctl(file, CODY_MODULE_RESET), EIO);
    REFUSED(ioctl(file, CODY_MODULE_FREE, &buffer), EBUSY);
    fail_resets("0");
    reset();
    CHECK(!ioctl(file, CODY_MODULE_FREE, &buffer));
}

static void fill(unsigned long kind, size_t size)
{
    void *memory = map(alloc_by(kind, size), size);

    CHECK(memory != MAP_FAILED);
    memset(memory, SECRET, CODY_MODULE_MAX_CONTIGUOUS);
}

static void die(void)
{
    fill(CODY_MODULE_ALLOC, LARGE);
    fill(CODY_MODULE_ALLOC_CONTIGUOUS, CODY_MODULE_MAX_CONTIGUOUS);
    start_using();
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"bad-requests", bad_requests},   {"memory", memory},
                 {"interrupts", interrupts},       {"reset", reset},
                 {"failed-resets", failed_resets}, {"die", die}};

    CHECK(argc == 2 && (file = open(PATH, O_RDWR)) >= 0);
    is_v3d = !access(V3D_ONLY, F_OK);
    CHECK((registers = map(0, is_v3d ? V3D_REGS_SIZE : MALI_REGS_SIZE)) != MAP_FAILED);
    for (size_t i = 0; i < CODY_COUNT(cases); i++) {
        if (!strcmp(argv[1], cases[i].name)) {
            cases[i].run();
            return 0;
        }
    }
    errx(2, "unknown case %s", argv[1]);
}
