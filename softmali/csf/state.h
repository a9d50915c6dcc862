/* The state of a command stream front end. All zeros is a stopped one. */
#ifndef SOFTMALI_CSF_STATE_H
#define SOFTMALI_CSF_STATE_H

#include "softmali/csf/interface.h"
#include "softmali/fault.h"

#define SOFTMALI_CALL_DEPTH 8u
#define SOFTMALI_LOAD_WORDS 16u

/* As MCU_STATUS tells it. */
enum softmali_mcu_status {
    SOFTMALI_MCU_OFF,
    SOFTMALI_MCU_ON,
    SOFTMALI_MCU_HALTED,
    SOFTMALI_MCU_FATAL,
};

/* What a stream keeps in its group's suspend buffer. Any bytes are a valid one. */
struct softmali_stream_context {
    uint32_t registers[CSF_REGISTERS];
    uint8_t dispatch_slot, load_slot; /* of the scoreboard */
    uint8_t resources;
    uint8_t error; /* the exception since the last ERROR_BARRIER, or 0 */
};

enum softmali_stream_phase {
    SOFTMALI_STREAM_STOPPED,
    SOFTMALI_STREAM_RUNNING,
    SOFTMALI_STREAM_FAULTED, /* until the host has answered the event */
    SOFTMALI_STREAM_DEAD,    /* until its group has stopped */
};

struct softmali_stream {
    enum softmali_stream_phase phase;
    unsigned doorbell;
    bool tells_idle;
    uint64_t ring;
    uint32_t ring_size;
    uint64_t queue_input, queue_output;
    uint64_t insert, extract; /* the first as of the last doorbell */
    unsigned depth;
    struct {
        uint64_t at, end;
    } calls[SOFTMALI_CALL_DEPTH];
    struct {
        unsigned base, mask, slot;
        uint32_t values[SOFTMALI_LOAD_WORDS];
    } load;                               /* on its way to the registers, if there is a mask */
    bool has_dispatched, loses_interrupt; /* both until its next sync object */
    struct softmali_stream_context context;
};

struct softmali_group {
    bool is_active, is_suspending;
    bool has_worked; /* since its last idle event */
    unsigned space;
    uint32_t cores;
    uint64_t suspend_buffer;
};

/* The cores serve one dispatch at a time. */
struct softmali_dispatch {
    struct softmali_stream *stream; /* or NULL */
    unsigned slot;
    uint64_t due;
    bool has_begun;
    struct softgpu_strikes strikes;
    uint32_t registers[CSF_REGISTERS];
};

struct softmali_csf {
    enum softmali_mcu_status status;
    uint32_t control; /* MCU_CONTROL */
    uint64_t control_due;
    uint32_t rung; /* a bit for each doorbell */
    uint64_t doorbell_due;
    uint64_t run_due, idle_due;
    uint32_t cores, progress_timer;
    bool has_worked; /* since the last global idle event */
    bool is_muted;   /* injected: no interrupt until the next doorbell */
    unsigned turn;   /* the stream that runs first */
    struct {
        struct softmali_stream *stream; /* or NULL */
        unsigned slot, kind;
        uint64_t due;
    } flush;
    struct softmali_dispatch dispatch;
    struct softmali_group groups[CSF_GROUPS];
    struct softmali_stream streams[CSF_ALL_STREAMS]; /* group by group */
};

#endif
