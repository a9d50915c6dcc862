/* Assertions on calls that take `&error` last, which this file provides. */
#ifndef CODY_TESTS_TEE_REFUSAL_H
#define CODY_TESTS_TEE_REFUSAL_H

#include <string.h>

#include "base/error.h"
#include "tests/unit.h"

static struct cody_error error;

#define assert_done(call)                                                                          \
    do {                                                                                           \
        if (!(call))                                                                               \
            fail_msg("%s", error.text);                                                            \
    } while (0)

#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        assert_false(call);                                                                        \
        if (!strstr(error.text, words))                                                            \
            fail_msg("\"%s\" is not in \"%s\"", words, error.text);                                \
    } while (0)

#endif
