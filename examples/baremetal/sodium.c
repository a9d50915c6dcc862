/*
 * Stands in for the parts of libsodium that need an OS, so that its hash and its signature check
 * link alone. Those see only public data, so nothing here has to take constant time.
 */
#include <stdlib.h>
#include <string.h>

void sodium_misuse(void)
{
    abort();
}

/* Only making a key would call it. */
void randombytes_buf(void *buffer, size_t size)
{
    (void)buffer, (void)size;
    abort();
}

void sodium_memzero(void *memory, size_t size)
{
    memset(memory, 0, size);
}

int sodium_memcmp(const void *one, const void *other, size_t size)
{
    return memcmp(one, other, size) != 0 ? -1 : 0;
}

int sodium_is_zero(const unsigned char *bytes, size_t size)
{
    return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}
