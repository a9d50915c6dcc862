/* What a compute job reads in the same way on every architecture. */
#include "softmali/compute.h"

#define STORAGE_WORDS 8u
#define NO_WORKGROUP_STORAGE 31u
/* The program counter has 24 bits, so a shader cannot cross a multiple of this. */
#define SEGMENT_SIZE (1u << 24)

bool softmali_read_storage(const struct softmali_job *job, uint64_t address,
                           struct softmali_environment *environment)
{
    uint32_t words[STORAGE_WORDS];

    if (!softmali_job_read(job, address, words, sizeof(words)))
        return false;
    unsigned instances = softgpu_bits(words[1], 0, 5), scale = softgpu_bits(words[1], 8, 5);

    environment->thread_bytes = 16ull << softgpu_bits(words[0], 0, 5);
    environment->thread_storage = softmali_pair(&words[2]);
    if (instances == NO_WORKGROUP_STORAGE || !scale)
        return true;
    if (softgpu_bits(words[1], 5, 2))
        return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                             "a Local Storage descriptor with a size base is not simulated");
    environment->workgroup_instances = 1u << instances;
    environment->workgroup_bytes = 1ull << (scale - 1);
    environment->workgroup_storage = softmali_pair(&words[4]);
    return true;
}

bool softmali_fetch(const struct softmali_job *job, uint64_t shader, uint64_t offset, void *to,
                    size_t size)
{
    if ((shader + offset) / SEGMENT_SIZE != shader / SEGMENT_SIZE)
        return softmali_fail(job->fault, EXCEPTION_INVALID_PC,
                             "the shader at 0x%lx crosses a 16 MB boundary", shader);
    return softmali_copy(job->gpu, job->space, shader + offset, to, size, SOFTGPU_EXECUTE,
                         job->fault);
}
