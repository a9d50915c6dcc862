/* Picks a token from logits. It needs no library, since it runs in the trusted client too. */
#ifndef CODY_CLIENT_LANGUAGE_SAMPLER_H
#define CODY_CLIENT_LANGUAGE_SAMPLER_H

#include "proto/core/language.h"

bool cody_sampling_is_valid(const struct cody_sampling *sampling);
/*
 * The draw follows from the seed and the position alone, so a step that is run again gives the
 * same token. `order` is room for `count` ids. Fails if a logit is not finite.
 */
bool cody_sample(const float *logits, uint32_t count, const struct cody_sampling *sampling,
                 uint32_t position, uint32_t *order, uint32_t *id);

#endif
