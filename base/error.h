/*
 * The error convention of hosted code: a function that can fail returns false (or NULL), having
 * put one line for the user, naming the cause and if possible the fix, in its last argument.
 */
#ifndef CODY_BASE_ERROR_H
#define CODY_BASE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

struct cody_error {
    char text[1024];
};

/* Control characters become '?', so that a name from a file or a peer stays on its line. */
void cody_error_vset(struct cody_error *error, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
void cody_error_set(struct cody_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Puts "context: " before the present text. */
void cody_error_prefix(struct cody_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For `return cody_fail(error, ...)`. Macros, so that the analyser sees the value. */
#define cody_fail(...) (cody_error_set(__VA_ARGS__), cody_false())
#define cody_fail_within(...) (cody_error_prefix(__VA_ARGS__), cody_false())

static inline bool cody_false(void)
{
    return false;
}

#endif
