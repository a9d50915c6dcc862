/* The accesses that an earlier result leads to or feeds are marked; the pass must find no more. */
#include "tests/instrument/machine.h"

DRIVER(by_data_and_control)
{
    uint32_t value = READ(REG_A);

    WRITE(REG_A, 1);
    WRITE(REG_B, value + 1);         /* dependent */
    (void)READ(REG_A + (value & 4)); /* dependent */
    if (value & 1)
        WRITE(REG_C, 1); /* dependent */
    WRITE(REG_C, 2);
    value = 0;
    WRITE(REG_D, value);
    return 0;
}

DRIVER(by_what_a_branch_assigns)
{
    uint32_t chosen = 0;

    if (READ(REG_A) & 1)
        chosen = 4;
    WRITE(REG_A, chosen); /* dependent */
    dev->a = READ(REG_B);
    WRITE(REG_B, dev->a); /* dependent */
    WRITE(REG_B, dev->b);
    return 0;
}

DRIVER(by_an_early_return)
{
    if (READ(REG_A) & 1)
        return 1;
    WRITE(REG_A, 1); /* dependent */
    return 0;
}

DRIVER(by_a_loop)
{
    uint32_t pending = READ(REG_A) & 3;

    while (pending) {
        WRITE(REG_C, 0);           /* dependent */
        pending = READ(REG_A) & 3; /* dependent */
    }
    WRITE(REG_B, 1);
    return 0;
}

static int wait_idle(struct device *dev)
{
    for (int i = 0; i < 100; i++)
        if (!(READ(STATUS) & BUSY))
            return 0;
    return -1;
}

DRIVER(by_a_returned_value)
{
    WRITE(COMMAND, 1);
    wait_idle(dev);
    WRITE(REG_A, 1);
    if (!wait_idle(dev))
        WRITE(REG_A, 2); /* dependent */
    WRITE(REG_A, 3);
    return 0;
}

static void fetch(struct device *dev, uint32_t *value)
{
    *value = READ(REG_A);
}

DRIVER(by_an_output_parameter)
{
    uint32_t value;

    fetch(dev, &value);
    WRITE(REG_A, value); /* dependent */
    return 0;
}

static void put(struct device *dev, uint32_t reg, uint32_t value)
{
    WRITE(reg, value);
}

/* One site, which is dependent for the second and third calls alone. */
DRIVER(through_a_shared_helper)
{
    uint32_t value = READ(REG_A);

    put(dev, REG_A, 1);
    put(dev, REG_B, value);
    if (value + 1)
        put(dev, REG_C, 1);
    put(dev, REG_D, 1);
    return 0;
}

static void acknowledge(struct device *dev, uint32_t status)
{
    WRITE(REG_A, status);
    dev->a = READ(REG_B);
    dev->b = READ(REG_C);
}

/* The shape of an interrupt handler. The write has made the first read certain for what follows. */
DRIVER(until_confirmed)
{
    uint32_t status = READ(REG_A) | 1;

    if (status) {
        acknowledge(dev, status);
        (void)READ(REG_A); /* dependent */
        lock();
    }
    WRITE(REG_D, 1);
    return 0;
}

DRIVER(in_each_turn)
{
    uint32_t status = READ(REG_A) | 1;

    for (int i = 0; i < 3 && status; i++) {
        WRITE(REG_A, 1);          /* dependent */
        status = READ(REG_A) | 1; /* dependent */
    }
    return 0;
}

DRIVER(not_after_a_message)
{
    uint32_t status = READ(REG_A);

    show(0);
    WRITE(REG_A, status); /* dependent */
    return 0;
}
