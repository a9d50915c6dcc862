/* From the files that users bring to plans and weights. */
#ifndef CODY_WORKLOAD_WORKLOAD_H
#define CODY_WORKLOAD_WORKLOAD_H

#include "base/error.h"
#include "base/memory.h"
#include "proto/core/annex.h"
#include "proto/core/plan.h"
#include "workload/target.h"
#include "workload/weights.h"

enum cody_precision {
    CODY_PRECISION_UNSET,
    CODY_PRECISION_FP32,
    CODY_PRECISION_FP16,
};

/* An input that becomes a constant. The compiler parses the value. */
struct cody_fixed_input {
    const char *name;
    const char *value;
};

struct cody_workload_options {
    /* Shapes for a model's inputs. Only name, rank and dims count; no name means the only input. */
    const struct cody_binding *shapes;
    size_t shape_count;
    /* The tensors to give in place of the model's outputs, if there are any. */
    const char *const *outputs;
    size_t output_count;
    const struct cody_fixed_input *fixed;
    size_t fixed_count;
    enum cody_precision precision;
    uint32_t context;                 /* a language model's, in tokens; 0 is the default */
    const struct cody_target *target; /* that the user has asked for, or NULL */
    const char *gpu_target;           /* otherwise, the name of their GPU's; or NULL */
    /* If not 0, dispatches are split so that none should run more, summed over its threads. */
    uint64_t job_instructions;
    bool with_weights;
    bool keep_model; /* in place of those, for cody_workload_send_weights */
    /* Told of a choice made for the user, such as a batch of 1. May be NULL. */
    void (*notice)(const char *line);
    /* Given the graph as text after each pass. May be NULL. */
    void (*trace)(const char *pass, const char *graph);
};

struct cody_workload {
    struct cody_buffer bytes;         /* the encoded plan: all that a cloud gets */
    uint8_t digest[CODY_DIGEST_SIZE]; /* of those */
    struct cody_plan plan;            /* decoded from those */
    struct cody_binding *bindings;    /* of its buffers */
    struct cody_buffer annex_bytes;   /* what follows the plan in its file */
    struct cody_annex_view annex;     /* decoded from those */
    struct cody_buffer weights;       /* a weights file, if asked for and the source has weights */
    struct cody_source *model; /* if it is kept, and the source is one. It borrows the path. */
    void *memory;              /* of the decoded plan */
};

const struct cody_target *cody_workload_choose_target(const struct cody_workload_options *options);
/* The name of what a plan was lowered for. NULL if it was written by hand, or is OpenCL. */
const char *cody_workload_target(const struct cody_workload *workload);

/* Reads a plan or a bundle's, or packs a model or a JSON plan. Frees all on failure. */
bool cody_workload_load(struct cody_workload *workload, const char *path,
                        const struct cody_workload_options *options, struct cody_error *error);
/* The same with its weights: its own, or if `apart` is set, that file's. */
bool cody_workload_load_weighted(struct cody_workload *workload, const char *path,
                                 const char *apart, const struct cody_workload_options *options,
                                 struct cody_error *error);
void cody_workload_free(struct cody_workload *workload);

/* Computes the kept model's weights into a sink, so that they are never in memory whole. */
bool cody_workload_send_weights(const struct cody_workload *workload, struct cody_sink *sink,
                                struct cody_error *error);
/* For weights from another file than the workload's own. */
struct cody_weights_request cody_workload_request(const struct cody_workload *workload);

/*
 * For those who make plans: fills an empty workload, all but its weights, and gives the plan the
 * digest of the annex's recipe. It copies all. The annex may be NULL, and version 1 has none.
 */
bool cody_workload_encode(struct cody_workload *workload, const struct cody_plan *plan,
                          const struct cody_annex *annex, struct cody_error *error);
/* Likewise, from the bytes of a plan's file or of a bundle. */
bool cody_workload_read(struct cody_workload *workload, const uint8_t *file, size_t size,
                        struct cody_error *error);
static inline struct cody_reader cody_workload_annex(const struct cody_workload *workload)
{
    return cody_reader_of(workload->annex_bytes.data, workload->annex_bytes.size);
}

static inline bool cody_workload_is_language(const struct cody_workload *workload)
{
    return workload->annex.prompt_plan.at;
}

/* Fills an empty workload with a language model's other plan. */
bool cody_workload_prompt(const struct cody_workload *workload, struct cody_workload *prompt,
                          struct cody_error *error);

/* Adds the plan's file to `file`. */
void cody_workload_file(const struct cody_workload *workload, struct cody_buffer *file);

/* Parses --shape's [NAME=]1x3x224x224. The name stays in `text`, which is cut at the last '='. */
bool cody_shape_parse(char *text, struct cody_binding *shape, struct cody_error *error);

#endif
