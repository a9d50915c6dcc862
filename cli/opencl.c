#include "cli/opencl.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"

#define DRIVER "libcody-opencl.so"

static bool check_seconds(const struct cli_opencl *opencl, struct cody_options *options,
                          struct cody_error *error)
{
    const unsigned day = 24 * 60 * 60;

    return (!opencl->job_timeout || cli_options_job_timeout(options, opencl->job_timeout, error)) &&
           (!opencl->timeout || cli_options_number(options, CODY_OPTION_CLOUD_TIMEOUT, "--timeout",
                                                   opencl->timeout, 1, day, 1, error));
}

static bool check_values(const struct cli_opencl *opencl, struct cody_error *error)
{
    struct cody_options *options = cli_options_new();

    cody_options_set_text(options, CODY_OPTION_CLOUD, opencl->cloud);
    cody_options_set_text(options, CODY_OPTION_GPU, opencl->gpu);
    bool ok =
        check_seconds(opencl, options, error) && cli_options_check(options, error) == CLI_DONE;

    cody_options_free(options);
    return ok;
}

bool cli_opencl_option(struct cli_opencl *opencl, int option, const char *value,
                       struct cody_error *error)
{
    if (option == CLI_OPENCL_CLOUD)
        opencl->cloud = value;
    else if (option == CLI_OPENCL_GPU)
        opencl->gpu = value;
    else if (option == CLI_OPENCL_JOB_TIMEOUT)
        opencl->job_timeout = value;
    else if (option == CLI_OPENCL_TIMEOUT)
        opencl->timeout = value;
    else
        return false;
    return check_values(opencl, error);
}

static bool export(const char *name, const char *value, struct cody_error *error)
{
    return !value || !setenv(name, value, 1) ||
           cody_fail(error, "cannot set $%s: %s", name, strerror(errno));
}

/*
 * ocl-icd loads only the library that OCL_ICD_VENDORS names. Khronos's loader takes that for a
 * folder, finds no vendor in it, and loads OCL_ICD_FILENAMES.
 */
static bool export_driver(struct cody_error *error)
{
    char *path = cody_program_path("../lib/" DRIVER, error);

    if (!path)
        path = cody_program_path(CODY_INSTALLED_LIBRARIES "/" DRIVER, error);
    if (!path)
        return cody_fail(error, DRIVER " is missing: install cody-opencl-icd, or in a checkout run "
                                       "./dev build");
    bool ok = export("OCL_ICD_VENDORS", path, error) && export("OCL_ICD_FILENAMES", path, error);

    free(path);
    return ok;
}

/* A program that finds no device says little, so the reason is better told before it starts. */
static bool check_gpu(struct cody_error *error)
{
    struct cody_options *options = cody_options_new();
    const char *gpu = getenv("CODY_GPU");
    struct cody_failure failure;

    cody_options_set_number(options, CODY_OPTION_FLAG_WORDING, 1);
    cody_options_set_text(options, CODY_OPTION_GPU, gpu && *gpu ? gpu : NULL);
    struct cody_context *context = cody_context_open(options, &failure);
    bool ok = cli_done(context != NULL, &failure, error);

    cody_context_close(context);
    cody_options_free(options);
    return ok;
}

bool cli_opencl_export(const struct cli_opencl *opencl, struct cody_error *error)
{
    return check_values(opencl, error) && export("CODY_CLOUD", opencl->cloud, error) &&
           export("CODY_GPU", opencl->gpu, error) &&
           export("CODY_JOB_TIMEOUT", opencl->job_timeout, error) &&
           export("CODY_CLOUD_TIMEOUT", opencl->timeout, error) && export_driver(error) &&
           check_gpu(error);
}
