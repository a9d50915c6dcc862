/* Decodes a plan's dispatches, for plan_decode.c. Each returns NULL, or what is wrong. */
#ifndef CODY_PROTO_CORE_PLAN_DISPATCH_H
#define CODY_PROTO_CORE_PLAN_DISPATCH_H

#include "proto/core/fields.h"
#include "proto/core/plan.h"

#define CODY_PLAN_DAMAGED "the plan is damaged or cut short"
#define CODY_PLAN_NEWER "the plan has a newer format; update cody"

/* The fields that end a buffer, a kernel or a dispatch. Version 1 leaves `values` as they are. */
static inline const char *cody_plan_read_fields(struct cody_reader *reader,
                                                const struct cody_plan *plan,
                                                struct cody_reader *values, unsigned known)
{
    if (plan->version > 1 && !cody_fields_read(reader, values, known))
        return CODY_PLAN_NEWER;
    return reader->failed ? CODY_PLAN_DAMAGED : NULL;
}

/* A field of exactly `count` varints, or else the reader fails. An absent one leaves `numbers`. */
static inline void cody_field_numbers(struct cody_reader *reader, struct cody_reader value,
                                      uint32_t *numbers, unsigned count)
{
    for (unsigned i = 0; value.at && i < count; i++)
        numbers[i] = (uint32_t)cody_read_varint(&value, ~0u);
    reader->failed |= value.failed || value.left;
}

/* Their `more_slices` go right after the plan's dispatches, and have to be just that many. */
const char *cody_plan_decode_dispatches(struct cody_reader *reader, const struct cody_plan *plan,
                                        uint32_t more_slices);

#endif
