/* The compiler's options and an image's, from the texts that users give. */
#ifndef CODY_WORKLOAD_OPTIONS_H
#define CODY_WORKLOAD_OPTIONS_H

#include "workload/files/photo.h"
#include "workload/workload.h"

enum cody_compile_option {
    CODY_COMPILE_SHAPE,
    CODY_COMPILE_OUTPUT,
    CODY_COMPILE_FIX,
    CODY_COMPILE_PRECISION,
    CODY_COMPILE_TARGET,
    CODY_COMPILE_CONTEXT,
};

/* Adds one to options that start zeroed. It keeps `value`, and may cut it. */
bool cody_compile_option(struct cody_workload_options *options, enum cody_compile_option option,
                         char *value, struct cody_error *error);
void cody_compile_options_free(struct cody_workload_options *options);

/* A whole number in decimal, as the value of `option`. */
bool cody_count_parse(const char *option, const char *text, uint64_t min, uint64_t max,
                      uint64_t *number, struct cody_error *error);

bool cody_mean_parse(const char *text, struct cody_normalisation *to, struct cody_error *error);
bool cody_std_parse(const char *text, struct cody_normalisation *to, struct cody_error *error);
bool cody_fit_parse(const char *text, struct cody_normalisation *to, struct cody_error *error);

#endif
