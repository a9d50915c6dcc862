/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The simulated SoC's registers, which lie after the GPU's own. The GPU answers only while it has
 * all that the control register gives, and a voltage that suffices for its clock, so a driver that
 * forgets a part is found out.
 */
#ifndef SIMBOARD_SOC_CONTROL_H
#define SIMBOARD_SOC_CONTROL_H

#define SIMBOARD_CONTROL 0x200000u /* from the start of the GPU's registers */
#define SIMBOARD_BAR_SIZE 0x800000u
#define SIMBOARD_CLOCKS 3
#define SIMBOARD_DOMAINS 5

/*
 * The secure world's half. QEMU does not tell a device which world is asking, so this firewall
 * finds out a driver's mistakes, and stops nobody who comes to these addresses on purpose.
 */
#define SIMBOARD_SECURE_GPU 0x400000u /* the GPU's registers again */
#define SIMBOARD_FIREWALL 0x600000u
#define SIMBOARD_PROTECTED_START 0x600004u /* of the memory that is kept for the secure world */
#define SIMBOARD_PROTECTED_SIZE 0x600008u
#define SIMBOARD_RANDOM 0x60000cu

/* The GPU has power, answers only at SIMBOARD_SECURE_GPU, and reaches no ordinary memory. */
#define SIMBOARD_FIREWALL_SECURE 1u
/* It reaches the protected memory. */
#define SIMBOARD_FIREWALL_MEMORY 2u

/* Where the device tree keeps that memory from Linux. */
#define SIMBOARD_GPU_MEMORY 0x50000000
#define SIMBOARD_GPU_MEMORY_SIZE 0x10000000

#define SIMBOARD_RATE_BITS 2

enum simboard_bit {
    SIMBOARD_FIRST_CLOCK,
    SIMBOARD_SUPPLY = SIMBOARD_FIRST_CLOCK + SIMBOARD_CLOCKS,
    SIMBOARD_OUT_OF_RESET,
    SIMBOARD_FIRST_DOMAIN,
    SIMBOARD_FULL_VOLTAGE = SIMBOARD_FIRST_DOMAIN + SIMBOARD_DOMAINS,
    /* Which order of switching the SoC insists on. It asks none of a stock driver. */
    SIMBOARD_ORDER_OF_ONE_DOMAIN,
    SIMBOARD_ORDER_OF_SEVERAL_DOMAINS,
    SIMBOARD_RATE, /* two bits, of an enum simboard_rate */
    SIMBOARD_ORDER_OF_PM_BLOCK = SIMBOARD_RATE + SIMBOARD_RATE_BITS, /* a Raspberry Pi's */
    SIMBOARD_BITS
};

/* A Raspberry Pi's rates are a quarter higher. */
enum simboard_rate {
    SIMBOARD_25_MHZ, /* after a reset */
    SIMBOARD_200_MHZ,
    SIMBOARD_400_MHZ, /* from here on it takes the full voltage */
    SIMBOARD_800_MHZ,
};

#define SIMBOARD_ALL_ON ((1u << SIMBOARD_FULL_VOLTAGE) - 1)
#define SIMBOARD_ALL_BITS ((1u << SIMBOARD_BITS) - 1)

#endif
