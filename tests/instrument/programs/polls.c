/* Polling loops. The comment before each is what the pass must report about it. */
#include "tests/instrument/machine.h"

enum {
    TRIES = 200,
    TIMED_OUT = -110
};

/* The shape of the paper's Listing 2. */
DRIVER(listing_2)
{
    WRITE(COMMAND, 1);
    uint32_t status = READ(STATUS);
    unsigned tries = TRIES;

    /* offloaded loop, for 201 us */
    while (--tries && (status & BUSY))
        status = READ(STATUS);
    if (tries == 0)
        return TIMED_OUT;
    WRITE(REG_A, 1);
    return 0;
}

DRIVER(counted_with_a_delay)
{
    int i;

    WRITE(COMMAND, 1);
    /* offloaded loop, for 1005 us */
    for (i = 0; i < TRIES; i++) {
        if ((READ(STATUS) & FLAGS) == READY)
            break;
        delay_us(5);
    }
    return i < TRIES ? 0 : TIMED_OUT;
}

DRIVER(with_work_at_its_exits)
{
    int left = TRIES;

    WRITE(COMMAND, 1);
    /* offloaded loop, for 303 us */
    for (;;) {
        if (__builtin_expect(!!(READ(STATUS) & READY), 1)) {
            WRITE(REG_A, 1);
            return 0;
        }
        if ((left -= 2) <= 0) {
            show(READ(REG_B));
            return TIMED_OUT;
        }
        delay_us(3);
    }
}

DRIVER(with_a_deadline)
{
    int64_t deadline = now_ns() + 500000;
    uint32_t status;

    dev->a = FLAGS;
    dev->wide = READY;
    WRITE(COMMAND, 1);
    /* offloaded loop, for 500 us */
    for (;;) {
        status = READ(STATUS);
        if ((status & dev->a) == dev->wide)
            break;
        if (now_ns() > deadline) {
            status = READ(STATUS);
            break;
        }
        delay_us(10);
    }
    return (status & dev->a) == dev->wide ? 0 : TIMED_OUT;
}

DRIVER(delaying_first)
{
    unsigned tries = TRIES;
    bool done;

    WRITE(COMMAND, 1);
    /* offloaded loop, for 1407 us */
    do {
        delay_us(7);
        uint32_t busy = READ(STATUS) & BUSY;
        done = !busy;
    } while (!done && --tries);
    return done;
}

DRIVER(with_a_limit_from_elsewhere)
{
    unsigned tries = 50 + seed;

    WRITE(COMMAND, 1);
    /* offloaded loop, in slices */
    while (READ(STATUS) & BUSY && --tries)
        ;
    return !tries;
}

DRIVER(for_a_value_that_no_register_has)
{
    unsigned tries = TRIES;

    dev->wide = 1ull << 32;
    /* offloaded loop, for 201 us */
    while ((READ(STATUS) & BUSY) != dev->wide && --tries)
        ;
    return !tries;
}

DRIVER(run_twice)
{
    int failures = 0;

    /* loop left alone: not idempotent */
    for (int round = 0; round < 2 && !failures; round++) {
        unsigned tries = TRIES;

        WRITE(COMMAND, round);
        /* offloaded loop, for 201 us */
        while (READ(STATUS) & BUSY && --tries)
            ;
        failures += !tries;
    }
    return failures;
}

/* The first condition: repeating the loop's accesses changes nothing. */
DRIVER(writing_in_each_turn)
{
    unsigned tries = 50;

    WRITE(COMMAND, 1);
    /* loop left alone: not idempotent */
    while (READ(STATUS) & BUSY && --tries)
        WRITE(REG_A, 1);
    return !tries;
}

/* The second: the count has only local impact. */
DRIVER(returning_its_count)
{
    int i;

    WRITE(COMMAND, 1);
    /* loop left alone: count escapes: i */
    for (i = 0; i < 50 && READ(STATUS) & BUSY; i++)
        ;
    return i;
}

DRIVER(asking_whether_it_was_slow)
{
    WRITE(COMMAND, 1);
    /* loop left alone: count escapes: i */
    for (int i = 0; i < 50; i++)
        if (READ(STATUS) & READY)
            return i > 10;
    return TIMED_OUT;
}

DRIVER(copying_its_count)
{
    WRITE(COMMAND, 1);
    /* loop left alone: count escapes: turn */
    for (int i = 0; i < 50; i++) {
        int one = 1, turn = i + one;

        if (READ(STATUS) & READY)
            return turn;
    }
    return TIMED_OUT;
}

DRIVER(noting_that_it_waited)
{
    unsigned tries = 50;
    bool waited = false;

    WRITE(COMMAND, 1);
    /* loop left alone: count escapes: waited */
    while (READ(STATUS) & BUSY && --tries)
        waited = true;
    return waited ? 1 : 0;
}

DRIVER(counting_in_a_field)
{
    WRITE(COMMAND, 1);
    /* loop left alone: count escapes: each turn stores */
    while (READ(STATUS) & BUSY && dev->a < 50)
        dev->a++;
    return 0;
}

/* The third: addresses are fixed before the loop. */
DRIVER(walking_over_registers)
{
    unsigned reg = REG_A;

    /* loop left alone: address computed in the loop: the register's */
    while (READ(reg) & BUSY && reg < REG_D)
        reg += 4;
    return 0;
}

DRIVER(walking_over_memory)
{
    unsigned i = 0;

    dev->table[50] = 1;
    WRITE(COMMAND, 1);
    /* loop left alone: address computed in the loop: that of memory */
    while (READ(STATUS) & BUSY && !dev->table[i])
        i++;
    return 0;
}

/* The fourth: no call has an external impact. */
DRIVER(locking_in_each_turn)
{
    unsigned tries = 50;

    WRITE(COMMAND, 1);
    /* loop left alone: external impact: it calls unlock() */
    while (READ(STATUS) & BUSY && --tries) {
        unlock();
        lock();
    }
    return !tries;
}

DRIVER(printing_in_each_turn)
{
    unsigned tries = 50;

    WRITE(COMMAND, 1);
    /* loop left alone: external impact: it calls show() */
    while (READ(STATUS) & BUSY && --tries)
        show(0);
    return !tries;
}

/* A poll's result says only whether it held, and its action has one mask and one value. */
DRIVER(returning_its_last_value)
{
    unsigned tries = 50;
    uint32_t status;

    WRITE(COMMAND, 1);
    /* loop left alone: value matters */
    do
        status = READ(STATUS);
    while (status & BUSY && --tries);
    return status;
}

DRIVER(testing_another_bit_afterwards)
{
    unsigned tries = 50;
    uint32_t status;

    WRITE(COMMAND, 1);
    /* loop left alone: value matters */
    do
        status = READ(STATUS);
    while (status & BUSY && --tries);
    return status & 0x100 ? 1 : 0;
}

DRIVER(changing_its_mask_afterwards)
{
    unsigned tries = 50;
    uint32_t status;

    dev->a = BUSY;
    WRITE(COMMAND, 1);
    /* loop left alone: value matters */
    do
        status = READ(STATUS);
    while (status & dev->a && --tries);
    dev->a = 0x100;
    return status & dev->a ? 1 : 0;
}

DRIVER(wanting_two_good_reads)
{
    unsigned good = 0;

    WRITE(COMMAND, 1);
    /* loop left alone: not a simple wait: its test alone */
    for (int i = 0; i < 50 && good < 2; i++)
        if (READ(STATUS) & READY)
            good++;
    return good == 2;
}

DRIVER(only_when_enabled)
{
    unsigned tries = 50;

    WRITE(COMMAND, 1);
    /* loop left alone: not a simple wait: it has an exit */
    while (READ(STATUS) & BUSY && seed > 3 && --tries)
        ;
    return !tries;
}
