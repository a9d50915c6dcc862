/* A batch of a guest's messages, and the bindings, expressions and canonical log made of them. */
#include "cloud/vm/bindings.h"
#include "proto/core/expr.h"
#include "proto/net/canonical.h"
#include "speculation/history.h"
#include "tests/fuzz/commits.h"
#include "tests/fuzz/fuzz.h"

static bool log_commit(struct cody_canonical *log, struct cody_message *message)
{
    static uint64_t keys[CODY_RING_MAX_ACTIONS];
    char text[CODY_EXPR_MAX_TEXT];

    cody_history_keys(message->actions, message->action_count, keys);
    for (size_t i = 0; i < message->action_count; i++) {
        struct cody_action *action = &message->actions[i];

        if (action->flags & CODY_LIVE_SYMBOLIC)
            cody_expr_print(action->data, action->length, text);
        if (i + 1 == message->action_count)
            action->flags |= CODY_LIVE_END_COMMIT;
        if (!cody_canonical_resolve(log, action))
            return false;
        cody_canonical_add(log, action, cody_action_expected(action));
    }
    return true;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    static struct cody_message message;
    struct cody_plan_buffer buffer = {{"y", CODY_ROLE_OUTPUT, CODY_TYPE_UINT8, 1, {16}}, NULL};
    struct cody_bindings bindings = {.plan = {.buffer_count = 1, .buffers = &buffer},
                                     .descriptions = cody_alloc(1, sizeof(uint8_t *))};
    struct cody_reader batch = cody_reader_of(data, size);
    struct cody_canonical log = {0};
    bool sound = true;

    while (sound && batch.left)
        sound = !cody_message_decode(&batch, (struct cody_guest_driver){&cody_jm_family, 2},
                                     &message) &&
                cody_bindings_describe(&bindings, &message) && log_commit(&log, &message);
    cody_bindings_free(&bindings);
    cody_buffer_free(&log.body);
    return sound;
}

static void add_message(struct cody_buffer *batch, uint64_t kind, const struct cody_action *actions,
                        size_t count)
{
    struct cody_buffer payload = {0};
    uint8_t *header = cody_buffer_extend(batch, CODY_MESSAGE_HEADER_SIZE);

    for (size_t i = 0; i < count; i++)
        cody_action_append(&payload, &actions[i]);
    cody_write_fixed(&(struct cody_writer){header, CODY_MESSAGE_HEADER_SIZE, 0},
                     kind | payload.size << 8, CODY_MESSAGE_HEADER_SIZE);
    cody_buffer_add(batch, payload.data, payload.size);
    cody_buffer_free(&payload);
}

void fuzz_seeds(void)
{
    const struct cody_action bind = {
        .op = CODY_OP_BIND, .va = COMMITS_VA, .size = 16, .data = (uint8_t[4]){0}, .length = 4};
    struct cody_buffer batch = {0};

    for (size_t i = 0; i < CODY_COUNT(commits); i++) {
        add_message(&batch, CODY_MESSAGE_COMMIT, commits[i].actions, commits[i].count);
        add_message(&batch, CODY_MESSAGE_EXTERNALISING_COMMIT, &bind, 1);
        add_message(&batch, i % 2 ? CODY_MESSAGE_COMPILED : CODY_MESSAGE_DONE, &bind, i % 2);
        fuzz_seed(&batch);
    }
}
