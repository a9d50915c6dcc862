/* The functions that would create what the device lacks. dispatch.c refuses the others. */
#include "opencl/lock.h"
#include "opencl/object.h"
#include "opencl/report.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *refuse(enum icd_feature feature, cl_int status, cl_int *errcode_ret)
{
    return icd_created(NULL, icd_unsupported(feature, status), errcode_ret);
}

/* This is how a program asks, so it gets an answer and no line. */
cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint num_entries, cl_image_format *formats,
                                  cl_uint *num_formats)
{
    ICD_LOCKED;

    if (!icd_is(context, ICD_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        (formats && !num_entries))
        return CL_INVALID_VALUE;
    if (num_formats)
        *num_formats = 0;
    return CL_SUCCESS;
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return refuse(ICD_SVM, CL_INVALID_OPERATION, NULL);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
    return refuse(ICD_IMAGES, CL_INVALID_OPERATION, errcode_ret);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t row_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    return refuse(ICD_IMAGES, CL_INVALID_OPERATION, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host_ptr, cl_int *errcode_ret)
{
    return refuse(ICD_IMAGES, CL_INVALID_OPERATION, errcode_ret);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
    return refuse(ICD_IMAGES, CL_INVALID_OPERATION, errcode_ret);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *region, size_t *row_pitch,
                        size_t *slice_pitch, cl_uint num_events, const cl_event *wait_list,
                        cl_event *event, cl_int *errcode_ret)
{
    return refuse(ICD_IMAGES, CL_INVALID_OPERATION, errcode_ret);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *errcode_ret)
{
    return refuse(ICD_SAMPLERS, CL_INVALID_OPERATION, errcode_ret);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *properties,
                                         cl_int *errcode_ret)
{
    return refuse(ICD_SAMPLERS, CL_INVALID_OPERATION, errcode_ret);
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                    cl_uint max_packets, const cl_pipe_properties *properties, cl_int *errcode_ret)
{
    return refuse(ICD_PIPES, CL_INVALID_OPERATION, errcode_ret);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *errcode_ret)
{
    return refuse(ICD_SPIRV, CL_INVALID_OPERATION, errcode_ret);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *devices, const char *names,
                                             cl_int *errcode_ret)
{
    return refuse(ICD_BUILT_IN_KERNELS, CL_INVALID_VALUE, errcode_ret);
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int *errcode_ret)
{
    return refuse(ICD_LATER_VERSIONS, CL_INVALID_OPERATION, errcode_ret);
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    return refuse(ICD_LATER_VERSIONS, CL_INVALID_OPERATION, errcode_ret);
}

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                            cl_int *errcode_ret)
{
    return refuse(ICD_SHARING, CL_INVALID_CONTEXT, errcode_ret);
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint level, cl_GLuint texture, cl_int *errcode_ret)
{
    return refuse(ICD_SHARING, CL_INVALID_CONTEXT, errcode_ret);
}

cl_event clCreateEventFromGLsyncKHR(cl_context context, cl_GLsync sync, cl_int *errcode_ret)
{
    return refuse(ICD_SHARING, CL_INVALID_CONTEXT, errcode_ret);
}

cl_mem clCreateFromEGLImageKHR(cl_context context, CLeglDisplayKHR display, CLeglImageKHR image,
                               cl_mem_flags flags, const cl_egl_image_properties_khr *properties,
                               cl_int *errcode_ret)
{
    return refuse(ICD_SHARING, CL_INVALID_OPERATION, errcode_ret);
}

cl_event clCreateEventFromEGLSyncKHR(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display,
                                     cl_int *errcode_ret)
{
    return refuse(ICD_SHARING, CL_INVALID_OPERATION, errcode_ret);
}
