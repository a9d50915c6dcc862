#include "workload/ops/ops.h"

#include <string.h>

const struct cody_operator *cody_operator_find(const char *name)
{
    static const struct cody_operator *const tables[] = {
        cody_conv_operators,   cody_elementwise_operators, cody_join_operators,
        cody_matmul_operators, cody_move_operators,        cody_norm_operators,
        cody_pool_operators,   cody_quantised_operators,   cody_reduce_operators,
        cody_resize_operators, cody_shape_operators,
    };

    for (size_t i = 0; i < CODY_COUNT(tables); i++)
        for (const struct cody_operator *entry = tables[i]; entry->name; entry++)
            if (!strcmp(entry->name, name))
                return entry;
    return NULL;
}
