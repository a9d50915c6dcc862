#include "broker/policy.h"

#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {"anchor", "measurement"};

/* So that whoever can write to the database still cannot let a device or a build in. */
static struct cody_id mac_of(const struct cody_party *owner, const char *kind, const char *id,
                             const char *name)
{
    char *rule = cody_format("%s %s %s", kind, id, name);
    struct cody_id digest = cody_digest_of(rule, strlen(rule)), mac;

    cody_derive(&owner->seed, "cody allowed", &digest, &mac);
    free(rule);
    return mac;
}

bool cody_broker_withdraw(struct cody_sql *sql, enum cody_reference kind, const struct cody_id *id,
                          bool undo, bool *changed, struct cody_error *error)
{
    struct cody_id_text hex = cody_id_text(id);
    int64_t rows;
    bool done =
        undo ? cody_sql_number(
                   sql, "DELETE FROM broker_withdrawn WHERE kind = $1 AND id = $2 RETURNING 1",
                   SQL_VALUES(SQL_TEXT(kinds[kind]), SQL_TEXT(hex.text)), &rows, error)
             : cody_sql_number(
                   sql,
                   "INSERT INTO broker_withdrawn VALUES ($1, $2, $3)"
                   " ON CONFLICT DO NOTHING RETURNING 1",
                   SQL_VALUES(SQL_TEXT(kinds[kind]), SQL_TEXT(hex.text), SQL_NUMBER(cody_now_ms())),
                   &rows, error);

    *changed = rows;
    return done;
}

bool cody_broker_allow(const struct cody_broker_store *store, enum cody_reference kind,
                       const struct cody_id *id, const char *name, struct cody_error *error)
{
    struct cody_id_text hex = cody_id_text(id);
    struct cody_id mac = mac_of(&store->owner, kinds[kind], hex.text, name);

    return cody_sql_run(store->sql,
                        "INSERT INTO broker_allowed VALUES ($1, $2, $3, $4, $5)"
                        " ON CONFLICT (id, kind, name) DO UPDATE SET mac = excluded.mac",
                        SQL_VALUES(SQL_TEXT(kinds[kind]), SQL_TEXT(hex.text), SQL_TEXT(name),
                                   SQL_BYTES(&mac, sizeof(mac)), SQL_NUMBER(cody_now_ms())),
                        NULL, error) &&
           cody_broker_withdraw(store->sql, kind, id, true, &(bool){false}, error);
}

enum standing {
    UNKNOWN,
    ALLOWED,
    WITHDRAWN
};

/* The rows have a kind, an id, a name, a MAC and whether they are a withdrawal. */
static enum standing standing_of(const struct cody_party *owner, const struct cody_rows *rows,
                                 enum cody_reference kind, const char *id)
{
    enum standing standing = UNKNOWN;

    for (size_t row = 0; row < rows->count; row++) {
        if (strcmp(cody_rows_text(rows, row, 0), kinds[kind]) != 0 ||
            strcmp(cody_rows_text(rows, row, 1), id) != 0)
            continue;
        if (cody_rows_number(rows, row, 4))
            return WITHDRAWN;
        struct cody_id mac = mac_of(owner, kinds[kind], id, cody_rows_text(rows, row, 2));
        const struct cody_buffer *stored = cody_rows_cell(rows, row, 3);

        if (stored->size == sizeof(mac) && !CRYPTO_memcmp(stored->data, &mac, sizeof(mac)))
            standing = ALLOWED;
    }
    return standing;
}

static void judge(const struct cody_party *owner, const struct cody_rows *rows, const char *device,
                  const char *maker, const char *build, struct cody_error *refusal)
{
    enum standing own = standing_of(owner, rows, CODY_REFERENCE_ANCHOR, device);
    enum standing makers = standing_of(owner, rows, CODY_REFERENCE_ANCHOR, maker);
    enum standing code = standing_of(owner, rows, CODY_REFERENCE_MEASUREMENT, build);

    if (own == WITHDRAWN)
        cody_error_set(refusal, "the model's owner has withdrawn the device %s", device);
    else if (makers == WITHDRAWN)
        cody_error_set(refusal, "the model's owner has withdrawn the device's maker %s", maker);
    else if (own != ALLOWED && makers != ALLOWED)
        cody_error_set(refusal,
                       "the model's owner has allowed neither the device %s nor a maker "
                       "that has endorsed it",
                       device);
    else if (code == WITHDRAWN)
        cody_error_set(refusal,
                       "the model's owner has withdrawn the build %s: update the trusted "
                       "client",
                       build);
    else if (code != ALLOWED)
        cody_error_set(refusal,
                       "the model's owner has not allowed the build %s of the trusted "
                       "client",
                       build);
}

bool cody_broker_appraise(const struct cody_broker_store *store, const struct cody_report *report,
                          const char *name, struct cody_error *refusal, struct cody_error *error)
{
    struct cody_id_text device = cody_id_text(&report->device),
                        maker = cody_id_text(&report->maker);
    struct cody_id_text build = cody_id_text(&report->measurement);
    struct cody_rows rows;

    if (!cody_sql_run(store->sql,
                      "SELECT kind, id, name, mac, 0 FROM broker_allowed"
                      " WHERE id IN ($1, $2, $3) AND name IN ('', $4)"
                      " UNION ALL SELECT kind, id, '', NULL, 1 FROM broker_withdrawn"
                      " WHERE id IN ($1, $2, $3)",
                      SQL_VALUES(SQL_TEXT(device.text), SQL_TEXT(maker.text), SQL_TEXT(build.text),
                                 SQL_TEXT(name)),
                      &rows, error))
        return false;
    judge(&store->owner, &rows, device.text, maker.text, build.text, refusal);
    cody_rows_free(&rows);
    return true;
}
