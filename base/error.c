#include "base/error.h"

#include <stdio.h>

void cody_error_vset(struct cody_error *error, const char *format, va_list args)
{
    struct cody_error made; /* an argument may be the old text */

    vsnprintf(made.text, sizeof(made.text), format, args);
    for (char *at = made.text; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            *at = '?';
    *error = made;
}

void cody_error_set(struct cody_error *error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    cody_error_vset(error, format, args);
    va_end(args);
}

void cody_error_prefix(struct cody_error *error, const char *format, ...)
{
    struct cody_error context;
    va_list args;

    va_start(args, format);
    cody_error_vset(&context, format, args);
    va_end(args);
    cody_error_set(error, "%s: %s", context.text, error->text);
}
