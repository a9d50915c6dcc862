/* What the groups of tests share: one context and one queue, on the loader's first platform. */
#ifndef CODY_TESTS_OPENCL_API_API_H
#define CODY_TESTS_OPENCL_API_API_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "tests/unit.h"

#define OK(call) assert_int_equal(call, CL_SUCCESS)
#define FAILS(call, code) assert_int_equal(call, code)
/* For a call that creates, and has `&status` as its last argument. */
#define REFUSES(call, code) (assert_null(call), assert_int_equal(status, code))
#define NO_EVENTS 0, NULL, NULL
/* The answer of a clGet...Info function. */
#define INFO(type, function, ...)                                                                  \
    ({                                                                                             \
        type answer[1];                                                                            \
        size_t answered;                                                                           \
                                                                                                   \
        OK(function(__VA_ARGS__, sizeof(answer), answer, &answered));                              \
        assert_int_equal(answered, sizeof(answer));                                                \
        answer[0];                                                                                 \
    })

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern cl_int status;
extern atomic_uint notices; /* calls of the context's callback */

/* Skips a test of what the specification leaves open, so that the rest serves any platform. */
void only_on_cody(void);
cl_command_queue new_queue(cl_command_queue_properties properties);
/* `data` may be NULL. */
cl_mem new_buffer(size_t size, const void *data);
cl_mem new_sub_buffer(cl_mem parent, size_t origin, size_t size);
cl_int read_int(cl_mem mem, size_t index);
cl_event new_user_event(void);
cl_int status_of(cl_event event);
/* An event's callback, which stores its status in an atomic_int. */
void note_status(cl_event event, cl_int reached, void *place);
/* Waits, with no call of OpenCL, until that holds `expected`. */
void await(atomic_int *place, cl_int expected);

/* Of kernels.c's source. */
cl_program new_program(void);
/* y[i] += amount. */
cl_kernel new_add(cl_program program, cl_mem y, cl_int amount);

int test_objects(void);
int test_transfers(void);
int test_events(void);
int test_unsupported(void);
int test_programs(void);
int test_kernels(void);
int test_failures(void);

#endif
