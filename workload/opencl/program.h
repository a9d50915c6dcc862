/* An OpenCL program: the text that travels, and what a cloud's compiler has said of it. */
#ifndef CODY_WORKLOAD_OPENCL_PROGRAM_H
#define CODY_WORKLOAD_OPENCL_PROGRAM_H

#include "cody.h"
#include "workload/workload.h"

#define CODY_CL_CONST 1u /* CL_KERNEL_ARG_TYPE_CONST, among a parameter's qualifiers */

/* Empty when zeroed. */
struct cody_cl_program {
    struct cody_program_info info;    /* its source and options first, and the rest once answered */
    uint32_t options;                 /* the same, as a plan has them */
    uint8_t digest[CODY_DIGEST_SIZE]; /* of its request, once that has been made */
    struct cody_buffer text, option_text, answer;
};

/* Turns -D and -U into lines, puts in the files that the source includes, and checks the rest. */
bool cody_cl_program_prepare(struct cody_cl_program *program, const char *source,
                             const char *options, struct cody_error *error);
/* Fills an empty workload with the plan that asks a cloud to compile it. */
bool cody_cl_program_request(struct cody_cl_program *program, struct cody_workload *request,
                             struct cody_error *error);
/* Checks and copies the answer (proto/core/compiled.h). After a failure it can take another. */
bool cody_cl_program_answer(struct cody_cl_program *program, const void *answer, size_t size,
                            struct cody_error *error);
void cody_cl_program_free(struct cody_cl_program *program);

#endif
