/* A context on the CPU, with a few kernels on vectors of four integers, that writes a journal. */
#ifndef CODY_TESTS_CAPTURE_TOY_H
#define CODY_TESTS_CAPTURE_TOY_H

#include "workload/capture/capture.h"
#include "workload/opencl/journal.h"

#define TOY_MAX_MEMS 64u
#define TOY_LANES 4u

enum toy_kernel {
    TOY_ADD,        /* (const int *a, const int *b, int *sum) */
    TOY_MULTIPLY,   /* (int *a, int *b, int *product), which writes only the last */
    TOY_SCALE,      /* (int *x, int alpha) */
    TOY_ACCUMULATE, /* (int *total, const int *x) */
    TOY_KEEP_MAX,   /* (int *best, const int *x) */
};

struct toy_vector {
    int32_t at[TOY_LANES];
};

struct toy {
    struct cody_capture_device device;
    uint8_t *mems[TOY_MAX_MEMS];
    uint32_t mem_count;
    struct cody_cl_journal *journal;
    struct cody_cl_program program;
};

/* Runs a program that is told its case's number, and fills an empty buffer with the journal. */
void toy_journal(void (*program)(struct toy *toy, int seed), int seed, struct cody_buffer *bytes);
/* One that writes no journal. */
struct toy toy_device(void);
void toy_execute(struct toy *toy, const struct cody_cl_command *command, void *read);
void toy_free(struct toy *toy);

/* Sizes and places count vectors. */
uint32_t toy_new(struct toy *toy, uint32_t size);
void toy_write(struct toy *toy, uint32_t mem, uint32_t place, struct toy_vector vector);
struct toy_vector toy_read(struct toy *toy, uint32_t mem, uint32_t place);
void toy_fill(struct toy *toy, uint32_t mem, int32_t pattern);
void toy_copy(struct toy *toy, uint32_t to, uint32_t from);
/* A memory or a value for each parameter. */
void toy_launch(struct toy *toy, enum toy_kernel kernel, uint32_t first, uint32_t second,
                uint32_t third);

/* Distinct for each number. */
static inline struct toy_vector toy_vector(int number)
{
    return (struct toy_vector){{number + 1, 7 * number + 2, 3 - number, number * number + 5}};
}

static inline uint32_t toy_upload(struct toy *toy, int number)
{
    uint32_t mem = toy_new(toy, 1);

    toy_write(toy, mem, 0, toy_vector(number));
    return mem;
}

#endif
