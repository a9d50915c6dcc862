/*
 * Usage: tokenise MODEL REQUESTS
 * Answers each request with a line of numbers, or with "!" and the refusal. A request is a letter,
 * a byte of flags, and two texts that each follow four bytes of size and end with a NUL.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "proto/core/cursor.h"
#include "workload/text/chat.h"

#define MAX_FILE (1u << 30)

enum {
    FIRST_TURN = 1,
    HAS_SYSTEM = 2
};

static const char *read_text(struct cody_reader *requests, size_t *size)
{
    *size = cody_read_fixed(requests, 4);
    return (const char *)cody_read_bytes(requests, *size + 1);
}

/* The bytes that each id adds, and then those of the end, with 256 after each part. */
static void detokenise(const struct cody_tokeniser *tokeniser, struct cody_reader ids,
                       struct cody_tokens *numbers)
{
    struct cody_detokeniser stream = {.tokeniser = tokeniser};

    for (bool has_ended = false; !has_ended;) {
        struct cody_buffer text = {0};

        if ((has_ended = !ids.left))
            cody_detokenise_end(&stream, &text);
        else
            cody_detokenise(&stream, (uint32_t)cody_read_fixed(&ids, 4), &text);
        for (size_t i = 0; i < text.size; i++)
            cody_tokens_add(numbers, text.data[i]);
        cody_tokens_add(numbers, 256);
        cody_buffer_free(&text);
    }
}

static bool answer(const struct cody_tokeniser *tokeniser, struct cody_reader *requests,
                   struct cody_tokens *numbers, struct cody_error *error)
{
    uint64_t letter = cody_read_fixed(requests, 1), flags = cody_read_fixed(requests, 1);
    size_t size, system_size;
    const char *text = read_text(requests, &size), *system = read_text(requests, &system_size);

    switch (requests->failed ? 0 : letter) {
    case 't':
        return cody_tokenise(tokeniser, text, size, (unsigned)flags, numbers, error);
    case 'c':
        return cody_chat_turn(tokeniser, flags & FIRST_TURN, flags & HAS_SYSTEM ? system : NULL,
                              text, numbers, error);
    case 'd':
        detokenise(tokeniser, cody_reader_of(text, size), numbers);
        return true;
    case 's':
        cody_tokeniser_stops(tokeniser, numbers);
        return true;
    case 'i':
        cody_tokens_add(numbers, cody_tokeniser_size(tokeniser));
        cody_tokens_add(numbers, cody_chat_has_template(tokeniser));
        return true;
    default:
        errx(EXIT_FAILURE, "a request is malformed");
    }
}

int main(int argc, char **argv)
{
    struct cody_buffer model = {0}, input = {0};
    struct cody_error error = {"usage: tokenise MODEL REQUESTS"};
    struct cody_tokeniser *tokeniser;

    if (argc != 3 || !cody_file_read(argv[1], MAX_FILE, &model, &error) ||
        !cody_file_read(argv[2], MAX_FILE, &input, &error) ||
        !(tokeniser = cody_tokeniser_open(model.data, model.size, &error)))
        errx(EXIT_FAILURE, "%s", error.text);
    for (struct cody_reader requests = cody_reader_of(input.data, input.size); requests.left;) {
        struct cody_tokens numbers = {0};

        if (!answer(tokeniser, &requests, &numbers, &error))
            printf("!%s", error.text);
        for (size_t i = 0; i < numbers.count; i++)
            printf(" %u", numbers.ids[i]);
        putchar('\n');
        cody_tokens_free(&numbers);
    }
    cody_tokeniser_close(tokeniser);
    cody_buffer_free(&model);
    cody_buffer_free(&input);
    return EXIT_SUCCESS;
}
