/* A JSON plan, and after a NUL the text of every file that it names. */
#include "tests/fuzz/fuzz.h"
#include "workload/json/plan.h"

static const char *named_file;

char *__wrap_cody_path_beside(const char *owner, const char *name, const char *what,
                              const char *kind, struct cody_error *error);

char *__wrap_cody_path_beside(const char *owner, const char *name, const char *what,
                              const char *kind, struct cody_error *error)
{
    (void)owner, (void)name, (void)what, (void)kind, (void)error;
    return cody_format("%s", named_file);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    size_t length = strnlen((const char *)data, size), rest = length + (length < size);
    struct cody_workload workload = {0};
    struct cody_error error = {""};

    named_file = fuzz_file(data + rest, size - rest);
    bool packed = cody_json_plan_pack("plan.json", data, length, &(struct cody_workload_options){0},
                                      &workload, &error);

    cody_workload_free(&workload);
    return fuzz_explained(packed, &error);
}
