/*
 * Usage: board-session RECORDING WEIGHTS INPUT RUNS. A session of cody.h in OP-TEE, which writes
 * the bytes of each run's result to standard output.
 */
#include <cody.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: board-session RECORDING WEIGHTS INPUT RUNS");
    struct cody_failure failure;
    struct cody_options *options = cody_options_new();

    cody_options_set_number(options, CODY_OPTION_RUNTIME, CODY_RUNTIME_TEE);
    cody_options_set_text(options, CODY_OPTION_WEIGHTS, argv[2]);
    struct cody_session *session = cody_session_open(argv[1], options, &failure);

    cody_options_free(options);
    if (!session || !cody_session_bind_file(session, NULL, argv[3], &failure))
        errx(1, "%s", failure.text);
    for (long runs = strtol(argv[4], NULL, 10); runs > 0; runs--) {
        const struct cody_tensor_info *result = cody_session_run(session, &failure)
                                                    ? cody_session_result(session, NULL, &failure)
                                                    : NULL;

        if (!result)
            errx(1, "%s", failure.text);
        if (!fwrite(result->data, result->size, 1, stdout) || fflush(stdout))
            err(1, "standard output");
    }
    cody_session_close(session);
    return 0;
}
