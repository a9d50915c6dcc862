/* Text files as editors save them: with any line ends, a byte-order mark, or in UTF-16. */
#ifndef CODY_BASE_TEXT_H
#define CODY_BASE_TEXT_H

#include "base/error.h"
#include "base/memory.h"

/* Fills an empty buffer with the text: no mark, no NUL, and a line feed for each line end. */
bool cody_text_decode(const uint8_t *data, size_t size, struct cody_buffer *text,
                      struct cody_error *error);
/* The same from a file. The file's own bytes are wiped, since they may be a secret. */
bool cody_text_read(const char *path, size_t limit, struct cody_buffer *text,
                    struct cody_error *error);

#endif
