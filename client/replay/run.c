/* Running a loaded recording: attempts, checkpoints, and what is left in memory afterwards. */
#include "client/replay/replayer.h"

/* From the third attempt on, the actions that lead up to the last failure are slowed down. */
#define PLAIN_ATTEMPTS 2u
#define MAX_TIMEOUT_SCALE 3u
#define SLOWED_ACTIONS 32u
#define ADDED_DELAY_US 200u

struct attempt {
    struct cody_replay *replay;
    struct cody_exec *exec;
    uint32_t resume_at;  /* an index, as are the next two */
    uint32_t slow_until; /* the last failure's */
    uint32_t index;
    uint32_t jobs;
    uint32_t site;   /* the latest that an action had */
    uint32_t buffer; /* the next to be mapped */
    bool set_up;     /* an earlier run has left the GPU ready for the jobs */
    bool keep;       /* this one will, too */
};

void cody_replay_forget(struct cody_replay *replay)
{
    replay->checkpoint = 0;
    if (!replay->saved)
        return;
    __builtin_memset(replay->saved, 0, (size_t)replay->saved_bytes);
    __asm__ volatile("" : : "r"(replay->saved) : "memory"); /* even if it is freed next */
}

/* Copies `size` bytes between GPU memory and `saved`, and returns the place after them. */
static uint8_t *transfer(const struct cody_port *port, const struct cody_dma *dma, uint64_t size,
                         uint8_t *saved, bool restore)
{
    if (restore) {
        __builtin_memcpy(dma->cpu, saved, (size_t)size);
        port->clean(port->context, dma, 0, (size_t)size);
    } else {
        port->invalidate(port->context, dma, 0, (size_t)size);
        __builtin_memcpy(saved, dma->cpu, (size_t)size);
    }
    return saved + size;
}

/* Between jobs, all that the earlier ones have done lies in the memory that they could write. */
static void transfer_checkpoint(const struct attempt *attempt, bool restore)
{
    const struct cody_exec *exec = attempt->exec;
    uint8_t *saved = attempt->replay->saved + attempt->replay->state_bytes;

    for (size_t i = 0; i < exec->verifier.count; i++)
        if (exec->mappings[i].access & CODY_ACCESS_WRITE)
            saved = transfer(exec->config.port, &exec->mappings[i].dma, exec->mappings[i].size,
                             saved, restore);
}

static void before_job(struct attempt *attempt)
{
    struct cody_replay *replay = attempt->replay;
    uint32_t interval = replay->config.checkpoint_jobs;

    if (attempt->index == attempt->resume_at) {
        transfer_checkpoint(attempt, true);
        replay->report.resumed_jobs = attempt->jobs;
    } else if (attempt->index > attempt->resume_at && interval && attempt->jobs &&
               attempt->jobs % interval == 0) {
        transfer_checkpoint(attempt, false);
        replay->checkpoint = attempt->index;
    }
    attempt->jobs++;
}

static enum cody_status step(struct attempt *attempt, const struct cody_action *action)
{
    struct cody_exec *exec = attempt->exec;
    bool starts = cody_family_of(&exec->gpu)->starts_job(action);
    unsigned traits = cody_rules_of(&exec->gpu)->traits(action);
    /* Up to a checkpoint, the registers and the tables are rebuilt by all but these. */
    bool needs_a_job = starts || action->op == CODY_OP_WAIT_IRQ || (traits & CODY_WATCHES_JOB);
    enum cody_status status;
    uint32_t result;

    if (starts)
        before_job(attempt);
    if (attempt->jobs && (traits & CODY_SETS_UP))
        attempt->keep = false;
    if ((attempt->index < attempt->resume_at && needs_a_job) ||
        (attempt->set_up && (traits & CODY_SPARED)))
        return CODY_OK;
    if (attempt->slow_until - attempt->index < SLOWED_ACTIONS &&
        (status =
             cody_exec_pause(exec, ADDED_DELAY_US * exec->timeout_scale * exec->timeout_scale)))
        return status;
    exec->lent = NULL;
    if (action->op == CODY_OP_MAP &&
        cody_replay_is_bound_at(attempt->replay, attempt->buffer, exec->verifier.maps + 1))
        exec->lent = &attempt->replay->bound[attempt->buffer++].storage->dma;
    return cody_exec_step(exec, action, &result);
}

/* Asks the GPU what went wrong, before the reset makes it forget. */
static void describe_failure(const struct attempt *attempt, const struct cody_action *action)
{
    struct cody_replay_report *report = &attempt->replay->report;
    struct cody_fault fault = attempt->exec->driver->fault(attempt->exec);

    report->index = attempt->index;
    report->action = *action;
    report->action.site = attempt->site; /* for a wait, that of the job's start */
    report->job = attempt->jobs;
    report->found = attempt->exec->last_read;
    report->job_status = fault.job_status;
    report->mmu_status = fault.mmu_status;
    report->fault_address = fault.address;
}

static enum cody_status step_all(struct attempt *attempt)
{
    const struct cody_port *port = attempt->exec->config.port;
    struct cody_reader reader = cody_replay_body(attempt->replay);
    uint64_t start = port->now_us(port->context);
    struct cody_action action;

    while (reader.left && cody_action_decode(&reader, &action)) {
        attempt->index++;
        attempt->site = action.site ? action.site : attempt->site;
        enum cody_status status = step(attempt, &action);

        if (!status && port->now_us(port->context) - start > attempt->replay->config.run_timeout_us)
            status = CODY_RUN_TIMEOUT;
        if (status && status != CODY_PREEMPTED)
            describe_failure(attempt, &action);
        if (status)
            return status;
    }
    return CODY_OK;
}

/* Once the GPU has lost them: keeps what the run was for, if it succeeded, and nothing else. */
static void settle_buffers(struct cody_replay *replay, bool succeeded, bool stranded)
{
    const struct cody_port *port = replay->config.port;
    uint8_t *saved = replay->saved;

    for (uint32_t i = 0; i < replay->info.binding_count; i++) {
        struct cody_backing *storage = replay->bound[i].storage;
        unsigned role = replay->bindings[i].role;

        storage->stranded |= stranded;
        if (cody_role_is_read_only(role) || role == CODY_ROLE_CACHE)
            continue;
        if (role == CODY_ROLE_OUTPUT)
            storage->filled = succeeded;
        if (succeeded && (role == CODY_ROLE_OUTPUT || role == CODY_ROLE_STATE))
            port->invalidate(port->context, &storage->dma, 0, storage->dma.size);
        else if (role == CODY_ROLE_STATE)
            saved = transfer(port, &storage->dma, storage->dma.size, saved, true);
        else
            cody_dma_wipe(port, &storage->dma);
    }
}

static enum cody_status read_error_word(struct cody_replay *replay)
{
    for (uint32_t i = 0; i < replay->info.binding_count; i++) {
        uint32_t word;

        if (replay->bindings[i].role != CODY_ROLE_STATUS)
            continue;
        transfer(replay->config.port, &replay->bound[i].storage->dma, sizeof(word),
                 (uint8_t *)&word, false);
        replay->error_word = word > replay->error_word ? word : replay->error_word;
    }
    return replay->error_word ? CODY_CHECK_FAILED : CODY_OK;
}

bool cody_replay_failed_check(const struct cody_replay *replay, uint32_t *number)
{
    *number = ~replay->error_word;
    return replay->error_word;
}

static enum cody_status try_once(struct attempt *attempt, unsigned timeout_scale)
{
    struct cody_replay *replay = attempt->replay;
    const struct cody_exec_config config = {.port = replay->config.port,
                                            .host = replay->config.host,
                                            .job_timeout_us = replay->config.job_timeout_us,
                                            .should_yield = replay->config.should_yield,
                                            .context = replay->config.context};
    enum cody_status status = CODY_OK;

    attempt->set_up = (attempt->exec = replay->kept) != NULL;
    attempt->keep = replay->config.keep_gpu && replay->config.port->take;
    if (attempt->set_up ||
        !(status = cody_exec_begin_sized(&config, replay->most_mappings, &attempt->exec))) {
        attempt->exec->timeout_scale =
            timeout_scale < MAX_TIMEOUT_SCALE ? timeout_scale : MAX_TIMEOUT_SCALE;
        status = step_all(attempt);
    }
    bool keeps = !status && attempt->keep && !cody_exec_rewind(attempt->exec);

    replay->kept = keeps ? attempt->exec : NULL;
    enum cody_status ended = keeps ? CODY_OK : cody_exec_end(attempt->exec);

    if (!status && !ended)
        status = read_error_word(replay);
    settle_buffers(replay, !status && !ended, ended != CODY_OK);
    return ended ? ended : status;
}

/* Makes every buffer as the recording expects to find it. */
static enum cody_status prepare_buffers(struct cody_replay *replay)
{
    const struct cody_port *port = replay->config.port;
    uint8_t *saved = replay->saved;

    for (uint32_t i = 0; i < replay->info.binding_count; i++) {
        unsigned role = replay->bindings[i].role;
        bool given = cody_role_is_read_only(role) || role == CODY_ROLE_STATE;

        if (cody_replay_provide(replay, i))
            return CODY_NO_MEMORY;
        struct cody_backing *storage = replay->bound[i].storage;

        if (given && !storage->filled) {
            replay->report.which = i;
            return CODY_UNBOUND;
        }
        if (role == CODY_ROLE_OUTPUT) {
            cody_dma_wipe(port, &storage->dma);
            storage->filled = false;
        }
        if (given && storage->by_address)
            port->clean(port->context, &storage->dma, 0, storage->dma.size);
        if (role == CODY_ROLE_STATE)
            saved = transfer(port, &storage->dma, storage->dma.size, saved, false);
    }
    return CODY_OK;
}

static bool may_be_transient(enum cody_status status)
{
    return status == CODY_MISMATCH || status == CODY_JOB_FAULT || status == CODY_JOB_TIMEOUT;
}

static enum cody_status try_repeatedly(struct cody_replay *replay)
{
    for (uint32_t tries = 1, failed_at = 0;; tries++) {
        struct attempt attempt = {
            .replay = replay, .resume_at = replay->checkpoint, .slow_until = failed_at};

        replay->report = (struct cody_replay_report){.attempts = tries};
        enum cody_status status =
            try_once(&attempt, tries > PLAIN_ATTEMPTS ? tries - PLAIN_ATTEMPTS : 0);

        if (!may_be_transient(status) || tries == replay->config.attempts)
            return status;
        failed_at = attempt.index;
        replay->checkpoint = 0; /* a GPU that was about to fail may have spoilt it */
    }
}

enum cody_status cody_replay_resume(struct cody_replay *replay)
{
    enum cody_status status;

    if (!replay->loaded || !replay->config.port)
        return CODY_MISUSE;
    replay->report = (struct cody_replay_report){0};
    replay->error_word = 0;
    if (!replay->saved && !(replay->saved = cody_replay_alloc(replay, replay->saved_bytes)))
        status = CODY_NO_MEMORY;
    else if (!(status = prepare_buffers(replay)))
        status = try_repeatedly(replay);
    if (status)
        cody_replay_release(replay);
    if (status != CODY_PREEMPTED && status != CODY_GPU_BUSY)
        cody_replay_forget(replay);
    /* Where and how a job failed may depend on what it read. */
    if (replay->config.quiet && replay->report.attempts) {
        replay->report = (struct cody_replay_report){0};
        if (may_be_transient(status) || status == CODY_RUN_TIMEOUT || status == CODY_CHECK_FAILED)
            status = CODY_RUN_FAILED;
    }
    return replay->report.status = status;
}

enum cody_status cody_replay_release(struct cody_replay *replay)
{
    enum cody_status status = cody_exec_end(replay->kept);

    replay->kept = NULL;
    return status;
}

enum cody_status cody_replay_run(struct cody_replay *replay)
{
    replay->checkpoint = 0;
    return cody_replay_resume(replay);
}
