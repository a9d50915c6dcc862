#include "lib/shared_gpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "lib/call.h"
#include "lib/options.h"

#define CANCEL_CHECK_NS 20000000L
#define NS_PER_SECOND 1000000000L

struct lib_gpu {
    LIST_ENTRY(lib_gpu) in_all;
    struct cody_gpu *device;
    bool timing;
    unsigned users;
    TAILQ_HEAD(, lib_turn) queue; /* the first has its turn */
    pthread_cond_t turn_ended;
    struct cody_replay *keeper;
};

/* Guards the list, the counts of users and the queues. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, lib_gpu) all = LIST_HEAD_INITIALIZER(all);

static void lock_all(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_all(void)
{
    pthread_mutex_unlock(&lock);
}

static void undo_lock(void *ignored)
{
    (void)ignored;
    unlock_all();
}

/* A child has none of the threads of its parent's GPUs, so it opens its own. */
static void forget_all(void)
{
    LIST_INIT(&all);
    unlock_all();
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(lock_all, unlock_all, forget_all);
}

static struct lib_gpu *add(const char *name, bool timing, struct cody_error *error)
{
    struct lib_gpu *gpu = cody_alloc(1, sizeof(*gpu));
    pthread_condattr_t monotonic;

    gpu->device = cody_gpu_open(name, &(struct cody_gpu_options){.timing = timing}, error);
    if (!gpu->device) {
        free(gpu);
        return NULL;
    }
    gpu->timing = timing;
    TAILQ_INIT(&gpu->queue);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&gpu->turn_ended, &monotonic);
    pthread_condattr_destroy(&monotonic);
    LIST_INSERT_HEAD(&all, gpu, in_all);
    return gpu;
}

/* A new GPU outlives this call's failure if another thread has joined it meanwhile. */
static struct lib_gpu *add_to_last(const char *name, bool timing, struct cody_error *error)
{
    struct lib_scope scope;

    lib_scope_enter(&scope);
    if (setjmp(scope.unwound)) {
        lib_scope_leave(&scope);
        cody_out_of_memory();
    }
    struct lib_gpu *gpu = add(name, timing, error);

    lib_scope_leave(&scope);
    return gpu;
}

static struct lib_gpu *find_or_add(const char *name, bool timing, struct cody_error *error)
{
    struct lib_gpu *gpu;

    name = name ? name : cody_gpu_default();
    lock_all();
    CODY_UNDO(locked, undo_lock, NULL);

    LIST_FOREACH (gpu, &all, in_all)
        if (!strcmp(cody_gpu_name(gpu->device), name) && gpu->timing == timing)
            break;
    if (gpu || (gpu = add_to_last(name, timing, error)))
        gpu->users++;
    unlock_all();
    return gpu;
}

static void undo_open(void *gpu)
{
    lib_gpu_close(gpu);
}

struct lib_gpu *lib_gpu_open(const struct cody_options *options, struct cody_error *error)
{
    const char *named = lib_text(options, CODY_OPTION_GPU);
    struct lib_gpu *gpu = find_or_add(named, lib_number(options, CODY_OPTION_TIMING), error);

    if (!gpu) {
        lib_blame(named ? CODY_OPTION_GPU : CODY_OPTION_NONE);
        return NULL;
    }
    CODY_UNDO(opened, undo_open, gpu);

    if (!named && !strcmp(cody_gpu_name(gpu->device), CODY_GPU_DEFAULT))
        lib_simulating(CODY_GPU_DEFAULT);
    return gpu;
}

void lib_gpu_close(struct lib_gpu *gpu)
{
    lock_all();
    if (!--gpu->users) {
        LIST_REMOVE(gpu, in_all);
        cody_gpu_close(gpu->device);
        pthread_cond_destroy(&gpu->turn_ended);
        free(gpu);
    }
    unlock_all();
}

struct cody_gpu *lib_gpu_device(const struct lib_gpu *gpu)
{
    return gpu->device;
}

/* Returns whether the turn has come, after a short wait if it has not. */
static bool await_turn(struct lib_turn *turn)
{
    struct lib_gpu *gpu = turn->gpu;
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += CANCEL_CHECK_NS;
    until.tv_sec += until.tv_nsec / NS_PER_SECOND;
    until.tv_nsec %= NS_PER_SECOND;
    lock_all();
    if (TAILQ_FIRST(&gpu->queue) != turn)
        pthread_cond_timedwait(&gpu->turn_ended, &lock, &until);
    bool come = TAILQ_FIRST(&gpu->queue) == turn;

    unlock_all();
    return come;
}

static void undo_begin(void *turn)
{
    lib_turn_end(turn);
}

bool lib_turn_begin(struct lib_turn *turn, struct lib_gpu *gpu, struct cody_error *error)
{
    turn->gpu = gpu;
    lock_all();
    TAILQ_INSERT_TAIL(&gpu->queue, turn, in_queue);
    unlock_all();
    cody_undo_add(&turn->undo, undo_begin, turn);
    while (!error || !lib_cancelled(NULL))
        if (await_turn(turn))
            return true;
    lib_turn_end(turn);
    return cody_fail_as(error, CODY_CAUSE_CANCELLED, "the wait for the GPU was interrupted");
}

void lib_turn_end(struct lib_turn *turn)
{
    cody_undo_drop(&turn->undo);
    lock_all();
    TAILQ_REMOVE(&turn->gpu->queue, turn, in_queue);
    pthread_cond_broadcast(&turn->gpu->turn_ended);
    unlock_all();
}

enum cody_status lib_turn_hand_over(struct lib_turn *turn, struct cody_replay *next)
{
    struct cody_replay *keeper = turn->gpu->keeper;

    turn->gpu->keeper = next;
    return keeper && keeper != next ? cody_replay_release(keeper) : CODY_OK;
}

enum cody_status lib_turn_give_up(struct lib_turn *turn, const struct cody_replay *replay)
{
    return turn->gpu->keeper == replay ? lib_turn_hand_over(turn, NULL) : CODY_OK;
}
