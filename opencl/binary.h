/*
 * A program's binary: a magic, a byte for its type, and then the options and the source that build
 * it again, each with a NUL. The library keeps what the cloud has compiled from those.
 */
#ifndef CODY_OPENCL_BINARY_H
#define CODY_OPENCL_BINARY_H

#include <stdbool.h>
#include <stddef.h>

struct icd_binary {
    bool executable; /* or else a compiled object */
    const char *options, *source;
};

/* The caller frees the bytes. NULL without memory. */
unsigned char *icd_binary_encode(const struct icd_binary *binary, size_t *size);
/* The texts point into the bytes. */
bool icd_binary_decode(struct icd_binary *binary, const unsigned char *bytes, size_t size);

#endif
