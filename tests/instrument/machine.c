/*
 * Usage: machine original|rewritten SEEDS DRIVER...
 *
 * Runs each driver once for every seed below SEEDS, and prints what the device and the kernel see.
 */
#include "tests/instrument/machine.h"
#include "speculation/env.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEVER (UINT64_MAX / 2)

static bool rewritten;
static char registers[0x1000];
static struct device driver_state;
static struct {
    uint64_t history;
    uint64_t latency_us;
    uint64_t ready_at_us;
    uint64_t time_us;
} device;
/* With a rewritten driver the two are on different machines. */
static uint64_t kernel_time_us;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

static uint32_t sample_status(void)
{
    uint32_t noise = (uint32_t)mix(1, device.time_us) & ~(uint32_t)FLAGS;

    return noise | (device.time_us++ < device.ready_at_us ? BUSY : READY);
}

static uint32_t device_read(uint32_t reg)
{
    uint32_t value;

    if (reg == STATUS) {
        value = sample_status();
    } else {
        device.history = mix(device.history, reg + 1);
        value = device.history % 5 ? (uint32_t)(device.history >> 20) : 0;
    }
    printf("read %#x %#x", reg, value);
    return value;
}

static void device_write(uint32_t reg, uint32_t value)
{
    device.history = mix(mix(device.history, reg), value);
    if (reg == COMMAND)
        device.ready_at_us = device.time_us + device.latency_us;
    printf("write %#x %#x", reg, value);
}

static void device_delay(uint64_t time_us)
{
    device.time_us += time_us;
    printf("delay %" PRIu64, time_us);
}

static bool device_poll(const struct cody_action *poll)
{
    bool differs = poll->flags & CODY_POLL_DIFFERS, held = false;

    for (uint64_t end = device.time_us + poll->time_us; !held && device.time_us <= end;)
        held = ((sample_status() & poll->mask) == poll->value) != differs;
    printf("poll %#x %" PRIu32, poll->reg, poll->time_us);
    return held;
}

static void print_state(const char *event)
{
    uint64_t hash = 0;

    for (size_t i = sizeof(driver_state.registers); i < sizeof(driver_state); i++)
        hash = mix(hash, ((const uint8_t *)&driver_state)[i]);
    printf("%s state %" PRIx64 "\n", event, hash);
}

uint32_t read32(const void *address)
{
    uint32_t value = device_read(cody_env_register(address));

    puts(rewritten ? " bypassing the queue" : "");
    kernel_time_us = device.time_us;
    return value;
}

void write32(uint32_t value, void *address)
{
    device_write(cody_env_register(address), value);
    puts(rewritten ? " bypassing the queue" : "");
}

void delay_us(unsigned long time)
{
    kernel_time_us += time;
    if (!rewritten) {
        device_delay(time);
        puts("");
    }
}

int64_t now_ns(void)
{
    return (int64_t)kernel_time_us * 1000;
}

void lock(void)
{
    print_state("lock");
}

void unlock(void)
{
    print_state("unlock");
}

void show(uint64_t value)
{
    printf("%#" PRIx64 " ", value);
    print_state("shown");
}

static void *run_thread(void *function)
{
    (*(void (**)(struct device *))function)(&driver_state);
    return NULL;
}

void preempt(void (*function)(struct device *), struct device *dev)
{
    pthread_t thread;

    if (dev != &driver_state || pthread_create(&thread, NULL, run_thread, &function) ||
        pthread_join(thread, NULL))
        abort();
}

struct cody_queue *cody_env_queue(void)
{
    static _Thread_local struct cody_queue queue;

    return &queue;
}

uint32_t cody_env_register(const volatile void *address)
{
    return (uint32_t)((const volatile char *)address - registers);
}

void cody_env_commit(const struct cody_action *actions, unsigned count, uint32_t *results,
                     bool externalises)
{
    uint32_t reads[CODY_COMMIT_MAX_READS];
    unsigned read_count = 0;

    for (unsigned i = 0; i < count; i++) {
        const struct cody_action *action = &actions[i];
        bool symbolic = action->flags & CODY_LIVE_SYMBOLIC;
        uint64_t value = action->value;
        char text[CODY_EXPR_MAX_TEXT];

        if (symbolic &&
            !cody_expr_evaluate(action->data, action->length, reads, read_count, &value))
            abort();
        if (!!(action->flags & CODY_LIVE_END_COMMIT) != (i + 1 == count))
            abort();
        if (action->op == CODY_OP_READ)
            results[i] = reads[read_count++] = device_read(action->reg);
        else if (action->op == CODY_OP_WRITE)
            device_write(action->reg, (uint32_t)value);
        else if (action->op == CODY_OP_POLL)
            results[i] = device_poll(action);
        else
            device_delay(action->time_us);
        printf(";%u;%u;%s;%s\n", CODY_SITE_FILE(action->site), CODY_SITE_LINE(action->site),
               action->flags & CODY_LIVE_DEPENDENT ? "dependent" : "",
               symbolic ? cody_expr_print(action->data, action->length, text) : "");
    }
    puts(externalises ? "commit externalises" : "commit");
}

static void run(const char *name, unsigned seed)
{
    const uint64_t latencies_us[] = {0, 1, 37, NEVER};
    int64_t (*driver)(struct device *, unsigned) = dlsym(RTLD_DEFAULT, name);

    if (!driver)
        abort();
    memset(&device, 0, sizeof(device));
    memset(&driver_state, 0, sizeof(driver_state));
    device.history = mix(1, seed);
    device.latency_us = latencies_us[seed % CODY_COUNT(latencies_us)];
    driver_state.registers = registers;
    kernel_time_us = 0;
    printf("run %s %u\n", name, seed);
    printf("%" PRId64 " ", driver(&driver_state, seed));
    print_state("returned");
    if (!cody_queue_is_idle(cody_env_queue()))
        abort();
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    rewritten = !strcmp(argv[1], "rewritten");
    for (int i = 3; i < argc; i++)
        for (unsigned seed = 0; seed < strtoul(argv[2], NULL, 10); seed++)
            run(argv[i], seed);
    return 0;
}
