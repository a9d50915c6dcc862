#include "workload/lower/library.h"

#include <ctype.h>
#include <string.h>

#include "workload/kernels/math/glsl.h"

static const struct cody_glsl_function common[] = {MATH_GLSL_TABLE{0}};

static bool continues_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool lower_mentions(const char *code, const char *name)
{
    for (const char *at = code; (at = strstr(at, name)); at++)
        if ((at == code || !continues_name(at[-1])) && !continues_name(at[strlen(name)]))
            return true;
    return false;
}

struct library {
    struct ir_graph *arena;
    const struct cody_target *target;
    struct ir_list names, sources;
};

static bool has(const struct library *library, const char *name)
{
    for (size_t i = 0; i < library->names.count; i++)
        if (!strcmp(library->names.items[i], name))
            return true;
    return false;
}

static void include(struct library *library, const char *code)
{
    const struct cody_glsl_function *lists[] = {library->target->math, common};

    for (size_t i = 0; i < CODY_COUNT(lists); i++) {
        for (const struct cody_glsl_function *function = lists[i]; function->name; function++) {
            if (!lower_mentions(code, function->name) || has(library, function->name))
                continue;
            ir_list_add(library->arena, &library->names, (void *)function->name);
            include(library, function->source);
            ir_list_add(library->arena, &library->sources, (void *)function->source);
        }
    }
}

const char *lower_library(struct ir_graph *arena, const struct cody_target *target,
                          const char *code)
{
    struct library library = {.arena = arena, .target = target};

    include(&library, code);
    return ir_list_join(arena, &library.sources, "");
}
