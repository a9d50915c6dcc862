#include "cloud/guest/runner/glsl.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define MAX_NAME 128

/*
 * Mesa puts a V3D's workgroups' shared variables back to back, and compiles vector accesses as if
 * each workgroup's began at a multiple of 16 bytes. So a kernel gets one more variable, which comes
 * last and rounds their size up. The atomic never runs, and keeps that variable from being removed.
 */
#define UNALIGNED_RENDERER "V3D"
#define INNER_MAIN "cody_main"
#define PADDING                                                                                    \
    "\n\nshared highp uvec4 cody_padding;\n"                                                       \
    "void main() { " INNER_MAIN                                                                    \
    "(); if (gl_NumWorkGroups[0] == 0u) atomicAdd(cody_padding[0], 1u); }\n"

static int line_length(const char *line)
{
    return (int)strcspn(line, "\n");
}

/*
 * The file and the line that a line of the source came from, by the marks before it. GLSL's own
 * #line takes no name, and is skipped within an #if.
 */
static const char *find_origin(const char *source, unsigned long *line)
{
    const char *file = NULL;
    unsigned long wanted = *line;

    for (unsigned long at = 1; at < wanted && *source; at++) {
        char *rest;

        if (!strncmp(source, CODY_GLSL_ORIGIN, strlen(CODY_GLSL_ORIGIN))) {
            *line = strtoul(source + strlen(CODY_GLSL_ORIGIN), &rest, 10) + wanted - at - 1;
            file = rest + (*rest == ' ');
        }
        source += line_length(source);
        source += *source == '\n';
    }
    return file;
}

/*
 * Mesa writes "0:LINE(COLUMN): error: ...", with columns as they are after preprocessing. NVIDIA
 * writes "0(LINE) : error C1503: ...".
 */
static void describe_log(const struct cody_kernel *kernel, const char *log,
                         struct cody_error *error)
{
    const char *first = strstr(log, "error: ");
    char *rest;

    first = first ? first : strstr(log, ": error ");
    while (first && first > log && first[-1] != '\n')
        first--;
    first = first ? first : log;
    strtoul(first, &rest, 10);
    unsigned long line =
        rest > first && (*rest == ':' || *rest == '(') ? strtoul(rest + 1, &rest, 10) : 0;
    const char *message = line ? strstr(rest, ": ") : NULL;
    const char *file = message ? find_origin(kernel->source, &line) : NULL;

    if (file)
        cody_error_set(error, "%.*s:%lu%.*s", line_length(file), file, line, line_length(message),
                       message);
    else
        cody_error_set(error, "%.*s", line_length(first), first);
    cody_error_prefix(error, "kernel %s does not compile", kernel->name);
}

/* Of the comment, the word or else the one character at `text`. */
static size_t token_length(const char *text)
{
    const char *end = text;

    if (!strncmp(text, "//", 2))
        return strcspn(text, "\r\n");
    if (!strncmp(text, "/*", 2))
        return (end = strstr(text + 2, "*/")) ? (size_t)(end + 2 - text) : strlen(text);
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > text ? (size_t)(end - text) : 1;
}

static bool is_word(const char *token, size_t length, const char *word)
{
    return length == strlen(word) && !strncmp(token, word, length);
}

static bool has_shared_variables(const char *source)
{
    struct cody_buffer joined = {0};
    bool found = false;

    /* A backslash continues a line, even within a word. */
    for (; *source; source++) {
        if (!strncmp(source, "\\\r\n", 3))
            source += 2;
        else if (!strncmp(source, "\\\n", 2) || !strncmp(source, "\\\r", 2))
            source++;
        else
            cody_buffer_add(&joined, source, 1);
    }
    for (size_t at = 0, length; at < joined.size && !found; at += length) {
        length = token_length((char *)joined.data + at);
        found = is_word((char *)joined.data + at, length, "shared");
    }
    cody_buffer_free(&joined);
    return found;
}

/* The source with PADDING, and its lines where they were; or nothing if it needs none. */
static struct cody_buffer pad_shared_variables(const char *source)
{
    struct cody_buffer padded = {0};

    if (!strstr((const char *)glGetString(GL_RENDERER), UNALIGNED_RENDERER) ||
        !has_shared_variables(source))
        return padded;
    for (size_t length; *source; source += length) {
        length = token_length(source);
        if (is_word(source, length, "main"))
            cody_buffer_printf(&padded, INNER_MAIN);
        else
            cody_buffer_add(&padded, source, length);
    }
    cody_buffer_printf(&padded, PADDING);
    return padded;
}

GLuint cody_glsl_link(const struct cody_kernel *kernel, struct cody_error *error)
{
    GLint linked = GL_FALSE, size = 0;

    if (kernel->language != CODY_LANGUAGE_GLSL) {
        cody_error_set(error, "kernel %s is not GLSL, the only language that this runner compiles",
                       kernel->name);
        return 0;
    }
    struct cody_buffer padded = pad_shared_variables(kernel->source);
    const char *source = padded.size ? (const char *)padded.data : kernel->source;
    GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &source);

    cody_buffer_free(&padded);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (linked)
        return program;
    glGetProgramiv(program, GL_INFO_LOG_LENGTH, &size);
    char *log = cody_alloc((size_t)size + 1, 1);

    glGetProgramInfoLog(program, size, NULL, log);
    describe_log(kernel, log, error);
    free(log);
    return 0;
}

/* Finds a resource whose binding or location is `given` or more. Those without one have -1. */
static bool find_beyond(GLuint program, GLenum interface, GLenum property, uint32_t given,
                        char name[MAX_NAME], GLint *place)
{
    GLint count = 0;

    glGetProgramInterfaceiv(program, interface, GL_ACTIVE_RESOURCES, &count);
    for (GLuint i = 0; i < (GLuint)count; i++) {
        glGetProgramResourceiv(program, interface, i, 1, &property, 1, NULL, place);
        if (*place >= (GLint)given) {
            glGetProgramResourceName(program, interface, i, MAX_NAME, NULL, name);
            return true;
        }
    }
    return false;
}

static bool check_interface(GLuint program, const struct cody_dispatch *dispatch,
                            struct cody_error *error)
{
    char name[MAX_NAME];
    GLint place, local[3];

    if (find_beyond(program, GL_SHADER_STORAGE_BLOCK, GL_BUFFER_BINDING, dispatch->slice_count,
                    name, &place))
        return cody_fail(error, "no buffer is given for the block %s at binding %d", name, place);
    if (find_beyond(program, GL_UNIFORM, GL_LOCATION, dispatch->argument_count, name, &place))
        return cody_fail(error, "no value is given for the uniform %s at location %d", name, place);
    if (find_beyond(program, GL_UNIFORM_BLOCK, GL_BUFFER_BINDING, 0, name, &place))
        return cody_fail(error, "%s is a uniform block; make it a readonly buffer", name);
    glGetProgramiv(program, GL_COMPUTE_WORK_GROUP_SIZE, local);
    if (dispatch->local[0] && memcmp(local, dispatch->local, sizeof(local)) != 0)
        return cody_fail(error, "its local size is %ux%ux%u, but the kernel declares %dx%dx%d",
                         dispatch->local[0], dispatch->local[1], dispatch->local[2], local[0],
                         local[1], local[2]);
    return true;
}

static void set_uniform(GLint location, const struct cody_argument *argument)
{
    static const PFNGLUNIFORM1FVPROC floats[] = {glUniform1fv, glUniform2fv, glUniform3fv,
                                                 glUniform4fv};
    static const PFNGLUNIFORM1IVPROC ints[] = {glUniform1iv, glUniform2iv, glUniform3iv,
                                               glUniform4iv};
    static const PFNGLUNIFORM1UIVPROC uints[] = {glUniform1uiv, glUniform2uiv, glUniform3uiv,
                                                 glUniform4uiv};
    union {
        GLfloat floats[4];
        GLint ints[4];
        GLuint uints[4];
    } value;
    size_t last = argument->size / sizeof(GLint) - 1;

    memcpy(&value, argument->bytes, argument->size);
    if (argument->type == CODY_TYPE_FLOAT32)
        floats[last](location, 1, value.floats);
    else if (argument->type == CODY_TYPE_INT32)
        ints[last](location, 1, value.ints);
    else
        uints[last](location, 1, value.uints);
}

bool cody_glsl_use(GLuint program, const struct cody_dispatch *dispatch, struct cody_error *error)
{
    struct cody_reader reader = cody_reader_of(dispatch->arguments, dispatch->arguments_size);
    struct cody_argument argument;

    if (!check_interface(program, dispatch, error))
        return false;
    glUseProgram(program);
    for (uint32_t i = 0; i < dispatch->argument_count; i++) {
        cody_argument_decode(&reader, &argument);
        set_uniform((GLint)i, &argument);
        if (glGetError() != GL_NO_ERROR)
            return cody_fail(error, "the kernel has no uniform of %zu %s at location %u",
                             argument.size / sizeof(GLint), cody_type_name(argument.type), i);
    }
    return true;
}
