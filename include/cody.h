/*
 * cody: runs a model on a Mali or V3D GPU that has no GPU stack. Link with -lcody.
 *
 *     struct cody_failure failure;
 *     struct cody_session *session = cody_session_open("model.onnx", NULL, &failure);
 *
 *     cody_session_bind_file(session, NULL, "photo.jpg", &failure);
 *     cody_session_run(session, &failure);
 *     const float *scores = cody_session_result(session, NULL, &failure)->data;
 *
 * Failures. A call that can fail returns false or NULL, and fills in its last argument unless that
 * is NULL. The library never exits, prints or installs a signal handler.
 *
 * Ownership. The library copies what it is given. What it returns belongs to the handle that it
 * came from, and lasts until that is closed unless the call says otherwise. Every function that
 * closes or frees takes NULL too.
 *
 * State. The caller's locale and floating-point settings change no result.
 *
 * Threads. Different handles may be used at the same time, and sessions on one GPU take turns. One
 * handle serves one thread at a time, but for cody_session_cancel. Options that no thread changes
 * may be shared. A child of fork() must not use its parent's handles.
 *
 * Growth. Later releases add functions and enumerators, and add fields to the end of
 * the structs whose names end in _info, which only the library allocates.
 */
#ifndef CODY_H
#define CODY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's release, such as "0.2.0". */
const char *cody_version(void);

/* ---- Options ---- */

/* Where a model is recorded and run. */
enum cody_runtime {
    CODY_RUNTIME_PROCESS = 0,    /* this process, which needs access to the GPU */
    CODY_RUNTIME_DAEMON = 1,     /* gpushimd, which chooses the GPU and the cloud */
    CODY_RUNTIME_TEE = 2,        /* the trusted client in OP-TEE */
    CODY_RUNTIME_DAEMON_TEE = 3, /* the trusted client in gpushimd */
};

/*
 * Each is a text or a number. Setting one again replaces its value, but adds to a list. An option
 * that the chosen runtime cannot follow is refused, and one that a call has no use for is ignored.
 */
enum cody_option {
    CODY_OPTION_NONE = 0,

    /* Where. */
    CODY_OPTION_RUNTIME = 1, /* number: a cody_runtime; by default this process */
    CODY_OPTION_SOCKET = 2,  /* text: gpushimd's; by default /run/cody/gpushimd.sock */
    CODY_OPTION_GPU = 3,     /* text: from `cody gpus`; by default the machine's, or a simulation */
    CODY_OPTION_CLOUD =
        4, /* text: HOST:PORT; by default a private one, or a trusted client's own */

    /* Compiling a model. */
    CODY_OPTION_SHAPE = 16,     /* list of texts: [INPUT=]1x3x224x224, for symbolic sizes */
    CODY_OPTION_OUTPUT = 17,    /* list of texts: tensors to give in place of the model's outputs */
    CODY_OPTION_FIX = 18,       /* list of texts: INPUT=VALUE makes an input a constant */
    CODY_OPTION_PRECISION = 19, /* text: "fp16" halves the memory; "fp32" accepts float64 */
    CODY_OPTION_CONTEXT =
        20,                  /* number: a language model's tokens; by default its own, up to 2048 */
    CODY_OPTION_TARGET = 21, /* text: "mali" or "v3d"; by default that of the GPU */

    /* Recording. */
    CODY_OPTION_FRESH = 32, /* number: 1 records again, whatever has been kept */
    CODY_OPTION_CLOUD_TIMEOUT =
        33,                 /* number: seconds, for a silent or busy cloud; by default 300 */
    CODY_OPTION_SPOOL = 34, /* number: bytes of actions kept before the GPU is taken */

    /* Running. */
    /* text: a model, a weights file, sealed weights, or a folder of the layers' weights files */
    CODY_OPTION_WEIGHTS = 48,
    CODY_OPTION_NEXT_LAYER = 49,      /* list of texts: recordings, or folders, that run after it */
    CODY_OPTION_ALLOW_SIMULATED = 50, /* number: 1 runs a simulation's recording on a real GPU */
    CODY_OPTION_MAX_MEMORY = 51,      /* number: refuses a model that needs more bytes of the GPU */
    CODY_OPTION_JOB_TIMEOUT = 52,     /* number: seconds that one GPU job may take; by default 5 */
    CODY_OPTION_KEEP_GPU =
        53, /* number: 1 leaves it powered between runs, which are then shorter */
    CODY_OPTION_REPLAY_ONLY = 54, /* number: 1 opens only recordings, so no cloud is ever called */
    CODY_OPTION_ATTEMPTS = 55,    /* number: tries of a run in which the GPU fails */

    /* Images, for cody_session_bind_file. A pixel becomes (value / 255 - mean) / std. */
    CODY_OPTION_MEAN = 64, /* text: one number, or one for each channel, as in 0.485,0.456,0.406 */
    CODY_OPTION_STD = 65,  /* text: likewise */
    CODY_OPTION_FIT = 66,  /* text: "stretch" (the default), "crop" or "letterbox" */
    CODY_OPTION_BGR = 67,  /* number: 1 if the model takes blue first, as mean and std then do */

    /* With sealed weights (docs/trustzone.md). A release serves once: the first run spends it. */
    CODY_OPTION_RELEASE = 80, /* list of texts: files with the parties' keys */
    CODY_OPTION_RESUME = 81,  /* text: a checkpoint to start from */
    CODY_OPTION_EPOCH = 82,   /* number: that checkpoint's */

    /* With a bundle (docs/broker.md). */
    CODY_OPTION_BROKER = 83, /* list of texts: HOST:PORT, in place of those that it names */

    /* A language model's answers (docs/language.md). */
    CODY_OPTION_RAW = 128,    /* number: 1 applies no chat template */
    CODY_OPTION_SYSTEM = 129, /* text: the system message, before a conversation's first turn */
    CODY_OPTION_TOKENS = 130, /* number: the most in one answer */
    CODY_OPTION_TEMPERATURE = 131, /* text: such as 0.7; by default 0, which takes the likeliest */
    CODY_OPTION_TOP_K = 132,       /* number: samples among so many; by default 40, and 0 is all */
    CODY_OPTION_TOP_P = 133,       /* text: and among that share of the odds; by default 0.95 */
    CODY_OPTION_SEED = 134,        /* number: by default a random one for each answer */
    CODY_OPTION_STOP = 135, /* list of texts: tokens that end an answer, beside the model's */

    /* A context (docs/opencl.md). */
    CODY_OPTION_JOURNAL = 144, /* text: a new file for all its commands and data: `cody capture` */

    /* Measuring the recording protocol (docs/protocol.md). */
    CODY_OPTION_MODE = 96,        /* text: naive, m, md, mds or stream (the default) */
    CODY_OPTION_LINK = 97,        /* text: simulates wifi, cellular or RTT_MS,MBIT */
    CODY_OPTION_TIMING = 98,      /* number: with 1, a simulated GPU runs no shader */
    CODY_OPTION_CONFIDENCE = 99,  /* number: mds predicts after so many equal results */
    CODY_OPTION_MISPREDICT = 100, /* list of numbers: results of the trace to predict wrongly */
    CODY_OPTION_TRACE = 101,      /* number: 1 keeps each action, for CODY_FILE_TRACE */

    /* number: with 1, lines name an option as the cody command does: --shape, not `shape` */
    CODY_OPTION_FLAG_WORDING = 112,
};

enum cody_event {
    CODY_EVENT_NOTICE = 1,    /* a line on a choice made for the user, such as a batch of 1 */
    CODY_EVENT_PROGRESS = 2,  /* a line on a step of packing or recording */
    CODY_EVENT_SIMULATED = 3, /* no GPU was named or found, so this process simulates one */
};

/* NULL options are the defaults. A handle keeps its own copy. */
struct cody_options;

/*
 * None of these can fail, and the first never returns NULL. A bad value, or a lack of memory, fails
 * the call that is given the options.
 */
struct cody_options *cody_options_new(void);
/* A NULL text restores the default, and empties a list. */
void cody_options_set_text(struct cody_options *options, enum cody_option option, const char *text);
void cody_options_set_number(struct cody_options *options, enum cody_option option,
                             uint64_t number);
/*
 * Callbacks come on the thread that called the library, and must not call it. `user` has to outlive
 * the handles that were opened with these options, and a text lasts for the one call.
 */
void cody_options_on_event(struct cody_options *options,
                           void (*event)(void *user, enum cody_event kind, const char *line),
                           void *user);
/* Given the model's graph as text, after each of the compiler's passes. */
void cody_options_on_graph(struct cody_options *options,
                           void (*graph)(void *user, const char *pass, const char *text),
                           void *user);
/*
 * Asked while a call records, runs or waits: at most every 10 ms, and at least several times a
 * second. True ends the call with CODY_ERROR_CANCELLED.
 */
void cody_options_on_poll(struct cody_options *options, bool (*cancelled)(void *user), void *user);
void cody_options_free(struct cody_options *options);

/* ---- Failures ---- */

enum cody_error_code {
    CODY_ERROR_ARGUMENT = 1,    /* a wrong name, size, shape, option or order of calls */
    CODY_ERROR_FILE = 2,        /* a file is missing, damaged or of the wrong kind, or unwritable */
    CODY_ERROR_UNSUPPORTED = 3, /* the model has an operator, a type or a size that cody lacks */
    CODY_ERROR_CLOUD = 4,       /* a cloud or a broker cannot be reached, or a dry run failed */
    CODY_ERROR_REFUSED = 5,     /* by trust or a limit: a signature, a key, a lease, a quota */
    CODY_ERROR_GPU = 6,         /* the GPU is missing, busy or another one, or a run on it failed */
    CODY_ERROR_RUNTIME = 7,     /* gpushimd or OP-TEE cannot be reached, or has gone */
    CODY_ERROR_CHECK = 8,       /* a kernel found an index or an integer of this run out of range */
    CODY_ERROR_CANCELLED = 9,
    CODY_ERROR_MEMORY = 10, /* of this process, or of the GPU */
};

struct cody_failure {
    enum cody_error_code code;
    enum cody_option option; /* the one to set or to correct, or CODY_OPTION_NONE */
    char text[1024];         /* one line, which names the cause and if possible the fix */
};

/* Fails as any call that is given these options would for a bad value. */
bool cody_options_check(const struct cody_options *options, struct cody_failure *failure);

/* ---- Tensors ---- */

/* Numbered as in ONNX's TensorProto. Elements are packed, in row-major order. */
enum cody_dtype {
    CODY_FLOAT32 = 1,
    CODY_UINT8 = 2,
    CODY_INT8 = 3,
    CODY_UINT16 = 4,
    CODY_INT16 = 5,
    CODY_INT32 = 6,
    CODY_INT64 = 7,
    CODY_BOOL = 9,
    CODY_FLOAT16 = 10,
    CODY_FLOAT64 = 11,
    CODY_UINT32 = 12,
    CODY_UINT64 = 13,
};

/* An input or an output. Only a signature leaves anything open. */
struct cody_tensor_info {
    const char *name;
    enum cody_dtype dtype;      /* a signature may give another of ONNX's numbers, or 0 for none */
    int rank;                   /* -1 if open */
    const int64_t *dims;        /* `rank` sizes; -1 if open */
    const char *const *symbols; /* for each of those, the model's name for it, or NULL */
    size_t count;               /* elements; 0 if a size is open */
    size_t size;                /* bytes; likewise */
    bool padded;                /* an output whose shape depends on the data; this is its largest */
    const void *data;           /* only from cody_session_result */
};

/* "float32", or NULL for a number that is no cody_dtype. */
const char *cody_dtype_name(enum cody_dtype dtype);

/* ---- Signatures: a file's inputs and outputs, with no GPU and no cloud ---- */

struct cody_signature;

/*
 * Reads a model, a plan, a bundle, a recording or a folder of layers'. A model is not compiled:
 * its tensors are as it declares them, symbolic sizes included, but for CODY_OPTION_OUTPUT and
 * CODY_OPTION_FIX. A recording's signer is not checked.
 */
struct cody_signature *cody_signature_open(const char *path, const struct cody_options *options,
                                           struct cody_failure *failure);
/* NULL past the last. */
const struct cody_tensor_info *cody_signature_input(const struct cody_signature *signature,
                                                    size_t index);
const struct cody_tensor_info *cody_signature_output(const struct cody_signature *signature,
                                                     size_t index);
void cody_signature_close(struct cody_signature *signature);

/* ---- Sessions: a model on a GPU, at fixed shapes ---- */

struct cody_session;

/*
 * Loads a model, a plan, a recording or a folder of layers' recordings, with its weights: a
 * model's own, or those of CODY_OPTION_WEIGHTS. A model or a plan is recorded on its first use with
 * these shapes and this GPU. The recording is kept, in $CODY_HOME or by gpushimd, so later sessions
 * need no cloud. A pipe has to hold a recording. Weights, inputs and outputs never reach the cloud.
 *
 * A bundle opens in a trusted client. It is recorded likewise, and this call and each run get a
 * lease from its broker if there is none or it is near its end.
 */
struct cody_session *cody_session_open(const char *path, const struct cody_options *options,
                                       struct cody_failure *failure);
/* NULL past the last. */
const struct cody_tensor_info *cody_session_input(const struct cody_session *session, size_t index);
const struct cody_tensor_info *cody_session_output(const struct cody_session *session,
                                                   size_t index);

/*
 * Three ways to give an input its value, which then serves every run until it gets another. Here
 * and below, a NULL name is the first input or output.
 */

/* By value: copies exactly the input's size. */
bool cody_session_bind(struct cody_session *session, const char *name, const void *data,
                       size_t size, struct cody_failure *failure);
/* From a PNG or a JPEG, which is fitted to the input, or from a .npy, .pb or raw file. */
bool cody_session_bind_file(struct cody_session *session, const char *name, const char *path,
                            struct cody_failure *failure);
/* By address: the input's memory, to fill between runs. In this process it is the GPU's own. */
void *cody_session_map(struct cody_session *session, const char *name,
                       struct cody_failure *failure);

/*
 * After a failure there are no results, and the session can run again. The exceptions are
 * CODY_ERROR_RUNTIME, and a trusted client that has ended the session: every later run then fails.
 */
bool cody_session_run(struct cody_session *session, struct cody_failure *failure);
/*
 * Ends the run in progress, or else the next one, with CODY_ERROR_CANCELLED. Any thread or signal
 * handler may call it while the session is open. A trusted client finishes a run that it has begun.
 */
void cody_session_cancel(struct cody_session *session);

/* By address: an output of the latest run, with its true shape. It lasts until the next run. */
const struct cody_tensor_info *cody_session_result(struct cody_session *session, const char *name,
                                                   struct cody_failure *failure);
/* By value: copies that result's bytes to `data`, which has room for `size`. */
bool cody_session_read(struct cody_session *session, const char *name, void *data, size_t size,
                       struct cody_failure *failure);

/*
 * With a bundle: writes the report by which a data owner checks this device, and seals inputs for
 * it. It serves one session, this or a later one, and lasts until the next report or a restart.
 */
bool cody_session_report(struct cody_session *session, const char *path,
                         struct cody_failure *failure);
/* With a bundle: what is left of its lease. UINT64_MAX is no limit, and without a lease both are 0.
 */
bool cody_session_lease(struct cody_session *session, uint64_t *runs, uint64_t *seconds,
                        struct cody_failure *failure);
/*
 * With sealed weights or a bundle: runs all of a data owner's sealed inputs, and writes `count`
 * files of sealed outputs. Each is for the party with that ID, in 64 hexadecimal digits, or with
 * NULL for the inputs' owner.
 */
bool cody_session_run_sealed(struct cody_session *session, const char *inputs_path,
                             const char *const *parties, const char *const *output_paths,
                             size_t count, struct cody_failure *failure);
/* With sealed weights, after the last run: writes the sealed states, for CODY_OPTION_RESUME. */
bool cody_session_checkpoint(struct cody_session *session, const char *path,
                             struct cody_failure *failure);

/* Gives up a GPU that CODY_OPTION_KEEP_GPU has kept, until the next run. Fails if it is stuck. */
bool cody_session_release_gpu(struct cody_session *session, struct cody_failure *failure);
/* Resets and releases the GPU, and scrubs the weights and tensors. */
void cody_session_close(struct cody_session *session);

/* ---- Language models: a session of a GGUF file, or of its plan or bundle, holds a conversation
 * ---- */

enum cody_end {
    CODY_END_NONE = 0,
    CODY_END_STOP = 1,    /* the model gave a stop token */
    CODY_END_TOKENS = 2,  /* CODY_OPTION_TOKENS */
    CODY_END_CONTEXT = 3, /* the context is full */
};

struct cody_token_info {
    enum cody_end end; /* unless that is CODY_END_NONE, the answer is over and this is no token */
    uint32_t id;
    /* What the answer has gained, in whole UTF-8 characters and with a NUL after them. */
    const char *text;
    size_t size;
};

/*
 * Adds a user's turn, or raw text, and begins the answer. Of `options`, only those of answers
 * count, and NULL is the session's. An unfinished answer ends where it is. A failure changes
 * nothing.
 */
bool cody_session_prompt(struct cody_session *session, const char *text,
                         const struct cody_options *options, struct cody_failure *failure);
/*
 * Computes the answer's next token, which lasts until the next call. The GPU is kept until the
 * answer ends. After a failure or cody_session_cancel, another call goes on from the same place.
 */
const struct cody_token_info *cody_session_next(struct cody_session *session,
                                                struct cody_failure *failure);
/* The conversation's tokens, prompts and answers, until the next call. NULL for another model. */
const uint32_t *cody_session_tokens(const struct cody_session *session, size_t *count);
/* Starts a new conversation. */
void cody_session_forget(struct cody_session *session);

/* ---- Contexts: kernels in OpenCL C, on memory that stays with the GPU ---- */

/*
 * Commands take effect in their order, and wait in a batch until a result is needed. A batch is a
 * plan: recorded on its first use, and kept. Source, build options, grids and the sizes of memory
 * reach the cloud. The memory's contents and the values of arguments never do.
 *
 * Any command may run the batch, and so fail for an earlier command's sake. The batch is then
 * dropped, and if it had begun on the GPU, what its memory holds is undefined. The context goes on.
 * A context is one handle with its memory and its programs, and runs in this process.
 */
struct cody_context;
struct cody_mem;
struct cody_program;

#define CODY_MEM_MAX_SIZE (128u << 20)
#define CODY_MEM_ALIGNMENT 128u      /* of an argument's offset */
#define CODY_LAUNCH_MAX_GROUP 256u   /* work-items */
#define CODY_LAUNCH_MAX_LOCAL 32768u /* bytes of local memory */
#define CODY_LAUNCH_MAX_POINTERS 63u
#define CODY_LAUNCH_MAX_VALUES 4096u /* bytes */

struct cody_context_info {
    const char *gpu;   /* as in CODY_OPTION_GPU */
    const char *model; /* such as "Mali-G57" */
    unsigned cores;
    bool simulated;
    uint64_t batches;  /* that have ended so far, well or not */
    uint64_t failures; /* of those, the ones that were dropped */
    size_t waiting;    /* commands in the batch */
    double seconds;    /* that the latest one took to replay, without any time to record it */
};

enum cody_parameter_kind {
    CODY_PARAMETER_GLOBAL = 1,
    CODY_PARAMETER_CONSTANT = 2,
    CODY_PARAMETER_LOCAL = 3,
    CODY_PARAMETER_VALUE = 4,
    CODY_PARAMETER_OPAQUE = 5, /* an image or a sampler: such a kernel cannot be launched */
};

struct cody_parameter_info {
    const char *name, *type;
    enum cody_parameter_kind kind;
    unsigned qualifiers; /* OpenCL's CL_KERNEL_ARG_TYPE_ bits */
    size_t size;         /* of a value */
};

/* As the cloud's Mesa has compiled it for this GPU. */
struct cody_kernel_info {
    const char *name, *attributes;
    size_t required_group[3]; /* zeros unless the source has reqd_work_group_size */
    size_t max_group, group_multiple;
    size_t local_size, private_size; /* bytes that the kernel itself declares */
    size_t parameter_count;
    const struct cody_parameter_info *const *parameters;
};

struct cody_program_info {
    bool built;
    const char *log;
    /* These two build the same program again, with no file to include. */
    const char *source, *options;
    size_t kernel_count;
    const struct cody_kernel_info *const *kernels;
    bool non_uniform; /* -cl-arm-non-uniform-work-group-size: groups need not divide a grid */
};

/* A pointer is `mem`, which may be NULL, and `offset`. Local memory is a `size`. */
struct cody_launch_argument {
    struct cody_mem *mem;
    size_t offset;
    const void *value;
    size_t size;
};

/* As for clEnqueueNDRangeKernel. Sizes past `dimensions` are ignored. */
struct cody_launch {
    struct cody_program *program;
    size_t kernel;                                /* its index in the program's info */
    const struct cody_launch_argument *arguments; /* one for each parameter */
    unsigned dimensions;
    size_t offset[3], global[3];
    size_t local[3]; /* zeros leave it to the library */
};

/* Where rows of bytes lie. A pitch matters only if there are several rows, or slices. */
struct cody_region {
    struct cody_mem *mem;
    size_t offset, row_pitch, slice_pitch;
};

struct cody_context *cody_context_open(const struct cody_options *options,
                                       struct cody_failure *failure);
/* It stays up to date. */
const struct cody_context_info *cody_context_info(const struct cody_context *context);
/* Names the commands that follow, in the journal. The text has to last until the next name. */
void cody_context_label(struct cody_context *context, const char *name);
bool cody_context_launch(struct cody_context *context, const struct cody_launch *launch,
                         struct cody_failure *failure);
/* Runs the batch. */
bool cody_context_finish(struct cody_context *context, struct cody_failure *failure);
/* Drops the batch, releases the GPU, and scrubs and frees all memory and programs. */
void cody_context_close(struct cody_context *context);

/*
 * Takes clBuildProgram's options. The cloud compiles the source once, and its answer is kept. A
 * source that does not compile still gives a program, with the log. A bad option fails with
 * CODY_ERROR_ARGUMENT.
 */
struct cody_program *cody_program_build(struct cody_context *context, const char *source,
                                        const char *options, struct cody_failure *failure);
const struct cody_program_info *cody_program_info(const struct cody_program *program);
/* This and cody_mem_free may come before the batch has run. */
void cody_program_free(struct cody_program *program);

/* Zeroed. */
struct cody_mem *cody_mem_new(struct cody_context *context, size_t size,
                              struct cody_failure *failure);
/* Copies the data at once, and lets the batch wait. */
bool cody_mem_write(struct cody_mem *mem, size_t offset, const void *data, size_t size,
                    struct cody_failure *failure);
/* Runs the batch first, if that uses this memory. */
bool cody_mem_read(struct cody_mem *mem, size_t offset, void *data, size_t size,
                   struct cody_failure *failure);
/* `size` is bytes in a row, rows and slices. No byte may be in both. */
bool cody_mem_copy(const struct cody_region *to, const struct cody_region *from,
                   const size_t size[3], struct cody_failure *failure);
/* The pattern's size is a power of two up to 128, and divides the offset and the size. */
bool cody_mem_fill(struct cody_mem *mem, size_t offset, size_t size, const void *pattern,
                   size_t pattern_size, struct cody_failure *failure);
void cody_mem_free(struct cody_mem *mem);

/* ---- Packs: plans, weights and recordings as files, to ship ---- */

enum cody_pack_flag {
    CODY_PACK_WEIGHTS = 1 << 0, /* also computes the weights, if the file has any */
};

enum cody_file_kind {
    CODY_FILE_PLAN = 1,
    CODY_FILE_WEIGHTS = 2,
    CODY_FILE_RECORDING = 3,
    CODY_FILE_STATS = 4, /* of the dry run, as JSON: round trips, bytes and times */
    CODY_FILE_TRACE = 5, /* of the dry run, even a failed one; needs CODY_OPTION_TRACE */
};

struct cody_pack;

/* Compiles a model or a JSON plan, or reads a plan. `flags` are cody_pack_flags. */
struct cody_pack *cody_pack_open(const char *path, unsigned flags,
                                 const struct cody_options *options, struct cody_failure *failure);
/* Has the plan recorded on the options' runtime. */
bool cody_pack_record(struct cody_pack *pack, struct cody_failure *failure);
bool cody_pack_has(const struct cody_pack *pack, enum cody_file_kind kind);
/* The file appears whole or not at all. Only its owner can read a weights file. */
bool cody_pack_save(const struct cody_pack *pack, enum cody_file_kind kind, const char *path,
                    struct cody_failure *failure);
/* Makes a pack of each of the model's layers, and returns how many, or 0 on failure. */
size_t cody_pack_split(struct cody_pack *pack, struct cody_failure *failure);
/* One of those, which closes with the whole; NULL past the last. */
struct cody_pack *cody_pack_layer(struct cody_pack *pack, size_t index);
void cody_pack_close(struct cody_pack *pack);

#ifdef __cplusplus
}
#endif

#endif
