/*
 * Usage: PROGRAM PLAN|RECORDING WEIGHTS INPUT OUTPUT RUNS
 *
 * Runs a network on the board for bench/table2.py, and prints its times and memory as JSON.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "bench/stacks/stack.h"

#define STARTED "STACK_STARTED"
#define FILE_LIMIT (1u << 30)

/* The program runs itself again, so that the time of loading and linking it counts. */
static double time_of_exec(char **argv)
{
    const char *started = getenv(STARTED);

    if (started)
        return strtod(started, NULL);
    setenv(STARTED, cody_format("%.9f", cody_seconds()), 1);
    execv("/proc/self/exe", argv);
    err(1, "cannot run itself");
}

static struct cody_buffer read_file(const char *path)
{
    struct cody_buffer contents = {0};
    struct cody_error error;

    if (!cody_file_read(path, FILE_LIMIT, &contents, &error))
        errx(1, "%s", error.text);
    return contents;
}

static void bind_weights(const char *path)
{
    int file = open(path, O_RDONLY);
    size_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    void *bytes =
        size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0) : MAP_FAILED;

    if (bytes == MAP_FAILED)
        err(1, "%s", path);
    stack_bind_weights(bytes, size);
    munmap(bytes, size);
    close(file);
}

/* The peak then leaves out the weights file, which both stacks map only to copy it. */
static void forget_peak_memory(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");

    if (!control || fputs("5", control) < 0 || fclose(control))
        err(1, "cannot reset the peak of resident memory");
}

static long peak_memory_kib(void)
{
    static const char field[] = "VmHWM:";
    struct cody_buffer status = read_file("/proc/self/status");
    long peak = strtol(strstr((char *)status.data, field) + strlen(field), NULL, 10);

    cody_buffer_free(&status);
    return peak;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        errx(2, "usage: %s PLAN|RECORDING WEIGHTS INPUT OUTPUT RUNS", argv[0]);
    double start = time_of_exec(argv);
    struct cody_buffer file = read_file(argv[1]), output = {0};
    struct cody_error error;

    stack_start(&file);
    double started = cody_seconds();

    bind_weights(argv[2]);
    printf("{\"start\": %f, \"weights\": %f, \"runs\": [", started - start,
           cody_seconds() - started);
    struct cody_buffer input = read_file(argv[3]);

    forget_peak_memory();
    for (long left = strtol(argv[5], NULL, 10); left > 0; left--) {
        output.size = 0;
        start = cody_seconds();
        stack_infer(&input, &output);
        printf("%f%s", cody_seconds() - start, left > 1 ? ", " : "");
    }
    printf("], \"kib\": %ld}\n", peak_memory_kib());
    if (!cody_file_write(argv[4], output.data, output.size, 0666, &error))
        errx(1, "%s", error.text);
    return 0;
}
