/* What a file in boards/ defines for the GPU's pseudo TA (docs/optee.md). */
#ifndef CODY_CLIENT_TEE_PTA_BOARD_H
#define CODY_CLIENT_TEE_PTA_BOARD_H

#include <mm/core_mmu.h>
#include <tee_api_types.h>

#define CODY_BOARD_MAX_INTERRUPTS 3u

/* The port maps the registers, as MEM_AREA_IO_SEC, and the memory with register_phys_mem. */
struct cody_secure_board {
    const char *soc;        /* a name that cody_soc_find knows */
    const char *simulation; /* softmali's profile, or NULL for silicon */
    paddr_t registers;
    size_t registers_size;
    size_t interrupts[CODY_BOARD_MAX_INTERRUPTS]; /* as the GIC numbers them, without repeats */
    size_t interrupt_count;
    /* Under 1 GiB, which the firewall keeps from the normal world from boot on. */
    paddr_t memory;
    size_t memory_size;
    enum teecore_memtypes memory_area;

    /* Takes the GPU's registers from the normal world, and powers and clocks it. */
    TEE_Result (*secure)(void);
    /* Lets the GPU reach the memory. By now no job of the normal world's is running. */
    void (*open_memory)(void);
    /* Undoes both, in the other order. It is called only for a GPU that has been reset. */
    void (*give_back)(void);
};

/* It is complete once the core has booted. */
extern struct cody_secure_board cody_secure_board;

#endif
