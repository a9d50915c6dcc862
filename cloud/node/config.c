#include "cloud/node/config.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "base/digest.h"
#include "base/paths.h"
#include "cloud/node/ini.h"
#include "cloud/pki/certificates.h"
#include "cloud/store/sql.h"
#include "cloud/vm/qemu.h"
#include "cloud/vm/vm.h"
#include "proto/core/plan.h"
#include "proto/net/evidence.h"

#define DAY 86400u
#define MANUFACTURER "manufacturer"
#define NO_VALUE "%s has no value: give one, or remove the line"

enum kind {
    NUMBER,
    LISTEN,
    MONITOR,
    FAMILY,
    KEYS,
    IDS,
    DATABASE
};

struct setting {
    const char *section, *key;
    enum kind kind;
    size_t offset;
    unsigned initial, min, max;
};

#define COUNTED(section, key, initial, min, max)                                                   \
    {section, #key, NUMBER, offsetof(struct cody_config, key), initial, min, max}

static const struct setting settings[] = {
    {.section = "server", .key = "listen", .kind = LISTEN},
    {.section = "server", .key = "monitor", .kind = MONITOR},
    {.section = "server", .key = "family", .kind = FAMILY},
    {.section = "server", .key = "keys", .kind = KEYS},
    COUNTED("server", drain_seconds, 600, 0, DAY),
    COUNTED("server", preempt_seconds, 5, 3, DAY),
    {.section = "store", .key = "database", .kind = DATABASE},
    COUNTED("store", histories, 64, 1, 100000),
    COUNTED("store", recordings_mib, 1024, 0, 1u << 24),
    COUNTED("store", outage_seconds, 3600, 0, 30 * DAY),
    COUNTED("pools", warm, 1, 0, 64),
    COUNTED("pools", gpus, 8, 1, 256),
    COUNTED("pools", snapshots, CODY_VM_DEFAULT_SNAPSHOTS, 0, 1024),
    COUNTED("limits", runs, 0, 0, 4096),
    COUNTED("limits", queue, 256, 0, 4096),
    COUNTED("limits", per_device, 16, 1, 4096),
    COUNTED("limits", per_minute, 600, 1, 1000000),
    COUNTED("limits", connections, 1024, 1, 65536),
    COUNTED("limits", plan_mib, CODY_PLAN_MAX_SIZE >> 20, 1, CODY_PLAN_MAX_SIZE >> 20),
    COUNTED("limits", jobs, CODY_VM_DEFAULT_JOBS, 1, 10000000),
    COUNTED("limits", memory_mib, CODY_VM_DEFAULT_MEMORY_MIB, CODY_QEMU_MIN_MEMORY_MIB,
            CODY_QEMU_MAX_MEMORY_MIB),
    COUNTED("limits", handshake_seconds, 10, 1, DAY),
    COUNTED("limits", hello_seconds, 60, 1, DAY),
    COUNTED("limits", queue_seconds, 60, 1, DAY),
    COUNTED("limits", silence_seconds, 600, 1, DAY),
    COUNTED("limits", guest_seconds, CODY_VM_DEFAULT_SECONDS, 1, DAY),
    COUNTED("limits", run_seconds, 3600, 1, DAY),
    {"attestation", "anchors", IDS, .offset = offsetof(struct cody_config, anchors)},
    {"attestation", "measurements", IDS, .offset = offsetof(struct cody_config, measurements)},
    COUNTED("enroll", device_days, 365, 1, CODY_MAX_DEVICE_DAYS),
};

static const char *const broker_keys[] = {
    "listen",      "monitor",           "keys",         "database", "per_minute",
    "connections", "handshake_seconds", "hello_seconds"};

struct loading {
    const char *path;
    struct cody_config *config;
    unsigned set_at[CODY_COUNT(settings)]; /* lines */
    unsigned manufacturer_at[CODY_MAX_MANUFACTURERS];
};

static unsigned *number_in(const struct cody_config *config, const struct setting *setting)
{
    return (unsigned *)((char *)config + setting->offset);
}

bool cody_number_parse(const char *text, unsigned min, unsigned max, unsigned *number,
                       struct cody_error *error)
{
    unsigned long long value = 0;
    bool valid = isdigit((unsigned char)*text);

    for (const char *at = text; valid && *at; at++) {
        if (isdigit((unsigned char)*at))
            value = 10 * value + (unsigned)(*at - '0');
        else
            valid = strchr(",_", *at) && strspn(at + 1, "0123456789") == 3;
        valid = valid && value <= max;
    }
    if (!valid || value < min)
        return cody_fail(error, "\"%.80s\" is not a whole number from %u to %u", text, min, max);
    *number = (unsigned)value;
    return true;
}

/* A relative path starts at the configuration file's folder. */
static char *path_from(const struct loading *loading, const char *value)
{
    const char *slash = strrchr(loading->path, '/'), *home = getenv("HOME");

    if (home && !strncmp(value, "~/", 2))
        return cody_format("%s%s", home, value + 1);
    return cody_format("%.*s%s", slash && value[0] != '/' ? (int)(slash + 1 - loading->path) : 0,
                       loading->path, value);
}

static bool set_family(struct cody_config *config, const char *value, struct cody_error *error)
{
    static const char *const families[] = {"valhall", "bifrost", "csf", "v3d"};

    for (size_t i = 0; i < CODY_COUNT(families); i++)
        if (!strcasecmp(value, families[i]))
            snprintf(config->family, sizeof(config->family), "%s", families[i]);
    return config->family[0] || !strcasecmp(value, "any") ||
           cody_fail(error, "\"%.80s\" is not valhall, bifrost, csf, v3d or any", value);
}

static bool set_database(struct loading *loading, const char *value, struct cody_error *error)
{
    bool uri = strstr(value, "://") || strchr(value, '=');

    loading->config->database = uri ? cody_format("%s", value) : path_from(loading, value);
    return !uri || cody_postgres_check(value, error);
}

static struct cody_buffer *ids_in(const struct cody_config *config, const struct setting *setting)
{
    return (struct cody_buffer *)((char *)config + setting->offset);
}

static bool add_ids(struct cody_buffer *ids, const char *value, struct cody_error *error)
{
    for (size_t length; (length = strcspn(value += strspn(value, ", \t"), ", \t"));
         value += length) {
        char *word = cody_format("%.*s", (int)length, value);
        bool parsed = cody_id_parse(word, cody_buffer_extend(ids, sizeof(struct cody_id)));

        free(word);
        if (!parsed)
            return cody_fail(error, "\"%.*s\" is not 64 hexadecimal digits", (int)length, value);
    }
    return ids->size || cody_fail(error, "the list is empty");
}

static bool set(struct loading *loading, const struct setting *setting, const char *value,
                struct cody_error *error)
{
    struct cody_config *config = loading->config;

    switch (setting->kind) {
    case LISTEN:
        return cody_address_parse(value, &config->listen, error);
    case MONITOR:
        config->monitor_given = true;
        config->monitor.host[0] = 0;
        return !strcasecmp(value, "off") || cody_address_parse(value, &config->monitor, error);
    case FAMILY:
        return set_family(config, value, error);
    case KEYS:
        config->keys = path_from(loading, value);
        return true;
    case IDS:
        return add_ids(ids_in(config, setting), value, error);
    case DATABASE:
        return set_database(loading, value, error);
    default:
        return cody_number_parse(value, setting->min, setting->max, number_in(config, setting),
                                 error);
    }
}

/* Letter case is free, and a hyphen or a space may stand for an underscore. */
static bool is_key(const char *written, const char *key)
{
    while (*key && (tolower((unsigned char)*written) == *key ||
                    (*key == '_' && (*written == '-' || *written == ' '))))
        written++, key++;
    return !*written && !*key;
}

static bool visit_setting(struct loading *loading, unsigned line, const char *section,
                          const char *key, const char *value, struct cody_error *error)
{
    for (size_t i = 0; i < CODY_COUNT(settings); i++) {
        if (!is_key(key, settings[i].key))
            continue;
        if (strcasecmp(section, settings[i].section) != 0)
            return cody_fail(error, "%s belongs under [%s]", key, settings[i].section);
        if (loading->set_at[i] && settings[i].kind != IDS)
            return cody_fail(error, "%s is set on line %u already", key, loading->set_at[i]);
        loading->set_at[i] = line;
        return set(loading, &settings[i], value, error) || cody_fail_within(error, "%s", key);
    }
    return cody_fail(error, "unknown setting \"%.80s\": `cody fleet config` lists all", key);
}

static bool visit_broker(void *loading, unsigned line, const char *section, const char *key,
                         const char *value, struct cody_error *error)
{
    if (!key)
        return true;
    if (!*value)
        return cody_fail(error, NO_VALUE, key);
    for (size_t i = 0; i < CODY_COUNT(broker_keys); i++)
        if (is_key(key, broker_keys[i]))
            return visit_setting(loading, line, section, key, value, error);
    return cody_fail(error, "a broker has no setting \"%.80s\": docs/broker.md lists all", key);
}

static bool add_manufacturer(struct loading *loading, unsigned line, const char *name,
                             struct cody_error *error)
{
    struct cody_config *config = loading->config;

    if (!cody_name_check(MANUFACTURER, name, error))
        return false;
    if (strlen(name) > CODY_MAX_MANUFACTURER_NAME || strchr(name, ':'))
        return cody_fail(error, "a manufacturer's name has at most %u characters, and no colon",
                         CODY_MAX_MANUFACTURER_NAME);
    for (size_t i = 0; i < config->manufacturer_count; i++)
        if (!strcmp(name, config->manufacturers[i].name))
            return cody_fail(error, "%s is on line %u already", name, loading->manufacturer_at[i]);
    if (config->manufacturer_count == CODY_MAX_MANUFACTURERS)
        return cody_fail(error, "more than %u manufacturers", CODY_MAX_MANUFACTURERS);
    loading->manufacturer_at[config->manufacturer_count] = line;
    snprintf(config->manufacturers[config->manufacturer_count++].name, CODY_NAME_SIZE, "%s", name);
    return true;
}

static bool visit_manufacturer(struct loading *loading, const char *key, const char *value,
                               struct cody_error *error)
{
    struct cody_config *config = loading->config;
    struct cody_manufacturer *maker = &config->manufacturers[config->manufacturer_count - 1];

    if (is_key(key, "tenant") && !maker->tenant[0]) {
        snprintf(maker->tenant, sizeof(maker->tenant), "%s", value);
        return cody_name_check("tenant", value, error);
    }
    if (is_key(key, "ca") && !maker->ca) {
        maker->ca = path_from(loading, value);
        STACK_OF(X509) *authorities = cody_authorities_read(maker->ca, error);
        bool read = authorities;

        sk_X509_pop_free(authorities, X509_free);
        return read;
    }
    return cody_fail(error, "a manufacturer has one ca and one tenant, and nothing else");
}

static bool visit(void *user, unsigned line, const char *section, const char *key,
                  const char *value, struct cody_error *error)
{
    size_t word = strcspn(section, " \t");
    bool maker = word == strlen(MANUFACTURER) && !strncasecmp(section, MANUFACTURER, word);

    if (key && !*value)
        return cody_fail(error, NO_VALUE, key);
    if (key)
        return maker ? visit_manufacturer(user, key, value, error)
                     : visit_setting(user, line, section, key, value, error);
    if (maker)
        return add_manufacturer(user, line, section + word + strspn(section + word, " \t"), error);
    for (size_t i = 0; i < CODY_COUNT(settings); i++)
        if (!strcasecmp(section, settings[i].section))
            return true;
    return cody_fail(
        error,
        "unknown section [%s]: there are server, store, pools, limits, attestation, enroll "
        "and manufacturer NAME",
        section);
}

static bool read_file(const char *path, cody_ini_visit *visitor, struct cody_config *config,
                      struct cody_error *error)
{
    struct loading loading = {.path = path, .config = config};

    if (!cody_ini_read(path, visitor, &loading, error))
        return false;
    if (!config->anchors.size != !config->measurements.size)
        return cody_fail(error, "%s: [attestation] needs both anchors and measurements", path);
    for (size_t i = 0; i < config->manufacturer_count; i++)
        if (!config->manufacturers[i].ca || !config->manufacturers[i].tenant[0])
            return cody_fail(error, "%s:%u: a manufacturer needs a ca and a tenant", path,
                             loading.manufacturer_at[i]);
    return true;
}

/* How a node and a broker differ. */
struct role {
    const char *file, *database; /* in the home */
    uint16_t port;               /* the monitor has the next */
    cody_ini_visit *visit;
};

static bool load(const struct role *role, const char *path, struct cody_config *config,
                 struct cody_error *error)
{
    *config = (struct cody_config){.listen = {"127.0.0.1", role->port},
                                   .monitor = {"127.0.0.1", role->port + 1}};
    for (size_t i = 0; i < CODY_COUNT(settings); i++)
        if (settings[i].kind == NUMBER)
            *number_in(config, &settings[i]) = settings[i].initial;
    char *usual = path ? NULL : cody_home_path(role->file, error);
    bool done =
        path ? read_file(path, role->visit, config, error)
             : usual && (access(usual, F_OK) || read_file(usual, role->visit, config, error));

    free(usual);
    if (!config->runs)
        config->runs = 2 * uv_available_parallelism(); /* a run also waits for its client */
    return done && (config->database || (config->database = cody_home_path(role->database, error)));
}

bool cody_config_load(const char *path, struct cody_config *config, struct cody_error *error)
{
    return load(&(struct role){"cloud.conf", "store.db", 7443, visit}, path, config, error);
}

bool cody_config_load_broker(const char *path, struct cody_config *config, struct cody_error *error)
{
    return load(&(struct role){"broker.conf", "broker.db", 7445, visit_broker}, path, config,
                error);
}

void cody_config_free(struct cody_config *config)
{
    for (size_t i = 0; i < config->manufacturer_count; i++)
        free(config->manufacturers[i].ca);
    cody_buffer_free(&config->anchors);
    cody_buffer_free(&config->measurements);
    free(config->keys);
    free(config->database);
}

static void print_ids(const char *key, struct cody_ids ids)
{
    char hex[2 * sizeof(*ids.at) + 1];

    if (!ids.count)
        printf("# %s = none: no report is required\n", key);
    for (size_t i = 0; i < ids.count; i++)
        printf("%s = %s\n", key, cody_hex(ids.at[i].bytes, sizeof(*ids.at), hex));
}

static void print_setting(const struct cody_config *config, const struct setting *setting)
{
    char text[CODY_ADDRESS_TEXT_SIZE];

    if (setting->kind == NUMBER)
        printf("%s = %u\n", setting->key, *number_in(config, setting));
    else if (setting->kind == IDS)
        print_ids(setting->key, cody_ids_of(ids_in(config, setting)));
    else if (setting->kind == LISTEN)
        printf("listen = %s\n", cody_address_format(&config->listen, text));
    else if (setting->kind == MONITOR)
        printf("monitor = %s\n",
               config->monitor.host[0] ? cody_address_format(&config->monitor, text) : "off");
    else if (setting->kind == FAMILY)
        printf("family = %s\n", config->family[0] ? config->family : "any");
    else if (setting->kind == KEYS)
        printf(config->keys ? "keys = %s\n" : "# keys = %s\n",
               config->keys ? config->keys : "node.pem in $CODY_HOME");
    else if (cody_is_postgres(config->database))
        puts("# database = a PostgreSQL URI, not shown since it may hold a password");
    else
        printf("database = %s\n", config->database);
}

void cody_config_print(const struct cody_config *config)
{
    for (size_t i = 0; i < CODY_COUNT(settings); i++) {
        if (!i || strcmp(settings[i].section, settings[i - 1].section) != 0)
            printf("%s[%s]\n", i ? "\n" : "", settings[i].section);
        print_setting(config, &settings[i]);
    }
    for (size_t i = 0; i < config->manufacturer_count; i++)
        printf("\n[" MANUFACTURER " %s]\nca = %s\ntenant = %s\n", config->manufacturers[i].name,
               config->manufacturers[i].ca, config->manufacturers[i].tenant);
}
