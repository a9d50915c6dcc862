/* Captures a toy program from its cases 0, 1 and 2. */
#ifndef CODY_TESTS_CAPTURE_RIG_H
#define CODY_TESTS_CAPTURE_RIG_H

#include "tests/capture/toy.h"
#include "tests/unit.h"

#define PROGRAM(name) static void name(struct toy *toy, int seed __attribute__((unused)))
#define OPTIONS(...) ((struct cody_capture_options){__VA_ARGS__})
#define DEFAULTS OPTIONS(.period = 0)

#define RIG_ROUNDS 4

/* A case's file is a stack of these. */
static inline struct toy_vector rig_input(int seed, int round)
{
    return toy_vector(10 * seed + round);
}

typedef void rig_program(struct toy *toy, int seed);

/*
 * Runs the plan's commands on the CPU, against every iteration of every case. `summary` is its
 * inputs and outputs, the counts of its other buffers but the arguments', and its dispatches.
 */
void assert_captures(rig_program *program, struct cody_capture_options options,
                     const char *summary);
void assert_refuses(rig_program *program, struct cody_capture_options options, const char *part);
/* Whether two programs give one plan, byte for byte. */
bool rig_same_plan(rig_program *one, rig_program *other);

#endif
