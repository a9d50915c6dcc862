#include "workload/json/document.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define SPACE " \t\n"
#define MAX_QUOTED 24

/* cJSON keeps no places, so each node's offset in the text goes into a field that is not needed. */
#define OFFSET(node) ((node)->valueint)

static void fail_at(struct cody_json *json, const char *at)
{
    size_t line = 1, column = 1;

    for (const char *each = (const char *)json->text.data; each < at; each++) {
        line += *each == '\n';
        column = *each == '\n' ? 1 : column + ((*each & 0xc0) != 0x80);
    }
    cody_error_prefix(json->error, "%s:%zu:%zu", json->path, line, column);
    json->failed = true;
}

static bool fail_syntax(struct cody_json *json, const char *at, const char *problem)
{
    cody_error_set(json->error, "%s", problem);
    fail_at(json, at);
    return false;
}

/* From an opening quote to the closing one, or to the end of the line if there is none. */
static char *string_end(char *at)
{
    for (at++; *at && *at != '"' && *at != '\n'; at++)
        at += *at == '\\' && at[1];
    return at;
}

static bool check_string(struct cody_json *json, const char *at, const char *end)
{
    if (*end != '"')
        return fail_syntax(json, at, "this text has no closing quote");
    while ((at = memchr(at, '\\', (size_t)(end - at)))) {
        if (!strchr("\"\\/bfnrtu", at[1]) || !strncmp(at, "\\u0000", 6))
            return fail_syntax(json, at, "this escape is not allowed; in a path, write / for \\");
        at += 2;
    }
    return true;
}

/*
 * Puts spaces for comments and trailing commas, so that all else keeps its place. It also finds the
 * faults that cJSON would let pass or would not explain.
 */
static bool blank_extras(struct cody_json *json)
{
    char *comma = NULL, *end, last = '[';
    int depth = 0;

    for (char *at = (char *)json->text.data; *(at += strspn(at, SPACE)); at++) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            if (!(end = at[1] == '/' ? strchrnul(at, '\n') : strstr(at + 2, "*/")))
                return fail_syntax(json, at, "this comment does not end");
            for (end += *end == '*' ? 2 : 0; at < end; at++)
                *at = *at == '\n' ? '\n' : ' ';
            at--;
            continue;
        }
        if ((unsigned char)*at < ' ')
            return fail_syntax(json, at, "this is a control character");
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (depth > CJSON_NESTING_LIMIT) {
            cody_error_set(json->error, "this is nested deeper than the limit of %d",
                           CJSON_NESTING_LIMIT);
            fail_at(json, at);
            return false;
        }
        if (comma && (*at == ']' || *at == '}'))
            *comma = ' ';
        comma = *at == ',' && !strchr("[{,", last) ? at : NULL;
        last = *at;
        if (*at == '"') {
            if (!check_string(json, at, end = string_end(at)))
                return false;
            at = end;
        }
    }
    return true;
}

static bool fail_parsing(struct cody_json *json, const char *at)
{
    const char *start = (const char *)json->text.data, *before = at;

    /* Where a key is due, cJSON points one character past what it found instead. */
    if (at > start && !strchr(SPACE "[]{}:,\"", at[-1]) &&
        (at - 1 == start || strchr(SPACE "{,", at[-2])))
        at = --before;
    while (before > start && strchr(SPACE, before[-1]))
        before--;
    if (!*at)
        return fail_syntax(json, before, "the file ends early; a } or a ] is missing");
    int length = (int)strcspn(at, "\n");
    bool follows_value = before > start && !strchr("[{:,", before[-1]);

    cody_error_set(json->error, "this is not JSON: %.*s (%s)",
                   length < MAX_QUOTED ? length : MAX_QUOTED, at,
                   follows_value ? "is a comma, a colon or a bracket missing before it?"
                                 : "names and expressions need double quotes");
    fail_at(json, at);
    return false;
}

static int compare_keys(const void *left, const void *right)
{
    const cJSON *one = *(const cJSON *const *)left, *other = *(const cJSON *const *)right;
    int order = strcmp(one->string, other->string);

    return order ? order : OFFSET(one) - OFFSET(other);
}

static void check_unique(struct cody_json *json, const cJSON *object)
{
    const cJSON **members = cody_alloc((size_t)cJSON_GetArraySize(object), sizeof(cJSON *));
    size_t count = 0;

    for (const cJSON *member = object->child; member; member = member->next)
        members[count++] = member;
    qsort(members, count, sizeof(cJSON *), compare_keys);
    for (size_t i = 1; i < count; i++)
        if (!strcmp(members[i - 1]->string, members[i]->string))
            cody_json_fail(json, members[i], "this key is given twice");
    free(members);
}

/* Walks the text in step with the tree that was parsed from it, and returns the place reached. */
static char *locate(struct cody_json *json, cJSON *node, char *at)
{
    static const char between[] = SPACE ":,]}";

    at += strspn(at, between);
    if (node->string) {
        at = string_end(at) + 1;
        at += strspn(at, between);
    }
    OFFSET(node) = (int)(at - (char *)json->text.data);
    if (cJSON_IsString(node))
        return string_end(at) + 1;
    if (!cJSON_IsArray(node) && !cJSON_IsObject(node))
        return at + strcspn(at, between);
    at++;
    for (cJSON *child = node->child; child; child = child->next)
        at = locate(json, child, at);
    if (cJSON_IsObject(node))
        check_unique(json, node);
    return at;
}

bool cody_json_open(struct cody_json *json, const char *path, const uint8_t *data, size_t size,
                    struct cody_error *error)
{
    const char *end = NULL;

    *json = (struct cody_json){.path = path, .error = error};
    if (size > CODY_JSON_MAX_SIZE)
        return cody_fail(error, "%s is larger than the limit of 8 MiB for JSON", path);
    if (!cody_text_decode(data, size, &json->text, error))
        return cody_fail_within(error, "%s", path);
    if (!blank_extras(json))
        return false;
    if (!(json->root = cJSON_ParseWithOpts((const char *)json->text.data, &end, true)))
        return fail_parsing(json, end);
    locate(json, json->root, (char *)json->text.data);
    return !json->failed;
}

void cody_json_close(struct cody_json *json)
{
    cJSON_Delete(json->root);
    cody_buffer_free(&json->text);
}

/* Adds the way from `from` down to `node`, if there is one. */
static bool trace(const cJSON *from, const cJSON *node, struct cody_buffer *path)
{
    size_t before = path->size, index = 0;

    for (const cJSON *child = from->child; child && from != node; child = child->next, index++) {
        if (child != node && !child->child)
            continue;
        if (child->string)
            cody_buffer_printf(path, "%s%.64s", before ? "." : "", child->string);
        else
            cody_buffer_printf(path, "[%zu]", index);
        if (trace(child, node, path))
            return true;
        path->size = before;
    }
    return from == node;
}

void cody_json_fail(struct cody_json *json, const cJSON *node, const char *format, ...)
{
    struct cody_buffer path = {0};
    va_list args;

    if (json->failed)
        return;
    va_start(args, format);
    cody_error_vset(json->error, format, args);
    va_end(args);
    node = node ? node : json->root;
    if (trace(json->root, node, &path) && path.size)
        cody_error_prefix(json->error, "%.256s", (const char *)path.data);
    cody_buffer_free(&path);
    fail_at(json, cody_json_spelling(json, node));
}

static bool is_listed(const char *key, const char *keys)
{
    for (size_t length; *keys; keys += length + strspn(keys + length, ", ")) {
        length = strcspn(keys, ",");
        if (!strncmp(key, keys, length) && !key[length])
            return true;
    }
    return false;
}

void cody_json_keys(struct cody_json *json, const cJSON *node, const char *keys)
{
    for (node = cody_json_children(json, node, cJSON_Object, SIZE_MAX); node; node = node->next)
        if (!is_listed(node->string, keys))
            cody_json_fail(json, node, "unknown key; the keys here are %s", keys);
}

const cJSON *cody_json_optional(const struct cody_json *json, const cJSON *node, const char *key)
{
    if (json->failed || !cJSON_IsObject(node))
        return NULL;
    node = cJSON_GetObjectItemCaseSensitive(node, key);
    return cJSON_IsNull(node) ? NULL : node;
}

const cJSON *cody_json_required(struct cody_json *json, const cJSON *node, const char *key)
{
    const cJSON *member = cody_json_optional(json, node, key);

    if (node && !member)
        cody_json_fail(json, node, "\"%s\" is missing", key);
    return member;
}

const cJSON *cody_json_children(struct cody_json *json, const cJSON *node, int type, size_t most)
{
    if (!node)
        return NULL;
    if (node->type != type)
        cody_json_fail(json, node, "expected %s",
                       type == cJSON_Array ? "a list in [ ]" : "an object in { }");
    else if ((size_t)cJSON_GetArraySize(node) > most)
        cody_json_fail(json, node, "this has %d entries, over the limit of %zu",
                       cJSON_GetArraySize(node), most);
    return json->failed ? NULL : node->child;
}

const char *cody_json_text(struct cody_json *json, const cJSON *node, size_t most)
{
    if (!node)
        return NULL;
    if (!cJSON_IsString(node) || !*node->valuestring)
        cody_json_fail(json, node, "expected a name in double quotes");
    else if (strnlen(node->valuestring, most + 1) > most)
        cody_json_fail(json, node, "this is longer than the limit of %zu bytes", most);
    return json->failed ? NULL : node->valuestring;
}

const char *cody_json_spelling(const struct cody_json *json, const cJSON *node)
{
    return (const char *)json->text.data + OFFSET(node);
}
