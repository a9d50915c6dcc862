#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("cody: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

void *cody_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *cody_resize(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size ? size : 1));
}

__attribute__((format(printf, 1, 0))) static char *vformat(const char *format, va_list args)
{
    char *text;

    return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *cody_format(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = vformat(format, args);
    va_end(args);
    return text;
}

void *cody_buffer_extend(struct cody_buffer *buffer, size_t size)
{
    size_t old = buffer->size;

    if (size >= SIZE_MAX / 2 - old)
        checked(NULL);
    if (!buffer->data || old + size >= buffer->capacity) {
        buffer->capacity = old + size + old / 2 + 64;
        buffer->data = cody_resize(buffer->data, buffer->capacity, 1);
    }
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return buffer->data + old;
}

void cody_buffer_add(struct cody_buffer *buffer, const void *data, size_t size)
{
    void *to = cody_buffer_extend(buffer, size);

    if (size)
        memcpy(to, data, size);
}

void cody_buffer_printf(struct cody_buffer *buffer, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = vformat(format, args);
    va_end(args);
    cody_buffer_add(buffer, text, strlen(text));
    free(text);
}

void cody_buffer_consume(struct cody_buffer *buffer, size_t size)
{
    if (!size)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
    buffer->data[buffer->size] = 0;
}

void cody_buffer_free(struct cody_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct cody_buffer){0};
}

void cody_buffer_wipe(struct cody_buffer *buffer)
{
    if (buffer->data) {
        memset(buffer->data, 0, buffer->capacity);
        __asm__ volatile("" : : "r"(buffer->data) : "memory"); /* although it is freed next */
    }
    cody_buffer_free(buffer);
}
