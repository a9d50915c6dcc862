/* Which of the compiler's targets a handle's GPU is. */
#ifndef CODY_LIB_TARGET_H
#define CODY_LIB_TARGET_H

#include "lib/settings.h"

/* The settings' options for the compiler, with that target unless they name one. */
struct cody_workload_options lib_compile_options(const struct lib_settings *settings);
/* Gives a notice if a plan that is about to be recorded was lowered for another. */
void lib_check_target(const struct lib_settings *settings, const struct cody_workload *workload);

#endif
