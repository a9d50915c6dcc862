#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unwind.h"

#define WEAK __attribute__((weak))

WEAK void cody_undo_add(struct cody_undo *step, void (*run)(void *what), void *what)
{
    (void)step, (void)run, (void)what;
}

WEAK void cody_undo_drop(struct cody_undo *step)
{
    (void)step;
}

WEAK void cody_unwind_reserve(void)
{
}

WEAK void cody_unwind_track(uintptr_t old, void *block)
{
    (void)old, (void)block;
}

WEAK void cody_unwind(void)
{
}

WEAK void cody_exit_without_memory(void)
{
    fputs("cody: out of memory\n", stderr);
    exit(1);
}

void cody_out_of_memory(void)
{
    cody_unwind();
    cody_exit_without_memory();
}

static void *checked(uintptr_t old, void *block)
{
    if (!block)
        cody_out_of_memory();
    cody_unwind_track(old, block);
    return block;
}

void *cody_alloc(size_t count, size_t size)
{
    cody_unwind_reserve();
    return checked(0, calloc(count ? count : 1, size ? size : 1));
}

void *cody_resize(void *old, size_t count, size_t size)
{
    volatile uintptr_t address = (uintptr_t)old; /* or GCC sees a use after realloc */

    cody_unwind_reserve();
    void *block = reallocarray(old, count ? count : 1, size ? size : 1);

    return checked(address, block);
}

__attribute__((format(printf, 1, 0))) static char *vformat(const char *format, va_list args)
{
    char *text;

    cody_unwind_reserve();
    return checked(0, vasprintf(&text, format, args) < 0 ? NULL : text);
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
        cody_out_of_memory();
    if (!buffer->data || old + size >= buffer->capacity) {
        size_t capacity = old + size + old / 2 + 64;

        buffer->data = cody_resize(buffer->data, capacity, 1);
        buffer->capacity = capacity;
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

void cody_wipe(void *data, size_t size)
{
    memset(data, 0, size);
    __asm__ volatile("" : : "r"(data) : "memory");
}

void cody_buffer_wipe(struct cody_buffer *buffer)
{
    if (buffer->data)
        cody_wipe(buffer->data, buffer->capacity);
    cody_buffer_free(buffer);
}
