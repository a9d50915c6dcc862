#include "client/gpushim/shadow.h"

#include <stdlib.h>
#include <string.h>

#include "proto/core/binding.h"
#include "proto/net/canonical.h"

struct cody_shadow_mapping {
    struct cody_shadow_mapping *next;
    uint64_t va;
    size_t count;
    bool never_written; /* inputs and weights */
    uint8_t *pages[];   /* NULL for one that is zero */
};

static const uint8_t zeros[CODY_PAGE_SIZE];

static struct cody_shadow_mapping **find(struct cody_shadow *shadow, uint64_t va)
{
    struct cody_shadow_mapping **link = &shadow->mappings;

    while (*link && va - (*link)->va >= (*link)->count * (uint64_t)CODY_PAGE_SIZE)
        link = &(*link)->next;
    return link;
}

static void add_mapping(struct cody_shadow *shadow, const struct cody_action *map)
{
    size_t count = map->size / CODY_PAGE_SIZE;
    struct cody_shadow_mapping *mapping = cody_alloc(1, sizeof(*mapping) + count * sizeof(void *));

    mapping->next = shadow->mappings;
    mapping->va = map->va;
    mapping->count = count;
    shadow->mappings = mapping;
}

static void remove_mapping(struct cody_shadow_mapping **link)
{
    struct cody_shadow_mapping *mapping = *link;

    *link = mapping->next;
    for (size_t i = 0; i < mapping->count; i++)
        free(mapping->pages[i]);
    free(mapping);
}

static void store(struct cody_shadow_mapping *mapping, const struct cody_action *upload)
{
    for (size_t done = 0, part; done < upload->length; done += part) {
        uint64_t offset = upload->va + done - mapping->va;
        uint8_t **page = &mapping->pages[offset / CODY_PAGE_SIZE];

        part = CODY_PAGE_SIZE - offset % CODY_PAGE_SIZE;
        if (part > upload->length - done)
            part = upload->length - done;
        if (!*page && memcmp(upload->data + done, zeros, part) != 0)
            *page = cody_alloc(1, CODY_PAGE_SIZE);
        if (*page)
            memcpy(*page + offset % CODY_PAGE_SIZE, upload->data + done, part);
    }
}

static bool is_only_read(const struct cody_action *bind)
{
    struct cody_reader reader = cody_reader_of(bind->data, bind->length);
    struct cody_binding binding;

    return cody_binding_decode(&reader, &binding) && cody_role_is_read_only(binding.role);
}

void cody_shadow_follow(struct cody_shadow *shadow, const struct cody_action *action)
{
    if (action->op == CODY_OP_MAP)
        add_mapping(shadow, action);
    if (action->op != CODY_OP_UNMAP && action->op != CODY_OP_UPLOAD && action->op != CODY_OP_BIND)
        return;
    struct cody_shadow_mapping **link = find(shadow, action->va);

    if (*link && action->op == CODY_OP_UNMAP)
        remove_mapping(link);
    else if (*link && action->op == CODY_OP_UPLOAD)
        store(*link, action);
    else if (*link)
        (*link)->never_written = is_only_read(action);
}

enum cody_status cody_shadow_collect(struct cody_shadow *shadow, struct cody_exec *exec,
                                     void (*changed)(void *user, const struct cody_action *upload),
                                     void *user)
{
    uint8_t now[CODY_PAGE_SIZE];
    struct cody_action page = {.op = CODY_OP_UPLOAD, .data = now, .length = sizeof(now)}, upload;

    for (struct cody_shadow_mapping *mapping = shadow->mappings; mapping; mapping = mapping->next) {
        for (size_t i = 0; i < mapping->count && !mapping->never_written; i++) {
            struct cody_delta delta = {.pages = &page, .before = mapping->pages[i]};

            if (!delta.before && !shadow->all_pages)
                continue;
            page.va = mapping->va + i * (uint64_t)CODY_PAGE_SIZE;
            enum cody_status status = cody_exec_read(exec, page.va, now, sizeof(now));

            if (status != CODY_OK)
                return status;
            if (!memcmp(now, delta.before ? delta.before : zeros, sizeof(now)))
                continue;
            if (shadow->all_pages)
                changed(user, &page);
            while (!shadow->all_pages && cody_delta_next(&delta, &upload))
                changed(user, &upload);
            store(mapping, &page);
        }
    }
    return CODY_OK;
}

void cody_shadow_free(struct cody_shadow *shadow)
{
    while (shadow->mappings)
        remove_mapping(&shadow->mappings);
}
