/* What the tree's code expects of libc and OP-TEE's lacks. The build includes it in every file. */
#ifndef CODY_CLIENT_TEE_TA_LIBC_H
#define CODY_CLIENT_TEE_TA_LIBC_H

#include <stdarg.h>
#include <stddef.h>

typedef long off_t; /* for declarations in zlib.h */

_Noreturn void exit(int status);
void *reallocarray(void *old, size_t count, size_t size);
int vasprintf(char **text, const char *format, va_list args) __attribute__((format(printf, 2, 0)));
size_t strcspn(const char *text, const char *stops);
size_t strspn(const char *text, const char *allowed);

#endif
