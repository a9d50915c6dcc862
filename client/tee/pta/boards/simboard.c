/* The port to the simulated board (simboard/run.sh --trustzone). */
#include <crypto/crypto.h>
#include <initcall.h>
#include <io.h>
#include <kernel/dt.h>
#include <kernel/panic.h>
#include <libfdt.h>
#include <mm/core_memprot.h>
#include <string.h>
#include <string_ext.h>
#include <tee/tee_cryp_utl.h>

#include "client/tee/pta/board.h"
#include "simboard/soc/control.h"

/* To QEMU the SoC is the PCI device in slot 1. simboard/board.dtso has the same places. */
#define SOC 0x10000000u
#define PCI_CONFIG 0x3f008000u
#define PCI_COMMAND 0x04u
#define PCI_BAR 0x10u
#define PCI_MEMORY_AND_DMA 6u
#define PCI_INTERRUPT 36u

register_phys_mem_pgdir(MEM_AREA_IO_SEC, PCI_CONFIG, SMALL_PAGE_SIZE);
register_phys_mem_pgdir(MEM_AREA_IO_SEC, SOC, SIMBOARD_BAR_SIZE);
/* A device in QEMU reaches only ordinary RAM, which the core refuses to call secure. */
register_phys_mem_pgdir(MEM_AREA_RAM_NSEC, SIMBOARD_GPU_MEMORY, SIMBOARD_GPU_MEMORY_SIZE);

static vaddr_t at(paddr_t address)
{
    return (vaddr_t)phys_to_virt(address, MEM_AREA_IO_SEC, sizeof(uint32_t));
}

static TEE_Result secure(void)
{
    io_write32(at(SOC + SIMBOARD_FIREWALL), SIMBOARD_FIREWALL_SECURE);
    return TEE_SUCCESS;
}

static void open_memory(void)
{
    io_write32(at(SOC + SIMBOARD_FIREWALL), SIMBOARD_FIREWALL_SECURE | SIMBOARD_FIREWALL_MEMORY);
}

static void give_back(void)
{
    io_write32(at(SOC + SIMBOARD_FIREWALL), 0);
}

struct cody_secure_board cody_secure_board = {
    .registers = SOC + SIMBOARD_SECURE_GPU,
    .registers_size = SIMBOARD_CONTROL,
    .interrupts = {PCI_INTERRUPT},
    .interrupt_count = 1,
    .memory = SIMBOARD_GPU_MEMORY,
    .memory_size = SIMBOARD_GPU_MEMORY_SIZE,
    .memory_area = MEM_AREA_RAM_NSEC,
    .secure = secure,
    .open_memory = open_memory,
    .give_back = give_back,
};

/* Before Linux has started, and before plat_rng_init. A profile is called GPU-SOC. */
static TEE_Result start(void)
{
    const void *tree = get_external_dt();
    const char *profile = tree ? fdt_getprop(tree, 0, "cody,profile", NULL) : NULL;

    if (!profile || !strchr(profile, '-') || !(profile = strdup(profile)))
        panic("the device tree names no simulated GPU");
    cody_secure_board.simulation = profile;
    cody_secure_board.soc = strchr(profile, '-') + 1;
    io_write32(at(PCI_CONFIG + PCI_BAR), SOC);
    io_write16(at(PCI_CONFIG + PCI_COMMAND), PCI_MEMORY_AND_DMA);
    io_write32(at(SOC + SIMBOARD_PROTECTED_START), SIMBOARD_GPU_MEMORY);
    io_write32(at(SOC + SIMBOARD_PROTECTED_SIZE), SIMBOARD_GPU_MEMORY_SIZE);
    return TEE_SUCCESS;
}
early_init(start);

/* OP-TEE's own seed under QEMU is the time since boot, which two devices could share. */
void plat_rng_init(void)
{
    uint32_t seed[16];

    for (size_t i = 0; i < ARRAY_SIZE(seed); i++)
        seed[i] = io_read32(at(SOC + SIMBOARD_RANDOM));
    if (crypto_rng_init(seed, sizeof(seed)))
        panic("cannot seed the random numbers");
    memzero_explicit(seed, sizeof(seed));
}
