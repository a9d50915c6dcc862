#include "cloud/fleet/registry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "base/digest.h"
#include "cloud/fleet/schema.h"

/* An expired token is kept this long, so that its holder hears why it fails. */
#define TOKEN_MEMORY_MS (30LL * 86400 * 1000)

bool cody_registry_claim(struct cody_sql *sql, const X509 *root, struct cody_error *error)
{
    uint8_t digest[CODY_DIGEST_SIZE];
    const struct cody_sql_value *own = SQL_VALUES(SQL_BYTES(digest, sizeof(digest)));
    struct cody_rows others = {0};

    if (!cody_sql_is_shared(sql))
        return true;
    cody_x509_digest(root, digest);
    bool done = cody_sql_run(sql, "INSERT INTO cloud VALUES ('root', $1) ON CONFLICT DO NOTHING",
                             own, NULL, error) &&
                cody_sql_run(sql, "SELECT name FROM cloud WHERE name = 'root' AND value <> $1", own,
                             &others, error) &&
                (!others.count ||
                 cody_fail(error, "the database belongs to a cloud with another root: set `keys` "
                                  "to a file that `cody fleet certify` made there"));

    cody_rows_free(&others);
    return done;
}

bool cody_token_add(struct cody_sql *sql, const uint8_t secret[CODY_TOKEN_SECRET_SIZE],
                    const struct cody_peer *device, int64_t expires_ms, struct cody_error *error)
{
    uint8_t digest[CODY_DIGEST_SIZE];

    cody_sha256(secret, CODY_TOKEN_SECRET_SIZE, digest);
    return cody_sql_run(sql, "DELETE FROM tokens WHERE expires < $1",
                        SQL_VALUES(SQL_NUMBER(cody_now_ms() - TOKEN_MEMORY_MS)), NULL, error) &&
           cody_sql_run(sql, "INSERT INTO tokens VALUES ($1, $2, $3, $4, 0)",
                        SQL_VALUES(SQL_BYTES(digest, sizeof(digest)), SQL_TEXT(device->tenant),
                                   SQL_TEXT(device->device), SQL_NUMBER(expires_ms)),
                        NULL, error);
}

bool cody_token_spend(struct cody_sql *sql, const uint8_t secret[CODY_TOKEN_SECRET_SIZE],
                      enum cody_token_state *state, struct cody_peer *device,
                      struct cody_error *error)
{
    uint8_t digest[CODY_DIGEST_SIZE];
    struct cody_rows found = {0}, spent = {0};

    cody_sha256(secret, CODY_TOKEN_SECRET_SIZE, digest);
    /* A read comes first, so that strangers cannot make the database write. */
    bool done =
        cody_sql_run(sql, "SELECT tenant, device, expires, used FROM tokens WHERE digest = $1",
                     SQL_VALUES(SQL_BYTES(digest, sizeof(digest))), &found, error);

    *state = found.count ? CODY_TOKEN_USED : CODY_TOKEN_UNKNOWN;
    if (found.count && !cody_rows_number(&found, 0, 3)) {
        if (cody_rows_number(&found, 0, 2) <= cody_now_ms())
            *state = CODY_TOKEN_EXPIRED;
        else
            done = cody_sql_run(
                sql, "UPDATE tokens SET used = $2 WHERE digest = $1 AND used = 0 RETURNING used",
                SQL_VALUES(SQL_BYTES(digest, sizeof(digest)), SQL_NUMBER(cody_now_ms())), &spent,
                error);
    }
    if (spent.count) {
        *state = CODY_TOKEN_VALID;
        snprintf(device->tenant, CODY_NAME_SIZE, "%s", cody_rows_text(&found, 0, 0));
        snprintf(device->device, CODY_NAME_SIZE, "%s", cody_rows_text(&found, 0, 1));
    }
    cody_rows_free(&found);
    cody_rows_free(&spent);
    return done;
}

bool cody_device_note(struct cody_sql *sql, const struct cody_peer *device, int64_t expires_ms,
                      struct cody_error *error)
{
    return cody_sql_run(sql,
                        "INSERT INTO devices VALUES ($1, $2, $3, $4) ON CONFLICT (tenant, device)"
                        " DO UPDATE SET node = excluded.node, expires = excluded.expires",
                        SQL_VALUES(SQL_TEXT(device->tenant), SQL_TEXT(device->device),
                                   SQL_TEXT(device->node), SQL_NUMBER(expires_ms)),
                        NULL, error);
}

char *cody_revocation_name(const struct cody_peer *subject, char name[CODY_REVOCATION_SIZE])
{
    if (subject->device[0])
        snprintf(name, CODY_REVOCATION_SIZE, "device %s/%s", subject->tenant, subject->device);
    else if (subject->tenant[0])
        snprintf(name, CODY_REVOCATION_SIZE, "tenant %s", subject->tenant);
    else
        snprintf(name, CODY_REVOCATION_SIZE, "node %s", subject->node);
    return name;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool reload(struct cody_revocations *copy, struct cody_sql *sql, struct cody_error *error)
{
    struct cody_rows rows;

    if (!cody_sql_run(sql, "SELECT name, since FROM revocations", NULL, &rows, error))
        return false;
    cody_revocations_free(copy);
    copy->rows = rows;
    copy->sorted = cody_alloc(rows.count + 1, sizeof(*copy->sorted));
    for (size_t i = 0; i < rows.count; i++) {
        copy->sorted[i] = cody_rows_text(&rows, i, 0);
        if (cody_rows_number(&rows, i, 1) > copy->newest)
            copy->newest = cody_rows_number(&rows, i, 1);
    }
    qsort(copy->sorted, rows.count, sizeof(*copy->sorted), compare_names);
    return true;
}

bool cody_revocations_refresh(struct cody_revocations *copy, struct cody_sql *sql,
                              struct cody_error *error)
{
    struct cody_rows summary;

    if (!cody_sql_run(sql, "SELECT count(*), max(since) FROM revocations", NULL, &summary, error))
        return false;
    bool same = cody_rows_number(&summary, 0, 0) == (int64_t)copy->rows.count &&
                cody_rows_number(&summary, 0, 1) == copy->newest;

    cody_rows_free(&summary);
    if (!same && !reload(copy, sql, error))
        return false;
    copy->confirmed = uv_hrtime();
    return true;
}

static bool is_listed(const struct cody_revocations *copy, const char *name)
{
    return copy->rows.count &&
           bsearch(&name, copy->sorted, copy->rows.count, sizeof(*copy->sorted), compare_names);
}

bool cody_revoked(const struct cody_revocations *copy, const struct cody_peer *peer,
                  char name[CODY_REVOCATION_SIZE])
{
    struct cody_peer wider = *peer;

    if (is_listed(copy, cody_revocation_name(&wider, name)))
        return true;
    wider.device[0] = 0;
    if (is_listed(copy, cody_revocation_name(&wider, name)))
        return true;
    wider.tenant[0] = 0;
    return is_listed(copy, cody_revocation_name(&wider, name));
}

void cody_revocations_free(struct cody_revocations *copy)
{
    cody_rows_free(&copy->rows);
    free(copy->sorted);
    *copy = (struct cody_revocations){0};
}
