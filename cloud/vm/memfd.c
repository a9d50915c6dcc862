#include "cloud/vm/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int cody_memfd_make(const char *name, const void *data, size_t size, struct cody_error *error)
{
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

    /* It cannot shrink, or QEMU could make the daemon's accesses to the ring fault. */
    if (fd >= 0 && !ftruncate(fd, (off_t)size) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) &&
        (!data || pwrite(fd, data, size, 0) == (ssize_t)size))
        return fd;
    cody_error_set(error, "cannot allocate a VM's memory: %s", strerror(errno));
    cody_fd_close(&fd);
    return -1;
}

bool cody_memfd_seal(int fd)
{
    return !fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SEAL);
}

void cody_fd_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
