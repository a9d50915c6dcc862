#include "cloud/store/schema.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cloud/pki/peer.h"
#include "proto/core/types.h"

/*
 * Add steps at the end, and a new table to merge.c too.
 *
 * `gpu` is an encoded cody_gpu_identity, so it tells platforms, and simulated from physical, apart.
 */
static const char *const steps[] = {
    "CREATE TABLE tokens (digest BYTEA PRIMARY KEY, tenant TEXT NOT NULL, device TEXT NOT NULL,"
    " expires BIGINT NOT NULL, used BIGINT NOT NULL)",

    "CREATE TABLE devices (tenant TEXT NOT NULL, device TEXT NOT NULL, node TEXT NOT NULL,"
    " expires BIGINT NOT NULL, PRIMARY KEY (tenant, device))",

    "CREATE TABLE revocations (name TEXT PRIMARY KEY, since BIGINT NOT NULL)",

    /* The seeds are the rows of the tenant without a name. */
    "CREATE TABLE histories (tenant TEXT NOT NULL, gpu BYTEA NOT NULL, image BYTEA NOT NULL,"
    " used BIGINT NOT NULL, history BYTEA NOT NULL, PRIMARY KEY (tenant, gpu, image))",

    /* `seed` is the digest of the seed that the body matched, or empty. */
    "CREATE TABLE recordings (tenant TEXT NOT NULL, gpu BYTEA NOT NULL, image BYTEA NOT NULL,"
    " plan BYTEA NOT NULL, device TEXT NOT NULL, seed BYTEA NOT NULL, used BIGINT NOT NULL,"
    " size BIGINT NOT NULL, counts BYTEA NOT NULL, digest BYTEA NOT NULL, body BYTEA NOT NULL,"
    " PRIMARY KEY (tenant, gpu, image, plan, device))",

    "CREATE INDEX recordings_by_use ON recordings (tenant, used, size)",

    "CREATE TABLE nodes (process TEXT PRIMARY KEY, node TEXT NOT NULL, address TEXT NOT NULL,"
    " state TEXT NOT NULL, running BIGINT NOT NULL, waiting BIGINT NOT NULL, warm BIGINT NOT NULL,"
    " expires BIGINT NOT NULL, seen BIGINT NOT NULL)",

    "CREATE TABLE cloud (name TEXT PRIMARY KEY, value BYTEA NOT NULL)",

    /*
     * A device's certificates carry `id`, which is empty without a row here. `revision` is the
     * ledger's at that enrolment, and `replaced` is 1 if it ended an earlier one.
     */
    "CREATE TABLE IF NOT EXISTS enrolments (tenant TEXT NOT NULL, device TEXT NOT NULL,"
    " id TEXT NOT NULL, proof TEXT NOT NULL, root TEXT NOT NULL, revision BIGINT NOT NULL,"
    " replaced BIGINT NOT NULL, PRIMARY KEY (tenant, device))",

    "CREATE INDEX IF NOT EXISTS enrolments_replaced ON enrolments (replaced, tenant, device)",

    /* One row: see ledger.h. */
    "CREATE TABLE IF NOT EXISTS ledger (id TEXT NOT NULL, revision BIGINT NOT NULL,"
    " restored TEXT NOT NULL)",

    /* Every set of keys that a node has served with. */
    "CREATE TABLE IF NOT EXISTS node_keys (name TEXT PRIMARY KEY)",

    /* A token lifts its device's revocation, so one from before that is cancelled. */
    "UPDATE tokens SET used = -1 WHERE used = 0"
    " AND 'device ' || tenant || '/' || device IN (SELECT name FROM revocations)",
};

int64_t cody_now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

bool cody_schema_version(struct cody_sql *sql, const struct cody_schema *schema, int64_t *version,
                         struct cody_error *error)
{
    char *query = cody_format("SELECT count(*) FROM %s", schema->table);
    bool done = cody_sql_number(sql, query, NULL, version, error);

    free(query);
    return done;
}

bool cody_schema_migrate(struct cody_sql *sql, const struct cody_schema *schema,
                         struct cody_error *error)
{
    char *create = cody_format(
        "CREATE TABLE IF NOT EXISTS %s (step BIGINT PRIMARY KEY, applied BIGINT NOT NULL)",
        schema->table);
    char *note = cody_format("INSERT INTO %s VALUES ($1, $2)", schema->table);
    int64_t version = 0;
    bool done = cody_sql_begin(sql, error) && cody_sql_run(sql, create, NULL, NULL, error) &&
                cody_schema_version(sql, schema, &version, error);

    if (done && version > (int64_t)schema->count)
        done = cody_fail(error,
                         "the store has schema version %lld, and this cody knows %zu: "
                         "update cody",
                         (long long)version, schema->count);
    for (; done && version < (int64_t)schema->count; version++)
        done =
            cody_sql_run(sql, schema->steps[version], NULL, NULL, error) &&
            cody_sql_run(sql, note, SQL_VALUES(SQL_NUMBER(version + 1), SQL_NUMBER(cody_now_ms())),
                         NULL, error);
    free(create);
    free(note);
    return cody_sql_end(sql, done && (!schema->finish || schema->finish(sql, error)), error);
}

static bool name_store(struct cody_sql *sql, struct cody_error *error)
{
    char id[CODY_NAME_SIZE];

    cody_name_random("store", id);
    return cody_sql_run(sql,
                        "INSERT INTO ledger SELECT $1, (SELECT count(*) FROM revocations), ''"
                        " WHERE NOT EXISTS (SELECT id FROM ledger)",
                        SQL_VALUES(SQL_TEXT(id)), NULL, error);
}

struct cody_sql *cody_database_open(const char *where, bool create, struct cody_error *error)
{
    static const struct cody_schema schema = {"migrations", steps, CODY_COUNT(steps), name_store};

    if (!create && !cody_is_postgres(where) && access(where, F_OK) && errno == ENOENT) {
        cody_error_set(error,
                       "there is no store %s: check $CODY_HOME, or run `cody fleet init` or "
                       "`cody fleet restore`",
                       where);
        return NULL;
    }
    struct cody_sql *sql = cody_sql_open(where, create, error);
    int64_t version;

    if (!sql)
        return NULL;
    bool exists = cody_schema_version(sql, &schema, &version, error);

    if ((exists && version == CODY_COUNT(steps)) ||
        ((exists || create) && cody_schema_migrate(sql, &schema, error)))
        return sql;
    if (!create && cody_sql_is_shared(sql) && cody_sql_is_lost(sql))
        cody_error_set(error, "the database holds no store: check `database`, or run `cody fleet "
                              "init` or `cody fleet restore`");
    cody_sql_close(sql);
    return NULL;
}
