/*
 * Usage: frames SOCKET BUNDLE <FRAMES. Prints the class of each frame, which is the bytes of the
 * model's input. Only the trusted client, here in gpushimd, sees the weights.
 */
#include <cody.h>
#include <err.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: frames SOCKET BUNDLE <FRAMES");
    struct cody_failure failure;
    struct cody_options *options = cody_options_new();

    cody_options_set_number(options, CODY_OPTION_RUNTIME, CODY_RUNTIME_DAEMON_TEE);
    cody_options_set_text(options, CODY_OPTION_SOCKET, argv[1]);
    struct cody_session *session = cody_session_open(argv[2], options, &failure);
    void *frame = session ? cody_session_map(session, NULL, &failure) : NULL;

    cody_options_free(options);
    if (!frame)
        errx(1, "%s", failure.text);
    while (fread(frame, cody_session_input(session, 0)->size, 1, stdin) == 1) {
        const struct cody_tensor_info *result;

        if (!cody_session_run(session, &failure) ||
            !(result = cody_session_result(session, NULL, &failure)))
            errx(1, "%s", failure.text);
        if (result->dtype != CODY_FLOAT32)
            errx(1, "the scores are not float32");
        const float *scores = (const float *)result->data;
        size_t best = 0;

        for (size_t i = 1; i < result->count; i++)
            best = scores[i] > scores[best] ? i : best;
        printf("%zu\n", best);
        fflush(stdout);
    }
    cody_session_close(session);
    return 0;
}
