/* Drivers that lock, wait, print, call and are preempted. */
#include "tests/instrument/machine.h"

DRIVER(at_locks)
{
    WRITE(REG_A, 1);
    lock();
    dev->a = READ(REG_A);
    WRITE(REG_B, 2);
    unlock();
    WRITE(REG_C, 3);
    return 0;
}

static void release(const int *guard)
{
    if (*guard)
        unlock();
}

DRIVER(at_a_guard)
{
    {
        const int guard __attribute__((cleanup(release))) = (lock(), 1);

        WRITE(REG_A, guard);
    }
    for (int guard __attribute__((cleanup(release))) = (lock(), 1); guard < 2; guard++)
        WRITE(REG_B, 2);
    WRITE(REG_C, 3);
    return 0;
}

DRIVER(at_a_delay)
{
    WRITE(REG_A, 1);
    delay_us(20 + seed);
    WRITE(REG_B, 2);
    return 0;
}

static void complain(void)
{
    show(0);
}

DRIVER(at_a_message)
{
    dev->a = READ(REG_A);
    show(1);
    WRITE(REG_B, 2);
    complain();
    return 0;
}

DRIVER(at_volatile_memory)
{
    dev->a = READ(REG_A);
    dev->flag = 1;
    WRITE(REG_B, 2);
    return 0;
}

static uint32_t write_and_give(struct device *dev, uint32_t value)
{
    WRITE(REG_D, value);
    return value;
}

DRIVER(after_the_arguments)
{
    show(write_and_give(dev, 4));
    return 0;
}

DRIVER(across_hot_functions)
{
    uint32_t value = READ(REG_A);

    write_and_give(dev, 1);
    write_and_give(dev, 2);
    WRITE(REG_A, value);
    return 0;
}

static void cold_helper(struct device *dev)
{
    WRITE(REG_B, READ(REG_B) | 1);
    WRITE(REG_C, 1);
}

DRIVER(around_a_cold_function)
{
    WRITE(REG_A, 1);
    cold_helper(dev);
    WRITE(REG_A, 2);
    return 0;
}

DRIVER(around_a_function_pointer)
{
    uint32_t (*function)(struct device *, uint32_t) = write_and_give;

    WRITE(REG_A, 1);
    function(dev, 2);
    WRITE(REG_A, 3);
    return 0;
}

static uint32_t descend(struct device *dev, unsigned depth)
{
    uint32_t value = READ(REG_A);

    if (depth)
        descend(dev, depth - 1);
    WRITE(REG_B, value);
    return depth;
}

DRIVER(in_recursion)
{
    return descend(dev, 2);
}

static void other_thread(struct device *dev)
{
    WRITE(REG_C, READ(REG_C) | 2);
}

DRIVER(preempted)
{
    uint32_t value = READ(REG_A);

    preempt(other_thread, dev);
    WRITE(REG_A, value | 1);
    return 0;
}

static void consumer(struct device *dev)
{
    lock();
    WRITE(REG_B, dev->a);
    unlock();
}

DRIVER(shared_under_a_lock)
{
    lock();
    dev->a = READ(REG_A);
    unlock();
    preempt(consumer, dev);
    return 0;
}
