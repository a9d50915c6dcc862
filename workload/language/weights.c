#include "workload/language/weights.h"

#include <string.h>

#include "workload/gguf/model.h"
#include "workload/graph/build.h"
#include "workload/language/kernels/glsl.h"

#define PANEL 16

static const struct lm_format formats[] = {
    {"F32", LM_GLSL_FLOATS, 8, 8, 0, -1},    {"F16", LM_GLSL_FLOATS, 8, 4, 0, -1},
    {"BF16", LM_GLSL_FLOATS, 8, 4, 0, -1},   {"Q8_0", LM_GLSL_Q8_0, 32, 8, 1, 0},
    {"Q4_0", LM_GLSL_NIBBLES, 32, 4, 1, 0},  {"Q4_1", LM_GLSL_NIBBLES, 32, 5, 0, -1},
    {"Q5_0", LM_GLSL_NIBBLES, 32, 5, 1, 0},  {"Q5_1", LM_GLSL_NIBBLES, 32, 6, 0, -1},
    {"Q4_K", LM_GLSL_Q4_K, 256, 36, 0, -1},  {"Q5_K", LM_GLSL_Q4_K, 256, 44, 0, -1},
    {"Q6_K", LM_GLSL_Q6_K, 256, 52, 0, 104},
};

static struct lm_format format_of(const struct gguf_tensor *tensor)
{
    const struct lm_format *format = formats;

    while (strcmp(format->name, tensor->type->name) != 0)
        format++;
    return *format;
}

struct lm_buffer *lm_weights_buffer(struct lm_weights *weights, const char *name)
{
    struct lm_buffer *buffer = ir_new(weights->graph, 1, sizeof(*buffer));

    buffer->binding = (struct cody_binding){name, CODY_ROLE_WEIGHT, CODY_TYPE_UINT8, 1, {0}};
    buffer->recipe.name = name;
    ir_list_add(weights->graph, &weights->buffers, &buffer->recipe);
    return buffer;
}

struct lm_weights lm_weights_start(struct ir_graph *graph, const struct gguf_file *file)
{
    struct lm_weights weights = {.graph = graph, .file = file};

    weights.vectors = lm_weights_buffer(&weights, "vectors");
    return weights;
}

/* Returns the offset of so many more bytes. */
static int64_t extend(struct lm_weights *weights, struct lm_buffer *buffer, int64_t size,
                      int64_t alignment)
{
    int64_t offset = ir_round_up(buffer->binding.dims[0], alignment);

    ir_require(weights->graph, offset + size <= (int64_t)CODY_MAX_BUFFER_SIZE,
               "the weights of %s are over the limit of 2 GiB", buffer->binding.name);
    buffer->binding.dims[0] = (uint32_t)(offset + size);
    return offset;
}

static struct ir_value *source_of(const struct lm_weights *weights,
                                  const struct gguf_tensor *tensor)
{
    struct cody_tensor form = gguf_tensor_form(tensor);

    return ir_source(weights->graph, (uint32_t)(tensor - weights->file->tensors), form.type,
                     form.shape);
}

/* `count` words from each block, from its element `first` on. A word is `span` elements. */
static struct ir_value *panels_of(struct ir_value *rows, int64_t blocks, int64_t first,
                                  int64_t count, int64_t span)
{
    int64_t panels = rows->shape.dims[0] / PANEL, row = rows->shape.dims[1];
    const struct ir_view view = {
        5,
        first,
        {{panels, PANEL * row}, {blocks, row / blocks}, {count, span}, {PANEL, row}, {span, 1}}};

    return ir_view(rows, view, IR_SHAPE(panels, blocks, count, PANEL, span));
}

/* Pieces go into a recipe in the order of their places, so all words come before any scale. */
static void add_plane(struct lm_weights *weights, const struct lm_matrix *matrix,
                      const struct lm_part *parts, size_t count, bool of_scales)
{
    const struct lm_format *format = &matrix->format;
    int64_t offset = of_scales ? matrix->halves : matrix->words;

    for (const struct lm_part *part = parts; part < parts + count; part++) {
        struct ir_value *rows = source_of(weights, part->weight);
        int64_t padded = lm_padded_rows(part->weight), size = cody_type_size(rows->type);

        if (padded > rows->shape.dims[0])
            rows = ir_pad_axis(rows, 0, 0, padded - rows->shape.dims[0], NULL);
        struct ir_value *piece =
            of_scales
                ? panels_of(rows, matrix->blocks, format->scale_half, 1, 1)
                : panels_of(rows, matrix->blocks, format->first_half, format->words, 4 / size);

        recipe_add_piece(weights->graph, &matrix->buffer->recipe, piece, offset);
        offset += ir_count(piece) * size;
    }
}

struct lm_matrix lm_weights_matrix(struct lm_weights *weights, struct lm_buffer *buffer,
                                   const struct lm_part *parts, size_t count)
{
    struct lm_matrix matrix = {.format = format_of(parts->weight), .buffer = buffer};

    matrix.blocks = (int64_t)parts->weight->dims[0] / matrix.format.block;
    for (size_t i = 0; i < count; i++)
        matrix.rows += lm_padded_rows(parts[i].weight);
    matrix.words = extend(weights, buffer, 4 * matrix.rows * matrix.blocks * matrix.format.words,
                          LM_ALIGNMENT);
    add_plane(weights, &matrix, parts, count, false);
    if (matrix.format.scale_half >= 0) {
        matrix.halves = extend(weights, buffer, 2 * matrix.rows * matrix.blocks, LM_ALIGNMENT);
        add_plane(weights, &matrix, parts, count, true);
    }
    return matrix;
}

static struct ir_value *floats_of(const struct lm_weights *weights,
                                  const struct gguf_tensor *vector)
{
    return ir_cast(source_of(weights, vector), CODY_TYPE_FLOAT32);
}

/* Without `floats` it is all zeros, as what is left of its room always is. */
static int64_t add_floats(struct lm_weights *weights, struct ir_value *floats, int64_t room)
{
    int64_t offset = extend(weights, weights->vectors, 4 * ir_round_up(room, 4), 16);

    if (floats)
        recipe_add_piece(weights->graph, &weights->vectors->recipe, floats, offset);
    return offset / 4;
}

int64_t lm_weights_vector(struct lm_weights *weights, const struct gguf_tensor *vector)
{
    return vector ? add_floats(weights, floats_of(weights, vector), (int64_t)vector->dims[0]) : -1;
}

int64_t lm_weights_frequencies(struct lm_weights *weights, const struct lm_rotary *rotary)
{
    if (!rotary->size)
        return -1;
    struct ir_value *turns =
        ir_literal(weights->graph, CODY_TYPE_FLOAT32, IR_SHAPE(rotary->size / 2), rotary->turns);

    if (rotary->divisors)
        turns = ir_divide(turns, floats_of(weights, rotary->divisors));
    return add_floats(weights, turns, rotary->size / 2);
}

int64_t lm_weights_biases(struct lm_weights *weights, const struct lm_part *parts, size_t count)
{
    int64_t first = weights->vectors->binding.dims[0] / 4;
    bool has_any = false;

    for (size_t i = 0; i < count; i++)
        has_any |= parts[i].bias != NULL;
    for (size_t i = 0; has_any && i < count; i++)
        add_floats(weights, parts[i].bias ? floats_of(weights, parts[i].bias) : NULL,
                   lm_padded_rows(parts[i].weight));
    return has_any ? first : -1;
}

struct cody_reader lm_weights_recipe(const struct lm_weights *weights)
{
    struct cody_recipe recipe = recipe_start(weights->graph);

    recipe.buffers = weights->buffers;
    return recipe_encode(&recipe);
}
