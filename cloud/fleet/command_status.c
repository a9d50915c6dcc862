/* cody fleet status: the whole cloud, as its nodes have reported it to the database. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <string.h>

#include "cloud/fleet/command.h"
#include "cloud/fleet/schema.h"
#include "cloud/fleet/upkeep.h"

#define MAX_COLUMNS 8u
#define SILENT_MS (3000 * CODY_REPORT_SECONDS)

/* The first `texts` columns are text, the rest numbers. $1 is the time, and $2 a silent node's. */
static const struct table {
    const char *name;
    const char *columns[MAX_COLUMNS];
    size_t texts;
    bool timed;
    const char *query;
} tables[] = {
    {"nodes",
     {"node", "address", "state", "running", "waiting", "warm", "days_left"},
     3,
     true,
     "SELECT node, address, CASE WHEN seen < $2 THEN 'silent' ELSE state END, running, waiting,"
     " warm, (expires - $1) / 86400000 FROM nodes ORDER BY node, address, seen"},
    {"tenants",
     {"tenant", "devices", "histories", "recordings", "recording_bytes"},
     1,
     false,
     "SELECT tenant, sum(d), sum(h), sum(r), sum(size) FROM"
     " (SELECT tenant, 1 AS d, 0 AS h, 0 AS r, 0 AS size FROM devices"
     " UNION ALL SELECT tenant, 0, 1, 0, 0 FROM histories"
     " UNION ALL SELECT tenant, 0, 0, 1, size FROM recordings) AS parts"
     " WHERE tenant <> '' GROUP BY tenant ORDER BY tenant"},
    {"revoked", {"name"}, 1, false, "SELECT name FROM revocations ORDER BY name"},
};

static void add_json(cJSON *all, const struct table *table, const struct cody_rows *rows)
{
    cJSON *list = cJSON_AddArrayToObject(all, table->name);

    for (size_t row = 0; row < rows->count; row++) {
        cJSON *item = cJSON_CreateObject();

        for (size_t i = 0; i < rows->columns; i++) {
            if (i < table->texts)
                cJSON_AddStringToObject(item, table->columns[i], cody_rows_text(rows, row, i));
            else
                cJSON_AddNumberToObject(item, table->columns[i],
                                        (double)cody_rows_number(rows, row, i));
        }
        cJSON_AddItemToArray(list, item);
    }
}

/* Row 0 is the heading. */
static const char *cell(const struct table *table, const struct cody_rows *rows, size_t row,
                        size_t column)
{
    return row ? cody_rows_text(rows, row - 1, column) : table->columns[column];
}

static void print_table(const struct table *table, const struct cody_rows *rows)
{
    size_t widths[MAX_COLUMNS] = {0};

    printf("%s:%s\n", table->name, rows->count ? "" : " none");
    for (size_t row = 0; row <= rows->count; row++)
        for (size_t i = 0; i + 1 < rows->columns; i++)
            if (strlen(cell(table, rows, row, i)) > widths[i])
                widths[i] = strlen(cell(table, rows, row, i));
    for (size_t row = rows->columns == 1; rows->count && row <= rows->count; row++) {
        for (size_t i = 0; i < rows->columns; i++)
            printf("  %-*s", (int)widths[i], cell(table, rows, row, i));
        putchar('\n');
    }
}

bool cody_fleet_status(struct cody_command_line *line, struct cody_error *error)
{
    const struct cody_sql_value *times =
        SQL_VALUES(SQL_NUMBER(cody_now_ms()), SQL_NUMBER(cody_now_ms() - SILENT_MS));
    cJSON *all = cJSON_CreateObject();
    bool done = true;

    for (const struct table *table = tables; done && table < tables + CODY_COUNT(tables); table++) {
        struct cody_rows rows = {0};

        done = cody_sql_run(line->sql, table->query, table->timed ? times : NULL, &rows, error);
        if (done && line->json)
            add_json(all, table, &rows);
        else if (done)
            print_table(table, &rows);
        cody_rows_free(&rows);
    }
    char *text = done && line->json ? cJSON_Print(all) : NULL;

    if (text)
        puts(text);
    cJSON_free(text);
    cJSON_Delete(all);
    return done;
}
