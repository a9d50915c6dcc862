#include "workload/language/network.h"

#include <math.h>

#include "proto/core/language.h"

#define DEFAULT_CONTEXT 2048
#define MAX_LAYERS 512
#define MAX_WIDTH (1 << 17)
#define MAX_HEAD_SIZE 256
#define YARN_FAST_TURNS 32.
#define YARN_SLOW_TURNS 1.

static const struct architecture {
    const char *name;
    bool is_gpt2, is_adjacent, normalises_heads;
} architectures[] = {
    {"llama", .is_adjacent = true},
    {.name = "qwen2"},
    {"qwen3", .normalises_heads = true},
    {"gpt2", .is_gpt2 = true},
};

struct reading {
    struct ir_graph *graph;
    struct lm_network *network;
    const struct architecture *architecture;
    bool *used; /* of each tensor */
};

static const char *key_of(const struct reading *r, const char *key)
{
    return ir_text(r->graph, "%s.%s", r->architecture->name, key);
}

/* NAN for `otherwise` means that the key has to be there. */
static double number(const struct reading *r, const char *key, double otherwise)
{
    struct cody_error error;

    if (!gguf_number(r->network->file, key_of(r, key), &otherwise, &error))
        ir_refuse(r->graph, "%s", error.text);
    ir_require(r->graph, otherwise >= 0 && otherwise <= 1e30, "%s is missing or out of range",
               key_of(r, key));
    return otherwise;
}

static int64_t size(const struct reading *r, const char *key, double otherwise, int64_t most)
{
    double found = number(r, key, otherwise);

    ir_require(r->graph, found >= 1 && found <= (double)most && found == floor(found),
               "%s is %g, and cody takes 1 to %" PRId64, key_of(r, key), found, most);
    return (int64_t)found;
}

static struct gguf_text text(const struct reading *r, const char *key, struct gguf_text otherwise)
{
    struct cody_error error;

    if (!gguf_text(r->network->file, key, &otherwise, &error))
        ir_refuse(r->graph, "%s", error.text);
    return otherwise;
}

/* With no `rows` it is a vector, and with a negative number it may have any. */
static const struct gguf_tensor *tensor(const struct reading *r, const char *name, bool is_needed,
                                        int64_t columns, int64_t rows)
{
    const struct gguf_tensor *found = gguf_find_tensor(r->network->file, name);

    ir_require(r->graph, found || !is_needed, "the model lacks the tensor %s", name);
    if (!found)
        return NULL;
    const char *type = gguf_type_name(found->type_number);

    ir_require(r->graph, found->type,
               "%s is of the type %s, which cody does not compute; quantise the model as Q4_K_M, "
               "Q5_K_M, Q6_K or Q8_0",
               name, type ? type : ir_text(r->graph, "%u", found->type_number));
    ir_require(r->graph,
               found->dims[0] == (uint64_t)columns && found->dims[2] * found->dims[3] == 1 &&
                   (rows < 0 ? found->dims[1] > 1 : found->dims[1] == (uint64_t)ir_max(rows, 1)),
               "%s has another shape than the model's sizes give it", name);
    ir_require(r->graph, rows || gguf_is_plain_vector(found),
               "%s is of the type %s, and a vector has to be F32 or F16", name, type);
    ir_require(r->graph, !rows || columns % 8 == 0,
               "the rows of %s have %" PRId64 " weights, and cody needs a multiple of 8", name,
               columns);
    r->used[found - r->network->file->tensors] = true;
    return found;
}

static struct lm_part matrix(const struct reading *r, const char *prefix, const char *name,
                             int64_t columns, int64_t rows)
{
    return (struct lm_part){
        tensor(r, ir_text(r->graph, "%s%s.weight", prefix, name), true, columns, rows),
        tensor(r, ir_text(r->graph, "%s%s.bias", prefix, name), false, rows, 0)};
}

static struct lm_part norm(const struct reading *r, const char *prefix, const char *name,
                           int64_t width)
{
    return (struct lm_part){
        tensor(r, ir_text(r->graph, "%s%s.weight", prefix, name), true, width, 0),
        r->network->centres
            ? tensor(r, ir_text(r->graph, "%s%s.bias", prefix, name), true, width, 0)
            : NULL};
}

static void read_layer(const struct reading *r, int64_t index, struct lm_layer *layer)
{
    const struct lm_network *n = r->network;
    const char *prefix = ir_text(r->graph, "blk.%" PRId64 ".", index);
    int64_t queries = n->heads * n->head_size, keys = n->kv_heads * n->head_size;

    layer->attention_norm = norm(r, prefix, "attn_norm", n->width);
    if (r->architecture->is_gpt2) {
        layer->qkv[0] = matrix(r, prefix, "attn_qkv", n->width, queries + 2 * keys);
    } else {
        layer->qkv[0] = matrix(r, prefix, "attn_q", n->width, queries);
        layer->qkv[1] = matrix(r, prefix, "attn_k", n->width, keys);
        layer->qkv[2] = matrix(r, prefix, "attn_v", n->width, keys);
        layer->gate = matrix(r, prefix, "ffn_gate", n->width, n->hidden);
    }
    if (r->architecture->normalises_heads) {
        layer->query_norm = norm(r, prefix, "attn_q_norm", n->head_size);
        layer->key_norm = norm(r, prefix, "attn_k_norm", n->head_size);
    }
    layer->out = matrix(r, prefix, "attn_output", queries, n->width);
    layer->feed_norm = norm(r, prefix, "ffn_norm", n->width);
    layer->up = matrix(r, prefix, "ffn_up", n->width, n->hidden);
    layer->down = matrix(r, prefix, "ffn_down", n->hidden, n->width);
}

static void read_sizes(const struct reading *r, uint64_t context)
{
    struct lm_network *n = r->network;
    int64_t trained = size(r, "context_length", NAN, INT32_MAX);
    int64_t longest = ir_min(trained, CODY_LANGUAGE_MAX_CONTEXT);

    ir_require(r->graph, !number(r, "expert_count", 0),
               "it is a mixture of experts, which cody does not run");
    ir_require(r->graph, number(r, "attention.causal", 1),
               "its attention is not causal, so it generates no text");
    ir_require(r->graph, context <= (uint64_t)longest,
               "its context is at most %" PRId64 " tokens; give a smaller --context", longest);
    n->context = context ? (int64_t)context : ir_min(trained, DEFAULT_CONTEXT);
    n->layer_count = size(r, "block_count", NAN, MAX_LAYERS);
    n->width = size(r, "embedding_length", NAN, MAX_WIDTH);
    n->hidden = size(r, "feed_forward_length", NAN, MAX_WIDTH);
    n->heads = size(r, "attention.head_count", NAN, MAX_WIDTH / MAX_HEAD_SIZE);
    n->kv_heads = size(r, "attention.head_count_kv", (double)n->heads, n->heads);
    double even_share = floor((double)n->width / (double)n->heads);

    n->head_size = size(r, "attention.key_length", even_share, MAX_HEAD_SIZE);
    ir_require(r->graph, n->heads % n->kv_heads == 0, "its heads do not come in equal groups");
    ir_require(r->graph,
               n->head_size % 4 == 0 &&
                   size(r, "attention.value_length", even_share, MAX_HEAD_SIZE) == n->head_size,
               "its keys and values have to be of one length, a multiple of 4");
    n->centres = r->architecture->is_gpt2;
    n->epsilon = number(
        r, n->centres ? "attention.layer_norm_epsilon" : "attention.layer_norm_rms_epsilon", NAN);
}

/* The pair that turns so many times in the context that the model was first trained with. */
static double pair_that_turns(const struct reading *r, double base, double turns)
{
    double trained = (double)size(r, "rope.scaling.original_context_length",
                                  number(r, "context_length", NAN), INT32_MAX);

    return (double)r->network->rotary.size * log(trained / (2 * M_PI * turns)) / (2 * log(base));
}

static void read_rotary(const struct reading *r, struct lm_rotary *rotary)
{
    struct gguf_text kind =
        text(r, key_of(r, "rope.scaling.type"), (struct gguf_text){"linear", 6});
    double base = number(r, "rope.freq_base", 10000);
    double factor = number(r, "rope.scaling.factor", number(r, "rope.scale_linear", 0));
    bool is_yarn = gguf_text_is(kind, "yarn"), is_unscaled = gguf_text_is(kind, "none");
    int64_t head_size = r->network->head_size;

    ir_require(r->graph, is_yarn || is_unscaled || gguf_text_is(kind, "linear"),
               "its rotary scaling is '%.*s', and cody has none, linear and yarn",
               GGUF_QUOTE(kind));
    rotary->size = size(r, "rope.dimension_count", (double)head_size, head_size);
    factor = factor && !is_unscaled ? factor : 1;
    ir_require(r->graph, rotary->size == head_size,
               "its rotary embedding turns only a part of each head, which cody does not do");
    ir_require(r->graph, base > 1 && factor >= 1e-6,
               "its rotary embedding has a base or a factor out of range");
    double fast = fmax(0, floor(pair_that_turns(r, base, YARN_FAST_TURNS)));
    double slow = fmin((double)rotary->size - 1, ceil(pair_that_turns(r, base, YARN_SLOW_TURNS)));

    rotary->is_adjacent = r->architecture->is_adjacent;
    rotary->gain =
        number(r, "rope.scaling.attn_factor", 1) * (is_yarn ? 1 + 0.1 * log(fmax(factor, 1)) : 1);
    rotary->turns = ir_new(r->graph, rotary->size / 2, sizeof(float));
    for (int64_t i = 0; i < rotary->size / 2; i++) {
        double slowed =
            is_yarn ? fmin(1, fmax(0, ((double)i - fast) / fmax(.001, slow - fast))) : 1;

        rotary->turns[i] = (float)(pow(base, -2. * (double)i / (double)rotary->size) *
                                   (1 - slowed + slowed / factor) / (2 * M_PI));
    }
    if (rotary->is_adjacent)
        rotary->divisors = tensor(r, "rope_freqs.weight", false, rotary->size / 2, 0);
}

static void read_ends(const struct reading *r)
{
    struct lm_network *n = r->network;

    n->embedding = tensor(r, "token_embd.weight", true, n->width, -1);
    ir_require(r->graph, n->embedding->dims[1] <= CODY_LANGUAGE_MAX_VOCABULARY,
               "its vocabulary is over the limit of %u tokens", CODY_LANGUAGE_MAX_VOCABULARY);
    n->vocabulary = (int64_t)n->embedding->dims[1];
    n->output = tensor(r, "output.weight", false, n->width, n->vocabulary);
    n->output = n->output ? n->output : n->embedding;
    n->output_norm = norm(r, "", "output_norm", n->width);
    if (r->architecture->is_gpt2)
        n->positions = tensor(r, "position_embd.weight", true, n->width,
                              size(r, "context_length", NAN, INT32_MAX));
    else
        read_rotary(r, &n->rotary);
}

static const struct architecture *architecture_of(const struct reading *r)
{
    struct gguf_text name = text(r, "general.architecture", (struct gguf_text){"", 0});
    double files = 1;

    gguf_number(r->network->file, "split.count", &files, &(struct cody_error){""});
    ir_require(r->graph, !(files > 1),
               "the model is split into %g files; join them with llama-gguf-split", files);
    for (size_t i = 0; i < CODY_COUNT(architectures); i++)
        if (gguf_text_is(name, architectures[i].name))
            return &architectures[i];
    ir_refuse(r->graph, "its architecture is '%.*s', and cody runs llama, qwen2, qwen3 and gpt2",
              GGUF_QUOTE(name));
}

struct lm_network *lm_network_read(struct ir_graph *graph, const struct gguf_file *file,
                                   uint64_t context)
{
    struct lm_network *n = ir_copy(graph, &(struct lm_network){.file = file}, sizeof(*n));
    struct reading r = {graph, n, .used = ir_new(graph, file->tensor_count, sizeof(bool))};

    r.architecture = architecture_of(&r);
    read_sizes(&r, context);
    read_ends(&r);
    n->layers = ir_new(graph, n->layer_count, sizeof(*n->layers));
    for (int64_t i = 0; i < n->layer_count; i++)
        read_layer(&r, i, &n->layers[i]);
    for (uint32_t i = 0; i < file->tensor_count; i++)
        ir_require(graph, r.used[i], "it has the tensor %s, for which cody's %s has no use",
                   file->tensors[i].name, r.architecture->name);
    return n;
}
