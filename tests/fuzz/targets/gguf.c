/* A GGUF file, through its reader, the selection of its keys, lowering and its recipe. */
#include "tests/fuzz/fuzz.h"
#include "workload/gguf/model.h"
#include "workload/language/decoder.h"

static void read_elements(const struct gguf_entry *entry)
{
    struct cody_reader elements = entry->elements;

    for (uint64_t i = 0; i < entry->count; i++)
        if (entry->kind == GGUF_STRING)
            gguf_next_text(&elements);
        else
            gguf_next_number(&elements, entry->kind);
    assert(!elements.failed && !elements.left);
}

static void select_again(const struct gguf_file *file)
{
    struct cody_buffer once = {0}, twice = {0};
    struct gguf_file selected;
    struct cody_error error;

    gguf_select(file, "tokenizer.", &once);
    assert(gguf_open(&selected, once.data, once.size, &error) && !selected.tensor_count);
    gguf_select(&selected, "", &twice);
    assert(once.size == twice.size && !memcmp(once.data, twice.data, once.size));
    gguf_close(&selected);
    cody_buffer_free(&once);
    cody_buffer_free(&twice);
}

static void lower(const uint8_t *data, size_t size)
{
    struct cody_error error = {""};
    struct cody_model_file *model = cody_gguf_open(data, size, &error);
    struct cody_workload workload = {0}, prompt = {0};

    if (fuzz_explained(model && cody_language_compile(model, &(struct cody_workload_options){0},
                                                      &workload, &error),
                       &error)) {
        struct cody_weights_request request = cody_workload_request(&workload);

        assert(cody_workload_prompt(&workload, &prompt, &error));
        assert(cody_weights_compute(model, &request, &error));
        cody_buffer_free(&request.weights);
    }
    cody_workload_free(&prompt);
    cody_workload_free(&workload);
    if (model)
        model->close(model);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    struct cody_error error = {""};
    struct gguf_file file;

    if (!fuzz_explained(gguf_open(&file, data, size, &error), &error))
        return false;
    for (uint32_t i = 0; i < file.entry_count; i++)
        read_elements(&file.entries[i]);
    for (const struct gguf_tensor *t = file.tensors; t < file.tensors + file.tensor_count; t++) {
        assert(gguf_find_tensor(&file, t->name) == t);
        assert(!t->type || (t->data >= data && t->data <= data + size &&
                            t->size <= (size_t)(data + size - t->data)));
    }
    select_again(&file);
    gguf_close(&file);
    lower(data, size);
    return true;
}
