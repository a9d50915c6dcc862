/*
 * The port to Rockchip's RK3588. It has never run. Its facts are from TF-A's plat/rockchip/rk3588,
 * and from Linux's device tree, clock driver and power domains for this SoC.
 *
 * Those describe both firewalls, but not which of their bits are the GPU's. So these two settings
 * have to come from Rockchip's manual, and without them the port refuses to take the GPU:
 *   CFG_CODY_GPU_SLAVE     its registers' bit in SGRF_FIREWALL_CON, at 16 bits to a register
 *   CFG_CODY_GPU_MASTERS   its ports' halves of FIREWALL_DDR_MST, with commas between them
 */
#include <initcall.h>
#include <io.h>
#include <kernel/delay.h>
#include <kernel/panic.h>
#include <mm/core_memprot.h>
#include <platform.h>
#include <platform_config.h>
#include <trace.h>

#include "client/tee/pta/board.h"

#if defined(CFG_CODY_GPU_SLAVE) != defined(CFG_CODY_GPU_MASTERS)
#error "set both CFG_CODY_GPU_SLAVE and CFG_CODY_GPU_MASTERS"
#elif !defined(CFG_CODY_GPU_SLAVE)
#define CFG_CODY_GPU_SLAVE UINT32_MAX
#define CFG_CODY_GPU_MASTERS 0
#endif
#ifndef CFG_CODY_GPU_MEMORY
#define CFG_CODY_GPU_MEMORY 0x40000000
#endif
#ifndef CFG_CODY_GPU_MEMORY_SIZE
#define CFG_CODY_GPU_MEMORY_SIZE 0x10000000
#endif

#define GPU 0xfb000000u
#define GPU_SIZE 0x200000u

/* TF-A has region 0, and OP-TEE region 1. A master's bit for a region keeps it out. */
#define REGION 2u
#define REGION_UNIT 0x100000u
#define FIREWALL_DDR_MST(master) (FIREWALL_DDR_BASE + 0x40u + (master) / 2 * 4)
#define MASTERS 84u

#define SGRF 0xfd586000u
#define SGRF_FIREWALL_CON(slave) (SGRF + 0x240u + (slave) / 16 * 4)
#define SLAVES 512u

#define CRU 0xfd7c0000u
#define CRU_GPU_SELECT (CRU + 0x300u + 158 * 4)
#define SELECT_BITS 0x40ffu /* the PVTPLL in place of a PLL, which PLL, and the divisor less 1 */
#define GPLL_BY_SIX 5u      /* 198 MHz, which is below the lowest operating point */
#define CRU_GPU_GATES (CRU + 0x800u + 66 * 4)
#define GATE_BITS 0xd2u /* the source, core, core group and stacks; a set bit stops its clock */

#define PMU2 0xfd8d8000u
#define PMU2_IDLE_REQUEST (PMU2 + 0x10cu)
#define PMU2_IDLE_ACKNOWLEDGED (PMU2 + 0x118u)
#define PMU2_IDLE (PMU2 + 0x120u)
#define PMU2_POWER_OFF (PMU2 + 0x14cu)
#define PMU2_REPAIRED (PMU2 + 0x290u) /* which a domain is once it has power */
#define PMU2_GPU BIT32(0)
#define PMU2_GPU_REPAIRED BIT32(1)
#define PMU_TIMEOUT_US 10000u

_Static_assert(!((CFG_CODY_GPU_MEMORY | CFG_CODY_GPU_MEMORY_SIZE) % REGION_UNIT),
               "the firewall protects whole MiB");

register_phys_mem_pgdir(MEM_AREA_IO_SEC, GPU, GPU_SIZE);
register_phys_mem_pgdir(MEM_AREA_IO_SEC, SGRF, SMALL_PAGE_SIZE);
register_phys_mem_pgdir(MEM_AREA_IO_SEC, CRU, SMALL_PAGE_SIZE);
register_phys_mem_pgdir(MEM_AREA_IO_SEC, PMU2, SMALL_PAGE_SIZE);
register_phys_mem(MEM_AREA_RAM_SEC, CFG_CODY_GPU_MEMORY, CFG_CODY_GPU_MEMORY_SIZE);

static const uint32_t slave = CFG_CODY_GPU_SLAVE, masters[] = {CFG_CODY_GPU_MASTERS};

/* As Linux had left things, and will expect to find them. */
static struct {
    uint32_t select, gates;
    bool powered;
} before;

static vaddr_t at(paddr_t address)
{
    return (vaddr_t)phys_to_virt(address, MEM_AREA_IO_SEC, sizeof(uint32_t));
}

/* The upper half of such a register says which bits of the lower are written. */
static void put_bits(paddr_t address, uint32_t bits, uint32_t value)
{
    io_write32(at(address), bits << 16 | (value & bits));
}

static bool becomes(paddr_t address, uint32_t bit, bool set)
{
    uint32_t value;

    return !IO_READ32_POLL_TIMEOUT(at(address), value, !!(value & bit) == set, 1, PMU_TIMEOUT_US);
}

static bool idle_bus(bool idle)
{
    put_bits(PMU2_IDLE_REQUEST, PMU2_GPU, idle ? PMU2_GPU : 0);
    return becomes(PMU2_IDLE_ACKNOWLEDGED, PMU2_GPU, idle) && becomes(PMU2_IDLE, PMU2_GPU, idle);
}

static bool switch_domain(bool on)
{
    put_bits(PMU2_POWER_OFF, PMU2_GPU, on ? 0 : PMU2_GPU);
    return becomes(PMU2_REPAIRED, PMU2_GPU_REPAIRED, on);
}

static void let_gpu_reach_memory(bool reach)
{
    for (size_t i = 0; i < ARRAY_SIZE(masters); i++) {
        uint32_t bit = BIT32(masters[i] % 2 * 16 + REGION);

        io_mask32(at(FIREWALL_DDR_MST(masters[i])), reach ? 0 : bit, bit);
    }
    dsb();
}

static void keep_registers_secure(bool keep)
{
    put_bits(SGRF_FIREWALL_CON(slave), BIT32(slave % 16), keep ? UINT32_MAX : 0);
    dsb();
}

static void give_back(void)
{
    let_gpu_reach_memory(false);
    if (!before.powered && !(idle_bus(true) && switch_domain(false)))
        EMSG("the GPU's power domain stays on");
    put_bits(CRU_GPU_GATES, GATE_BITS, before.gates);
    put_bits(CRU_GPU_SELECT, SELECT_BITS, before.select);
    keep_registers_secure(false);
}

static bool knows_firewalls(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(masters); i++)
        if (masters[i] >= MASTERS)
            return false;
    return slave < SLAVES;
}

/* The domain switches only while its clocks run, and the supply is Linux's to keep on. */
static TEE_Result secure(void)
{
    if (!knows_firewalls()) {
        EMSG("the GPU cannot be isolated: set CFG_CODY_GPU_SLAVE and CFG_CODY_GPU_MASTERS");
        return TEE_ERROR_NOT_SUPPORTED;
    }
    keep_registers_secure(true);
    before.select = io_read32(at(CRU_GPU_SELECT));
    before.gates = io_read32(at(CRU_GPU_GATES));
    before.powered = io_read32(at(PMU2_REPAIRED)) & PMU2_GPU_REPAIRED;
    put_bits(CRU_GPU_SELECT, SELECT_BITS, GPLL_BY_SIX);
    put_bits(CRU_GPU_GATES, GATE_BITS, 0);
    if (switch_domain(true) && idle_bus(false))
        return TEE_SUCCESS;
    give_back();
    return TEE_ERROR_BUSY;
}

static void open_memory(void)
{
    let_gpu_reach_memory(true);
}

struct cody_secure_board cody_secure_board = {
    .soc = "rk3588",
    .registers = GPU,
    .registers_size = GPU_SIZE,
    .interrupts = {32 + 92, 32 + 93, 32 + 94},
    .interrupt_count = 3,
    .memory = CFG_CODY_GPU_MEMORY,
    .memory_size = CFG_CODY_GPU_MEMORY_SIZE,
    .memory_area = MEM_AREA_RAM_SEC,
    .secure = secure,
    .open_memory = open_memory,
    .give_back = give_back,
};

/* TF-A has already shut the normal world's CPUs, and the GPU, out of every region. */
static TEE_Result protect_memory(void)
{
    if (platform_secure_ddr_region(REGION, CFG_CODY_GPU_MEMORY, CFG_CODY_GPU_MEMORY_SIZE))
        panic("cannot protect the GPU's memory");
    return TEE_SUCCESS;
}
driver_init(protect_memory);
