#include "extract/format_json.h"

#include "base/number.h"
#include "extract/json_outline.h"

#define CUT_OFF_MEMBER "(cut off)"

static char innermost_closer(const struct json_finder *finder)
{
    return (char)(finder->now.depth ? finder->closers.data[finder->now.depth - 1] : '\0');
}

static void append(struct json_finder *finder, struct str text)
{
    buffer_set_len(&finder->text, finder->now.len);
    buffer_add_str(&finder->text, text);
    finder->now.len = finder->text.len;
}

static void accept(struct json_finder *finder, struct str token, enum json_expectation next)
{
    append(finder, token);
    finder->now.expected = next;
    if (next == EXPECT_COMMA || next == EXPECT_FIRST_NAME || next == EXPECT_FIRST_VALUE) {
        finder->now.closable_len = finder->now.len;
        finder->now.closable_depth = finder->now.depth;
    }
}

static void close_what_is_open(struct json_finder *finder)
{
    finder->now.len = finder->now.closable_len;
    for (size_t depth = finder->now.closable_depth; depth > 0; depth--) {
        if (finder->closers.data[depth - 1] == ']') {
            append(finder, str_of("]"));
            continue;
        }
        append(finder, str_of(finder->text.data[finder->now.len - 1] == '{' ? "" : ","));
        append(finder, str_of("\"" CUT_OFF_MEMBER "\":true}"));
    }
}

static void hand_over(struct json_finder *finder)
{
    if (finder->now.has_member) {
        finder->document.is_cut_off = finder->now.depth > 0;
        close_what_is_open(finder);
        finder->document.text = (struct str){finder->text.data, finder->now.len};
        finder->found(finder->context, &finder->document);
    }
    finder->now = finder->safe = (struct json_mark){0};
    finder->document = (struct json_document){0};
    finder->is_indented = false;
    finder->names = (struct lookup){0};
    finder->last_objects = (struct indices){0};
    arena_reset(&finder->arena);
}

/* 0 if it does not end on this line. */
static size_t string_length(struct str text)
{
    struct json_token token = json_token_at(text);
    return token.kind == JSON_STRING ? token.len : 0;
}

static size_t take_opener(struct json_finder *finder, struct str text)
{
    if (finder->now.depth == DEEPEST_JSON_NESTING)
        return 0;
    buffer_set_len(&finder->closers, finder->now.depth++);
    finder->object_at_depth[finder->now.depth] = ++finder->objects;
    buffer_add_char(&finder->closers, text.data[0] == '{' ? '}' : ']');
    accept(finder, str_slice(text, 0, 1), text.data[0] == '{' ? EXPECT_FIRST_NAME : EXPECT_FIRST_VALUE);
    return 1;
}

static size_t take_value(struct json_finder *finder, struct str text)
{
    if (text.data[0] == '{' || text.data[0] == '[')
        return take_opener(finder, text);
    struct json_token token = json_token_at(text);
    struct str word = str_slice(text, 0, token.len);
    struct spelled_number number;
    if (token.kind == JSON_NO_TOKEN || (token.kind == JSON_NUMERAL && number_scan(word, &number) != word.len))
        return 0;
    accept(finder, token.kind == JSON_NOT_FINITE ? str_of("null") : word, EXPECT_COMMA);
    return token.len;
}

static void take_name(struct json_finder *finder, struct str quoted)
{
    /* For a moment, the depth stands in for the opening quote. */
    size_t start = finder->now.len, object = finder->object_at_depth[finder->now.depth];
    append(finder, quoted);
    finder->text.data[start] = (char)finder->now.depth;
    size_t place = lookup_add(&finder->names, &finder->arena, (struct str){finder->text.data + start, quoted.len},
                              finder->last_objects.count);
    if (place == finder->last_objects.count)
        ARRAY_ADD(&finder->arena, &finder->last_objects, 0);
    finder->now.len = start;
    append(finder, str_of(finder->last_objects.items[place] == object ? "\"" JSON_REPEAT_MARK : "\""));
    accept(finder, str_skip(quoted, 1), EXPECT_COLON);
    finder->last_objects.items[place] = object;
}

/* The length of the token that text starts with, or 0 if none fits here. */
static size_t take_token(struct json_finder *finder, struct str text)
{
    enum json_expectation expected = finder->now.expected;
    char first = text.data[0];
    bool may_close = expected == EXPECT_COMMA || expected == EXPECT_FIRST_NAME || expected == EXPECT_FIRST_VALUE;
    bool follows_comma = finder->now.len && finder->text.data[finder->now.len - 1] == ',';
    size_t len = 1;
    if ((may_close || follows_comma) && first == innermost_closer(finder)) {
        finder->now.len -= follows_comma; /* left by one who deleted the last item */
        finder->now.depth--;
        accept(finder, str_slice(text, 0, 1), EXPECT_COMMA);
        finder->safe = finder->now;
    } else if (expected == EXPECT_VALUE || expected == EXPECT_FIRST_VALUE) {
        return take_value(finder, text);
    } else if (expected == EXPECT_COMMA && first == ',') {
        accept(finder, str_of(","), innermost_closer(finder) == '}' ? EXPECT_NAME : EXPECT_VALUE);
    } else if (expected == EXPECT_COMMA && first == '{' && innermost_closer(finder) == ']') {
        append(finder, str_of(",")); /* it went with another program's text */
        return take_opener(finder, text);
    } else if (expected == EXPECT_COLON && first == ':') {
        accept(finder, str_of(":"), EXPECT_VALUE);
        finder->now.has_member = true;
    } else if (expected != EXPECT_COMMA && expected != EXPECT_COLON && first == '"' && (len = string_length(text))) {
        take_name(finder, str_slice(text, 0, len));
    } else {
        return 0;
    }
    return len;
}

/* A bracket at the margin starts another document, unless this one has all its lines there. */
static bool starts_anew(const struct json_finder *finder, struct str line)
{
    enum json_expectation expected = finder->now.expected;
    bool takes_value = expected == EXPECT_VALUE || expected == EXPECT_FIRST_VALUE;
    bool is_list = finder->closers.data[0] == ']';
    if (str_is(str_trim(line), "[") && line.data[0] == '[')
        return !takes_value || finder->is_indented;
    bool opens_object = str_starts_with(line, "{\"") || (str_is(str_trim(line), "{") && line.data[0] == '{');
    return opens_object && (!takes_value || (finder->is_indented && !is_list));
}

/* Takes back what the line added since its last closing bracket. True if that leaves any of it. */
static bool drop_rest(struct json_finder *finder, struct str line, size_t line_number, size_t len_before)
{
    bool is_member = str_starts_with(str_trim(line), "\"") && str_contains(line, ":");
    if (is_member && !finder->document.damaged_line)
        finder->document.damaged_line = line_number;
    if (finder->document.first_line == line_number && finder->now.has_member) {
        hand_over(finder); /* a document of one line, cut off */
        return true;
    }
    finder->now = finder->safe;
    if (!finder->now.has_member)
        hand_over(finder);
    return finder->now.len > len_before;
}

bool json_finder_take(struct json_finder *finder, struct str line, size_t line_number)
{
    if (finder->now.depth && starts_anew(finder, line))
        hand_over(finder);
    size_t len_before = finder->now.len;
    bool belongs = false;
    finder->safe = finder->now;
    for (struct str rest = str_trim(line); rest.len;) {
        if (finder->now.len > LARGEST_JSON_DOCUMENT) {
            finder->document.is_too_large = true;
            hand_over(finder);
            return true;
        }
        if (!finder->now.depth && rest.data[0] != '{' && rest.data[0] != '[')
            return belongs;
        if (!finder->now.depth)
            finder->document.first_line = line_number;
        size_t len = take_token(finder, rest);
        if (!len)
            return drop_rest(finder, line, line_number, len_before);
        belongs |= finder->now.has_member;
        if (!finder->now.depth)
            hand_over(finder);
        rest = str_trim(str_skip(rest, len));
    }
    finder->is_indented |= belongs && finder->document.first_line != line_number && is_blank(line.data[0]);
    return belongs;
}

void json_finder_finish(struct json_finder *finder)
{
    hand_over(finder);
    buffer_release(&finder->text);
    buffer_release(&finder->closers);
    arena_release(&finder->arena);
}

bool json_is_cut_off(struct value object)
{
    return value_get_bool(object, CUT_OFF_MEMBER);
}

struct value json_at(struct value value, const char *path)
{
    for (struct str rest = str_of(path), name; str_next_piece(&rest, '/', &name);) {
        struct members members = value.kind == VALUE_MAP ? value.map : (struct members){0};
        value = (struct value){0};
        for (size_t i = 0; i < members.count && value.kind == VALUE_NIL; i++)
            if (str_is(name, members.items[i].name))
                value = members.items[i].value;
    }
    return value;
}

struct value json_item(struct value value, size_t position)
{
    return value.kind == VALUE_LIST && position < value.list.count ? value.list.items[position] : (struct value){0};
}

bool json_has(struct value value, const char *path)
{
    return json_at(value, path).kind != VALUE_NIL;
}
