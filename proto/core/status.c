#include "proto/core/status.h"

#define TEXT(name, text) text "\0"

const char *cody_status_text(enum cody_status status)
{
    const char *text = CODY_STATUSES(TEXT) "unknown status";

    for (unsigned i = 0; i < (unsigned)status && i < CODY_STATUS_COUNT; i++)
        while (*text++) {
        }
    return text;
}
