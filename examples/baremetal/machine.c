/* What the machine needs before main, beyond picolibc's start-up code. */
#include <stdint.h>

#define RAM_BASE 0x40000000ull
#define BLOCK_OF_NORMAL_MEMORY (1u | 3u << 8 | 1u << 10) /* attribute 0, inner shared, accessed */
#define MAIR_WRITE_BACK 0xffull
/* 4 GiB of addresses, in 4 KiB pages, with cached walks; no upper half. */
#define TCR_VALUE (32ull | 1u << 8 | 1u << 10 | 3u << 12 | 1u << 23)
#define SCTLR_MMU_AND_CACHES (1u | 1u << 2 | 1u << 12)

/* With the MMU off all memory is device memory, where an unaligned access faults. */
__attribute__((constructor)) static void map_ram(void)
{
    static const _Alignas(64) uint64_t gibibytes[4] = {[1] = RAM_BASE | BLOCK_OF_NORMAL_MEMORY};
    uint64_t control;

    __asm__ volatile(
        "msr mair_el1, %0; msr tcr_el1, %1; msr ttbr0_el1, %2; tlbi vmalle1; dsb sy; isb"
        :
        : "r"(MAIR_WRITE_BACK), "r"(TCR_VALUE), "r"(gibibytes)
        : "memory");
    __asm__ volatile("mrs %0, sctlr_el1" : "=r"(control));
    __asm__ volatile("msr sctlr_el1, %0; isb" : : "r"(control | SCTLR_MMU_AND_CACHES) : "memory");
}
