/* Scripted recordings: the actions that the panfrost driver would give, and a cloud to sign. */
#ifndef CODY_TESTS_REPLAY_SCRIPT_H
#define CODY_TESTS_REPLAY_SCRIPT_H

#include "client/host/host.h"
#include "proto/core/jm/registers.h"

#define SCRIPT_SLOT 1u
#define SCRIPT_JS(name) MALI_JS(SCRIPT_SLOT, MALI_JS_##name)
#define SCRIPT_AS(name) MALI_AS(0, MALI_AS_##name)
#define SCRIPT_JOB_CONFIG (MALI_JS_CONFIG_FLUSHES | 8u << 16)
#define SCRIPT_READ_WRITE (CODY_ACCESS_READ | CODY_ACCESS_WRITE)

/* Where script_workload puts its buffers, of a page each, and its jobs. */
#define SCRIPT_INPUT 0x2000000u
#define SCRIPT_WEIGHT 0x2001000u
#define SCRIPT_OUTPUT 0x2002000u
#define SCRIPT_SCRATCH 0x2003000u
#define SCRIPT_STATE 0x2004000u
#define SCRIPT_JOB 0x3fff000u
#define SCRIPT_WORDS 16u
#define SCRIPT_TOKEN 5u /* the likeliest, after any of script_language's */

/* Every register action is placed in this file of the driver, at the line of its number. */
#define SCRIPT_SOURCE "panfrost_job.c"

struct script {
    struct cody_gpu_identity gpu;
    uint8_t plan_digest[CODY_DIGEST_SIZE];
    struct cody_buffer body;
    uint32_t count;
    bool attached;
};

void script_add(struct script *script, struct cody_action action);
#define ACT(script, name, ...)                                                                     \
    script_add(script, (struct cody_action){.op = CODY_OP_##name, __VA_ARGS__})

void script_write(struct script *script, uint32_t reg, uint32_t value);
void script_read(struct script *script, uint32_t reg, uint32_t value);
void script_poll(struct script *script, uint32_t reg, uint32_t mask, uint32_t value);
void script_map(struct script *script, uint64_t va, uint64_t size);
void script_unmap(struct script *script, uint64_t va, uint64_t size);
void script_bind_tensor(struct script *script, uint64_t va, const struct cody_binding *binding);
/* A vector of `words` uint32s. */
void script_bind(struct script *script, uint64_t va, const char *name, unsigned role,
                 uint32_t words);

/* Resets and powers the GPU, and enables its interrupts. */
void script_probe(struct script *script);
void script_attach(struct script *script);
/* All that comes before a job's START. */
void script_prepare(struct script *script, uint32_t head);
void script_start(struct script *script);
/* Waits for the job and acknowledges it. */
void script_finish(struct script *script);
/* Uploads, at SCRIPT_JOB, a job that stores `value` at `target`. */
void script_upload_store(struct script *script, uint64_t target, uint32_t value);
/* Such a job, from its MAP to its UNMAP. This and the next three serve any family. */
void script_store(struct script *script, uint64_t target, uint32_t value);
/* Binds the input "x", the weight "w", the output "y" and the scratch "t". */
void script_bind_buffers(struct script *script);
/* Probes first. */
void script_buffers(struct script *script);
/* The same, and then for each i below `steps`, jobs that store 100 + i in y[i] and in t[i]. */
void script_workload(struct script *script, unsigned steps);
/* Serves as both of a language model's recordings, with the weight "w" and a context of 8. */
void script_language(struct script *script);

/* A cloud's keys follow from its number. */
struct signing {
    uint8_t cloud;
    uint8_t node; /* the certified key's number */
    bool by_uncertified_key;
    uint64_t signed_at; /* 0 is within the certificate's validity */
};

void script_root(uint8_t cloud, uint8_t key[CODY_KEY_SIZE]);
void script_sign(const struct script *script, struct signing signing, struct cody_buffer *to);
/* Makes the file, as cloud 0 would sign it. */
void script_file(const struct script *script, struct cody_buffer *file);

#endif
