/* What the commands that take a model share: --shape, and the notices of packing. */
#ifndef CODY_CLI_MODEL_H
#define CODY_CLI_MODEL_H

#include "cli/cli.h"
#include "workload/workload.h"

#define CLI_SHAPE_USAGE                                                                            \
    "  --shape [NAME=]DIMS  fixes an input's symbolic sizes, as in 1x3x224x224\n"

/* Empty when zeroed. */
struct cli_shapes {
    struct cody_binding *list;
    size_t count;
};

/* Takes the value of a --shape. */
enum cli_status cli_shapes_add(struct cli_shapes *shapes, char *text, struct cody_error *error);
void cli_shapes_free(struct cli_shapes *shapes);
/* cody_workload_load, with its notices on standard error. */
bool cli_model_load(struct cody_workload *workload, const char *path,
                    const struct cli_shapes *shapes, bool with_weights, struct cody_error *error);
/* The same with its weights: its own, or if `apart` is set, that file's. Frees all on failure. */
bool cli_model_load_weighted(struct cody_workload *workload, const char *path, const char *apart,
                             const struct cli_shapes *shapes, struct cody_error *error);
/* The binding of each of a plan's buffers, in an array for the caller to free. */
struct cody_binding *cli_plan_bindings(const struct cody_plan *plan);

#endif
