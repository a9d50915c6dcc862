#include "workload/gguf/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "GGUF"
#define DEFAULT_ALIGNMENT 32
#define MAX_ELEMENTS (1ull << 40)
#define CUT_SHORT "the GGUF file is damaged or cut short; download it again"

static const uint8_t kind_sizes[GGUF_KINDS] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

bool cody_is_gguf(const uint8_t *data, size_t size)
{
    return size >= 4 && !memcmp(data, MAGIC, 4);
}

struct gguf_text gguf_next_text(struct cody_reader *elements)
{
    uint64_t size = cody_read_fixed(elements, 8);
    const uint8_t *at = cody_read_bytes(elements, size);

    return at ? (struct gguf_text){(const char *)at, size} : (struct gguf_text){"", 0};
}

double gguf_next_number(struct cody_reader *elements, enum gguf_kind kind)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } number = {cody_read_fixed(elements, kind_sizes[kind])};

    switch (kind) {
    case GGUF_INT8:
        return (int8_t)number.bits;
    case GGUF_INT16:
        return (int16_t)number.bits;
    case GGUF_INT32:
        return (int32_t)number.bits;
    case GGUF_INT64:
        return (double)(int64_t)number.bits;
    case GGUF_FLOAT32:
        return number.single;
    case GGUF_FLOAT64:
        return number.twice;
    default:
        return (double)number.bits;
    }
}

bool gguf_text_is(struct gguf_text text, const char *string)
{
    return text.size == strlen(string) && !memcmp(text.at, string, text.size);
}

static bool read_entry(struct cody_reader *reader, struct gguf_entry *entry,
                       struct cody_error *error)
{
    entry->whole = *reader;
    entry->key = gguf_next_text(reader);
    uint64_t kind = cody_read_fixed(reader, 4);

    entry->is_array = kind == GGUF_ARRAY;
    kind = entry->is_array ? cody_read_fixed(reader, 4) : kind;
    entry->count = entry->is_array ? cody_read_fixed(reader, 8) : 1;
    if (reader->failed || entry->count > reader->left)
        return cody_fail(error, CUT_SHORT);
    if (kind >= GGUF_KINDS || kind == GGUF_ARRAY)
        return cody_fail(error, "%.*s is a nested array, or of no type that GGUF has",
                         GGUF_QUOTE(entry->key));
    entry->kind = (enum gguf_kind)kind;
    entry->elements = *reader;
    for (uint64_t i = 0; kind == GGUF_STRING && i < entry->count && !reader->failed; i++)
        gguf_next_text(reader);
    cody_read_bytes(reader, entry->count * kind_sizes[kind]);
    entry->elements.left -= reader->left;
    entry->whole.left -= reader->left;
    return !reader->failed || cody_fail(error, CUT_SHORT);
}

static int compare_texts(struct gguf_text one, struct gguf_text other)
{
    return one.size != other.size ? (one.size > other.size) - (one.size < other.size)
                                  : memcmp(one.at, other.at, one.size);
}

static int compare_entries(const void *one, const void *other)
{
    return compare_texts(((const struct gguf_entry *)one)->key,
                         ((const struct gguf_entry *)other)->key);
}

static bool read_entries(struct gguf_file *file, struct cody_reader *reader,
                         struct cody_error *error)
{
    for (uint32_t i = 0; i < file->entry_count; i++)
        if (!read_entry(reader, &file->entries[i], error))
            return false;
    qsort(file->entries, file->entry_count, sizeof(*file->entries), compare_entries);
    for (uint32_t i = 1; i < file->entry_count; i++)
        if (!compare_entries(&file->entries[i - 1], &file->entries[i]))
            return cody_fail(error, "it has the key %.*s twice", GGUF_QUOTE(file->entries[i].key));
    return true;
}

static bool read_tensor(struct cody_reader *reader, struct gguf_tensor *tensor, uint64_t *offset,
                        struct cody_error *error)
{
    struct gguf_text name = gguf_next_text(reader);
    uint64_t rank = cody_read_fixed(reader, 4), count = 1;

    if (name.size >= sizeof(tensor->name) || memchr(name.at, 0, name.size) || rank > GGUF_MAX_RANK)
        return cody_fail(error, CUT_SHORT);
    memcpy(tensor->name, name.at, name.size);
    for (unsigned i = 0; i < GGUF_MAX_RANK; i++) {
        tensor->dims[i] = i < rank ? cody_read_fixed(reader, 8) : 1;
        if (tensor->dims[i] > MAX_ELEMENTS ||
            __builtin_mul_overflow(count, tensor->dims[i], &count) || count > MAX_ELEMENTS)
            return cody_fail(error, CUT_SHORT);
    }
    tensor->type_number = (uint32_t)cody_read_fixed(reader, 4);
    *offset = cody_read_fixed(reader, 8);
    if (reader->failed)
        return cody_fail(error, CUT_SHORT);
    if (!(tensor->type = gguf_type_of(tensor->type_number)))
        return true;
    tensor->size = count / tensor->type->block * tensor->type->block_size;
    return tensor->dims[0] % tensor->type->block == 0 ||
           cody_fail(error, "the rows of %s are not whole blocks of %s", tensor->name,
                     tensor->type->name);
}

static int compare_tensors(const void *one, const void *other)
{
    return strcmp(((const struct gguf_tensor *)one)->name,
                  ((const struct gguf_tensor *)other)->name);
}

static bool place_tensors(struct gguf_file *file, const uint64_t *offsets, const uint8_t *data,
                          size_t size, size_t listed, struct cody_error *error)
{
    double stated = DEFAULT_ALIGNMENT;

    if (!gguf_number(file, "general.alignment", &stated, error))
        return false;
    uint64_t alignment = stated >= 1 && stated <= UINT32_MAX ? (uint64_t)stated : 0;

    if (!alignment || alignment & (alignment - 1))
        return cody_fail(error, "general.alignment is no power of two");
    uint64_t start = (listed + alignment - 1) & ~(alignment - 1);

    for (uint32_t i = 0; i < file->tensor_count; i++) {
        struct gguf_tensor *tensor = &file->tensors[i];

        if (start > size || offsets[i] > size - start || tensor->size > size - start - offsets[i])
            return cody_fail(error, CUT_SHORT);
        tensor->data = data + start + offsets[i];
    }
    qsort(file->tensors, file->tensor_count, sizeof(*file->tensors), compare_tensors);
    for (uint32_t i = 1; i < file->tensor_count; i++)
        if (!compare_tensors(&file->tensors[i - 1], &file->tensors[i]))
            return cody_fail(error, "it has the tensor %s twice", file->tensors[i].name);
    return true;
}

static bool read_header(struct gguf_file *file, struct cody_reader *reader,
                        struct cody_error *error)
{
    if (!cody_is_gguf(reader->at, reader->left))
        return cody_fail(error, "this is no GGUF file");
    cody_read_bytes(reader, 4);
    uint64_t version = cody_read_fixed(reader, 4);
    uint64_t tensors = cody_read_fixed(reader, 8), entries = cody_read_fixed(reader, 8);

    if (reader->failed)
        return cody_fail(error, CUT_SHORT);
    if (version && !(version & 0xffff))
        return cody_fail(error, "the GGUF file is big-endian; get a little-endian one");
    if (version != 2 && version != 3)
        return cody_fail_as(error, CODY_CAUSE_UNSUPPORTED,
                            "the file is of GGUF version %" PRIu64 ", and cody reads 2 and 3",
                            version);
    if (tensors > GGUF_MAX_TENSORS || entries > GGUF_MAX_ENTRIES)
        return cody_fail(error, "the GGUF file is over the limit of %u tensors and %u keys",
                         GGUF_MAX_TENSORS, GGUF_MAX_ENTRIES);
    file->tensor_count = (uint32_t)tensors;
    file->entry_count = (uint32_t)entries;
    return true;
}

bool gguf_open(struct gguf_file *file, const uint8_t *data, size_t size, struct cody_error *error)
{
    struct cody_reader reader = cody_reader_of(data, size);

    *file = (struct gguf_file){0};
    if (!read_header(file, &reader, error))
        return false;
    uint64_t *offsets = cody_alloc(file->tensor_count, sizeof(*offsets));

    file->entries = cody_alloc(file->entry_count, sizeof(*file->entries));
    file->tensors = cody_alloc(file->tensor_count, sizeof(*file->tensors));
    bool done = read_entries(file, &reader, error);

    for (uint32_t i = 0; done && i < file->tensor_count; i++)
        done = read_tensor(&reader, &file->tensors[i], &offsets[i], error);
    done = done && place_tensors(file, offsets, data, size, size - reader.left, error);
    free(offsets);
    if (!done)
        gguf_close(file);
    return done;
}

void gguf_close(struct gguf_file *file)
{
    free(file->entries);
    free(file->tensors);
    *file = (struct gguf_file){0};
}

const struct gguf_entry *gguf_find(const struct gguf_file *file, const char *key)
{
    return bsearch(&(struct gguf_entry){.key = {key, strlen(key)}}, file->entries,
                   file->entry_count, sizeof(*file->entries), compare_entries);
}

static int compare_name(const void *name, const void *tensor)
{
    return strcmp(name, ((const struct gguf_tensor *)tensor)->name);
}

const struct gguf_tensor *gguf_find_tensor(const struct gguf_file *file, const char *name)
{
    return bsearch(name, file->tensors, file->tensor_count, sizeof(*file->tensors), compare_name);
}

bool gguf_number(const struct gguf_file *file, const char *key, double *value,
                 struct cody_error *error)
{
    const struct gguf_entry *entry = gguf_find(file, key);

    if (!entry)
        return true;
    if (entry->is_array || entry->kind == GGUF_STRING)
        return cody_fail(error, "%s has to be one number", key);
    struct cody_reader elements = entry->elements;

    *value = gguf_next_number(&elements, entry->kind);
    return true;
}

bool gguf_text(const struct gguf_file *file, const char *key, struct gguf_text *value,
               struct cody_error *error)
{
    const struct gguf_entry *entry = gguf_find(file, key);

    if (!entry)
        return true;
    if (entry->is_array || entry->kind != GGUF_STRING)
        return cody_fail(error, "%s has to be one string", key);
    struct cody_reader elements = entry->elements;

    *value = gguf_next_text(&elements);
    return true;
}

static bool starts_with(struct gguf_text text, const char *prefix)
{
    return text.size >= strlen(prefix) && !memcmp(text.at, prefix, strlen(prefix));
}

void gguf_select(const struct gguf_file *file, const char *prefix, struct cody_buffer *out)
{
    struct {
        char magic[4];
        uint32_t version;
        uint64_t tensors, entries;
    } header = {{'G', 'G', 'U', 'F'}, 3, 0, 0};

    for (uint32_t i = 0; i < file->entry_count; i++)
        header.entries += starts_with(file->entries[i].key, prefix);
    cody_buffer_add(out, &header, sizeof(header));
    for (const struct gguf_entry *e = file->entries; e < file->entries + file->entry_count; e++)
        if (starts_with(e->key, prefix))
            cody_buffer_add(out, e->whole.at, e->whole.left);
}
