#include "opencl/info.h"

#include <string.h>

cl_int icd_answer(struct icd_query query, const void *data, size_t size)
{
    if (query.value && query.size < size)
        return CL_INVALID_VALUE;
    if (query.value && size)
        memcpy(query.value, data, size);
    if (query.size_out)
        *query.size_out = size;
    return CL_SUCCESS;
}

cl_int icd_answer_text(struct icd_query query, const char *text)
{
    return text ? icd_answer(query, text, strlen(text) + 1) : icd_answer(query, "", 1);
}

cl_int icd_answer_pointer(struct icd_query query, const void *pointer)
{
    return icd_answer(query, &pointer, sizeof(pointer));
}
