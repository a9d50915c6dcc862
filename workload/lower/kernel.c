#include "workload/lower/kernel.h"

#include <string.h>

#include "workload/kernels/glsl.h"
#include "workload/lower/fields.h"
#include "workload/lower/library.h"

/* A smaller offset is more likely a kernel's own than a step's through a sequence. */
#define MIN_UNIFORM_OFFSET 4

const char *lower_scalar_type(unsigned type)
{
    return type == CODY_TYPE_FLOAT32 ? "float" : type == CODY_TYPE_UINT32 ? "uint" : "int";
}

const char *lower_vector_type(unsigned type)
{
    return type == CODY_TYPE_FLOAT32 ? "vec4" : type == CODY_TYPE_UINT32 ? "uvec4" : "ivec4";
}

void lower_define(struct lower_kernel *k, const char *name, const char *text)
{
    ir_list_add(k->arena, &k->defines, (void *)ir_text(k->arena, "#define %s %s\n", name, text));
}

void lower_define_int(struct lower_kernel *k, const char *name, int64_t number)
{
    lower_define(k, name, ir_text(k->arena, "%" PRId64, number));
}

void lower_define_ivec3(struct lower_kernel *k, const char *name, const int64_t numbers[3])
{
    lower_define(k, name,
                 ir_text(k->arena, "ivec3(%" PRId64 ",%" PRId64 ",%" PRId64 ")", numbers[2],
                         numbers[1], numbers[0]));
}

void lower_add_function(struct lower_kernel *k, const char *text)
{
    ir_list_add(k->arena, &k->functions, (void *)text);
}

static unsigned add_binding(struct lower_kernel *k, struct lower_binding binding)
{
    struct lower_step *step = k->step;

    ir_require(k->arena, step->binding_count < CODY_DISPATCH_MAX_SLICES,
               "the compiler's pass 'fuse' has left a kernel too many buffers; please report it");
    step->bindings[step->binding_count] = binding;
    return step->binding_count++;
}

void lower_bind_array(struct lower_kernel *k, const char *name, const char *element,
                      struct ir_value *value)
{
    struct lower_binding binding = {LOWER_VALUE, ir_stored_as(k->program->fusion, value)};

    k->blocks[add_binding(k, binding)] = (struct lower_block){.name = name, .element = element};
}

void lower_bind_elements_of_result(struct lower_kernel *k)
{
    k->blocks[add_binding(k, (struct lower_binding){LOWER_RESULT, NULL})] =
        (struct lower_block){.name = "y1", .element = "float"};
    lower_define(k, "STORE_Y1(i,v)", "y1[i]=v");
}

void lower_bind_scratch(struct lower_kernel *k, int64_t vectors, bool is_half)
{
    k->step->scratch_size = (is_half ? 8 : 16) * vectors;
    k->blocks[add_binding(k, (struct lower_binding){LOWER_SCRATCH, NULL})] =
        (struct lower_block){.name = "s", .element = is_half ? "uvec2" : "vec4"};
    if (!is_half) {
        lower_define(k, "LOAD_S(i)", "s[i]");
        return lower_define(k, "STORE_S(i,v)", "s[i]=v");
    }
    lower_add_function(
        k,
        "vec4 LOAD_S(int i){uvec2 u=s[i];return vec4(unpackHalf2x16(u.x),unpackHalf2x16(u.y));}\n"
        "void STORE_S(int i,vec4 v){s[i]=uvec2(packHalf2x16(v.xy),packHalf2x16(v.zw));}\n");
}

static unsigned bind_words(struct lower_kernel *k, enum lower_binding_kind kind,
                           struct ir_value *value)
{
    for (unsigned i = 1; i < k->step->binding_count; i++)
        if (!k->blocks[i].name && k->step->bindings[i].kind == kind &&
            k->step->bindings[i].value == value)
            return i;
    return add_binding(k, (struct lower_binding){kind, value});
}

/* One uniform is kept for `zero`. Once there is no room, the number stands in the text. */
static const char *add_uniform(struct lower_kernel *k, int32_t number)
{
    struct lower_step *step = k->step;

    if (step->uniform_count + 1 == LOWER_MAX_UNIFORMS)
        return ir_text(k->arena, "(%" PRId32 ")", number);
    step->uniforms[step->uniform_count] = number;
    return ir_text(k->arena, "u%u", step->uniform_count++);
}

/* Where a small weight starts among the others, in words. */
static int64_t small_weight_place(struct lower_kernel *k, struct ir_value *weight)
{
    struct ir_list *weights = &k->step->small_weights;
    int64_t place = 0;

    for (size_t i = 0; i < weights->count; i++) {
        if (weights->items[i] == weight)
            return place;
        place += lower_size_of(k->program, weights->items[i]) / 4;
    }
    ir_list_add(k->program->graph, weights, weight);
    return place;
}

/* Where the words of a block lie together, they are loaded together. */
static const char *load_word(struct lower_kernel *k, unsigned number, struct lower_index place,
                             bool may_shift)
{
    struct lower_block *block = &k->blocks[number];
    unsigned words = block->words;

    if (!block->base) {
        block->offset =
            may_shift && place.constant >= MIN_UNIFORM_OFFSET ? place.constant / words : 0;
        block->base = block->offset ? add_uniform(k, (int32_t)block->offset) : "";
    }
    place = lower_shift(place, -block->offset * words);
    struct lower_index vector = place, lane = lower_divide(&vector, words);

    if (!lane.count) {
        const char *load = ir_text(k->arena, "V%u(%s%s%s)", number, lower_index_glsl(vector),
                                   block->offset ? "+" : "", block->base);

        load = lower_let(place.scope, lower_words_type(words), load);
        return words == 1 ? load : ir_text(k->arena, "%s.%c", load, "xyzw"[lane.constant]);
    }
    block->read_singly = true;
    return ir_text(k->arena, "b%u[%s%s%s]", number, lower_index_glsl(place),
                   block->offset ? ir_text(k->arena, "+%u*", words) : "", block->base);
}

const char *lower_load(struct lower_kernel *k, struct ir_value *value, struct lower_index place)
{
    struct ir_storage storage = lower_storage_of(k->program, value);
    bool is_small = ir_is_small_weight(value);
    unsigned number =
        is_small ? bind_words(k, LOWER_SMALL_WEIGHTS, NULL) : bind_words(k, LOWER_VALUE, value);
    struct lower_block *block = &k->blocks[number];

    if (is_small)
        place = lower_shift(place, small_weight_place(k, value));
    struct lower_index field = lower_divide(&place, 32 / ir_storage_bits(storage));

    block->words = lower_block_words(storage);
    const char *word = load_word(k, number, place, !is_small);

    return lower_unpack(k->arena, storage, value->type, word, lower_index_glsl(field));
}

const char *lower_check(struct lower_kernel *k, const char *ok, const char *text)
{
    struct lower_program *program = k->program;
    const size_t *number = ir_table_find(&program->check_numbers, &text, sizeof(text));
    void **uniform = ir_table_slot(k->arena, &k->uniforms, number, sizeof(*number));

    if (!*uniform)
        *uniform = (void *)add_uniform(k, ~(int32_t)*number);
    return ir_text(k->arena, "if(%s==0)atomicMax(b%u[0],uint(%s));", ok,
                   bind_words(k, LOWER_STATUS, NULL), (char *)*uniform);
}

static const char *qualifiers(const struct lower_kernel *k, unsigned i)
{
    switch (k->step->bindings[i].kind) {
    case LOWER_STATUS:
        return "restrict ";
    case LOWER_SCRATCH:
        return "restrict coherent ";
    case LOWER_RESULT: /* a dispatch writes through this or through binding 0, never both */
        return "restrict writeonly ";
    default:
        return i ? "restrict readonly " : k->reads_result ? "restrict " : "restrict writeonly ";
    }
}

static const char *declare_block(const struct lower_kernel *k, unsigned i)
{
    const struct lower_block *block = &k->blocks[i];
    bool is_status = k->step->bindings[i].kind == LOWER_STATUS;
    const char *start =
        ir_text(k->arena, "layout(std430,binding=%u) %sbuffer B%u{", i, qualifiers(k, i), i);

    if (block->name)
        return ir_text(k->arena, "%s%s %s[];};\n", start, block->element, block->name);
    if (is_status)
        return ir_text(k->arena, "%suint b%u[];};\n", start, i);
    if (!block->read_singly)
        return ir_text(k->arena, "%s%s b%u[];};\n#define V%u(i) b%u[i]\n", start,
                       lower_words_type(block->words), i, i, i);
    if (block->words == 2)
        return ir_text(k->arena, "%suint b%u[];};\n#define V%u(i) uvec2(b%u[2*(i)],b%u[2*(i)+1])\n",
                       start, i, i, i, i);
    return ir_text(k->arena, "%suint b%u[];};\n#define V%u(i) FOUR(b%u,4*(i))\n", start, i, i, i);
}

static const char *declare_uniforms(struct lower_kernel *k, const char *code)
{
    struct lower_step *step = k->step;
    const char *text = "";

    for (unsigned i = 0; i < step->uniform_count; i++)
        text = ir_text(k->arena, "%slayout(location=%u) uniform int u%u;\n", text, i, i);
    if (lower_mentions(code, "zero") || lower_mentions(code, "opaque"))
        text = ir_text(k->arena, "%slayout(location=%u) uniform int zero;\n" CODY_GLSL_OPAQUE, text,
                       step->uniform_count++);
    if (!lower_step_has_first_group(step))
        return ir_text(k->arena, "%s#define GROUP ivec3(gl_WorkGroupID)\n", text);
    for (unsigned i = 0; 4 * i < step->size_count; i++)
        text = ir_text(k->arena, "%slayout(location=%u) uniform ivec4 s%u;\n", text,
                       step->uniform_count + 1 + i, i);
    return ir_text(k->arena,
                   "%slayout(location=%u) uniform ivec3 first_group;\n"
                   "#define GROUP (ivec3(gl_WorkGroupID)+first_group)\n",
                   text, step->uniform_count);
}

const char *lower_source(struct lower_kernel *k)
{
    const char *defines = ir_list_join(k->arena, &k->defines, "");
    const char *code = ir_list_join(k->arena, &k->functions, "");
    const char *library =
        lower_library(k->arena, k->target, ir_text(k->arena, "%s%s", defines, code));
    const char *blocks = "";

    for (unsigned i = 0; i < k->step->binding_count; i++)
        blocks = ir_text(k->arena, "%s%s", blocks, declare_block(k, i));
    const char *uniforms = declare_uniforms(k, ir_text(k->arena, "%s%s%s", library, defines, code));

    /* The library comes before the defines, whose names it may use for its own ends. */
    return ir_text(k->arena, "#version 310 es\nlayout(local_size_x=%" PRId64 ") in;\n%s%s%s%s%s%s",
                   k->local, uniforms, library,
                   strstr(blocks, "FOUR") ? "#define FOUR(b,i) uvec4(b[i],b[i+1],b[i+2],b[i+3])\n"
                                          : "",
                   blocks, defines, code);
}
