/* The reading half of plan.h: the header, the buffers and the kernels. */
#include "proto/core/fields.h"
#include "proto/core/plan.h"
#include "proto/core/plan_dispatch.h"

static const char damaged[] = CODY_PLAN_DAMAGED;
static const char newer[] = CODY_PLAN_NEWER;
static const char not_one_source[] =
    "a plan that is only to be compiled has one OpenCL kernel and nothing else";

/* Each buffer also has a pointer, for has_twins. */
#define MEMORY_FOR(buffers, kernels, dispatches, more_slices)                                      \
    ((buffers) * (sizeof(struct cody_plan_buffer) + sizeof(void *)) +                              \
     (kernels) * sizeof(struct cody_kernel) + (dispatches) * sizeof(struct cody_dispatch) +        \
     (more_slices) * sizeof(struct cody_slice))
_Static_assert(MEMORY_FOR(CODY_PLAN_MAX_BUFFERS, CODY_PLAN_MAX_KERNELS, CODY_PLAN_MAX_DISPATCHES,
                          CODY_PLAN_MAX_MORE_SLICES) <= 16u << 20,
               "cody_plan_memory keeps its bound");

static const char *check_counts(const struct cody_plan *plan, uint32_t more_slices)
{
    if (more_slices > CODY_PLAN_MAX_MORE_SLICES)
        return "the plan exceeds the limit of 131072 slices past the eighth of a dispatch";
    if (!plan->compile_only)
        return plan->dispatch_count ? NULL : "the plan has no dispatch";
    return plan->kernel_count == 1 && !plan->buffer_count && !plan->dispatch_count ? NULL
                                                                                   : not_one_source;
}

/* A name of small letters and digits, since messages print it. */
static const char *read_target(struct cody_reader *reader, struct cody_reader field)
{
    if (!field.at)
        return NULL;
    const char *name = cody_read_text(&field, CODY_TARGET_MAX_NAME);

    reader->failed |= !name || !*name || field.left;
    for (const char *at = name; at && *at; at++)
        reader->failed |= (*at < 'a' || *at > 'z') && (*at < '0' || *at > '9');
    return name;
}

static const char *decode_header(struct cody_reader *reader, struct cody_plan *plan,
                                 uint32_t *more_slices)
{
    struct cody_reader fields[CODY_PLAN_FIELDS] = {0};
    size_t size = reader->left;

    *plan = (struct cody_plan){0};
    *more_slices = 0;
    if (size > CODY_PLAN_MAX_SIZE)
        return "the plan is larger than the limit of 32 MiB";
    if (cody_read_fixed(reader, 8) != CODY_PLAN_MAGIC)
        return "this is not a plan";
    plan->version = (uint32_t)cody_read_fixed(reader, 4);
    if (plan->version > CODY_PLAN_VERSION)
        return newer;
    if (!plan->version || (plan->version > 1 && cody_read_fixed(reader, 4) != size))
        return damaged;
    plan->buffer_count = (uint32_t)cody_read_varint(reader, ~0u);
    plan->kernel_count = (uint32_t)cody_read_varint(reader, ~0u);
    plan->dispatch_count = (uint32_t)cody_read_varint(reader, ~0u);
    if (plan->version > 1 && !cody_fields_read(reader, fields, CODY_PLAN_FIELDS))
        return newer;
    plan->recipe_digest = cody_field_digest(reader, fields[CODY_PLAN_FIELD_RECIPE - 1]);
    plan->compile_only = fields[CODY_PLAN_FIELD_COMPILE_ONLY - 1].at;
    cody_field_numbers(reader, fields[CODY_PLAN_FIELD_COMPILE_ONLY - 1], NULL, 0);
    cody_field_numbers(reader, fields[CODY_PLAN_FIELD_MORE_SLICES - 1], more_slices, 1);
    plan->target = read_target(reader, fields[CODY_PLAN_FIELD_TARGET - 1]);
    if (plan->buffer_count > CODY_PLAN_MAX_BUFFERS || plan->kernel_count > CODY_PLAN_MAX_KERNELS ||
        plan->dispatch_count > CODY_PLAN_MAX_DISPATCHES)
        return "the plan exceeds the limit of 8192 buffers, 4096 kernels or 65536 dispatches";
    return reader->failed ? damaged : check_counts(plan, *more_slices);
}

const char *cody_plan_peek(struct cody_plan *plan, const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size);
    uint32_t more_slices;
    const char *problem = decode_header(&reader, plan, &more_slices);

    if (problem)
        *plan = (struct cody_plan){0};
    return problem;
}

bool cody_plan_is_compile_only(const void *data, size_t size)
{
    struct cody_plan plan;

    cody_plan_peek(&plan, data, size);
    return plan.compile_only;
}

size_t cody_plan_memory(const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size);
    struct cody_plan plan;
    uint32_t more_slices;

    if (decode_header(&reader, &plan, &more_slices))
        return 0;
    return MEMORY_FOR(plan.buffer_count, plan.kernel_count, plan.dispatch_count, more_slices);
}

static int compare(const struct cody_binding *one, const struct cody_binding *other)
{
    size_t at = 0;

    if (one->role != other->role)
        return one->role - other->role;
    while (one->name[at] && one->name[at] == other->name[at])
        at++;
    return one->name[at] - other->name[at];
}

static void sift(const struct cody_binding **heap, uint32_t count, uint32_t at)
{
    const struct cody_binding *sinking = heap[at];

    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && compare(heap[child + 1], heap[child]) > 0;
        if (compare(heap[child], sinking) <= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

/* Equal names leave a heap one after the other. Unlike a hash table, it has no slow input. */
static bool has_twins(const struct cody_plan *plan, const struct cody_binding **heap)
{
    for (uint32_t i = plan->buffer_count; i--;) {
        heap[i] = &plan->buffers[i].binding;
        sift(heap, plan->buffer_count, i);
    }
    for (uint32_t count = plan->buffer_count; count-- > 1;) {
        const struct cody_binding *top = heap[0];

        heap[0] = heap[count];
        sift(heap, count, 0);
        if (!compare(top, heap[0]))
            return true;
    }
    return false;
}

static const char *decode_buffers(struct cody_reader *reader, struct cody_plan *plan)
{
    uint64_t total = 0;

    for (uint32_t i = 0; i < plan->buffer_count; i++) {
        struct cody_plan_buffer *buffer = &plan->buffers[i];

        if (!cody_binding_decode(reader, &buffer->binding))
            return damaged;
        uint64_t size = cody_binding_size(&buffer->binding);

        buffer->bytes =
            buffer->binding.role == CODY_ROLE_CONSTANT ? cody_read_bytes(reader, size) : NULL;
        const char *problem = cody_plan_read_fields(reader, plan, NULL, 0);

        if (problem)
            return problem;
        if (plan->version == 1 && (!size || buffer->binding.role > CODY_ROLE_STATE))
            return damaged;
        total += size;
    }
    if (has_twins(plan, (void *)(plan->dispatches + plan->dispatch_count)))
        return "two buffers of the plan have the same name and role";
    return total > CODY_PLAN_MAX_MEMORY ? "the plan's buffers exceed the limit of 3 GiB" : NULL;
}

static const char *decode_kernel_fields(struct cody_reader *reader, const struct cody_plan *plan,
                                        uint32_t index)
{
    struct cody_reader fields[CODY_KERNEL_FIELDS] = {0};
    struct cody_kernel *kernel = &plan->kernels[index];
    const char *problem = cody_plan_read_fields(reader, plan, fields, CODY_KERNEL_FIELDS);
    bool shares = fields[CODY_KERNEL_FIELD_SOURCE_OF - 1].at;
    uint32_t owner = index;

    if (problem)
        return problem;
    cody_field_numbers(reader, fields[CODY_KERNEL_FIELD_OPTIONS - 1], &kernel->options, 1);
    cody_field_numbers(reader, fields[CODY_KERNEL_FIELD_SOURCE_OF - 1], &owner, 1);
    if (reader->failed || (shares && (owner >= index || *kernel->source)) ||
        (kernel->language != CODY_LANGUAGE_OPENCL && (shares || kernel->options)))
        return damaged;
    kernel->source = plan->kernels[owner].source;
    return kernel->options >> CODY_BUILD_OPTION_COUNT ? newer : NULL;
}

static const char *decode_kernel(struct cody_reader *reader, const struct cody_plan *plan,
                                 uint32_t index)
{
    struct cody_kernel *kernel = &plan->kernels[index];

    *kernel = (struct cody_kernel){0};
    kernel->language = (uint8_t)cody_read_varint(reader, CODY_LANGUAGE_LAST);
    kernel->name = cody_read_text(reader, CODY_MAX_NAME);
    kernel->source = cody_read_text(reader, CODY_KERNEL_MAX_SOURCE);
    if (reader->failed || !kernel->language)
        return damaged;
    if (kernel->language != cody_plan_language(plan))
        return "the plan mixes GLSL and OpenCL";
    if (plan->compile_only && kernel->language != CODY_LANGUAGE_OPENCL)
        return not_one_source;
    return decode_kernel_fields(reader, plan, index);
}

const char *cody_plan_decode(struct cody_plan *plan, const void *data, size_t size, void *memory)
{
    struct cody_reader reader = cody_reader_of(data, size);
    uint32_t more_slices;
    const char *problem = decode_header(&reader, plan, &more_slices);

    if (problem)
        return problem;
    plan->buffers = memory;
    plan->kernels = (void *)(plan->buffers + plan->buffer_count);
    plan->dispatches = (void *)(plan->kernels + plan->kernel_count);
    problem = decode_buffers(&reader, plan);
    for (uint32_t i = 0; !problem && i < plan->kernel_count; i++)
        problem = decode_kernel(&reader, plan, i);
    if (!problem)
        problem = cody_plan_decode_dispatches(&reader, plan, more_slices);
    return !problem && reader.left ? damaged : problem;
}
