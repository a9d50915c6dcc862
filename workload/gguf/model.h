/* A GGUF file as a model: numbered tensors for a recipe, and a digest of its structure. */
#ifndef CODY_WORKLOAD_GGUF_MODEL_H
#define CODY_WORKLOAD_GGUF_MODEL_H

#include "workload/gguf/file.h"
#include "workload/model_file.h"

/* The bytes outlive the result, which is NULL after a failure. It has no `translate`. */
struct cody_model_file *cody_gguf_open(const uint8_t *data, size_t size, struct cody_error *error);
const struct gguf_file *cody_gguf_file(const struct cody_model_file *model);

/*
 * How a recipe sees a tensor of a type that cody computes, which is a stored format: a plain vector
 * as its floats, and any other as rows of uint32, or of uint16 if a block is not whole words.
 */
struct cody_tensor gguf_tensor_form(const struct gguf_tensor *tensor);

#endif
