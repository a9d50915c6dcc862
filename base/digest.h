/* SHA-256 and its printed form. */
#ifndef CODY_BASE_DIGEST_H
#define CODY_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

void cody_sha256(const void *data, size_t size, uint8_t digest[32]);
/* `text` takes 2 * size + 1 characters; returns it. */
char *cody_hex(const uint8_t *data, size_t size, char *text);

#endif
