/* Prints what a simulated firmware takes from its host. */
#ifndef SIMBOARD_DEVICE_BLOCKS_H
#define SIMBOARD_DEVICE_BLOCKS_H

#include <stdint.h>
#include <stdio.h>

/* A softgpu_observer, whose context is a FILE. Each line is a block's name and its bytes. */
static inline void print_block(void *file, const char *block, const void *bytes, size_t size)
{
    fprintf(file, "%s ", block);
    for (size_t i = 0; i < size; i++)
        fprintf(file, "%02x", ((const uint8_t *)bytes)[i]);
    fputc('\n', file);
    fflush(file);
}

#endif
