/* What `cody profile` prints: a simulated GPU's counts for each of a plan's layers. */
#ifndef CODY_CLI_COUNTS_H
#define CODY_CLI_COUNTS_H

#include "client/gpu/gpu.h"
#include "workload/workload.h"

struct cli_counts {
    const struct cody_workload *workload;
    const char *gpu;
    uint64_t gpu_bytes, weight_bytes, cache_bytes;
    bool has_weights, has_inputs; /* rather than zeros */
    struct cody_gpu_counts *dispatches;
};

void cli_counts_print(const struct cli_counts *counts);
bool cli_counts_print_json(const struct cli_counts *counts, struct cody_error *error);

#endif
