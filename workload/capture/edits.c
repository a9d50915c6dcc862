/* The user's names, types and shapes for inputs and outputs, and those to drop. */
#include <fnmatch.h>
#include <string.h>

#include "workload/capture/stages.h"

static const char *const flags[] = {[CODY_CAPTURE_RENAME] = "--name",
                                    [CODY_CAPTURE_TYPE] = "--type",
                                    [CODY_CAPTURE_SHAPE] = "--shape",
                                    [CODY_CAPTURE_DROP] = "--drop"};

static bool fail_unknown(const struct cody_capture *capture, const struct cody_capture_edit *edit,
                         struct cody_error *error)
{
    cody_error_set(error, "%s: no input or output is called %s; there are", flags[edit->kind],
                   edit->name);
    for (uint32_t i = 0; i < capture->port_count; i++)
        cody_error_append(error, " %s", capture->ports[i].binding.name);
    return false;
}

/* A name that was found gives way to the same one from the user, but not while renaming. */
static struct cody_capture_port *port_of(const struct cody_capture *capture,
                                         const struct cody_capture_edit *edit)
{
    for (uint32_t i = 0; edit->kind != CODY_CAPTURE_RENAME && i < capture->port_count; i++)
        if (!strcmp(capture->ports[i].binding.name, edit->name))
            return &capture->ports[i];
    for (uint32_t i = 0; i < capture->port_count; i++)
        if (!strcmp(capture->ports[i].found_name, edit->name))
            return &capture->ports[i];
    return NULL;
}

static bool change(struct cody_binding *binding, const struct cody_capture_edit *edit,
                   struct cody_error *error)
{
    uint32_t size = (uint32_t)cody_binding_size(binding);

    if (edit->kind == CODY_CAPTURE_RENAME) {
        binding->name = edit->new.name;
    } else if (edit->kind == CODY_CAPTURE_SHAPE) {
        binding->rank = edit->new.rank;
        memcpy(binding->dims, edit->new.dims, sizeof(binding->dims));
    } else {
        binding->type = edit->new.type;
        if (cody_binding_size(binding) != size) {
            binding->rank = 1;
            binding->dims[0] = size / cody_type_size(binding->type);
        }
    }
    struct cody_shape shape = cody_shape_of(binding);

    /* A library that pools its memory reads more than the result. */
    if (edit->kind == CODY_CAPTURE_SHAPE && binding->role == CODY_ROLE_OUTPUT &&
        cody_binding_size(binding) && cody_binding_size(binding) < size)
        return true;
    return cody_binding_size(binding) == size ||
           cody_fail(error, "%s: %s has %u bytes, which is not %s of %s", flags[edit->kind],
                     edit->name, size, cody_shape_print(&shape).text,
                     cody_type_name(binding->type));
}

/* What a program uploads without having set it differs too. The check shows if zeros will do. */
static bool drop_upload(struct cody_capture *capture, const char *name)
{
    static const uint8_t zero;
    bool any = false;

    for (uint32_t at = 0; at < capture->body_count; at++) {
        struct cody_capture_step *step = &capture->body[at];

        if (step->command.op != CODY_CL_WRITE || step->ports[0] == NONE ||
            strcmp(capture->ports[step->ports[0]].binding.name, name) != 0)
            continue;
        step->command.op = CODY_CL_FILL;
        step->command.size[1] = sizeof(zero);
        step->command.data = &zero;
        step->ports[0] = NONE;
        any = true;
    }
    return any;
}

static bool drop(struct cody_capture *capture, const char *pattern)
{
    bool any = false;

    for (uint32_t i = 0; i < capture->port_count; i++)
        if (!capture_is_input(&capture->ports[i]) &&
            !fnmatch(pattern, capture->ports[i].binding.name, 0))
            any = capture->ports[i].unused = true;
    return any || drop_upload(capture, pattern);
}

static bool apply(struct cody_capture *capture, const struct cody_capture_edit *edit,
                  struct cody_error *error)
{
    if (edit->kind == CODY_CAPTURE_DROP)
        return drop(capture, edit->name) || fail_unknown(capture, edit, error);
    struct cody_capture_port *port = port_of(capture, edit);

    return port ? change(&port->binding, edit, error) : fail_unknown(capture, edit, error);
}

static bool check_names(const struct cody_capture *capture, struct cody_error *error)
{
    const struct cody_capture_port *ports = capture->ports;
    bool has_output = false;

    for (uint32_t i = 0; i < capture->port_count; i++) {
        has_output |= !capture_is_input(&ports[i]) && !ports[i].unused;
        for (uint32_t j = 0; j < capture->port_count; j++)
            if (ports[i].binding.name != ports[i].found_name && i != j && !ports[j].unused &&
                !strcmp(ports[i].binding.name, ports[j].binding.name))
                return cody_fail(error, "--name: both %s and %s would be called %s",
                                 ports[i].found_name, ports[j].found_name, ports[i].binding.name);
    }
    return has_output || cody_fail(error, "--drop leaves no output");
}

bool capture_edits(struct cody_capture *capture, const struct cody_capture_edit *edits,
                   size_t count, struct cody_error *error)
{
    for (unsigned kind = 0; kind < CODY_COUNT(flags); kind++)
        for (size_t i = 0; i < count; i++)
            if (edits[i].kind == kind && !apply(capture, &edits[i], error))
                return false;
    for (uint32_t i = 0; i < capture->port_count; i++)
        if (!capture_is_input(&capture->ports[i]))
            capture->body[capture->ports[i].step].command.size[0] =
                (uint32_t)cody_binding_size(&capture->ports[i].binding);
    capture_mark_live(capture);
    return check_names(capture, error);
}
