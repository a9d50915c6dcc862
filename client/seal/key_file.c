#include "client/seal/key_file.h"

#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "proto/net/evidence.h"
#include "proto/net/x509.h"

#define KEY_PREFIX CODY_SECRET_KEY_LABEL "1 "
#define MAX_FILE 4096u

bool cody_key_file_create(const char *path, struct cody_id *id, struct cody_error *error)
{
    char text[sizeof(KEY_PREFIX) + 2 * CODY_DIGEST_SIZE + 1] = KEY_PREFIX;
    struct cody_party party;

    if (!access(path, F_OK))
        return cody_fail(error, "%s exists, and a key is never replaced; give another name", path);
    cody_primitives.random(&party.seed, sizeof(party.seed));
    cody_party_derive(&party.seed, &party);
    cody_hex(party.seed.bytes, sizeof(party.seed), text + strlen(KEY_PREFIX));
    text[sizeof(text) - 2] = '\n';
    bool written = cody_file_write(path, text, sizeof(text) - 1, 0600, error);

    *id = party.signer.id;
    CODY_WIPE(party);
    CODY_WIPE(text);
    return written;
}

bool cody_key_file_read(const char *path, struct cody_party *party, struct cody_error *error)
{
    struct cody_buffer file = {0};

    if (!cody_text_read(path, MAX_FILE, &file, error))
        return cody_fail_within(error, "expected a key that `cody seal key` made");
    const char *start = strstr((char *)file.data, KEY_PREFIX);
    bool parsed = start && cody_id_parse(start + strlen(KEY_PREFIX), &party->seed);

    cody_buffer_wipe(&file);
    if (parsed)
        cody_party_derive(&party->seed, party);
    return parsed || cody_fail(error, "%s is not a key that `cody seal key` made", path);
}

bool cody_id_read(const char *text, struct cody_id *id, struct cody_error *error)
{
    struct cody_buffer file = {0};

    if (cody_id_parse(text, id))
        return true;
    if (!cody_text_read(text, MAX_FILE, &file, error))
        return cody_fail_within(error, "an id is 64 hexadecimal digits, or a file with them");
    bool parsed = cody_id_parse((char *)file.data, id);

    cody_buffer_wipe(&file); /* it may be a key, given by mistake */
    return parsed || cody_fail(error, "%s does not hold an id of 64 hexadecimal digits", text);
}
