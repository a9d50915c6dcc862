/* Whole files: read within a limit, and written so that they appear complete or not at all. */
#ifndef CODY_BASE_FILE_H
#define CODY_BASE_FILE_H

#include <sys/types.h>

#include "base/error.h"
#include "base/memory.h"

/* Fills an empty buffer, which stays empty on failure. Pipes work too. */
bool cody_file_read(const char *path, size_t limit, struct cody_buffer *contents,
                    struct cody_error *error);
/* `mode` is 0666 or, for a secret, 0600; the umask applies. */
bool cody_file_write(const char *path, const void *data, size_t size, mode_t mode,
                     struct cody_error *error);
/* Makes a folder and its missing parents. */
bool cody_folder_make(const char *path, mode_t mode, struct cody_error *error);
/* Removes a folder and all in it, following no link. */
void cody_folder_remove(const char *path);

#endif
