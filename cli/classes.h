/* Prints an output's highest classes, for --top and --labels. */
#ifndef CODY_CLI_CLASSES_H
#define CODY_CLI_CLASSES_H

#include "base/error.h"
#include "base/memory.h"
#include "proto/core/binding.h"

/* Empty when zeroed. */
struct cli_labels {
    struct cody_buffer text;
    const char **names;
    size_t count;
};

bool cli_labels_read(struct cli_labels *labels, const char *path, struct cody_error *error);
void cli_labels_free(struct cli_labels *labels);

/* The scores in each item of an output's batch. */
size_t cli_class_count(const struct cody_binding *output);
/* A line per item: the prefix, then names or numbers with their scores, the highest first. */
void cli_classes_print(const char *prefix, const struct cody_binding *output, const uint8_t *data,
                       unsigned top, const struct cli_labels *labels);

#endif
