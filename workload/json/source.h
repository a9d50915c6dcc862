/*
 * A kernel's file as the one text that travels: with its macros, with the files that it includes,
 * and with marks by which a compiler's error finds its way back to a file and a line.
 */
#ifndef CODY_WORKLOAD_JSON_SOURCE_H
#define CODY_WORKLOAD_JSON_SOURCE_H

#include "base/error.h"
#include "base/memory.h"
#include "proto/core/plan.h"

/* Fills an empty buffer. `name` is relative to the folder of `plan`; `macros` is whole lines. */
bool cody_source_read(const char *plan, const char *name, enum cody_language language,
                      const char *macros, struct cody_buffer *source, struct cody_error *error);

#endif
