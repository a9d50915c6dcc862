#include "cli/counts.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/listing.h"
#include "workload/layers.h"

static struct cody_gpu_counts sum_of(const struct cli_counts *counts, uint32_t first, uint32_t end)
{
    struct cody_gpu_counts sum = {0};

    for (uint32_t i = first; i < end; i++) {
        const struct cody_gpu_counts *dispatch = &counts->dispatches[i];

        sum.jobs += dispatch->jobs;
        sum.instructions += dispatch->instructions;
        sum.multiply_adds += dispatch->multiply_adds;
        sum.bytes_read += dispatch->bytes_read;
        sum.bytes_fetched += dispatch->bytes_fetched;
        sum.bytes_written += dispatch->bytes_written;
        sum.spilling_threads += dispatch->spilling_threads;
    }
    return sum;
}

static void print_row(struct cody_gpu_counts sum, const char *name)
{
    struct cody_buffer line = {0};

    cody_buffer_printf(
        &line, "%5" PRIu64 " %14" PRIu64 " %12.0f%% %14" PRIu64 " %14" PRIu64 "  %s", sum.jobs,
        sum.instructions,
        sum.instructions ? 100.0 * (double)sum.multiply_adds / (double)sum.instructions : 0,
        sum.bytes_read, sum.bytes_written, name);
    cli_print_line(&line);
}

void cli_counts_print(const struct cli_counts *counts)
{
    const struct cody_plan *plan = &counts->workload->plan;
    struct cody_layer_walk layer = {.names = counts->workload->annex.layer_names};

    printf("%5s %14s %13s %14s %14s  %s\n", "jobs", "instructions", "multiply-adds", "bytes read",
           "bytes written", "layer");
    while (cody_layer_next(plan, &layer))
        print_row(sum_of(counts, layer.first, layer.end), layer.name);
    print_row(sum_of(counts, 0, plan->dispatch_count), "total");
    printf("\n%u kernels, and %" PRIu64 " bytes of GPU memory, of which weights take %" PRIu64
           ".\n",
           plan->kernel_count, counts->gpu_bytes, counts->weight_bytes);
    if (sum_of(counts, 0, plan->dispatch_count).spilling_threads)
        printf("Some kernels keep registers in memory; --json says which.\n");
    printf("Simulated on %s, with %s and %s. No board was timed.\n", counts->gpu,
           counts->has_weights ? "real weights" : "zeros for any weights",
           counts->has_inputs ? "your inputs" : "zeros for the inputs");
}

static cJSON *add_sum(cJSON *object, struct cody_gpu_counts sum)
{
    cJSON_AddNumberToObject(object, "jobs", (double)sum.jobs);
    cJSON_AddNumberToObject(object, "instructions", (double)sum.instructions);
    cJSON_AddNumberToObject(object, "multiply_adds", (double)sum.multiply_adds);
    cJSON_AddNumberToObject(object, "bytes_read", (double)sum.bytes_read);
    cJSON_AddNumberToObject(object, "bytes_fetched", (double)sum.bytes_fetched);
    cJSON_AddNumberToObject(object, "bytes_written", (double)sum.bytes_written);
    cJSON_AddNumberToObject(object, "spilling_threads", (double)sum.spilling_threads);
    return object;
}

static cJSON *layer_json(const struct cli_counts *counts, const struct cody_layer_walk *layer)
{
    const struct cody_plan *plan = &counts->workload->plan;
    cJSON *object = cJSON_CreateObject();

    cli_json_text(object, "name", layer->name);
    cli_json_text(object, "label", layer->label);
    add_sum(object, sum_of(counts, layer->first, layer->end));
    cJSON *list = cJSON_AddArrayToObject(object, "dispatches");

    for (uint32_t i = layer->first; i < layer->end; i++) {
        cJSON *item = cJSON_CreateObject();

        cli_json_text(item, "kernel", plan->kernels[plan->dispatches[i].kernel].name);
        cJSON_AddItemToArray(list, add_sum(item, counts->dispatches[i]));
    }
    return object;
}

bool cli_counts_print_json(const struct cli_counts *counts, struct cody_error *error)
{
    const struct cody_plan *plan = &counts->workload->plan;
    struct cody_layer_walk layer = {.names = counts->workload->annex.layer_names};
    cJSON *object = cJSON_CreateObject();

    cJSON_AddBoolToObject(object, "simulated", true);
    cli_json_text(object, "gpu", counts->gpu);
    cJSON_AddBoolToObject(object, "zero_weights", !counts->has_weights);
    cJSON_AddBoolToObject(object, "zero_inputs", !counts->has_inputs);
    cJSON *layers = cJSON_AddArrayToObject(object, "layers");
    cJSON *total = cJSON_AddObjectToObject(object, "total");

    while (cody_layer_next(plan, &layer))
        cJSON_AddItemToArray(layers, layer_json(counts, &layer));
    add_sum(total, sum_of(counts, 0, plan->dispatch_count));
    cJSON_AddNumberToObject(total, "gpu_bytes", (double)counts->gpu_bytes);
    cJSON_AddNumberToObject(total, "weight_bytes", (double)counts->weight_bytes);
    cJSON_AddNumberToObject(total, "cache_bytes", (double)counts->cache_bytes);
    cJSON_AddNumberToObject(total, "kernels", plan->kernel_count);
    return cli_json_print(object, error);
}
