/* What becomes of a capture's plan: its check, its files and its description. */
#ifndef CODY_CLI_CAPTURE_RESULT_H
#define CODY_CLI_CAPTURE_RESULT_H

#include "workload/capture/capture.h"

/* Records the plan, from files in `folder`, and holds it against the last run bit for bit. */
bool cli_capture_check(const struct cody_capture *capture, struct cody_options *options,
                       const char *folder, struct cody_error *error);
bool cli_capture_save(const struct cody_capture *capture, const char *plan, const char *weights,
                      struct cody_error *error);
void cli_capture_print(const struct cody_capture *capture);

#endif
