/* A party's secret key and its id, each a file of one line as `cody seal key` makes them. */
#ifndef CODY_CLIENT_SEAL_KEY_FILE_H
#define CODY_CLIENT_SEAL_KEY_FILE_H

#include "base/error.h"
#include "client/seal/keys.h"

/* The file must not exist. Gives the new party's id. */
bool cody_key_file_create(const char *path, struct cody_id *id, struct cody_error *error);
bool cody_key_file_read(const char *path, struct cody_party *party, struct cody_error *error);
/* An id is 64 hexadecimal digits, or a file that holds them. */
bool cody_id_read(const char *text, struct cody_id *id, struct cody_error *error);

#endif
