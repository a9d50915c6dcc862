/* A handle's own copy of its options: checked, and parsed for those who follow them. */
#ifndef CODY_LIB_SETTINGS_H
#define CODY_LIB_SETTINGS_H

#include "client/record/record.h"
#include "client/seal/manifest.h"
#include "lib/options.h"
#include "workload/options.h"
#include "workload/text/prompt.h"

#define LIB_MAX_MISPREDICT 16u

struct lib_settings {
    struct cody_options *options;
    enum cody_runtime runtime;
    const char *socket; /* gpushimd's, or NULL for a runtime without it */
    struct cody_workload_options compile;
    struct cody_normalisation image;
    struct cody_prompt_options prompt;
    struct cody_record_options record; /* without a plan and a GPU */
    struct cody_address cloud, brokers[CODY_MAX_BROKERS];
    size_t broker_count;
    uint32_t mispredict[LIB_MAX_MISPREDICT];
};

/* Returns NULL on failure. */
struct lib_settings *lib_settings_read(const struct cody_options *options,
                                       struct cody_error *error);
/* Takes NULL too. */
void lib_settings_free(struct lib_settings *settings);

#endif
