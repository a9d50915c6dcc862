/* Secure storage: persistent objects that only this application can open. */
#include <string.h>
#include <tee_internal_api.h>

#include "client/tee/ta/ta.h"

#define MAX_VALUE (1u << 17)

static TEE_Result read_all(TEE_ObjectHandle object, struct cody_buffer *value)
{
    TEE_ObjectInfo info;
    size_t count = 0;
    TEE_Result result = TEE_GetObjectInfo1(object, &info);

    if (result)
        return result;
    if (!info.dataSize || info.dataSize > MAX_VALUE)
        return TEE_ERROR_BAD_FORMAT;
    result =
        TEE_ReadObjectData(object, cody_buffer_extend(value, info.dataSize), info.dataSize, &count);
    return result || count == info.dataSize ? result : TEE_ERROR_BAD_FORMAT;
}

bool cody_ta_load(void *context, const char *name, struct cody_buffer *value,
                  struct cody_error *error)
{
    TEE_ObjectHandle object;
    TEE_Result result = TEE_OpenPersistentObject(TEE_STORAGE_PRIVATE, name, strlen(name),
                                                 TEE_DATA_FLAG_ACCESS_READ, &object);

    (void)context;
    if (result == TEE_ERROR_ITEM_NOT_FOUND)
        return true;
    if (!result) {
        result = read_all(object, value);
        TEE_CloseObject(object);
    }
    if (!result)
        return true;
    cody_buffer_free(value);
    return cody_fail(error, "cannot read %s from secure storage: TEE error 0x%x", name, result);
}

bool cody_ta_store(void *context, const char *name, const void *value, size_t size,
                   struct cody_error *error)
{
    TEE_ObjectHandle object;
    TEE_Result result =
        TEE_CreatePersistentObject(TEE_STORAGE_PRIVATE, name, strlen(name),
                                   TEE_DATA_FLAG_ACCESS_WRITE | TEE_DATA_FLAG_OVERWRITE,
                                   TEE_HANDLE_NULL, value, size, &object);

    (void)context;
    if (result)
        return cody_fail(error, "cannot write %s to secure storage: TEE error 0x%x", name, result);
    TEE_CloseObject(object);
    return true;
}

bool cody_ta_erase(void *context, const char *name, struct cody_error *error)
{
    TEE_ObjectHandle object;
    TEE_Result result = TEE_OpenPersistentObject(TEE_STORAGE_PRIVATE, name, strlen(name),
                                                 TEE_DATA_FLAG_ACCESS_WRITE_META, &object);

    (void)context;
    if (!result)
        result = TEE_CloseAndDeletePersistentObject1(object);
    return !result || result == TEE_ERROR_ITEM_NOT_FOUND ||
           cody_fail(error, "cannot erase %s from secure storage: TEE error 0x%x", name, result);
}

bool cody_ta_list(void *context, struct cody_buffer *names, struct cody_error *error)
{
    TEE_ObjectEnumHandle objects = TEE_HANDLE_NULL;
    TEE_Result result = TEE_AllocatePersistentObjectEnumerator(&objects);

    (void)context;
    if (!result)
        result = TEE_StartPersistentObjectEnumerator(objects, TEE_STORAGE_PRIVATE);
    while (!result) {
        char name[TEE_OBJECT_ID_MAX_LEN + 1] = "";
        size_t size = TEE_OBJECT_ID_MAX_LEN;

        if (!(result = TEE_GetNextPersistentObject(objects, NULL, name, &size)))
            cody_buffer_add(names, name, strlen(name) + 1);
    }
    TEE_FreePersistentObjectEnumerator(objects);
    return result == TEE_ERROR_ITEM_NOT_FOUND ||
           cody_fail(error, "cannot list secure storage: TEE error 0x%x", result);
}
