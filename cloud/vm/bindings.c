#include "cloud/vm/bindings.h"

#include <stdlib.h>

bool cody_bindings_open(struct cody_bindings *bindings, const struct cody_buffer *plan,
                        struct cody_error *error)
{
    bindings->memory = cody_alloc(cody_plan_memory(plan->data, plan->size), 1);
    const char *fault = cody_plan_decode(&bindings->plan, plan->data, plan->size, bindings->memory);

    if (fault)
        return cody_fail(error, "the plan is invalid: %s", fault);
    bindings->descriptions = cody_alloc(bindings->plan.buffer_count, sizeof(uint8_t *));
    return true;
}

void cody_bindings_free(struct cody_bindings *bindings)
{
    for (uint32_t i = 0; bindings->descriptions && i < bindings->plan.buffer_count; i++)
        free(bindings->descriptions[i]);
    free(bindings->descriptions);
    free(bindings->memory);
}

static bool is_unbound(const struct cody_bindings *bindings, uint64_t buffer)
{
    return bindings->plan.buffers[buffer].binding.role != CODY_ROLE_CONSTANT &&
           !bindings->descriptions[buffer];
}

static bool describe(struct cody_bindings *bindings, struct cody_action *bind)
{
    struct cody_reader data = cody_reader_of(bind->data, bind->length);
    uint64_t buffer = cody_read_fixed(&data, sizeof(uint32_t));
    struct cody_writer writer = {0};

    if (buffer >= bindings->plan.buffer_count || !is_unbound(bindings, buffer))
        return false;
    const struct cody_binding *binding = &bindings->plan.buffers[buffer].binding;

    cody_binding_encode(&writer, binding);
    writer = (struct cody_writer){.data = cody_alloc(writer.used, 1), .capacity = writer.used};
    cody_binding_encode(&writer, binding);
    bind->data = bindings->descriptions[buffer] = writer.data;
    bind->length = (uint32_t)writer.used;
    return bind->size == cody_binding_size(binding);
}

bool cody_bindings_describe(struct cody_bindings *bindings, struct cody_message *message)
{
    for (size_t i = 0; i < message->action_count; i++)
        if (message->actions[i].op == CODY_OP_BIND && !describe(bindings, &message->actions[i]))
            return false;
    return true;
}

bool cody_bindings_are_complete(const struct cody_bindings *bindings)
{
    for (uint32_t i = 0; i < bindings->plan.buffer_count; i++)
        if (is_unbound(bindings, i))
            return false;
    return true;
}
