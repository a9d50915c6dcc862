/* Follows GLSL or OpenCL C line by line, as far as it takes to put included files into it. */
#ifndef CODY_WORKLOAD_FILES_LINES_H
#define CODY_WORKLOAD_FILES_LINES_H

#include <stdbool.h>

#include "base/memory.h"

/* At a file's start when zeroed. */
struct cody_lines {
    bool in_comment;
    char last; /* the latest character of code */
};

/* Moves over the line's comments, and returns its first code, or where code ends. */
const char *cody_lines_scan(struct cody_lines *lines, const char *line);
/* What follows the # of that code, or "". */
const char *cody_lines_directive(const char *code);
bool cody_lines_is_word(const char *at, const char *word);
/* A compiler skips the #line in a branch that it does not take, so it needs one after this line. */
bool cody_lines_ends_branch(const struct cody_lines *lines, const char *directive);
/* Says that the next line is that line of the file. */
void cody_lines_mark(struct cody_buffer *source, bool is_glsl, const char *name, size_t line);

#endif
