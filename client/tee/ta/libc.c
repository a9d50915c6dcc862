#include "client/tee/ta/libc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tee_internal_api.h>

void __assert_fail(const char *text, const char *file, unsigned line, const char *function);
void _TEE_MathAPI_Init(void);

/* The core then frees the application's memory and closes its sessions, the GPU's among them. */
void exit(int status)
{
    (void)status;
    TEE_Panic(TEE_ERROR_OUT_OF_MEMORY);
    __builtin_trap();
}

/* For Debian's protobuf-c, which was compiled against glibc. */
void __assert_fail(const char *text, const char *file, unsigned line, const char *function)
{
    (void)text, (void)file, (void)line, (void)function;
    TEE_Panic(TEE_ERROR_GENERIC);
}

/* Keeps the kit's big numbers, which are unused, from bringing in a second mbedTLS. */
void _TEE_MathAPI_Init(void)
{
}

void *reallocarray(void *old, size_t count, size_t size)
{
    size_t total;

    return __builtin_mul_overflow(count, size, &total) ? NULL : realloc(old, total);
}

int vasprintf(char **text, const char *format, va_list args)
{
    va_list again;

    va_copy(again, args);
    int length = vsnprintf(&(char){0}, 1, format, again);

    va_end(again);
    if (length < 0 || !(*text = malloc((size_t)length + 1)))
        return -1;
    return vsnprintf(*text, (size_t)length + 1, format, args);
}

size_t strcspn(const char *text, const char *stops)
{
    size_t length = 0;

    while (!strchr(stops, text[length]))
        length++;
    return length;
}

size_t strspn(const char *text, const char *allowed)
{
    size_t length = 0;

    while (text[length] && strchr(allowed, text[length]))
        length++;
    return length;
}
