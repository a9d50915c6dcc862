/*
 * Usage: replay-soak RECORDING WEIGHTS RUNS
 *
 * Replays random inputs on a GPU with random latencies, transient faults and preemptions, and holds
 * each output against that of an undisturbed GPU, bit for bit. Prints the counts as JSON.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/replay/subject.h"

#define CHECKPOINT_JOBS 2u
/* Far above any job of a small network, and it makes an injected hang cheap. */
#define JOB_TIMEOUT_US 200000u

struct counts {
    unsigned wrong, changed, retried, preempted, resumed;
};

static void arm_fault(struct subject *subject, unsigned *seed)
{
    /* A V3D has no core to lose. Its wrong reads are of MMU_CTL and of the core's interrupts. */
    bool is_v3d = cody_gpu_identity(subject->spy.gpu)->family == CODY_FAMILY_V3D;
    const char *const faults[] = {
        "hang",     "lost-irq", is_v3d ? "wrong-read=0x1200" : "offline",          "bad-pte",
        "slow=300", "slow=3",   is_v3d ? "wrong-read=0x4050" : "wrong-read=0x1000"};
    unsigned kind = rand_r(seed) % (CODY_COUNT(faults) + 1);
    unsigned job = 1 + rand_r(seed) % cody_replay_info(subject->replay)->jobs;
    char settings[64];

    snprintf(settings, sizeof(settings), "no-faults,seed=%d", rand_r(seed));
    spy_configure(&subject->spy, settings);
    if (kind == CODY_COUNT(faults))
        return;
    snprintf(settings, sizeof(settings), "%s@%u", faults[kind], job);
    spy_configure(&subject->spy, settings);
}

static void run_disturbed(struct subject *subject, uint64_t usual_us, unsigned *seed,
                          struct counts *counts)
{
    const struct cody_replay_report *report = cody_replay_report(subject->replay);

    arm_fault(subject, seed);
    if (rand_r(seed) % 3 == 0)
        subject->spy.yield_at_us = spy_now_us(&subject->spy) + 1 + rand_r(seed) % usual_us;
    enum cody_status status = cody_replay_run(subject->replay);

    subject->spy.yield_at_us = 0;
    if (status == CODY_PREEMPTED) {
        counts->preempted++;
        status = cody_replay_resume(subject->replay);
        counts->resumed += report->resumed_jobs > 0;
    }
    subject_check(subject, status);
    counts->retried += report->attempts > 1;
    subject_read(subject);
}

int main(int argc, char **argv)
{
    struct subject calm, disturbed;
    struct counts counts = {0};
    unsigned seed = 1;

    if (argc != 4)
        errx(2, "usage: replay-soak RECORDING WEIGHTS RUNS");
    subject_open(&calm, argv[1], argv[2], (struct cody_replay_config){.attempts = 1});
    subject_open(&disturbed, argv[1], argv[2],
                 (struct cody_replay_config){.checkpoint_jobs = CHECKPOINT_JOBS,
                                             .job_timeout_us = JOB_TIMEOUT_US});
    for (unsigned run = 0; run < strtoul(argv[3], NULL, 10); run++) {
        uint64_t start = spy_now_us(&calm.spy);

        subject_feed(&calm, run);
        subject_feed(&disturbed, run);
        subject_check(&calm, cody_replay_run(calm.replay));
        subject_read(&calm);
        counts.changed += memcmp(calm.output, disturbed.output, calm.output_size) != 0;
        run_disturbed(&disturbed, spy_now_us(&calm.spy) - start, &seed, &counts);
        counts.wrong += memcmp(calm.output, disturbed.output, calm.output_size) != 0;
    }
    printf("{\"wrong\": %u, \"changed\": %u, \"faults\": %u, \"retried\": %u, \"preempted\": %u, "
           "\"resumed\": %u}\n",
           counts.wrong, counts.changed,
           (unsigned)cody_gpu_usage(disturbed.spy.gpu).injected_faults, counts.retried,
           counts.preempted, counts.resumed);
    subject_close(&calm);
    subject_close(&disturbed);
    return EXIT_SUCCESS;
}
