#include "cli/model.h"

#include <stdlib.h>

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
