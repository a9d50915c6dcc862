/* Reads a file of [sections] and key = value lines, however an editor saved it. */
#ifndef CODY_CLOUD_FLEET_INI_H
#define CODY_CLOUD_FLEET_INI_H

#include "base/error.h"

/* `key` and `value` are NULL for the line that opens a section. Quotes round a value are gone. */
typedef bool cody_ini_visit(void *user, unsigned line, const char *section, const char *key,
                            const char *value, struct cody_error *error);

/* Stops at the first fault, and puts "PATH:LINE: " before its error. */
bool cody_ini_read(const char *path, cody_ini_visit *visit, void *user, struct cody_error *error);

#endif
