/* A model's inputs and outputs: their shapes, and the steps between their types and the GPU's. */
#ifndef CODY_WORKLOAD_COMPILER_PORTS_H
#define CODY_WORKLOAD_COMPILER_PORTS_H

#include "workload/compiler/value.h"

/* Fixes the shapes of the inputs, a list of Onnx__ValueInfoProto, and adds them as ports. */
void cody_add_inputs(struct cody_compiler *c, const struct cody_list *infos);
/* The value of the input whose port that is. */
struct cody_value *cody_import(struct cody_compiler *c, struct cody_storage *port);
void cody_add_output(struct cody_compiler *c, const char *name, const struct cody_value *value);

#endif
