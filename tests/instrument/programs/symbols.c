/* Drivers whose reads flow through locals, fields and expressions. */
#include "tests/instrument/machine.h"

/* The shape of the paper's Listing 1a: a data dependency. */
DRIVER(listing_1a)
{
    uint32_t shader_quirks = READ(REG_A);
    uint32_t mmu_quirks = READ(REG_B);

    if (seed % 2)
        mmu_quirks |= 0x10;
    WRITE(REG_B, mmu_quirks);
    return shader_quirks;
}

/* The shape of its Listing 1b: control dependencies. */
DRIVER(listing_1b)
{
    int done = READ(REG_A);

    if (!done)
        return 0;
    WRITE(REG_B, done);
    dev->a = READ(REG_C);
    dev->b = READ(REG_D);
    if (dev->a)
        WRITE(REG_A, dev->a);
    if (dev->b)
        WRITE(REG_A, dev->b);
    return 1;
}

DRIVER(through_fields)
{
    dev->a = READ(REG_A);
    dev->wide = READ(REG_B);
    dev->wide |= (uint64_t)READ(REG_C) << 32;
    dev->a &= ~0xfu;
    dev->table[seed] = dev->a + 1;
    WRITE(REG_D, dev->table[seed] ^ dev->wide >> 40);
    return 0;
}

DRIVER(through_narrow_and_signed_types)
{
    int8_t small = (int8_t)READ(REG_A);

    dev->half = (int16_t)(READ(REG_B) >> 3);
    dev->byte = (uint8_t)-READ(REG_C);
    WRITE(REG_A, small >> 2);
    WRITE(REG_B, (uint64_t)dev->half >> 32);
    WRITE(REG_C, ~dev->byte);
    return small;
}

DRIVER(overwritten_before_the_commit)
{
    uint32_t value = READ(REG_A);

    dev->a = READ(REG_B);
    WRITE(REG_A, value + dev->a);
    value = 5;
    dev->a = 6;
    WRITE(REG_B, value + dev->a);
    return value;
}

DRIVER(through_aliases)
{
    uint32_t *alias = seed % 2 ? &dev->a : &dev->b;
    struct device copy;

    dev->a = READ(REG_A);
    WRITE(REG_A, *alias);
    dev->a = READ(REG_B);
    *alias = 7;
    dev->word = READ(REG_C);
    dev->bytes[1]++;
    dev->c = READ(REG_D);
    copy = *dev;
    dev->b = READ(REG_A);
    __builtin_memcpy(&dev->table[1], &dev->b, sizeof(dev->b));
    dev->bits = READ(REG_B);
    return copy.c;
}

static uint32_t twice_a(const struct device *dev)
{
    return 2 * dev->a;
}

static void write_a(struct device *dev, uint32_t extra)
{
    WRITE(REG_A, dev->a + extra);
}

static void read_into(struct device *dev, uint32_t *target)
{
    *target = READ(REG_C);
}

DRIVER(seen_by_other_functions)
{
    uint32_t local;

    dev->a = READ(REG_A);
    WRITE(REG_B, twice_a(dev));
    dev->a = READ(REG_B);
    write_a(dev, READ(REG_D));
    read_into(dev, &local);
    return local;
}

/* A store that came late would land in whatever has the variable's memory by then. */
DRIVER(stored_in_a_dying_variable)
{
    for (int i = 0; i < 3; i++) {
        uint32_t pair[2] = {0};

        pair[i % 2] = READ(REG_A);
        if (i == 1)
            continue;
        WRITE(REG_B, pair[i % 2] | 1);
    }
    for (uint32_t one[1], i = 0; i < 2; i++)
        one[0] = READ(REG_C), WRITE(REG_C, one[0]);
    return READ(REG_D);
}

DRIVER(past_every_limit)
{
    uint32_t sum = 0;

    for (int i = 0; i < 80; i++)
        dev->table[i] = READ(REG_A);
    for (int i = 0; i < 70; i++)
        WRITE(REG_B, READ(REG_B));
    for (int i = 0; i < 40; i++)
        sum = sum * 31 + READ(REG_C);
    WRITE(REG_D, sum);
    return 0;
}

static uint32_t with_a_lock(struct device *dev)
{
    lock();
    WRITE(REG_C, 3);
    unlock();
    return 9;
}

DRIVER(committed_in_mid_expression)
{
    uint32_t value = READ(REG_A);

    WRITE(REG_B, (value ^ 1) + with_a_lock(dev));
    return 0;
}

#define LARGER(a, b)                                                                               \
    ({                                                                                             \
        __auto_type first = (a);                                                                   \
        __typeof__(b) second = (b);                                                                \
        first > second ? first : second;                                                           \
    })
#define DOUBLE(x) (__builtin_constant_p(x) ? 0 : (x) * 2)

DRIVER(in_odd_syntax)
{
    uint32_t value = READ(REG_A), other = value + 1, braced = {READ(REG_B)};
    struct {
        uint32_t low, high[2];
    } parts = {.low = READ(REG_C), .high = {[1] = other}};

    switch (READ(REG_D) % 3) {
    case 0:
        WRITE(REG_A, value = DOUBLE(value));
        break;
    case 1:
        goto out;
    default:
        if (seed % 2)
            WRITE(REG_B, LARGER(READ(REG_A), other));
        else
            WRITE(REG_C, READ(REG_B) ?: sizeof(READ(REG_C)));
    }
    (void)READ(REG_D);
    while ((other = READ(REG_A) & 3))
        WRITE(REG_A, _Generic(value, uint32_t: value, default: READ(REG_B)) / other);
out:
    return value ^ braced ^ parts.low ^ parts.high[1];
}
