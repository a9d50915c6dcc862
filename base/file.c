#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/unwind.h"

bool (*cody_file_read_hook)(const char *path, const struct stat *status, struct cody_error *error);

int cody_file_open(const char *path, struct cody_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0) {
        cody_error_set(error, "cannot read %s: %s", path, strerror(errno));
        cody_error_blame(error, CODY_CAUSE_FILE);
    } else if (cody_file_read_hook && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
               !cody_file_read_hook(path, &status, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

void cody_file_undo_open(void *fd)
{
    if (*(int *)fd >= 0)
        close(*(int *)fd);
}

size_t cody_file_peek(const char *path, void *data, size_t size)
{
    struct stat status;
    int fd =
        !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0)
        return 0;
    ssize_t got = read(fd, data, size);

    close(fd);
    return got > 0 ? (size_t)got : 0;
}

bool cody_is_folder(const char *path)
{
    struct stat status;

    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

/* Returns 0 or an errno value; EFBIG past the limit. */
static int read_all(int fd, size_t limit, struct cody_buffer *contents)
{
    struct stat status;
    size_t chunk = 1 << 16;

    if (!fstat(fd, &status) && S_ISREG(status.st_mode)) {
        if ((size_t)status.st_size > limit)
            return EFBIG;
        chunk = (size_t)status.st_size + 1;
    }
    for (;; chunk = 1 << 16) {
        /* Spare room comes first, so that finding the end of a large file does not double it. */
        if (contents->capacity > contents->size + 1)
            chunk = contents->capacity - contents->size - 1;
        ssize_t got = read(fd, cody_buffer_extend(contents, chunk), chunk);

        contents->size -= chunk - (got > 0 ? (size_t)got : 0);
        contents->data[contents->size] = 0;
        if (contents->size > limit)
            return EFBIG;
        if (got == 0 || (got < 0 && errno != EINTR))
            return got ? errno : 0;
    }
}

bool cody_file_read(const char *path, size_t limit, struct cody_buffer *contents,
                    struct cody_error *error)
{
    int fd = cody_file_open(path, error);

    if (fd < 0)
        return false;
    CODY_UNDO(opened, cody_file_undo_open, &fd);
    int cause = read_all(fd, limit, contents);

    close(fd);
    if (!cause)
        return true;
    cody_buffer_free(contents);
    if (cause == EFBIG)
        return cody_fail_as(error, CODY_CAUSE_FILE, "%s is larger than the limit of %zu bytes",
                            path, limit);
    return cody_fail_as(error, CODY_CAUSE_FILE, "cannot read %s: %s", path, strerror(cause));
}

/* A broken pipe or the limit on a file's size would otherwise end the process by a signal. */
static ssize_t write_without_signal(int fd, const void *data, size_t size)
{
    sigset_t raised, before;

    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);
    ssize_t put = write(fd, data, size);
    int cause = errno;

    if (put != (ssize_t)size)
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return put;
}

/* Writes, syncs and closes; returns 0 or an errno value. */
static int write_all(int fd, const uint8_t *data, size_t size)
{
    int cause = 0;

    while (size && !cause) {
        ssize_t put = write_without_signal(fd, data, size);

        if (put >= 0) {
            data += put;
            size -= (size_t)put;
        } else if (errno != EINTR) {
            cause = errno;
        }
    }
    if (!cause && fsync(fd) && errno != EINVAL)
        cause = errno;
    if (close(fd) && !cause)
        cause = errno;
    return cause;
}

/* Signals wait until the temporary file has been renamed or removed. */
static int replace(const char *path, const void *data, size_t size, mode_t mode)
{
    const char *slash = strrchr(path, '/');
    unsigned long long unique = 0;
    sigset_t all, before;

    if (getrandom(&unique, sizeof(unique), 0) < 0)
        return errno;
    char *temporary = cody_format("%.*s" CODY_UNFINISHED_FILE "%016llx",
                                  slash ? (int)(slash - path + 1) : 0, path, unique);

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    int cause = fd < 0 ? errno : write_all(fd, data, size);

    if (!cause && rename(temporary, path))
        cause = errno;
    if (cause && fd >= 0)
        unlink(temporary);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(temporary);
    return cause;
}

bool cody_file_write(const char *path, const void *data, size_t size, mode_t mode,
                     struct cody_error *error)
{
    struct stat status;
    int cause;

    if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
        /* A device or a pipe is written to, never replaced. */
        int fd = open(path, O_WRONLY | O_CLOEXEC);

        cause = fd < 0 ? errno : write_all(fd, data, size);
    } else {
        char target[PATH_MAX];

        cause = replace(realpath(path, target) ? target : path, data, size, mode);
    }
    return !cause ||
           cody_fail_as(error, CODY_CAUSE_FILE, "cannot write %s: %s", path, strerror(cause));
}

bool cody_folder_make(const char *path, mode_t mode, struct cody_error *error)
{
    char *partial = cody_format("%s/", path);
    int cause = 0;

    for (char *slash = partial + 1; !cause && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = 0;
        if (mkdir(partial, mode) && errno != EEXIST)
            cause = errno;
    }
    free(partial);
    if (cody_is_folder(path))
        return true;
    return cody_fail_as(error, CODY_CAUSE_FILE, "cannot make the folder %s: %s", path,
                        strerror(cause ? cause : ENOTDIR));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void cody_folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
