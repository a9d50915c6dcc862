#include "opencl/binary.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "cody-opencl-1"
#define TYPE_AT sizeof(MAGIC)
#define TEXTS_AT (TYPE_AT + 1)

unsigned char *icd_binary_encode(const struct icd_binary *binary, size_t *size)
{
    size_t options = strlen(binary->options) + 1, source = strlen(binary->source) + 1;
    unsigned char *bytes = malloc(TEXTS_AT + options + source);

    if (!bytes)
        return NULL;
    memcpy(bytes, MAGIC, sizeof(MAGIC));
    bytes[TYPE_AT] = binary->executable;
    memcpy(bytes + TEXTS_AT, binary->options, options);
    memcpy(bytes + TEXTS_AT + options, binary->source, source);
    *size = TEXTS_AT + options + source;
    return bytes;
}

bool icd_binary_decode(struct icd_binary *binary, const unsigned char *bytes, size_t size)
{
    if (size < TEXTS_AT || memcmp(bytes, MAGIC, sizeof(MAGIC)) != 0 || bytes[TYPE_AT] > 1)
        return false;
    const char *options = (const char *)bytes + TEXTS_AT, *end = (const char *)bytes + size;
    const char *nul = memchr(options, 0, (size_t)(end - options));

    if (!nul || memchr(nul + 1, 0, (size_t)(end - nul - 1)) != end - 1)
        return false;
    *binary = (struct icd_binary){bytes[TYPE_AT], options, nul + 1};
    return true;
}
