/* Reads a GGUF file's metadata and its list of tensors, in place. */
#ifndef CODY_WORKLOAD_GGUF_FILE_H
#define CODY_WORKLOAD_GGUF_FILE_H

#include "base/error.h"
#include "base/memory.h"
#include "proto/core/cursor.h"
#include "workload/gguf/types.h"

#define GGUF_MAX_ENTRIES 4096u
#define GGUF_MAX_TENSORS 8192u
#define GGUF_MAX_RANK 4u

enum gguf_kind {
    GGUF_UINT8,
    GGUF_INT8,
    GGUF_UINT16,
    GGUF_INT16,
    GGUF_UINT32,
    GGUF_INT32,
    GGUF_FLOAT32,
    GGUF_BOOL,
    GGUF_STRING,
    GGUF_ARRAY,
    GGUF_UINT64,
    GGUF_INT64,
    GGUF_FLOAT64,
    GGUF_KINDS,
};

/* Any bytes, with no NUL after them. */
struct gguf_text {
    const char *at;
    size_t size;
};

/* For "%.*s" in a message. */
#define GGUF_QUOTE(text) (int)((text).size < 100 ? (text).size : 100), (text).at

struct gguf_entry {
    struct gguf_text key;
    enum gguf_kind kind; /* of its elements */
    bool is_array;
    uint64_t count;              /* 1 unless it is an array */
    struct cody_reader elements; /* a copy of this serves gguf_next_text and gguf_next_number */
    struct cody_reader whole;    /* the entry as the file has it */
};

struct gguf_tensor {
    char name[64];
    uint32_t type_number;
    const struct gguf_type *type; /* NULL for one that cody does not compute, and then no data */
    uint64_t dims[GGUF_MAX_RANK]; /* from the innermost; 1 past its rank */
    const uint8_t *data;
    uint64_t size;
};

struct gguf_file {
    struct gguf_entry *entries;
    uint32_t entry_count;
    struct gguf_tensor *tensors; /* in the order of their names */
    uint32_t tensor_count;
};

bool cody_is_gguf(const uint8_t *data, size_t size);
/* The bytes outlive the file. Nothing is left to close after a failure. */
bool gguf_open(struct gguf_file *file, const uint8_t *data, size_t size, struct cody_error *error);
void gguf_close(struct gguf_file *file);

/* Each gives NULL if there is none. */
const struct gguf_entry *gguf_find(const struct gguf_file *file, const char *key);
const struct gguf_tensor *gguf_find_tensor(const struct gguf_file *file, const char *name);

/* Whether it is one row of F32 or F16. */
static inline bool gguf_is_plain_vector(const struct gguf_tensor *tensor)
{
    return tensor->type_number <= 1 && tensor->dims[1] * tensor->dims[2] * tensor->dims[3] == 1;
}

/* Each leaves the value alone if the key is absent, and fails if it holds something else. */
bool gguf_number(const struct gguf_file *file, const char *key, double *value,
                 struct cody_error *error);
bool gguf_text(const struct gguf_file *file, const char *key, struct gguf_text *value,
               struct cody_error *error);

/* Neither can fail within an entry's count. */
struct gguf_text gguf_next_text(struct cody_reader *elements);
double gguf_next_number(struct cody_reader *elements, enum gguf_kind kind);
bool gguf_text_is(struct gguf_text text, const char *string);

/* Adds to `out` a file without tensors, of the entries whose keys start with `prefix`. */
void gguf_select(const struct gguf_file *file, const char *prefix, struct cody_buffer *out);

#endif
