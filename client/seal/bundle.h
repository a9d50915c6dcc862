/* A bundle's file (proto/core/bundle.h), of which only the manifest is read into memory. */
#ifndef CODY_CLIENT_SEAL_BUNDLE_H
#define CODY_CLIENT_SEAL_BUNDLE_H

#include "client/seal/manifest.h"
#include "proto/core/annex.h"

struct cody_bundle {
    int file; /* at the start of the sealed weights */
    struct cody_bundle_layout layout;
    struct cody_buffer manifest_bytes;
    struct cody_manifest manifest;
};

/* False for a file that cannot be read. */
bool cody_path_is_bundle(const char *path);
/* Checks the manifest's signature. Returns NULL on failure. */
struct cody_bundle *cody_bundle_open(const char *path, struct cody_error *error);
/* Takes NULL too. */
void cody_bundle_close(struct cody_bundle *bundle);

/* Notes whether a plan with this annex is a language model's, and if so the annex's digests. */
void cody_manifest_name_language(struct cody_manifest *manifest,
                                 const struct cody_annex_view *annex);
/* Whether the manifest is for that plan and what its annex holds of a language model. */
bool cody_manifest_fits(const struct cody_manifest *manifest, const uint8_t plan[CODY_DIGEST_SIZE],
                        const struct cody_annex_view *annex);

/* From a manifest's own file, or from a bundle. Free `bytes`, which were empty, in either case. */
bool cody_manifest_read(const char *path, struct cody_buffer *bytes, struct cody_manifest *manifest,
                        struct cody_error *error);

#endif
