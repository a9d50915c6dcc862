/* A made-up kernel and device, for the small drivers that the pass is tested on. */
#ifndef CODY_TESTS_INSTRUMENT_MACHINE_H
#define CODY_TESTS_INSTRUMENT_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/*
 * What a plain register gives depends on every access before it, so any change in their order
 * shows. STATUS is BUSY for a while after a write to COMMAND, and then READY; its other bits are
 * noise.
 */
enum {
    REG_A = 0x10,
    REG_B = 0x14,
    REG_C = 0x18,
    REG_D = 0x1c,
    COMMAND = 0x100,
    STATUS = 0x104
};
enum {
    BUSY = 1,
    READY = 2,
    FLAGS = BUSY | READY
};

/* The driver's state, which is compared at every call of the kernel and at the end. */
struct device {
    char *registers;
    uint32_t a, b, c;
    int32_t signed_word;
    uint64_t wide;
    int16_t half;
    uint8_t byte;
    unsigned bits : 5;
    volatile uint32_t flag;
    uint32_t table[80];
    union {
        uint32_t word;
        uint8_t bytes[4];
    };
};

uint32_t read32(const void *address);
void write32(uint32_t value, void *address);
uint8_t read8(const void *address);
void delay_us(unsigned long time);
int64_t now_ns(void);
void lock(void);
void unlock(void);
void show(uint64_t value);
/* Runs the function in a thread of its own, to its end, as if the caller had been preempted. */
void preempt(void (*function)(struct device *), struct device *dev);

#define READ(reg) read32(dev->registers + (reg))
#define WRITE(reg, value) write32(value, dev->registers + (reg))

/* An entry point. `seed` is the run's, so that a driver can take different paths. */
#define DRIVER(name)                                                                               \
    int64_t name(struct device *dev, unsigned seed);                                               \
    int64_t name(struct device *dev, unsigned seed __attribute__((unused)))

#endif
