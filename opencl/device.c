#include "opencl/device.h"

#include <stdio.h>

#include "opencl/info.h"
#include "opencl/library.h"
#include "opencl/lock.h"

#define ARM_VENDOR_ID 0x13b5
#define GLOBAL_MEMORY (512u << 20)
#define CONSTANT_MEMORY (64u << 10)
#define FP_CONFIG (CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN)
#define EXTENSIONS                                                                                 \
    "cl_arm_non_uniform_work_group_size "                                                          \
    "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_global_int32_base_atomics "                  \
    "cl_khr_global_int32_extended_atomics cl_khr_icd cl_khr_local_int32_base_atomics "             \
    "cl_khr_local_int32_extended_atomics"

/* clang-format off */
#define FACT(name, type, ...) {CL_DEVICE_##name, &(const type){__VA_ARGS__}, sizeof(type)}
#define TEXT(name, text) {CL_DEVICE_##name, text, sizeof(text)}
/* clang-format on */
/* A thread of a Bifrost or a Valhall computes on 32 bits at a time. */
#define WIDTH(type, lanes)                                                                         \
    FACT(PREFERRED_VECTOR_WIDTH_##type, cl_uint, lanes),                                           \
        FACT(NATIVE_VECTOR_WIDTH_##type, cl_uint, lanes)

struct _cl_device_id icd_device = {&icd_dispatch};

static const size_t item_sizes[] = {CODY_LAUNCH_MAX_GROUP, CODY_LAUNCH_MAX_GROUP,
                                    CODY_LAUNCH_MAX_GROUP};

/* The answers that are the same on every GPU. */
static const struct fact {
    cl_device_info name;
    const void *value;
    size_t size;
} facts[] = {
    FACT(TYPE, cl_device_type, CL_DEVICE_TYPE_GPU),
    TEXT(VENDOR, "ARM"), /* as Arm's own driver spells it, by which libraries pick their tuning */
    FACT(VENDOR_ID, cl_uint, ARM_VENDOR_ID),
    TEXT(PROFILE, "FULL_PROFILE"),
    TEXT(VERSION, "OpenCL 1.2 cody"),
    TEXT(OPENCL_C_VERSION, "OpenCL C 1.2 cody"),
    TEXT(EXTENSIONS, EXTENSIONS),
    TEXT(BUILT_IN_KERNELS, ""),
    FACT(AVAILABLE, cl_bool, CL_TRUE),
    FACT(COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    FACT(LINKER_AVAILABLE, cl_bool, CL_TRUE),
    FACT(EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    FACT(QUEUE_PROPERTIES, cl_command_queue_properties, ICD_QUEUE_PROPERTIES),
    FACT(PROFILING_TIMER_RESOLUTION, size_t, 1),
    FACT(MAX_CLOCK_FREQUENCY, cl_uint, 0), /* no register tells it */
    FACT(PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),
    FACT(PRINTF_BUFFER_SIZE, size_t, 0),

    FACT(MAX_WORK_ITEM_DIMENSIONS, cl_uint, ICD_COUNT(item_sizes)),
    {CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes, sizeof(item_sizes)},
    FACT(MAX_WORK_GROUP_SIZE, size_t, CODY_LAUNCH_MAX_GROUP),
    FACT(MAX_PARAMETER_SIZE, size_t, CODY_LAUNCH_MAX_VALUES),
    FACT(MAX_CONSTANT_ARGS, cl_uint, CODY_LAUNCH_MAX_POINTERS),

    WIDTH(CHAR, 4),
    WIDTH(SHORT, 2),
    WIDTH(INT, 1),
    WIDTH(LONG, 1),
    WIDTH(HALF, 2),
    WIDTH(FLOAT, 1),
    WIDTH(DOUBLE, 0),
    FACT(HALF_FP_CONFIG, cl_device_fp_config, FP_CONFIG),
    FACT(SINGLE_FP_CONFIG, cl_device_fp_config, FP_CONFIG),
    FACT(DOUBLE_FP_CONFIG, cl_device_fp_config, 0),

    FACT(ADDRESS_BITS, cl_uint, 64),
    FACT(ENDIAN_LITTLE, cl_bool, CL_TRUE),
    FACT(GLOBAL_MEM_SIZE, cl_ulong, GLOBAL_MEMORY),
    FACT(MAX_MEM_ALLOC_SIZE, cl_ulong, CODY_MEM_MAX_SIZE),
    FACT(MAX_CONSTANT_BUFFER_SIZE, cl_ulong, CONSTANT_MEMORY),
    FACT(MEM_BASE_ADDR_ALIGN, cl_uint, 8 * CODY_MEM_ALIGNMENT),
    FACT(MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, CODY_MEM_ALIGNMENT),
    FACT(GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_NONE), /* cody.h tells of none */
    FACT(GLOBAL_MEM_CACHE_SIZE, cl_ulong, 0),
    FACT(GLOBAL_MEM_CACHELINE_SIZE, cl_uint, 64),
    FACT(LOCAL_MEM_TYPE, cl_device_local_mem_type, CL_GLOBAL),
    FACT(LOCAL_MEM_SIZE, cl_ulong, CODY_LAUNCH_MAX_LOCAL),
    FACT(ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
    FACT(HOST_UNIFIED_MEMORY, cl_bool, CL_FALSE), /* since a map is a copy */

    FACT(IMAGE_SUPPORT, cl_bool, CL_FALSE),
    FACT(MAX_READ_IMAGE_ARGS, cl_uint, 0),
    FACT(MAX_WRITE_IMAGE_ARGS, cl_uint, 0),
    FACT(MAX_SAMPLERS, cl_uint, 0),
    FACT(IMAGE2D_MAX_WIDTH, size_t, 0),
    FACT(IMAGE2D_MAX_HEIGHT, size_t, 0),
    FACT(IMAGE3D_MAX_WIDTH, size_t, 0),
    FACT(IMAGE3D_MAX_HEIGHT, size_t, 0),
    FACT(IMAGE3D_MAX_DEPTH, size_t, 0),
    FACT(IMAGE_MAX_BUFFER_SIZE, size_t, 0),
    FACT(IMAGE_MAX_ARRAY_SIZE, size_t, 0),

    FACT(REFERENCE_COUNT, cl_uint, 1),
    FACT(PARTITION_MAX_SUB_DEVICES, cl_uint, 0),
    FACT(PARTITION_PROPERTIES, cl_device_partition_property, 0),
    FACT(PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
    FACT(PARTITION_TYPE, cl_device_partition_property, 0),
};

cl_int icd_device_find(cl_device_type type)
{
    const cl_device_type ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    const cl_device_type known =
        ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;

    if (!(type & known))
        return CL_INVALID_DEVICE_TYPE;
    return type & ours && icd_library() ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int icd_devices_check(cl_uint count, const cl_device_id *devices)
{
    if (!count != !devices)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; devices && i < count; i++)
        if (devices[i] != &icd_device)
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    ICD_LOCKED;

    if (platform && platform != &icd_platform)
        return CL_INVALID_PLATFORM;
    if (devices ? !num_entries : !num_devices)
        return CL_INVALID_VALUE;
    cl_int status = icd_device_find(type);

    if (devices && !status)
        *devices = &icd_device;
    if (num_devices)
        *num_devices = !status;
    return status;
}

static cl_int describe_gpu(cl_device_info name, struct icd_query query)
{
    ICD_LOCKED;
    const struct cody_context *library = icd_library();
    char version[64];

    if (!library)
        return CL_INVALID_DEVICE;
    const struct cody_context_info *info = cody_context_info(library);

    if (name == CL_DEVICE_NAME)
        return icd_answer_text(query, info->model);
    if (name == CL_DEVICE_MAX_COMPUTE_UNITS)
        return ICD_ANSWER(query, cl_uint, info->cores);
    snprintf(version, sizeof(version), "%s%s", cody_version(), info->simulated ? " simulated" : "");
    return icd_answer_text(query, version);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *size_ret)
{
    const struct icd_query query = {size, value, size_ret};

    if (device != &icd_device)
        return CL_INVALID_DEVICE;
    for (size_t i = 0; i < ICD_COUNT(facts); i++)
        if (facts[i].name == name)
            return icd_answer(query, facts[i].value, facts[i].size);
    switch (name) {
    case CL_DEVICE_PLATFORM:
        return icd_answer_pointer(query, &icd_platform);
    case CL_DEVICE_PARENT_DEVICE:
        return icd_answer_pointer(query, NULL);
    case CL_DEVICE_NAME:
    case CL_DEVICE_MAX_COMPUTE_UNITS:
    case CL_DRIVER_VERSION:
        return describe_gpu(name, query);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clRetainDevice(cl_device_id device)
{
    return icd_devices_check(1, &device);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return icd_devices_check(1, &device);
}
