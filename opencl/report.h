/* The driver's lines on standard error, for programs that say little of an error code. */
#ifndef CODY_OPENCL_REPORT_H
#define CODY_OPENCL_REPORT_H

#include "opencl/types.h"

enum icd_feature {
    ICD_IMAGES,
    ICD_SAMPLERS,
    ICD_OPAQUE_PARAMETERS,
    ICD_RAGGED_REQUIRED_GROUPS,
    ICD_SVM,
    ICD_PIPES,
    ICD_SPIRV,
    ICD_NATIVE_KERNELS,
    ICD_BUILT_IN_KERNELS,
    ICD_SUB_DEVICES,
    ICD_SHARING,
    ICD_DEVICE_QUEUES,
    ICD_LINKING,
    ICD_HEADER_PATHS,
    ICD_FOREIGN_BINARIES,
    ICD_LATER_VERSIONS,
};

/* Says so the first time, and returns `status`. It needs no lock. */
cl_int icd_unsupported(enum icd_feature feature, cl_int status);
/* Prints the line unless it was the last one too, and tells the context, which may be NULL. */
void icd_report(cl_context context, const char *line);
/* Tells another context of the latest report, once. */
void icd_report_also(cl_context context);

#endif
