#include "cli/session.h"

#include <stdlib.h>

#include "base/signals.h"
#include "cli/batch.h"

#define MIB (1u << 20)

/* A session's inputs and then its outputs, as a batch takes them. */
struct tensors {
    struct cody_session *session;
    struct cody_binding *bindings;
    size_t count;
};

bool cli_session_option(struct cli_session *request, int option, char *value,
                        struct cody_error *error)
{
    struct cody_options *options = request->options;

    switch (option) {
    case 'w':
        cody_options_set_text(options, CODY_OPTION_WEIGHTS, request->weights = value);
        return true;
    case 'c':
    case 'b':
        cody_options_set_text(options, option == 'c' ? CODY_OPTION_CLOUD : CODY_OPTION_BROKER,
                              value);
        return true;
    case 'f':
        cody_options_set_number(options, CODY_OPTION_FRESH, 1);
        return true;
    case 'd':
        request->socket = value;
        return true;
    case 'g':
        request->local_option = "--gpu";
        cody_options_set_text(options, CODY_OPTION_GPU, value);
        return true;
    case 'a':
        request->local_option = "--allow-simulated";
        cody_options_set_number(options, CODY_OPTION_ALLOW_SIMULATED, 1);
        return true;
    case 'm':
        return cli_options_number(options, CODY_OPTION_MAX_MEMORY,
                                  request->local_option = "--max-memory", value, 1, ~0u, MIB,
                                  error);
    case 't':
        request->local_option = "--job-timeout";
        return cli_options_job_timeout(options, value, error);
    default:
        if (cli_is_model_option(option))
            return cli_model_option(&request->model, option, value, error) == CLI_DONE;
        if (option >= CLI_OPTION_TEE && option < CLI_OPTION_TEE_END)
            return cli_sealed_option(&request->sealed, options, option, value, error);
        return cli_tensors_option(&request->tensors, option, value, error) == CLI_DONE;
    }
}

enum cli_status cli_session_place(struct cli_session *request, struct cody_error *error)
{
    if (request->socket && request->local_option)
        return cli_usage(error, "%s is for gpushimd to decide; leave it out with --daemon",
                         request->local_option);
    if (request->sealed.needs_sealing && !request->sealed.in_tee)
        return cli_usage(error, "--release, --for, --epoch, --resume and --checkpoint need --tee");
    cli_options_place(request->options, request->socket, request->sealed.in_tee);
    cli_options_add_model(request->options, &request->model);
    return cli_options_check(request->options, error);
}

enum cli_status cli_session_check(struct cli_session *request, struct cody_error *error)
{
    cody_options_set_number(request->options, CODY_OPTION_KEEP_GPU, 1);
    return cli_session_place(request, error) ? CLI_USAGE
                                             : cli_tensors_check(&request->tensors, error);
}

static struct cody_binding binding_of(const struct cody_tensor_info *info, enum cody_role role)
{
    struct cody_binding binding = {info->name, role, info->dtype, (uint8_t)info->rank, {0}};

    for (int axis = 0; axis < info->rank; axis++)
        binding.dims[axis] = (uint32_t)info->dims[axis];
    return binding;
}

static void list(struct tensors *tensors, enum cody_role role)
{
    const struct cody_tensor_info *info;

    for (size_t i = 0; (info = (role == CODY_ROLE_INPUT ? cody_session_input : cody_session_output)(
                            tensors->session, i));
         i++) {
        tensors->bindings =
            cody_resize(tensors->bindings, tensors->count + 1, sizeof(*tensors->bindings));
        tensors->bindings[tensors->count++] = binding_of(info, role);
    }
}

static bool take_output(struct cody_session *session, struct cody_binding *binding, void *data,
                        struct cody_failure *failure)
{
    const struct cody_tensor_info *result = cody_session_result(session, binding->name, failure);

    if (result)
        *binding = binding_of(result, CODY_ROLE_OUTPUT);
    return result && cody_session_read(session, binding->name, data, result->size, failure);
}

static bool run_once(void *context, void *const *data, struct cody_error *error)
{
    struct tensors *tensors = context;
    struct cody_binding *bindings = tensors->bindings;
    struct cody_failure failure;
    bool ok = true;
    size_t i = 0;

    for (; ok && i < tensors->count && bindings[i].role == CODY_ROLE_INPUT; i++)
        ok = cody_session_bind(tensors->session, bindings[i].name, data[i],
                               cody_binding_size(&bindings[i]), &failure);
    ok = ok && cody_session_run(tensors->session, &failure);
    for (; ok && i < tensors->count; i++)
        ok = take_output(tensors->session, &bindings[i], data[i], &failure);
    return cli_done(ok, &failure, error);
}

static bool run_batch(struct cody_session *session, const struct cli_tensors *options,
                      struct cody_error *error)
{
    struct tensors tensors = {.session = session};

    if (cody_session_tokens(session, NULL))
        return cody_fail(error, "this is a language model; give it to `cody generate`");
    list(&tensors, CODY_ROLE_INPUT);
    list(&tensors, CODY_ROLE_OUTPUT);
    struct cli_batch *batch = cli_batch_open(options, tensors.bindings, tensors.count, NULL, error);
    bool done = batch && cli_batch_run(batch, run_once, &tensors, error);

    cli_batch_close(batch);
    free(tensors.bindings);
    return done;
}

bool cli_session_run(const struct cli_session *request, const char *path, struct cody_error *error)
{
    const struct cli_sealed *sealed = &request->sealed;
    const struct cli_tensors *tensors = &request->tensors;
    bool has_sealed_inputs = cli_inputs_are_sealed(sealed, tensors);
    struct cody_failure failure;

    if (!cli_sealed_prepare(sealed, path, request->weights, tensors, error))
        return false;
    struct cody_session *session = cody_session_open(path, request->options, &failure);
    bool done = cli_done(session, &failure, error) &&
                (has_sealed_inputs ? cli_sealed_run(sealed, session, tensors, error)
                                   : run_batch(session, tensors, error)) &&
                cli_done((!sealed->checkpoint ||
                          cody_session_checkpoint(session, sealed->checkpoint, &failure)) &&
                             cody_session_release_gpu(session, &failure),
                         &failure, error);

    cody_session_close(session);
    return done;
}

void cli_session_free(struct cli_session *request)
{
    cody_options_free(request->options);
    cli_model_options_free(&request->model);
    cli_tensors_free(&request->tensors);
    cody_signals_deliver();
}
