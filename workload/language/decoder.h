/* Lowers a GGUF file's decoder to a language model's two plans (proto/core/language.h). */
#ifndef CODY_WORKLOAD_LANGUAGE_DECODER_H
#define CODY_WORKLOAD_LANGUAGE_DECODER_H

#include "workload/model_file.h"
#include "workload/workload.h"

/*
 * As cody_compile, for a model from cody_gguf_open. The result is the token's plan, whose annex
 * holds the prompt's plan and the vocabulary.
 */
bool cody_language_compile(struct cody_model_file *model,
                           const struct cody_workload_options *options,
                           struct cody_workload *workload, struct cody_error *error);

#endif
