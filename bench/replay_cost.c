/*
 * Usage: replay-cost RECORDING WEIGHTS PREEMPTIONS
 *
 * Prints, as JSON, the replayer's own CPU time and memory, and how soon it gives up the GPU.
 *
 * To leave the simulator out of the CPU time, one run notes every answer that the GPU gives. The
 * timed runs get those answers from a list, and so do all of the replayer's work and none of the
 * GPU's. Cache maintenance is a board's, and is not in the figure either.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/replay/subject.h"

#define TIMED_RUNS 21u

struct taped {
    struct subject subject; /* first, as the port's context is its spy */
    struct cody_buffer answers;
    size_t played;
};

static uint64_t note(struct taped *taped, uint64_t answer)
{
    cody_buffer_add(&taped->answers, &answer, sizeof(answer));
    return answer;
}

static uint32_t noting_read(void *context, uint32_t reg)
{
    const struct spy *spy = context;

    return (uint32_t)note(context, spy->real->read(spy->real->context, reg));
}

static uint64_t noting_now(void *context)
{
    return note(context, spy_now_us(context));
}

static uint64_t play(void *context)
{
    struct taped *taped = context;

    if (taped->played == taped->answers.size / sizeof(uint64_t))
        errx(EXIT_FAILURE, "the timed run asks more than the noted one did");
    return ((const uint64_t *)taped->answers.data)[taped->played++];
}

static uint32_t playing_read(void *context, uint32_t reg)
{
    (void)reg;
    return (uint32_t)play(context);
}

static void no_write(void *context, uint32_t reg, uint32_t value)
{
    (void)context, (void)reg, (void)value;
}

static void no_wait(void *context, uint32_t time_us)
{
    (void)context, (void)time_us;
}

static void no_maintenance(void *context, const struct cody_dma *dma, size_t offset, size_t size)
{
    (void)context, (void)dma, (void)offset, (void)size;
}

static bool plain_alloc(void *context, struct cody_dma *dma)
{
    const struct spy *spy = context;

    return spy->real->alloc(spy->real->context, dma);
}

static void plain_free(void *context, const struct cody_dma *dma)
{
    const struct spy *spy = context;

    spy->real->free(spy->real->context, dma);
}

static double cpu_ms(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

/* One inference: the input is copied in, the recording runs, and the output is copied out. */
static void infer(struct subject *subject)
{
    subject_check(subject,
                  cody_replay_bind(subject->replay,
                                   cody_replay_find(subject->replay, CODY_ROLE_INPUT, NULL),
                                   subject->input, subject->input_size));
    subject_check(subject, cody_replay_run(subject->replay));
    subject_read(subject);
}

static void print_cpu_times(struct taped *taped)
{
    struct cody_port *port = &taped->subject.spy.port, watched = *port;

    port->read = noting_read;
    port->now_us = noting_now;
    infer(&taped->subject);
    port->read = playing_read;
    port->now_us = play;
    port->write = no_write;
    port->delay = port->wait_irq = no_wait;
    port->clean = port->invalidate = no_maintenance;
    port->alloc = plain_alloc;
    port->free = plain_free;
    printf("\"cpu_ms\": [");
    for (unsigned run = 0; run < TIMED_RUNS; run++) {
        double before = cpu_ms();

        taped->played = 0;
        infer(&taped->subject);
        printf("%s%.4f", run ? ", " : "", cpu_ms() - before);
    }
    printf("], ");
    *port = watched;
    cody_buffer_free(&taped->answers);
}

/* At moments spread over the run. */
static void print_preemptions(struct subject *subject, uint64_t run_us, unsigned count)
{
    struct spy *spy = &subject->spy;

    printf("\"preemption_us\": [");
    for (unsigned i = 0; i < count; i++) {
        spy->yield_at_us = spy_now_us(spy) + 1 + run_us * i / (count + 1);
        if (cody_replay_run(subject->replay) != CODY_PREEMPTED)
            errx(EXIT_FAILURE, "the run was not preempted");
        printf("%s%" PRIu64, i ? ", " : "", spy->released_at_us - spy->yield_at_us);
    }
    printf("], ");
}

int main(int argc, char **argv)
{
    struct taped taped = {0};
    struct subject *subject = &taped.subject;

    if (argc != 4)
        errx(2, "usage: replay-cost RECORDING WEIGHTS PREEMPTIONS");
    subject_open(subject, argv[1], argv[2], (struct cody_replay_config){.attempts = 1});
    subject_feed(subject, 1);
    uint64_t start = spy_now_us(&subject->spy);

    infer(subject);
    uint64_t run_us = spy_now_us(&subject->spy) - start;
    const struct cody_replay_info *info = cody_replay_info(subject->replay);

    printf("{");
    print_cpu_times(&taped);
    print_preemptions(subject, run_us, (unsigned)strtoul(argv[3], NULL, 10));
    printf("\"jobs\": %u, \"actions\": %u, \"simulated_us\": %" PRIu64 ", \"host_bytes\": %" PRIu64
           ", \"gpu_bytes\": %" PRIu64 "}\n",
           info->jobs, info->actions, run_us, subject->spy.peak_host_bytes,
           subject->spy.peak_gpu_bytes);
    subject_close(subject);
    return EXIT_SUCCESS;
}
