/* Every way in which opening, verifying or executing a recording or a live stream can end. */
#ifndef CODY_PROTO_CORE_STATUS_H
#define CODY_PROTO_CORE_STATUS_H

#include "proto/core/types.h"

/* clang-format off */
/* X(name, text). A recording that cannot be used here. */
#define CODY_FILE_STATUSES(X) \
    X(NOT_A_RECORDING, "this is not a cody recording") \
    X(CUT_SHORT, "the recording is cut short") \
    X(DAMAGED, "the recording is damaged") \
    X(NEWER_VERSION, "the recording has a newer format than this cody reads") \
    X(OTHER_CLOUD, "the recording was signed by another cloud") \
    X(BAD_SIGNATURE, "the recording's signature does not match its header") \
    X(OUTSIDE_VALIDITY, "the recording was signed outside its certificate's validity") \
    X(BODY_ALTERED, "the recording's actions are not the ones that were signed") \
    X(OTHER_GPU, "the recording was made for another GPU") \
    X(OTHER_SOC, "the recording was made for another SoC") \
    X(SIMULATED, "the recording was made on a simulated GPU")

/* The verifier's rules (docs/recording.md). */
#define CODY_RULE_STATUSES(X) \
    X(RULE_FORM, "the action is malformed") \
    X(RULE_REGISTER, "the register is not on the allow-list for this access") \
    X(RULE_UNIT, "the GPU has no such job slot or address space") \
    X(RULE_VALUE, "the register may not take this value") \
    X(RULE_EXPECTATION, "the expected result is one that no sound run gives") \
    X(RULE_WAIT, "the wait is too long") \
    X(RULE_RANGE, "the mapping is not whole pages within the address space") \
    X(RULE_OVERLAP, "the mapping overlaps another") \
    X(RULE_QUOTA, "there are too many mappings, jobs or mapped bytes") \
    X(RULE_UNMAPPED, "the memory is not within one mapping") \
    X(RULE_BINDING, "the binding does not fit a fresh mapping") \
    X(RULE_BOUND, "the memory belongs to a bound buffer") \
    X(RULE_JOB_SETUP, "the job lacks a part of its setup, or its address space") \
    X(RULE_JOB_HEAD, "the job's head, code or uniforms are not in the recording's own memory") \
    X(RULE_JOB_RUNNING, "a job is still running")

/* What can go wrong with sound actions. */
#define CODY_RUN_STATUSES(X) \
    X(MISMATCH, "the GPU's answer differs from the expected one") \
    X(JOB_FAULT, "a GPU job faulted") \
    X(JOB_TIMEOUT, "a GPU job did not finish in time") \
    X(GPU_STUCK, "the GPU does not complete a reset or an MMU command") \
    X(STRAY_ACCESS, "the GPU accessed memory while no job was running") \
    X(RUN_TIMEOUT, "the replay did not finish in time") \
    X(RUN_FAILED, "the replay failed; details are turned off") \
    X(PREEMPTED, "the GPU was given up on request") \
    X(GPU_BUSY, "the GPU cannot be taken") \
    X(OVER_LIMIT, "more memory is needed than is allowed") \
    X(NO_MEMORY, "there is not enough memory") \
    X(UNBOUND, "an input or a weight has no value") \
    X(OTHER_WEIGHTS, "the weights are damaged, or for a model of another structure") \
    X(MISUSE, "a call's arguments or order are wrong") \
    X(CHECK_FAILED, "a kernel found a value out of range")

/* What came with the second family, after the others so that those keep their numbers. */
#define CODY_FAMILY_STATUSES(X) \
    X(OTHER_FAMILY, "the recording was made for another family of GPUs") \
    X(OTHER_FIRMWARE, "the GPU's firmware is missing, or is not a pinned one") \
    X(FIRMWARE_FAILED, "the GPU's firmware does not start or answer") \
    X(RULE_INSTRUCTION, "the command stream has an instruction that no dispatch needs") \
    X(RULE_DISPATCH, "the command stream is not one whole dispatch") \
    X(RULE_GRID, "the dispatch's grid is inconsistent, or past the GPU's limits")

/* What only a kernel's driver can do to a run. */
#define CODY_DRIVER_STATUSES(X) \
    X(JOB_OVERRAN, "a job ran longer than the kernel's driver allows; split its dispatch") \
    X(DRIVER_FAILED, "the kernel's driver failed a request")

#define CODY_STATUSES(X) \
    X(OK, "done") CODY_FILE_STATUSES(X) CODY_RULE_STATUSES(X) CODY_RUN_STATUSES(X) \
    CODY_FAMILY_STATUSES(X) CODY_DRIVER_STATUSES(X)

#define CODY_DECLARE_STATUS(name, text) CODY_##name,
enum cody_status { CODY_STATUSES(CODY_DECLARE_STATUS) CODY_STATUS_COUNT };
#undef CODY_DECLARE_STATUS
/* clang-format on */

static inline bool cody_status_is_rule(enum cody_status status)
{
    return (status >= CODY_RULE_FORM && status <= CODY_RULE_JOB_RUNNING) ||
           (status >= CODY_RULE_INSTRUCTION && status <= CODY_RULE_GRID);
}

const char *cody_status_text(enum cody_status status);

#endif
