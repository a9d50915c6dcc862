/* cody fleet token and revoke. */
#include <stdio.h>
#include <string.h>

#include "cloud/fleet/command.h"
#include "cloud/fleet/registry.h"
#include "cloud/fleet/schema.h"

#define DEFAULT_TENANT "default"
#define DEFAULT_HOURS 24u

static bool is_welcome(const struct cody_command_line *line, struct cody_error *error)
{
    struct cody_revocations revocations = {0};
    char name[CODY_REVOCATION_SIZE];
    bool welcome = cody_revocations_refresh(&revocations, line->sql, error) &&
                   (!cody_revoked(&revocations, &line->subject, name) ||
                    cody_fail(error,
                              "%s is revoked: choose another name, or use `cody fleet revoke "
                              "--undo`",
                              name));

    cody_revocations_free(&revocations);
    return welcome;
}

bool cody_fleet_token(struct cody_command_line *line, struct cody_error *error)
{
    int64_t expires_ms = cody_now_ms() + 3600000LL * (line->hours ? line->hours : DEFAULT_HOURS);
    struct cody_peer *device = &line->subject;
    bool named = device->device[0];
    char text[CODY_TOKEN_TEXT_SIZE];
    struct cody_token token;
    struct cody_keys keys;

    if (!device->tenant[0])
        snprintf(device->tenant, sizeof(device->tenant), DEFAULT_TENANT);
    if (!is_welcome(line, error) || !cody_command_keys(line, &keys, error))
        return false;
    cody_x509_digest(keys.root, token.root);
    bool claimed = cody_registry_claim(line->sql, keys.root, error);

    cody_keys_free(&keys);
    if (!claimed)
        return false;
    for (unsigned i = 0; i < (line->count ? line->count : 1); i++) {
        if (!named)
            cody_name_invent("device", device->device);
        cody_random(token.secret, sizeof(token.secret));
        if (!cody_token_add(line->sql, token.secret, device, expires_ms, error))
            return false;
        puts(cody_token_format(&token, text));
    }
    return true;
}

static bool undo(struct cody_sql *sql, const char *name, struct cody_error *error)
{
    struct cody_rows rows = {0};
    bool done = cody_sql_run(sql, "DELETE FROM revocations WHERE name = $1 RETURNING name",
                             SQL_VALUES(SQL_TEXT(name)), &rows, error) &&
                (rows.count || cody_fail(error, "%s is not revoked", name));

    if (done)
        printf("%s is no longer revoked\n", name);
    cody_rows_free(&rows);
    return done;
}

/* A device's name alone will do while only one tenant has such a device. */
static bool find_tenant(struct cody_sql *sql, struct cody_peer *subject, struct cody_error *error)
{
    struct cody_rows rows;

    if (!cody_sql_run(sql,
                      "SELECT tenant FROM devices WHERE device = $1"
                      " UNION SELECT tenant FROM tokens WHERE device = $1",
                      SQL_VALUES(SQL_TEXT(subject->device)), &rows, error))
        return false;
    bool found = rows.count == 1 || cody_fail(error, "%zu tenants have a device %s: pass --tenant",
                                              rows.count, subject->device);

    if (found)
        snprintf(subject->tenant, sizeof(subject->tenant), "%s", cody_rows_text(&rows, 0, 0));
    cody_rows_free(&rows);
    return found;
}

bool cody_fleet_revoke(struct cody_command_line *line, struct cody_error *error)
{
    struct cody_peer *subject = &line->subject;
    char name[CODY_REVOCATION_SIZE];
    struct cody_rows rows;

    if (subject->device[0] && !subject->tenant[0] && !find_tenant(line->sql, subject, error))
        return false;
    cody_revocation_name(subject, name);
    if (line->undo)
        return undo(line->sql, name, error);
    /* Nodes notice a change by the count and the newest time, so that time only rises. */
    if (!cody_sql_run(line->sql,
                      "INSERT INTO revocations SELECT $1, max(since) FROM (SELECT $2 AS since"
                      " UNION SELECT since + 1 FROM revocations) AS times WHERE true"
                      " ON CONFLICT (name) DO NOTHING",
                      SQL_VALUES(SQL_TEXT(name), SQL_NUMBER(cody_now_ms())), NULL, error) ||
        !cody_sql_run(line->sql,
                      "SELECT count(*) FROM devices"
                      " WHERE $1 IN ('', tenant) AND $2 IN ('', device) AND $3 IN ('', node)",
                      SQL_VALUES(SQL_TEXT(subject->tenant), SQL_TEXT(subject->device),
                                 SQL_TEXT(subject->node)),
                      &rows, error))
        return false;
    printf("%s is revoked; enrolled devices that this covers: %s\n", name,
           cody_rows_text(&rows, 0, 0));
    cody_rows_free(&rows);
    return true;
}
