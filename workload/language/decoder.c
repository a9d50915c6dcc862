#include "workload/language/decoder.h"

#include <string.h>

#include "proto/core/language.h"
#include "workload/gguf/model.h"
#include "workload/language/kernels/glsl.h"
#include "workload/language/products.h"

#define TEAM_HEADS 4 /* the lanes of a vec4 */

/* Matrices whose results lie one after the other. Neighbours of one type are one. */
struct projection {
    struct lm_matrix matrices[3];
    size_t count;
    int64_t rows, bias;
};

struct norm {
    int64_t gain, shift;
};

/* A layer's places in the weights. */
struct layer {
    struct norm attention_norm, feed_norm;
    int64_t head_gains; /* the queries', and then the keys' */
    struct projection qkv, out, up, down;
    struct lm_buffer *cache;
};

struct decoder {
    struct ir_graph *graph;
    const struct lm_network *network;
    struct lm_weights weights;
    struct projection embedding, positions, output;
    struct norm output_norm;
    int64_t frequencies;
    struct layer *layers;
};

/* One plan's scratch buffers, and the product that waits in `sums` to be added up. */
struct lowering {
    const struct decoder *decoder;
    struct lm_program program;
    struct lm_buffer *stream, *x, *sums, *hidden, *team;
    int64_t parts, stride, bias;
};

static struct projection place_projection(struct decoder *d, struct lm_buffer *buffer,
                                          const struct lm_part *parts, size_t count)
{
    struct projection p = {.bias = lm_weights_biases(&d->weights, parts, count)};

    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && parts[end].weight->type == parts[first].weight->type;)
            end++;
        p.matrices[p.count] = lm_weights_matrix(&d->weights, buffer, parts + first, end - first);
        p.rows += p.matrices[p.count++].rows;
    }
    return p;
}

static struct projection place_table(struct decoder *d, const char *name,
                                     const struct gguf_tensor *table)
{
    return place_projection(d, lm_weights_buffer(&d->weights, name),
                            &(struct lm_part){.weight = table}, 1);
}

static struct norm place_norm(struct decoder *d, struct lm_part part)
{
    int64_t gain = lm_weights_vector(&d->weights, part.weight);

    return (struct norm){gain, lm_weights_vector(&d->weights, part.bias)};
}

static void place_layer(struct decoder *d, int64_t index)
{
    const struct lm_network *n = d->network;
    const struct lm_layer *from = &n->layers[index];
    const struct lm_part feed[] = {from->gate, from->up};
    struct layer *layer = &d->layers[index];
    struct lm_buffer *buffer =
        lm_weights_buffer(&d->weights, ir_text(d->graph, "weights.%" PRId64, index));

    layer->attention_norm = place_norm(d, from->attention_norm);
    layer->feed_norm = place_norm(d, from->feed_norm);
    layer->head_gains = place_norm(d, from->query_norm).gain;
    place_norm(d, from->key_norm);
    layer->qkv = place_projection(d, buffer, from->qkv, from->qkv[1].weight ? 3 : 1);
    layer->out = place_projection(d, buffer, &from->out, 1);
    layer->up = from->gate.weight ? place_projection(d, buffer, feed, 2)
                                  : place_projection(d, buffer, &from->up, 1);
    layer->down = place_projection(d, buffer, &from->down, 1);
    layer->cache = lm_program_buffer(
        d->graph, (struct cody_binding){
                      ir_text(d->graph, "cache.%" PRId64, index),
                      CODY_ROLE_CACHE,
                      CODY_TYPE_FLOAT16,
                      4,
                      {2, (uint32_t)n->kv_heads, (uint32_t)n->context, (uint32_t)n->head_size}});
}

static void place_weights(struct decoder *d)
{
    const struct lm_network *n = d->network;

    d->weights = lm_weights_start(d->graph, n->file);
    d->frequencies = lm_weights_frequencies(&d->weights, &n->rotary);
    d->embedding = place_table(d, "embedding", n->embedding);
    if (n->positions)
        d->positions = place_table(d, "positions", n->positions);
    d->layers = ir_new(d->graph, n->layer_count, sizeof(*d->layers));
    for (int64_t i = 0; i < n->layer_count; i++)
        place_layer(d, i);
    d->output_norm = place_norm(d, n->output_norm);
    d->output = n->output == n->embedding ? d->embedding : place_table(d, "output", n->output);
}

/* By its bits, so that no locale has a say. */
static const char *float_text(struct ir_graph *graph, double number)
{
    float single = (float)number;
    uint32_t bits;

    memcpy(&bits, &single, sizeof(bits));
    return ir_text(graph, "uintBitsToFloat(%" PRIu32 "u)", bits);
}

static const char *define_all(const struct decoder *d, const struct lm_uniform *numbers)
{
    const char *text =
        ir_text(d->graph, "#define EPSILON %s\n", float_text(d->graph, d->network->epsilon));

    for (; numbers->name; numbers++)
        text = ir_text(d->graph, "%s#define %s %" PRId64 "\n", text, numbers->name, numbers->value);
    return text;
}

static void normalise(struct lowering *l, struct norm norm)
{
    const struct lm_network *n = l->decoder->network;
    int64_t tokens = l->program.tokens;

    lm_program_add(&l->program,
                   &(struct lm_dispatch){
                       .name = "normalise",
                       .defines = define_all(l->decoder,
                                             (struct lm_uniform[]){{"WIDTH", n->width},
                                                                   {"CENTRES", n->centres},
                                                                   {n->centres ? NULL : "shift", 0},
                                                                   {0}}),
                       .source = LM_GLSL_SUMS LM_GLSL_NORMALISE,
                       .groups = {1, tokens},
                       .slices = {{.buffer = l->decoder->weights.vectors},
                                  {.buffer = l->sums},
                                  lm_program_written(l->stream, 0),
                                  lm_program_written(l->x, tokens * n->width),
                                  lm_program_written(l->team, tokens * 2 * LM_TEAM)},
                       .uniforms = {{"parts", l->parts},
                                    {"stride", l->stride},
                                    {"bias", l->bias},
                                    {"gain", norm.gain},
                                    {n->centres ? "shift" : NULL, norm.shift}},
                   });
}

static struct lm_product product_of(const struct lowering *l, const struct lm_matrix *matrix,
                                    struct lm_buffer *x, struct lm_buffer *y, int64_t stride)
{
    return (struct lm_product){.matrix = matrix,
                               .rows = matrix->rows,
                               .x = x,
                               .y = y,
                               .vectors = l->decoder->weights.vectors,
                               .stride = stride,
                               .bias = -1};
}

static void project(struct lowering *l, const struct projection *p, struct lm_buffer *x)
{
    struct lm_parts parts = lm_parts_of(&l->program, p->matrices, p->count);
    int64_t into = 0;

    for (const struct lm_matrix *matrix = p->matrices; matrix < p->matrices + p->count; matrix++) {
        struct lm_product product = product_of(l, matrix, x, l->sums, p->rows);

        product.into = into;
        product.parts = parts;
        lm_multiply(&l->program, product);
        into += matrix->rows;
    }
    l->parts = parts.count;
    l->stride = p->rows;
    l->bias = p->bias;
}

static void widen(struct lowering *l, const struct projection *up)
{
    const struct lm_network *n = l->decoder->network;

    for (size_t i = 0; i < up->count; i++) {
        struct lm_product product = product_of(l, &up->matrices[i], l->x, l->hidden, n->hidden);

        product.bias = up->bias < 0 ? -1 : up->bias + (int64_t)i * up->matrices->rows;
        product.ending = !n->layers->gate.weight ? LM_GELU
                         : up->count == 1        ? LM_SWIGLU
                         : i                     ? LM_GATED
                                                 : LM_STORED;
        lm_multiply(&l->program, product);
    }
}

static int64_t teams_in_group(const struct lm_network *n)
{
    return ir_ceil_div(n->heads / n->kv_heads, TEAM_HEADS);
}

/* In vec4s, as heads.glsl divides it. */
static int64_t team_size(const struct lm_network *n)
{
    return 10 * n->head_size / 4 + 5L * LM_TEAM + n->context;
}

static const char *define_heads(const struct decoder *d)
{
    const struct lm_network *n = d->network;
    const struct lm_part *qkv = n->layers->qkv;
    int64_t keys = qkv[1].weight ? lm_padded_rows(qkv[0].weight) : n->heads * n->head_size;
    int64_t values = qkv[1].weight ? lm_padded_rows(qkv[1].weight) : n->kv_heads * n->head_size;
    bool normalises = n->layers->query_norm.weight;
    const struct lm_uniform numbers[] = {
        {"HEAD_SIZE", n->head_size},
        {"KV_HEADS", n->kv_heads},
        {"GROUP", n->heads / n->kv_heads},
        {"TEAMS", teams_in_group(n)},
        {"HEADS", ir_ceil_div(n->heads / n->kv_heads, teams_in_group(n))},
        {"TEAM_SIZE", team_size(n)},
        {"CONTEXT", n->context},
        {"KEYS", keys},
        {"VALUES", keys + values},
        {"ROTARY", n->rotary.size},
        {"ADJACENT", n->rotary.is_adjacent},
        {"FREQUENCIES", d->frequencies},
        {"NORMALISES_HEADS", normalises},
        {normalises ? NULL : "gain", 0},
        {0},
    };

    return ir_text(d->graph, "%s#define ROTARY_GAIN %s\n", define_all(d, numbers),
                   float_text(d->graph, n->rotary.gain));
}

/* A token does both in one job. A prompt's tokens need each other's keys, so they take two. */
static void use_heads(struct lowering *l, const struct layer *layer, bool rotates, bool attends)
{
    const struct lm_network *n = l->decoder->network;
    int64_t tokens = l->program.tokens, teams = n->kv_heads * teams_in_group(n);
    struct lm_dispatch dispatch = {
        .name = attends ? "attend" : "rotate",
        .defines = define_heads(l->decoder),
        .source = ir_text(l->program.graph, "%s%s%svoid main(){if(TOKEN>=TOKENS)return;%s%s%s}\n",
                          LM_GLSL_HEADS, rotates ? LM_GLSL_SUMS LM_GLSL_ROTATE : "",
                          attends ? LM_GLSL_ATTEND : "", rotates ? "rotate();" : "",
                          rotates && attends ? "meet();" : "", attends ? "attend();" : ""),
        .groups = {teams, tokens},
        .slices = {{.buffer = l->decoder->weights.vectors},
                   {.buffer = l->sums},
                   {.buffer = layer->cache, .use = CODY_SLICE_READ | CODY_SLICE_WRITTEN},
                   lm_program_written(l->team, 4 * tokens * teams * team_size(n)),
                   lm_program_written(l->x, tokens * n->heads * n->head_size)},
        .uniforms = {{rotates ? "parts" : NULL, l->parts},
                     {"stride", l->stride},
                     {"bias", l->bias},
                     {layer->head_gains < 0 ? NULL : "gain", layer->head_gains}},
    };

    lm_program_add(&l->program, &dispatch);
}

static void add_layer(struct lowering *l, int64_t index)
{
    const struct layer *layer = &l->decoder->layers[index];
    bool of_token = l->program.tokens == 1;

    lm_program_layer(&l->program, "Decoder", ir_text(l->program.graph, "blk.%" PRId64, index));
    normalise(l, layer->attention_norm);
    project(l, &layer->qkv, l->x);
    use_heads(l, layer, true, of_token);
    /* A prompt leaves nothing but its keys and values. */
    if (!of_token && index + 1 == l->decoder->network->layer_count)
        return;
    if (!of_token)
        use_heads(l, layer, false, true);
    project(l, &layer->out, l->x);
    normalise(l, layer->feed_norm);
    widen(l, &layer->up);
    project(l, &layer->down, l->hidden);
}

static struct lm_buffer *floats(struct ir_graph *graph, const char *name, enum cody_role role)
{
    return lm_program_buffer(graph,
                             (struct cody_binding){name, (uint8_t)role, CODY_TYPE_FLOAT32, 1, {0}});
}

static struct lm_program lower(const struct decoder *d, bool of_prompt, uint64_t job_instructions)
{
    struct lowering l = {
        .decoder = d,
        .program = lm_program_start(d->graph, of_prompt, job_instructions),
        .stream = floats(d->graph, "stream", CODY_ROLE_SCRATCH),
        .x = floats(d->graph, "x", CODY_ROLE_SCRATCH),
        .sums = floats(d->graph, "sums", CODY_ROLE_SCRATCH),
        .hidden = floats(d->graph, "hidden", CODY_ROLE_SCRATCH),
        .team = floats(d->graph, "team", CODY_ROLE_SCRATCH),
        .bias = -1,
    };

    lm_program_layer(&l.program, "Embedding", "token_embd");
    lm_look_up(&l.program, d->embedding.matrices, false, l.stream);
    if (d->positions.count)
        lm_look_up(&l.program, d->positions.matrices, true, l.stream);
    for (int64_t i = 0; i < d->network->layer_count; i++)
        add_layer(&l, i);
    if (of_prompt)
        return l.program;
    lm_program_layer(&l.program, "Output", "output");
    normalise(&l, d->output_norm);
    lm_multiply(&l.program, product_of(&l, d->output.matrices, l.x,
                                       floats(d->graph, CODY_LANGUAGE_OUTPUT, CODY_ROLE_OUTPUT),
                                       d->network->vocabulary));
    return l.program;
}

struct compilation {
    const struct cody_workload_options *options;
    struct cody_workload *workload, prompt;
    struct cody_buffer prompt_file, vocabulary;
};

static void compile(struct ir_graph *graph, void *context)
{
    struct compilation *c = context;
    const struct gguf_file *file = cody_gguf_file(graph->model);
    struct decoder d = {.graph = graph,
                        .network = lm_network_read(graph, file, c->options->context)};

    graph->target = cody_workload_choose_target(c->options);
    place_weights(&d);
    struct lm_program prompt = lower(&d, true, c->options->job_instructions);
    struct lm_program token = lower(&d, false, c->options->job_instructions);
    struct cody_reader recipe = lm_weights_recipe(&d.weights);

    lm_program_encode(&prompt, (struct cody_annex){0}, &c->prompt);
    cody_workload_file(&c->prompt, &c->prompt_file);
    gguf_select(file, "tokenizer.", &c->vocabulary);
    lm_program_encode(&token,
                      (struct cody_annex){
                          .recipe = recipe.at,
                          .recipe_size = recipe.left,
                          .prompt_plan = cody_reader_of(c->prompt_file.data, c->prompt_file.size),
                          .vocabulary = cody_reader_of(c->vocabulary.data, c->vocabulary.size),
                      },
                      c->workload);
}

bool cody_language_compile(struct cody_model_file *model,
                           const struct cody_workload_options *options,
                           struct cody_workload *workload, struct cody_error *error)
{
    struct compilation c = {.options = options, .workload = workload};
    struct ir_graph *graph = ir_graph_new(model);
    bool compiled = ir_try(graph, compile, &c, error);

    ir_graph_free(graph);
    cody_workload_free(&c.prompt);
    cody_buffer_free(&c.prompt_file);
    cody_buffer_free(&c.vocabulary);
    return compiled || cody_error_blame(error, CODY_CAUSE_UNSUPPORTED);
}
