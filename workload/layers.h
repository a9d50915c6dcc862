/*
 * Splits a plan at its layer boundaries, for recordings per layer that chain through their buffers.
 *
 * A layer's plan keeps the names of the buffers that it uses. One that an earlier layer wrote
 * becomes an input, and one that a later layer reads becomes an output. So a caller runs the layers
 * in order, and gives each input the latest output of that name, or else the model's input.
 */
#ifndef CODY_WORKLOAD_LAYERS_H
#define CODY_WORKLOAD_LAYERS_H

#include "workload/workload.h"

uint32_t cody_layer_count(const struct cody_plan *plan);
/* Makes the workload of layer `index`, with weights if the whole has them. */
bool cody_layer_extract(const struct cody_workload *whole, uint32_t index,
                        struct cody_workload *layer, struct cody_error *error);

#endif
