/* Parses a list of settings and faults, such as "seed=7,hang@3,wrong-read=0x1000^4@2+". */
#include "softgpu/device.h"

#define MAX_SLOWDOWN 1000000u

static bool take(const char **text, const char *word)
{
    const char *at = *text;

    while (*word && *word == *at)
        word++, at++;
    if (*word)
        return false;
    *text = at;
    return true;
}

static unsigned digit_value(char letter)
{
    if (letter >= '0' && letter <= '9')
        return letter - '0';
    letter |= 'a' - 'A';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : 16;
}

static bool take_number(const char **text, uint32_t least, uint32_t most, uint32_t *number)
{
    unsigned base = take(text, "0x") || take(text, "0X") ? 16 : 10;
    const char *start = *text;
    uint64_t value = 0;

    for (; digit_value(**text) < base && value <= most; ++*text)
        value = value * base + digit_value(**text);
    *number = (uint32_t)value;
    return *text != start && value >= least && value <= most;
}

static bool at_end(const char *text)
{
    return !*text || *text == ',' || *text == ' ';
}

static bool take_fault(const char **text, uint32_t regs_size, struct softgpu_trigger *trigger)
{
    static const char *const names[] = {
        [SOFTGPU_INJECT_HANG] = "hang",       [SOFTGPU_INJECT_LOST_IRQ] = "lost-irq",
        [SOFTGPU_INJECT_OFFLINE] = "offline", [SOFTGPU_INJECT_BAD_PTE] = "bad-pte",
        [SOFTGPU_INJECT_STRAY] = "stray",     [SOFTGPU_INJECT_LOST_GROUP] = "lost-group",
        [SOFTGPU_INJECT_SLOW] = "slow=",      [SOFTGPU_INJECT_WRONG_READ] = "wrong-read=",
    };

    for (unsigned kind = SOFTGPU_INJECT_HANG; kind < SOFTGPU_COUNT(names); kind++) {
        if (!take(text, names[kind]))
            continue;
        *trigger = (struct softgpu_trigger){.kind = kind, .value = 1, .lasting = true};
        if (kind == SOFTGPU_INJECT_SLOW)
            return take_number(text, 1, MAX_SLOWDOWN, &trigger->value);
        if (kind == SOFTGPU_INJECT_WRONG_READ)
            return take_number(text, 0, regs_size - 1, &trigger->reg) && trigger->reg % 4 == 0 &&
                   (!take(text, "^") || take_number(text, 1, UINT32_MAX, &trigger->value));
        return true;
    }
    return false;
}

static bool arm(struct softgpu_settings *settings, const char **text, uint32_t regs_size)
{
    struct softgpu_trigger trigger;

    if (!take_fault(text, regs_size, &trigger))
        return false;
    if (take(text, "@")) {
        if (!take_number(text, 1, UINT32_MAX, &trigger.countdown))
            return false;
        trigger.lasting = take(text, "+");
    } else if (trigger.kind == SOFTGPU_INJECT_SLOW) {
        settings->slowdown = trigger.value;
        return true;
    }
    for (unsigned i = 0; i < SOFTGPU_TRIGGERS; i++) {
        if (settings->triggers[i].kind == SOFTGPU_INJECT_NOTHING) {
            settings->triggers[i] = trigger;
            return true;
        }
    }
    return false;
}

static bool take_item(const char **text, struct softgpu_settings *settings, uint64_t *random,
                      uint32_t regs_size)
{
    uint32_t seed;

    if (take(text, "threads="))
        return take_number(text, 1, SOFTGPU_MAX_WORKERS, &settings->workers);
    if (take(text, "vectors="))
        return take_number(text, 128, 512, &settings->vector_bits);
    if (take(text, "workgroup="))
        return take_number(text, 1, SOFTGPU_MAX_WORKGROUP, &settings->max_workgroup);
    if (take(text, "seed=")) {
        if (!take_number(text, 0, UINT32_MAX, &seed))
            return false;
        *random = seed;
        return true;
    }
    if (take(text, "legacy-tables"))
        return settings->allows_legacy_tables = true;
    if (take(text, "no-faults")) {
        __builtin_memset(settings->triggers, 0, sizeof(settings->triggers));
        settings->slowdown = 1;
        return true;
    }
    return arm(settings, text, regs_size);
}

const char *softgpu_configure(struct softgpu *gpu, const char *settings)
{
    const struct softgpu_simulator *simulator = gpu->profile->simulator;
    uint32_t regs_size = simulator->traits(gpu->profile).regs_size;

    while (*settings) {
        struct softgpu_settings changed = gpu->settings;
        uint64_t random = gpu->random;
        const char *item = settings;

        if (at_end(settings)) {
            settings++;
            continue;
        }
        if (!take_item(&settings, &changed, &random, regs_size) || !at_end(settings) ||
            (simulator->accepts && !simulator->accepts(&changed)))
            return item;
        gpu->settings = changed;
        gpu->random = random;
    }
    return NULL;
}
