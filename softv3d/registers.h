/* The registers and fields that softv3d has, as offsets into its one register space. */
#ifndef SOFTV3D_REGISTERS_H
#define SOFTV3D_REGISTERS_H

enum {
    HUB_BASE = 0x0000,
    HUB_AXI_CONFIG = 0x0000,
    HUB_UIF_CONFIG = 0x0004,
    HUB_IDENTITY = 0x0008,   /* four words */
    HUB_TFU_CONFIG = 0x0408, /* starts a texture conversion */
    HUB_MMUC_CONTROL = 0x1000,
    HUB_MMU_CONTROL = 0x1200,
    HUB_MMU_TABLE = 0x1204,
    HUB_MMU_CAP = 0x1214,
    HUB_MMU_BYPASS_START = 0x121c,
    HUB_MMU_BYPASS_END = 0x1220,
    HUB_MMU_SCRATCH = 0x1230,
    HUB_MMU_VIOLATION = 0x1234,
    HUB_MMU_DEBUG = 0x1238,

    CORE_BASE = 0x4000,
    CORE_IDENTITY = 0x4000, /* three words */
    CORE_SLICE_CONTROL = 0x4024,
    CORE_L2T_CONTROL = 0x4030,
    CORE_L2T_FIRST = 0x4034,
    CORE_L2T_LAST = 0x4038,
    CORE_BINNER_END = 0x4168, /* these two start a control list */
    CORE_RENDERER_END = 0x416c,
    CORE_CSD_STATUS = 0x4900,
    CORE_CSD_QUEUED = 0x4904, /* CFG0 to CFG6 */
    CORE_CSD_CURRENT = 0x4920,

    REGISTERS_SIZE = 0x8000,
};

/* From HUB_BASE or CORE_BASE. */
enum {
    INTERRUPT_STATUS = 0x50,
    INTERRUPT_SET = 0x54,
    INTERRUPT_CLEAR = 0x58,
    INTERRUPT_MASK_STATUS = 0x5c,
    INTERRUPT_MASK_SET = 0x60,
    INTERRUPT_MASK_CLEAR = 0x64,
};

enum {
    HUB_TFU_DONE = 1 << 1,
    HUB_OVER_CAP = 1 << 3,
    HUB_INVALID_ENTRY = 1 << 4,
    HUB_WRITE_VIOLATION = 1 << 5,

    CORE_RENDERER_DONE = 1 << 0,
    CORE_BINNER_DONE = 1 << 1,
    CORE_CSD_DONE = 1 << 7,
};

enum {
    MMUC_ENABLE = 1 << 0,
    MMUC_FLUSH = 1 << 1,
    MMUC_FLUSHING = 1 << 2,

    MMU_ENABLE = 1 << 0,
    MMU_CLEAR_TLB = 1 << 2,
    MMU_CLEARING_TLB = 1 << 7,
    MMU_WRITE_INTERRUPTS = 1 << 10,
    MMU_WRITE_SEEN = 1 << 12,
    MMU_CHECKS_VALID = 1 << 16,
    MMU_INVALID_INTERRUPTS = 1 << 18,
    MMU_INVALID_SEEN = 1 << 20,
    MMU_CAP_INTERRUPTS = 1 << 25,
    MMU_CAP_SEEN = 1 << 27,

    ENTRY_PAGE_BITS = 24,
    ENTRY_VALID = 1 << 28,
    ENTRY_WRITABLE = 1 << 29,
};

#define MMU_ADDRESS_ENABLE 0x80000000u /* of the cap, and of the scratch page */

enum {
    L2T_START = 1 << 0,
    L2T_CLEAR = 1 << 1, /* with neither of these two modes, it cleans and invalidates */
    L2T_CLEAN = 1 << 2,
    L2T_DRAIN_COMBINER = 1 << 8,

    /* A bit for each of this core's two slices. */
    SLICE_INSTRUCTIONS = 0x3,
    SLICE_UNIFORMS = 0x3 << 8,
    SLICE_TMU_DATA = 0x3 << 16,
};

enum {
    CSD_HAS_QUEUED = 1 << 0,
    CSD_HAS_CURRENT = 1 << 1,
    CSD_COMPLETED_SHIFT = 4,
};

/* A dispatch's configuration words. */
enum {
    CFG_GRID,      /* three: the first workgroup's id, and the count in the high half */
    CFG_SHAPE = 3, /* of a workgroup and a supergroup */
    CFG_BATCHES,   /* less one */
    CFG_CODE,
    CFG_UNIFORMS,
    CFG_WORDS,
};

/* The low bits of CFG_CODE. */
enum {
    CODE_FOUR_THREADS = 1 << 0,
    CODE_SINGLE_SEGMENT = 1 << 1,
    CODE_FLAGS = 7,
};

#endif
