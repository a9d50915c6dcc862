#include "workload/compile.h"

#include "workload/graph/print.h"
#include "workload/graph/validate.h"
#include "workload/lower/lower.h"
#include "workload/passes/passes.h"
#include "workload/passes/storage.h"

static const struct pass {
    const char *name;
    void (*run)(struct ir_graph *graph);
    unsigned establishes; /* enum ir_property */
} passes[] = {
    {"translate", ir_prune, 0},
    {"attention", ir_find_attention, 0},
    {"stencil", ir_unroll_stencils, 0},
    {"absorb", ir_absorb, 0},
    {"tile", ir_tile, IR_TILED},
    {"hoist", ir_hoist, IR_HOISTED},
    {"dequantise", ir_dequantise_on_gpu, 0},
    {"narrow", ir_narrow, IR_NARROW},
    {"store", ir_store_arrays, IR_STORED},
};

struct compilation {
    const struct cody_workload_options *options;
    struct cody_workload *workload;
};

static void compile(struct ir_graph *graph, void *context)
{
    const struct compilation *c = context;
    void (*trace)(const char *, const char *) = c->options->trace;
    unsigned properties = 0;

    graph->target = cody_workload_choose_target(c->options);
    graph->rounds_doubles = c->options->precision != CODY_PRECISION_UNSET;
    graph->stores_halves = c->options->precision == CODY_PRECISION_FP16;
    graph->model->translate(graph->model, graph, c->options);
    graph->origin = NULL;
    graph->guard = NULL;
    for (const struct pass *pass = passes; pass < passes + sizeof(passes) / sizeof(*passes);
         pass++) {
        pass->run(graph);
        ir_validate(graph, properties |= pass->establishes, pass->name);
        if (trace)
            trace(pass->name, ir_print(graph));
    }
    struct ir_fusion fusion = ir_fuse(graph);

    if (!fusion.groups.count) { /* every output is empty, but a plan has to have a dispatch */
        ir_stored(ir_iota(graph, IR_SCALAR), (struct ir_layout){0});
        fusion = ir_fuse(graph);
    }
    ir_inline_filters(graph, &fusion);
    ir_choose_storage(graph, &fusion);
    if (trace)
        trace("fuse", ir_fusion_print(graph, &fusion));
    lower_graph(graph, &fusion, c->options->job_instructions, c->workload);
}

bool cody_compile(struct cody_model_file *model, const struct cody_workload_options *options,
                  struct cody_workload *workload, struct cody_error *error)
{
    struct ir_graph *graph = ir_graph_new(model);
    bool compiled = ir_try(graph, compile, &(struct compilation){options, workload}, error);

    if (compiled && graph->notice && options->notice) {
        struct cody_error line; /* which keeps it one line */

        cody_error_set(&line, "%s", graph->notice);
        options->notice(line.text);
    }
    ir_graph_free(graph);
    return compiled || cody_error_blame(error, CODY_CAUSE_UNSUPPORTED);
}
