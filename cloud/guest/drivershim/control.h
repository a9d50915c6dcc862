/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The device through which the guest's programs talk to DriverShim.
 *
 * Reading gives the plan; the first read is where a warm VM waits.
 * Writing a line ends the run with that line as its failure.
 */
#ifndef CODY_CLOUD_GUEST_DRIVERSHIM_CONTROL_H
#define CODY_CLOUD_GUEST_DRIVERSHIM_CONTROL_H

#include <linux/ioctl.h>

#include "proto/core/types.h"

#define CODY_CONTROL_NAME "cody"

struct cody_control_bind {
    uint64_t va;     /* the start of a buffer object */
    uint64_t size;   /* the tensor's */
    uint64_t buffer; /* its number in the plan */
};

struct cody_control_bytes {
    uint64_t address;
    uint64_t size;
};

/* Declares a buffer as data, which the CPU may then never touch. */
#define CODY_CONTROL_BIND _IOW('c', 1, struct cody_control_bind)
/* Where a snapshot is taken: it returns in every clone. */
#define CODY_CONTROL_CHECKPOINT _IO('c', 2)
/* Ends the run in success. */
#define CODY_CONTROL_DONE _IO('c', 3)
/*
 * Before the first job: takes all that the CPU has written to GPU memory away, onto the shelf that
 * the argument numbers. The stream has neither what stays there, nor an object that holds no more.
 */
#define CODY_CONTROL_SHELVE _IO('c', 4)
/* Puts that shelf's bytes back, among those written since, and empties it. */
#define CODY_CONTROL_UNSHELVE _IO('c', 5)
/* Ends the run of a compile-only plan with its answer (proto/core/compiled.h). */
#define CODY_CONTROL_COMPILED _IOW('c', 6, struct cody_control_bytes)

#endif
