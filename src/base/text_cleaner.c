#include "base/text_cleaner.h"

#include "base/byte_vector.h"
#include "base/utf8.h"

enum { BELL = 7, ESCAPE = 27, BYTE_ORDER_MARK = 0xFEFF, LONGEST_CHARACTER = 4, SAMPLE_SIZE = 256, MOST_RETURNS = 3 };

/* Windows-1252 differs from Latin-1 in 0x80 to 0x9F. */
static const uint16_t windows_1252[] = {0x20AC, 0xFFFD, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021,
                                        0x02C6, 0x2030, 0x0160, 0x2039, 0x0152, 0xFFFD, 0x017D, 0xFFFD,
                                        0xFFFD, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014,
                                        0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xFFFD, 0x017E, 0x0178};

void text_cleaner_release(struct text_cleaner *cleaner)
{
    buffer_release(&cleaner->raw);
    buffer_release(&cleaner->decoded);
}

static uint32_t unit_at(const char *bytes, unsigned size, bool is_big_endian)
{
    uint32_t unit = 0;
    for (unsigned i = 0; i < size; i++)
        unit = unit << 8 | (unsigned char)bytes[is_big_endian ? i : size - 1 - i];
    return unit;
}

/* Text without a byte order mark shows its width by being mostly ASCII. */
static bool is_encoded_as(struct str sample, unsigned size, bool is_big_endian)
{
    size_t units = sample.len / size, ascii = 0;
    for (size_t i = 0; i < units; i++) {
        uint32_t unit = unit_at(sample.data + i * size, size, is_big_endian);
        if (i == 0 && unit == BYTE_ORDER_MARK)
            return true;
        ascii += unit > 0 && unit < 0x80;
    }
    return units > 1 && ascii * 2 > units;
}

static void detect_encoding(struct text_cleaner *cleaner, struct str start)
{
    struct str sample = str_slice(start, 0, SAMPLE_SIZE);
    for (cleaner->unit_size = 4; cleaner->unit_size > 1; cleaner->unit_size /= 2) {
        bool is_little_endian = is_encoded_as(sample, cleaner->unit_size, false);
        cleaner->is_big_endian = !is_little_endian && is_encoded_as(sample, cleaner->unit_size, true);
        /* The two orders look alike when shifted by a byte, so a mark overrules the count. */
        if (is_little_endian && unit_at(sample.data, cleaner->unit_size, true) == BYTE_ORDER_MARK)
            cleaner->is_big_endian = true;
        if (is_little_endian || cleaner->is_big_endian)
            return;
    }
}

/* Appends UTF-16 or UTF-32 as UTF-8, and gives what is left of it. */
static struct str decode(struct text_cleaner *cleaner, struct str raw, bool is_last)
{
    unsigned size = cleaner->unit_size;
    while (raw.len >= (is_last ? size : LONGEST_CHARACTER)) {
        uint32_t character = unit_at(raw.data, size, cleaner->is_big_endian);
        raw = str_skip(raw, size);
        uint32_t low = size == 2 && raw.len >= 2 ? unit_at(raw.data, 2, cleaner->is_big_endian) : 0;
        if ((character & ~0x3FFU) == 0xD800 && (low & ~0x3FFU) == 0xDC00) {
            character = 0x10000 + ((character & 0x3FF) << 10 | (low & 0x3FF));
            raw = str_skip(raw, 2);
        }
        bool is_valid = character <= 0x10FFFF && (character & ~0x7FFU) != 0xD800;
        utf8_add(&cleaner->decoded, is_valid ? character : REPLACEMENT_CHARACTER);
    }
    return raw;
}

/* For a byte or a vector of them. As signed bytes, those beyond ASCII are negative. */
#define NEEDS_A_LOOK(bytes) (((bytes) <= 0) | ((bytes) == '\r') | ((bytes) == ESCAPE))

static size_t skip_plain_ascii(struct str text, size_t at)
{
    for (; at + 64 <= text.len; at += 64) {
        const char *bytes = text.data + at;
        byte_vector a = byte_vector_load(bytes), b = byte_vector_load(bytes + 16);
        byte_vector c = byte_vector_load(bytes + 32), d = byte_vector_load(bytes + 48);
        if (byte_vector_any(NEEDS_A_LOOK(a) | NEEDS_A_LOOK(b) | NEEDS_A_LOOK(c) | NEEDS_A_LOOK(d)))
            break;
    }
    while (at < text.len && !NEEDS_A_LOOK((signed char)text.data[at]))
        at++;
    return at;
}

/* How much of text needs no change. */
static size_t clean_length(struct str text)
{
    size_t at = skip_plain_ascii(text, 0);
    while (at < text.len && (unsigned char)text.data[at] >= 0x80) {
        struct str rest = str_skip(text, at);
        if (utf8_next(&rest) == BYTE_ORDER_MARK || text.len - rest.len == at + 1)
            break;
        at = text.len - rest.len;
        if (at < text.len && !NEEDS_A_LOOK((signed char)text.data[at]))
            at = skip_plain_ascii(text, at);
    }
    return at;
}

/* Whether byte belongs to an escape code. A line end never does, so that a broken code hides one line at most. */
static bool take_escape_byte(struct text_cleaner *cleaner, unsigned char byte)
{
    bool is_string = cleaner->escape == ESCAPE_STRING, is_first = cleaner->escape == ESCAPE_STARTED;
    if (byte == ESCAPE) {
        cleaner->escape = ESCAPE_STARTED;
        return true;
    }
    if (!cleaner->escape || byte == '\n' || byte == '\r' || (!is_string && (byte < ' ' || byte > '~'))) {
        cleaner->escape = ESCAPE_NONE;
        return false;
    }
    if (is_string)
        cleaner->escape = byte == BELL ? ESCAPE_NONE : ESCAPE_STRING;
    else if (is_first && strchr("]PX^_", byte))
        cleaner->escape = ESCAPE_STRING;
    else if (is_first ? byte == '[' : cleaner->escape == ESCAPE_CONTROL && byte < '@')
        cleaner->escape = ESCAPE_CONTROL;
    else
        cleaner->escape = byte < '0' ? ESCAPE_SHORT : ESCAPE_NONE;
    return true;
}

static void add_returns(struct text_cleaner *cleaner, struct buffer *text, unsigned kept)
{
    for (; cleaner->returns > kept; cleaner->returns--) {
        buffer_add_char(text, '\n');
        cleaner->is_within_line = false;
    }
}

/* Writes what was held back until the next character was known. NULs within a line become one space, so that they
 * do not join two numbers into one. */
static void prepare_for(struct text_cleaner *cleaner, struct buffer *text, char next)
{
    if (next == '\n')
        cleaner->returns = 0;
    add_returns(cleaner, text, 0);
    if (cleaner->has_gap && cleaner->is_within_line && next != '\n')
        buffer_add_char(text, ' ');
    cleaner->has_gap = false;
}

/* Takes one character that is not clean off the front of *raw. */
static void take_odd_character(struct text_cleaner *cleaner, struct str *raw, struct buffer *text)
{
    unsigned char byte = (unsigned char)raw->data[0];
    if (utf8_next(raw) == BYTE_ORDER_MARK)
        return;
    if (byte == '\r') {
        cleaner->returns++;
        add_returns(cleaner, text, MOST_RETURNS);
    } else if (byte == '\0') {
        cleaner->has_gap = true;
    } else {
        prepare_for(cleaner, text, (char)byte);
        utf8_add(text, byte < 0xA0 ? windows_1252[byte & 0x1F] : byte);
        cleaner->is_within_line = true;
    }
}

/* Appends raw, cleaned, and gives what is left of it. */
static struct str clean_utf8(struct text_cleaner *cleaner, struct str raw, bool is_whole, struct buffer *text)
{
    while (raw.len >= (is_whole ? 1 : LONGEST_CHARACTER)) {
        if (take_escape_byte(cleaner, (unsigned char)raw.data[0])) {
            raw = str_skip(raw, 1);
            continue;
        }
        size_t len = clean_length(raw);
        if (!len) {
            take_odd_character(cleaner, &raw, text);
            continue;
        }
        prepare_for(cleaner, text, raw.data[0]);
        buffer_add_str(text, (struct str){raw.data, len});
        cleaner->is_within_line = raw.data[len - 1] != '\n';
        raw = str_skip(raw, len);
    }
    return raw;
}

static void clean_raw(struct text_cleaner *cleaner, struct buffer *text, bool is_last)
{
    struct str rest = buffer_str(&cleaner->raw);
    if (cleaner->unit_size == 1) {
        rest = clean_utf8(cleaner, rest, is_last, text);
    } else {
        buffer_set_len(&cleaner->decoded, 0);
        rest = decode(cleaner, rest, is_last);
        clean_utf8(cleaner, buffer_str(&cleaner->decoded), true, text);
    }
    if (rest.len)
        memmove(cleaner->raw.data, rest.data, rest.len);
    buffer_set_len(&cleaner->raw, rest.len);
    if (is_last)
        add_returns(cleaner, text, 0);
}

void text_cleaner_clean(struct text_cleaner *cleaner, struct buffer *text, size_t from, bool is_last)
{
    struct str bytes = str_skip(buffer_str(text), from);
    if (!cleaner->unit_size && !cleaner->raw.len && bytes.len >= SAMPLE_SIZE)
        detect_encoding(cleaner, bytes);
    bool holds_nothing = !cleaner->raw.len && !cleaner->escape && !cleaner->returns && !cleaner->has_gap;
    size_t kept = cleaner->unit_size == 1 && holds_nothing ? clean_length(bytes) : 0;
    if (kept)
        cleaner->is_within_line = bytes.data[kept - 1] != '\n';
    if (kept == bytes.len && !is_last)
        return;

    buffer_add_str(&cleaner->raw, str_skip(bytes, kept));
    buffer_set_len(text, from + kept);
    if (!cleaner->unit_size && (is_last || cleaner->raw.len >= SAMPLE_SIZE))
        detect_encoding(cleaner, buffer_str(&cleaner->raw));
    if (cleaner->unit_size)
        clean_raw(cleaner, text, is_last);
}
