#include "cloud/vm/run.h"

#include <string.h>

#include "cloud/vm/probe.h"

static void send_plan(struct cody_vm *vm)
{
    size_t size = vm->plan.size - vm->plan_sent;

    size = size < CODY_RING_REPLY_SIZE ? size : CODY_RING_REPLY_SIZE;
    cody_guest_reply(vm->guest, vm->plan.data + vm->plan_sent, size);
    vm->plan_sent += size;
}

/* The guest compiles while the probe's commits are still being answered. */
bool cody_vm_begin_run(struct cody_vm *vm)
{
    vm->stage = vm->bindings.plan.compile_only ? COMPILING : REPLAYING;
    cody_vm_start_clock(vm);
    send_plan(vm);
    if (vm->stage == COMPILING)
        vm->events.compiling(vm->user);
    return true;
}

static bool deliver(struct cody_vm *vm)
{
    struct cody_message *message = &vm->message;

    if (!cody_bindings_describe(&vm->bindings, message))
        return cody_vm_fail(vm, "the guest bound a buffer that is not the plan's");
    for (size_t i = 0; i < message->action_count; i++)
        vm->jobs += vm->machine.driver.family->starts_job(&message->actions[i]);
    if (vm->jobs > vm->options.max_jobs)
        return cody_vm_fail(vm, "the plan takes more than the limit of %u jobs",
                            vm->options.max_jobs);
    vm->owes_answer = true;
    vm->events.commit(vm->user, message->actions, message->action_count,
                      message->kind == CODY_MESSAGE_EXTERNALISING_COMMIT);
    if (vm->owes_answer && !vm->is_destroyed)
        cody_vm_pause_clock(vm);
    return true;
}

bool cody_vm_step_replaying(struct cody_vm *vm)
{
    if (vm->probe_at == vm->probe.size) {
        vm->stage = LIVE;
        return true;
    }
    struct cody_reader rest =
        cody_reader_of(vm->probe.data + vm->probe_at, vm->probe.size - vm->probe_at);

    if (cody_message_decode(&rest, vm->machine.driver, &vm->message))
        return cody_vm_fail(vm, "a VM's snapshot is damaged");
    vm->probe_at += vm->message.size;
    return deliver(vm);
}

bool cody_vm_leaves_probe(const struct cody_vm *vm, const uint32_t *results)
{
    size_t size = vm->message.result_count * sizeof(*results);
    uint32_t presumed[CODY_RING_MAX_ACTIONS];

    if (vm->stage != REPLAYING || !size)
        return false;
    cody_probe_presume(&vm->gpu, &vm->message, presumed);
    return memcmp(results, presumed, size) != 0;
}

static void answer_stored(struct cody_vm *vm, const uint32_t *results, size_t size)
{
    if (!cody_vm_leaves_probe(vm, results))
        return;
    memcpy(vm->mismatch, results, size);
    vm->probe.size = vm->probe_at;
    vm->probe_at = vm->plan_sent = 0;
    cody_vm_start_guest(vm, RESYNCING, NULL);
}

void cody_vm_pass_answer(struct cody_vm *vm, const uint32_t *results)
{
    size_t size = vm->message.result_count * sizeof(*results);

    if (vm->stage == REPLAYING)
        answer_stored(vm, results, size);
    else if (vm->message.presumed && memcmp(results, vm->message.presumed, size) != 0)
        cody_vm_fail(vm, "the guest has gone on with other results than it was given");
    else
        cody_guest_reply_and_allow(vm->guest, results, size, vm->presumable);
    vm->presumable = 0;
}

/* The caller has seen these commits already. The last is the one with the mismatch. */
bool cody_vm_step_resyncing(struct cody_vm *vm)
{
    const struct cody_message *message = &vm->message;
    uint32_t presumed[CODY_RING_MAX_ACTIONS];

    if (message->size > vm->probe.size - vm->probe_at ||
        memcmp(message->bytes, vm->probe.data + vm->probe_at, message->size) != 0)
        return cody_vm_fail(vm, "the driver's probe did not repeat itself");
    vm->probe_at += message->size;
    if (vm->probe_at == vm->probe.size)
        vm->stage = LIVE;
    cody_probe_presume(&vm->gpu, message, presumed);
    cody_guest_reply(vm->guest, vm->stage == LIVE ? vm->mismatch : presumed,
                     message->result_count * sizeof(*presumed));
    return true;
}

bool cody_vm_step_live(struct cody_vm *vm)
{
    if (cody_message_is_commit(&vm->message))
        return deliver(vm);
    if (vm->message.kind == CODY_MESSAGE_CHECKPOINT) {
        cody_guest_reply(vm->guest, NULL, 0);
        return true;
    }
    if (vm->message.kind == CODY_MESSAGE_PLAN) {
        send_plan(vm);
        return true;
    }
    if (vm->message.kind == CODY_MESSAGE_COMPILED)
        return cody_vm_fail(vm, "the guest only compiled a plan that it had to run");
    if (!cody_bindings_are_complete(&vm->bindings))
        return cody_vm_fail(vm, "the guest ended without binding every buffer");
    cody_vm_end(vm);
    vm->events.done(vm->user);
    return true;
}

/* Mesa maps memory for the shaders that it compiles, so the driver still has commits. */
static bool presume_commit(struct cody_vm *vm)
{
    const struct cody_message *message = &vm->message;
    uint32_t presumed[CODY_RING_MAX_ACTIONS];

    for (size_t i = 0; i < message->action_count; i++)
        if (vm->machine.driver.family->starts_job(&message->actions[i]))
            return cody_vm_fail(vm,
                                "the guest started a job for a plan that it had only to compile");
    cody_probe_presume(&vm->gpu, message, presumed);
    cody_guest_reply(vm->guest, presumed, message->result_count * sizeof(*presumed));
    return true;
}

bool cody_vm_step_compiling(struct cody_vm *vm)
{
    const struct cody_message *message = &vm->message;

    if (cody_message_is_commit(message))
        return presume_commit(vm);
    if (message->kind == CODY_MESSAGE_PLAN) {
        send_plan(vm);
        return true;
    }
    if (message->kind != CODY_MESSAGE_COMPILED)
        return cody_vm_fail(vm, "the guest gave no answer for a plan that it had to compile");
    cody_vm_end(vm);
    vm->events.compiled(vm->user, message->bytes + CODY_MESSAGE_HEADER_SIZE,
                        message->size - CODY_MESSAGE_HEADER_SIZE);
    return true;
}
