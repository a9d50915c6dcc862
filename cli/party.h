/* What `cody seal`, `cody attest` and `cody unseal` share: verbs, options, keys and ids. */
#ifndef CODY_CLI_PARTY_H
#define CODY_CLI_PARTY_H

#include "cli/model.h"
#include "cli/prompt.h"
#include "cli/tensors.h"
#include "client/seal/file.h"
#include "client/seal/release.h"

/* Empty when zeroed. */
struct cli_given {
    struct cli_value {
        int letter;
        const char *text; /* "" for an option without a value */
    } *values;
    size_t count;
    char **files;
    struct cli_model_options model;
    struct cli_tensors tensors;
    struct cli_prompt prompt;

    /* From --key, or where that is optional from the home's; and from --manifest. */
    struct cody_party party;
    struct cody_buffer manifest_bytes;
    struct cody_manifest manifest;
    /* What a verb puts here goes to the file of -o. */
    struct cody_buffer output;
};

/* Options are named by their letters in party.c. 'I' is the tensors' options, and 'P' a prompt's.
 */
struct cli_verb {
    const char *name; /* NULL for a command without verbs */
    const char *file; /* what its one argument is, or NULL */
    const char *required, *optional, *repeated;
    bool (*run)(struct cli_given *given, struct cody_error *error);
    bool secret; /* its output is for its owner's eyes */
};

enum cli_status cli_verbs_run(const struct cli_verb *verbs, size_t count, int argc, char **argv,
                              struct cody_error *error);

/* The value of an option, or NULL. With `after`, the next one; *after starts at 0. */
const char *cli_given_value(const struct cli_given *given, int letter, size_t *after);
/* 0 without --epoch. */
bool cli_given_epoch(const struct cli_given *given, uint32_t *epoch, struct cody_error *error);
/* Adds each of an option's ids to `ids`. */
bool cli_given_ids(const struct cli_given *given, int letter, size_t most, struct cody_buffer *ids,
                   struct cody_error *error);

/* Holds the report against the party's own lists and `expected`, and adds a release to the output.
 */
bool cli_given_release(struct cli_given *given, const struct cody_report *report,
                       struct cody_expectation expected, struct cody_error *error);

void cli_id_print(const char *name, const struct cody_id *id);
bool cli_report_read(const char *path, struct cody_report *report, struct cody_error *error);

#endif
