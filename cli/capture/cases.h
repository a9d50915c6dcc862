/* Runs a program once for each case, and reads what its OpenCL driver wrote down. */
#ifndef CODY_CLI_CAPTURE_CASES_H
#define CODY_CLI_CAPTURE_CASES_H

#include "workload/capture/capture.h"
#include "workload/files/mapping.h"

#define CLI_CASE_MARK "{}"

/* What a run's trace and file lead into. */
struct cli_case_files {
    struct cody_mapped_file journal, file;
    struct cody_buffer rearranged;
};

struct cli_cases {
    struct cody_capture_run *runs; /* the caller gives their texts */
    struct cli_case_files *files;
    size_t count;
};

/* Keeps outputs from replacing a file that a case names, or any of the program's words in it. */
bool cli_case_spare(char *const *program, const char *text, struct cody_error *error);
/* `folder` is empty, and is left so unless this fails. A deferred signal ends the program. */
bool cli_cases_run(struct cli_cases *cases, char *const *program, const char *folder,
                   struct cody_error *error);
void cli_cases_free(struct cli_cases *cases);

#endif
