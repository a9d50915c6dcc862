#include "lib/bundle.h"

#include <stdlib.h>
#include <string.h>

#include "lib/call.h"

static bool check_options(const char *path, const struct lib_settings *settings,
                          struct cody_error *error)
{
    if (settings->runtime != CODY_RUNTIME_TEE && settings->runtime != CODY_RUNTIME_DAEMON_TEE)
        return cody_fail_as(error, CODY_CAUSE_ARGUMENT, "%s is a bundle; run it with --tee", path);
    return !lib_text(settings->options, CODY_OPTION_WEIGHTS) ||
           cody_fail_as(error, CODY_CAUSE_ARGUMENT,
                        "%s is a bundle, which has its own weights; leave --weights out", path);
}

static bool find_brokers(struct lib_bundle *bundle, const struct lib_settings *settings,
                         struct cody_error *error)
{
    const struct cody_publication *named = &bundle->file->manifest.bundle;
    bool given = settings->broker_count;

    bundle->lease = (struct cody_tee_lease){
        .manifest = &bundle->file->manifest_bytes,
        .name = named->name,
        .version = named->version,
        .brokers = {.brokers = given ? settings->brokers : bundle->brokers,
                    .broker_count = given ? settings->broker_count : named->broker_count,
                    .key = &named->broker_key,
                    .cancelled = lib_cancelled},
        .notice = lib_notice,
    };
    for (uint32_t i = 0; i < named->broker_count; i++)
        if (!cody_address_parse(named->brokers[i], &bundle->brokers[i], error))
            return cody_fail_within(error, "%s", bundle->path);
    return true;
}

static void undo_open(void *bundle)
{
    lib_bundle_close(bundle);
}

struct lib_bundle *lib_bundle_open(const char *path, const struct cody_workload *workload,
                                   const struct lib_settings *settings, struct cody_error *error)
{
    if (!check_options(path, settings, error))
        return NULL;
    struct lib_bundle *bundle = cody_alloc(1, sizeof(*bundle));

    bundle->path = cody_format("%s", path);
    cody_undo_add(&bundle->undo, undo_open, bundle);
    if ((bundle->file = cody_bundle_open(path, error)) &&
        (cody_manifest_fits(&bundle->file->manifest, workload->digest, &workload->annex) ||
         cody_fail(error, "%s: the bundle's plan is damaged; copy it again", path)) &&
        find_brokers(bundle, settings, error))
        return bundle;
    lib_bundle_close(bundle);
    return NULL;
}

void lib_bundle_close(struct lib_bundle *bundle)
{
    if (!bundle)
        return;
    cody_undo_drop(&bundle->undo);
    cody_bundle_close(bundle->file);
    free(bundle->path);
    free(bundle);
}
