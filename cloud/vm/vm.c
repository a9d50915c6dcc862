/*
 * A VM's life. All of it happens in advance(), which only the loop calls, so that a callback never
 * comes from within a caller's call and may itself call anything.
 */
#include "cloud/vm/vm.h"

#include <stdlib.h>

#include "cloud/vm/run.h"
#include "cloud/vm/warm_up.h"

struct cody_vm_pin {
    struct cody_snapshot_hold hold;
};

static void advance(void *user);

static void on_soon(uv_idle_t *idle)
{
    uv_idle_stop(idle);
    advance(idle->data);
}

static void advance_soon(struct cody_vm *vm)
{
    if (!vm->is_advancing)
        uv_idle_start(&vm->soon, on_soon);
}

/* The guest is left to cody_vm_destroy(), since an unanswered commit's actions live in it. */
static bool report_failure(struct cody_vm *vm)
{
    cody_vm_end(vm);
    if (!vm->guest)
        cody_snapshot_release(&vm->hold);
    if (vm->has_plan)
        vm->events.failed(vm->user, vm->failure.text);
    else if (vm->options.warmed)
        vm->options.warmed(vm->options.user, vm->failure.text);
    return true;
}

static bool guest_failed(struct cody_vm *vm)
{
    const char *failure = cody_guest_failure(vm->guest);

    vm->died = cody_guest_state(vm->guest) == CODY_GUEST_DIED;
    return failure && cody_vm_fail(vm, "%s", failure);
}

/* Returns false if nothing more can be done for now. */
static bool step(struct cody_vm *vm)
{
    if (vm->stage == ENDED)
        return false;
    if (vm->has_failed)
        return report_failure(vm);
    switch (vm->stage) {
    case FETCHING:
        return false;
    case RESTORING:
        return cody_vm_step_restoring(vm);
    case BOOTING:
        return cody_vm_step_booting(vm);
    case WARM:
        return guest_failed(vm) || (vm->has_plan && cody_vm_begin_run(vm));
    case REPLAYING:
        /* What the guest makes of the plan counts only once the probe has been replayed. */
        return (cody_guest_state(vm->guest) == CODY_GUEST_DIED && guest_failed(vm)) ||
               (!vm->owes_answer && cody_vm_step_replaying(vm));
    default:
        if (vm->owes_answer || !cody_guest_receive(vm->guest, &vm->message))
            return guest_failed(vm);
        if (vm->stage == COMPILING)
            return cody_vm_step_compiling(vm);
        return vm->stage == LIVE ? cody_vm_step_live(vm) : cody_vm_step_resyncing(vm);
    }
}

static void advance(void *user)
{
    struct cody_vm *vm = user;

    vm->is_advancing = true;
    while (step(vm))
        continue;
    vm->is_advancing = false;
}

void cody_vm_run(struct cody_vm *vm, const void *plan, size_t size,
                 const struct cody_vm_events *events, void *user)
{
    struct cody_error error;

    vm->has_plan = true;
    vm->events = *events;
    vm->user = user;
    cody_buffer_add(&vm->plan, plan, size);
    if (!cody_bindings_open(&vm->bindings, &vm->plan, &error))
        cody_vm_fail(vm, "%s", error.text);
    /* If it failed before it had a plan, that is told again. */
    if (vm->stage == ENDED)
        vm->stage = WARM;
    advance_soon(vm);
}

void cody_vm_answer(struct cody_vm *vm, const uint32_t *results)
{
    if (vm->stage == ENDED || !vm->owes_answer)
        return;
    vm->owes_answer = false;
    cody_vm_resume_clock(vm);
    cody_vm_pass_answer(vm, results);
    advance_soon(vm);
}

bool cody_vm_would_boot_cold(const struct cody_vm *vm, const uint32_t *results)
{
    return cody_vm_leaves_probe(vm, results);
}

void cody_vm_allow_presuming(struct cody_vm *vm, uint32_t count)
{
    vm->presumable = count;
}

const uint32_t *cody_vm_presumed(const struct cody_vm *vm)
{
    return vm->message.presumed;
}

bool cody_vm_is_warm(const struct cody_vm *vm)
{
    return vm->stage == WARM && !vm->has_plan;
}

bool cody_vm_died(const struct cody_vm *vm)
{
    return vm->died;
}

int cody_vm_pid(const struct cody_vm *vm)
{
    return vm->guest ? cody_guest_pid(vm->guest) : 0;
}

struct cody_vm_pin *cody_vm_pin(const struct cody_vm *vm)
{
    struct cody_vm_pin *pin = cody_alloc(1, sizeof(*pin));

    cody_snapshot_share(&pin->hold, &vm->hold);
    return pin;
}

void cody_vm_unpin(struct cody_vm_pin *pin)
{
    if (pin)
        cody_snapshot_release(&pin->hold);
    free(pin);
}

static struct cody_vm_options with_defaults(struct cody_vm_options options)
{
    options.memory_mib = options.memory_mib ? options.memory_mib : CODY_VM_DEFAULT_MEMORY_MIB;
    options.max_seconds = options.max_seconds ? options.max_seconds : CODY_VM_DEFAULT_SECONDS;
    options.max_jobs = options.max_jobs ? options.max_jobs : CODY_VM_DEFAULT_JOBS;
    options.max_snapshots =
        options.max_snapshots ? options.max_snapshots : CODY_VM_DEFAULT_SNAPSHOTS;
    return options;
}

static bool begin(struct cody_vm *vm, const struct cody_image *image, struct cody_error *error)
{
    const struct cody_soc *soc = cody_soc_find(vm->gpu.soc);
    unsigned mib = vm->options.memory_mib;

    if (!soc && !cody_gpu_has_stock_driver(&vm->gpu))
        return cody_fail(error, "the cloud has no device tree for the SoC %s", vm->gpu.soc);
    if (mib < CODY_QEMU_MIN_MEMORY_MIB || mib > CODY_QEMU_MAX_MEMORY_MIB)
        return cody_fail(error, "a VM has %u to %u MiB of memory, not %u", CODY_QEMU_MIN_MEMORY_MIB,
                         CODY_QEMU_MAX_MEMORY_MIB, mib);
    /* The ring follows the RAM, and the kernel maps memory in blocks of 2 MiB. */
    vm->machine =
        (struct cody_machine){image,
                              soc ? soc->devicetree : cody_gpu_family(&vm->gpu),
                              mib & ~1u,
                              {cody_family_of(&vm->gpu), image->sources[vm->gpu.family].count}};
    cody_vm_start_clock(vm);
    if (!vm->options.cold)
        return cody_snapshot_acquire(&vm->hold, vm->soon.loop, &vm->machine, &vm->gpu,
                                     vm->options.max_snapshots, error);
    cody_vm_start_guest(vm, BOOTING, NULL);
    return vm->guest || cody_fail(error, "%s", vm->failure.text);
}

struct cody_vm *cody_vm_start(uv_loop_t *loop, const struct cody_image *image,
                              const struct cody_gpu_identity *gpu,
                              const struct cody_vm_options *options, struct cody_error *error)
{
    struct cody_vm *vm = cody_alloc(1, sizeof(*vm));

    vm->gpu = *gpu;
    vm->options = with_defaults(options ? *options : (struct cody_vm_options){0});
    vm->advance = advance;
    vm->hold.ready = cody_vm_take_snapshot;
    vm->hold.user = vm->soon.data = vm->deadline.data = vm;
    uv_idle_init(loop, &vm->soon);
    uv_timer_init(loop, &vm->deadline);
    vm->open_handles = 2;
    if (begin(vm, image, error))
        return vm;
    cody_vm_destroy(vm);
    return NULL;
}

static void on_closed(uv_handle_t *handle)
{
    struct cody_vm *vm = handle->data;

    if (--vm->open_handles)
        return;
    cody_bindings_free(&vm->bindings);
    cody_buffer_free(&vm->plan);
    cody_buffer_free(&vm->probe);
    free(vm);
}

void cody_vm_destroy(struct cody_vm *vm)
{
    if (!vm)
        return;
    vm->is_destroyed = true;
    cody_vm_end(vm);
    cody_vm_stop_guest(vm);
    cody_snapshot_release(&vm->hold);
    uv_close((uv_handle_t *)&vm->soon, on_closed);
    uv_close((uv_handle_t *)&vm->deadline, on_closed);
}
