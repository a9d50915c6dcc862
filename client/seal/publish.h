/* What a model's owner makes of a plan and its weights: a manifest, and the sealed weights. */
#ifndef CODY_CLIENT_SEAL_PUBLISH_H
#define CODY_CLIENT_SEAL_PUBLISH_H

#include "client/seal/file.h"
#include "client/seal/manifest.h"
#include "proto/core/annex.h"
#include "proto/core/plan.h"

/*
 * Starts a zeroed manifest, which borrows from the plan. `cloud_root` is the path of what
 * `cody fleet root` prints.
 */
bool cody_manifest_draft(struct cody_manifest *manifest, const struct cody_plan *plan,
                         const uint8_t plan_digest[CODY_DIGEST_SIZE],
                         const struct cody_annex_view *annex, const char *cloud_root,
                         struct cody_error *error);
/* Follows a rule of --give, OUTPUT=PARTY, once the data owners are set. */
bool cody_manifest_give(struct cody_manifest *manifest, const char *rule, struct cody_error *error);
/* Signs it into the empty `bytes`, and opens it from those. */
bool cody_manifest_finish(struct cody_manifest *manifest, const struct cody_party *owner,
                          struct cody_buffer *bytes, struct cody_error *error);

/*
 * Fills a zeroed list with the plan's weights and states, which lead into the weights `file` that
 * came from `path`. The caller frees list->tensors alone, in either case.
 */
bool cody_weights_list(const struct cody_plan *plan, const struct cody_buffer *file,
                       const char *path, struct cody_unsealed *list, struct cody_error *error);
/* Adds them to `file`, under the key of the manifest with that digest. */
void cody_weights_seal(const struct cody_party *owner, const struct cody_id *manifest,
                       const struct cody_unsealed *list, struct cody_buffer *file);

#endif
