/* A real recording with its weights, loaded on a watched GPU, for programs that exercise it. */
#ifndef CODY_TESTS_REPLAY_SUBJECT_H
#define CODY_TESTS_REPLAY_SUBJECT_H

#include "tests/replay/spy.h"

/* The model has one input, of float32s, and its first output is the one that is read. */
struct subject {
    struct spy spy;
    struct cody_replay *replay;
    float *input;
    size_t input_size;
    uint8_t *output;
    size_t output_size;
};

/* Ends the process unless the status is CODY_OK. */
void subject_check(const struct subject *subject, enum cody_status status);
/* Trusts $CODY_HOME's roots. The config's host, port, roots and yield are filled in. */
void subject_open(struct subject *subject, const char *recording, const char *weights,
                  struct cody_replay_config config);
/* Binds an input that follows from the seed. */
void subject_feed(struct subject *subject, unsigned seed);
/* Fills `output`. */
void subject_read(struct subject *subject);
void subject_close(struct subject *subject);

#endif
