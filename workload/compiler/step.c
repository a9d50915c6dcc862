#include "workload/compiler/step.h"

#include <math.h>
#include <string.h>

#define WARP 16
#define LOCAL_SIZE 64
/* Kernels count in floats below this; it leaves room for invocations past the end. */
#define SMALL_COUNT (1 << 21)

static void require_bindable(struct cody_compiler *c, int64_t size)
{
    cody_require(c, size > 0, "tensors without elements are not supported");
    cody_require(c, size <= CODY_SLICE_MAX_SIZE,
                 "a tensor of %" PRId64 " MiB is over the limit of 128 MiB; use a smaller batch or "
                 "input",
                 cody_ceil_div(size, 1 << 20));
}

static struct cody_step *add_step(struct cody_compiler *c, const char *name, const char *body,
                                  struct cody_value *result)
{
    struct cody_step *step = cody_new(c, 1, sizeof(*step));
    struct cody_storage *storage = result->storage = cody_new(c, 1, sizeof(*storage));

    cody_require(c, c->steps.count < CODY_PLAN_MAX_DISPATCHES,
                 "the model is over the limit of %u dispatches", CODY_PLAN_MAX_DISPATCHES);
    c->layer_count += c->next_layer != NULL;
    *step = (struct cody_step){
        .compiler = c,
        .index = c->steps.count,
        .layer = c->layer_count - 1,
        .label = c->next_layer,
        .name = name,
        .body = body,
        .body_type = result->type,
        .result = result,
        .defines = "",
        .functions = "",
        .blocks = {{.name = "stored", .storage = storage}},
        .block_count = 1,
        .loads = "",
        .expression = "LANE(v, j)",
    };
    c->next_layer = NULL;
    *storage = (struct cody_storage){
        .binding.role = CODY_ROLE_SCRATCH,
        .size = 16 * cody_layout_vectors(result->layout, cody_count(result)),
        .producer = step,
        .last_layer = step->layer,
    };
    require_bindable(c, storage->size);
    cody_list_add(c, &c->steps, step);
    return step;
}

struct cody_step *cody_step_new(struct cody_compiler *c, const char *name, const char *body,
                                struct cody_shape shape, struct cody_layout layout)
{
    struct cody_value *result = cody_value_new(c, CODY_TYPE_FLOAT32, shape);

    result->layout = layout;
    struct cody_step *step = add_step(c, name, body, result);

    step->vector = true;
    return step;
}

static void run_for_each(struct cody_step *step, int64_t total)
{
    step->body = cody_text(step->compiler, "%s" CODY_GLSL_EACH, step->body);
    step->local = cody_min(LOCAL_SIZE, WARP * cody_ceil_div(total, WARP));
    int64_t groups = cody_ceil_div(total, step->local);

    step->groups[1] = cody_ceil_div(groups, CODY_DISPATCH_MAX_GROUPS);
    step->groups[0] = cody_ceil_div(groups, step->groups[1]);
    step->groups[2] = 1;
    cody_define_int(step, "TOTAL", total);
    cody_define_int(step, "GRID_ROW", step->groups[0] * step->local);
    cody_define_int(step, "ROW", step->result->layout.inner);
}

struct cody_step *cody_step_scalars(struct cody_compiler *c, const char *name, const char *body,
                                    unsigned type, struct cody_shape shape)
{
    struct cody_step *step = add_step(c, name, body, cody_value_new(c, type, shape));

    cody_define(step, "T", cody_gpu_type(type));
    run_for_each(step, cody_count(step->result));
    return step;
}

static const char *element_type(unsigned type, bool vector)
{
    return !vector ? cody_gpu_type(type) : cody_is_gpu_int(type) ? "ivec4" : "vec4";
}

struct cody_step *cody_step_vectors(struct cody_compiler *c, const char *name, const char *body,
                                    unsigned type, struct cody_shape shape,
                                    struct cody_layout layout)
{
    struct cody_step *step = cody_step_new(c, name, body, shape, layout);

    step->body_type = step->result->type = type;
    cody_define(step, "T", element_type(type, true));
    run_for_each(step, step->result->storage->size / 16);
    return step;
}

struct cody_step *cody_step_copy(struct cody_compiler *c, const struct cody_value *x,
                                 struct cody_shape shape, const char *index)
{
    struct cody_step *step = cody_step_scalars(
        c, "copy", cody_text(c, "T element(int i) { return x(%s); }\n", index), x->type, shape);

    cody_bind_reader(step, "x", x);
    return step;
}

void cody_define(struct cody_step *step, const char *name, const char *text)
{
    step->defines = cody_text(step->compiler, "%s#define %s %s\n", step->defines, name, text);
}

void cody_define_int(struct cody_step *step, const char *name, int64_t number)
{
    cody_define(step, name, cody_text(step->compiler, "%" PRId64, number));
}

void cody_define_ivec3(struct cody_step *step, const char *name, const int64_t numbers[3])
{
    cody_define(step, name,
                cody_text(step->compiler, "ivec3(%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                          numbers[2], numbers[1], numbers[0]));
}

const char *cody_float_glsl(struct cody_compiler *c, float number)
{
    uint32_t bits;

    memcpy(&bits, &number, sizeof(bits));
    return isfinite(number) ? cody_text(c, "(%.8e)", number)
                            : cody_text(c, "uintBitsToFloat(%#xu)", bits);
}

void cody_bind_storage(struct cody_step *step, const char *name, const char *element,
                       struct cody_storage *storage)
{
    bool sliced = step->block_count == 1 && step->row_size;

    require_bindable(step->compiler, sliced ? step->row_size : storage->size);
    step->blocks[step->block_count++] = (struct cody_block){name, element, storage};
    storage->is_read = true;
    if (storage->last_layer < step->layer)
        storage->last_layer = step->layer;
}

void cody_bind(struct cody_step *step, const char *name, const struct cody_value *value,
               bool vector)
{
    cody_bind_storage(step, name, element_type(value->type, vector),
                      value->data ? cody_weight_storage(step->compiler, value) : value->storage);
}

void cody_bind_reader(struct cody_step *step, const char *name, const struct cody_value *value)
{
    struct cody_compiler *c = step->compiler;
    const char *index;

    cody_bind(step, cody_text(c, "%s_", name), value, false);
    if (cody_layout_equal(value->layout, CODY_ROW_MAJOR))
        index = cody_text(c, "return %s_[i];", name);
    else
        index = cody_text(c,
                          "const int n = %" PRId64 ", inner = %" PRId64 ";\n"
                          "int row = quotient(i, inner), c = rest(row, n);\n"
                          "return %s_[((quotient(row, n) * ((n + 3) / 4) + (c >> 2) - row) * inner "
                          "+ i) * 4 + (c & 3)];",
                          value->layout.channels, value->layout.inner, name);
    step->functions = cody_text(c, "%s%s %s(int i) { %s }\n", step->functions,
                                cody_gpu_type(value->type), name, index);
}

static const char *declare_blocks(const struct cody_step *step)
{
    const char *text = "";

    for (unsigned i = 0; i < step->block_count; i++)
        text = cody_text(
            step->compiler, "%slayout(std430, binding = %u) restrict %s buffer B%u { %s %s[]; };\n",
            text, i, i ? "readonly" : "writeonly", i,
            i ? step->blocks[i].element : element_type(step->result->type, step->vector),
            step->blocks[i].name);
    return text;
}

static const char *define_put(const struct cody_step *step)
{
    return cody_text(step->compiler,
                     "#define LANE(v, j) %s\n#define F(j) %s\n"
                     "void put(int at, int row, %s v) {\n%sstored[at] = %s(%s);\n}\n",
                     step->vector ? "v.j" : "v", step->expression,
                     element_type(step->body_type, step->vector), step->loads,
                     element_type(step->result->type, step->vector),
                     step->vector ? "F(x), F(y), F(z), F(w)" : "F(x)");
}

const char *cody_step_source(const struct cody_step *step, int64_t first)
{
    bool small = true;

    /* A sliced block is a filter, whose indices are never divided. */
    for (unsigned i = 0; i < step->block_count; i++)
        small &= step->blocks[i].storage->size / 4 < SMALL_COUNT || (i == 1 && step->row_size);
    return cody_text(step->compiler,
                     "#version 310 es\n#define SMALL %s\n#define FIRST %" PRId64
                     "\n%slayout(local_size_x = %" PRId64 ") in;\n%s" CODY_GLSL_COMMON "%s%s%s",
                     small ? "true" : "false", first, step->defines, step->local,
                     declare_blocks(step), step->functions, define_put(step), step->body);
}
