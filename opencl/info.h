/* Answers the clGet...Info functions, which all end in the same three parameters. */
#ifndef CODY_OPENCL_INFO_H
#define CODY_OPENCL_INFO_H

#include "opencl/types.h"

struct icd_query {
    size_t size;
    void *value;
    size_t *size_out;
};

#define ICD_ANSWER(query, type, value) icd_answer(query, &(type){value}, sizeof(type))

cl_int icd_answer(struct icd_query query, const void *data, size_t size);
/* NULL is the empty text. */
cl_int icd_answer_text(struct icd_query query, const char *text);
cl_int icd_answer_pointer(struct icd_query query, const void *pointer);

#endif
