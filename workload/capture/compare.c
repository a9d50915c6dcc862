/* Holds each run's commands against the first's. */
#include <string.h>

#include "workload/capture/stages.h"

static bool same_rows(const struct cody_cl_rows *one, const struct cody_cl_rows *other)
{
    return one->offset == other->offset && one->row_pitch == other->row_pitch &&
           one->slice_pitch == other->slice_pitch;
}

static const char *launch_difference(const struct cody_cl_launch *one,
                                     const struct cody_cl_launch *other)
{
    const struct cody_kernel_info *kernel = cody_cl_kernel_of(one);

    if (strcmp(kernel->name, cody_cl_kernel_of(other)->name) != 0)
        return "its kernel";
    if (memcmp(one->program->digest, other->program->digest, CODY_DIGEST_SIZE) != 0 ||
        one->kernel != other->kernel ||
        kernel->parameter_count != cody_cl_kernel_of(other)->parameter_count)
        return "its kernel's source or build options";
    if (one->dimensions != other->dimensions ||
        memcmp(one->offsets, other->offsets, sizeof(one->offsets)) != 0 ||
        memcmp(one->groups, other->groups, sizeof(one->groups)) != 0 ||
        memcmp(one->local, other->local, sizeof(one->local)) != 0)
        return "its grid";
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct cody_cl_argument *left = &one->arguments[i], *right = &other->arguments[i];

        if (left->size != right->size || left->offset != right->offset ||
            !left->value != !right->value ||
            (left->mem == CODY_CL_NULL) != (right->mem == CODY_CL_NULL))
            return "its memory";
    }
    return NULL;
}

static const char *shape_difference(const struct cody_cl_command *one,
                                    const struct cody_cl_command *other)
{
    if (one->op != other->op)
        return "its kind";
    if (one->op == CODY_CL_LAUNCH)
        return launch_difference(&one->launch, &other->launch);
    if (memcmp(one->size, other->size, sizeof(one->size)) != 0)
        return "its size";
    return same_rows(&one->to, &other->to) && same_rows(&one->from, &other->from) ? NULL
                                                                                  : "its offset";
}

bool capture_same_shape(const struct cody_cl_command *one, const struct cody_cl_command *other)
{
    return !shape_difference(one, other);
}

static const char *difference(const struct cody_cl_trace *first, const struct cody_cl_trace *other,
                              uint32_t index)
{
    const struct cody_cl_command *one = &first->commands[index], *two = &other->commands[index];
    const char *found = shape_difference(one, two);
    bool is_launch = one->op == CODY_CL_LAUNCH;

    for (uint32_t i = 0; !found && i < (is_launch ? capture_datum_count(one) : 2); i++) {
        uint32_t mem = is_launch ? one->launch.arguments[i].mem : i ? one->to.mem : one->from.mem;

        if (mem != (is_launch ? two->launch.arguments[i].mem : i ? two->to.mem : two->from.mem))
            found = "its memory";
        else if (mem != CODY_CL_NULL && first->sizes[mem] != other->sizes[mem])
            found = "the size of its memory";
    }
    return found;
}

static bool compare_run(const struct cody_capture_run *first, const struct cody_capture_run *other,
                        struct cody_error *error)
{
    const struct cody_capture_run *longer = other->trace.count > first->trace.count ? other : first;
    const struct cody_capture_run *shorter = longer == first ? other : first;

    for (uint32_t i = 0; i < shorter->trace.count; i++) {
        const char *found = difference(&first->trace, &other->trace, i);
        const struct cody_cl_command *command = &other->trace.commands[i];

        if (found && command->op != first->trace.commands[i].op)
            return cody_fail(error, "case %s has %s where case %s has %s", first->text,
                             cody_capture_call(&first->trace, i).text, other->text,
                             cody_capture_call(&other->trace, i).text);
        if (found)
            return cody_fail(error, "%s differs in %s between cases %s and %s",
                             cody_capture_call(&first->trace, i).text, found, first->text,
                             other->text);
    }
    return longer->trace.count == shorter->trace.count ||
           cody_fail(error, "case %s goes on with %s where case %s ends", longer->text,
                     cody_capture_call(&longer->trace, shorter->trace.count).text, shorter->text);
}

bool capture_compare(const struct cody_capture *capture, struct cody_error *error)
{
    for (uint32_t run = 1; run < capture->run_count; run++) {
        if (!compare_run(&capture->runs[0], &capture->runs[run], error)) {
            cody_error_append(error, ", and a plan gives the same commands for every input");
            return false;
        }
    }
    return true;
}
