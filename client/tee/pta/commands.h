/*
 * What the trusted application asks of the pseudo TA that owns a board's GPU.
 *
 * Opening a session maps the GPU's memory into the caller. It gives three values and a buffer: the
 * memory's address there and its physical address (each the high half first), its size, and the
 * SoC's name. Every command takes one value, whose a and b go in and out.
 */
#ifndef CODY_CLIENT_TEE_PTA_COMMANDS_H
#define CODY_CLIENT_TEE_PTA_COMMANDS_H

// clang-format off
#define CODY_PTA_UUID {0x6d1c0b0e, 0x7a43, 0x4c5e, {0x9f, 0x21, 0xc0, 0xd7, 0xa1, 0x1e, 0xd0, 0xc6}}
// clang-format on

#define CODY_PTA_OPEN_TYPES                                                                        \
    TEE_PARAM_TYPES(TEE_PARAM_TYPE_VALUE_OUTPUT, TEE_PARAM_TYPE_VALUE_OUTPUT,                      \
                    TEE_PARAM_TYPE_VALUE_OUTPUT, TEE_PARAM_TYPE_MEMREF_OUTPUT)
#define CODY_PTA_VALUE_TYPES TEE_PARAM_TYPES(TEE_PARAM_TYPE_VALUE_INOUT, 0, 0, 0)
#define CODY_PTA_MAX_WAIT_US 10000u

enum cody_pta_command {
    CODY_PTA_NOW,        /* -> microseconds, the high half first */
    CODY_PTA_DELAY,      /* a: microseconds */
    CODY_PTA_CLEAN,      /* a: an offset in the GPU's memory, b: a size */
    CODY_PTA_INVALIDATE, /* the same */
    CODY_PTA_TAKE,       /* makes the GPU the secure world's; the rest need that */
    CODY_PTA_RELEASE,
    CODY_PTA_READ,     /* a: a register -> b */
    CODY_PTA_WRITE,    /* a: a register, b: its value */
    CODY_PTA_WAIT_IRQ, /* a: the most microseconds to wait */
};

#endif
