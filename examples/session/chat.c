/*
 * A conversation with a language model: each line of standard input is a turn.
 *
 *     chat MODEL.gguf [TOKENS]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cody.h"

static bool answer(struct cody_session *session, const char *turn, struct cody_failure *failure)
{
    const struct cody_token_info *token;

    if (!cody_session_prompt(session, turn, NULL, failure))
        return false;
    do {
        if (!(token = cody_session_next(session, failure)))
            return false;
        fwrite(token->text, 1, token->size, stdout);
        fflush(stdout);
    } while (!token->end);
    putchar('\n');
    if (token->end == CODY_END_CONTEXT)
        cody_session_forget(session);
    return true;
}

int main(int argc, char **argv)
{
    struct cody_failure failure;
    char line[4096];

    if (argc != 2 && argc != 3) {
        fputs("usage: chat MODEL.gguf [TOKENS]\n", stderr);
        return 2;
    }
    struct cody_options *options = cody_options_new();

    if (argc == 3)
        cody_options_set_number(options, CODY_OPTION_TOKENS, strtoull(argv[2], NULL, 10));
    struct cody_session *session = cody_session_open(argv[1], options, &failure);
    bool ok = session;

    while (ok && fgets(line, sizeof(line), stdin)) {
        line[strcspn(line, "\r\n")] = 0;
        ok = answer(session, line, &failure);
    }
    if (!ok)
        fprintf(stderr, "chat: %s\n", failure.text);
    cody_session_close(session);
    cody_options_free(options);
    return !ok;
}
