/* The descriptors of a compute job on Valhall (v9). */
#include "softmali/compute.h"

/* Words of the Compute Payload. */
enum {
    PAYLOAD_SIZE = 0,
    PAYLOAD_COUNT = 2,
    PAYLOAD_FIRST = 5,
    PAYLOAD_GRID_WORDS = 8,
};

static bool read_grid(const struct softmali_job *job, struct softmali_grid *grid)
{
    uint32_t payload[PAYLOAD_GRID_WORDS];

    if (!softmali_job_read(job, job->payload, payload, sizeof(payload)))
        return false;
    for (unsigned axis = 0; axis < 3; axis++) {
        grid->size[axis] = softmali_bits(payload[PAYLOAD_SIZE], 10 * axis, 10) + 1;
        grid->count[axis] = payload[PAYLOAD_COUNT + axis];
        grid->first[axis] = payload[PAYLOAD_FIRST + axis];
    }
    grid->may_share_warps = softmali_bits(payload[PAYLOAD_SIZE], 31, 1);
    return true;
}

const struct softmali_architecture softmali_valhall = {read_grid, NULL};
