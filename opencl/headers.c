#include "opencl/headers.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/object.h"
#include "opencl/report.h"

#define OPEN_FOLDERS 8

static cl_int check(cl_program program, const char *name)
{
    if (!icd_is(program, ICD_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!program->source)
        return CL_INVALID_OPERATION;
    if (!name || !*name)
        return CL_INVALID_VALUE;
    if (*name == '/' || !strncmp(name, "../", strlen("../")) || strstr(name, "/../"))
        return icd_unsupported(ICD_HEADER_PATHS, CL_INVALID_VALUE);
    return CL_SUCCESS;
}

static bool make_folder(struct icd_headers *headers)
{
    const char *temporary = secure_getenv("TMPDIR");

    snprintf(headers->folder, sizeof(headers->folder), "%s/cody-XXXXXX",
             temporary && *temporary ? temporary : P_tmpdir);
    if (mkdtemp(headers->folder))
        return true;
    headers->folder[0] = 0;
    return false;
}

static bool write_header(const char *folder, const char *name, const char *text)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof(path), "%s/%s", folder, name) >= (int)sizeof(path)) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "wxe");

    if (!file)
        return errno == EEXIST; /* of two with one name, the first counts */
    bool written = fputs(text, file) >= 0;

    return !fclose(file) && written;
}

cl_int icd_headers_write(struct icd_headers *headers, cl_uint count, const cl_program *programs,
                         const char **names)
{
    cl_int status = CL_SUCCESS;
    char line[256];

    headers->folder[0] = 0;
    for (cl_uint i = 0; !status && i < count; i++)
        status = check(programs[i], names[i]);
    if (status || !count)
        return status;
    bool written = make_folder(headers);

    for (cl_uint i = 0; written && i < count; i++)
        written = write_header(headers->folder, names[i], programs[i]->source);
    if (written)
        return CL_SUCCESS;
    snprintf(line, sizeof(line), "cannot write a program's headers in $TMPDIR: %s",
             strerror(errno));
    icd_report(programs[0]->object.context, line);
    return CL_OUT_OF_RESOURCES;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void icd_headers_remove(const struct icd_headers *headers)
{
    if (headers->folder[0])
        nftw(headers->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
