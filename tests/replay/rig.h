/* One test's GPU, script and replay. */
#ifndef CODY_TESTS_REPLAY_RIG_H
#define CODY_TESTS_REPLAY_RIG_H

#include "tests/replay/script.h"
#include "tests/replay/spy.h"
#include "tests/unit.h"

/* The buffers of script_buffers. */
enum {
    RIG_INPUT,
    RIG_WEIGHT,
    RIG_OUTPUT,
    RIG_SCRATCH,
};

/* The first word of the input and of the weight, after rig_ready. */
#define RIG_SECRET 0x5ec2e7u

struct rig {
    struct spy spy;
    struct script script;
    uint8_t root[CODY_KEY_SIZE];
    struct cody_replay_config config;
    struct cody_replay *replay;
};

#define assert_status(actual, expected)                                                            \
    assert_string_equal(cody_status_text(actual), cody_status_text(expected))

void rig_open_on(struct rig *rig, const char *gpu, struct cody_gpu_options options);
/* On a G57 that runs no shaders, or on a G610 or a V3D that does. */
void rig_open(struct rig *rig, const char *settings);
void rig_open_csf(struct rig *rig, const char *settings);
void rig_open_v3d(struct rig *rig, const char *settings);
/* Each closes the rig's earlier replay, and loads another. */
enum cody_status rig_load_file(struct rig *rig, const void *file, size_t size);
enum cody_status rig_load(struct rig *rig);
/* Loads the script, and binds an input and a weight that are not zero. */
void rig_ready(struct rig *rig);
/* Whether the output is that of script_workload. */
bool rig_output_is_right(struct rig *rig, unsigned steps);
/* The line that a user would see for the latest failure. It lasts until the next call. */
const char *rig_message(const struct rig *rig);
void rig_assert_says(const struct rig *rig, const char *words);
/* Also asserts that the GPU is released, and that all memory was zeroed and given back. */
void rig_close(struct rig *rig);
/* The script's last action is refused when loaded, and nothing of it can be run. Closes the rig. */
void rig_assert_refused(struct rig *rig, enum cody_status rule);
/* Steps the script as a dry run would, and closes the rig. Gives the first failure, or the end's.
 */
enum cody_status rig_run_live(struct rig *rig, uint32_t *result);
/* Runs a new rig for each allocation of a run, which then fails. Returns the number of runs. */
unsigned rig_fail_each_allocation(void (*ready)(struct rig *rig, const char *settings));

#endif
