/* Formats the line that tells of a fault, without a libc. */
#ifndef SOFTGPU_TEXT_H
#define SOFTGPU_TEXT_H

#include <stdarg.h>

#define SOFTGPU_TEXT_SIZE 200u

/* Knows %s, %u, %x and, for a uint64_t, %lx. Writes at most SOFTGPU_TEXT_SIZE bytes. */
void softgpu_vformat(char *text, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

#endif
