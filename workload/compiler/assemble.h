/* Gives every storage a place in a buffer, and turns the steps into a plan and weights. */
#ifndef CODY_WORKLOAD_COMPILER_ASSEMBLE_H
#define CODY_WORKLOAD_COMPILER_ASSEMBLE_H

#include "workload/compiler/compiler.h"

void cody_assemble_plan(struct cody_compiler *c, struct cody_workload *workload);
void cody_assemble_weights(struct cody_compiler *c, struct cody_workload *workload);

#endif
