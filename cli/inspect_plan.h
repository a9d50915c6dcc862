/* `cody inspect` on a plan: its buffers, and its layers under the model's own names. */
#ifndef CODY_CLI_INSPECT_PLAN_H
#define CODY_CLI_INSPECT_PLAN_H

#include "base/error.h"
#include "base/memory.h"

bool cli_inspect_plan(const struct cody_buffer *file, bool json, bool with_dispatches,
                      struct cody_error *error);
/* The same for a bundle's plan, after its name, its owner and its brokers. */
bool cli_inspect_bundle(const char *path, bool json, bool with_dispatches,
                        struct cody_error *error);

#endif
