#include "client/seal/bundle.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/unwind.h"
#include "proto/core/plan.h"

bool cody_path_is_bundle(const char *path)
{
    uint8_t head[CODY_BUNDLE_HEADER_SIZE];

    return cody_is_bundle(head, cody_file_peek(path, head, sizeof(head)));
}

static bool read_front(struct cody_bundle *bundle, struct cody_error *error)
{
    struct cody_bundle_layout *layout = &bundle->layout;
    struct cody_buffer *bytes = &bundle->manifest_bytes;
    const size_t most = CODY_BUNDLE_HEADER_SIZE + CODY_MAX_MANIFEST_SIZE;
    ssize_t got = read(bundle->file, cody_buffer_extend(bytes, most), most);
    off_t size = got < 0 ? -1 : lseek(bundle->file, 0, SEEK_END);

    if (size < 0)
        return cody_fail(error, "cannot read it: %s", strerror(errno));
    const char *wrong =
        cody_bundle_split(cody_reader_of(bytes->data, (size_t)got), (uint64_t)size, layout);

    if (wrong || layout->manifest > (size_t)got - CODY_BUNDLE_HEADER_SIZE)
        return cody_fail(error, "%s", wrong ? wrong : "the bundle is damaged");
    cody_buffer_consume(bytes, CODY_BUNDLE_HEADER_SIZE);
    bytes->size = layout->manifest;
    lseek(bundle->file, size - (off_t)layout->weights, SEEK_SET);
    return cody_manifest_open(bytes->data, bytes->size, &bundle->manifest, error) &&
           (bundle->manifest.bundle.name || cody_fail(error, "its manifest is not a bundle's"));
}

struct cody_bundle *cody_bundle_open(const char *path, struct cody_error *error)
{
    int file = cody_file_open(path, error);

    if (file < 0)
        return NULL;
    CODY_UNDO(opened, cody_file_undo_open, &file);
    struct cody_bundle *bundle = cody_alloc(1, sizeof(*bundle));

    bundle->file = file;
    if (read_front(bundle, error))
        return bundle;
    cody_error_prefix(error, "%s", path);
    cody_error_blame(error, CODY_CAUSE_FILE);
    cody_bundle_close(bundle);
    return NULL;
}

void cody_bundle_close(struct cody_bundle *bundle)
{
    if (!bundle)
        return;
    close(bundle->file);
    cody_buffer_free(&bundle->manifest_bytes);
    free(bundle);
}

bool cody_manifest_read(const char *path, struct cody_buffer *bytes, struct cody_manifest *manifest,
                        struct cody_error *error)
{
    if (!cody_path_is_bundle(path))
        return cody_file_read(path, CODY_MAX_MANIFEST_SIZE, bytes, error) &&
               (cody_manifest_open(bytes->data, bytes->size, manifest, error) ||
                cody_fail_within(error, "%s", path));
    struct cody_bundle *bundle = cody_bundle_open(path, error);

    if (!bundle)
        return false;
    *bytes = bundle->manifest_bytes;
    *manifest = bundle->manifest;
    bundle->manifest_bytes = (struct cody_buffer){0};
    cody_bundle_close(bundle);
    return true;
}

void cody_manifest_name_language(struct cody_manifest *manifest,
                                 const struct cody_annex_view *annex)
{
    struct cody_reader file = annex->prompt_plan;

    manifest->is_language = file.at;
    if (!file.at)
        return;
    manifest->prompt_plan = cody_digest_of(file.at, cody_plan_extent(file.at, file.left));
    manifest->vocabulary = cody_digest_of(annex->vocabulary.at, annex->vocabulary.left);
}

bool cody_manifest_fits(const struct cody_manifest *manifest, const uint8_t plan[CODY_DIGEST_SIZE],
                        const struct cody_annex_view *annex)
{
    struct cody_manifest found = {0};

    cody_manifest_name_language(&found, annex);
    return cody_id_equal(&manifest->plan, (const struct cody_id *)plan) &&
           found.is_language == manifest->is_language &&
           (!found.is_language || (cody_id_equal(&found.prompt_plan, &manifest->prompt_plan) &&
                                   cody_id_equal(&found.vocabulary, &manifest->vocabulary)));
}
