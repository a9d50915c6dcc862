#include "workload/files/beside.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

char *cody_path_beside(const char *owner, const char *name, const char *what, const char *kind,
                       struct cody_error *error)
{
    char *copy = cody_format("%s", owner);
    char *folder = realpath(dirname(copy), NULL);
    char *inside = cody_format("%s/", folder && folder[1] ? folder : "");
    char *joined = cody_format("%s%s", inside, name);
    char *real = realpath(joined, NULL), *found = NULL;
    struct stat status;

    if (!folder || name[0] == '/' || (real && strncmp(real, inside, strlen(inside)) != 0))
        cody_error_set(error, "%s %s lies outside the %s's folder", what, name, kind);
    else if (!real || stat(real, &status))
        cody_error_set(error, "cannot read %s %s: %s; keep it beside the %s", what, name,
                       strerror(errno), kind);
    else if (!S_ISREG(status.st_mode))
        cody_error_set(error, "%s %s is not a file", what, name);
    else
        found = cody_format("%s", real);
    free(copy);
    free(folder);
    free(inside);
    free(joined);
    free(real);
    return found;
}
