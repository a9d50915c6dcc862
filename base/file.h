/* Whole files: read within a limit, and written so that they appear complete or not at all. */
#ifndef CODY_BASE_FILE_H
#define CODY_BASE_FILE_H

#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"

/* How the name of a file starts while cody_file_write is writing it. */
#define CODY_UNFINISHED_FILE ".cody-"

/* For base/output.c: if set, it is told of each regular file to be read, and may refuse it. */
extern bool (*cody_file_read_hook)(const char *path, const struct stat *status,
                                   struct cody_error *error);

/* Returns a descriptor to read from, or -1. */
int cody_file_open(const char *path, struct cody_error *error);
/* An undo step (base/unwind.h) for the descriptor that `fd` points to, unless that is -1. */
void cody_file_undo_open(void *fd);
/* Reads up to `size` bytes from the start of a regular file. Anything else has none. */
size_t cody_file_peek(const char *path, void *data, size_t size);
bool cody_is_folder(const char *path);
/* Fills an empty buffer, which stays empty on failure. Pipes work too. */
bool cody_file_read(const char *path, size_t limit, struct cody_buffer *contents,
                    struct cody_error *error);
/*
 * `mode` is 0666 or, for keys, weights and plain outputs, 0600; the umask applies. A path that the
 * user chose is claimed first (base/output.h).
 */
bool cody_file_write(const char *path, const void *data, size_t size, mode_t mode,
                     struct cody_error *error);
/* Makes a folder and its missing parents. */
bool cody_folder_make(const char *path, mode_t mode, struct cody_error *error);
/* Removes a folder and all in it, following no link. */
void cody_folder_remove(const char *path);

#endif
