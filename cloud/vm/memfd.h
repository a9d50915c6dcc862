/* Files in memory, which is all that QEMU is ever given to write to. */
#ifndef CODY_CLOUD_VM_MEMFD_H
#define CODY_CLOUD_VM_MEMFD_H

#include "base/error.h"
#include "proto/core/types.h"

/* Returns a descriptor, or -1. The file has `size` bytes: those of `data`, or zeros if NULL. */
int cody_memfd_make(const char *name, const void *data, size_t size, struct cody_error *error);
/* Forbids any change for good, whoever holds the file. Fails while it is mapped for writing. */
bool cody_memfd_seal(int fd);
/* Closes `*fd` unless it is -1, which it then is. */
void cody_fd_close(int *fd);

#endif
