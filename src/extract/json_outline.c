#include "extract/json_outline.h"

#include "base/number.h"
#include "model/value_json.h"

#include <stdlib.h>

enum { LARGEST_VALUE = 1 << 20 };

struct cursor {
    struct str text;
    size_t at;
    bool has_member, is_too_deep;
};

/* The next byte that is not blank; 0 at the end. */
static char peek(struct cursor *cursor)
{
    for (; cursor->at < cursor->text.len; cursor->at++)
        if (!is_blank(cursor->text.data[cursor->at]))
            return cursor->text.data[cursor->at];
    return 0;
}

static bool accept(struct cursor *cursor, char c)
{
    bool is_there = peek(cursor) == c;
    cursor->at += is_there;
    return is_there;
}

static bool is_not_finite(struct str word)
{
    str_take_prefix(&word, "-");
    return str_is(word, "NaN") || str_is(word, "Infinity") || str_is(word, "nan") || str_is(word, "inf");
}

static enum json_token_kind word_kind(struct str word)
{
    struct str digits = word;
    str_take_prefix(&digits, "-");
    if (digits.len && is_digit(digits.data[0]))
        return JSON_NUMERAL;
    if (str_is(word, "true") || str_is(word, "false") || str_is(word, "null"))
        return JSON_KEYWORD;
    return is_not_finite(word) ? JSON_NOT_FINITE : JSON_NO_TOKEN;
}

struct json_token json_token_at(struct str text)
{
    size_t len = 0;
    if (!text.len || text.data[0] != '"') {
        while (len < text.len && (is_word_char(text.data[len]) || (text.data[len] && strchr("+-.", text.data[len]))))
            len++;
        return (struct json_token){len, word_kind(str_slice(text, 0, len))};
    }
    len = 1;
    for (bool is_escaped = false; len < text.len && text.data[len] != '\n';) {
        char c = text.data[len++];
        if (c == '"' && !is_escaped)
            return (struct json_token){len, JSON_STRING};
        is_escaped = c == '\\' && !is_escaped;
    }
    return (struct json_token){len, JSON_NO_TOKEN};
}

static enum json_token_kind pass_token(struct cursor *cursor)
{
    struct json_token token = json_token_at(str_skip(cursor->text, cursor->at));
    cursor->at += token.len;
    return token.kind;
}

static bool pass_string(struct cursor *cursor)
{
    return peek(cursor) == '"' && pass_token(cursor) == JSON_STRING;
}

static bool pass_value(struct cursor *cursor, unsigned depth)
{
    char opener = peek(cursor), closer = opener == '{' ? '}' : ']';
    if (opener != '{' && opener != '[')
        return pass_token(cursor) != JSON_NO_TOKEN;
    cursor->is_too_deep = depth == JSON_DEEPEST_NESTING;
    if (cursor->is_too_deep)
        return false;
    cursor->at++;
    while (!accept(cursor, closer)) {
        if (opener == '{' && !(pass_string(cursor) && accept(cursor, ':')))
            return false;
        cursor->has_member |= opener == '{';
        if (!pass_value(cursor, depth + 1) || (!accept(cursor, ',') && peek(cursor) != closer))
            return false;
    }
    return true;
}

struct json_extent json_measure(struct str text)
{
    struct cursor cursor = {text};
    enum json_state state = pass_value(&cursor, 0)  ? JSON_WHOLE
                            : cursor.is_too_deep    ? JSON_TOO_DEEP
                            : cursor.at == text.len ? JSON_OPEN
                                                    : JSON_BROKEN;
    return (struct json_extent){state, cursor.at, cursor.has_member};
}

bool json_pointer_parse(const char *pointer, struct arena *arena, struct texts *steps, struct error *err)
{
    struct str rest = str_of(pointer), piece;
    if (rest.len && !str_take_prefix(&rest, "/")) {
        error_set(err, "the JSON Pointer `%s` does not start with /", pointer);
        return FAIL_HINT(err, "write the names and positions between slashes, as in /results/0/time");
    }
    while (*pointer && str_next_piece(&rest, '/', &piece)) {
        char *step = arena_str(arena, piece), *end = step;
        for (const char *at = step; *at; at++) {
            if (*at == '~' && at[1] != '0' && at[1] != '1') {
                error_set(err, "the JSON Pointer `%s` has a lone ~", pointer);
                return FAIL_HINT(err, "within a name, write ~0 for ~ and ~1 for /");
            }
            *end++ = (char)(*at != '~' ? *at : *++at == '0' ? '~' : '/');
        }
        *end = '\0';
        ARRAY_ADD(arena, steps, step);
    }
    return true;
}

static struct str take_value(struct cursor *cursor)
{
    peek(cursor);
    size_t start = cursor->at;
    pass_value(cursor, 0);
    return str_slice(cursor->text, start, cursor->at);
}

bool json_next_item(struct str *rest, struct str *name, struct str *item)
{
    struct cursor cursor = {*rest};
    if (!(accept(&cursor, ',') || accept(&cursor, '[') || accept(&cursor, '{')) || strchr("]}", peek(&cursor)))
        return false;
    *name = str_of("");
    *item = take_value(&cursor);
    if (accept(&cursor, ':')) {
        *name = *item;
        *item = take_value(&cursor);
    }
    *rest = str_skip(*rest, cursor.at);
    return true;
}

static bool is_named(struct str quoted, const char *step)
{
    if (!memchr(quoted.data, '\\', quoted.len))
        return str_is(str_slice(quoted, 1, quoted.len - 1), step);
    AUTO_ARENA arena = {0};
    AUTO_ERROR ignored = {0};
    struct value name;
    return json_read_value(quoted, &arena, &name, &ignored) && text_equal(name.text, step);
}

/* Of two members with one name the last counts, as in most readers. */
static struct str follow_step(struct str value, const char *step)
{
    struct str found = {0}, name, item;
    uint64_t wanted;
    bool is_position = number_parse_count(str_of(step), &wanted);
    for (uint64_t position = 0; json_next_item(&value, &name, &item); position++) {
        if (!name.len && (!is_position || position == wanted))
            return is_position ? item : found;
        if (name.len && is_named(name, step))
            found = item;
    }
    return found;
}

struct str json_follow(struct str value, const struct texts *steps)
{
    for (size_t i = 0; i < steps->count && value.data; i++)
        value = follow_step(value, steps->items[i]);
    return value;
}

bool json_read_value(struct str text, struct arena *arena, struct value *value, struct error *err)
{
    struct spelled_number number;
    if (text.len > LARGEST_VALUE)
        return FAIL(err, "the value is larger than the limit of %d MiB", LARGEST_VALUE >> 20);
    if (text.data[0] == '"' && !memchr(text.data, '\\', text.len))
        *value = value_text(arena_str(arena, str_slice(text, 1, text.len - 1)));
    else if (is_not_finite(text))
        *value = value_number(strtod(arena_str(arena, text), NULL));
    else if (number_scan(text, &number) == text.len)
        *value = value_from_spelling(arena, text);
    else
        return value_parse_json(text, arena, value, err);
    return true;
}
