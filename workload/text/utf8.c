#include "workload/text/utf8.h"

size_t utf8_size(uint8_t first)
{
    return first < 0xc2 || first > 0xf4 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

size_t utf8_fitting(const uint8_t *bytes, size_t size)
{
    size_t whole = utf8_size(bytes[0]), count = 1;
    /* The second byte rules out long forms, surrogates and what is past U+10FFFF. */
    uint8_t low = bytes[0] == 0xe0 ? 0xa0 : bytes[0] == 0xf0 ? 0x90 : 0x80;
    uint8_t high = bytes[0] == 0xed ? 0x9f : bytes[0] == 0xf4 ? 0x8f : 0xbf;

    if (whole == 1)
        return bytes[0] < 0x80;
    for (; count < whole && count < size && bytes[count] >= low && bytes[count] <= high; count++) {
        low = 0x80;
        high = 0xbf;
    }
    return count;
}

bool utf8_check(const char *text, size_t size, const char *what, struct cody_error *error)
{
    const uint8_t *bytes = (const uint8_t *)text;

    for (size_t at = 0; at < size; at += utf8_size(bytes[at]))
        if (utf8_fitting(bytes + at, size - at) != utf8_size(bytes[at]))
            return cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                                "%s is not UTF-8 at byte %zu; convert it to UTF-8", what, at + 1);
    return true;
}
