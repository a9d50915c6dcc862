/* The "sim:" back end: a simulated GPU and its memory, behind the replayer's port. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "client/gpu/backend.h"
#include "client/gpu/dram.h"
#include "client/gpu/threads.h"
#include "client/replay/nano.h"
#include "softgpu/catalog/catalog.h"

#define PREFIX "sim:"
#define REGISTER_ACCESS_NS 200u
#define NS_PER_US 1000ull
/* From this size on, a system call zeroes memory faster than the CPU does. */
#define DISCARD_SIZE (16u * CODY_PAGE_SIZE)
#define LEFTOVER_BYTE 0xa5

struct sim {
    struct cody_gpu gpu;
    struct softgpu *model;
    struct cody_dram dram;
    struct cody_threads *threads;
    void (*counted)(void *user, const struct cody_gpu_counts *job);
    void *user;
    FILE *counts;
};

static void *host_alloc(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void host_free(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static uint8_t *host_page(void *context, uint64_t physical)
{
    const struct sim *sim = context;

    return cody_dram_page(&sim->dram, physical);
}

static void host_parallel(void *context, void (*work)(void *argument, unsigned index),
                          void *argument, unsigned count)
{
    const struct sim *sim = context;

    cody_threads_run(sim->threads, work, argument, count);
}

static void write_counts(FILE *file, const struct cody_gpu_counts *job)
{
    fprintf(file,
            "{\"instructions\": %" PRIu64 ", \"multiply_adds\": %" PRIu64
            ", \"bytes_read\": %" PRIu64 ", \"bytes_fetched\": %" PRIu64
            ", \"bytes_written\": %" PRIu64 "}\n",
            job->instructions, job->multiply_adds, job->bytes_read, job->bytes_fetched,
            job->bytes_written);
    fflush(file);
}

static void host_counted(void *context, const struct softgpu_counts *counts)
{
    const struct sim *sim = context;
    const struct cody_gpu_counts job = {1,
                                        counts->instructions,
                                        counts->multiply_adds,
                                        counts->bytes_read,
                                        counts->bytes_written,
                                        counts->bytes_fetched,
                                        counts->spilling_threads};

    if (sim->counts)
        write_counts(sim->counts, &job);
    if (sim->counted)
        sim->counted(sim->user, &job);
}

static uint32_t port_read(void *context, uint32_t reg)
{
    const struct sim *sim = context;

    softgpu_advance(sim->model, REGISTER_ACCESS_NS, 0);
    return softgpu_read(sim->model, reg);
}

static void port_write(void *context, uint32_t reg, uint32_t value)
{
    const struct sim *sim = context;

    softgpu_advance(sim->model, REGISTER_ACCESS_NS, 0);
    softgpu_write(sim->model, reg, value);
}

static uint64_t port_now_us(void *context)
{
    const struct sim *sim = context;

    return softgpu_now(sim->model) / NS_PER_US;
}

static void port_delay(void *context, uint32_t time_us)
{
    const struct sim *sim = context;

    softgpu_advance(sim->model, time_us * NS_PER_US, 0);
}

static void port_wait_irq(void *context, uint32_t time_us)
{
    const struct sim *sim = context;

    softgpu_advance(sim->model, time_us * NS_PER_US, SOFTGPU_ALL_LINES);
}

static bool port_reset(void *context)
{
    const struct sim *sim = context;

    softgpu_power_cycle(sim->model);
    return true;
}

static size_t offset_of(const struct sim *sim, const struct cody_dma *dma)
{
    return dma->cpu - sim->dram.cpu_view;
}

/* A dma has a handle only if its pages are in a row. */
static bool allocate(struct sim *sim, struct cody_dma *dma, bool in_a_row)
{
    size_t offset;

    if (!cody_dram_alloc(&sim->dram, dma->size, in_a_row, &offset))
        return false;
    dma->cpu = sim->dram.cpu_view + offset;
    dma->handle = in_a_row ? sim : NULL;
    /* So that a client which counts on new memory being zero finds out. */
    memset(sim->dram.gpu_view + offset, LEFTOVER_BYTE, CODY_PAGE_SIZE);
    return true;
}

static bool port_alloc(void *context, struct cody_dma *dma)
{
    return allocate(context, dma, false);
}

static bool port_alloc_contiguous(void *context, struct cody_dma *dma)
{
    return allocate(context, dma, true);
}

static void port_free(void *context, const struct cody_dma *dma)
{
    struct sim *sim = context;

    cody_dram_free(&sim->dram, offset_of(sim, dma));
}

static uint64_t port_physical(void *context, const struct cody_dma *dma, size_t offset)
{
    const struct sim *sim = context;

    return cody_dram_physical(&sim->dram, offset_of(sim, dma) + offset, dma->handle);
}

static void port_clean(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    const struct sim *sim = context;

    softgpu_memory_write(sim->model, sim->dram.gpu_view + offset_of(sim, dma) + offset,
                         dma->cpu + offset, size);
}

static void port_invalidate(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    const struct sim *sim = context;

    softgpu_memory_read(sim->model, dma->cpu + offset,
                        sim->dram.gpu_view + offset_of(sim, dma) + offset, size);
}

static void port_wipe(void *context, const struct cody_dma *dma)
{
    struct sim *sim = context;

    if (dma->size >= DISCARD_SIZE && cody_dram_discard(&sim->dram, offset_of(sim, dma), dma->size))
        return;
    memset(dma->cpu, 0, dma->size);
    port_clean(sim, dma, 0, dma->size);
}

static void describe(struct sim *sim, const struct softgpu_profile *profile)
{
    const struct softgpu_traits traits = softgpu_traits(profile);

    sim->gpu.port = (struct cody_port){
        .context = sim,
        .soc = profile->soc,
        .simulated = true,
        .read = port_read,
        .write = port_write,
        .now_us = port_now_us,
        .delay = port_delay,
        .wait_irq = port_wait_irq,
        .alloc = port_alloc,
        .free = port_free,
        .physical = port_physical,
        .clean = port_clean,
        .invalidate = port_invalidate,
        .wipe = port_wipe,
        .reset = port_reset,
        .alloc_contiguous = port_alloc_contiguous,
        .firmware = traits.firmware,
        .firmware_size = traits.firmware_size,
    };
    cody_nano_identify(&sim->gpu.port, &sim->gpu.identity);
}

static bool sim_configure(struct cody_gpu *gpu, const char *settings, struct cody_error *error)
{
    const char *bad = settings ? softgpu_configure(((struct sim *)gpu)->model, settings) : NULL;

    if (bad)
        return cody_fail(error,
                         "cannot use the simulator setting %.*s; docs/softmali.md lists them",
                         (int)strcspn(bad, ", "), bad);
    return true;
}

static void sim_close(struct cody_gpu *gpu)
{
    struct sim *sim = (struct sim *)gpu;

    if (sim->model)
        softgpu_destroy(sim->model);
    if (sim->counts)
        fclose(sim->counts);
    cody_threads_destroy(sim->threads);
    cody_dram_close(&sim->dram);
    free(sim);
}

static const struct softgpu_profile *find_profile(const char *name, struct cody_error *error)
{
    char lower[32] = "";

    for (size_t i = 0; name[i] && i + 1 < sizeof(lower); i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    const struct softgpu_profile *profile = softgpu_profile_find(lower);

    if (!profile) {
        cody_error_set(error, "unknown GPU " PREFIX "%s; `cody gpus` lists the names", name);
        cody_error_blame(error, CODY_CAUSE_ARGUMENT);
    }
    return profile;
}

static bool open_counts(struct sim *sim, struct cody_error *error)
{
    const char *path = secure_getenv(CODY_SIM_COUNTS_VARIABLE);

    return !path || !*path || (sim->counts = fopen(path, "ae")) ||
           cody_fail_as(error, CODY_CAUSE_FILE, "$" CODY_SIM_COUNTS_VARIABLE ": cannot open %s: %s",
                        path, strerror(errno));
}

static bool start(struct sim *sim, const struct softgpu_profile *profile,
                  const struct cody_gpu_options *options, struct cody_error *error)
{
    const struct softgpu_host host = {sim,
                                      host_alloc,
                                      host_free,
                                      host_page,
                                      host_parallel,
                                      cody_processors(),
                                      options->counted || sim->counts ? host_counted : NULL};

    sim->counted = options->counted;
    sim->user = options->user;
    sim->model = softgpu_create(profile, options->timing ? SOFTGPU_TIMING : SOFTGPU_FULL, &host);
    if (!sim->model)
        return cody_fail_as(error, CODY_CAUSE_MEMORY, "out of memory for the simulated GPU");
    describe(sim, profile);
    if (!sim_configure(&sim->gpu, getenv(CODY_SIM_VARIABLE), error))
        return cody_fail_within(error, "$" CODY_SIM_VARIABLE);
    return sim_configure(&sim->gpu, options->settings, error);
}

static struct cody_gpu *sim_open(const char *name, const struct cody_gpu_options *options,
                                 struct cody_error *error)
{
    const struct softgpu_profile *profile = find_profile(name, error);

    if (!profile)
        return NULL;
    struct sim *sim = cody_alloc(1, sizeof(*sim));

    sim->threads = cody_threads_create();
    if (cody_dram_open(&sim->dram, softgpu_traits(profile).address_bits, error) &&
        open_counts(sim, error) && start(sim, profile, options, error))
        return &sim->gpu;
    sim_close(&sim->gpu);
    return NULL;
}

static const char *sim_last_fault(const struct cody_gpu *gpu)
{
    return softgpu_last_fault(((const struct sim *)gpu)->model);
}

static struct cody_gpu_usage sim_usage(const struct cody_gpu *gpu)
{
    const struct sim *sim = (const struct sim *)gpu;
    const struct softgpu_counters *counters = softgpu_counters(sim->model);

    return (struct cody_gpu_usage){sim->dram.used, sim->dram.peak, counters->faults,
                                   counters->injected};
}

const struct cody_gpu_backend cody_sim_backend = {PREFIX,         sim_open,      sim_close,
                                                  sim_last_fault, sim_configure, sim_usage};

bool cody_gpu_list(unsigned index, struct cody_gpu_listing *listing)
{
    const struct softgpu_profile *profile = softgpu_profile_at(index);

    if (!profile)
        return false;
    struct cody_gpu_identity gpu = cody_gpu_in_soc(profile->soc, true);

    gpu.features[CODY_FEATURE_GPU_ID] = softgpu_traits(profile).id;
    *listing = (struct cody_gpu_listing){
        .model = profile->model,
        .architecture = cody_gpu_architecture(&gpu).version,
        .generation = cody_gpu_architecture(&gpu).name,
        .target = cody_family_of(&gpu)->target,
        .cores = softgpu_traits(profile).cores,
    };
    snprintf(listing->name, sizeof(listing->name), PREFIX "%s", profile->name);
    return true;
}
