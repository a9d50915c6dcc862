/* The tables that a cloud's nodes share, and the steps that bring an older database up to them. */
#ifndef CODY_CLOUD_STORE_SCHEMA_H
#define CODY_CLOUD_STORE_SCHEMA_H

#include "cloud/store/sql.h"

/* A database's version is the number of these steps that it has had. */
struct cody_schema {
    const char *table; /* which lists those */
    const char *const *steps;
    size_t count;
    bool (*finish)(struct cody_sql *sql, struct cody_error *error); /* may be NULL */
};

/* Fails if the database has no such tables. */
bool cody_schema_version(struct cody_sql *sql, const struct cody_schema *schema, int64_t *version,
                         struct cody_error *error);
/* Takes the steps that the database lacks, all or none. */
bool cody_schema_migrate(struct cody_sql *sql, const struct cody_schema *schema,
                         struct cody_error *error);

/*
 * cody_sql_open, then the migrations that the database lacks, all or none. Without `create`, it
 * has to be a store already.
 */
struct cody_sql *cody_database_open(const char *where, bool create, struct cody_error *error);
/* The time as the tables hold it: milliseconds since 1970. */
int64_t cody_now_ms(void);

#endif
