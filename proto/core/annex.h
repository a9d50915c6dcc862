/*
 * What a plan's maker knows and the cloud need not. It follows the plan in a plan's file, and the
 * client puts it in the recording's file. docs/formats.md gives the encoding.
 */
#ifndef CODY_PROTO_CORE_ANNEX_H
#define CODY_PROTO_CORE_ANNEX_H

#include "proto/core/cursor.h"

#define CODY_ANNEX_MAX_SIZE (128u << 20)
#define CODY_ANNEX_MAX_TEXT 512u

/* Which layer of which plan a layer's own plan is. `whole` is NULL in any other. */
struct cody_layer_place {
    const uint8_t *whole; /* a digest */
    uint32_t index;
    uint32_t count;
};

/* All is borrowed. A text may have any length, and is cut when it is encoded. */
struct cody_annex {
    const uint8_t *recipe; /* workload/recipe/recipe.h */
    size_t recipe_size;
    /* The model's own name for each layer, in the order of the plan's labels. */
    const char *const *layer_names;
    uint32_t layer_count;
    /* What to tell the user when the error word names a check: a line that names the tensor. */
    const char *const *checks;
    uint32_t check_count;
    struct cody_layer_place place;
    /* Optional. The digest of a version 1 plan whose weights files serve this plan too. */
    const uint8_t *former_digest;
    /* Of a language model: its other plan's file, and a GGUF file of only its tokeniser's keys. */
    struct cody_reader prompt_plan, vocabulary;
};

/* An annex in place. What it lacks is empty. */
struct cody_annex_view {
    struct cody_reader recipe;
    struct cody_reader layer_names, checks; /* texts, back to back */
    struct cody_layer_place place;
    const uint8_t *former_digest;
    struct cody_reader prompt_plan, vocabulary;
};

void cody_annex_encode(struct cody_writer *writer, const struct cody_annex *annex);
/* Writes an annex of nothing but the view's checks. */
void cody_annex_encode_checks(struct cody_writer *writer, const struct cody_annex_view *view);
/* No bytes are an empty annex. Returns NULL, or what is wrong. */
const char *cody_annex_decode(struct cody_annex_view *view, const void *data, size_t size);

/* The next of a view's texts, or NULL after the last. */
const char *cody_annex_next(struct cody_reader *texts);
/* Text `number`, counted from 0, or NULL. */
const char *cody_annex_text(struct cody_reader texts, uint32_t number);

#endif
