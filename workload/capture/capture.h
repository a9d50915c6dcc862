/*
 * Makes a plan of several runs of an OpenCL program, by comparing their journals (docs/capture.md).
 * The last run is held out: it can refuse a capture, but it gives the plan nothing.
 */
#ifndef CODY_WORKLOAD_CAPTURE_CAPTURE_H
#define CODY_WORKLOAD_CAPTURE_CAPTURE_H

#include "workload/opencl/journal_reader.h"
#include "workload/tensor.h"

#define CODY_CAPTURE_MIN_RUNS 3u
#define CODY_CAPTURE_NONE UINT32_MAX

struct cody_capture_run {
    const char *text; /* its case */
    struct cody_cl_trace trace;
    struct cody_tensor file; /* the elements of the file that the text names, if `data` is set */
};

/* Runs commands again, which tells what memory holds between a loop's iterations. */
struct cody_capture_device {
    /* Any command. A read's bytes go to `read`. A kernel's failure has CODY_CAUSE_GPU. */
    bool (*run)(struct cody_capture_device *device, const struct cody_cl_command *command,
                void *read, struct cody_error *error);
    bool (*finish)(struct cody_capture_device *device, struct cody_error *error);
    /* Frees memory, whose number may then be given again. */
    void (*release)(struct cody_capture_device *device, uint32_t mem);
};

enum cody_capture_edit_kind {
    CODY_CAPTURE_RENAME,
    CODY_CAPTURE_TYPE,
    CODY_CAPTURE_SHAPE,
    CODY_CAPTURE_DROP,
};

/* What the user says of an input or an output. */
struct cody_capture_edit {
    enum cody_capture_edit_kind kind;
    const char *name;        /* to drop, a pattern as in fnmatch */
    struct cody_binding new; /* only what the kind changes */
};

struct cody_capture_options {
    bool no_loop;    /* the plan is the whole run */
    uint32_t period; /* the launches in one iteration; 0 finds a loop if there is one */
    bool allow_read_backs;
    const struct cody_capture_edit *edits;
    size_t edit_count;
    struct cody_capture_device *device;
};

/* An input or an output. */
struct cody_capture_port {
    struct cody_binding binding;
    char *found_name;  /* before any edit */
    uint32_t step;     /* of the body: the first that takes the input, or the output's read */
    uint32_t argument; /* if that is a launch */
    bool unused;       /* an output that was dropped, or an input that only such needed */
};

/* A command of the first run, as it counts. */
struct cody_capture_step {
    struct cody_cl_command command;
    uint32_t index;    /* in the traces; CODY_CAPTURE_NONE for one that no program gave */
    uint32_t position; /* of a body's step, in an iteration; likewise */
    bool returned;     /* a read whose bytes were written back unchanged */
    bool live;         /* of a body's step: it may reach an output or a state */
    /* Of a body's step: the port of its data, or of each argument; CODY_CAPTURE_NONE for none. */
    uint32_t *ports;
};

/* A run without a loop is one iteration. Steps and memory are told by the last, the model. */
struct cody_capture_loop {
    uint32_t count, length; /* iterations, and steps in the model */
    uint32_t period;        /* its launches */
    uint32_t *steps;        /* [iteration][position]; CODY_CAPTURE_NONE where one lacks that step */
    uint32_t slot_count;    /* the model's memory */
    uint32_t *mems;         /* [iteration][slot]; likewise */
};

/* What a slot holds when the first iteration begins. */
struct cody_capture_carried {
    uint8_t *contents; /* NULL if they are zeros or make no difference */
    bool state;
    uint32_t source; /* of a state: the slot in which an iteration leaves it */
};

/* Empty when zeroed. */
struct cody_capture {
    const struct cody_capture_run *runs;
    uint32_t run_count;
    uint32_t *sizes; /* of the runs' memory, and of more that the analysis adds */
    uint32_t mem_count;
    struct cody_capture_step *steps, *body; /* of a run, and of the plan */
    uint32_t step_count, body_count;
    bool loops;
    uint32_t likely_period; /* of a loop that only the user can tell from host computation */
    struct cody_capture_loop loop;
    struct cody_capture_carried *carried; /* for each slot, if it loops */
    const uint8_t **states;               /* for each memory: its first contents, if it is one */
    struct cody_capture_port *ports;
    uint32_t port_count;
    struct cody_workload workload; /* with its weights */
};

/* The runs have to outlive the capture, which has to be freed after a failure too. */
bool cody_capture_make(struct cody_capture *capture, const struct cody_capture_run *runs,
                       size_t count, const struct cody_capture_options *options,
                       struct cody_error *error);
void cody_capture_free(struct cody_capture *capture);

/* What a run gave an input or read from an output. NULL if it did not read that iteration's. */
const uint8_t *cody_capture_sample(const struct cody_capture *capture,
                                   const struct cody_capture_port *port, uint32_t run,
                                   uint32_t iteration);

struct cody_capture_call {
    char text[256];
};

/* A trace's command for the user, such as "clEnqueueNDRangeKernel #3 (add)". */
struct cody_capture_call cody_capture_call(const struct cody_cl_trace *trace, uint32_t index);

#endif
