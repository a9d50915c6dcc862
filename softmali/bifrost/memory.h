/* Bifrost's loads, stores and atomics, which pass their data in the clause's staging registers. */
#ifndef SOFTMALI_BIFROST_MEMORY_H
#define SOFTMALI_BIFROST_MEMORY_H

#include "softmali/bifrost/instruction.h"

/* An instruction, with the words of its sources. */
struct bifrost_step {
    struct bifrost_instruction in;
    struct softmali_value words[SOFTMALI_MAX_SOURCES];
};

/* These two take a tuple's steps, by unit. The ADD unit's is the access. */
unsigned softmali_bifrost_staging_count(const struct bifrost_step *steps);
void softmali_bifrost_access(struct softmali_builder *builder, const struct bifrost_step *steps,
                             unsigned staging);

/* The result of a BIFROST_SEGMENT_ADD. */
struct softmali_value softmali_bifrost_segment_add(struct softmali_builder *builder,
                                                   const struct bifrost_step *step,
                                                   enum bifrost_unit unit);

#endif
