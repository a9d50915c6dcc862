#include "workload/layers.h"

#include <stdlib.h>
#include <string.h>

#include "workload/recipe/recipe.h"
#include "workload/weights_file.h"

/* Each layer that has the error word gets every check's text, until they add up to this. */
#define MAX_REPEATED_CHECKS (64u << 20)

/* What the layer in hand does with one of the whole's buffers. Uses are enum cody_slice_use. */
struct usage {
    bool taken;
    uint8_t first, all; /* in the layer's first dispatch to use it, and in all of them */
    uint8_t later;      /* in the first dispatch after the layer to use it */
    uint32_t first_dispatch;
    uint32_t index; /* in the layer's plan */
};

/* Layers are cut from the last to the first, so that each knows what the later ones read. */
struct split {
    const struct cody_workload *whole;
    struct cody_plan_buffer *buffers; /* the whole's, with scratch buffers renamed */
    struct usage *usages;
    uint32_t *taken;        /* the layer's buffers, as the whole numbers them */
    uint32_t *kernel_place; /* for each kernel of the whole, 1 + its index in the layer, or 0 */
    bool *starts;           /* for each dispatch, whether a layer does */
    struct cody_plan part;
    struct cody_slice *more_slices; /* for all layers' dispatches, which renumber their buffers */
    uint32_t more_slices_used;
    struct cody_weights weights;
    struct cody_recipe *recipe; /* or NULL */
    const char **names, **checks;
    uint32_t name_count, check_count, layer_count;
    size_t repeated;
};

static void take(struct split *split, uint32_t buffer, uint32_t dispatch)
{
    struct usage *usage = &split->usages[buffer];

    if (usage->taken)
        return;
    *usage = (struct usage){.taken = true, .later = usage->later, .first_dispatch = dispatch};
    split->taken[split->part.buffer_count++] = buffer;
}

static void take_dispatch(struct split *split, const struct cody_dispatch *dispatch)
{
    struct cody_plan *part = &split->part;
    uint32_t *place = &split->kernel_place[dispatch->kernel], index = part->dispatch_count++;

    if (!*place) {
        part->kernels[part->kernel_count++] = split->whole->plan.kernels[dispatch->kernel];
        *place = part->kernel_count;
    }
    part->dispatches[index] = *dispatch;
    part->dispatches[index].kernel = *place - 1;
    part->dispatches[index].more_slices = split->more_slices + split->more_slices_used;
    split->more_slices_used += cody_dispatch_more_slices(dispatch);
    for (uint32_t i = 0; i < dispatch->slice_count; i++) {
        const struct cody_slice *slice = cody_dispatch_slice(dispatch, i);
        struct usage *usage = &split->usages[slice->buffer];

        *cody_dispatch_edit_slice(&part->dispatches[index], i) = *slice;
        take(split, slice->buffer, index);
        usage->all |= slice->use;
        usage->first |= usage->first_dispatch == index ? slice->use : 0;
    }
}

/* No dispatch touches an empty tensor, yet it is the caller's to give or to get. */
static void take_unused(struct split *split)
{
    for (uint32_t i = 0; i < split->whole->plan.buffer_count; i++) {
        unsigned role = split->buffers[i].binding.role;

        if (!split->usages[i].later && (role == CODY_ROLE_INPUT || role == CODY_ROLE_OUTPUT))
            take(split, i, 0);
    }
}

static bool choose_role(const struct usage *usage, struct cody_binding *binding,
                        struct cody_error *error)
{
    bool arrives = usage->first & CODY_SLICE_READ;
    bool leaves = binding->role == CODY_ROLE_OUTPUT || usage->later & CODY_SLICE_READ;

    if (binding->role == CODY_ROLE_STATUS)
        return true;
    if ((arrives && usage->all & CODY_SLICE_WRITTEN) || binding->role == CODY_ROLE_STATE ||
        binding->role == CODY_ROLE_CACHE)
        return cody_fail(error, "the plan cannot be split: a layer changes buffer %s in place",
                         binding->name);
    if (binding->role == CODY_ROLE_SCRATCH || binding->role == CODY_ROLE_OUTPUT)
        binding->role = arrives ? CODY_ROLE_INPUT : leaves ? CODY_ROLE_OUTPUT : CODY_ROLE_SCRATCH;
    return true;
}

static int compare_numbers(const void *one, const void *other)
{
    return (int)*(const uint32_t *)one - (int)*(const uint32_t *)other;
}

static bool place_buffers(struct split *split, struct cody_error *error)
{
    struct cody_plan *part = &split->part;

    qsort(split->taken, part->buffer_count, sizeof(*split->taken), compare_numbers);
    for (uint32_t i = 0; i < part->buffer_count; i++) {
        struct usage *usage = &split->usages[split->taken[i]];

        part->buffers[i] = split->buffers[split->taken[i]];
        if (!choose_role(usage, &part->buffers[i].binding, error))
            return false;
        *usage = (struct usage){.later = usage->first, .index = i};
    }
    for (uint32_t i = 0; i < part->dispatch_count; i++)
        for (uint32_t j = 0; j < part->dispatches[i].slice_count; j++) {
            struct cody_slice *slice = cody_dispatch_edit_slice(&part->dispatches[i], j);

            slice->buffer = split->usages[slice->buffer].index;
        }
    return true;
}

static bool has_error_word(const struct cody_plan *plan)
{
    for (uint32_t i = 0; i < plan->buffer_count; i++)
        if (plan->buffers[i].binding.role == CODY_ROLE_STATUS)
            return true;
    return false;
}

static bool cut_recipe(const struct split *split, struct cody_buffer *recipe,
                       struct cody_error *error)
{
    const struct cody_plan *part = &split->part;
    const char **names = cody_alloc(part->buffer_count, sizeof(*names));
    size_t count = 0;

    for (uint32_t i = 0; i < part->buffer_count; i++)
        if (cody_weights_cover(&part->buffers[i].binding))
            names[count++] = part->buffers[i].binding.name;
    bool done = cody_recipe_cut(split->recipe, names, count, recipe, error);

    free(names);
    return done;
}

static bool encode(struct split *split, uint32_t index, struct cody_workload *layer,
                   struct cody_error *error)
{
    const struct cody_workload *whole = split->whole;
    struct cody_annex annex = {.place = {whole->digest, index, split->layer_count}};
    struct cody_buffer recipe = {0};

    if (index < split->name_count) {
        annex.layer_names = &split->names[index];
        annex.layer_count = 1;
    }
    if (has_error_word(&split->part) &&
        (split->repeated += whole->annex.checks.left) <= MAX_REPEATED_CHECKS) {
        annex.checks = split->checks;
        annex.check_count = split->check_count;
    }
    bool done = !split->recipe || cut_recipe(split, &recipe, error);

    annex.recipe = recipe.data;
    annex.recipe_size = recipe.size;
    done = done && cody_workload_encode(layer, &split->part, &annex, error);
    cody_buffer_free(&recipe);
    return done;
}

/* The dispatches from `first` up to `end` become layer `index`. */
static bool extract(struct split *split, uint32_t first, uint32_t end, uint32_t index,
                    struct cody_workload *layer, struct cody_error *error)
{
    const struct cody_plan *whole = &split->whole->plan;

    split->part.buffer_count = split->part.kernel_count = split->part.dispatch_count = 0;
    for (uint32_t i = first; i < end; i++)
        take_dispatch(split, &whole->dispatches[i]);
    for (uint32_t i = first; i < end; i++)
        split->kernel_place[whole->dispatches[i].kernel] = 0;
    if (!first && whole->version > 1)
        take_unused(split);
    struct cody_buffer_sink weights = cody_buffer_sink_of(&layer->weights);

    return place_buffers(split, error) && encode(split, index, layer, error) &&
           (!split->whole->weights.size ||
            cody_weights_file_select(&weights.sink, layer->digest, layer->bindings,
                                     layer->plan.buffer_count, &split->weights, error));
}

static bool mark_scratch(struct split *split, char **names, struct cody_error *error)
{
    for (uint32_t i = 0; i < split->whole->plan.buffer_count; i++) {
        struct cody_binding *binding = &split->buffers[i].binding;

        split->buffers[i] = split->whole->plan.buffers[i];
        if (binding->role == CODY_ROLE_SCRATCH)
            binding->name = names[i] = cody_format(CODY_LAYER_TENSOR_MARK "%s", binding->name);
        else if (*binding->name == *CODY_LAYER_TENSOR_MARK)
            return cody_fail(error,
                             "the plan cannot be split: rename %s, since a leading %s marks "
                             "tensors between layers",
                             binding->name, CODY_LAYER_TENSOR_MARK);
    }
    return true;
}

static const char **list_texts(struct cody_reader texts, uint32_t *count)
{
    for (struct cody_reader counted = texts; cody_annex_next(&counted);)
        ++*count;
    const char **list = cody_alloc(*count, sizeof(*list));

    for (uint32_t i = 0; i < *count; i++)
        list[i] = cody_annex_next(&texts);
    return list;
}

/*
 * Layers that write one scratch buffer between them, as the parts of a concatenation, stay together
 * under the name of the first.
 */
static void find_starts(struct split *split)
{
    const struct cody_plan *plan = &split->whole->plan;
    bool *updated = cody_alloc(plan->buffer_count, sizeof(*updated));
    uint32_t pending = 0; /* buffers that a later dispatch updates */

    for (uint32_t i = plan->dispatch_count; i--;) {
        for (uint32_t j = 0; plan->version > 1 && j < plan->dispatches[i].slice_count; j++) {
            const struct cody_slice *slice = cody_dispatch_slice(&plan->dispatches[i], j);

            if (!(slice->use & CODY_SLICE_WRITTEN) ||
                plan->buffers[slice->buffer].binding.role != CODY_ROLE_SCRATCH)
                continue;
            pending -= updated[slice->buffer];
            pending += updated[slice->buffer] = slice->use & CODY_SLICE_READ;
        }
        split->starts[i] = !i || (cody_starts_layer(plan, i) && !pending);
    }
    free(updated);
}

static void count_layers(struct split *split)
{
    const struct cody_plan *plan = &split->whole->plan;
    uint32_t named = 0, given = split->name_count;

    for (uint32_t i = 0; i < plan->dispatch_count; i++) {
        if (split->starts[i] && named < given) {
            split->names[split->layer_count] = split->names[named];
            split->name_count = split->layer_count + 1;
        }
        split->layer_count += split->starts[i];
        named += cody_starts_layer(plan, i);
    }
}

static void open_split(struct split *split, const struct cody_workload *whole)
{
    const struct cody_plan *plan = &whole->plan;

    *split = (struct split){
        .whole = whole,
        .buffers = cody_alloc(plan->buffer_count, sizeof(*split->buffers)),
        .usages = cody_alloc(plan->buffer_count, sizeof(*split->usages)),
        .taken = cody_alloc(plan->buffer_count, sizeof(*split->taken)),
        .kernel_place = cody_alloc(plan->kernel_count, sizeof(*split->kernel_place)),
        .starts = cody_alloc(plan->dispatch_count, sizeof(*split->starts)),
        .more_slices = cody_alloc(cody_plan_more_slices(plan), sizeof(*split->more_slices)),
        .part.buffers = cody_alloc(plan->buffer_count, sizeof(*plan->buffers)),
        .part.kernels = cody_alloc(plan->kernel_count, sizeof(*plan->kernels)),
        .part.dispatches = cody_alloc(plan->dispatch_count, sizeof(*plan->dispatches)),
        .part.version = plan->version,
        .part.target = plan->target,
    };
    split->names = list_texts(whole->annex.layer_names, &split->name_count);
    split->checks = list_texts(whole->annex.checks, &split->check_count);
    find_starts(split);
    count_layers(split);
    if (whole->weights.size)
        cody_weights_open(&split->weights, whole->weights.data, whole->weights.size);
}

static void close_split(struct split *split)
{
    if (split->recipe)
        cody_recipe_close(split->recipe);
    free(split->buffers);
    free(split->usages);
    free(split->taken);
    free(split->starts);
    free(split->kernel_place);
    free(split->more_slices);
    free(split->part.buffers);
    free(split->part.kernels);
    free(split->part.dispatches);
    free(split->names);
    free(split->checks);
}

bool cody_layer_next(const struct cody_plan *plan, struct cody_layer_walk *layer)
{
    if (layer->end == plan->dispatch_count)
        return false;
    const char *name = cody_annex_next(&layer->names), *label = plan->dispatches[layer->end].layer;

    layer->label = label ? label : "";
    layer->name = name ? name : layer->label;
    layer->first = layer->end++;
    while (layer->end < plan->dispatch_count && !cody_starts_layer(plan, layer->end))
        layer->end++;
    return true;
}

bool cody_workload_split(const struct cody_workload *whole, struct cody_workload **layers,
                         size_t *count, struct cody_error *error)
{
    char **names = cody_alloc(whole->plan.buffer_count, sizeof(*names));
    uint32_t end = whole->plan.dispatch_count;
    struct cody_reader recipe = whole->annex.recipe;
    struct split split;

    open_split(&split, whole);
    *count = split.layer_count;
    *layers = cody_alloc(*count, sizeof(**layers));
    bool done = mark_scratch(&split, names, error) &&
                (!recipe.at || (split.recipe = cody_recipe_open(recipe.at, recipe.left, error)));

    for (uint32_t first = end, index = split.layer_count; done && first--;) {
        if (!split.starts[first])
            continue;
        index--;
        done = extract(&split, first, end, index, &(*layers)[index], error);
        end = first;
    }
    for (uint32_t i = 0; i < whole->plan.buffer_count; i++)
        free(names[i]);
    free(names);
    close_split(&split);
    if (!done) {
        cody_layers_free(*layers, *count);
        *layers = NULL;
        *count = 0;
    }
    return done;
}

void cody_layers_free(struct cody_workload *layers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cody_workload_free(&layers[i]);
    free(layers);
}
