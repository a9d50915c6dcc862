#include "tests/replay/script.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/digest.h"
#include "proto/core/language.h"
#include "tests/replay/csf_script.h"
#include "tests/replay/v3d_script.h"

#define VALID_FROM 1000u
#define VALID_UNTIL 2000u
#define ROOT_KEY 0xffu
#define UNCERTIFIED_KEY 0xfeu

void script_add(struct script *script, struct cody_action action)
{
    struct cody_writer writer = {0};

    action.site = CODY_SITE(2, ++script->count);
    cody_action_encode(&writer, &action);
    writer = (struct cody_writer){cody_buffer_extend(&script->body, writer.used), writer.used, 0};
    cody_action_encode(&writer, &action);
}

void script_write(struct script *script, uint32_t reg, uint32_t value)
{
    ACT(script, WRITE, .reg = reg, .value = value);
}

void script_read(struct script *script, uint32_t reg, uint32_t value)
{
    ACT(script, READ, .reg = reg, .mask = ~0u, .value = value);
}

void script_poll(struct script *script, uint32_t reg, uint32_t mask, uint32_t value)
{
    ACT(script, POLL, .reg = reg, .mask = mask, .value = value, .time_us = 1000);
}

static void space_command(struct script *script, uint32_t command)
{
    script_poll(script, SCRIPT_AS(STATUS), MALI_AS_ACTIVE, 0);
    script_write(script, SCRIPT_AS(COMMAND), command);
}

static void flush(struct script *script)
{
    script_write(script, SCRIPT_AS(LOCKADDR_LO), MALI_AS_LOCK_4G);
    script_write(script, SCRIPT_AS(LOCKADDR_HI), 0);
    space_command(script, MALI_AS_LOCK);
    space_command(script, MALI_AS_FLUSH_MEM);
    script_poll(script, SCRIPT_AS(STATUS), MALI_AS_ACTIVE, 0);
}

void script_map(struct script *script, uint64_t va, uint64_t size)
{
    ACT(script, MAP, .va = va, .size = size, .value = SCRIPT_READ_WRITE);
    if (script->attached)
        flush(script);
}

void script_unmap(struct script *script, uint64_t va, uint64_t size)
{
    ACT(script, UNMAP, .va = va, .size = size);
    if (script->attached)
        flush(script);
}

void script_bind_tensor(struct script *script, uint64_t va, const struct cody_binding *binding)
{
    uint8_t bytes[CODY_MAX_NAME + 64];
    struct cody_writer writer = {bytes, sizeof(bytes), 0};

    cody_binding_encode(&writer, binding);
    ACT(script, BIND, .va = va, .size = cody_binding_size(binding), .data = bytes,
        .length = (uint32_t)writer.used);
}

void script_bind(struct script *script, uint64_t va, const char *name, unsigned role,
                 uint32_t words)
{
    script_bind_tensor(script, va,
                       &(struct cody_binding){name, (uint8_t)role, CODY_TYPE_UINT32, 1, {words}});
}

static void power_on(struct script *script, uint32_t on, uint32_t ready, unsigned present)
{
    script_write(script, on, script->gpu.features[present]);
    script_poll(script, ready, ~0u, script->gpu.features[present]);
}

void script_probe(struct script *script)
{
    const uint32_t *features = script->gpu.features;

    script_write(script, MALI_GPU_INT_MASK, 0);
    script_write(script, MALI_GPU_INT_CLEAR, MALI_GPU_IRQ_RESET_COMPLETED);
    script_write(script, MALI_GPU_CMD, MALI_GPU_SOFT_RESET);
    ACT(script, POLL, .flags = CODY_POLL_DIFFERS, .reg = MALI_GPU_INT_RAWSTAT,
        .mask = MALI_GPU_IRQ_RESET_COMPLETED, .time_us = 10000);
    script_write(script, MALI_GPU_INT_CLEAR, ~0u);
    script_write(script, MALI_GPU_INT_MASK, 0x30081);
    script_read(script, MALI_GPU_ID, features[CODY_FEATURE_GPU_ID]);
    script_read(script, MALI_LATEST_FLUSH_ID, 0);
    if (MALI_ARCHITECTURE(features[CODY_FEATURE_GPU_ID]) >= MALI_FIRST_VALHALL)
        script_write(script, MALI_SHADER_CONFIG, MALI_SHADER_VAR_ALGORITHM);
    script_write(script, MALI_TILER_CONFIG, features[JM_FEATURE_TILER_CONFIG]);
    power_on(script, MALI_L2_PWRON_LO, MALI_L2_READY_LO, JM_FEATURE_L2_PRESENT_LO);
    power_on(script, MALI_SHADER_PWRON_LO, MALI_SHADER_READY_LO, JM_FEATURE_SHADER_PRESENT_LO);
    power_on(script, MALI_TILER_PWRON_LO, MALI_TILER_READY_LO, JM_FEATURE_TILER_PRESENT_LO);
    script_write(script, MALI_MMU_INT_CLEAR, ~0u);
    script_write(script, MALI_MMU_INT_MASK, ~0u);
    script_write(script, MALI_JOB_INT_CLEAR, 0x70007);
    script_write(script, MALI_JOB_INT_MASK, 0x70007);
    script_write(script, MALI_PERFCNT_CFG, 0);
    script->attached = false;
}

void script_attach(struct script *script)
{
    flush(script);
    ACT(script, ATTACH, .reg = 0, .value = 1);
    script_write(script, SCRIPT_AS(MEMATTR_LO), MALI_AS_MEMATTR);
    script_write(script, SCRIPT_AS(MEMATTR_HI), 0);
    space_command(script, MALI_AS_UPDATE);
    script->attached = true;
}

void script_prepare(struct script *script, uint32_t head)
{
    script_read(script, SCRIPT_JS(COMMAND_NEXT), 0);
    if (!script->attached)
        script_attach(script);
    script_write(script, SCRIPT_JS(HEAD_NEXT_LO), head);
    script_write(script, SCRIPT_JS(HEAD_NEXT_HI), 0);
    script_write(script, SCRIPT_JS(AFFINITY_NEXT_LO),
                 script->gpu.features[JM_FEATURE_SHADER_PRESENT_LO]);
    script_write(script, SCRIPT_JS(AFFINITY_NEXT_HI), 0);
    script_write(script, SCRIPT_JS(CONFIG_NEXT), SCRIPT_JOB_CONFIG);
    script_write(script, SCRIPT_JS(FLUSH_ID_NEXT), 0);
}

void script_start(struct script *script)
{
    script_write(script, SCRIPT_JS(COMMAND_NEXT), MALI_JS_COMMAND_START);
}

void script_finish(struct script *script)
{
    ACT(script, WAIT_IRQ, .value = CODY_IRQ_JOB);
    script_read(script, MALI_JOB_INT_STAT, 1u << SCRIPT_SLOT);
    script_write(script, MALI_JOB_INT_MASK, 0);
    script_read(script, MALI_JOB_INT_RAWSTAT, 1u << SCRIPT_SLOT);
    script_write(script, MALI_JOB_INT_CLEAR, 1u << SCRIPT_SLOT);
    script_read(script, MALI_JOB_INT_JS_STATE, 0);
    script_read(script, MALI_JOB_INT_RAWSTAT, 0);
    script_write(script, MALI_JOB_INT_MASK, 0x70007);
}

void script_upload_store(struct script *script, uint64_t target, uint32_t value)
{
    enum {
        WRITE_VALUE_JOB = 2,
        IMMEDIATE_32 = 6
    };
    const uint32_t job[16] = {[4] = WRITE_VALUE_JOB << 1 | 1 << 16,
                              [8] = (uint32_t)target,
                              [9] = (uint32_t)(target >> 32),
                              [10] = IMMEDIATE_32,
                              [12] = value};

    ACT(script, UPLOAD, .va = SCRIPT_JOB, .data = (const uint8_t *)job, .length = sizeof(job));
}

static void jm_store(struct script *script, uint64_t target, uint32_t value)
{
    script_map(script, SCRIPT_JOB, CODY_PAGE_SIZE);
    script_upload_store(script, target, value);
    script_prepare(script, SCRIPT_JOB);
    script_start(script);
    script_finish(script);
    script_unmap(script, SCRIPT_JOB, CODY_PAGE_SIZE);
}

static void csf_probe(struct script *script)
{
    script_read(script, MALI_GPU_ID, script->gpu.features[CODY_FEATURE_GPU_ID]);
}

static const struct {
    void (*probe)(struct script *script);
    void (*store)(struct script *script, uint64_t target, uint32_t value);
} families[CODY_FAMILIES] = {
    [CODY_FAMILY_JM] = {script_probe, jm_store},
    [CODY_FAMILY_CSF] = {csf_probe, csf_store},
    [CODY_FAMILY_V3D] = {v3d_probe, v3d_store},
};

void script_store(struct script *script, uint64_t target, uint32_t value)
{
    families[script->gpu.family].store(script, target, value);
}

void script_bind_buffers(struct script *script)
{
    static const char *const names[] = {"x", "w", "y", "t"};

    for (unsigned i = 0; i < CODY_COUNT(names); i++) {
        script_map(script, SCRIPT_INPUT + i * CODY_PAGE_SIZE, CODY_PAGE_SIZE);
        script_bind(script, SCRIPT_INPUT + i * CODY_PAGE_SIZE, names[i], CODY_ROLE_INPUT + i,
                    SCRIPT_WORDS);
    }
}

void script_buffers(struct script *script)
{
    families[script->gpu.family].probe(script);
    script_bind_buffers(script);
}

void script_language(struct script *script)
{
    const struct cody_binding bindings[] = {
        {CODY_LANGUAGE_INPUT,
         CODY_ROLE_INPUT,
         CODY_TYPE_UINT8,
         1,
         {sizeof(struct cody_language_input)}},
        {"w", CODY_ROLE_WEIGHT, CODY_TYPE_UINT32, 1, {SCRIPT_WORDS}},
        {CODY_LANGUAGE_OUTPUT, CODY_ROLE_OUTPUT, CODY_TYPE_FLOAT32, 1, {SCRIPT_WORDS}},
        {"cache", CODY_ROLE_CACHE, CODY_TYPE_FLOAT16, 4, {2, 1, 8, 4}},
    };

    script_probe(script);
    for (unsigned i = 0; i < CODY_COUNT(bindings); i++) {
        script_map(script, SCRIPT_INPUT + i * CODY_PAGE_SIZE, CODY_PAGE_SIZE);
        script_bind_tensor(script, SCRIPT_INPUT + i * CODY_PAGE_SIZE, &bindings[i]);
    }
    script_store(script, SCRIPT_OUTPUT + 4 * SCRIPT_TOKEN, 0x3f800000 /* 1.0 */);
}

void script_workload(struct script *script, unsigned steps)
{
    script_buffers(script);
    for (unsigned i = 0; i < steps; i++) {
        script_store(script, SCRIPT_OUTPUT + 4 * i, 100 + i);
        script_store(script, SCRIPT_SCRATCH + 4 * i, 100 + i);
    }
}

static EVP_PKEY *key_of(uint8_t cloud, uint8_t number, uint8_t public_key[CODY_KEY_SIZE])
{
    const uint8_t seed[CODY_KEY_SIZE] = {cloud, number};
    EVP_PKEY *key = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, seed, sizeof(seed));
    size_t size = CODY_KEY_SIZE;

    if (public_key)
        EVP_PKEY_get_raw_public_key(key, public_key, &size);
    return key;
}

/* Appends the signature of what has been written, and frees the key. */
static void sign(struct cody_writer *writer, EVP_PKEY *key)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    uint8_t signature[CODY_SIGNATURE_SIZE];
    size_t size = sizeof(signature);

    EVP_DigestSignInit(context, NULL, NULL, NULL, key);
    EVP_DigestSign(context, signature, &size, writer->data, writer->used);
    cody_write_bytes(writer, signature, size);
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
}

void script_root(uint8_t cloud, uint8_t key[CODY_KEY_SIZE])
{
    EVP_PKEY_free(key_of(cloud, ROOT_KEY, key));
}

void script_sign(const struct script *script, struct signing signing, struct cody_buffer *to)
{
    struct cody_certificate node = {"node-1", .not_before = VALID_FROM, .not_after = VALID_UNTIL};
    uint8_t certificate[256], bytes[1024];
    struct cody_writer writer = {certificate, sizeof(certificate), 0};
    EVP_PKEY *root = key_of(signing.cloud, ROOT_KEY, node.root);

    EVP_PKEY_free(key_of(signing.cloud, signing.node, node.key));
    cody_certificate_encode(&writer, &node);
    sign(&writer, root);
    struct cody_recording_header header = {
        .body_size = script->body.size,
        .gpu = script->gpu,
        .signed_at = signing.signed_at ? signing.signed_at : VALID_FROM,
        .requester = "tests",
        .stack = "linux none\nmesa none\n",
        .sources = "panfrost_gpu.c\n" SCRIPT_SOURCE "\n",
        .certificate = certificate,
        .certificate_size = writer.used,
    };

    memcpy(header.plan_digest, script->plan_digest, CODY_DIGEST_SIZE);
    cody_sha256(script->body.data, script->body.size, header.body_digest);
    writer = (struct cody_writer){bytes, sizeof(bytes), 0};
    cody_recording_header_encode(&writer, &header);
    sign(&writer,
         key_of(signing.cloud, signing.by_uncertified_key ? UNCERTIFIED_KEY : signing.node, NULL));
    cody_buffer_add(to, bytes, writer.used);
}

void script_file(const struct script *script, struct cody_buffer *file)
{
    struct cody_buffer header = {0};

    script_sign(script, (struct signing){0}, &header);
    cody_recording_assemble(header.data, header.size, script->body.data, script->body.size, file);
    cody_buffer_free(&header);
}
