/* A server's log: one JSON object a line, on standard error. */
#ifndef CODY_CLOUD_NODE_LOG_H
#define CODY_CLOUD_NODE_LOG_H

#include <stdbool.h>

/* A field without `text` is a number. */
struct cody_log_field {
    const char *name;
    const char *text;
    double number;
};

/* Nothing is written until this is called. */
void cody_log_enable(void);
/* `fields` ends with a NULL name. Empty texts are left out. */
void cody_log_write(const char *level, const char *event, const struct cody_log_field *fields);

#define LOG_TEXT(name, text) {(name), (text), 0}
#define LOG_NUMBER(name, number) {(name), NULL, (double)(number)}
#define cody_log(level, event, ...)                                                                \
    cody_log_write(level, event, (const struct cody_log_field[]){__VA_ARGS__, {0}})

#endif
