#include "cloud/fleet/schema.h"

#include <time.h>

#include "proto/core/types.h"

/*
 * A database's version is the number of these steps that it has had. Add steps at the end, and only
 * such as a node of the version before can go on working with.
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
};

int64_t cody_now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool read_version(struct cody_sql *sql, int64_t *version, struct cody_error *error)
{
    struct cody_rows rows;

    if (!cody_sql_run(sql, "SELECT count(*) FROM migrations", NULL, &rows, error))
        return false;
    *version = cody_rows_number(&rows, 0, 0);
    cody_rows_free(&rows);
    return true;
}

static bool migrate(struct cody_sql *sql, struct cody_error *error)
{
    int64_t version = 0;
    bool done = cody_sql_begin(sql, error) &&
                cody_sql_run(sql,
                             "CREATE TABLE IF NOT EXISTS migrations"
                             " (step BIGINT PRIMARY KEY, applied BIGINT NOT NULL)",
                             NULL, NULL, error) &&
                read_version(sql, &version, error);

    if (done && version > (int64_t)CODY_COUNT(steps))
        done = cody_fail(error,
                         "the store has schema version %lld, and this cody knows %zu: "
                         "update cody",
                         (long long)version, CODY_COUNT(steps));
    for (; done && version < (int64_t)CODY_COUNT(steps); version++)
        done = cody_sql_run(sql, steps[version], NULL, NULL, error) &&
               cody_sql_run(sql, "INSERT INTO migrations VALUES ($1, $2)",
                            SQL_VALUES(SQL_NUMBER(version + 1), SQL_NUMBER(cody_now_ms())), NULL,
                            error);
    return cody_sql_end(sql, done, error);
}

struct cody_sql *cody_database_open(const char *where, struct cody_error *error)
{
    struct cody_sql *sql = cody_sql_open(where, error);
    int64_t version;

    if (!sql || (read_version(sql, &version, error) && version == CODY_COUNT(steps)) ||
        migrate(sql, error))
        return sql;
    cody_sql_close(sql);
    return NULL;
}
