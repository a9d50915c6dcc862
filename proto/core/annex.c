#include "proto/core/annex.h"

#include "proto/core/fields.h"

enum field {
    RECIPE = 1,
    LAYER_NAMES,
    CHECKS,
    PLACE,
    FORMER_DIGEST,
    PROMPT_PLAN,
    VOCABULARY,
    FIELDS = VOCABULARY,
};

#define PLACE_SIZE (CODY_DIGEST_SIZE + 8u)

/* A cut falls between two UTF-8 characters. */
static void write_cut(struct cody_writer *writer, const char *text)
{
    size_t length = 0;

    while (text[length] && length < CODY_ANNEX_MAX_TEXT)
        length++;
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    cody_write_bytes(writer, text, length);
    cody_write_fixed(writer, 0, 1);
}

static void write_texts(struct cody_writer *writer, enum field field, const char *const *texts,
                        uint32_t count)
{
    struct cody_writer measure = {0};

    for (uint32_t i = 0; i < count; i++)
        write_cut(&measure, texts[i]);
    if (count)
        cody_field_begin(writer, field, false, measure.used);
    for (uint32_t i = 0; i < count; i++)
        write_cut(writer, texts[i]);
}

void cody_annex_encode(struct cody_writer *writer, const struct cody_annex *annex)
{
    cody_field_write(writer, RECIPE, annex->recipe, annex->recipe_size);
    write_texts(writer, LAYER_NAMES, annex->layer_names, annex->layer_count);
    write_texts(writer, CHECKS, annex->checks, annex->check_count);
    if (annex->place.whole) {
        cody_field_begin(writer, PLACE, false, PLACE_SIZE);
        cody_write_bytes(writer, annex->place.whole, CODY_DIGEST_SIZE);
        cody_write_fixed(writer, annex->place.index, 4);
        cody_write_fixed(writer, annex->place.count, 4);
    }
    cody_field_write(writer, FORMER_DIGEST, annex->former_digest, CODY_DIGEST_SIZE);
    cody_field_write(writer, PROMPT_PLAN, annex->prompt_plan.at, annex->prompt_plan.left);
    cody_field_write(writer, VOCABULARY, annex->vocabulary.at, annex->vocabulary.left);
    cody_fields_end(writer);
}

void cody_annex_encode_checks(struct cody_writer *writer, const struct cody_annex_view *view)
{
    cody_field_write(writer, CHECKS, view->checks.at, view->checks.left);
    cody_fields_end(writer);
}

const char *cody_annex_next(struct cody_reader *texts)
{
    return texts->left ? cody_read_text(texts, CODY_ANNEX_MAX_TEXT) : NULL;
}

const char *cody_annex_text(struct cody_reader texts, uint32_t number)
{
    const char *text;

    while ((text = cody_annex_next(&texts)) && number)
        number--;
    return text;
}

static bool are_texts(struct cody_reader texts)
{
    while (cody_annex_next(&texts)) {
    }
    return !texts.failed;
}

static bool read_place(struct cody_reader value, struct cody_layer_place *place)
{
    place->whole = cody_read_bytes(&value, CODY_DIGEST_SIZE);
    place->index = (uint32_t)cody_read_fixed(&value, 4);
    place->count = (uint32_t)cody_read_fixed(&value, 4);
    return !value.failed && !value.left && place->index < place->count;
}

const char *cody_annex_decode(struct cody_annex_view *view, const void *data, size_t size)
{
    struct cody_reader reader = cody_reader_of(data, size), values[FIELDS];
    struct cody_annex_view found = {0};

    *view = found;
    if (!size)
        return NULL;
    if (size > CODY_ANNEX_MAX_SIZE)
        return "the recipe and the names are larger than the limit of 128 MiB";
    if (!cody_fields_read(&reader, values, FIELDS))
        return "the annex has a newer format; update cody";
    found.recipe = values[RECIPE - 1];
    found.layer_names = values[LAYER_NAMES - 1];
    found.checks = values[CHECKS - 1];
    found.prompt_plan = values[PROMPT_PLAN - 1];
    found.vocabulary = values[VOCABULARY - 1];
    found.former_digest = cody_field_digest(&reader, values[FORMER_DIGEST - 1]);
    if (reader.failed || reader.left || !are_texts(found.layer_names) || !are_texts(found.checks) ||
        (values[PLACE - 1].at && !read_place(values[PLACE - 1], &found.place)))
        return "the annex is damaged or cut short";
    *view = found;
    return NULL;
}
