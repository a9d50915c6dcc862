/* A file that is given as a model or as weights. Its contents say what it is. */
#ifndef CODY_WORKLOAD_SOURCE_H
#define CODY_WORKLOAD_SOURCE_H

#include "workload/files/mapping.h"
#include "workload/model_file.h"

enum cody_source_kind {
    CODY_SOURCE_PLAN,
    CODY_SOURCE_BUNDLE,
    CODY_SOURCE_WEIGHTS,
    CODY_SOURCE_JSON,
    CODY_SOURCE_TFLITE,
    CODY_SOURCE_GGUF,
    CODY_SOURCE_ONNX, /* which has no magic number, so it is whatever is left */
};

struct cody_source {
    const char *path;
    struct cody_mapped_file file;
    enum cody_source_kind kind;
    struct cody_model_file *model; /* once parsed */
};

/* Nothing is left to close after a failure. */
bool cody_source_open(struct cody_source *source, const char *path, struct cody_error *error);
/* Has the front end of a JSON plan or a model parse it. */
bool cody_source_parse(struct cody_source *source, struct cody_error *error);
/* Has the error name the file, if it does not yet, and returns false. */
bool cody_source_fail(const struct cody_source *source, struct cody_error *error);
void cody_source_close(struct cody_source *source);

#endif
