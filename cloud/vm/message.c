#include "cloud/vm/message.h"

#include "proto/core/compiled.h"

static bool has_allowed_flags(const struct cody_action *action)
{
    static const uint8_t allowed[CODY_OP_LAST + 1] = {
        [CODY_OP_WRITE] = CODY_LIVE_DEPENDENT | CODY_LIVE_SYMBOLIC,
        [CODY_OP_READ] = CODY_LIVE_DEPENDENT,
        [CODY_OP_POLL] = CODY_LIVE_DEPENDENT | CODY_POLL_DIFFERS,
        [CODY_OP_DELAY] = CODY_LIVE_DEPENDENT,
        [CODY_OP_ATTACH] = CODY_LIVE_DEPENDENT,
        [CODY_OP_UPLOAD] = CODY_LIVE_PAGES,
        [CODY_OP_SUBMIT] = CODY_LIVE_DEPENDENT,
    };

    return !(action->flags & ~allowed[action->op]);
}

static bool is_whole_pages(uint64_t va, uint64_t size)
{
    return size && va + size > va && (va | size) % CODY_PAGE_SIZE == 0;
}

static bool has_sound_fields(const struct cody_family *family, const struct cody_action *action)
{
    switch (action->op) {
    case CODY_OP_WAIT_IRQ:
        return action->value == CODY_IRQ_JOB;
    case CODY_OP_DELAY:
        return true;
    case CODY_OP_MAP:
    case CODY_OP_UNMAP:
        return is_whole_pages(action->va, action->size);
    case CODY_OP_UPLOAD:
        return action->flags && is_whole_pages(action->va, action->length);
    case CODY_OP_BIND:
        return action->length == sizeof(uint32_t);
    default:
        return family->is_drivers(action);
    }
}

static const char *decode_actions(struct cody_reader payload, struct cody_guest_driver driver,
                                  struct cody_message *message)
{
    unsigned reads = 0;

    while (payload.left) {
        if (message->action_count == CODY_RING_MAX_ACTIONS)
            return "a commit with too many actions";
        struct cody_action *action = &message->actions[message->action_count++];

        if (!cody_action_decode(&payload, action))
            return "a malformed action";
        if (!has_allowed_flags(action) || !has_sound_fields(driver.family, action) ||
            CODY_SITE_FILE(action->site) > driver.source_count)
            return "an action that no driver makes";
        reads += action->op == CODY_OP_READ;
        message->result_count += cody_action_has_result(action);
    }
    if (reads > CODY_COMMIT_MAX_READS)
        return "a commit with too many reads";
    return message->action_count || message->kind != CODY_MESSAGE_COMMIT ? NULL : "an empty commit";
}

const char *cody_message_decode(struct cody_reader *reader, struct cody_guest_driver driver,
                                struct cody_message *message)
{
    message->bytes = reader->at;
    message->kind = (enum cody_message_kind)cody_read_fixed(reader, 1);
    message->action_count = message->result_count = 0;
    message->presumed = NULL;
    size_t size = cody_read_fixed(reader, 4);
    const uint8_t *payload = cody_read_bytes(reader, size);

    if (reader->failed)
        return "a message that is cut short";
    message->size = CODY_MESSAGE_HEADER_SIZE + size;
    if (cody_message_is_commit(message))
        return decode_actions(cody_reader_of(payload, size), driver, message);
    if (message->kind == CODY_MESSAGE_COMPILED)
        return size && size <= CODY_COMPILED_MAX_SIZE ? NULL
                                                      : "a compiler's answer of an impossible size";
    if (size || message->kind < CODY_MESSAGE_CHECKPOINT || message->kind > CODY_MESSAGE_DONE)
        return "a message of no known kind";
    return NULL;
}
