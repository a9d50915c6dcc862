#include "client/service/kept_keys.h"

#include <string.h>

#include "client/service/device.h"
#include "client/service/leases.h"
#include "client/service/policy.h"

#define PREFIX CODY_PROVISIONED "-"

static void tell(struct cody_writer *results, const struct cody_held_lease *lease, bool usable)
{
    cody_write_bytes(results, &lease->manifest, sizeof(lease->manifest));
    cody_write_text(results, lease->name);
    cody_write_varint(results, lease->version);
    cody_write_varint(results, usable);
    cody_lease_tell(results, lease);
}

/* Its name is a digest of the plan and the manifest, so the manifest's own is in the value. */
static bool read_manifest(struct cody_call_context *call, const char *name, struct cody_id *digest)
{
    const size_t around = sizeof(struct cody_id) + CODY_P256_SIGNATURE_SIZE;
    struct cody_buffer value = {0};
    bool ok =
        cody_device_load(call, name, NULL, &value) &&
        (value.size > around || cody_fail(call->error, "%s in secure storage is damaged", name));

    if (ok)
        *digest = cody_digest_of(value.data + sizeof(struct cody_id), value.size - around);
    cody_buffer_wipe(&value);
    return ok;
}

typedef bool visitor(struct cody_call_context *call, const char *name);

static bool visit_provisioned(struct cody_call_context *call, visitor *visit)
{
    const struct cody_platform *platform = call->service->platform;
    struct cody_buffer names = {0};
    bool ok = platform->list(platform->context, &names, call->error);

    for (size_t at = 0; ok && at < names.size;) {
        const char *name = (const char *)names.data + at;

        ok = strncmp(name, PREFIX, strlen(PREFIX)) != 0 || visit(call, name);
        at += strlen(name) + 1;
    }
    cody_buffer_free(&names);
    return ok;
}

static bool tell_provisioned(struct cody_call_context *call, const char *name)
{
    struct cody_held_lease endless = {0};

    if (!read_manifest(call, name, &endless.manifest))
        return false;
    tell(&call->results, &endless, true);
    return true;
}

bool cody_serve_keys(struct cody_call_context *call)
{
    struct cody_leases leases;
    bool ok = cody_leases_load(call, &leases);

    for (size_t i = 0; ok && i < leases.count; i++)
        tell(&call->results, &leases.at[i],
             cody_id_equal(&leases.at[i].build, &call->service->platform->measurement));
    cody_leases_free(&leases);
    return ok && cody_call_parsed(call, NULL) && visit_provisioned(call, tell_provisioned);
}

static bool forget_provisioned(struct cody_call_context *call, const char *name)
{
    struct cody_id manifest;

    if (call->arguments.left && !read_manifest(call, name, &manifest))
        return false;
    return (call->arguments.left && memcmp(&manifest, call->arguments.at, sizeof(manifest)) != 0) ||
           cody_device_erase(call, name, NULL);
}

static bool forget_lease(struct cody_call_context *call)
{
    struct cody_leases leases;
    bool ok = cody_leases_load(call, &leases);

    if (ok && cody_leases_find(&leases, (const struct cody_id *)call->arguments.at)) {
        cody_leases_remove_first(&leases);
        ok = cody_leases_store(call, &leases);
    }
    cody_leases_free(&leases);
    return ok;
}

/* Forgetting all reads nothing, so it also mends storage that is damaged. */
bool cody_serve_forget(struct cody_call_context *call)
{
    call->arguments.failed = call->arguments.left && call->arguments.left != sizeof(struct cody_id);
    return cody_call_parsed(call, &(struct cody_reader){0}) &&
           (call->arguments.left ? forget_lease(call)
                                 : cody_leases_store(call, &(struct cody_leases){0})) &&
           visit_provisioned(call, forget_provisioned);
}
