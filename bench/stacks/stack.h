/* What measure.c needs from a way to run a network. Each of stock.c and replay.c is one. */
#ifndef BENCH_STACKS_STACK_H
#define BENCH_STACKS_STACK_H

#include "base/memory.h"

/* A failure ends the process. `file` is a plan or a recording, and stays. */
void stack_start(const struct cody_buffer *file);
void stack_bind_weights(const void *file, size_t size);
/* One inference: copies the input in, runs, and adds the output to an empty buffer. */
void stack_infer(const struct cody_buffer *input, struct cody_buffer *output);

#endif
