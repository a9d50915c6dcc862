/*
 * Where a model is recorded and run: one table of functions, which process.c, daemon.c and
 * trusted.c fill. Each has a struct of its own that starts with a lib_runtime.
 */
#ifndef CODY_LIB_RUNTIME_H
#define CODY_LIB_RUNTIME_H

#include "base/unwind.h"
#include "client/relay/client.h"
#include "lib/bundle.h"
#include "lib/files.h"
#include "lib/settings.h"

struct lib_runtime {
    const struct lib_runtime_ops *ops;
    const struct lib_settings *settings;
    struct lib_bundle *bundle; /* if that is what it runs. It closes with the runtime. */
    /* Names the GPU, for messages and for the recordings that are kept. NULL if it keeps its own.
     */
    const char *gpu;
    bool is_language; /* set before it loads, and then it takes the token's recording and the
                         prompt's */
    /* Once loaded: the model's inputs and outputs, perhaps among others, and their memory. */
    const struct cody_binding *bindings;
    size_t count;
    void **data;
    struct cody_undo undo;
};

struct lib_runtime_ops {
    size_t size;
    /* Gets the struct zeroed, but for the first three. It is closed even after a failure. */
    bool (*open)(struct lib_runtime *runtime, struct cody_error *error);
    /* As cody_record, but for the GPU. No attempt in `stats` means that it had one kept. */
    bool (*record)(struct lib_runtime *runtime, const struct cody_record_options *options,
                   struct cody_buffer *recording, struct cody_record_stats *stats,
                   struct cody_error *error);
    /* One recording, or one for each layer. After a failure it can load others. */
    bool (*load)(struct lib_runtime *runtime, const struct lib_files *recordings,
                 struct cody_error *error);
    /* As a cody_sink's two, for weights files. After a failure the runtime is closed. */
    bool (*begin_weights)(struct lib_runtime *runtime, uint64_t size, struct cody_error *error);
    bool (*write_weights)(struct lib_runtime *runtime, const void *data, size_t size,
                          struct cody_error *error);
    /* From the inputs in `data` to the outputs there. */
    bool (*run)(struct lib_runtime *runtime, struct cody_error *error);
    /* In place of that, for a language model: as cody_decoder_step. */
    bool (*step)(struct lib_runtime *runtime, const struct cody_step *step, uint32_t *id,
                 struct cody_error *error);
    void (*close)(struct lib_runtime *runtime);

    /* NULL where there is no such thing. */
    /* Adds what tells this GPU from others, where `gpu` is only one of its names. */
    bool (*identify)(struct lib_runtime *runtime, struct cody_buffer *identity,
                     struct cody_error *error);
    bool (*release_gpu)(struct lib_runtime *runtime, struct cody_error *error);
    bool (*bind_sealed_weights)(struct lib_runtime *runtime, struct cody_error *error);
    /* `release` is the one that came with the inputs, or empty. */
    bool (*run_sealed)(struct lib_runtime *runtime, const struct cody_buffer *release,
                       const struct cody_buffer *inputs, struct cody_tee_receiver *receivers,
                       size_t count, struct cody_error *error);
    bool (*checkpoint)(struct lib_runtime *runtime, struct cody_buffer *file,
                       struct cody_error *error);
    /* With a bundle. The second brings its lease's status up to now. */
    bool (*report)(struct lib_runtime *runtime, struct cody_buffer *file, struct cody_error *error);
    bool (*look_at_lease)(struct lib_runtime *runtime, struct cody_error *error);
};

extern const struct lib_runtime_ops lib_process_ops, lib_daemon_ops, lib_trusted_ops;

/* The one that the settings choose, which it borrows. It takes any bundle. NULL on failure. */
struct lib_runtime *lib_runtime_open(const struct lib_settings *settings, struct lib_bundle *bundle,
                                     struct cody_error *error);
/* Takes NULL too. */
void lib_runtime_close(struct lib_runtime *runtime);
/* Has the workload's plan recorded, and puts its annex in the file. `trace` may be NULL. */
bool lib_runtime_record(struct lib_runtime *runtime, const struct cody_workload *workload,
                        struct cody_buffer *recording, struct cody_record_stats *stats,
                        struct cody_buffer *trace, struct cody_error *error);

/* For a runtime whose GPU is elsewhere: gives each input and output memory here, and scrubs it. */
void lib_runtime_stage(struct lib_runtime *runtime);
void lib_runtime_unstage(struct lib_runtime *runtime);

#endif
