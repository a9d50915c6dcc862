/* The one platform, and how the loader finds it. */
#include <stdio.h>
#include <string.h>

#include "opencl/info.h"

struct _cl_platform_id icd_platform = {&icd_dispatch};

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                              cl_uint *num_platforms)
{
    if (platforms ? !num_entries : !num_platforms)
        return CL_INVALID_VALUE;
    if (platforms)
        *platforms = &icd_platform;
    if (num_platforms)
        *num_platforms = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                         size_t *size_ret)
{
    const struct icd_query query = {size, value, size_ret};
    char version[64];

    if (platform && platform != &icd_platform)
        return CL_INVALID_PLATFORM;
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return icd_answer_text(query, "FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        snprintf(version, sizeof(version), "OpenCL 1.2 cody %s", cody_version());
        return icd_answer_text(query, version);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
        return icd_answer_text(query, "cody");
    case CL_PLATFORM_EXTENSIONS:
        return icd_answer_text(query, "cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return icd_answer_text(query, "CODY");
    default:
        return CL_INVALID_VALUE;
    }
}

void *clGetExtensionFunctionAddress(const char *name)
{
    return name && !strcmp(name, "clIcdGetPlatformIDsKHR") ? (void *)clIcdGetPlatformIDsKHR : NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return platform == &icd_platform ? clGetExtensionFunctionAddress(name) : NULL;
}

/* The compiler is the cloud's, so there is none to unload. */
cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform == &icd_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}
