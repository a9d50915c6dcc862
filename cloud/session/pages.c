#include "cloud/session/pages.h"

struct range {
    uint64_t start, end;
};

static size_t count_of(const struct cody_unsent *unsent)
{
    return unsent->ranges.size / sizeof(struct range);
}

static struct range *range_at(const struct cody_unsent *unsent, size_t index)
{
    return (struct range *)unsent->ranges.data + index;
}

static void add(struct cody_unsent *unsent, uint64_t start, uint64_t end)
{
    if (start < end)
        cody_buffer_add(&unsent->ranges, &(struct range){start, end}, sizeof(struct range));
}

static void subtract(struct cody_unsent *unsent, uint64_t start, uint64_t end)
{
    for (size_t i = count_of(unsent); i--;) {
        struct range old = *range_at(unsent, i);

        if (old.end <= start || old.start >= end)
            continue;
        *range_at(unsent, i) = *range_at(unsent, count_of(unsent) - 1);
        unsent->ranges.size -= sizeof(struct range);
        add(unsent, old.start, start);
        add(unsent, end, old.end);
    }
}

void cody_unsent_follow(struct cody_unsent *unsent, const struct cody_action *action)
{
    if (action->op == CODY_OP_MAP)
        add(unsent, action->va, action->va + action->size);
    else if (action->op == CODY_OP_UNMAP)
        subtract(unsent, action->va, action->va + action->size);
    else if (action->op == CODY_OP_UPLOAD)
        subtract(unsent, action->va, action->va + action->length);
}

bool cody_unsent_take(struct cody_unsent *unsent, struct cody_action *upload)
{
    static const uint8_t zeros[CODY_ACTION_MAX_DATA];

    if (!count_of(unsent))
        return false;
    struct range last = *range_at(unsent, count_of(unsent) - 1);
    uint64_t size = last.end - last.start;

    *upload =
        (struct cody_action){.op = CODY_OP_UPLOAD,
                             .flags = CODY_LIVE_PAGES,
                             .va = last.start,
                             .data = zeros,
                             .length = (uint32_t)(size < sizeof(zeros) ? size : sizeof(zeros))};
    cody_unsent_follow(unsent, upload);
    return true;
}
