/* Usage: opencl-api GROUP */
#include <string.h>
#include <unistd.h>

#include "tests/opencl/api/api.h"

#define PATIENCE_MS 10000

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_int status;
atomic_uint notices;

void only_on_cody(void)
{
    char name[256];

    OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL));
    if (strcmp(name, "cody") != 0)
        skip();
}

cl_command_queue new_queue(cl_command_queue_properties properties)
{
    cl_command_queue made = clCreateCommandQueue(context, device, properties, NULL);

    assert_non_null(made);
    return made;
}

cl_mem new_buffer(size_t size, const void *data)
{
    cl_mem mem = clCreateBuffer(context, data ? CL_MEM_COPY_HOST_PTR : 0, size, (void *)data, NULL);

    assert_non_null(mem);
    return mem;
}

cl_mem new_sub_buffer(cl_mem parent, size_t origin, size_t size)
{
    return clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                             &(cl_buffer_region){origin, size}, &status);
}

cl_int read_int(cl_mem mem, size_t index)
{
    cl_int value;

    OK(clEnqueueReadBuffer(queue, mem, CL_TRUE, index * sizeof(value), sizeof(value), &value,
                           NO_EVENTS));
    return value;
}

cl_event new_user_event(void)
{
    cl_event event = clCreateUserEvent(context, &status);

    OK(status);
    return event;
}

cl_int status_of(cl_event event)
{
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

void note_status(cl_event event, cl_int reached, void *place)
{
    (void)event;
    *(atomic_int *)place = reached;
}

void await(atomic_int *place, cl_int expected)
{
    for (int ms = 0; *place != expected && ms < PATIENCE_MS; ms++)
        usleep(1000);
    assert_int_equal(*place, expected);
}

static void count_notice(const char *line, const void *info, size_t size, void *user)
{
    (void)info, (void)size, (void)user;
    notices += *line != 0;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } groups[] = {
        {"objects", test_objects},         {"transfers", test_transfers}, {"events", test_events},
        {"unsupported", test_unsupported}, {"programs", test_programs},   {"kernels", test_kernels},
        {"failures", test_failures},
    };

    if (argc != 2 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    context = clCreateContext(NULL, 1, &device, count_notice, NULL, NULL);
    queue = new_queue(0);
    for (size_t i = 0; i < sizeof(groups) / sizeof(*groups); i++)
        if (!strcmp(argv[1], groups[i].name))
            return groups[i].run() != 0;
    return 2;
}
