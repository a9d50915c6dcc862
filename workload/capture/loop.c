/*
 * Finds the steady iterations at the end of a run. An iteration is its launches, the transfers that
 * lead to them, and its tail: those after the last. Each may use other memory, and all but the last
 * may leave out parts of the tail, as a program does that reads its result only at the end.
 */
#include <stdlib.h>
#include <string.h>

#include "workload/capture/effects.h"
#include "workload/capture/stages.h"

/* Twice the same may be chance. A first iteration that differs from the rest counts. */
#define MIN_ITERATIONS 3u
/* Fewer bytes are in any file. */
#define MIN_EVIDENCE 8u

struct search {
    const struct cody_capture *capture;
    uint32_t *launches, launch_count; /* their steps */
    uint32_t last_input;              /* the last step, up to the last launch, that differs */
    uint32_t *slot_of;                /* for each of the model's memories; NONE for the rest */
    uint32_t *taken_by, match_count;  /* for each memory, the latest match to give it a slot */
    uint32_t begin;                   /* of the model */
};

static const struct cody_cl_command *command_at(const struct search *search, uint32_t step)
{
    return &search->capture->steps[step].command;
}

static uint32_t tail_of(const struct search *search)
{
    return search->launches[search->launch_count - 1] + 1;
}

/* The model begins where the steps before its first launch stop being another iteration's tail. */
static uint32_t model_begin(const struct search *search, uint32_t first)
{
    if (!first)
        return 0;
    uint32_t begin = search->launches[first - 1] + 1, end = search->launches[first];

    for (uint32_t at = tail_of(search); at < search->capture->step_count && begin < end; at++)
        begin += capture_same_shape(command_at(search, at), command_at(search, begin));
    for (uint32_t at = begin; at < end; at++)
        if (command_at(search, at)->op == CODY_CL_READ)
            begin = at + 1;
    return begin;
}

static uint32_t number_slots(struct search *search)
{
    uint32_t count = 0;

    memset(search->slot_of, 0xff, search->capture->mem_count * sizeof(*search->slot_of));
    for (uint32_t at = search->begin; at < search->capture->step_count; at++) {
        struct capture_effects effects = capture_effects(search->capture, command_at(search, at));

        for (uint32_t i = 0; i < effects.count; i++)
            if (search->slot_of[effects.at[i].mem] == NONE)
                search->slot_of[effects.at[i].mem] = count++;
    }
    return count;
}

/* Whether a step is the model's, on the memory that its iteration has in the slots. */
static bool match_step(struct search *search, uint32_t step, uint32_t model, uint32_t *mems)
{
    const struct cody_capture *capture = search->capture;

    if (!capture_same_shape(command_at(search, step), command_at(search, model)))
        return false;
    struct capture_effects own = capture_effects(capture, command_at(search, step));
    struct capture_effects wanted = capture_effects(capture, command_at(search, model));

    for (uint32_t i = 0; i < own.count; i++) {
        uint32_t mem = own.at[i].mem, *slot = &mems[search->slot_of[wanted.at[i].mem]];

        if (*slot == mem)
            continue;
        if (*slot != NONE || search->taken_by[mem] == search->match_count ||
            capture->sizes[mem] != capture->sizes[wanted.at[i].mem])
            return false;
        *slot = mem;
        search->taken_by[mem] = search->match_count;
    }
    return true;
}

/* Fills the rows of the iteration that has this last launch, and ends before step `end`. */
static bool match_iteration(struct search *search, uint32_t last, uint32_t end, uint32_t *steps,
                            uint32_t *mems)
{
    uint32_t fixed = tail_of(search) - search->begin, position = 0;
    uint32_t length = search->capture->step_count - search->begin;

    if (search->launches[last] + 1 < fixed)
        return false;
    uint32_t at = search->launches[last] + 1 - fixed;

    search->match_count++;
    for (; position < length && at < end; position++) {
        if (match_step(search, at, search->begin + position, mems))
            steps[position] = at++;
        else if (position < fixed)
            return false;
    }
    return at == end && position >= fixed;
}

static uint32_t *add_row(struct cody_buffer *rows, uint32_t width)
{
    return memset(cody_buffer_extend(rows, width * sizeof(uint32_t)), 0xff,
                  width * sizeof(uint32_t));
}

/* Takes the rows, which are from last to first. */
static uint32_t *in_order(struct cody_buffer *rows, uint32_t count, uint32_t width)
{
    size_t size = width * sizeof(uint32_t);
    uint8_t *ordered = cody_alloc(count, size);

    for (uint32_t i = 0; i < count; i++)
        memcpy(ordered + i * size, rows->data + (count - 1 - i) * size, size);
    cody_buffer_free(rows);
    return (uint32_t *)ordered;
}

/* It has no iteration if the last takes no input. */
static struct cody_capture_loop loop_of(struct search *search, uint32_t period)
{
    struct cody_capture_loop loop = {.period = period};
    struct cody_buffer steps = {0}, mems = {0};
    uint32_t end = search->capture->step_count;

    search->begin = model_begin(search, search->launch_count - period);
    if (search->last_input == NONE || search->last_input < search->begin)
        return loop;
    loop.length = end - search->begin;
    loop.slot_count = number_slots(search);
    for (uint32_t left = search->launch_count; left >= period; left -= period, loop.count++) {
        uint32_t *row = add_row(&steps, loop.length);

        if (!match_iteration(search, left - 1, end, row, add_row(&mems, loop.slot_count)))
            break;
        end = row[0];
    }
    loop.steps = in_order(&steps, loop.count, loop.length);
    loop.mems = in_order(&mems, loop.count, loop.slot_count);
    return loop;
}

static struct cody_capture_loop longest_loop(struct search *search)
{
    struct cody_capture_loop best = {0};
    uint32_t covered = 0;

    for (uint32_t period = 1; period * MIN_ITERATIONS <= search->launch_count; period++) {
        /* Two iterations within the best loop would only be that loop again. */
        if (2 * period <= covered)
            continue;
        struct cody_capture_loop loop = loop_of(search, period);

        if (loop.count >= MIN_ITERATIONS - 1 && loop.count * period > covered) {
            capture_loop_free(&best);
            best = loop;
            covered = loop.count * period;
        } else {
            capture_loop_free(&loop);
        }
    }
    return best;
}

bool capture_find_loop(struct cody_capture *capture, uint32_t period)
{
    struct search search = {.capture = capture,
                            .launches = cody_alloc(capture->step_count, sizeof(uint32_t)),
                            .last_input = NONE,
                            .slot_of = cody_alloc(capture->mem_count, sizeof(uint32_t)),
                            .taken_by = cody_alloc(capture->mem_count, sizeof(uint32_t))};

    for (uint32_t at = 0, input = NONE; at < capture->step_count; at++) {
        enum cody_cl_op op = capture->steps[at].command.op;

        if (op != CODY_CL_READ && capture_differs(capture, &capture->steps[at]))
            input = at;
        if (op == CODY_CL_LAUNCH) {
            search.launches[search.launch_count++] = at;
            search.last_input = input;
        }
    }
    capture_loop_free(&capture->loop);
    if (period <= search.launch_count)
        capture->loop = period ? loop_of(&search, period) : longest_loop(&search);
    free(search.launches);
    free(search.slot_of);
    free(search.taken_by);
    capture->loops = capture->loop.count;
    return capture->loops;
}

static bool is_from_files(const struct cody_capture *capture, const struct cody_capture_step *step)
{
    for (uint32_t run = 0; run + 1 < capture->run_count; run++) {
        const struct cody_tensor *file = &capture->runs[run].file;
        const struct cody_cl_command *write = capture_command(capture, step, run);

        if (write->op != CODY_CL_WRITE || write->size[0] < MIN_EVIDENCE || !file->data ||
            !memmem(file->data, capture_size_of(file), write->data, write->size[0]))
            return false;
    }
    return true;
}

bool capture_loop_is_certain(const struct cody_capture *capture)
{
    const struct cody_capture_loop *loop = &capture->loop;
    const struct cody_capture_step *model = &capture->steps[capture->step_count - loop->length];
    uint32_t first_read = 0, fixed = loop->length;

    while (first_read < capture->step_count &&
           !capture_differs(capture, &capture->steps[first_read]))
        first_read++;
    while (first_read < capture->step_count &&
           capture->steps[first_read].command.op != CODY_CL_READ)
        first_read++;
    while (model[fixed - 1].command.op != CODY_CL_LAUNCH)
        fixed--;
    for (size_t iteration = 0; iteration < loop->count; iteration++) {
        for (uint32_t position = 0; position < fixed; position++) {
            uint32_t at = loop->steps[iteration * loop->length + position];
            const struct cody_capture_step *step = &capture->steps[at];

            if (at > first_read && step->command.op != CODY_CL_READ &&
                capture_differs(capture, step) && !is_from_files(capture, step))
                return false;
        }
    }
    return true;
}

void capture_no_loop(struct cody_capture *capture)
{
    struct cody_capture_loop *loop = &capture->loop;

    capture_loop_free(loop);
    capture->loops = false;
    loop->count = 1;
    loop->length = capture->step_count;
    loop->steps = cody_alloc(loop->length, sizeof(*loop->steps));
    for (uint32_t at = 0; at < loop->length; at++) {
        loop->steps[at] = at;
        loop->period += capture->steps[at].command.op == CODY_CL_LAUNCH;
    }
}

void capture_loop_free(struct cody_capture_loop *loop)
{
    free(loop->steps);
    free(loop->mems);
    *loop = (struct cody_capture_loop){0};
}
