/* One of a language model's two plans, in the making. */
#ifndef CODY_WORKLOAD_LANGUAGE_PROGRAM_H
#define CODY_WORKLOAD_LANGUAGE_PROGRAM_H

#include "workload/language/weights.h"
#include "workload/workload.h"

#define LM_TEAM 64 /* invocations in a workgroup */

struct lm_program {
    struct ir_graph *graph;
    int64_t tokens, tile;      /* 1 and 1 in a token's plan */
    uint64_t job_instructions; /* as in cody_workload_options */
    struct lm_buffer *step;
    const char *label; /* of the layer that the next dispatch starts, or NULL */
    struct ir_list buffers, kernels, dispatches, layer_names;
    struct ir_table buffer_numbers, kernel_numbers;
};

/* With no size, the whole buffer. */
struct lm_slice {
    struct lm_buffer *buffer;
    unsigned use; /* cody_slice_use */
    int64_t offset, size;
};

struct lm_uniform {
    const char *name;
    int64_t value;
};

/* Its source follows step.glsl, whose input is binding 0. Each list ends with a zeroed entry. */
struct lm_dispatch {
    const char *name, *defines, *source;
    int64_t groups[2];
    struct lm_slice slices[CODY_DISPATCH_MAX_SLICES];
    struct lm_uniform uniforms[10];
};

struct lm_program lm_program_start(struct ir_graph *graph, bool of_prompt,
                                   uint64_t job_instructions);
struct lm_buffer *lm_program_buffer(struct ir_graph *graph, struct cody_binding binding);
/* The cloud sees the label, and not the name. */
void lm_program_layer(struct lm_program *program, const char *label, const char *name);
/* For a scratch buffer of floats, which grows to the most that is asked of it. */
struct lm_slice lm_program_written(struct lm_buffer *scratch, int64_t floats);
void lm_program_add(struct lm_program *program, const struct lm_dispatch *draft);
/* The annex gets the layers' names. The caller frees the workload even after a refusal. */
void lm_program_encode(struct lm_program *program, struct cody_annex annex,
                       struct cody_workload *workload);

#endif
