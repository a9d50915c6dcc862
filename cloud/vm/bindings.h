/* Describes the buffers that a guest binds. It gives their numbers; the plan says what they are. */
#ifndef CODY_CLOUD_VM_BINDINGS_H
#define CODY_CLOUD_VM_BINDINGS_H

#include "base/error.h"
#include "base/memory.h"
#include "cloud/vm/message.h"
#include "proto/core/plan.h"

struct cody_bindings {
    struct cody_plan plan;
    void *memory;
    uint8_t **descriptions; /* of the buffers bound so far */
};

/* The plan's bytes have to outlive the zeroed `bindings`, which is freed even after a failure. */
bool cody_bindings_open(struct cody_bindings *bindings, const struct cody_buffer *plan,
                        struct cody_error *error);
void cody_bindings_free(struct cody_bindings *bindings);

/* Gives each BIND its description. Fails if one contradicts the plan, or comes a second time. */
bool cody_bindings_describe(struct cody_bindings *bindings, struct cody_message *message);
bool cody_bindings_are_complete(const struct cody_bindings *bindings);

#endif
