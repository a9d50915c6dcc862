/*
 * Usage: vm-drive [NAME=VALUE...]
 *
 * Runs a plan on VMs against the model of a GPU, and prints a line of JSON for each event. The
 * names are those given to text() and number() below.
 */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <zlib.h>

#include "base/file.h"
#include "client/gpu/gpu.h"
#include "cloud/guest/drivershim/ring.h"
#include "cloud/vm/vm.h"
#include "proto/core/jm/registers.h"
#include "proto/core/plan.h"
#include "tests/vm/model.h"
#include "tests/vm/plans.h"

#define MAX_VMS 8

struct run {
    struct cody_vm *vm;
    struct model model;
    uv_timer_t timer;
    unsigned commits, seed;
    bool has_had_job;
    uint32_t results[CODY_RING_MAX_ACTIONS];
};

static char **arguments;
static struct run runs[MAX_VMS];
static struct cody_buffer plan;

static const char *text(const char *name, const char *otherwise)
{
    for (char **at = arguments; *at; at++)
        if (!strncmp(*at, name, strlen(name)) && (*at)[strlen(name)] == '=')
            return *at + strlen(name) + 1;
    return otherwise;
}

static unsigned number(const char *name, unsigned otherwise)
{
    const char *given = text(name, NULL);

    return given ? (unsigned)strtoul(given, NULL, 0) : otherwise;
}

static void begin_event(const struct run *run, const char *event)
{
    printf("{\"vm\": %d, \"event\": \"%s\", \"pid\": %d, \"seconds\": %.4f", (int)(run - runs),
           event, cody_vm_pid(run->vm), (double)uv_hrtime() / 1e9);
}

/* Where `pause` names the event, the test gets to look at the VM until it sends a line. */
static void end_event(const char *event)
{
    bool pauses = !strcmp(text("pause", ""), event);

    puts(pauses ? ", \"pauses\": true}" : "}");
    if (pauses) {
        fflush(stdout);
        getchar();
    }
}

static void finish(struct run *run)
{
    cody_vm_destroy(run->vm);
    uv_close((uv_handle_t *)&run->timer, NULL);
}

static void on_failed(void *user, const char *reason)
{
    struct run *run = user;

    begin_event(run, "failed");
    printf(", \"died\": %d, \"reason\": \"", cody_vm_died(run->vm));
    for (; *reason; reason++)
        printf(*reason < ' ' || strchr("\"\\", *reason) ? "\\u%04x" : "%c", (unsigned char)*reason);
    putchar('"');
    end_event("failed");
    finish(run);
}

static void on_done(void *user)
{
    begin_event(user, "done");
    end_event("done");
    finish(user);
}

static void on_compiling(void *user)
{
    begin_event(user, "compiling");
    end_event("compiling");
}

static void on_compiled(void *user, const uint8_t *answer, size_t size)
{
    begin_event(user, "compiled");
    printf(", \"size\": %zu, \"crc\": %lu", size, crc32(0, answer, (unsigned)size));
    end_event("compiled");
    finish(user);
}

static void print_action(const struct cody_action *action)
{
    unsigned nonzero = 0;

    for (uint32_t i = 0; i < action->length; i++)
        nonzero += action->data[i] != 0;
    printf("{\"op\": %u, \"flags\": %u, \"site\": %u, \"reg\": %u, \"mask\": %u, \"value\": %u, "
           "\"time_us\": %u, \"va\": %ju, \"size\": %ju, \"length\": %u, \"crc\": %lu, "
           "\"nonzero\": %u}",
           action->op, action->flags, action->site, action->reg, action->mask, action->value,
           action->time_us, (uintmax_t)action->va, (uintmax_t)action->size, action->length,
           crc32(0, action->data, action->length), nonzero);
}

static void on_answer_due(uv_timer_t *timer)
{
    struct run *run = timer->data;

    cody_vm_answer(run->vm, run->results);
}

static void on_commit(void *user, const struct cody_action *actions, size_t count,
                      bool externalises)
{
    struct run *run = user;
    uint32_t *result = run->results;
    unsigned last = count ? actions[count - 1].op : 0;
    bool waits = last == CODY_OP_WAIT_IRQ;
    unsigned jitter = number("jitter_ms", 0);
    unsigned delay = jitter && rand_r(&run->seed) % 2 ? rand_r(&run->seed) % jitter + 1 : 0;

    begin_event(run, "commit");
    printf(", \"presumed\": %d, \"externalises\": %d, \"actions\": [",
           cody_vm_presumed(run->vm) != NULL, externalises);
    for (size_t i = 0; i < count; i++) {
        uint32_t value = model_execute(&run->model, &actions[i]);

        if (cody_action_has_result(&actions[i]))
            *result++ = value;
        printf("%s", i ? ", " : "");
        print_action(&actions[i]);
    }
    putchar(']');
    end_event(waits ? "job" : last == CODY_OP_POLL && run->has_had_job ? "poll" : "commit");
    run->has_had_job |= waits;
    delay += waits ? number("job_ms", 0) : 0;
    cody_vm_allow_presuming(run->vm, number("presume", 0));
    if (++run->commits == number("destroy_at", 0))
        finish(run);
    else if (delay)
        uv_timer_start(&run->timer, on_answer_due, delay, 0);
    else
        cody_vm_answer(run->vm, run->results);
}

static void begin_run(struct run *run)
{
    static const struct cody_vm_events events = {on_commit, on_done, on_failed, on_compiling,
                                                 on_compiled};

    cody_vm_run(run->vm, plan.data, plan.size, &events, run);
}

static void on_warmed(void *user, const char *failure)
{
    if (failure) {
        on_failed(user, failure);
        return;
    }
    begin_event(user, "warm");
    end_event("warm");
    begin_run(user);
}

static void on_not_restored(const char *reason)
{
    fprintf(stderr, "not restored: %s\n", reason);
}

static void on_give_up(uv_timer_t *timer)
{
    finish(timer->data);
}

static bool start(struct run *run, const struct cody_image *image, struct cody_error *error)
{
    struct cody_vm_options options = {number("memory_mib", 0),
                                      number("max_seconds", 0),
                                      number("max_jobs", 0),
                                      number("max_snapshots", 0),
                                      number("cold", 0),
                                      on_warmed,
                                      run,
                                      on_not_restored};
    struct cody_gpu *gpu =
        cody_gpu_open(text("gpu", NULL), &(struct cody_gpu_options){.timing = true}, error);

    if (!gpu)
        return false;
    uint32_t *features = run->model.gpu.features;

    run->model = (struct model){.gpu = *cody_gpu_identity(gpu),
                                .fault = text("fault", ""),
                                .sound_jobs = number("sound_jobs", 0)};
    cody_gpu_close(gpu);
    features[JM_FEATURE_SHADER_PRESENT_LO] =
        number("claimed_cores", features[JM_FEATURE_SHADER_PRESENT_LO]);
    if (!(run->vm = cody_vm_start(uv_default_loop(), image, &run->model.gpu, &options, error)))
        return false;
    features[JM_FEATURE_SHADER_PRESENT_LO] =
        number("true_cores", features[JM_FEATURE_SHADER_PRESENT_LO]);
    run->seed = (unsigned)(run - runs) + 1;
    run->timer.data = run;
    uv_timer_init(uv_default_loop(), &run->timer);
    begin_event(run, "start");
    end_event("start");
    if (number("eager", 0))
        begin_run(run);
    if (text("give_up_ms", NULL))
        uv_timer_start(&run->timer, on_give_up, number("give_up_ms", 0), 0);
    return true;
}

static unsigned count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    unsigned count = 0;

    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static bool drive(const struct cody_image *image, struct cody_error *error)
{
    uv_loop_t *loop = uv_default_loop();
    struct plan_shape shape = {number("jobs", 4),
                               {number("groups", 4), number("rows", 1), number("layers", 1)},
                               number("shared_floats", 16),
                               number("weight_mib", 0),
                               number("constant_size", 256),
                               text("source", ""),
                               number("ends_badly", 0)};
    unsigned descriptors = count_descriptors();

    if (!text("plan", NULL))
        plan_make(&plan, &shape);
    else if (!cody_file_read(text("plan", NULL), CODY_PLAN_MAX_SIZE, &plan, error))
        return false;
    plan.size = cody_plan_extent(plan.data, plan.size);
    for (unsigned i = 0; i < number("vms", 1) && i < MAX_VMS; i++)
        if (!start(&runs[i], image, error))
            return false;
    uv_run(loop, UV_RUN_DEFAULT);
    return (count_descriptors() == descriptors && waitpid(-1, NULL, WNOHANG) < 0 &&
            !uv_loop_close(loop)) ||
           cody_fail(error, "a descriptor, a process or a handle was left behind");
}

int main(int count, char **words)
{
    struct cody_error error;

    arguments = words + (count > 0);
    struct cody_image *image = cody_image_open(text("image", NULL), &error);
    bool ok = image && drive(image, &error);

    cody_image_close(image);
    if (!ok)
        fprintf(stderr, "%s\n", error.text);
    return !ok;
}
