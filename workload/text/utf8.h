/* Finds the characters of UTF-8, in texts that may be cut short or not be UTF-8 at all. */
#ifndef CODY_WORKLOAD_TEXT_UTF8_H
#define CODY_WORKLOAD_TEXT_UTF8_H

#include "base/error.h"
#include "base/memory.h"

/* Of the character that starts with this byte. 1 if none can. */
size_t utf8_size(uint8_t first);
/* How many of the first bytes fit one character: utf8_size of them if it is whole. */
size_t utf8_fitting(const uint8_t *bytes, size_t size);
/* `what` names the text in the refusal. */
bool utf8_check(const char *text, size_t size, const char *what, struct cody_error *error);

#endif
