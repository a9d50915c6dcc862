/*
 * The measurement is the digest in the application's signed header, which covers all of its file.
 * Asking a store for it later would let the OS show another file than it gave the loader. So the
 * application is loaded through the store here, which passes each call on and notes the digest.
 * The loader starts no application whose bytes do not have that digest.
 */
#include "client/tee/pta/caller.h"

#include <kernel/mutex.h>
#include <kernel/ts_manager.h>
#include <kernel/ts_store.h>
#include <kernel/user_ta.h>
#include <string.h>

#include "client/tee/uuid.h"

static const TEE_UUID application = CODY_TA_UUID;
static struct mutex lock = MUTEX_INITIALIZER;

/* The instance that was loaded last. Any other that is still alive is refused. */
static struct {
    const struct ts_ctx *instance;
    struct cody_id measurement;
} loaded;

/* The core loads one instance of an application at a time. */
static const struct ts_store_ops *store;

static bool is_application(const struct ts_session *session)
{
    return session && is_user_ta_ctx(session->ctx) &&
           !memcmp(&session->ctx->uuid, &application, sizeof(application));
}

static void note(const struct ts_ctx *instance, struct cody_id measurement)
{
    mutex_lock(&lock);
    loaded.instance = instance;
    loaded.measurement = measurement;
    mutex_unlock(&lock);
}

static TEE_Result store_open(const TEE_UUID *uuid, struct ts_store_handle **file)
{
    const struct ts_session *session = ts_get_current_session();
    TEE_Result result = TEE_ERROR_ITEM_NOT_FOUND;
    struct cody_id digest = {0};
    unsigned size = sizeof(digest);

    if (memcmp(uuid, &application, sizeof(application)) != 0 || !is_application(session) ||
        !to_user_ta_ctx(session->ctx)->ta_ctx.is_initializing)
        return result;
    /* After a failure here the loader asks the other stores itself, and that goes unmeasured. */
    note(NULL, digest);
    SCATTERED_ARRAY_FOREACH(store, ta_stores, struct ts_store_ops)
    {
        if (store->open != store_open)
            result = store->open(uuid, file);
        if (result != TEE_ERROR_ITEM_NOT_FOUND && result != TEE_ERROR_STORAGE_NOT_AVAILABLE)
            break;
    }
    if (!result && !store->get_tag(*file, digest.bytes, &size) && size == sizeof(digest))
        note(session->ctx, digest);
    return result;
}

static TEE_Result store_get_size(const struct ts_store_handle *file, size_t *size)
{
    return store->get_size(file, size);
}

static TEE_Result store_get_tag(const struct ts_store_handle *file, uint8_t *tag, unsigned *size)
{
    return store->get_tag(file, tag, size);
}

static TEE_Result store_read(struct ts_store_handle *file, void *core, void *user, size_t size)
{
    return store->read(file, core, user, size);
}

static void store_close(struct ts_store_handle *file)
{
    store->close(file);
}

/* Ahead of all of OP-TEE's own. */
REGISTER_TA_STORE(1) = {.description = "measured for cody",
                        .open = store_open,
                        .get_size = store_get_size,
                        .get_tag = store_get_tag,
                        .read = store_read,
                        .close = store_close};

bool cody_caller_measure(struct cody_id *measurement)
{
    const struct ts_session *caller = ts_get_calling_session();

    mutex_lock(&lock);
    bool known = is_application(caller) && caller->ctx == loaded.instance;

    *measurement = loaded.measurement;
    mutex_unlock(&lock);
    return known;
}

bool cody_caller_gives(uint32_t types, const TEE_Param params[TEE_NUM_PARAMS], size_t size)
{
    return types == CODY_PTA_STRUCT_TYPES && params[0].memref.size == size;
}
