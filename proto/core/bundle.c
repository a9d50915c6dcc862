#include "proto/core/bundle.h"

#define MAGIC "CODYBNDL"
#define MAGIC_SIZE 8u

bool cody_is_bundle(const void *data, size_t size)
{
    return size >= MAGIC_SIZE && !__builtin_memcmp(data, MAGIC, MAGIC_SIZE);
}

const char *cody_bundle_split(struct cody_reader head, uint64_t file_size,
                              struct cody_bundle_layout *layout)
{
    if (!cody_is_bundle(head.at, head.left))
        return "this is not a bundle";
    cody_read_bytes(&head, MAGIC_SIZE);
    if (cody_read_fixed(&head, 4) != CODY_BUNDLE_VERSION && !head.failed)
        return "the bundle has a newer format; update cody";
    layout->manifest = (uint32_t)cody_read_fixed(&head, 4);
    layout->plan = (uint32_t)cody_read_fixed(&head, 4);
    layout->weights = cody_read_fixed(&head, 8);
    uint64_t front = (uint64_t)CODY_BUNDLE_HEADER_SIZE + layout->manifest + layout->plan;

    if (head.failed || file_size < front || file_size - front < layout->weights)
        return "the bundle is cut short; copy it again";
    return file_size - front > layout->weights ? "bytes follow the end of the bundle" : NULL;
}

void cody_bundle_encode_header(struct cody_writer *writer, const struct cody_bundle_layout *layout)
{
    cody_write_bytes(writer, MAGIC, MAGIC_SIZE);
    cody_write_fixed(writer, CODY_BUNDLE_VERSION, 4);
    cody_write_fixed(writer, layout->manifest, 4);
    cody_write_fixed(writer, layout->plan, 4);
    cody_write_fixed(writer, layout->weights, 8);
}

static bool is_alphanumeric(char letter)
{
    return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z');
}

bool cody_is_bundle_name(const char *name)
{
    size_t length = 0;

    if (!name || !is_alphanumeric(*name))
        return false;
    while (is_alphanumeric(name[length]) || name[length] == '.' || name[length] == '_' ||
           name[length] == '-')
        length++;
    return !name[length] && length <= CODY_MAX_BUNDLE_NAME;
}
