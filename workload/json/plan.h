/* The JSON form of a plan, which is written by hand beside its kernels (docs/kernels.md). */
#ifndef CODY_WORKLOAD_JSON_PLAN_H
#define CODY_WORKLOAD_JSON_PLAN_H

#include "workload/workload.h"

/* Whether a file is meant to be one, by its name or by how it starts. */
bool cody_is_json_plan(const char *path, const uint8_t *data, size_t size);
/* Fills an empty workload, which the caller frees in either case. The error names the file. */
bool cody_json_plan_pack(const char *path, const uint8_t *data, size_t size,
                         const struct cody_workload_options *options,
                         struct cody_workload *workload, struct cody_error *error);

#endif
