#include "cli/model.h"

#include <stdlib.h>

#include "proto/net/x509.h"

enum cli_status cli_shapes_add(struct cli_shapes *shapes, char *text, struct cody_error *error)
{
    shapes->list = cody_resize(shapes->list, shapes->count + 1, sizeof(*shapes->list));
    return cody_shape_parse(text, &shapes->list[shapes->count++], error) ? CLI_DONE : CLI_USAGE;
}

void cli_shapes_free(struct cli_shapes *shapes)
{
    free(shapes->list);
    *shapes = (struct cli_shapes){0};
}

bool cli_model_load(struct cody_workload *workload, const char *path,
                    const struct cli_shapes *shapes, bool with_weights, struct cody_error *error)
{
    struct cody_workload_options options = {
        .shapes = shapes->list,
        .shape_count = shapes->count,
        .with_weights = with_weights,
        .notice = cli_notice,
    };

    return cody_workload_load(workload, path, &options, error);
}

struct cody_binding *cli_plan_bindings(const struct cody_plan *plan)
{
    struct cody_binding *bindings = cody_alloc(plan->buffer_count, sizeof(*bindings));

    for (uint32_t i = 0; i < plan->buffer_count; i++)
        bindings[i] = plan->buffers[i].binding;
    return bindings;
}

bool cli_model_load_weighted(struct cody_workload *workload, const char *path, const char *apart,
                             const struct cli_shapes *shapes, struct cody_error *error)
{
    if (!cli_model_load(workload, path, shapes, !apart, error))
        return false;
    if (!apart)
        return true;
    struct cody_binding *bindings = cli_plan_bindings(&workload->plan);
    bool ok = cody_workload_weights(apart, workload->digest, bindings, workload->plan.buffer_count,
                                    &workload->weights, error);

    free(bindings);
    if (!ok) {
        cody_buffer_wipe(&workload->weights);
        cody_workload_free(workload);
    }
    return ok;
}
