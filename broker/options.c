#include "broker/options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "client/seal/key_file.h"
#include "proto/net/evidence.h"

#define MAX_LEASE_SECONDS (100ull * 366 * 86400)

static unsigned seconds_in(const char *unit)
{
    static const struct {
        const char *name;
        unsigned seconds;
    } units[] = {{"seconds", 1},  {"secs", 1},   {"minutes", 60}, {"mins", 60},
                 {"hours", 3600}, {"hrs", 3600}, {"days", 86400}, {"weeks", 604800}};

    /* A capital M is as often a month. */
    for (size_t i = 0; *unit && strcmp(unit, "M") != 0 && i < CODY_COUNT(units); i++)
        if (!strncasecmp(unit, units[i].name, strlen(unit)))
            return units[i].seconds;
    return 0;
}

bool cody_duration_parse(const char *text, uint64_t *ms, struct cody_error *error)
{
    size_t digits = strspn(text, "0123456789");
    uint64_t count = digits ? strtoull(text, NULL, 10) : 0;
    unsigned seconds = seconds_in(text + digits + strspn(text + digits, " "));

    *ms = 0;
    if (!strcasecmp(text, "forever"))
        return true;
    if (!count || !seconds || count > MAX_LEASE_SECONDS / seconds)
        return cody_fail(
            error,
            "--lease is a whole number and a unit, as in 90s, 15m, 12h or 7d, of up to "
            "100 years, or forever; not \"%.80s\"",
            text);
    *ms = 1000 * count * seconds;
    return true;
}

static bool take_name(struct cody_broker_line *line, const char *name, struct cody_error *error)
{
    line->name = name;
    return cody_is_bundle_name(name) ||
           cody_fail(error,
                     "\"%.80s\" cannot name a model: use up to %u ASCII letters, digits and ._-, "
                     "starting with a letter or digit",
                     name, CODY_MAX_BUNDLE_NAME);
}

static bool take_number(const char *what, const char *text, unsigned *number,
                        struct cody_error *error)
{
    return cody_number_parse(text, 1, INT_MAX, number, error) ||
           cody_fail_within(error, "%s", what);
}

bool cody_broker_take_version(struct cody_broker_line *line, char *text, struct cody_error *error)
{
    char *colon = strchr(text, ':');

    if (colon)
        *colon = 0;
    return take_name(line, text, error) &&
           (!colon || take_number("the version", colon + 1, &line->version, error));
}

static bool take_id(const char *text, struct cody_buffer *ids, struct cody_error *error)
{
    struct cody_id id;

    if (!cody_id_read(text, &id, error))
        return false;
    if (cody_ids_find(cody_ids_of(ids), &id) == cody_ids_of(ids).count)
        cody_buffer_add(ids, &id, sizeof(id));
    return true;
}

static bool take_broker(struct cody_broker_line *line, const char *text, struct cody_error *error)
{
    struct cody_address address;

    if (line->broker_count == CODY_MAX_BROKERS)
        return cody_fail(error, "--broker can be given %u times", CODY_MAX_BROKERS);
    if (!cody_address_parse(text, &address, error))
        return false;
    if (!address.port || !strcmp(address.host, "0.0.0.0") || !strcmp(address.host, "::"))
        return cody_fail(error, "--broker is where devices reach the broker, which %s is not",
                         text);
    cody_address_format(&address, line->brokers[line->broker_count++]);
    return true;
}

/* Either limit takes the place of the default. */
static bool take_limit(struct cody_broker_line *line, int letter, const char *text,
                       struct cody_error *error)
{
    unsigned runs = 0;

    if (!line->has_lease)
        line->lease = (struct cody_lease){0};
    line->has_lease = true;
    if (letter == 'L')
        return cody_duration_parse(text, &line->lease.length_ms, error);
    bool parsed = take_number("--runs", text, &runs, error);

    line->lease.runs = runs;
    return parsed;
}

bool cody_broker_take_option(struct cody_broker_line *line, int letter, char *value,
                             struct cody_error *error)
{
    switch (letter) {
    case 'l':
        return cody_address_parse(value, &line->listen, error);
    case 'n':
        return take_name(line, value, error);
    case 'v':
        return take_number("--version", value, &line->version, error);
    case 'b':
        return take_broker(line, value, error);
    case 'r':
    case 'L':
        return take_limit(line, letter, value, error);
    case 'a':
    case 'd':
        return take_id(value, &line->anchors, error);
    case 'm':
        return take_id(value, &line->measurements, error);
    case 'D':
        return take_id(value, &line->data_owners, error) &&
               (cody_ids_of(&line->data_owners).count <= CODY_MAX_DATA_OWNERS ||
                cody_fail(error, "--data-owner can be given %u times", CODY_MAX_DATA_OWNERS));
    case 'G':
        if (line->rule_count == CODY_COUNT(line->rules))
            return cody_fail(error, "--give can be given %zu times", CODY_COUNT(line->rules));
        return (line->rules[line->rule_count++] = value);
    case 's':
        return cody_compile_option(&line->compile, CODY_COMPILE_SHAPE, value, error);
    case 'O':
        return cody_compile_option(&line->compile, CODY_COMPILE_OUTPUT, value, error);
    case 'f':
        return cody_compile_option(&line->compile, CODY_COMPILE_FIX, value, error);
    case 'p':
        return cody_compile_option(&line->compile, CODY_COMPILE_PRECISION, value, error);
    case 'T':
        return cody_compile_option(&line->compile, CODY_COMPILE_TARGET, value, error);
    case 'X':
        return cody_compile_option(&line->compile, CODY_COMPILE_CONTEXT, value, error);
    case 'c':
        return (line->config_path = value);
    case 'C':
        return (line->cloud_root = value);
    case 'o':
        return (line->output = value);
    case 'w':
        return (line->weights = value);
    case 'S':
        return (line->simulated = true);
    case 'u':
        return (line->undo = true);
    default:
        return (line->json = true);
    }
}
