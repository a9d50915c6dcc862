#include "cli/files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

bool cli_files_add(struct cli_files *files, char *path, size_t limit, struct cody_error *error)
{
    size_t at = files->count++;

    files->paths = cody_resize(files->paths, files->count, sizeof(*files->paths));
    files->contents = cody_resize(files->contents, files->count, sizeof(*files->contents));
    files->paths[at] = path;
    files->contents[at] = (struct cody_buffer){0};
    return cody_file_read(path, limit, &files->contents[at], error);
}

bool cli_files_add_folder(struct cli_files *files, const char *path, const char *ending,
                          size_t limit, struct cody_error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, versionsort);
    size_t before = files->count;
    bool added = count >= 0 || cody_fail(error, "cannot read %s: %s", path, strerror(errno));

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name, *dot = strrchr(name, '.');

        if (added && *name != '.' && dot && !strcasecmp(dot, ending))
            added = cli_files_add(files, cody_format("%s/%s", path, name), limit, error);
        free(entries[i]);
    }
    free(entries);
    return added && (files->count > before ||
                     cody_fail(error, "the folder %s holds no %s file", path, ending));
}

void cli_files_free(struct cli_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->paths[i]);
        cody_buffer_free(&files->contents[i]);
    }
    free(files->paths);
    free(files->contents);
}

bool cli_is_folder(const char *path)
{
    struct stat found;

    return !stat(path, &found) && S_ISDIR(found.st_mode);
}
