/* clBuildProgram's options, parted into what stays on the device and what travels. */
#ifndef CODY_WORKLOAD_OPENCL_OPTIONS_H
#define CODY_WORKLOAD_OPENCL_OPTIONS_H

#include "base/error.h"
#include "base/memory.h"

/* What -cl-arm-non-uniform-work-group-size becomes. Mesa has no such option, and as a line it goes
 * wherever the source does: into a binary, the journal and the digest. */
#define CODY_CL_NON_UNIFORM_LINE "#define CODY_NON_UNIFORM_GROUPS 1\n"

/* Empty when zeroed, and freed after a failure too. */
struct cody_cl_options {
    struct cody_buffer macros;  /* -D and -U, as lines of source */
    struct cody_buffer folders; /* -I, each with its NUL */
    uint32_t bits;              /* of CODY_BUILD_OPTIONS */
};

bool cody_cl_options_parse(struct cody_cl_options *options, const char *text,
                           struct cody_error *error);
void cody_cl_options_free(struct cody_cl_options *options);
/* 0 if the word is not one of CODY_BUILD_OPTIONS. */
uint32_t cody_cl_option_bit(const char *word);
/* Adds the words of those bits. */
void cody_cl_options_print(uint32_t bits, struct cody_buffer *text);

#endif
