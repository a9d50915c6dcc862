#include "broker/store.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/paths.h"
#include "client/seal/key_file.h"

/* Add steps at the end. Times are in ms, and a limit or an end of 0 is none. */
static const char *const steps[] = {
    "CREATE TABLE broker_owner (id TEXT NOT NULL)",

    /* `manifest` is the digest of `signed`. */
    "CREATE TABLE broker_versions (manifest TEXT PRIMARY KEY, name TEXT NOT NULL,"
    " version BIGINT NOT NULL, signed BYTEA NOT NULL, runs BIGINT NOT NULL, length BIGINT NOT NULL,"
    " published BIGINT NOT NULL, withdrawn BIGINT NOT NULL, UNIQUE (name, version))",

    /* `kind` is anchor or measurement, and an empty `name` is every model. */
    "CREATE TABLE broker_allowed (kind TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL,"
    " mac BYTEA NOT NULL, since BIGINT NOT NULL, PRIMARY KEY (id, kind, name))",

    "CREATE TABLE broker_withdrawn (kind TEXT NOT NULL, id TEXT NOT NULL, since BIGINT NOT NULL,"
    " PRIMARY KEY (id, kind))",

    /* The ledger. `ends` is the latest end of all the leases that the row stands for. */
    "CREATE TABLE broker_leases (manifest TEXT NOT NULL, device TEXT NOT NULL,"
    " measurement TEXT NOT NULL, granted BIGINT NOT NULL, ends BIGINT NOT NULL,"
    " runs BIGINT NOT NULL, grants BIGINT NOT NULL, PRIMARY KEY (manifest, device, measurement))",
};

static const struct cody_schema schema = {"broker_migrations", steps, CODY_COUNT(steps), NULL};

struct cody_id_text cody_id_text(const struct cody_id *id)
{
    struct cody_id_text hex;

    cody_hex(id->bytes, sizeof(*id), hex.text);
    return hex;
}

void cody_broker_tls_key(const struct cody_party *owner, struct cody_signer *key)
{
    cody_signer_derive(&owner->seed, "cody broker tls", key);
}

static bool open_tables(struct cody_sql *sql, bool create, struct cody_error *error)
{
    int64_t version;
    bool exists = cody_schema_version(sql, &schema, &version, error);

    if (exists && version == CODY_COUNT(steps))
        return true;
    if (!exists && !cody_sql_is_lost(sql))
        return false;
    /* Whoever runs the cloud could undo a withdrawal. */
    if (!exists && cody_sql_run(sql, "SELECT count(*) FROM histories", NULL, NULL, error))
        return cody_fail(error, "that database is a recording cloud's: give the broker its own");
    if (!exists && !create)
        return cody_fail(error, "the database holds no broker's store, or a damaged one: check "
                                "`database`, or restore it");
    return cody_schema_migrate(sql, &schema, error);
}

bool cody_broker_store_check(const struct cody_broker_store *store, struct cody_error *error)
{
    struct cody_id_text own = cody_id_text(&store->owner.signer.id);
    int64_t count;

    return cody_sql_number(store->sql, "SELECT count(*) FROM broker_owner WHERE id = $1",
                           SQL_VALUES(SQL_TEXT(own.text)), &count, error) &&
           (count || cody_fail(error, "the database is another key's: every instance needs a copy "
                                      "of the same broker.key"));
}

/* In one transaction, so that commands which start together make one key. */
static bool claim(struct cody_broker_store *store, const char *path, struct cody_error *error)
{
    int64_t owners = 0;
    bool done =
        cody_sql_begin(store->sql, error) &&
        cody_sql_number(store->sql, "SELECT count(*) FROM broker_owner", NULL, &owners, error);

    if (done && access(path, F_OK))
        done = owners ? cody_fail(error,
                                  "%s is missing, and the database has an owner: copy that "
                                  "owner's key there",
                                  path)
                      : cody_key_file_create(path, &(struct cody_id){0}, error);
    done = done && cody_key_file_read(path, &store->owner, error);
    struct cody_id_text own = cody_id_text(&store->owner.signer.id);

    done = done && (owners || cody_sql_run(store->sql, "INSERT INTO broker_owner VALUES ($1)",
                                           SQL_VALUES(SQL_TEXT(own.text)), NULL, error));
    return cody_sql_end(store->sql, done, error) && cody_broker_store_check(store, error);
}

static bool open_key(struct cody_broker_store *store, const struct cody_config *config,
                     struct cody_error *error)
{
    char *usual = config->keys ? NULL : cody_home_path("broker.key", error);
    const char *path = usual ? usual : config->keys;
    bool done = path && claim(store, path, error);

    free(usual);
    return done;
}

bool cody_broker_store_open(struct cody_broker_store *store, const struct cody_config *config,
                            bool with_key, struct cody_error *error)
{
    const char *where = config->database;

    *store = (struct cody_broker_store){0};
    if (!with_key && !cody_is_postgres(where) && access(where, F_OK))
        return cody_fail(error, "there is no broker's store %s: check $CODY_HOME", where);
    return (store->sql = cody_sql_open(where, with_key, error)) &&
           open_tables(store->sql, with_key, error) &&
           (!with_key || open_key(store, config, error));
}

void cody_broker_store_close(struct cody_broker_store *store)
{
    cody_sql_close(store->sql);
    CODY_WIPE(*store);
}
