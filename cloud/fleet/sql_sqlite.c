/* The SQLite driver. Several processes may have the file open. */
#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cloud/fleet/sql.h"

#define RETRY_MS 10

static void explain(sqlite3 *db, struct cody_error *error)
{
    int code = sqlite3_errcode(db);
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;

    cody_error_set(error, "the store %s: %s%s", sqlite3_db_filename(db, "main"), sqlite3_errmsg(db),
                   damaged ? ": restore it, or remove it and lose its history and revocations"
                           : "");
}

static void *open_file(const char *path, struct cody_error *error)
{
    sqlite3 *db = NULL;

    /* Made here so that it is private. Closing a descriptor of it would drop SQLite's locks. */
    if (mknod(path, S_IFREG | 0600, 0) && errno != EEXIST) {
        cody_error_set(error, "cannot make the store %s: %s", path, strerror(errno));
        return NULL;
    }
    int code = sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL);

    if (code != SQLITE_OK) {
        cody_error_set(error, "cannot open the store %s: %s", path, sqlite3_errstr(code));
        sqlite3_close(db);
        return NULL;
    }
    /* The change of journal mode reports a lock without calling the busy handler. */
    for (int waited = 0; waited <= CODY_SQL_TIMEOUT_MS; waited += sqlite3_sleep(RETRY_MS)) {
        code = sqlite3_exec(db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
        if (code != SQLITE_BUSY)
            break;
    }
    if (code == SQLITE_OK && sqlite3_busy_timeout(db, CODY_SQL_TIMEOUT_MS) == SQLITE_OK)
        return db;
    explain(db, error);
    sqlite3_close(db);
    return NULL;
}

static int bind_value(sqlite3_stmt *prepared, unsigned number, const struct cody_sql_value *value)
{
    char name[16];

    snprintf(name, sizeof(name), "$%u", number);
    int index = sqlite3_bind_parameter_index(prepared, name);

    if (value->type == CODY_SQL_TEXT)
        return sqlite3_bind_text(prepared, index, value->data, -1, SQLITE_STATIC);
    if (value->type == CODY_SQL_NUMBER)
        return sqlite3_bind_int64(prepared, index, value->number);
    return sqlite3_bind_blob64(prepared, index, value->number ? value->data : "",
                               (uint64_t)value->number, SQLITE_STATIC);
}

static enum cody_sql_result run(void *db, const char *statement,
                                const struct cody_sql_value *values, struct cody_rows *rows,
                                struct cody_error *error)
{
    sqlite3_stmt *prepared = NULL;
    int code = sqlite3_prepare_v2(db, statement, -1, &prepared, NULL);

    for (unsigned i = 0; code == SQLITE_OK && values[i].type != CODY_SQL_END; i++)
        code = bind_value(prepared, i + 1, &values[i]);
    rows->columns = (size_t)sqlite3_column_count(prepared);
    while ((code == SQLITE_OK || code == SQLITE_ROW) &&
           (code = sqlite3_step(prepared)) == SQLITE_ROW) {
        for (int column = 0; column < (int)rows->columns; column++) {
            const void *data = sqlite3_column_blob(prepared, column);

            cody_rows_add(rows, data, (size_t)sqlite3_column_bytes(prepared, column));
        }
    }
    if (code != SQLITE_DONE)
        explain(db, error);
    sqlite3_finalize(prepared);
    if (code == SQLITE_DONE)
        return CODY_SQL_DONE;
    return code == SQLITE_BUSY ? CODY_SQL_UNAVAILABLE : CODY_SQL_FAILED;
}

static void close_file(void *db)
{
    sqlite3_close(db);
}

const struct cody_sql_driver cody_sqlite_driver = {open_file, run, close_file, {"BEGIN IMMEDIATE"}};
