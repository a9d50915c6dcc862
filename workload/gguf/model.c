#include "workload/gguf/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"

struct gguf_model {
    struct cody_model_file model;
    struct gguf_file file;
};

const struct gguf_file *cody_gguf_file(const struct cody_model_file *model)
{
    return &((const struct gguf_model *)model)->file;
}

struct cody_tensor gguf_tensor_form(const struct gguf_tensor *tensor)
{
    const struct gguf_type *type = tensor->type;
    bool has_halves = type->block > 1 && type->block_size % 4;
    uint64_t row = tensor->dims[0] / type->block * type->block_size;

    if (gguf_is_plain_vector(tensor))
        return (struct cody_tensor){type->block_size == 4 ? CODY_TYPE_FLOAT32 : CODY_TYPE_FLOAT16,
                                    {1, {(int64_t)tensor->dims[0]}},
                                    tensor->data};
    return (struct cody_tensor){has_halves ? CODY_TYPE_UINT16 : CODY_TYPE_UINT32,
                                {2,
                                 {(int64_t)(tensor->dims[1] * tensor->dims[2] * tensor->dims[3]),
                                  (int64_t)(row / (has_halves ? 2 : 4))}},
                                tensor->data};
}

static bool tensor_of(struct cody_model_file *model, uint32_t number, struct cody_tensor *tensor,
                      struct cody_error *error)
{
    const struct gguf_tensor *found = &cody_gguf_file(model)->tensors[number];

    if (!found->type)
        return cody_fail(error, "cody does not compute its type");
    *tensor = gguf_tensor_form(found);
    return cody_shape_valid(&tensor->shape) || cody_fail(error, "it is over the limit of 2 GiB");
}

static const char *name_of(struct cody_model_file *model, uint32_t number)
{
    return cody_gguf_file(model)->tensors[number].name;
}

static void close_model(struct cody_model_file *model)
{
    gguf_close(&((struct gguf_model *)model)->file);
    free(model);
}

/* The architecture's own keys, and each tensor's name, type and shape. */
static bool digest_structure(struct gguf_model *own, struct cody_error *error)
{
    struct gguf_text architecture = {"", 0};
    struct cody_buffer all = {0};

    if (!gguf_text(&own->file, "general.architecture", &architecture, error))
        return false;
    char *prefix = cody_format("%.*s.", GGUF_QUOTE(architecture));

    gguf_select(&own->file, prefix, &all);
    for (uint32_t i = 0; i < own->file.tensor_count; i++) {
        const struct gguf_tensor *tensor = &own->file.tensors[i];

        cody_buffer_add(&all, tensor->name, sizeof(tensor->name));
        cody_buffer_add(&all, &tensor->type_number, sizeof(tensor->type_number));
        cody_buffer_add(&all, tensor->dims, sizeof(tensor->dims));
    }
    cody_sha256(all.data, all.size, own->model.structure);
    cody_buffer_free(&all);
    free(prefix);
    return true;
}

struct cody_model_file *cody_gguf_open(const uint8_t *data, size_t size, struct cody_error *error)
{
    struct gguf_model *own = cody_alloc(1, sizeof(*own));

    if (!gguf_open(&own->file, data, size, error) || !digest_structure(own, error)) {
        close_model(&own->model);
        return NULL;
    }
    own->model.tensor_count = own->file.tensor_count;
    own->model.tensor = tensor_of;
    own->model.tensor_name = name_of;
    own->model.close = close_model;
    return &own->model;
}
