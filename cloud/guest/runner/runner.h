/*
 * Executes a plan: on Mesa's panfrost or v3d in the guest, and on whatever the host has for
 * `cody run --host`. One runner serves one plan, in one thread. A program links either runner.c,
 * for GLES 3.1 on EGL's surfaceless platform, or opencl.c.
 */
#ifndef CODY_CLOUD_GUEST_RUNNER_RUNNER_H
#define CODY_CLOUD_GUEST_RUNNER_RUNNER_H

#include "base/error.h"
#include "proto/core/plan.h"

struct cody_runner;

/* Called after the one allocation of each of the plan's buffers, in their order. */
typedef bool cody_buffer_created(void *context, const struct cody_plan_buffer *buffer,
                                 struct cody_error *error);

/* Makes a context. */
struct cody_runner *cody_runner_start(struct cody_error *error);
void cody_runner_stop(struct cody_runner *runner);
/* The device's name. Mesa falls back to llvmpipe silently, so the guest has to check it. */
const char *cody_runner_renderer(const struct cody_runner *runner);
/*
 * In the guest, before the snapshot and again in each clone: does early what costs most the first
 * time, and runs no job. For GLES it is in stock.c.
 */
bool cody_runner_warm_up(struct cody_runner *runner, struct cody_error *error);

/* Answers a compile-only plan (proto/core/compiled.h), also if its source does not compile. */
bool cody_runner_describe(struct cody_runner *runner, const struct cody_kernel *kernel,
                          struct cody_writer *answer, struct cody_error *error);

/*
 * Links every kernel, then creates every buffer; only constants get contents. Nothing is
 * dispatched. The plan has to outlive the runner. `created` may be NULL.
 */
bool cody_runner_load(struct cody_runner *runner, const struct cody_plan *plan,
                      cody_buffer_created *created, void *context, struct cody_error *error);
/*
 * Issues every dispatch and flushes. `barriers` puts a glMemoryBarrier after each; the guest needs
 * none, since there a job has ended when its submission returns.
 */
bool cody_runner_run(struct cody_runner *runner, bool barriers, struct cody_error *error);
/* Issues one dispatch of the loaded plan's kernels and buffers, and does not flush. */
bool cody_runner_dispatch(const struct cody_runner *runner, const struct cody_dispatch *dispatch,
                          struct cody_error *error);

/* Maps a buffer's tensor, to fill or to read it, until cody_runner_unmap. Not for a dry run. */
void *cody_runner_map(struct cody_runner *runner, uint32_t buffer, bool fill,
                      struct cody_error *error);
void cody_runner_unmap(struct cody_runner *runner);

#endif
