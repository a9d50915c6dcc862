/*
 * A GPU of this process, which all sessions that name it share. They take turns in the order of
 * their coming, and whatever touches its port or a replay on it does so within a turn.
 */
#ifndef CODY_LIB_SHARED_GPU_H
#define CODY_LIB_SHARED_GPU_H

#include <sys/queue.h>

#include "base/unwind.h"
#include "client/gpu/gpu.h"
#include "client/replay/replay.h"
#include "cody.h"

struct lib_turn {
    struct lib_gpu *gpu;
    TAILQ_ENTRY(lib_turn) in_queue;
    struct cody_undo undo;
};

/* The options' GPU, or NULL. The caller is told of a simulation that they did not name. */
struct lib_gpu *lib_gpu_open(const struct cody_options *options, struct cody_error *error);
void lib_gpu_close(struct lib_gpu *gpu);
struct cody_gpu *lib_gpu_device(const struct lib_gpu *gpu);

/* Waits for a turn. With an error, the call may be cancelled meanwhile. */
bool lib_turn_begin(struct lib_turn *turn, struct lib_gpu *gpu, struct cody_error *error);
void lib_turn_end(struct lib_turn *turn);
/*
 * Within a turn: has the replay that has kept the GPU give it up, unless that is `next`, which may
 * keep it from here on. `next` may be NULL.
 */
enum cody_status lib_turn_hand_over(struct lib_turn *turn, struct cody_replay *next);
/* The same with NULL, but only if `replay` is the one. */
enum cody_status lib_turn_give_up(struct lib_turn *turn, const struct cody_replay *replay);

#endif
