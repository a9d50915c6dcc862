/* A text, a NUL and a GGUF file: the text as a prompt and as a chat's turns, and back from ids. */
#include "tests/fuzz/fuzz.h"
#include "workload/text/chat.h"
#include "workload/text/utf8.h"

static void detokenise(const struct cody_tokeniser *tokeniser, const struct cody_tokens *tokens)
{
    struct cody_detokeniser stream = {.tokeniser = tokeniser};
    struct cody_buffer text = {0};
    struct cody_error error;

    for (size_t i = 0; i < tokens->count; i++) {
        assert(tokens->ids[i] < cody_tokeniser_size(tokeniser));
        cody_detokenise(&stream, tokens->ids[i], &text);
        assert(utf8_check((const char *)text.data, text.size, "it", &error));
        text.size = 0;
    }
    cody_detokenise_end(&stream, &text);
    cody_buffer_free(&text);
}

static bool use(const struct cody_tokeniser *tokeniser, const char *text, struct cody_error *error)
{
    struct cody_tokens tokens = {0};
    bool done =
        cody_tokenise(tokeniser, text, strlen(text), CODY_TOKENISE_START, &tokens, error) &&
        cody_tokenise(tokeniser, text, strlen(text), CODY_TOKENISE_CONTROL, &tokens, error) &&
        cody_chat_turn(tokeniser, true, NULL, text, &tokens, error) &&
        cody_chat_turn(tokeniser, true, text, text, &tokens, error) &&
        cody_chat_turn(tokeniser, false, NULL, text, &tokens, error);

    cody_tokeniser_stops(tokeniser, &tokens);
    for (uint32_t id = 0; id < cody_tokeniser_size(tokeniser); id++)
        cody_tokens_add(&tokens, id);
    detokenise(tokeniser, &tokens);
    cody_tokens_free(&tokens);
    return done;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_reader input = cody_reader_of(data, size);
    const char *text = cody_read_text(&input, size);
    struct cody_error error = {""};

    if (!text)
        return false;
    struct cody_tokeniser *tokeniser = cody_tokeniser_open(input.at, input.left, &error);
    bool done = tokeniser && use(tokeniser, text, &error);

    cody_tokeniser_close(tokeniser);
    return fuzz_explained(done, &error);
}
