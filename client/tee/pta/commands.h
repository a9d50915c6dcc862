/* What the trusted application asks of the two pseudo TAs in OP-TEE's core. */
#ifndef CODY_CLIENT_TEE_PTA_COMMANDS_H
#define CODY_CLIENT_TEE_PTA_COMMANDS_H

/* OP-TEE's core defines this too, and by it the tree's headers would take the core for Linux. */
#pragma push_macro("__KERNEL__")
#undef __KERNEL__
#include "proto/core/report.h"
#pragma pop_macro("__KERNEL__")

// clang-format off
#define CODY_GPU_PTA_UUID \
    {0x6d1c0b0e, 0x7a43, 0x4c5e, {0x9f, 0x21, 0xc0, 0xd7, 0xa1, 0x1e, 0xd0, 0xc6}}
#define CODY_IDENTITY_PTA_UUID \
    {0x6d1c0b0e, 0x7a43, 0x4c5e, {0x9f, 0x21, 0xc0, 0xd7, 0xa1, 0x1e, 0xd0, 0xc7}}
// clang-format on

/* A command has one parameter: a value, whose a and b go in and out, or a struct from here. */
#define CODY_PTA_VALUE_TYPES TEE_PARAM_TYPES(TEE_PARAM_TYPE_VALUE_INOUT, 0, 0, 0)
#define CODY_PTA_STRUCT_TYPES TEE_PARAM_TYPES(TEE_PARAM_TYPE_MEMREF_INOUT, 0, 0, 0)
#define CODY_PTA_MAX_WAIT_US 10000u

/* There is one session at a time. While it lasts, the GPU's memory is mapped into the caller. */
enum cody_gpu_pta_command {
    CODY_PTA_DESCRIBE,   /* -> a cody_pta_gpu */
    CODY_PTA_NOW,        /* -> microseconds, the high half first */
    CODY_PTA_DELAY,      /* a: microseconds */
    CODY_PTA_CLEAN,      /* a: an offset in the GPU's memory, b: a size */
    CODY_PTA_INVALIDATE, /* the same */
    CODY_PTA_TAKE,       /* makes the GPU the secure world's; the rest need that */
    CODY_PTA_RELEASE,
    CODY_PTA_READ,     /* a: a register -> b */
    CODY_PTA_WRITE,    /* a: a register, b: its value */
    CODY_PTA_WAIT_IRQ, /* a: the most microseconds to wait -> b: whether an interrupt came */
};

struct cody_pta_gpu {
    uint64_t memory, physical, memory_size;
    char soc[CODY_SOC_NAME_SIZE];
    char simulation[32]; /* softmali's profile, or empty for silicon */
};

enum cody_identity_pta_command {
    CODY_PTA_MEASURE, /* -> a cody_id, the caller's measurement */
    CODY_PTA_DERIVE,  /* -> a cody_pta_keys */
    CODY_PTA_CERTIFY, /* a cody_pta_alias with only its `key` -> all of it */
};

struct cody_pta_keys {
    struct cody_id device;
    struct cody_id compound; /* the secret of this measurement on this device */
};

/* The statement CODY_ALIAS_LABEL, byte for byte. */
struct cody_pta_alias {
    uint8_t label[CODY_LABEL_SIZE], version[4], device_key[CODY_P256_KEY_SIZE], platform;
    struct cody_id measurement, key;
    uint8_t signature[CODY_P256_SIGNATURE_SIZE];
};

#endif
