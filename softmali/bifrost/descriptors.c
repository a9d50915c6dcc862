/* The descriptors of a compute job on Bifrost (v6 and v7). */
#include "softmali/bifrost/decode.h"
#include "softmali/shader/builder.h"

/* Words of the payload, in its Draw descriptor. */
enum {
    PAYLOAD_UNIFORM_BUFFERS = 14,
    PAYLOAD_UNIFORMS = 20,
    PAYLOAD_STATE = 22,
    PAYLOAD_STORAGE = 36,
    PAYLOAD_WORDS = 40,
};

/* Words of the Renderer State. */
enum {
    STATE_SHADER = 0,
    STATE_PROPERTIES = 4,
    STATE_PRELOAD = 12,
    STATE_WORDS = 16,
};

#define UNIFORM_BUFFER_UNIT 16u

/* One word holds six numbers, each less one. A second says where the last five start. */
static bool read_grid(const struct softmali_job *job, struct softmali_grid *grid)
{
    uint32_t invocation[2];

    if (!softmali_job_read(job, job->payload, invocation, sizeof(invocation)))
        return false;
    uint32_t shifts = invocation[1];
    const unsigned starts[] = {0,
                               softgpu_bits(shifts, 0, 5),
                               softgpu_bits(shifts, 5, 5),
                               softgpu_bits(shifts, 10, 6),
                               softgpu_bits(shifts, 16, 6),
                               softgpu_bits(shifts, 22, 6),
                               32};

    for (unsigned i = 0; i < 6; i++) {
        if (starts[i] > starts[i + 1])
            return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                                 "the Invocation descriptor's shifts 0x%x are out of order",
                                 shifts);
        (i < 3 ? grid->size : grid->count)[i % 3] =
            softgpu_bits(invocation[0], starts[i], starts[i + 1] - starts[i]) + 1;
    }
    return true;
}

/* A uniform buffer's handle is its index. Storage buffers are plain addresses, with no bounds. */
static bool read_uniform_buffers(const struct softmali_job *job, uint64_t address, unsigned count,
                                 struct softmali_program *program)
{
    if (count > SOFTMALI_MAX_BUFFERS)
        return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                             "more than %u Uniform Buffer descriptors are not simulated",
                             SOFTMALI_MAX_BUFFERS);
    for (unsigned i = 0; i < count; i++) {
        uint64_t descriptor;

        if (!softmali_job_read(job, address + i * sizeof(descriptor), &descriptor,
                               sizeof(descriptor)))
            return false;
        program->buffers[program->buffer_count++] =
            (struct softmali_buffer){i, (softgpu_bits(descriptor, 0, 12) + 1) * UNIFORM_BUFFER_UNIT,
                                     (descriptor >> 12) * UNIFORM_BUFFER_UNIT};
    }
    return true;
}

static bool read_shader(const struct softmali_job *job, struct softmali_environment *environment,
                        struct softmali_builder *builder)
{
    bool is_v7 = softmali_architecture_version(job->gpu->profile) >= 7;
    uint32_t payload[PAYLOAD_WORDS], state[STATE_WORDS];

    if (!softmali_job_read(job, job->payload, payload, sizeof(payload)) ||
        !softmali_job_read(job, softmali_pair(&payload[PAYLOAD_STATE]), state, sizeof(state)))
        return false;
    /* On v6, every thread has all its registers. */
    struct bifrost_shader shader = {
        .address = softmali_pair(&state[STATE_SHADER]),
        .registers = is_v7 && softgpu_bits(state[STATE_PROPERTIES], 12, 2)
                         ? SOFTMALI_HALF_THE_REGISTERS
                         : UINT64_MAX,
    };

    environment->preload = (uint64_t)softgpu_bits(state[STATE_PRELOAD], 0, 15) << 48;
    environment->warp_size = is_v7 ? 8 : 4;
    return softmali_job_read(job, softmali_pair(&payload[PAYLOAD_UNIFORMS]), shader.uniforms,
                             softgpu_bits(state[STATE_PRELOAD], 15, 7) * sizeof(uint64_t)) &&
           read_uniform_buffers(job, softmali_pair(&payload[PAYLOAD_UNIFORM_BUFFERS]),
                                softgpu_bits(state[STATE_PROPERTIES], 0, 8), builder->program) &&
           softmali_read_storage(job, softmali_pair(&payload[PAYLOAD_STORAGE]), environment) &&
           softmali_bifrost_decode(job, &shader, builder);
}

const struct softmali_architecture softmali_bifrost = {read_grid, read_shader};
