/* The stages of a capture in their order, each with a file of its name, and what they share. */
#ifndef CODY_WORKLOAD_CAPTURE_STAGES_H
#define CODY_WORKLOAD_CAPTURE_STAGES_H

#include "workload/capture/capture.h"

#define NONE CODY_CAPTURE_NONE

/* compare.c: the runs have to differ in their data alone. */
bool capture_compare(const struct cody_capture *capture, struct cody_error *error);
/* Whether two commands are equal but for their data and for which memory they use. */
bool capture_same_shape(const struct cody_cl_command *one, const struct cody_cl_command *other);

/* steps.c: leaves out the reads of the host's own data, and the writes of what it has read. */
void capture_steps(struct cody_capture *capture);
uint32_t capture_add_mem(struct cody_capture *capture, uint32_t size);

/* loop.c: each replaces the capture's loop. A period of 0 takes the one that covers most. */
bool capture_find_loop(struct cody_capture *capture, uint32_t period);
/* Whether no iteration's input can have been computed from what the host had read by then. */
bool capture_loop_is_certain(const struct cody_capture *capture);
void capture_no_loop(struct cody_capture *capture);
void capture_loop_free(struct cody_capture_loop *loop);

/* carried.c: `fits` becomes false, with the reason in `error`, if no plan can be this iteration. */
bool capture_carried(struct cody_capture *capture, struct cody_capture_device *device, bool *fits,
                     struct cody_error *error);
void capture_carried_free(struct cody_capture *capture);

/* body.c: the steps of the plan. */
void capture_body(struct cody_capture *capture);
/* Tells the steps that may reach an output in use or a state, and the inputs of no such step. */
void capture_mark_live(struct cody_capture *capture);

/* ports.c: finds the inputs and outputs, and refuses a host that takes part in between. */
bool capture_ports(struct cody_capture *capture, bool allow_read_backs, struct cody_error *error);

/* names.c, edits.c */
void capture_names(struct cody_capture *capture);
bool capture_edits(struct cody_capture *capture, const struct cody_capture_edit *edits,
                   size_t count, struct cody_error *error);

/* lower.c */
bool capture_lower(struct cody_capture *capture, struct cody_error *error);

/* data.c: a command has a datum for each argument of a launch, or else one. Some are empty. */
struct capture_datum {
    const uint8_t *bytes;
    uint32_t size;
};

uint32_t capture_datum_count(const struct cody_cl_command *command);
struct capture_datum capture_datum(const struct cody_cl_command *command, uint32_t which);
/* A step's command as that run gave it. */
const struct cody_cl_command *capture_command(const struct cody_capture *capture,
                                              const struct cody_capture_step *step, uint32_t run);
/* Whether any of a step's data differs between the runs that are not held out. */
bool capture_differs(const struct cody_capture *capture, const struct cody_capture_step *step);

static inline uint64_t capture_size_of(const struct cody_tensor *tensor)
{
    return (uint64_t)cody_shape_count(&tensor->shape) * cody_type_size(tensor->type);
}

static inline bool capture_is_input(const struct cody_capture_port *port)
{
    return port->binding.role == CODY_ROLE_INPUT;
}

static inline struct cody_cl_command capture_copy(uint32_t to, uint32_t to_offset, uint32_t from,
                                                  uint32_t from_offset, uint32_t size)
{
    return (struct cody_cl_command){.op = CODY_CL_COPY,
                                    .to = {.mem = to, .offset = to_offset},
                                    .from = {.mem = from, .offset = from_offset},
                                    .size = {size, 1, 1}};
}

#endif
