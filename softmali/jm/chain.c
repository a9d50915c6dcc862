/* Job chains: the header that every architecture shares, and the jobs that need no shader. */
#include "softmali/jm/jm.h"

enum job_type {
    JOB_NULL = 1,
    JOB_WRITE_VALUE = 2,
    JOB_CACHE_FLUSH = 3,
    JOB_COMPUTE = 4,
};

/* Words of a header. */
enum {
    HEADER_STATUS = 0,
    HEADER_CONTROL = 4,
    HEADER_NEXT = 6,
    HEADER_WORDS = 8,
};

enum value_type {
    VALUE_CYCLES = 1,
    VALUE_TIMESTAMP = 2,
    VALUE_ZERO = 3,
    VALUE_8_BITS = 4,
    VALUE_64_BITS = 7,
};

#define JOB_ALIGNMENT 64u
#define JOB_NS (2 * SOFTGPU_US)

static bool write_value(const struct softmali_job *job)
{
    uint32_t payload[6];

    if (!softmali_job_read(job, job->payload, payload, sizeof(payload)))
        return false;
    uint32_t type = payload[2];
    uint64_t value = softmali_pair(&payload[4]);

    if (type < VALUE_CYCLES || type > VALUE_64_BITS)
        return softmali_fail(job->fault, EXCEPTION_DATA_INVALID, "unknown type %u of value", type);
    if (type == VALUE_CYCLES)
        value = softmali_cycles(job->gpu);
    else if (type == VALUE_TIMESTAMP)
        value = job->gpu->base.now;
    else if (type == VALUE_ZERO)
        value = 0;
    return softmali_copy(job->gpu, job->space, softmali_pair(payload), &value,
                         type < VALUE_8_BITS ? sizeof(value) : 1u << (type - VALUE_8_BITS),
                         SOFTGPU_WRITE, job->fault);
}

static bool flush_caches(const struct softmali_job *job)
{
    uint32_t payload[2];

    if (!softmali_job_read(job, job->payload, payload, sizeof(payload)))
        return false;
    /* The second word's bits are those of the L2: clean, and invalidate. */
    softmali_cache_flush(job->gpu, payload[1] & 2 ? SOFTGPU_CLEAN_INVALIDATE : payload[1] & 1);
    return true;
}

static bool refuse_type(const struct softmali_job *job, unsigned type)
{
    static const char *const names[] = {
        [5] = "vertex",   [6] = "geometry",        [7] = "tiler",         [8] = "fused",
        [9] = "fragment", [10] = "indexed vertex", [11] = "malloc vertex"};

    return softmali_fail(job->fault, EXCEPTION_JOB_CONFIG, "job type %u (%s) is not simulated",
                         type,
                         type < SOFTGPU_COUNT(names) && names[type] ? names[type] : "unknown");
}

static bool start_job(const struct softmali_job *job, unsigned type, uint64_t *ns)
{
    switch (type) {
    case JOB_NULL:
        return true;
    case JOB_WRITE_VALUE:
        return write_value(job);
    case JOB_CACHE_FLUSH:
        return flush_caches(job);
    case JOB_COMPUTE:
        return softmali_check_errata(job->gpu, job->fault) && softmali_compute_start(job, ns);
    default:
        return refuse_type(job, type);
    }
}

static bool fetch(const struct softmali_job *job, struct softmali_slot *slot, uint64_t *ns)
{
    uint32_t header[HEADER_WORDS];

    *ns = JOB_NS;
    /* The cores serve one compute job at a time; other slots wait their turn. */
    if (job->gpu->compute)
        return true;
    if (slot->tail % JOB_ALIGNMENT)
        return softmali_fail(job->fault, EXCEPTION_JOB_CONFIG, "its header is not aligned");
    if (!softmali_job_read(job, slot->tail, header, sizeof(header)))
        return false;
    if (header[HEADER_STATUS])
        return softmali_fail(job->fault, EXCEPTION_JOB_CONFIG,
                             "its header still has status 0x%x, from an earlier run",
                             header[HEADER_STATUS]);
    if (!start_job(job, softgpu_bits(header[HEADER_CONTROL], 1, 7), ns))
        return false;
    slot->following = softmali_pair(&header[HEADER_NEXT]);
    slot->phase = job->gpu->compute ? SOFTMALI_COMPUTING : SOFTMALI_RETIRING;
    return true;
}

static bool write_back(struct softmali *gpu, const struct softmali_slot *slot, uint32_t status,
                       uint64_t fault_address, struct softmali_fault *fault)
{
    uint64_t start[] = {status, fault_address};

    return slot->current.config & JS_CONFIG_NO_WRITE_BACK ||
           softmali_copy(gpu, softmali_slot_space(slot), slot->tail, start, sizeof(start),
                         SOFTGPU_WRITE, fault);
}

void softmali_chain_mark(struct softmali *gpu, const struct softmali_slot *slot,
                         const struct softmali_fault *fault)
{
    struct softmali_fault ignored;

    write_back(gpu, slot, fault->exception, fault->address, &ignored);
}

bool softmali_chain_step(struct softmali *gpu, struct softmali_slot *slot, uint64_t *ns,
                         struct softmali_fault *fault)
{
    const struct softmali_job job = {.gpu = gpu,
                                     .space = softmali_slot_space(slot),
                                     .cores = slot->current.affinity,
                                     .payload = slot->tail + HEADER_WORDS * sizeof(uint32_t),
                                     .fault = fault};

    if (slot->phase == SOFTMALI_FETCHING)
        return fetch(&job, slot, ns);
    if (slot->phase == SOFTMALI_COMPUTING) {
        if (!softmali_compute_slice(gpu, ns, fault))
            return false;
        if (!gpu->compute)
            slot->phase = SOFTMALI_RETIRING;
        return true;
    }
    if (!write_back(gpu, slot, EXCEPTION_DONE, 0, fault))
        return false;
    slot->tail = slot->following;
    slot->phase = SOFTMALI_FETCHING;
    return true;
}
