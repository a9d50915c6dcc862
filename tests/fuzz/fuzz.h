/* What a fuzz target defines, and what it may use (docs/fuzzing.md). */
#ifndef CODY_TESTS_FUZZ_FUZZ_H
#define CODY_TESTS_FUZZ_FUZZ_H

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "proto/core/cursor.h"

/* Returns whether the input was accepted whole, which every seed has to be. */
bool fuzz_one(const uint8_t *data, size_t size);
/* Optional: makes the seeds that seeds.py does not, by calls of fuzz_seed. */
void fuzz_seeds(void) __attribute__((weak));
/* Takes the buffer's contents, and leaves it empty. */
void fuzz_seed(struct cody_buffer *seed);

/* An input of several messages has two bytes of length before each. */
void fuzz_add_part(struct cody_buffer *input, const void *data, size_t size);
/*
 * Replaces `part`, zeroed at first, by a copy of the next message that has no byte to spare, so
 * that a read past it is seen. After the last it returns false, with nothing left to free.
 */
bool fuzz_next_part(struct cody_reader *input, struct cody_buffer *part);

/* The path of a file with these bytes, until the next call. */
const char *fuzz_file(const void *data, size_t size);

/* Asserts that a refusal has its one line, and returns `done`. */
bool fuzz_explained(bool done, const struct cody_error *error);

/* Asserts that ENCODE(writer, ...) gives exactly these bytes: a value has one encoding. */
#define FUZZ_ASSERT_ENCODES(bytes, size, encode, ...)                                              \
    do {                                                                                           \
        struct cody_writer again = {cody_alloc(size, 1), size, 0};                                 \
                                                                                                   \
        encode(&again, __VA_ARGS__);                                                               \
        assert(again.used == (size) && !memcmp(again.data, bytes, size));                          \
        free(again.data);                                                                          \
    } while (0)

#endif
