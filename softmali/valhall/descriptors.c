/* The descriptors of a compute job on Valhall (v9 and v10). */
#include "softmali/shader/builder.h"
#include "softmali/valhall/decode.h"

/* Words of the Compute Payload. */
enum {
    PAYLOAD_SIZE = 0,
    PAYLOAD_COUNT = 2,
    PAYLOAD_FIRST = 5,
    PAYLOAD_UNIFORM_PAIRS = 9,
    PAYLOAD_RESOURCES = 16,
    PAYLOAD_SHADER = 18,
    PAYLOAD_STORAGE = 20,
    PAYLOAD_UNIFORMS = 22,
    PAYLOAD_WORDS = 24,
};

/* On v10 there is no payload in memory, and these registers of the stream hold the same. */
enum {
    REGISTER_RESOURCES = 0,
    REGISTER_UNIFORMS = 8, /* the top byte of the pair counts them */
    REGISTER_SHADER = 16,
    REGISTER_STORAGE = 24,
    REGISTER_SIZE = 33,
    REGISTER_FIRST = 34,
    REGISTER_COUNT = 37,
};

enum {
    DESCRIPTOR_WORDS = 8,
    DESCRIPTOR_SHADER = 8,
    DESCRIPTOR_BUFFER = 9,
    STAGE_COMPUTE = 1,
    TABLE_WORDS = 4,
    TABLE_ALIGNMENT = 64, /* the number of tables is in the low bits of their address */
    TABLE_SHIFT = 24,     /* in a handle */
    MAX_TABLE_ENTRIES = 1024,
};

#define WARP_SIZE 16u

static bool read_payload(const struct softmali_job *job, uint32_t payload[PAYLOAD_WORDS])
{
    static const struct {
        uint8_t word, reg, count;
    } fields[] = {
        {PAYLOAD_SIZE, REGISTER_SIZE, 1},         {PAYLOAD_COUNT, REGISTER_COUNT, 3},
        {PAYLOAD_FIRST, REGISTER_FIRST, 3},       {PAYLOAD_RESOURCES, REGISTER_RESOURCES, 2},
        {PAYLOAD_SHADER, REGISTER_SHADER, 2},     {PAYLOAD_STORAGE, REGISTER_STORAGE, 2},
        {PAYLOAD_UNIFORMS, REGISTER_UNIFORMS, 2},
    };

    if (!job->registers)
        return softmali_job_read(job, job->payload, payload, PAYLOAD_WORDS * sizeof(*payload));
    for (unsigned i = 0; i < SOFTGPU_COUNT(fields); i++)
        for (unsigned word = 0; word < fields[i].count; word++)
            payload[fields[i].word + word] = job->registers[fields[i].reg + word];
    payload[PAYLOAD_UNIFORM_PAIRS] = softgpu_bits(payload[PAYLOAD_UNIFORMS + 1], 24, 8);
    payload[PAYLOAD_UNIFORMS + 1] = softgpu_bits(payload[PAYLOAD_UNIFORMS + 1], 0, 24);
    return true;
}

static bool read_grid(const struct softmali_job *job, struct softmali_grid *grid)
{
    uint32_t payload[PAYLOAD_WORDS] = {0};

    if (!read_payload(job, payload))
        return false;
    for (unsigned axis = 0; axis < 3; axis++) {
        grid->size[axis] = softgpu_bits(payload[PAYLOAD_SIZE], 10 * axis, 10) + 1;
        grid->count[axis] = payload[PAYLOAD_COUNT + axis];
        grid->first[axis] = payload[PAYLOAD_FIRST + axis];
    }
    return true;
}

/* Collects a table's buffers. Its other descriptors serve instructions that are not simulated. */
static bool read_table(const struct softmali_job *job, unsigned table, const uint32_t *entry,
                       struct softmali_program *program)
{
    uint64_t address = softmali_pair(entry) << 8 >> 8;
    uint32_t words[DESCRIPTOR_WORDS], count = entry[2] / sizeof(words);

    for (uint32_t i = 0; i < SOFTGPU_MIN(count, MAX_TABLE_ENTRIES); i++) {
        if (!softmali_job_read(job, address + i * sizeof(words), words, sizeof(words)))
            return false;
        if (softgpu_bits(words[0], 0, 4) != DESCRIPTOR_BUFFER)
            continue;
        if (program->buffer_count == SOFTMALI_MAX_BUFFERS)
            return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                                 "more than %u Buffer descriptors are not simulated",
                                 SOFTMALI_MAX_BUFFERS);
        program->buffers[program->buffer_count++] =
            (struct softmali_buffer){table << TABLE_SHIFT | i, words[1], softmali_pair(&words[2])};
    }
    return true;
}

static bool read_resources(const struct softmali_job *job, uint64_t tables,
                           struct softmali_program *program)
{
    uint64_t address = tables - tables % TABLE_ALIGNMENT;
    uint32_t entry[TABLE_WORDS];

    for (unsigned table = 0; table < tables % TABLE_ALIGNMENT; table++)
        if (!softmali_job_read(job, address + table * sizeof(entry), entry, sizeof(entry)) ||
            !read_table(job, table, entry, program))
            return false;
    return true;
}

static bool read_storage(const struct softmali_job *job, uint64_t address,
                         struct softmali_environment *environment)
{
    if (!softmali_read_storage(job, address, environment))
        return false;
    /* The address of thread storage is in units of 256 bytes, below a mode. */
    environment->thread_storage = environment->thread_storage << 16 >> 8;
    return true;
}

static bool read_program(const struct softmali_job *job, uint64_t address,
                         struct softmali_environment *environment, struct valhall_shader *shader,
                         struct softmali_builder *builder)
{
    enum {
        FLUSH_FLOATS = 1,
        FLUSH_ALL = 2
    };
    uint32_t words[DESCRIPTOR_WORDS];

    if (!softmali_job_read(job, address, words, sizeof(words)))
        return false;
    unsigned type = softgpu_bits(words[0], 0, 4), stage = softgpu_bits(words[0], 4, 4);

    if (type != DESCRIPTOR_SHADER || stage != STAGE_COMPUTE)
        return softmali_fail(job->fault, EXCEPTION_DATA_INVALID,
                             "the Shader Program descriptor at 0x%lx has type %u and stage %u, "
                             "not those of a compute shader",
                             address, type, stage);
    builder->flush_floats = softgpu_bits(words[0], 17, 2) >= FLUSH_FLOATS;
    builder->flush_halves = softgpu_bits(words[0], 17, 2) >= FLUSH_ALL;
    shader->registers = softgpu_bits(words[0], 30, 2) ? SOFTMALI_HALF_THE_REGISTERS : UINT64_MAX;
    shader->address = softmali_pair(&words[2]);
    environment->preload = (uint64_t)softgpu_bits(words[1], 0, 16) << 48;
    environment->warp_size = WARP_SIZE;
    return true;
}

static bool read_shader(const struct softmali_job *job, struct softmali_environment *environment,
                        struct softmali_builder *builder)
{
    struct valhall_shader shader = {0};
    uint32_t payload[PAYLOAD_WORDS] = {0};

    if (!read_payload(job, payload))
        return false;
    size_t uniform_bytes = softgpu_bits(payload[PAYLOAD_UNIFORM_PAIRS], 0, 8) * sizeof(uint64_t);

    /* Mesa leaves out the whole descriptor of a shader that does nothing. */
    if (!softmali_pair(&payload[PAYLOAD_SHADER])) {
        environment->warp_size = WARP_SIZE;
        softmali_build_control(builder, OP_END);
        return true;
    }
    return softmali_job_read(job, softmali_pair(&payload[PAYLOAD_UNIFORMS]), shader.uniforms,
                             SOFTGPU_MIN(uniform_bytes, sizeof(shader.uniforms))) &&
           read_resources(job, softmali_pair(&payload[PAYLOAD_RESOURCES]), builder->program) &&
           read_storage(job, softmali_pair(&payload[PAYLOAD_STORAGE]), environment) &&
           read_program(job, softmali_pair(&payload[PAYLOAD_SHADER]), environment, &shader,
                        builder) &&
           softmali_valhall_decode(job, &shader, builder);
}

const struct softmali_architecture softmali_valhall = {read_grid, read_shader};
