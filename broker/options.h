/* The values of `cody broker`'s options, as people type them. */
#ifndef CODY_BROKER_OPTIONS_H
#define CODY_BROKER_OPTIONS_H

#include "broker/command.h"

/* 90s, 15m, 12h, 7d, 2w or their units in full, such as "7 days". "forever" is 0. */
bool cody_duration_parse(const char *text, uint64_t *ms, struct cody_error *error);
/* NAME or NAME:VERSION. It keeps `text`, and cuts it at the colon. */
bool cody_broker_take_version(struct cody_broker_line *line, char *text, struct cody_error *error);
/* An option by its letter in main.c. It keeps `value`, and may cut it. */
bool cody_broker_take_option(struct cody_broker_line *line, int letter, char *value,
                             struct cody_error *error);

#endif
