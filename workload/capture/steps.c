/* Takes the host's round trips out of a run: bytes that it reads and writes back stay on the GPU.
 */
#include <stdlib.h>
#include <string.h>

#include "workload/capture/effects.h"
#include "workload/capture/stages.h"

/* A write is held against so many of the latest reads, which keeps long runs linear. */
#define RECENT_READS 64u

struct note {
    bool kept;      /* a read of what a kernel may have computed, or a write that changes memory */
    bool returned;  /* of a read */
    uint32_t stash; /* of a read whose memory changes before it is returned: where its bytes wait */
    uint32_t from, from_offset; /* of a write that returns a read: where the GPU has its bytes */
};

struct pass {
    struct cody_capture *capture;
    struct note *notes;
    uint32_t *changed; /* for each memory, 1 + the latest command that may have written it */
    uint32_t reads[RECENT_READS], read_count;
    struct capture_bytes computed;
};

uint32_t capture_add_mem(struct cody_capture *capture, uint32_t size)
{
    capture->sizes = cody_resize(capture->sizes, capture->mem_count + 1, sizeof(*capture->sizes));
    capture->sizes[capture->mem_count] = size;
    return capture->mem_count++;
}

/*
 * Whether a write has a read's bytes in every run, and if so from which offset in them. Bytes that
 * never differ may be equal by chance, so they count only when they go back to their own place.
 */
static bool returns(const struct cody_capture *capture, uint32_t write, uint32_t read,
                    uint32_t *skipped)
{
    const struct cody_cl_command *commands = capture->runs[0].trace.commands;
    const struct cody_cl_command *out = &commands[read], *in = &commands[write];
    bool in_place = in->to.mem == out->from.mem && in->to.offset >= out->from.offset &&
                    in->to.offset + in->size[0] <= out->from.offset + out->size[0];

    if (!in_place && in->size[0] != out->size[0])
        return false;
    *skipped = in_place ? in->to.offset - out->from.offset : 0;
    for (uint32_t run = 0; run < capture->run_count; run++) {
        commands = capture->runs[run].trace.commands;
        if (memcmp(commands[write].data, (const uint8_t *)commands[read].data + *skipped,
                   in->size[0]) != 0)
            return false;
    }
    return in_place ||
           capture_differs(capture, &(struct cody_capture_step){.command = *in, .index = write});
}

/* Returns whether the write returns a read. */
static bool note_write(struct pass *pass, uint32_t write)
{
    const struct cody_cl_command *commands = pass->capture->runs[0].trace.commands;
    struct note *note = &pass->notes[write];

    for (uint32_t age = 1; age <= pass->read_count && age <= RECENT_READS; age++) {
        uint32_t read = pass->reads[(pass->read_count - age) % RECENT_READS], skipped;
        const struct cody_cl_rows *from = &commands[read].from, *to = &commands[write].to;
        struct note *origin = &pass->notes[read];
        bool intact = pass->changed[from->mem] <= read;

        if (!returns(pass->capture, write, read, &skipped))
            continue;
        if (intact && to->mem == from->mem && to->offset == from->offset + skipped) {
            note->kept = false;
        } else if (!origin->kept) {
            continue;
        } else if (intact && to->mem != from->mem) {
            note->from = from->mem;
            note->from_offset = from->offset + skipped;
        } else {
            if (origin->stash == NONE)
                origin->stash = capture_add_mem(pass->capture, commands[read].size[0]);
            note->from = origin->stash;
            note->from_offset = skipped;
        }
        origin->returned |= commands[write].size[0] == commands[read].size[0];
        return true;
    }
    return false;
}

static void note_command(struct pass *pass, uint32_t index)
{
    const struct cody_cl_command *command = &pass->capture->runs[0].trace.commands[index];
    struct capture_effects effects = capture_effects(pass->capture, command);
    struct note *note = &pass->notes[index];

    *note = (struct note){.kept = true, .stash = NONE, .from = NONE};
    bool computes =
        command->op == CODY_CL_LAUNCH || (command->op == CODY_CL_WRITE && note_write(pass, index));

    if (!note->kept)
        return;
    computes = capture_bytes_follow(&pass->computed, &effects, computes);
    if (command->op == CODY_CL_READ) {
        note->kept = computes;
        pass->reads[pass->read_count++ % RECENT_READS] = index;
    }
    for (uint32_t i = 0; i < effects.count; i++)
        if (effects.at[i].writes)
            pass->changed[effects.at[i].mem] = index + 1;
}

static void add_steps(struct cody_capture *capture, uint32_t index, const struct note *note)
{
    const struct cody_cl_command *command = &capture->runs[0].trace.commands[index];
    struct cody_capture_step step = {.command = *command, .index = index};

    if (note->stash != NONE)
        capture->steps[capture->step_count++] = (struct cody_capture_step){
            .command = capture_copy(note->stash, 0, command->from.mem, command->from.offset,
                                    command->size[0]),
            .index = index};
    if (note->from != NONE)
        step.command = capture_copy(command->to.mem, command->to.offset, note->from,
                                    note->from_offset, command->size[0]);
    step.returned = note->returned;
    if (note->kept)
        capture->steps[capture->step_count++] = step;
}

void capture_steps(struct cody_capture *capture)
{
    const struct cody_cl_trace *trace = &capture->runs[0].trace;
    struct pass pass = {.capture = capture,
                        .notes = cody_alloc(trace->count, sizeof(*pass.notes)),
                        .changed = cody_alloc(trace->mem_count, sizeof(*pass.changed)),
                        .computed = capture_bytes_new(trace->mem_count)};

    for (uint32_t mem = 0; mem < trace->mem_count; mem++)
        capture_add_mem(capture, trace->sizes[mem]);
    for (uint32_t index = 0; index < trace->count; index++)
        note_command(&pass, index);
    capture->steps =
        cody_alloc(trace->count + capture->mem_count - trace->mem_count, sizeof(*capture->steps));
    for (uint32_t index = 0; index < trace->count; index++)
        add_steps(capture, index, &pass.notes[index]);
    capture_bytes_free(&pass.computed);
    free(pass.notes);
    free(pass.changed);
}
