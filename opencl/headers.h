/* clCompileProgram's embedded headers, as files in a temporary folder for the library's -I. */
#ifndef CODY_OPENCL_HEADERS_H
#define CODY_OPENCL_HEADERS_H

#include <limits.h>

#include "opencl/types.h"

struct icd_headers {
    char folder[PATH_MAX]; /* empty while there is none */
};

/* Whether or not it succeeds, icd_headers_remove follows. */
cl_int icd_headers_write(struct icd_headers *headers, cl_uint count, const cl_program *programs,
                         const char **names);
void icd_headers_remove(const struct icd_headers *headers);

#endif
