#include "workload/lower/storage.h"

#include <ctype.h>

#include "workload/kernels/glsl.h"
#include "workload/lower/element.h"
#include "workload/lower/fields.h"

static bool is_in_memory(const struct lower_program *program, struct ir_value *value)
{
    value = ir_stored_as(program->fusion, value);
    return !value->operand_count || program->fusion->rooted[value->position];
}

int64_t lower_panel_size(const struct lower_program *program, struct ir_value *filter)
{
    int64_t bits = ir_storage_bits(lower_storage_of(program, filter));

    return is_in_memory(program, filter) ? ir_count(filter) / filter->shape.dims[0] * bits / 8 : 0;
}

static void define_load(struct lower_kernel *k, const char *name, const char *type,
                        const char *body)
{
    lower_add_function(k, ir_text(k->arena, "%s LOAD_%s(int i){%s}\n", type, name, body));
}

static const char *unpacked_block(struct lower_kernel *k, const char *array,
                                  struct ir_storage storage, unsigned type)
{
    unsigned words = lower_block_words(storage), each = 4 / words;
    bool is_nibbles = ir_storage_bits(storage) == 4;
    struct ir_list lanes = {0};

    for (unsigned j = 0; j < 4; j++)
        ir_list_add(k->arena, &lanes,
                    (void *)lower_unpack(k->arena, storage, type,
                                         words == 1 ? "u" : ir_text(k->arena, "u[%u]", j / each),
                                         ir_text(k->arena, "%u", j % each)));
    return ir_text(k->arena, "%s u=%s[i%s;return %s(%s);", lower_words_type(words), array,
                   is_nibbles ? ">>1]>>16*(i&1)" : "]", lower_vector_type(type),
                   ir_list_join(k->arena, &lanes, ","));
}

static const char *array_of(struct lower_kernel *k, const char *name)
{
    return ir_text(k->arena, "%c", tolower((unsigned char)*name));
}

void lower_bind_blocks(struct lower_kernel *k, const char *name, struct ir_value *value)
{
    struct ir_storage storage = lower_storage_of(k->program, value);
    const char *array = array_of(k, name), *type = lower_vector_type(value->type);

    lower_bind_array(k, array, storage.type ? lower_words_type(lower_block_words(storage)) : type,
                     value);
    if (storage.type)
        define_load(k, name, type, unpacked_block(k, array, storage, value->type));
    else
        lower_define(k, ir_text(k->arena, "LOAD_%s(i)", name), ir_text(k->arena, "%s[i]", array));
}

void lower_bind_elements(struct lower_kernel *k, const char *name, struct ir_value *value)
{
    struct ir_storage storage = lower_storage_of(k->program, value);
    const char *array = array_of(k, name), *element = ir_text(k->arena, "%s[i]", array);
    unsigned each = 32 / ir_storage_bits(storage);

    lower_bind_array(k, array, storage.type ? "uint" : lower_scalar_type(value->type), value);
    if (storage.type)
        element = lower_unpack(k->arena, storage, value->type,
                               ir_text(k->arena, "%s[(i)>>%d]", array, __builtin_ctz(each)),
                               ir_text(k->arena, "(i)&%u", each - 1));
    lower_define(k, ir_text(k->arena, "LOAD_%s1(i)", name), element);
}

/* The blocks of a step have all their scales in common, which Mesa then loads once. */
static void compute_filter(struct lower_kernel *k, struct ir_value *filter, int64_t width)
{
    struct lower_scope scope = {.arena = k->arena};
    struct lower_index step = lower_variable(&scope, "k", ir_count(filter) / 4);
    struct lower_index rest = lower_divide(&step, 4 * width);
    struct ir_list lanes = {0};

    lower_line(&scope, ir_text(k->arena, "int k=i-c*%" PRId64 "-j;", width));
    lower_line(&scope, ir_text(k->arena, "j+=%s;", lower_index_glsl(rest)));
    lower_line(&scope, ir_text(k->arena, "int step=%s;", lower_index_glsl(step)));
    step = lower_variable(&scope, "step", ir_count(filter) / 16 / width);
    struct lower_index block = lower_mad(lower_mad(step, 4, lower_variable(&scope, "c", 4)), width,
                                         lower_variable(&scope, "j", width));

    for (unsigned j = 0; j < 4; j++) {
        struct lower_index index = lower_mad(block, 4, lower_constant(&scope, j));

        ir_list_add(k->arena, &lanes, (void *)lower_element(k, filter, index).glsl);
    }
    const char *type = lower_vector_type(filter->type);

    lower_add_function(k,
                       ir_text(k->arena, "%s LOAD_FILTER(int i,int c,int j){%s\nreturn %s(%s);}\n",
                               type, ir_list_join(k->arena, &scope.lines, "\n"), type,
                               ir_list_join(k->arena, &lanes, ",")));
}

static bool is_half(const struct lower_kernel *k, struct ir_value *value)
{
    return lower_storage_of(k->program, value).type == CODY_TYPE_FLOAT16;
}

static bool takes_pairs(const struct lower_kernel *k, struct ir_value *product)
{
    if (!k->target->pairs_halves || product->op == IR_WINDOW ||
        !k->program->fusion->storage[product->position].is_loose ||
        !is_half(k, product->operands[1]))
        return false;
    return product->product->method == IR_WINOGRAD ||
           (is_half(k, product->operands[0]) && !ir_reads_elements(product));
}

void lower_bind_filter(struct lower_kernel *k, struct ir_value *product)
{
    struct ir_value *filter = product->operands[1];

    lower_define_int(k, "PAIRS", takes_pairs(k, product));
    if (takes_pairs(k, product))
        lower_add_function(k, CODY_GLSL_PAIRS);
    if (!is_in_memory(k->program, filter))
        return compute_filter(k, filter, product->product->width);
    lower_bind_blocks(k, "W", filter);
    lower_define(k, "LOAD_FILTER(i,c,j)", "LOAD_W(i)");
}

const char *lower_overflow_text(const struct lower_program *program, const struct ir_group *group)
{
    const struct ir_origin *origin = group->origin;

    if (!lower_storage_of(program, group->root).rounds)
        return NULL;
    return ir_beyond_half(program->graph, origin ? ir_text(program->graph, "%.64s '%.200s'",
                                                           origin->label, origin->name)
                                                 : "a tensor");
}

void lower_bind_result(struct lower_kernel *k, bool in_blocks)
{
    struct ir_value *root = k->step->group->root;
    struct ir_storage storage = lower_storage_of(k->program, root);
    const char *overflow = lower_overflow_text(k->program, k->step->group);
    const char *type = in_blocks ? lower_vector_type(root->type) : lower_scalar_type(root->type);

    ir_require(k->arena, in_blocks || !storage.type,
               "the compiler has packed what it writes singly; please report it");
    k->blocks[0] = (struct lower_block){
        .name = "y", .element = storage.type ? lower_words_type(lower_block_words(storage)) : type};
    if (!storage.type)
        return lower_define(k, in_blocks ? "STORE_Y(i,v)" : "STORE_Y1(i,v)", "y[i]=v");
    lower_add_function(k, ir_text(k->arena, "void STORE_Y(int i,%s v){%sy[i]=%s;}\n", type,
                                  overflow ? lower_check(k, "fits_half(v)", overflow) : "",
                                  lower_pack(k->arena, storage)));
}
