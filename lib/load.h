/* From a file to a runtime that is ready to run it: compiled, recorded or found, and weighted. */
#ifndef CODY_LIB_LOAD_H
#define CODY_LIB_LOAD_H

#include "lib/conversation.h"

/* Returns NULL on failure. */
/* A language model also gives a conversation, to be closed even after a failure. */
struct lib_runtime *lib_load(const char *path, const struct lib_settings *settings,
                             struct lib_conversation **conversation, struct cody_error *error);

#endif
