/* A list of whole files, named one by one or by their folder. */
#ifndef CODY_CLI_FILES_H
#define CODY_CLI_FILES_H

#include "base/error.h"
#include "base/memory.h"

/* Empty when zeroed. */
struct cli_files {
    char **paths;
    struct cody_buffer *contents;
    size_t count;
};

bool cli_is_folder(const char *path);
/* Takes `path` over, to free it with the list. */
bool cli_files_add(struct cli_files *files, char *path, size_t limit, struct cody_error *error);
/* Adds the files that have an ending, in the order of their names. There has to be one. */
bool cli_files_add_folder(struct cli_files *files, const char *path, const char *ending,
                          size_t limit, struct cody_error *error);
void cli_files_free(struct cli_files *files);

#endif
