#include "workload/source.h"

#include <string.h>

#include "proto/core/bundle.h"
#include "proto/core/weights.h"
#include "workload/compile.h"
#include "workload/gguf/model.h"
#include "workload/json/plan.h"

/* The tag of ModelProto.ir_version, which writers put first. No text starts with it. */
#define ONNX_FIRST_BYTE 0x08

static enum cody_source_kind kind_of(const char *path, const uint8_t *data, size_t size)
{
    if (cody_is_plan(data, size))
        return CODY_SOURCE_PLAN;
    if (cody_is_bundle(data, size))
        return CODY_SOURCE_BUNDLE;
    if (cody_is_weights(data, size))
        return CODY_SOURCE_WEIGHTS;
    if (cody_is_tflite(data, size))
        return CODY_SOURCE_TFLITE;
    if (cody_is_gguf(data, size))
        return CODY_SOURCE_GGUF;
    if ((!size || *data != ONNX_FIRST_BYTE) && cody_is_json_plan(path, data, size))
        return CODY_SOURCE_JSON;
    return CODY_SOURCE_ONNX;
}

bool cody_source_open(struct cody_source *source, const char *path, struct cody_error *error)
{
    *source = (struct cody_source){.path = path};
    if (!cody_mapped_file_open(&source->file, path, error))
        return false;
    source->kind = kind_of(path, source->file.data, source->file.size);
    return true;
}

/* Of the files that are mistaken for a model. */
static void explain(const struct cody_source *source, struct cody_error *error)
{
    const struct cody_mapped_file *file = &source->file;
    const char *dot = strrchr(source->path, '.');

    if (memmem(file->data, file->size < 64 ? file->size : 64, "git-lfs", 7))
        cody_error_set(error, "this is a Git LFS pointer; fetch the model with `git lfs pull`");
    else if (dot &&
             (!strcasecmp(dot, ".glsl") || !strcasecmp(dot, ".comp") || !strcasecmp(dot, ".cl")))
        cody_error_set(error, "this is a kernel; give the JSON plan that dispatches it");
}

bool cody_source_parse(struct cody_source *source, struct cody_error *error)
{
    const struct cody_mapped_file *file = &source->file;

    if (source->kind == CODY_SOURCE_JSON)
        source->model = cody_json_plan_open(source->path, file->data, file->size, error);
    else if (source->kind == CODY_SOURCE_TFLITE)
        source->model = cody_tflite_open(file->data, file->size, error);
    else if (source->kind == CODY_SOURCE_GGUF)
        source->model = cody_gguf_open(file->data, file->size, error);
    else if (!(source->model = cody_onnx_open(source->path, file->data, file->size, error)))
        explain(source, error);
    if (!source->model)
        return false;
    source->file.next = source->model->mappings;
    source->model->mappings = file;
    cody_mapped_files_drop(file, file->data, file->size);
    return true;
}

bool cody_source_fail(const struct cody_source *source, struct cody_error *error)
{
    size_t length = strlen(source->path);

    if (strncmp(error->text, source->path, length) != 0 || error->text[length] != ':')
        cody_error_prefix(error, "%s", source->path);
    return false;
}

void cody_source_close(struct cody_source *source)
{
    if (source->model)
        source->model->close(source->model);
    cody_mapped_file_close(&source->file);
}
