/* cody broker allow, withdraw and lease. Each is one transaction, which no grant overlaps. */
#include <stdio.h>

#include "broker/command.h"
#include "broker/policy.h"
#include "proto/net/evidence.h"

#define OF_VERSION " WHERE name = $1 AND $2 IN (0, version)"

static struct cody_ids ids_of(const struct cody_broker_line *line, enum cody_reference kind)
{
    return cody_ids_of(kind == CODY_REFERENCE_ANCHOR ? &line->anchors : &line->measurements);
}

bool cody_broker_command_allow(struct cody_broker_line *line, struct cody_error *error)
{
    bool done = cody_sql_begin(line->store.sql, error);

    for (unsigned kind = CODY_REFERENCE_ANCHOR; kind <= CODY_REFERENCE_MEASUREMENT; kind++)
        for (size_t i = 0; done && i < ids_of(line, kind).count; i++)
            done = cody_broker_allow(&line->store, kind, &ids_of(line, kind).at[i],
                                     line->name ? line->name : "", error);
    return cody_sql_end(line->store.sql, done, error);
}

/* Adds a line for each version that the statement returns, of which there has to be one. */
static bool change_versions(const struct cody_broker_line *line, const char *statement,
                            const struct cody_sql_value *values, const char *what,
                            struct cody_buffer *said, struct cody_error *error)
{
    struct cody_rows rows;

    if (!cody_sql_run(line->store.sql, statement, values, &rows, error))
        return false;
    size_t count = rows.count;

    for (size_t row = 0; row < count; row++)
        cody_buffer_printf(said, "%s:%s %s\n", line->name, cody_rows_text(&rows, row, 0), what);
    cody_rows_free(&rows);
    return count ||
           cody_fail(error, "the broker has no %s %s: `cody broker list` shows what it has",
                     line->version ? "such version of" : "model called", line->name);
}

static bool withdraw_versions(const struct cody_broker_line *line, struct cody_buffer *said,
                              struct cody_error *error)
{
    return change_versions(
        line, "UPDATE broker_versions SET withdrawn = $3" OF_VERSION " RETURNING version",
        SQL_VALUES(SQL_TEXT(line->name), SQL_NUMBER(line->version),
                   SQL_NUMBER(line->undo ? 0 : cody_now_ms())),
        line->undo ? "is leased again" : "is withdrawn", said, error);
}

/* A device that a maker has endorsed may be new to the broker, and so may a mistyped id. */
static bool withdraw_id(const struct cody_broker_line *line, enum cody_reference kind,
                        const struct cody_id *id, struct cody_buffer *said,
                        struct cody_error *error)
{
    struct cody_id_text hex = cody_id_text(id);
    int64_t known;
    bool changed;

    if (!cody_broker_withdraw(line->store.sql, kind, id, line->undo, &changed, error) ||
        !cody_sql_number(line->store.sql,
                         "SELECT 1 FROM broker_allowed WHERE id = $1 UNION ALL SELECT 1"
                         " FROM broker_leases WHERE $1 IN (device, measurement) LIMIT 1",
                         SQL_VALUES(SQL_TEXT(hex.text)), &known, error))
        return false;
    if (line->undo && !changed)
        return cody_fail(error, "%s is not withdrawn", hex.text);
    cody_buffer_printf(said, "%s is %s%s\n", hex.text,
                       line->undo ? "no longer withdrawn" : "withdrawn",
                       known || line->undo ? "" : ", though the broker has never met that id");
    return true;
}

static bool commit(const struct cody_broker_line *line, bool done, struct cody_buffer *said,
                   struct cody_error *error)
{
    if ((done = cody_sql_end(line->store.sql, done, error)))
        fwrite(said->data, 1, said->size, stdout);
    cody_buffer_free(said);
    return done;
}

bool cody_broker_command_withdraw(struct cody_broker_line *line, struct cody_error *error)
{
    struct cody_buffer said = {0};
    bool done = cody_sql_begin(line->store.sql, error) &&
                (!line->name || withdraw_versions(line, &said, error));

    for (unsigned kind = CODY_REFERENCE_ANCHOR; kind <= CODY_REFERENCE_MEASUREMENT; kind++)
        for (size_t i = 0; done && i < ids_of(line, kind).count; i++)
            done = withdraw_id(line, kind, &ids_of(line, kind).at[i], &said, error);
    return commit(line, done, &said, error);
}

bool cody_broker_command_lease(struct cody_broker_line *line, struct cody_error *error)
{
    struct cody_buffer said = {0};
    bool done =
        cody_sql_begin(line->store.sql, error) &&
        change_versions(line,
                        "UPDATE broker_versions SET runs = $3, length = $4" OF_VERSION
                        " RETURNING version",
                        SQL_VALUES(SQL_TEXT(line->name), SQL_NUMBER(line->version),
                                   SQL_NUMBER(line->lease.runs), SQL_NUMBER(line->lease.length_ms)),
                        "has these limits from its next lease on", &said, error);

    return commit(line, done, &said, error);
}
