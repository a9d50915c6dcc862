/* A JSON plan's numbers, types and variables. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "workload/json/reader.h"
#include "workload/tensor.h"

#define EXACT_DOUBLES 0x1p53

static bool is_spelt_whole(const char *spelling)
{
    char after = spelling[strspn(spelling, "-0123456789")];

    return after != '.' && after != 'e' && after != 'E';
}

static bool is_exactly_whole(double value)
{
    return fabs(value) < EXACT_DOUBLES && value == floor(value);
}

static int64_t whole_of(struct cody_plan_reader *reader, const cJSON *node)
{
    const char *spelling = cody_json_spelling(&reader->json, node);
    struct cody_error error = {"expected a whole number, or an expression in double quotes"};
    int64_t value;

    if (cJSON_IsString(node) &&
        cody_expression_evaluate(node->valuestring, &reader->scope, &value, &error))
        return value;
    if (cJSON_IsNumber(node) && is_spelt_whole(spelling)) {
        errno = 0;
        value = strtoll(spelling, NULL, 10);
        if (!errno)
            return value;
        cody_error_set(&error, "this does not fit in 64 bits");
    } else if (cJSON_IsNumber(node) && is_exactly_whole(node->valuedouble)) {
        return (int64_t)node->valuedouble;
    }
    cody_json_fail(&reader->json, node, "%s", error.text);
    return 0;
}

int64_t cody_read_whole(struct cody_plan_reader *reader, const cJSON *node, int64_t least,
                        int64_t most)
{
    int64_t value = node && !reader->json.failed ? whole_of(reader, node) : least;

    if (value < least || value > most)
        cody_json_fail(&reader->json, node,
                       "this is %" PRId64 ", and has to be from %" PRId64 " to %" PRId64, value,
                       least, most);
    return reader->json.failed ? least : value;
}

unsigned cody_read_sizes(struct cody_plan_reader *reader, const cJSON *node, uint32_t most,
                         uint32_t *sizes, unsigned room)
{
    unsigned count = 0;

    if (node && !cJSON_IsArray(node)) {
        sizes[count++] = (uint32_t)cody_read_whole(reader, node, 1, most);
        return count;
    }
    for (node = cody_json_children(&reader->json, node, cJSON_Array, room); node; node = node->next)
        sizes[count++] = (uint32_t)cody_read_whole(reader, node, 1, most);
    return count;
}

/* A text is a define of any value, a number, or an expression. */
static double real_of(struct cody_plan_reader *reader, const cJSON *node)
{
    if (cJSON_IsNumber(node))
        return node->valuedouble;
    if (!cJSON_IsString(node) || !*node->valuestring) {
        cody_json_fail(&reader->json, node, "expected a number");
        return 0;
    }
    char *text = node->valuestring, *end;
    const struct cody_variable *variable = cody_scope_find(&reader->scope, text, strlen(text));
    double value = strtod(text, &end);

    if (variable && variable->real)
        return strtod(variable->real, NULL);
    if (!variable && !*end)
        return value;
    /* The reader of "1/N" would expect a fraction. */
    if (strchr(text, '/'))
        cody_json_fail(&reader->json, node,
                       "expressions are of whole numbers, so / would round; "
                       "write the value, or divide in the kernel");
    return (double)whole_of(reader, node);
}

static void read_element(struct cody_plan_reader *reader, const cJSON *node, unsigned type,
                         uint8_t *to)
{
    const char *spelling = cody_json_spelling(&reader->json, node);
    double lowest, highest;
    uint64_t bits;

    if (cody_type_is_float(type)) {
        double value = real_of(reader, node);

        cody_element_set(type, to, 0, value);
        if (isinf(cody_element_get(type, to, 0)) && (!isinf(value) || cJSON_IsNumber(node)))
            cody_json_fail(&reader->json, node, "%s cannot hold this", cody_type_name(type));
        return;
    }
    cody_type_range(type, &lowest, &highest);
    errno = 0;
    if (cJSON_IsBool(node))
        bits = (uint64_t)cJSON_IsTrue(node);
    else if (type != CODY_TYPE_UINT64 || !cJSON_IsNumber(node) || !is_spelt_whole(spelling) ||
             *spelling == '-' || (bits = strtoull(spelling, NULL, 10), errno))
        bits = (uint64_t)cody_read_whole(reader, node, (int64_t)lowest,
                                         highest > EXACT_DOUBLES ? INT64_MAX : (int64_t)highest);
    memcpy(to, &bits, cody_type_size(type));
}

/* Returns the count of elements so far, which may pass `count`. */
static size_t read_list(struct cody_plan_reader *reader, const cJSON *list, unsigned type,
                        uint8_t *to, size_t count, size_t seen)
{
    for (const cJSON *node = list->child; node && !reader->json.failed; node = node->next) {
        if (cJSON_IsArray(node))
            seen = read_list(reader, node, type, to, count, seen);
        else if (seen++ < count)
            read_element(reader, node, type, to + (seen - 1) * cody_type_size(type));
    }
    return seen;
}

void cody_read_elements(struct cody_plan_reader *reader, const cJSON *node, unsigned type,
                        uint8_t *to, size_t count)
{
    size_t size = cody_type_size(type);

    if (!cJSON_IsArray(node)) {
        read_element(reader, node, type, to);
        for (size_t i = 1; i < count; i++)
            memcpy(to + i * size, to, size);
        return;
    }
    size_t seen = read_list(reader, node, type, to, count, 0);

    if (seen != count)
        cody_json_fail(&reader->json, node, "expected %zu values, not %zu", count, seen);
}

unsigned cody_type_named(const char *name, unsigned *lanes)
{
    static const struct {
        const char *name;
        unsigned type;
    } stems[] = {
        {"char", CODY_TYPE_INT8},     {"uchar", CODY_TYPE_UINT8},    {"short", CODY_TYPE_INT16},
        {"ushort", CODY_TYPE_UINT16}, {"int", CODY_TYPE_INT32},      {"uint", CODY_TYPE_UINT32},
        {"long", CODY_TYPE_INT64},    {"ulong", CODY_TYPE_UINT64},   {"half", CODY_TYPE_FLOAT16},
        {"float", CODY_TYPE_FLOAT32}, {"double", CODY_TYPE_FLOAT64}, {"vec", CODY_TYPE_FLOAT32},
        {"ivec", CODY_TYPE_INT32},    {"uvec", CODY_TYPE_UINT32},
    };
    size_t length = strcspn(name, "0123456789");
    char *end;
    unsigned long count = name[length] ? strtoul(name + length, &end, 10) : 1;

    *lanes = (unsigned)count;
    for (size_t i = 0; i < CODY_COUNT(stems); i++)
        if (!strncasecmp(name, stems[i].name, length) && !stems[i].name[length] &&
            (name[length] ? !*end && ((count >= 2 && count <= 4) || count == 8 || count == 16)
                          : !strstr(stems[i].name, "vec")))
            return stems[i].type;
    *lanes = 1;
    for (unsigned type = 1; type <= CODY_TYPE_UINT64; type++)
        if (cody_type_size(type) && !strcasecmp(name, cody_type_name(type)))
            return type;
    return 0;
}

struct cody_variable *cody_read_variable(struct cody_plan_reader *reader, const cJSON *node,
                                         const char *name)
{
    struct cody_scope *scope = &reader->scope;

    if (!name)
        return NULL;
    if (!*name || name[cody_identifier_length(name)] || strlen(name) > CODY_MAX_EXPRESSION)
        cody_json_fail(&reader->json, node, "expected a name of letters, digits and _");
    if (scope->count == CODY_MAX_VARIABLES)
        cody_json_fail(&reader->json, node, "over the limit of %u defines and loop variables",
                       CODY_MAX_VARIABLES);
    if (reader->json.failed)
        return NULL;
    scope->variables[scope->count] = (struct cody_variable){.name = name};
    return &scope->variables[scope->count++];
}

void cody_read_defines(struct cody_plan_reader *reader, const cJSON *defines)
{
    const cJSON *node = cody_json_children(&reader->json, defines, cJSON_Object, SIZE_MAX);

    for (; node && !reader->json.failed; node = node->next) {
        const char *spelling = cody_json_spelling(&reader->json, node);
        bool is_real = cJSON_IsNumber(node) && !is_spelt_whole(spelling);
        bool is_fraction = is_real && !is_exactly_whole(node->valuedouble);
        int64_t value = is_fraction || cJSON_IsBool(node)
                            ? cJSON_IsTrue(node)
                            : cody_read_whole(reader, node, INT64_MIN, INT64_MAX);
        struct cody_variable *variable = cody_read_variable(reader, node, node->string);

        if (variable)
            *variable =
                (struct cody_variable){node->string, value, is_real ? spelling : NULL, is_fraction};
    }
}

bool cody_read_grow(struct cody_plan_reader *reader, const cJSON *node, uint64_t bytes)
{
    if (bytes > CODY_PLAN_MAX_SIZE || (reader->bytes += bytes) > CODY_PLAN_MAX_SIZE)
        cody_json_fail(&reader->json, node, "with this, the plan is over the limit of 32 MiB");
    return !reader->json.failed;
}
