/* A simulated GPU's life and time. Its registers are its simulator's. */
#include "softgpu/device.h"

uint64_t softgpu_random(struct softgpu *gpu)
{
    /* SplitMix64. */
    uint64_t mixed = gpu->random += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

uint64_t softgpu_after(struct softgpu *gpu, uint64_t least, uint64_t most)
{
    uint64_t ns = least + softgpu_random(gpu) % (most - least + 1);

    return gpu->now + 1 + ns * SOFTGPU_MAX(gpu->slowdown, gpu->settings.slowdown);
}

void softgpu_report(struct softgpu *gpu, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    softgpu_vformat(gpu->last_fault, format, args);
    va_end(args);
    gpu->counters.faults++;
}

const struct softgpu_profile *
softgpu_profile_among(const struct softgpu_profile *(*at)(unsigned index), const char *name)
{
    for (unsigned i = 0; at(i); i++) {
        const char *known = at(i)->name, *given = name;

        while (*known && *known == *given)
            known++, given++;
        if (*known == *given)
            return at(i);
    }
    return NULL;
}

struct softgpu_traits softgpu_traits(const struct softgpu_profile *profile)
{
    return profile->simulator->traits(profile);
}

struct softgpu *softgpu_create(const struct softgpu_profile *profile, enum softgpu_mode mode,
                               const struct softgpu_host *host)
{
    struct softgpu *gpu = host->alloc(host->context, profile->simulator->size);

    if (!gpu)
        return NULL;
    __builtin_memset(gpu, 0, profile->simulator->size);
    gpu->profile = profile;
    gpu->mode = mode;
    gpu->host = *host;
    gpu->host.workers = host->parallel ? SOFTGPU_MIN(host->workers, SOFTGPU_MAX_WORKERS) : 1;
    gpu->settings = (struct softgpu_settings){
        .workers = SOFTGPU_MAX_WORKERS, .vector_bits = 512, .slowdown = 1};
    profile->simulator->init(gpu);
    return gpu;
}

void softgpu_destroy(struct softgpu *gpu)
{
    softgpu_power_cycle(gpu);
    gpu->host.free(gpu->host.context, gpu);
}

void softgpu_power_cycle(struct softgpu *gpu)
{
    gpu->profile->simulator->power_cycle(gpu);
    gpu->slowdown = 0;
}

void softgpu_forget_memory(struct softgpu *gpu)
{
    gpu->profile->simulator->forget_memory(gpu);
}

uint32_t softgpu_read(struct softgpu *gpu, uint32_t offset)
{
    uint32_t value = gpu->profile->simulator->read(gpu, offset);
    const struct softgpu_trigger *wrong = softgpu_strike(gpu, SOFTGPU_INJECT_WRONG_READ, offset);

    return wrong ? value ^ wrong->value : value;
}

void softgpu_write(struct softgpu *gpu, uint32_t offset, uint32_t value)
{
    gpu->profile->simulator->write(gpu, offset, value);
}

unsigned softgpu_irq_lines(const struct softgpu *gpu)
{
    return gpu->profile->simulator->irq_lines(gpu);
}

uint64_t softgpu_next_event(const struct softgpu *gpu)
{
    uint64_t due = gpu->profile->simulator->next_due(gpu);

    return due == SOFTGPU_NEVER ? due : due - gpu->now;
}

void softgpu_advance(struct softgpu *gpu, uint64_t ns, unsigned wake)
{
    gpu->profile->simulator->stray(gpu);
    while (!(softgpu_irq_lines(gpu) & wake)) {
        uint64_t next = softgpu_next_event(gpu);

        if (next > ns || next == SOFTGPU_NEVER) {
            gpu->now += ns == SOFTGPU_NEVER ? 0 : ns;
            return;
        }
        gpu->now += next;
        ns -= ns == SOFTGPU_NEVER ? 0 : next;
        gpu->profile->simulator->step(gpu);
    }
}

uint64_t softgpu_now(const struct softgpu *gpu)
{
    return gpu->now;
}

void softgpu_observe(struct softgpu *gpu, softgpu_observer *observer, void *context)
{
    gpu->observer = observer;
    gpu->observer_context = context;
}

const char *softgpu_last_fault(const struct softgpu *gpu)
{
    return gpu->last_fault;
}

const struct softgpu_counters *softgpu_counters(const struct softgpu *gpu)
{
    return &gpu->counters;
}
