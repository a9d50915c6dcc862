/*
 * The command stream front end: the calls between its files. It models what the firmware does at
 * its interface, as Linux's panthor driver and Mesa expect it, and never runs the firmware's code.
 */
#ifndef SOFTMALI_CSF_CSF_H
#define SOFTMALI_CSF_CSF_H

#include "softmali/compute.h"

#define SOFTMALI_FIRMWARE_SPACE 0u
#define SOFTMALI_GLOBAL_IRQ_BIT 31u /* of the job interrupt, whose low bits are the groups' */

static inline unsigned softmali_stream_number(const struct softmali *gpu,
                                              const struct softmali_stream *stream)
{
    return (unsigned)(stream - gpu->state.csf.streams);
}

static inline struct softmali_group *softmali_group_of(struct softmali *gpu,
                                                       const struct softmali_stream *stream)
{
    return &gpu->state.csf.groups[softmali_stream_number(gpu, stream) / CSF_STREAMS];
}

/* Sets a `due`, unless it is set. */
static inline void softmali_arm(struct softmali *gpu, uint64_t *due, unsigned least_us,
                                unsigned most_us)
{
    if (!*due)
        *due = softgpu_after(&gpu->base, least_us * SOFTGPU_US, most_us * SOFTGPU_US);
}

/* mcu.c: the microcontroller, and its view of memory. */
/* Boots or stops it, as MCU_CONTROL says. */
void softmali_mcu_obey(struct softmali *gpu);
void softmali_mcu_halt(struct softmali *gpu);
/* Stops it for good, over a mistake of the host's. Later accesses read zeros and write nothing. */
void softmali_mcu_crash(struct softmali *gpu, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void softmali_mcu_copy(struct softmali *gpu, uint64_t address, void *bytes, size_t size,
                       enum softgpu_access access);
uint32_t softmali_mcu_load(struct softmali *gpu, uint64_t address);
void softmali_mcu_store(struct softmali *gpu, uint64_t address, uint32_t value);
/* Makes the `mask` bits of a word those of `value`. Returns the bits that changed. */
uint32_t softmali_mcu_echo(struct softmali *gpu, uint64_t address, uint32_t value, uint32_t mask);
/* Makes the `mask` bits of an output word differ from those of the host's word at `input`. */
void softmali_mcu_post(struct softmali *gpu, uint64_t output, uint64_t input, uint32_t mask);
/* Whether the host may give the firmware this range, to read or to write. */
bool softmali_mcu_can_share(struct softmali *gpu, uint64_t address, uint64_t size,
                            enum softgpu_access access);
void softmali_mcu_interrupt(struct softmali *gpu, unsigned bit);
void softmali_mcu_show(struct softmali *gpu, const char *block, const void *bytes, size_t size);
void softmali_mcu_show_space(struct softmali *gpu, unsigned space);

/* global.c */
void softmali_serve_doorbells(struct softmali *gpu);
void softmali_tell_idle(struct softmali *gpu);

/* groups.c */
void softmali_group_serve(struct softmali *gpu, unsigned index);
void softmali_group_raise(struct softmali *gpu, unsigned index, uint32_t event);
bool softmali_group_is_idle(const struct softmali *gpu, unsigned index);
/* Completes a suspension, if its streams have come to rest. */
void softmali_group_try_suspend(struct softmali *gpu, unsigned index);

/* streams.c */
void softmali_stream_serve(struct softmali *gpu, unsigned number);
/* Learns how far the host has filled the ring. */
void softmali_stream_look(struct softmali *gpu, struct softmali_stream *stream);
void softmali_stream_stop(struct softmali *gpu, struct softmali_stream *stream);
/* Reports the fault to the host, or for one of the MMU's, stalls the address space. */
void softmali_stream_fail(struct softmali *gpu, struct softmali_stream *stream,
                          const struct softmali_fault *fault);
/* The slots of its scoreboard that wait for a dispatch or a flush. */
uint32_t softmali_stream_busy_slots(const struct softmali *gpu,
                                    const struct softmali_stream *stream);
/* Lets every stream that was blocked try again. */
void softmali_streams_wake(struct softmali *gpu);
void softmali_streams_run(struct softmali *gpu);

/* instructions.c */
enum softmali_progress {
    SOFTMALI_GO_ON,
    SOFTMALI_YIELD,   /* it is done, but the next instruction comes later */
    SOFTMALI_BLOCKED, /* it has done nothing, and will be tried again */
    SOFTMALI_FAILED,
};

enum softmali_progress softmali_stream_execute(struct softmali *gpu, struct softmali_stream *stream,
                                               uint64_t word, struct softmali_fault *fault);

/* dispatch.c */
void softmali_dispatch_start(struct softmali *gpu, struct softmali_stream *stream);
void softmali_dispatch_step(struct softmali *gpu);
void softmali_dispatch_wake(struct softmali *gpu);
void softmali_dispatch_end(struct softmali *gpu);

#endif
