/* A context's state, and what its files do for each other. */
#ifndef CODY_LIB_CONTEXT_CONTEXT_H
#define CODY_LIB_CONTEXT_CONTEXT_H

#include <sys/queue.h>

#include "lib/call.h"
#include "lib/settings.h"
#include "lib/shared_gpu.h"
#include "proto/net/credentials.h"
#include "workload/opencl/batch.h"
#include "workload/opencl/journal.h"
#include "workload/opencl/ragged.h"

/* A batch is cut at fixed points, so that a program's plans are the same in every run. */
#define LIB_BATCH_MAX_COMMANDS 1024u
#define LIB_BATCH_MAX_PAGES 1024u
#define LIB_BATCH_MAX_BYTES (512u << 20)
#define LIB_BATCH_MAX_PROGRAMS 16u

#define LIB_MAX_REPLAYS 64u /* that stay loaded */

/* GPU memory, which a cody_mem has, or the batch, or both. */
struct lib_pages {
    struct cody_dma dma;
    struct cody_mem *owner;
    bool in_batch;
    uint32_t buffer; /* of the batch's plan */
};

struct cody_mem {
    struct cody_context *context;
    struct lib_pages *pages;
    size_t size;
    uint32_t number; /* in the journal */
    LIST_ENTRY(cody_mem) link;
};

struct cody_program {
    struct cody_context *context;
    struct cody_cl_program compiled;
    bool in_batch, is_freed;
    LIST_ENTRY(cody_program) link;
};

struct lib_batch {
    struct cody_cl_batch commands;
    /* Each has room for what the last command adds. */
    struct lib_pages *pages[LIB_BATCH_MAX_PAGES + CODY_LAUNCH_MAX_POINTERS];
    struct cody_program *programs[LIB_BATCH_MAX_PROGRAMS];
    size_t page_count, program_count;
    uint64_t bytes;
};

struct lib_replay {
    uint8_t key[CODY_DIGEST_SIZE];
    struct cody_replay *replay;
};

struct cody_context {
    struct cody_context_info info;
    struct lib_settings *settings;
    struct lib_gpu *gpu;
    const struct cody_port *port;
    bool is_stuck; /* a GPU that would not reset may still reach the memory */
    uint64_t bytes;
    uint32_t mem_count;
    LIST_HEAD(, cody_mem) mems;
    LIST_HEAD(, cody_program) programs;
    struct lib_batch batch;
    struct cody_pinned_roots roots;
    struct lib_replay replays[LIB_MAX_REPLAYS]; /* the latest used first */
    size_t replay_count;
    struct cody_cl_journal *journal;
    const char *label;
};

/* As LIB_TRY, for a context that may be NULL. `name` is what the caller gave for it. What
 * such a call allocates needs an undo step, unless it stays in the context. */
#define LIB_TRY_CONTEXT(call, context, name)                                                       \
    LIB_TRY (call, (context) ? (context)->settings->options : NULL)                                \
        if (((call)->scope.keeps_all = true) && lib_given(context, name, &(call)->error))

/* context.c. Gives the command the present label, and puts it in the journal if there is one. */
bool lib_context_note(struct cody_context *context, struct cody_cl_command *command,
                      struct cody_error *error);

/* pages.c. NULL on failure. */
struct lib_pages *lib_pages_new(struct cody_context *context, size_t size,
                                struct cody_error *error);
/* Scrubs and frees them, unless they have an owner or are in the batch. */
void lib_pages_drop(struct cody_context *context, struct lib_pages *pages);
/* The CPU's access to that range lies between these two. */
uint8_t *lib_pages_open(struct cody_context *context, struct lib_pages *pages, size_t offset,
                        size_t size);
void lib_pages_written(struct cody_context *context, struct lib_pages *pages, size_t offset,
                       size_t size);

/* program.c. Likewise, unless it has not been freed or is in the batch. */
void lib_program_drop(struct cody_program *program);
/* cody_program_free, as an undo step. */
void lib_program_undo(void *program);
/* Its form for a ragged grid, or NULL. The caller frees it with cody_program_free. */
struct cody_program *lib_program_for_grid(const struct cody_program *original,
                                          const struct cody_cl_grid *grid,
                                          struct cody_error *error);

/* batch.c. Before a command: runs a batch that is full. */
bool lib_batch_make_room(struct cody_context *context, struct cody_error *error);
/* Gives the pages' number in the plan. */
uint32_t lib_batch_hold(struct cody_context *context, struct lib_pages *pages);
/* `program` is a launch's. */
void lib_batch_add(struct cody_context *context, const struct cody_cl_command *command,
                   struct cody_program *program);
bool lib_batch_run(struct cody_context *context, struct cody_error *error);
void lib_batch_empty(struct cody_context *context);
/* Empties it as a failure. It takes the context, and can be an undo step. */
void lib_batch_drop(void *handle);

/* replays.c. The batch's replay, which is recorded if need be, or NULL. Within a turn. */
struct cody_replay *lib_replay_of_batch(struct cody_context *context, struct lib_turn *turn,
                                        struct cody_error *error);
void lib_replays_close(struct cody_context *context, struct lib_turn *turn);

/* kept.c: what the cloud has answered to a plan, in a folder for each kind. */
bool lib_kept_find(const struct cody_context *context, const struct cody_workload *plan,
                   struct cody_buffer *answer);
/* Within a turn, and for a dry run with the GPU handed over. Fills an empty buffer, and keeps it.
 */
bool lib_kept_ask(struct cody_context *context, const struct cody_workload *plan,
                  struct cody_buffer *answer, struct cody_error *error);

#endif
