#include "workload/text/split.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

/* Unicode's White_Space. PCRE2's \s has U+180E as well. */
#define WHITE "\\t-\\r\\x{85}\\p{Z}"
#define SPACE "[" WHITE "]"
#define SIGNS " ?[^" WHITE "\\p{L}\\p{N}]+"
#define SPACES_BUT_LAST SPACE "+(?![^" WHITE "])"
#define SPACES SPACE "*[\\r\\n]+|" SPACES_BUT_LAST "|" SPACE "+"
#define CONTRACTION "'(?:[sStTmMdD]|[rRvV][eE]|[lL][lL])"
#define LEAD "[^\\r\\n\\p{L}\\p{N}]?"
/* For llama.cpp, a letter outside ASCII has both cases. */
#define UPPER "[^\\P{L}a-z]"
#define LOWER "[^\\P{L}A-Z]"
#define CASED_WORD LEAD "(?:" UPPER "*" LOWER "+|" UPPER "+" LOWER "*)"
/* U+0800 to U+9FA5 but for white space, and Hangul. */
#define ASIAN "[^\\p{Z}\\x{0}-\\x{7ff}\\x{9fa6}-\\x{abff}\\x{e000}-\\x{10ffff}]+"

#define GPT2 "'(?:[stmd]|[rv]e|ll)| ?\\p{L}+| ?\\p{N}+|" SIGNS "|" SPACES_BUT_LAST
#define GPT4(digits) CONTRACTION "|" LEAD "\\p{L}+|" digits "|" SIGNS "[\\r\\n]*|" SPACES

static const struct split_rule rules[] = {
    {.names = {"default", ""}, .patterns = {"[\\p{P}$+<=>^~|]+", GPT2, "\\p{N}+", "[0-9]{3}"}},
    {.names = {"gpt-2", "phi-2", "mpt", "olmo", "jais", "gigachat", "mellum", "trillion"},
     .patterns = {GPT2}},
    {.names = {"smollm", "starcoder", "refact", "command-r", "codeshell", "exaone", "minerva-7b"},
     .patterns = {"\\p{N}", GPT2}},
    {.names = {"llama-bpe", "llama3", "llama-v3", "falcon3", "midm-2.0"},
     .patterns = {GPT4("\\p{N}{1,3}")},
     .takes_whole_words = true,
     .adds_bos = true},
    {.names = {"dbrx", "smaug-bpe"}, .patterns = {GPT4("\\p{N}{1,3}")}},
    {.names = {"qwen2", "deepseek-r1-qwen", "stablelm2", "megrez"}, .patterns = {GPT4("\\p{N}")}},
    {.names = {"tekken"},
     .patterns = {CASED_WORD "|\\p{N}|" SIGNS "[\\r\\n/]*|" SPACES},
     .takes_whole_words = true,
     .adds_bos = true},
    {.names = {"gpt-4o"},
     .patterns = {CASED_WORD "(?:" CONTRACTION ")?|\\p{N}{1,3}|" SIGNS "[\\r\\n/]*|" SPACES}},
    {.names = {"deepseek-coder"},
     .patterns = {"[\\r\\n]", SPACE "?\\p{L}+", SPACE "?\\p{P}+", ASIAN, "\\p{N}"}},
};

struct splitter {
    pcre2_general_context *memory;
    pcre2_match_context *limits;
    pcre2_code *patterns[SPLIT_MAX_PATTERNS + 1];
};

struct splitting {
    const struct splitter *splitter;
    pcre2_match_data *match;
    split_word_fn *take;
    void *context;
    struct cody_error *error;
};

const struct split_rule *split_rule_of(struct gguf_text name, struct cody_error *error)
{
    for (const struct split_rule *rule = rules; rule < rules + CODY_COUNT(rules); rule++)
        for (size_t i = 0; i < CODY_COUNT(rule->names) && rule->names[i]; i++)
            if (gguf_text_is(name, rule->names[i]))
                return rule;
    cody_error_set(error, "the model's pre-tokeniser is '%.*s', and cody has", GGUF_QUOTE(name));
    for (size_t i = 0; i < CODY_COUNT(rules); i++)
        cody_error_append(error, "%s %s", i ? "," : "", rules[i].names[0]);
    cody_error_blame(error, CODY_CAUSE_UNSUPPORTED);
    return NULL;
}

/* With all its memory from here, PCRE2 needs no undo step. */
static void *allocate(size_t size, void *unused)
{
    (void)unused;
    return cody_alloc(size, 1);
}

static void release(void *block, void *unused)
{
    (void)unused;
    free(block);
}

static bool fail_in_pcre2(int code, struct cody_error *error)
{
    PCRE2_UCHAR reason[128];

    pcre2_get_error_message(code, reason, sizeof(reason));
    return cody_fail(error, "PCRE2 cannot split text into words: %s", (const char *)reason);
}

struct splitter *splitter_open(const struct split_rule *rule, struct cody_error *error)
{
    struct splitter *splitter = cody_alloc(1, sizeof(*splitter));
    bool done = true;

    splitter->memory = pcre2_general_context_create(allocate, release, NULL);
    splitter->limits = pcre2_match_context_create(splitter->memory);
    /* The patterns take linear time, but step back over a whole run of spaces. */
    pcre2_set_match_limit(splitter->limits, UINT32_MAX);
    pcre2_compile_context *context = pcre2_compile_context_create(splitter->memory);

    for (size_t i = 0; done && i < SPLIT_MAX_PATTERNS && rule->patterns[i]; i++) {
        PCRE2_SIZE offset;
        int code;

        splitter->patterns[i] = pcre2_compile((PCRE2_SPTR)rule->patterns[i], PCRE2_ZERO_TERMINATED,
                                              PCRE2_UTF, &code, &offset, context);
        done = splitter->patterns[i] || fail_in_pcre2(code, error);
    }
    pcre2_compile_context_free(context);
    if (done)
        return splitter;
    splitter_close(splitter);
    return NULL;
}

void splitter_close(struct splitter *splitter)
{
    if (!splitter)
        return;
    for (size_t i = 0; i < SPLIT_MAX_PATTERNS; i++)
        pcre2_code_free(splitter->patterns[i]);
    pcre2_match_context_free(splitter->limits);
    pcre2_general_context_free(splitter->memory);
    free(splitter);
}

static bool split(const struct splitting *s, pcre2_code *const *pattern, const uint8_t *text,
                  size_t size)
{
    if (size && !*pattern) {
        s->take(s->context, text, size);
        return true;
    }
    for (size_t at = 0; at < size;) {
        int code = pcre2_match(*pattern, text, size, at, PCRE2_NO_UTF_CHECK, s->match,
                               s->splitter->limits);

        if (code == PCRE2_ERROR_NOMATCH)
            return split(s, pattern + 1, text + at, size - at);
        if (code < 0)
            return fail_in_pcre2(code, s->error);
        const PCRE2_SIZE *found = pcre2_get_ovector_pointer(s->match);
        size_t start = found[0], end = found[1];

        if (!split(s, pattern + 1, text + at, start - at) ||
            !split(s, pattern + 1, text + start, end - start))
            return false;
        at = end;
    }
    return true;
}

bool splitter_run(const struct splitter *splitter, const uint8_t *text, size_t size,
                  split_word_fn *take, void *context, struct cody_error *error)
{
    struct splitting s = {splitter, pcre2_match_data_create(1, splitter->memory), take, context,
                          error};
    bool done = split(&s, splitter->patterns, text, size);

    pcre2_match_data_free(s.match);
    return done;
}
