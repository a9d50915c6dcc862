#include "softgpu/text.h"

#include <stdint.h>

struct line {
    char *text;
    unsigned length;
};

static void put(struct line *line, char letter)
{
    if (line->length + 1 < SOFTGPU_TEXT_SIZE)
        line->text[line->length++] = letter;
}

static void put_number(struct line *line, uint64_t number, unsigned base)
{
    if (number >= base)
        put_number(line, number / base, base);
    put(line, "0123456789abcdef"[number % base]);
}

void softgpu_vformat(char *text, const char *format, va_list args)
{
    struct line line = {text, 0};

    for (; *format; format++) {
        if (*format != '%') {
            put(&line, *format);
        } else if (*++format == 's') {
            for (const char *at = va_arg(args, const char *); *at; at++)
                put(&line, *at);
        } else if (*format == 'l') {
            put_number(&line, va_arg(args, uint64_t), 16);
            format++;
        } else {
            put_number(&line, va_arg(args, unsigned), *format == 'x' ? 16 : 10);
        }
    }
    text[line.length] = '\0';
}
