/* Which bytes a command may read or write, and sets of bytes to follow data by. */
#ifndef CODY_WORKLOAD_CAPTURE_EFFECTS_H
#define CODY_WORKLOAD_CAPTURE_EFFECTS_H

#include "workload/capture/capture.h"

struct capture_effect {
    uint32_t mem, begin, end;
    bool reads, writes;
    bool replaces; /* it surely writes every one of these bytes */
};

struct capture_effects {
    uint32_t count;
    struct capture_effect at[CODY_LAUNCH_MAX_POINTERS];
};

/* A kernel may read all of each memory that it is given, and write it unless that is const. */
struct capture_effects capture_effects(const struct cody_capture *capture,
                                       const struct cody_cl_command *command);
bool capture_may_write(const struct cody_parameter_info *parameter);

/* Some bytes of each memory. */
struct capture_bytes {
    uint32_t mem_count;
    struct cody_buffer *edges; /* for each: the rising offsets at which its ranges begin and end */
};

struct capture_bytes capture_bytes_new(uint32_t mem_count);
void capture_bytes_set(struct capture_bytes *set, const struct capture_effect *range, bool member);
bool capture_bytes_meet(const struct capture_bytes *set, const struct capture_effect *range);
void capture_bytes_free(struct capture_bytes *set);
/*
 * Carries the set through a command: what that writes joins if it is a `source`, or reads from the
 * set. Returns whether it is either.
 */
bool capture_bytes_follow(struct capture_bytes *set, const struct capture_effects *effects,
                          bool source);

#endif
