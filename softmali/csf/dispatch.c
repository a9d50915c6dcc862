/* A compute dispatch, which runs on the cores while its stream goes on. */
#include "softmali/csf/csf.h"

#define STORAGE_REGISTER 24u
#define PROGRESS_TIMER_NS 1024ull /* in each of its units, at the modelled 1 GHz */

void softmali_dispatch_start(struct softmali *gpu, struct softmali_stream *stream)
{
    struct softmali_csf *csf = &gpu->state.csf;
    struct softmali_dispatch *dispatch = &csf->dispatch;

    gpu->state.stray.address = 0;
    *dispatch = (struct softmali_dispatch){
        .stream = stream,
        .slot = stream->context.dispatch_slot % CSF_SCOREBOARD_SLOTS,
        .strikes =
            softmali_inject_at_start(gpu, softmali_group_of(gpu, stream)->space,
                                     softmali_pair(&stream->context.registers[STORAGE_REGISTER])),
    };
    __builtin_memcpy(dispatch->registers, stream->context.registers, sizeof(dispatch->registers));
    stream->has_dispatched = true;
    stream->loses_interrupt |= dispatch->strikes.loses_interrupt;
    csf->turn = softmali_stream_number(gpu, stream) + 1;
    if (!dispatch->strikes.hangs)
        softmali_arm(gpu, &dispatch->due, 10, 20);
    else if (csf->progress_timer)
        dispatch->due = gpu->base.now + csf->progress_timer * PROGRESS_TIMER_NS;
}

void softmali_dispatch_wake(struct softmali *gpu)
{
    struct softmali_dispatch *dispatch = &gpu->state.csf.dispatch;

    if (dispatch->stream && !dispatch->strikes.hangs)
        softmali_arm(gpu, &dispatch->due, 1, 2);
}

void softmali_dispatch_end(struct softmali *gpu)
{
    softmali_compute_stop(gpu);
    gpu->state.csf.dispatch.stream = NULL;
    gpu->state.csf.dispatch.due = 0;
    softmali_streams_wake(gpu);
}

static bool check_resources(const struct softmali_job *job)
{
    const struct softmali_power *cores = &job->gpu->state.power[SOFTMALI_CORES];
    uint32_t off = job->cores & ~(cores->ready & cores->wanted);

    if (!job->cores)
        return softmali_fail(job->fault, EXCEPTION_CS_ENDPOINT,
                             "the global and the group's configurations leave it no core");
    if (off)
        return softmali_fail(job->fault, EXCEPTION_CS_UNRECOVERABLE, "cores 0x%x have no power",
                             off);
    if (softmali_space_is_unmapped(&job->gpu->state.spaces[job->space]))
        return softmali_fail(job->fault, EXCEPTION_CS_BUS, "address space %u has no page tables",
                             job->space);
    return true;
}

/* Begins the dispatch, or runs a slice of it. */
static bool advance(struct softmali_dispatch *dispatch, const struct softmali_job *job)
{
    uint64_t ns = 0;

    if (!check_resources(job) ||
        !(dispatch->has_begun ? softmali_compute_slice(job->gpu, &ns, job->fault)
                              : softmali_compute_start(job, &ns)))
        return false;
    dispatch->has_begun = true;
    dispatch->due = softgpu_after(&job->gpu->base, ns, ns + ns / 8);
    return true;
}

void softmali_dispatch_step(struct softmali *gpu)
{
    struct softmali_csf *csf = &gpu->state.csf;
    struct softmali_dispatch *dispatch = &csf->dispatch;
    struct softmali_stream *stream = dispatch->stream;
    const struct softmali_group *group = softmali_group_of(gpu, stream);
    struct softmali_fault fault = {0};
    const struct softmali_job job = {.gpu = gpu,
                                     .space = group->space,
                                     .cores = group->cores & csf->cores,
                                     .registers = dispatch->registers,
                                     .fault = &fault};

    if (dispatch->strikes.hangs) {
        softmali_group_raise(gpu, (unsigned)(group - csf->groups), CSF_GROUP_NO_PROGRESS);
    } else if (dispatch->has_begun && !gpu->compute) {
        softmali_dispatch_end(gpu);
        gpu->state.stray.space = group->space;
        gpu->state.stray.address =
            dispatch->strikes.strays ? softmali_pair(&dispatch->registers[STORAGE_REGISTER]) : 0;
    } else if (gpu->state.power[SOFTMALI_CORES].due) {
        dispatch->due = gpu->state.power[SOFTMALI_CORES].due + 1;
    } else if (softmali_space_is_ready(gpu, group->space) && !advance(dispatch, &job)) {
        softmali_stream_fail(gpu, stream, &fault);
        if (fault.exception < EXCEPTION_TRANSLATION_0)
            softmali_dispatch_end(gpu);
    }
}
