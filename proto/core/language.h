/*
 * How a language model's two plans meet whoever runs them (docs/formats.md). One takes a chunk of a
 * prompt, and the other one token, for which it gives the logits of the next. They have the same
 * input, and the first one's weights and caches are among the second's. The structs here are
 * 32-bit words, and travel as they lie.
 */
#ifndef CODY_PROTO_CORE_LANGUAGE_H
#define CODY_PROTO_CORE_LANGUAGE_H

#include "proto/core/binding.h"

#define CODY_LANGUAGE_INPUT "step"
#define CODY_LANGUAGE_OUTPUT "logits" /* float32[the vocabulary] */
#define CODY_LANGUAGE_CHUNK 36u
#define CODY_LANGUAGE_CONTEXT_AXIS 2u /* of each cache, which has four */
#define CODY_LANGUAGE_MAX_CONTEXT 131072u
#define CODY_LANGUAGE_MAX_VOCABULARY (1u << 19)

/* The input, as uint32s. */
struct cody_language_input {
    uint32_t position; /* of the first token */
    uint32_t unused;   /* of the ids, at their end. A token's plan takes the first in any case. */
    uint32_t ids[CODY_LANGUAGE_CHUNK];
};

/* As in llama.cpp, top-k comes first, then top-p, then the temperature. */
struct cody_sampling {
    float temperature; /* 0 takes the likeliest */
    float top_p;       /* 1 keeps all */
    uint32_t top_k;    /* 0 keeps all */
    uint32_t seed[2];
};

#define CODY_MAX_STOPS 32u
/* The one tensor of a data owner's sealed inputs, and of the outputs. Both are uint32s. */
#define CODY_SEALED_PROMPT "prompt" /* a cody_answer_terms, and then the ids */
#define CODY_SEALED_ANSWER "answer" /* a cody_answer_end, and then the ids */

/* One run of either plan. */
struct cody_step {
    uint32_t position;
    uint32_t count;   /* of the ids. With none, the GPU is given up and nothing runs. */
    uint32_t samples; /* 1 for a single id, whose successor is wanted */
    struct cody_sampling sampling;
    uint32_t ids[CODY_LANGUAGE_CHUNK];
};

/* Its size tells nothing of what it holds. */
struct cody_answer_terms {
    struct cody_sampling sampling;
    uint32_t tokens; /* at most; 0 is no limit */
    uint32_t stop_count;
    uint32_t stops[CODY_MAX_STOPS];
};

/* Numbered as cody.h's cody_end. */
enum cody_answer_end {
    CODY_ANSWER_GOES_ON,
    CODY_ANSWER_STOPPED,
    CODY_ANSWER_AT_LIMIT,
    CODY_ANSWER_FILLS_CONTEXT,
};

#endif
