/* pairs: values printed as NAME=value or NAME: value. */
#include "base/units.h"
#include "extract/extractor.h"

/* The groups are the separator, and the value with whatever may be the rest of a number that has commas.
 * \s would end it at the no-break space that parts thousands. */
#define PAIR_PATTERN "(?<!\\w)%s([ \\t]*+[=:][ \\t]*+)([^\\t-\\r ,;]++(?:,[0-9][^\\t-\\r ,;]*+)*)"

struct pair {
    struct scan *scan;
    struct matcher *matcher;
    struct str *value;
    const char *unit; /* that follows it after a blank, or NULL */
    bool may_go_on;   /* it is followed by a blank and three digits */
};

static bool prepare(struct setup *setup, struct extraction *extraction, struct error *err)
{
    const struct texts *names = &extraction->plan.names;
    if (!setup_names(setup, &extraction->plan.names, NULL, err))
        return false;
    struct regex **regexes = extraction->rule = ARENA_ARRAY(setup->arena, struct regex *, names->count);
    for (size_t i = 0; i < names->count; i++) {
        const char *pattern = arena_printf(setup->arena, PAIR_PATTERN, regex_quote(setup->arena, names->items[i]));
        if (!regex_compile(pattern, setup->arena, &regexes[i], err))
            return false;
    }
    return true;
}

/* A value ends at its first comma, unless that is within a number. */
static struct str end_value(struct str value, struct number_style stated)
{
    size_t comma = str_find(value, ","), len = number_spelling_length(value);
    if (comma == STR_NOT_FOUND || comma > len)
        return str_slice(value, 0, comma);
    AUTO_BUFFER plain = {0};
    struct number_style shown = {0};
    struct str number = str_slice(value, 0, len), rest = str_skip(value, len);
    rest = str_slice(rest, 0, str_find(rest, ","));
    number_style_learn(&shown, number);
    bool is_number = number_respell(number, shown, &plain) != SPELLING_TEXT && !(shown.has_comma && stated.has_point) &&
                     !str_contains(rest, "=") && !str_contains(rest, ":");
    return str_slice(value, 0, is_number ? len + rest.len : comma);
}

/* 8,16 */
static bool may_be_a_list(struct str value, struct number_style stated)
{
    struct number_style shown = {0};
    number_style_learn(&shown, str_slice(value, 0, number_spelling_length(value)));
    return shown.has_comma && !stated.has_comma && !str_contains(value, ".");
}

static bool is_followed_by_thousands(struct str value, struct str text)
{
    struct str rest = str_skip(text, (size_t)(value.data - text.data));
    size_t digits = 0;
    while (value.len + 1 + digits < rest.len && is_digit(rest.data[value.len + 1 + digits]))
        digits++;
    return digits == 3 && value.len <= 3 && rest.data[value.len] == ' ' && number_spelling_length(value) == value.len;
}

static const char *unit_after(struct str value, struct str text, struct arena *arena)
{
    struct str rest = str_skip(text, (size_t)(value.data - text.data) + value.len);
    if (number_spelling_length(value) != value.len || !str_take_prefix(&rest, " "))
        return NULL;
    struct str word = str_slice(rest, 0, strcspn(rest.data, " \t\n,;.)]")); /* a window ends in NUL */
    return unit_find(word).dimension == DIMENSION_NONE ? NULL : arena_str(arena, word);
}

/* Whether the name is only the last part of one such as max-time or gc.time. */
static bool ends_a_longer_name(const char *name, struct str text)
{
    return name - text.data >= 2 && (name[-1] == '-' || name[-1] == '.') && is_word_char(name[-2]);
}

/* A looser form, such as `NAME = value`, counts only if the usual ones never come. */
static bool on_match(struct matcher *matcher, struct str text)
{
    struct pair *pair = matcher->owner;
    struct str separator = regex_group(matcher->regex, 1);
    struct str value = end_value(regex_group(matcher->regex, 2), pair->scan->extraction->plan.style);
    bool is_usual = str_is(separator, "=") || (separator.data[0] == ':' && separator.len > 1);
    if (!is_usual && (str_contains(value, "=") || value.data[0] == ':'))
        return true;
    bool is_final = is_usual && !ends_a_longer_name(regex_group(matcher->regex, 0).data, text);
    if (is_final || !pair->value->data) {
        *pair->value = (struct str){arena_str(pair->scan->arena, value), value.len};
        pair->unit = unit_after(value, text, pair->scan->arena);
        pair->may_go_on = is_followed_by_thousands(value, text);
    }
    return !is_final;
}

static bool start(struct scan *scan, struct error *err)
{
    (void)err;
    size_t count = scan->extraction->plan.names.count;
    struct regex **regexes = scan->extraction->rule;
    struct pair *pairs = scan->state = ARENA_ARRAY(scan->arena, struct pair, count);
    struct str *values = ARENA_ARRAY(scan->arena, struct str, count);
    for (size_t i = 0; i < count; i++)
        pairs[i] = (struct pair){scan, scan_follow_regex(scan, regexes[i], on_match, &pairs[i]), &values[i]};
    return true;
}

static void finish(struct scan *scan)
{
    const struct texts *names = &scan->extraction->plan.names;
    const struct pair *pairs = scan->state;
    struct texts missing = {0};
    for (size_t i = 0; i < names->count; i++) {
        scan_report_limits(scan, pairs[i].matcher);
        if (!pairs[i].value->data)
            ARRAY_ADD(scan->arena, &missing, names->items[i]);
        if (pairs[i].unit && scan->sink->unit_left_out)
            scan->sink->unit_left_out(scan->sink, names->items[i], pairs[i].unit);
        if (may_be_a_list(*pairs[i].value, scan->extraction->plan.style))
            harvest_report(
                scan->harvest, FINDING_WARNING,
                "the comma in the value of %s was read as a decimal mark; say `decimal: comma` if it is one, or "
                "`decimal: point` to end the value there",
                names->items[i]);
        if (pairs[i].may_go_on)
            harvest_report(
                scan->harvest, FINDING_WARNING,
                "%s was read as %s, but a blank and three digits follow; if they are its thousands, use a regex",
                names->items[i], pairs[i].value->data);
    }
    if (missing.count)
        harvest_report(scan->harvest, FINDING_MISSING, "no %s: the text has no `%s=VALUE` or `%s: VALUE`",
                       texts_join(scan->arena, &missing, ", "), missing.items[0], missing.items[0]);
    if (missing.count < names->count)
        harvest_add_texts(scan->harvest, pairs[0].value);
}

const struct extractor pairs_extractor = {
    .name = "pairs",
    .options = "keys decimal",
    .prepare = prepare,
    .start = start,
    .finish = finish,
};
