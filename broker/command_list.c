/* cody broker list: the versions, the policy, and the ledger of who holds what. */
#include "broker/command.h"
#include "cloud/admin/table.h"

#define NAMED "$1 IN ('', name) AND $2 IN (0, version)"

bool cody_broker_command_list(struct cody_broker_line *line, struct cody_error *error)
{
    const char *name = line->name ? line->name : "";
    struct cody_id_text device = {""};

    if (line->anchors.size)
        device = cody_id_text((const struct cody_id *)line->anchors.data);
    const struct cody_table tables[] = {
        {"owner", {"id"}, "t", "SELECT id FROM broker_owner", NULL},
        {"versions",
         {"name", "version", "state", "runs", "seconds", "devices", "published", "manifest"},
         "tntnnndt",
         "SELECT name, version, CASE withdrawn WHEN 0 THEN 'leased' ELSE 'withdrawn' END, runs,"
         " length / 1000, (SELECT count(DISTINCT device) FROM broker_leases AS leases"
         " WHERE leases.manifest = versions.manifest), published, manifest"
         " FROM broker_versions AS versions WHERE " NAMED " ORDER BY name, version",
         SQL_VALUES(SQL_TEXT(name), SQL_NUMBER(line->version))},
        {"allowed",
         {"kind", "id", "since", "name"},
         "ttdt",
         "SELECT kind, id, since, name FROM broker_allowed WHERE $1 = '' OR name IN ('', $1)"
         " ORDER BY kind, since, id",
         SQL_VALUES(SQL_TEXT(name))},
        {"withdrawn",
         {"kind", "id", "since"},
         "ttd",
         "SELECT kind, id, since FROM broker_withdrawn ORDER BY kind, since, id",
         NULL},
        {"leases",
         {"name", "version", "device", "granted", "ends", "runs", "grants", "measurement"},
         "tntdennt",
         "SELECT name, version, device, granted, ends, leases.runs, grants, measurement"
         " FROM broker_leases AS leases JOIN broker_versions USING (manifest)"
         " WHERE " NAMED " AND $3 IN ('', device) ORDER BY name, version, device, granted",
         SQL_VALUES(SQL_TEXT(name), SQL_NUMBER(line->version), SQL_TEXT(device.text))},
    };

    return cody_tables_print(line->store.sql, tables, CODY_COUNT(tables), line->json, error);
}
