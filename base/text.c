#include "base/text.h"

#include <iconv.h>
#include <string.h>

#include "base/file.h"

static bool starts_with(const uint8_t *data, size_t size, const char *mark)
{
    return size >= strlen(mark) && !memcmp(data, mark, strlen(mark));
}

static bool from_utf16(const uint8_t *data, size_t size, struct cody_buffer *text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    size_t room = 2 * size;
    char *from = (char *)data, *to = cody_buffer_extend(text, room);

    if (converter == (iconv_t)-1)
        return false;
    bool converted = iconv(converter, &from, &size, &to, &room) != (size_t)-1;

    iconv_close(converter);
    text->size -= room;
    return converted;
}

bool cody_text_decode(const uint8_t *data, size_t size, struct cody_buffer *text,
                      struct cody_error *error)
{
    size_t mark = starts_with(data, size, "\xef\xbb\xbf") ? 3 : 0, kept = 0;
    bool decoded = true;

    if (starts_with(data, size, "\xff\xfe") || starts_with(data, size, "\xfe\xff"))
        decoded = from_utf16(data, size, text);
    else
        cody_buffer_add(text, data + mark, size - mark);
    if (!decoded || memchr(text->data, 0, text->size)) {
        cody_buffer_wipe(text);
        return cody_fail(error, "this is not text; save it as UTF-8");
    }
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] != '\r')
            text->data[kept++] = text->data[i];
        else if (i + 1 == text->size || text->data[i + 1] != '\n')
            text->data[kept++] = '\n';
    }
    text->data[text->size = kept] = 0;
    return true;
}

bool cody_text_read(const char *path, size_t limit, struct cody_buffer *text,
                    struct cody_error *error)
{
    struct cody_buffer bytes = {0};

    if (!cody_file_read(path, limit, &bytes, error))
        return false;
    bool decoded = cody_text_decode(bytes.data, bytes.size, text, error);

    cody_buffer_wipe(&bytes);
    return decoded || cody_fail_within(error, "%s", path);
}
