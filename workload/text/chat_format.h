/* Reads from a chat template, which is a Jinja program, what a turn looks like. It runs none. */
#ifndef CODY_WORKLOAD_TEXT_CHAT_FORMAT_H
#define CODY_WORKLOAD_TEXT_CHAT_FORMAT_H

#include "workload/gguf/file.h"

/* In a format's texts, each of these bytes stands for something else. */
#define CHAT_BOS "\1"
#define CHAT_EOS "\2"
#define CHAT_SYSTEM "\3" /* the whole system message, if this turn has one */
#define CHAT_USER "\4"
#define CHAT_TODAY "\5"

enum chat_trimming {
    CHAT_TRIMS_NOTHING,
    CHAT_TRIMS_EACH,
    CHAT_TRIMS_JOINED, /* the system message and the user's text as one */
};

struct chat_format {
    const char *before_system, *after_system;
    const char *turn;    /* up to the answer */
    const char *opening; /* of the answer */
    const char *closing;
    bool always_has_system;
};

struct chat_style {
    const struct chat_format *format;
    enum chat_trimming trimming;
    bool writes_bos;
    const char *answer_start;          /* what the template puts in the model's mouth */
    struct cody_buffer default_system; /* without data if there is none */
};

/* False for a template of no known format. Otherwise the caller frees `default_system`. */
bool chat_style_read(struct gguf_text source, struct chat_style *style);

#endif
