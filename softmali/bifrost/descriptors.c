/* The descriptors of a compute job on Bifrost (v6 and v7). */
#include "softmali/compute.h"

/* One word holds six numbers, each less one. A second says where the last five start. */
static bool read_grid(const struct softmali_job *job, struct softmali_grid *grid)
{
    uint32_t invocation[2];

    if (!softmali_job_read(job, job->payload, invocation, sizeof(invocation)))
        return false;
    uint32_t shifts = invocation[1];
    const unsigned starts[] = {0,
                               softmali_bits(shifts, 0, 5),
                               softmali_bits(shifts, 5, 5),
                               softmali_bits(shifts, 10, 6),
                               softmali_bits(shifts, 16, 6),
                               softmali_bits(shifts, 22, 6),
                               32};

    for (unsigned i = 0; i < 6; i++) {
        if (starts[i] > starts[i + 1])
            return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                                 "the Invocation descriptor's shifts 0x%x are out of order",
                                 shifts);
        (i < 3 ? grid->size : grid->count)[i % 3] =
            softmali_bits(invocation[0], starts[i], starts[i + 1] - starts[i]) + 1;
    }
    return true;
}

const struct softmali_architecture softmali_bifrost = {read_grid, NULL};
