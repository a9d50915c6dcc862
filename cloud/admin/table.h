/* A query's rows as the operator sees them: in columns, or in JSON. */
#ifndef CODY_CLOUD_ADMIN_TABLE_H
#define CODY_CLOUD_ADMIN_TABLE_H

#include "cloud/store/sql.h"

#define CODY_TABLE_COLUMNS 8u

struct cody_table {
    const char *name;
    const char *columns[CODY_TABLE_COLUMNS];
    /*
     * A letter a column: t for text, n for a number, d for a time in ms, e for one that is 0 if it
     * never comes, and i for a token's digest.
     */
    const char *types;
    const char *query;
    const struct cody_sql_value *values;
};

/* In JSON, that is one object with a list for each table. */
bool cody_tables_print(struct cody_sql *sql, const struct cody_table *tables, size_t count,
                       bool json, struct cody_error *error);

#endif
