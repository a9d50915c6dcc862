/*
 * A JSON file that a person wrote: comments and trailing commas are allowed, and every complaint
 * names its line, column and path.
 *
 * Errors stick, as in proto/core/cursor.h: the first is kept, and from then on every function gives
 * NULL or zero. All of them take NULL for a node.
 */
#ifndef CODY_WORKLOAD_JSON_DOCUMENT_H
#define CODY_WORKLOAD_JSON_DOCUMENT_H

#include <cjson/cJSON.h>

#include "base/error.h"
#include "base/memory.h"

#define CODY_JSON_MAX_SIZE (8u << 20)

struct cody_json {
    const char *path;
    struct cody_buffer text;
    cJSON *root;
    struct cody_error *error;
    bool failed;
};

/* Close it in either case. */
bool cody_json_open(struct cody_json *json, const char *path, const uint8_t *data, size_t size,
                    struct cody_error *error);
void cody_json_close(struct cody_json *json);

void cody_json_fail(struct cody_json *json, const cJSON *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails unless the node is an object with no keys but these, which ", " separates. */
void cody_json_keys(struct cody_json *json, const cJSON *node, const char *keys);
/* An object's member. A null counts as absent. */
const cJSON *cody_json_optional(const struct cody_json *json, const cJSON *node, const char *key);
const cJSON *cody_json_required(struct cody_json *json, const cJSON *node, const char *key);
/* The first child of a cJSON_Array or a cJSON_Object. Fails if it has more than `most`. */
const cJSON *cody_json_children(struct cody_json *json, const cJSON *node, int type, size_t most);
/* A text that is not empty, of at most `most` bytes. */
const char *cody_json_text(struct cody_json *json, const cJSON *node, size_t most);
/* Where a number is spelt out, since a double holds only 53 bits. */
const char *cody_json_spelling(const struct cody_json *json, const cJSON *node);

#endif
