#include "opencl/report.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "opencl/lock.h"

static const char *const features[] = {
    [ICD_IMAGES] = "OpenCL images are not supported: use buffers",
    [ICD_SAMPLERS] = "OpenCL samplers are not supported: use buffers",
    [ICD_OPAQUE_PARAMETERS] = "a kernel that takes an image or a sampler is not supported",
    [ICD_RAGGED_REQUIRED_GROUPS] =
        "non-uniform groups are not supported in a kernel with reqd_work_group_size",
    [ICD_SVM] = "shared virtual memory is not supported: use buffers",
    [ICD_PIPES] = "OpenCL pipes are not supported: use buffers",
    [ICD_SPIRV] = "SPIR-V programs are not supported: give their OpenCL C source",
    [ICD_NATIVE_KERNELS] = "native kernels are not supported",
    [ICD_BUILT_IN_KERNELS] = "built-in kernels are not supported",
    [ICD_SUB_DEVICES] = "sub-devices are not supported",
    [ICD_SHARING] = "sharing with OpenGL, EGL or Direct3D is not supported",
    [ICD_DEVICE_QUEUES] = "queues on the device are not supported",
    [ICD_LINKING] = "libraries and links of several objects are not supported: build one program",
    [ICD_HEADER_PATHS] = "an embedded header whose name has .. or starts with / is not supported",
    [ICD_FOREIGN_BINARIES] =
        "a program binary that is not cody's is not supported: give the source",
    [ICD_LATER_VERSIONS] = "the functions of OpenCL 2.0 and later are not supported: use 1.2's",
};

static char latest[sizeof(((struct cody_failure *)0)->text)];
static uint64_t reports;

cl_int icd_unsupported(enum icd_feature feature, cl_int status)
{
    static atomic_bool told[ICD_COUNT(features)];

    if (!atomic_exchange(&told[feature], true))
        fprintf(stderr, "cody: %s\n", features[feature]);
    return status;
}

void icd_report(cl_context context, const char *line)
{
    if (strcmp(line, latest) != 0)
        fprintf(stderr, "cody: %s\n", line);
    snprintf(latest, sizeof(latest), "%s", line);
    reports++;
    icd_report_also(context);
}

static void call_notify(const struct icd_callback *callback)
{
    ((icd_context_notify)callback->function)(callback->text, NULL, 0, callback->user);
}

void icd_report_also(cl_context context)
{
    if (!context || !context->notify || context->notified == reports)
        return;
    struct icd_callback *callback =
        icd_callback_new(call_notify, (void (*)(void))context->notify, context->user, latest);

    context->notified = reports;
    if (callback)
        icd_callback_post(callback, context);
}
