/* What OpenCL's handles point to. The driver's lock guards every field. */
#ifndef CODY_OPENCL_TYPES_H
#define CODY_OPENCL_TYPES_H

/* The driver is OpenCL 1.2, but the loader's table has every version's functions. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>
#include <sys/queue.h>

#include "cody.h"

#define ICD_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ICD_NS_PER_SECOND 1000000000u
#define ICD_QUEUE_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

/* The loader finds this at the start of every handle. */
extern const cl_icd_dispatch icd_dispatch;

struct _cl_platform_id {
    const cl_icd_dispatch *dispatch;
};

struct _cl_device_id {
    const cl_icd_dispatch *dispatch;
};

extern struct _cl_platform_id icd_platform;
extern struct _cl_device_id icd_device;

enum icd_kind {
    ICD_CONTEXT,
    ICD_QUEUE,
    ICD_MEM,
    ICD_PROGRAM,
    ICD_KERNEL,
    ICD_EVENT,
};

struct icd_object {
    const cl_icd_dispatch *dispatch;
    enum icd_kind kind;
    cl_uint references; /* the program's */
    size_t holds;       /* the driver's: by other objects, commands and callbacks */
    cl_context context; /* held; NULL in a context */
    void (*fini)(void *object);
};

/* One call of a function of the program's. */
struct icd_callback {
    STAILQ_ENTRY(icd_callback) link;
    void (*call)(const struct icd_callback *callback); /* which knows the function's type */
    void (*function)(void);
    void *object, *user;
    cl_int status;
    char text[];
};
STAILQ_HEAD(icd_callbacks, icd_callback);

typedef void(CL_CALLBACK *icd_context_notify)(const char *, const void *, size_t, void *);

struct _cl_context {
    struct icd_object object;
    cl_context_properties properties[5]; /* the two that exist, and the end */
    size_t property_count;
    icd_context_notify notify;
    void *user;
    uint64_t notified; /* the number of the latest failure that it was told of */
};

struct _cl_command_queue {
    struct icd_object object;
    cl_command_queue_properties properties;
    uint64_t enqueued, submitted, flushed; /* counts of its commands */
    cl_int failure; /* of one of them, until a blocking call has returned it */
};

struct _cl_event {
    struct icd_object object;
    STAILQ_ENTRY(_cl_event) link; /* in the batch */
    cl_command_queue queue;       /* held; NULL in a user event */
    uint64_t number;              /* of commands before it in that queue */
    cl_command_type type;
    cl_int status;
    bool is_job; /* of the GPU's, unlike a marker or a transfer by the CPU */
    cl_ulong queued, submitted, started, ended;
    struct icd_callbacks callbacks;
};

/* A mapped region. `copy` is empty in a buffer that uses the program's own memory. */
struct icd_mapping {
    LIST_ENTRY(icd_mapping) link;
    void *pointer;
    size_t offset, size;
    bool writable;
    _Alignas(CODY_MEM_ALIGNMENT) char copy[];
};

struct _cl_mem {
    struct icd_object object;
    cl_mem parent;            /* held; NULL unless this is a sub-buffer */
    struct cody_mem *storage; /* a sub-buffer's is its parent's */
    size_t origin, size;
    cl_mem_flags flags;
    char *host; /* with CL_MEM_USE_HOST_PTR */
    LIST_HEAD(, icd_mapping) mappings;
    struct icd_callbacks destructors;
};

struct _cl_program {
    struct icd_object object;
    char *source;        /* NULL unless it was created with source */
    char *options, *log; /* of the latest build */
    unsigned char *binary;
    size_t binary_size;
    cl_build_status status;
    struct cody_program *executable; /* once it is built or linked */
    size_t kernels;                  /* that exist */
};

struct icd_argument {
    bool set;
    cl_mem mem; /* not held, as the specification has it */
    size_t size;
    void *value;
};

struct _cl_kernel {
    struct icd_object object;
    cl_program program; /* held */
    size_t index;
    const struct cody_kernel_info *info;
    struct icd_argument arguments[];
};

#endif
