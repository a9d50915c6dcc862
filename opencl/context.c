/* Contexts, which only group objects: all of them share the library's. */
#include <string.h>

#include "opencl/device.h"
#include "opencl/info.h"
#include "opencl/library.h"
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/report.h"

static cl_int check_property(cl_context_properties name, cl_context_properties value)
{
    switch (name) {
    case CL_CONTEXT_PLATFORM:
        return value == (cl_context_properties)&icd_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
    case CL_CONTEXT_INTEROP_USER_SYNC:
        return value == CL_TRUE || value == CL_FALSE ? CL_SUCCESS : CL_INVALID_PROPERTY;
    case CL_GL_CONTEXT_KHR:
    case CL_EGL_DISPLAY_KHR:
    case CL_GLX_DISPLAY_KHR:
        return icd_unsupported(ICD_SHARING, CL_INVALID_PROPERTY);
    default:
        return CL_INVALID_PROPERTY;
    }
}

static cl_int take_properties(cl_context context, const cl_context_properties *properties)
{
    size_t count = 0;

    for (; properties[count]; count += 2) {
        cl_int status = check_property(properties[count], properties[count + 1]);

        if (status)
            return status;
        for (size_t earlier = 0; earlier < count; earlier += 2)
            if (properties[earlier] == properties[count])
                return CL_INVALID_PROPERTY;
    }
    context->property_count = count + 1;
    memcpy(context->properties, properties, context->property_count * sizeof(*properties));
    return CL_SUCCESS;
}

static cl_context create(const cl_context_properties *properties, icd_context_notify notify,
                         void *user, cl_int *errcode_ret)
{
    if (user && !notify)
        return icd_created(NULL, CL_INVALID_VALUE, errcode_ret);
    cl_context context = icd_object_new(sizeof(*context), ICD_CONTEXT, NULL, NULL);

    if (!context)
        return icd_created(NULL, CL_OUT_OF_HOST_MEMORY, errcode_ret);
    context->notify = notify;
    context->user = user;
    return icd_created(context, properties ? take_properties(context, properties) : CL_SUCCESS,
                       errcode_ret);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices, icd_context_notify notify, void *user_data,
                           cl_int *errcode_ret)
{
    ICD_LOCKED;
    cl_int status = devices ? icd_devices_check(num_devices, devices) : CL_INVALID_VALUE;

    if (!status && !icd_library())
        status = CL_DEVICE_NOT_AVAILABLE;
    return status ? icd_created(NULL, status, errcode_ret)
                  : create(properties, notify, user_data, errcode_ret);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   icd_context_notify notify, void *user_data, cl_int *errcode_ret)
{
    ICD_LOCKED;
    cl_int status = icd_device_find(type);

    return status ? icd_created(NULL, status, errcode_ret)
                  : create(properties, notify, user_data, errcode_ret);
}

cl_int clRetainContext(cl_context context)
{
    ICD_LOCKED;

    return icd_retain(context, ICD_CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
    ICD_LOCKED;

    return icd_release(context, ICD_CONTEXT);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value,
                        size_t *size_ret)
{
    ICD_LOCKED;
    const struct icd_query query = {size, value, size_ret};

    if (!icd_is(context, ICD_CONTEXT))
        return CL_INVALID_CONTEXT;
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return ICD_ANSWER(query, cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES:
        return ICD_ANSWER(query, cl_uint, 1);
    case CL_CONTEXT_DEVICES:
        return icd_answer_pointer(query, &icd_device);
    case CL_CONTEXT_PROPERTIES:
        return icd_answer(query, context->properties,
                          context->property_count * sizeof(*context->properties));
    default:
        return CL_INVALID_VALUE;
    }
}
