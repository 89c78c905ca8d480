#include "base/utf8.h"

struct range {
    uint32_t first, last;
};

static const struct range zero_width[] = {{0x300, 0x36F},   {0x1AB0, 0x1AFF}, {0x1DC0, 0x1DFF}, {0x200B, 0x200F},
                                          {0x20D0, 0x20FF}, {0xFE00, 0xFE0F}, {0xFE20, 0xFE2F}};
static const struct range double_width[] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF},   {0xAC00, 0xD7A3},
                                            {0xF900, 0xFAFF}, {0xFE30, 0xFE6F},   {0xFF00, 0xFF60},
                                            {0xFFE0, 0xFFE6}, {0x1F300, 0x1FAFF}, {0x20000, 0x3FFFD}};
/* Control codes, and the marks that reverse the direction of what follows. */
static const struct range steering[] = {{0, 0x1F}, {0x7F, 0x9F}, {0x202A, 0x202E}, {0x2066, 0x2069}};

static bool is_among(uint32_t character, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && character >= ranges[i].first; i++)
        if (character <= ranges[i].last)
            return true;
    return false;
}

uint32_t utf8_next(struct str *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text->data;
    size_t len = bytes[0] < 0x80 ? 1 : bytes[0] < 0xC0 ? 0 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    bool valid = len > 0 && len <= text->len && bytes[0] < 0xF8;
    uint32_t character = len == 1 ? bytes[0] : bytes[0] & (0x7FU >> len);
    for (size_t i = 1; valid && i < len; i++) {
        valid = (bytes[i] & 0xC0) == 0x80;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    valid = valid && character >= smallest[len] && character <= 0x10FFFF && (character < 0xD800 || character > 0xDFFF);
    *text = str_skip(*text, valid ? len : 1);
    return valid ? character : REPLACEMENT_CHARACTER;
}

void utf8_add(struct buffer *out, uint32_t character)
{
    static const uint32_t first_byte[] = {0, 0xC0, 0xE0, 0xF0};
    unsigned following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    buffer_add_char(out, (char)(first_byte[following] | character >> (6 * following)));
    while (following--)
        buffer_add_char(out, (char)(0x80 | ((character >> (6 * following)) & 0x3F)));
}

size_t utf8_width(struct str text)
{
    size_t width = 0;
    while (text.len) {
        uint32_t character = utf8_next(&text);
        if (!is_among(character, zero_width, COUNT_OF(zero_width)))
            width += is_among(character, double_width, COUNT_OF(double_width)) ? 2 : 1;
    }
    return width;
}

void utf8_add_printable(struct buffer *out, struct str text)
{
    while (text.len) {
        uint32_t character = utf8_next(&text);
        if (character == '\t')
            buffer_add_char(out, ' ');
        else if (character == '\n')
            buffer_add(out, "\\n");
        else if (is_among(character, steering, COUNT_OF(steering)))
            buffer_printf(out, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        else
            utf8_add(out, character);
    }
}
