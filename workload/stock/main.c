/*
 * cody-stock PLAN [TARGET]: writes a small plan that has every stock kernel of a target, which a
 * cloud compiles ahead of time. It is a graph of one layer of each kind, so its texts are just
 * those that models get.
 */
#include <stdio.h>

#include "base/file.h"
#include "workload/compile.h"
#include "workload/graph/build.h"
#include "workload/options.h"

#define SIDE 8 /* of an image */

static const struct layer {
    int64_t inputs, outputs, groups, kernel, stride, pad; /* with no groups, a pool by `function` */
    enum ir_function function;
} layers[] = {
    /* The first layers of grey and of colour images. */
    {1, 8, 1, 3, 1, 0, 0},
    {1, 16, 1, 3, 1, 0, 0},
    {1, 16, 1, 3, 1, 1, 0},
    {3, 8, 1, 3, 1, 0, 0},
    {3, 16, 1, 3, 1, 0, 0},
    {3, 16, 1, 3, 1, 1, 0},

    {4, 8, 1, 1, 1, 0, 0},
    {4, 8, 1, 3, 1, 0, 0},
    {4, 8, 1, 3, 1, 1, 0},
    {4, 4, 1, 3, 1, 1, 0},    /* few channels */
    {4, 8, 1, SIDE, 1, 0, 0}, /* one pixel */
    {16, 16, 1, 3, 1, 1, 0},  /* Winograd */

    /* Depthwise. */
    {4, 4, 4, 3, 1, 1, 0},
    {4, 4, 4, 3, 2, 1, 0},
    {4, 4, 4, 5, 1, 2, 0},
    {4, 4, 4, 5, 2, 2, 0},
    {4, 4, 4, 7, 1, 3, 0},

    {4, 4, 0, 2, 1, 0, IR_MAXIMUM},
    {4, 4, 0, 3, 1, 0, IR_MAXIMUM},
    {4, 4, 0, 4, 1, 0, IR_MAXIMUM},
    {4, 4, 0, 1, 1, 0, IR_ADD},
    {4, 4, 0, 2, 1, 0, IR_ADD},
};

static const char *next_name(struct ir_graph *graph)
{
    return ir_text(graph, "%u", graph->next_id);
}

static struct ir_value *input(struct ir_graph *graph, struct cody_shape shape)
{
    return ir_input(graph, next_name(graph), CODY_TYPE_FLOAT32, shape);
}

/* As in a model, float16 cannot hold it. One that it could would get other kernels. */
static struct ir_value *filter(struct ir_graph *graph, struct cody_shape shape)
{
    return ir_full(graph, CODY_TYPE_FLOAT32, shape, 0.1);
}

static struct ir_value *apply(const struct layer *layer, struct ir_value *x)
{
    int64_t kernel = layer->kernel, out = (SIDE + 2 * layer->pad - kernel) / layer->stride + 1;
    struct ir_window window = {
        .kernel = {1, kernel, kernel},
        .stride = {1, layer->stride, layer->stride},
        .dilation = {1, 1, 1},
        .pad = {0, layer->pad, layer->pad},
        .out = {1, out, out},
        .function = layer->function,
    };

    if (!layer->groups)
        return ir_pool(x, window);
    return ir_conv(
        x,
        filter(x->graph, IR_SHAPE(layer->outputs, layer->inputs / layer->groups, kernel, kernel)),
        window, layer->groups);
}

static void output(struct ir_value *value)
{
    ir_output(next_name(value->graph), value);
}

static void translate(struct cody_model_file *file, struct ir_graph *graph,
                      const struct cody_workload_options *options)
{
    struct ir_value *y = NULL;

    (void)file, (void)options;
    for (size_t i = 0; i < sizeof(layers) / sizeof(*layers); i++)
        output(y = apply(&layers[i], input(graph, IR_SHAPE(1, layers[i].inputs, SIDE, SIDE))));
    output(y); /* with two readers, it is copied out of its blocks */
    for (int64_t rows = 1; rows <= 4; rows *= 4) {
        output(ir_matmul(input(graph, IR_SHAPE(rows, 4)), filter(graph, IR_SHAPE(4, 4))));
        /* A product that absorbs nothing, such as a part of a long one. */
        output(ir_matmul(input(graph, IR_SHAPE(rows, 4)), input(graph, IR_SHAPE(4, 4))));
    }
}

int main(int argc, char **argv)
{
    struct cody_model_file model = {.translate = translate};
    struct cody_workload workload = {0};
    struct cody_buffer file = {0};
    struct cody_error error = {.text = "usage: cody-stock PLAN [TARGET]"};
    struct cody_workload_options options = {0};
    bool done = (argc == 2 || (argc == 3 && cody_compile_option(&options, CODY_COMPILE_TARGET,
                                                                argv[2], &error))) &&
                cody_compile(&model, &options, &workload, &error);

    if (done)
        cody_workload_file(&workload, &file);
    done = done && cody_file_write(argv[1], file.data, file.size, 0666, &error);
    if (!done)
        fprintf(stderr, "cody-stock: %s\n", error.text);
    cody_buffer_free(&file);
    cody_workload_free(&workload);
    return !done;
}
