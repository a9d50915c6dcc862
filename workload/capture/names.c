/* The names, types and shapes of inputs and outputs, from the cases' files or the kernels. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "workload/capture/effects.h"
#include "workload/capture/stages.h"

#define MAX_STEM 64

static const struct {
    const char *name;
    enum cody_type type;
} types[] = {
    {"float", CODY_TYPE_FLOAT32}, {"half", CODY_TYPE_FLOAT16}, {"char", CODY_TYPE_INT8},
    {"uchar", CODY_TYPE_UINT8},   {"short", CODY_TYPE_INT16},  {"ushort", CODY_TYPE_UINT16},
    {"int", CODY_TYPE_INT32},     {"uint", CODY_TYPE_UINT32},  {"long", CODY_TYPE_INT64},
    {"ulong", CODY_TYPE_UINT64},
};

/* Of the elements of such as "float4*". Typedefs and structs are bytes. */
static enum cody_type type_of(const char *text)
{
    size_t length = strcspn(text, "0123456789* ");

    for (size_t i = 0; i < CODY_COUNT(types); i++)
        if (strlen(types[i].name) == length && !strncmp(text, types[i].name, length) &&
            !text[length + strspn(text + length, "0123456789* ")])
            return types[i].type;
    return CODY_TYPE_UINT8;
}

/* The parameter by which a launch takes that memory: for an output, its last writable one. */
static const struct cody_parameter_info *parameter_for(const struct cody_cl_launch *launch,
                                                       uint32_t mem, bool is_input)
{
    const struct cody_kernel_info *kernel = cody_cl_kernel_of(launch);

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        size_t at = is_input ? i : kernel->parameter_count - 1 - i;

        if (launch->arguments[at].mem == mem &&
            (is_input || capture_may_write(kernel->parameters[at])))
            return kernel->parameters[at];
    }
    return NULL;
}

/* The first to take an input, or the last to give an output, through any copies. May be NULL. */
static const struct cody_parameter_info *parameter_of(const struct cody_capture *capture,
                                                      const struct cody_capture_port *port)
{
    const struct cody_cl_command *command = &capture->body[port->step].command;
    const struct cody_parameter_info *found = NULL;
    bool is_input = capture_is_input(port);
    uint32_t mem = is_input ? command->to.mem : command->from.mem;
    uint32_t reach = is_input ? capture->body_count - 1 - port->step : port->step;

    if (command->op == CODY_CL_LAUNCH)
        return cody_cl_kernel_of(&command->launch)->parameters[port->argument];
    for (uint32_t distance = 1; !found && distance <= reach; distance++) {
        command = &capture->body[is_input ? port->step + distance : port->step - distance].command;
        if (command->op == CODY_CL_LAUNCH)
            found = parameter_for(&command->launch, mem, is_input);
        else if (command->op == CODY_CL_COPY && mem == (is_input ? command->from : command->to).mem)
            mem = (is_input ? command->to : command->from).mem;
    }
    return found;
}

/* Whether each case's file is this input, or ends with it as a stack of a loop's inputs does. */
static bool is_file(const struct cody_capture *capture, const struct cody_capture_port *port)
{
    uint64_t size = cody_binding_size(&port->binding);
    const struct cody_tensor *first = &capture->runs[0].file;

    if (!capture_is_input(port) || !first->data)
        return false;
    bool stacked = capture->loops && first->shape.rank &&
                   capture_size_of(first) == size * (uint64_t)first->shape.dims[0];

    for (uint32_t run = 0; run + 1 < capture->run_count; run++) {
        const struct cody_tensor *file = &capture->runs[run].file;
        const uint8_t *sample = cody_capture_sample(capture, port, run, capture->loop.count - 1);

        if (!file->data || capture_size_of(file) != capture_size_of(first) ||
            (!stacked && capture_size_of(file) != size) ||
            memcmp(file->data + capture_size_of(file) - size, sample, size) != 0)
            return false;
    }
    return true;
}

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* What the files' names share: "image" of image-1.npy and image-2.npy. NULL if that is nothing. */
static char *shared_stem(const struct cody_capture *capture)
{
    const char *first = base_name(capture->runs[0].text);
    int length = 0;

    while (length < MAX_STEM && (isalnum((unsigned char)first[length]) || first[length] == '_'))
        length++;
    for (uint32_t run = 1; run + 1 < capture->run_count; run++)
        while (strncmp(first, base_name(capture->runs[run].text), (size_t)length) != 0)
            length--;
    while (length && !isalpha((unsigned char)first[length - 1]))
        length--;
    return length ? cody_format("%.*s", length, first) : NULL;
}

static void take_file_shape(struct cody_binding *binding, const struct cody_tensor *file)
{
    unsigned skipped = capture_size_of(file) != cody_binding_size(binding);

    binding->type = (uint8_t)file->type;
    binding->rank = (uint8_t)(file->shape.rank - skipped);
    for (unsigned axis = 0; axis < binding->rank; axis++)
        binding->dims[axis] = (uint32_t)file->shape.dims[axis + skipped];
}

static const struct cody_capture_port *port_named(const struct cody_capture *capture,
                                                  const char *name)
{
    for (uint32_t i = 0; i < capture->port_count; i++)
        if (capture->ports[i].found_name && !strcmp(capture->ports[i].found_name, name))
            return &capture->ports[i];
    return NULL;
}

/* Takes `stem`. */
static void give_name(const struct cody_capture *capture, struct cody_capture_port *port,
                      char *stem)
{
    const struct cody_capture_port *namesake = port_named(capture, stem);
    const char *suffix = namesake && namesake->binding.role != port->binding.role ? "_out" : "";
    char *name = cody_format("%s%s", stem, suffix);

    for (unsigned number = 2; port_named(capture, name); number++) {
        free(name);
        name = cody_format("%s%s_%u", stem, suffix, number);
    }
    port->binding.name = port->found_name = name;
    free(stem);
}

static void describe(const struct cody_capture *capture, struct cody_capture_port *port)
{
    const struct cody_parameter_info *parameter = parameter_of(capture, port);
    const struct cody_tensor *file = is_file(capture, port) ? &capture->runs[0].file : NULL;
    const char *name = capture_is_input(port) ? "input" : "output";
    struct cody_binding *binding = &port->binding;
    char *stem = file ? shared_stem(capture) : NULL;

    if (parameter && *parameter->name)
        name = parameter->name;
    if (parameter && binding->dims[0] % cody_type_size(type_of(parameter->type)) == 0) {
        binding->type = type_of(parameter->type);
        binding->dims[0] /= cody_type_size(binding->type);
    }
    /* A file of plain bytes knows less than the kernel does. */
    if (file && (file->type != CODY_TYPE_UINT8 || file->shape.rank != 1))
        take_file_shape(binding, file);
    give_name(capture, port, stem ? stem : cody_format("%.*s", MAX_STEM, name));
}

void capture_names(struct cody_capture *capture)
{
    /* Inputs first, so that it is the output of a kernel in place whose name gains "_out". */
    for (int inputs = 1; inputs >= 0; inputs--)
        for (uint32_t i = 0; i < capture->port_count; i++)
            if (capture_is_input(&capture->ports[i]) == inputs)
                describe(capture, &capture->ports[i]);
}
