/* Gives a device the steps of a run again, with a pause before each iteration of its loop. */
#ifndef CODY_WORKLOAD_CAPTURE_RERUN_H
#define CODY_WORKLOAD_CAPTURE_RERUN_H

#include "workload/capture/capture.h"

struct capture_rerun {
    const struct cody_capture *capture;
    struct cody_capture_device *device;
    uint32_t run;
    /* Also comes after the last iteration, with their count. */
    bool (*pause)(struct capture_rerun *rerun, uint32_t iteration, struct cody_error *error);
    /* The result: the loop's first read that gave other bytes than the program got, if any. */
    uint32_t differing;
    bool *made; /* for each memory, whether the device has it */
};

bool capture_rerun(struct capture_rerun *rerun, struct cody_error *error);
/* In a pause, reads or writes all of a memory. */
bool capture_rerun_transfer(struct capture_rerun *rerun, enum cody_cl_op op, uint32_t mem,
                            uint8_t *bytes, struct cody_error *error);

#endif
