#include "speculation/history.h"

#define FORMAT_VERSION 1u

/* FNV-1a, a word at a time. Keys are stored, so this is part of the format. */
static uint64_t mix(uint64_t hash, uint32_t word)
{
    return (hash ^ word) * 0x100000001b3ull;
}

static bool names_register(const struct cody_action *action)
{
    return action->op == CODY_OP_WRITE || cody_action_has_result(action);
}

static uint64_t key_of(uint64_t hash, const struct cody_action *action)
{
    return (hash ^ hash >> 32) << 20 | (uint64_t)(action->op & 0xfu) << 16 |
           (action->reg & 0xffffu);
}

void cody_history_keys(const struct cody_action *actions, size_t count, uint64_t *keys)
{
    uint64_t shape = 0xcbf29ce484222325ull;
    uint32_t place = 0;

    for (size_t i = 0; i < count; i++)
        if (names_register(&actions[i]))
            shape = mix(mix(mix(shape, actions[i].op), actions[i].site), actions[i].reg);
    for (size_t i = 0; i < count; i++)
        keys[i] = names_register(&actions[i]) ? key_of(mix(shape, place++), &actions[i]) : 0;
}

/* The slot that holds `key` or would take it; CODY_HISTORY_SLOTS if there is none. */
static unsigned find(const struct cody_history *history, uint64_t key)
{
    for (unsigned probe = 0; probe < CODY_HISTORY_SLOTS; probe++) {
        unsigned slot = (unsigned)((key >> 32) + probe) % CODY_HISTORY_SLOTS;

        if (!history->slots[slot].streak || history->slots[slot].key == key)
            return slot;
    }
    return CODY_HISTORY_SLOTS;
}

bool cody_history_predict(const struct cody_history *history, uint64_t key, unsigned confidence,
                          uint32_t *value)
{
    unsigned slot = find(history, key);

    if (slot == CODY_HISTORY_SLOTS || !history->slots[slot].streak ||
        history->slots[slot].streak < confidence)
        return false;
    *value = history->slots[slot].value;
    return true;
}

void cody_history_learn(struct cody_history *history, uint64_t key, uint32_t value)
{
    unsigned slot = find(history, key);

    if (slot == CODY_HISTORY_SLOTS)
        return;
    struct cody_history_entry *entry = &history->slots[slot];

    if (!entry->streak || entry->value != value)
        *entry = (struct cody_history_entry){.key = key, .value = value, .streak = 1};
    else if (entry->streak < CODY_HISTORY_MAX_STREAK)
        entry->streak++;
}

static void add_if_new(struct cody_history *history, const struct cody_history_entry *entry)
{
    unsigned slot = find(history, entry->key);

    if (slot < CODY_HISTORY_SLOTS && !history->slots[slot].streak)
        history->slots[slot] = *entry;
}

void cody_history_underlay(struct cody_history *history, const struct cody_history *base)
{
    for (unsigned slot = 0; slot < CODY_HISTORY_SLOTS; slot++)
        if (base->slots[slot].streak)
            add_if_new(history, &base->slots[slot]);
}

void cody_history_encode(struct cody_writer *writer, const struct cody_history *history)
{
    cody_write_fixed(writer, FORMAT_VERSION, 4);
    for (unsigned slot = 0; slot < CODY_HISTORY_SLOTS; slot++) {
        const struct cody_history_entry *entry = &history->slots[slot];

        if (!entry->streak)
            continue;
        cody_write_fixed(writer, entry->key, 8);
        cody_write_fixed(writer, entry->value, 4);
        cody_write_fixed(writer, entry->streak, 1);
    }
}

bool cody_history_decode(struct cody_reader *reader, struct cody_history *history)
{
    *history = (struct cody_history){0};
    if (cody_read_fixed(reader, 4) != FORMAT_VERSION || reader->left > CODY_HISTORY_MAX_SIZE)
        reader->failed = true;
    while (reader->left && !reader->failed) {
        struct cody_history_entry entry;

        entry.key = cody_read_fixed(reader, 8);
        entry.value = (uint32_t)cody_read_fixed(reader, 4);
        entry.streak = (uint8_t)cody_read_fixed(reader, 1);
        add_if_new(history, &entry);
    }
    if (reader->failed)
        *history = (struct cody_history){0};
    return !reader->failed;
}
