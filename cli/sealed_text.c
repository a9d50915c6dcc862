#include "cli/sealed_text.h"

#include <string.h>

#include "client/seal/bundle.h"

/* Empty when zeroed. */
struct language {
    struct cody_workload workload;
    struct cody_tokeniser *tokeniser;
    uint32_t context;
};

static bool open_language(const struct cli_given *given, struct language *language,
                          struct cody_error *error)
{
    const char *path = cli_given_value(given, 'm', NULL);
    struct cody_workload *workload = &language->workload;

    if (!path || !given->manifest.is_language || !cody_path_is_bundle(path))
        return cody_fail(error, "give the language model's bundle as --manifest, for its tokens");
    if (!cli_model_load(workload, path, &(struct cli_model_options){0}, false, error))
        return false;
    if (!cody_manifest_fits(&given->manifest, workload->digest, &workload->annex))
        return cody_fail(error, "%s: the bundle's plan is damaged; copy it again", path);
    return (language->tokeniser = cody_prompt_tokeniser(workload->annex.vocabulary, workload,
                                                        &language->context, error));
}

static void close_language(struct language *language)
{
    cody_tokeniser_close(language->tokeniser);
    cody_workload_free(&language->workload);
}

bool cli_sealed_prompt(struct cli_given *given, struct cody_buffer *words, struct cody_error *error)
{
    struct cli_prompt *prompt = &given->prompt;
    struct language language = {0};
    struct cody_answer_terms terms;
    struct cody_tokens tokens = {0};

    if (given->tensors.input_count || (!prompt->text && !prompt->path))
        return cody_fail(error, "a language model takes --prompt or --prompt-file, and no --input");
    bool made = cli_prompt_read(prompt, error) && open_language(given, &language, error) &&
                cody_prompt_make(language.tokeniser, &prompt->options, prompt->text, 0,
                                 language.context, &tokens, &terms, error);

    if (made) {
        cody_buffer_add(words, &terms, sizeof(terms));
        cody_buffer_add(words, tokens.ids, tokens.count * sizeof(*tokens.ids));
    }
    cody_tokens_free(&tokens);
    close_language(&language);
    return made;
}

bool cli_is_sealed_answer(const struct cody_unsealed *outputs)
{
    const struct cody_binding *binding = outputs->count == 1 ? &outputs->tensors->binding : NULL;

    return binding && !strcmp(binding->name, CODY_SEALED_ANSWER) &&
           binding->type == CODY_TYPE_UINT32 && binding->rank == 1 && binding->dims[0];
}

static bool spell(const struct cody_tokeniser *tokeniser, struct cli_answer *answer,
                  struct cody_error *error)
{
    struct cody_detokeniser stream = {.tokeniser = tokeniser};
    bool fits = answer->end && answer->end <= CODY_ANSWER_FILLS_CONTEXT;

    for (size_t i = 0; fits && i < answer->count; i++)
        if ((fits = answer->ids[i] < cody_tokeniser_size(tokeniser)))
            cody_detokenise(&stream, answer->ids[i], &answer->text);
    cody_detokenise_end(&stream, &answer->text);
    return fits || cody_fail(error, "the answer is of another model than this bundle's");
}

bool cli_sealed_answer_print(const struct cli_given *given, const struct cody_unsealed *outputs,
                             struct cody_error *error)
{
    const uint32_t *words = (const uint32_t *)outputs->tensors->data;
    struct cli_answer answer = {
        .end = words[0], .ids = words + 1, .count = outputs->tensors->binding.dims[0] - 1};
    bool as_json = cli_given_value(given, 'j', NULL);
    struct language language = {0};
    bool done = open_language(given, &language, error) && spell(language.tokeniser, &answer, error);

    if (done && !as_json && answer.text.size)
        cli_answer_print((const char *)answer.text.data, answer.text.size);
    done = done && cli_answer_end(&answer, as_json, error);
    cody_buffer_wipe(&answer.text);
    close_language(&language);
    return done;
}
