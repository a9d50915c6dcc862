#include "cloud/admin/table.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/digest.h"
#include "cloud/store/registry.h"

#define CELL_SIZE 32u

/* Row 0 is the heading. `room` is for a cell that is not shown as it is stored. */
static const char *cell(const struct cody_table *table, const struct cody_rows *rows, size_t row,
                        size_t column, char room[CELL_SIZE])
{
    if (!row)
        return table->columns[column];
    const struct cody_buffer *stored = cody_rows_cell(rows, row - 1, column);

    if (table->types[column] == 'i' && stored->size >= CODY_TOKEN_ID_SIZE)
        return cody_hex(stored->data, CODY_TOKEN_ID_SIZE, room);
    if (table->types[column] != 'd' && table->types[column] != 'e')
        return (const char *)stored->data;
    if (table->types[column] == 'e' && !cody_rows_number(rows, row - 1, column))
        return "never";
    time_t moment = cody_rows_number(rows, row - 1, column) / 1000;
    struct tm parts = {0};

    gmtime_r(&moment, &parts);
    strftime(room, CELL_SIZE, "%FT%TZ", &parts);
    return room;
}

static void add_json(cJSON *all, const struct cody_table *table, const struct cody_rows *rows)
{
    cJSON *list = cJSON_AddArrayToObject(all, table->name);
    char room[CELL_SIZE];

    for (size_t row = 0; row < rows->count; row++) {
        cJSON *item = cJSON_CreateObject();

        for (size_t i = 0; i < rows->columns; i++) {
            if (table->types[i] == 'n')
                cJSON_AddNumberToObject(item, table->columns[i],
                                        (double)cody_rows_number(rows, row, i));
            else
                cJSON_AddStringToObject(item, table->columns[i],
                                        cell(table, rows, row + 1, i, room));
        }
        cJSON_AddItemToArray(list, item);
    }
}

static void print_table(const struct cody_table *table, const struct cody_rows *rows)
{
    size_t widths[CODY_TABLE_COLUMNS] = {0};
    char room[CELL_SIZE];

    printf("%s:%s\n", table->name, rows->count ? "" : " none");
    for (size_t row = 0; row <= rows->count; row++) {
        for (size_t i = 0; i + 1 < rows->columns; i++) {
            size_t width = strlen(cell(table, rows, row, i, room));

            widths[i] = width > widths[i] ? width : widths[i];
        }
    }
    for (size_t row = rows->columns == 1; rows->count && row <= rows->count; row++) {
        for (size_t i = 0; i < rows->columns; i++)
            printf("  %-*s", (int)widths[i], cell(table, rows, row, i, room));
        putchar('\n');
    }
}

bool cody_tables_print(struct cody_sql *sql, const struct cody_table *tables, size_t count,
                       bool json, struct cody_error *error)
{
    cJSON *all = cJSON_CreateObject();
    bool done = true;

    for (const struct cody_table *table = tables; done && table < tables + count; table++) {
        struct cody_rows rows = {0};

        done = cody_sql_run(sql, table->query, table->values, &rows, error);
        if (done && json)
            add_json(all, table, &rows);
        else if (done)
            print_table(table, &rows);
        cody_rows_free(&rows);
    }
    char *text = done && json ? cJSON_Print(all) : NULL;

    if (text)
        puts(text);
    cJSON_free(text);
    cJSON_Delete(all);
    return done;
}
