/*
 * Grids that their groups do not divide, as cl_arm_non_uniform_work_group_size allows. A Mali's
 * dispatch has groups of one size, so such a grid runs in parts, each at its own global offset.
 */
#ifndef CODY_WORKLOAD_OPENCL_RAGGED_H
#define CODY_WORKLOAD_OPENCL_RAGGED_H

#include "workload/opencl/command.h"

/* Each axis has whole groups and a remainder. */
#define CODY_CL_MAX_PARTS 8u

struct cody_cl_grid {
    uint32_t offsets[3], global[3], local[3]; /* 0, 1 and 1 past the dimensions */
};

bool cody_cl_grid_is_ragged(const struct cody_cl_grid *grid);
/* Sets the launch's offsets, groups and local sizes. False if the grid has no such part. */
bool cody_cl_grid_part(const struct cody_cl_grid *grid, unsigned part,
                       struct cody_cl_launch *launch);
/* Fills an empty program with one whose work-item functions, in any part, tell of the whole grid.
 */
bool cody_cl_program_for_grid(struct cody_cl_program *program,
                              const struct cody_cl_program *original,
                              const struct cody_cl_grid *grid, struct cody_error *error);

#endif
