/* A batch of a guest's messages, and the bindings, expressions and canonical log made of them. */
#include "cloud/vm/bindings.h"
#include "proto/core/expr.h"
#include "proto/core/v3d/registers.h"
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

static bool is_sound(const struct cody_family *family, const uint8_t *data, size_t size)
{
    static struct cody_message message;
    struct cody_plan_buffer buffer = {{"y", CODY_ROLE_OUTPUT, CODY_TYPE_UINT8, 1, {16}}, NULL};
    struct cody_bindings bindings = {.plan = {.buffer_count = 1, .buffers = &buffer},
                                     .descriptions = cody_alloc(1, sizeof(uint8_t *))};
    struct cody_reader batch = cody_reader_of(data, size);
    struct cody_canonical log = {0};
    bool sound = true;

    while (sound && batch.left)
        sound = !cody_message_decode(&batch, (struct cody_guest_driver){family, 2}, &message) &&
                cody_bindings_describe(&bindings, &message) && log_commit(&log, &message);
    cody_bindings_free(&bindings);
    cody_buffer_free(&log.body);
    return sound;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    bool sound = false;

    for (unsigned family = 0; family < CODY_FAMILIES; family++)
        sound |= is_sound(cody_family_of(&(struct cody_gpu_identity){.family = (uint8_t)family}),
                          data, size);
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

/* No Mali has these registers. */
static void seed_v3d_job(void)
{
    static const struct cody_action job[] = {
        {.op = CODY_OP_ATTACH, .value = 1},
        {.op = CODY_OP_WRITE, .reg = V3D_CSD_CFG0, .value = 1u << V3D_CSD_COUNT_SHIFT},
        {.op = CODY_OP_WAIT_IRQ, .value = CODY_IRQ_JOB},
        {.op = CODY_OP_READ, .reg = V3D_CORE_INT_STS, .mask = ~0u},
        {.op = CODY_OP_WRITE,
         .flags = CODY_LIVE_SYMBOLIC,
         .reg = V3D_CORE_INT_CLR,
         .data = commits_mask,
         .length = sizeof(commits_mask)},
        {.op = CODY_OP_POLL, .reg = V3D_L2TCACTL, .mask = V3D_L2T_BUSY, .time_us = 10},
    };
    struct cody_buffer batch = {0};

    add_message(&batch, CODY_MESSAGE_COMMIT, job, CODY_COUNT(job));
    fuzz_seed(&batch);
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
    seed_v3d_job();
}
