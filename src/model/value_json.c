#include "model/value_json.h"

#include "base/number.h"

#include <json-c/json.h>
#include <limits.h>

enum { DEEPEST_NESTING = 200, LONG_INTEGER = 20 /* characters, a sign included */ };

static struct value convert(struct json_object *object, struct arena *arena);

static struct value convert_array(struct json_object *array, struct arena *arena)
{
    struct values list = {0};
    for (size_t i = 0; i < json_object_array_length(array); i++)
        ARRAY_ADD(arena, &list, convert(json_object_array_get_idx(array, i), arena));
    return value_list(list);
}

static struct value convert_object(struct json_object *object, struct arena *arena)
{
    struct members map = {0};
    json_object_iter entry;
    json_object_object_foreachC (object, entry)
        ARRAY_ADD(arena, &map, (struct member){arena_text(arena, entry.key), convert(entry.val, arena)});
    return value_map(map);
}

static struct value convert(struct json_object *object, struct arena *arena)
{
    struct value spelled;
    switch (json_object_get_type(object)) {
    case json_type_boolean:
        return value_bool(json_object_get_boolean(object));
    case json_type_int:
        return value_from_spelling(arena, str_of(json_object_get_string(object)));
    case json_type_double:
        spelled = value_from_spelling(arena, str_of(json_object_get_string(object)));
        return spelled.kind == VALUE_NUMBER ? spelled : value_number(json_object_get_double(object));
    case json_type_string:
        return value_text(arena_text(arena, json_object_get_string(object)));
    case json_type_array:
        return convert_array(object, arena);
    case json_type_object:
        return convert_object(object, arena);
    default:
        return (struct value){0};
    }
}

static unsigned line_at(struct str text, size_t offset)
{
    unsigned line = 1;
    for (size_t i = 0; i < offset && i < text.len; i++)
        line += text.data[i] == '\n';
    return line;
}

/* The end of the string or comment that starts at `at`, or of the one byte there. */
static size_t skip_opaque(struct str text, size_t at)
{
    char c = text.data[at];
    if (c == '"' || c == '\'') {
        for (at++; at < text.len && text.data[at] != c; at++)
            at += text.data[at] == '\\';
        return at + 1;
    }
    struct str rest = str_skip(text, at + 1);
    const char *closer = c != '/'                      ? NULL
                         : str_take_prefix(&rest, "*") ? "*/"
                         : str_take_prefix(&rest, "/") ? "\n"
                                                       : NULL;
    if (!closer)
        return at + 1;
    size_t len = str_find(rest, closer);
    return len == STR_NOT_FOUND ? text.len : at + 2 + len + strlen(closer);
}

/* json-c clamps an integer beyond 64 bits without a word, so those that may be are put in quotes first. */
static struct str quote_long_integers(struct str text, struct buffer *quoted)
{
    size_t copied = 0;
    for (size_t at = 0, end; at < text.len; at = end) {
        bool is_integer = true;
        for (end = at; end < text.len && (is_word_char(text.data[end]) || text.data[end] == '.' ||
                                          text.data[end] == '+' || text.data[end] == '-');
             end++)
            is_integer &= is_digit(text.data[end]) || (end == at && text.data[end] == '-');
        if (end == at) {
            end = skip_opaque(text, at);
        } else if (is_integer && end - at >= LONG_INTEGER) {
            buffer_add_str(quoted, str_slice(text, copied, at));
            buffer_printf(quoted, "\"%.*s\"", STR_ARG(str_slice(text, at, end)));
            copied = end;
        }
    }
    if (!copied)
        return text;
    buffer_add_str(quoted, str_skip(text, copied));
    return buffer_str(quoted);
}

bool value_parse_json(struct str text, struct arena *arena, struct value *value, struct error *err)
{
    AUTO_BUFFER quoted = {0};
    text = quote_long_integers(text, &quoted);
    struct json_tokener *tokener = text.len < INT_MAX ? json_tokener_new_ex(DEEPEST_NESTING) : NULL;
    if (!tokener)
        return FAIL(err, "the JSON is too large to read");
    struct json_object *object = json_tokener_parse_ex(tokener, text.data ? text.data : "", (int)text.len);
    size_t end = json_tokener_get_parse_end(tokener);
    bool at_end = json_tokener_get_error(tokener) == json_tokener_continue;
    if (at_end) /* a bare number has no other end */
        object = json_tokener_parse_ex(tokener, "", 1);
    enum json_tokener_error problem = json_tokener_get_error(tokener);
    json_tokener_free(tokener);

    bool whole = problem == json_tokener_success && str_trim(str_skip(text, end)).len == 0;
    if (whole)
        *value = convert(object, arena);
    json_object_put(object);
    const char *cause = problem == json_tokener_success ? "text follows the document"
                        : at_end                        ? "it ends too soon"
                                                        : json_tokener_error_desc(problem);
    return whole || FAIL(err, "bad JSON at line %u: %s", line_at(text, end), cause);
}

/* Whether a number's spelling is one that JSON allows: not +1, .5, 5. or 007. */
static bool is_json_spelling(const char *text)
{
    double ignored;
    const char *digits = text + (*text == '-'), *point = strchr(digits, '.');
    return is_digit(digits[0]) && !(digits[0] == '0' && is_digit(digits[1])) && (!point || is_digit(point[1])) &&
           number_parse(str_of(text), &ignored);
}

void json_put_members(struct json_writer *json, const char *name, const struct members *members)
{
    json_open_object(json, name);
    FOR_EACH (member, members)
        json_put_value(json, member->name, member->value);
    json_close_object(json);
}

void json_put_value(struct json_writer *json, const char *name, struct value value)
{
    switch (value.kind) {
    case VALUE_NIL:
        json_put_null(json, name);
        break;
    case VALUE_BOOL:
        json_put_bool(json, name, value.boolean);
        break;
    case VALUE_NUMBER:
        if (value.text && is_json_spelling(value.text))
            json_put_raw(json, name, str_of(value.text));
        else
            json_put_number(json, name, value.number);
        break;
    case VALUE_TEXT:
        json_put_text(json, name, value.text);
        break;
    case VALUE_LIST:
        json_open_array(json, name);
        FOR_EACH (item, &value.list)
            json_put_value(json, NULL, *item);
        json_close_array(json);
        break;
    case VALUE_MAP:
        json_put_members(json, name, &value.map);
        break;
    }
}
