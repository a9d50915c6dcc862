/* A history, as the store keeps one. */
#include "speculation/history.h"
#include "tests/fuzz/fuzz.h"

bool fuzz_one(const uint8_t *data, size_t size)
{
    static struct cody_history history, again;
    static uint8_t bytes[CODY_HISTORY_MAX_SIZE];
    struct cody_reader reader = cody_reader_of(data, size);
    struct cody_writer writer = {bytes, sizeof(bytes), 0};
    bool sound = cody_history_decode(&reader, &history);

    cody_history_encode(&writer, &history);
    assert(cody_writer_fits(&writer));
    reader = cody_reader_of(bytes, writer.used);
    assert(cody_history_decode(&reader, &again));
    for (size_t i = 0; i < CODY_HISTORY_SLOTS; i++) {
        const struct cody_history_entry *entry = &history.slots[i];
        uint32_t value;

        assert(!entry->streak ||
               (sound && cody_history_predict(&again, entry->key, entry->streak, &value) &&
                value == entry->value));
    }
    return sound;
}
