#include "base/suggest.h"
#include "base/units.h"
#include "cli/command.h"

#include <inttypes.h>

struct parser {
    struct invocation *call;
    const struct texts *words;
    size_t next;
};

int usage_error(struct error *err)
{
    err->is_usage = true;
    return EXIT_USAGE;
}

static const struct option_row *find_row(const struct option_row *rows, struct str name, char letter)
{
    for (const struct option_row *row = rows; row && (row->name || row->more); row++) {
        const struct option_row *found = row->more ? find_row(row->more, name, letter) : NULL;
        if (found)
            return found;
        if (row->name && (letter ? row->letter == letter : str_is(name, row->name)))
            return row;
    }
    return NULL;
}

static void add_names(const struct option_row *rows, struct arena *arena, struct texts *names)
{
    for (const struct option_row *row = rows; row && (row->name || row->more); row++) {
        if (row->more)
            add_names(row->more, arena, names);
        else
            ARRAY_ADD(arena, names, arena_printf(arena, "--%s", row->name));
    }
}

static bool refuse_unknown(const struct invocation *call, const char *typed, struct error *err)
{
    struct texts names = {0};
    add_names(call->command->options, call->arena, &names);
    const char *closest = suggest_closest(typed, &names);
    error_set(err, "'assay %s' has no option %s", call->command->name, typed);
    if (closest)
        return FAIL_HINT(err, "did you mean %s?", closest);
    return FAIL_HINT(err, "see 'assay %s --help'", call->command->name);
}

static bool check_choice(struct arena *arena, const struct given_option *given, struct error *err)
{
    if (!given->row->choices || !given->values.count)
        return true;
    struct texts choices = texts_split(arena, given->row->choices, ' ');
    if (texts_contain(&choices, given->values.items[0]))
        return true;
    error_set(err, "--%s cannot be '%s'", given->row->name, given->values.items[0]);
    suggest_hint(err, given->values.items[0], &choices, "it takes");
    return false;
}

/* attached is the value that came in the same word, or NULL. */
static bool take_option(struct parser *parser, const struct option_row *row, const char *attached, struct error *err)
{
    struct invocation *call = parser->call;
    if (!(row->traits & OPTION_REPEATS) && row->values && option_given(call, row->name))
        return FAIL(err, "--%s is given twice; give it once", row->name);
    if (attached && !row->values)
        return FAIL(err, "--%s takes no value", row->name);

    struct given_option given = {.row = row};
    if (attached)
        ARRAY_ADD(call->arena, &given.values, attached);
    size_t wanted = row->values ? texts_split(call->arena, row->values, ' ').count : 0;
    if (row->traits & OPTION_VALUE_OPTIONAL)
        wanted = row->takes_next && parser->next < parser->words->count &&
                 row->takes_next(parser->words->items[parser->next]);
    while (given.values.count < wanted && parser->next < parser->words->count)
        ARRAY_ADD(call->arena, &given.values, parser->words->items[parser->next++]);
    if (given.values.count < wanted)
        return FAIL(err, "--%s needs %s after it", row->name, row->values);
    ARRAY_ADD(call->arena, &call->options, given);
    return check_choice(call->arena, &given, err);
}

static bool take_long(struct parser *parser, const char *word, struct error *err)
{
    const char *equals = strchr(word, '=');
    struct str typed = {word, equals ? (size_t)(equals - word) : strlen(word)};
    const struct option_row *row = find_row(parser->call->command->options, str_skip(typed, 2), 0);
    if (!row)
        return refuse_unknown(parser->call, arena_str(parser->call->arena, typed), err);
    return take_option(parser, row, equals ? equals + 1 : NULL, err);
}

static bool take_letters(struct parser *parser, const char *word, struct error *err)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const struct option_row *row = find_row(parser->call->command->options, (struct str){0}, *letter);
        if (!row)
            return refuse_unknown(parser->call, word, err);
        const char *rest = letter + 1;
        bool ends_word = *rest == '=' || (row->values && !(row->traits & OPTION_VALUE_OPTIONAL)) ||
                         (row->takes_next && *rest && row->takes_next(rest));
        if (ends_word)
            return take_option(parser, row, *rest ? rest + (*rest == '=') : NULL, err);
        /* Only the last letter of a word may claim the next word. */
        size_t next = parser->next;
        parser->next = *rest ? parser->words->count : next;
        if (!take_option(parser, row, NULL, err))
            return false;
        parser->next = *rest ? next : parser->next;
    }
    return true;
}

static bool check_operands(const struct invocation *call, struct error *err)
{
    const struct command *command = call->command;
    if (call->operands.count < command->min_operands)
        error_set(err, "'assay %s' needs %s", command->name, command->operands);
    else if (call->operands.count > command->max_operands)
        error_set(err, "'assay %s' did not expect '%s'", command->name, call->operands.items[command->max_operands]);
    else
        return true;
    return FAIL_HINT(err, "usage: assay %s [OPTION...] %s", command->name, command->operands);
}

static bool take_words(struct parser *parser, bool *wants_help, struct error *err)
{
    struct invocation *call = parser->call;
    bool options_ended = false;
    while (parser->next < parser->words->count) {
        const char *word = parser->words->items[parser->next++];
        if (options_ended || word[0] != '-' || !word[1]) {
            ARRAY_ADD(call->arena, options_ended && call->command->keeps_trailing ? &call->trailing : &call->operands,
                      word);
        } else if (text_equal(word, "--")) {
            options_ended = true;
        } else if (text_equal(word, "--help") || text_equal(word, "-h")) {
            *wants_help = true;
            return true;
        } else if (!(word[1] == '-' ? take_long : take_letters)(parser, word, err)) {
            return false;
        }
    }
    /* A flag such as --version stands alone. */
    return option_given(call, "version") || check_operands(call, err);
}

bool invocation_parse(struct invocation *call, const struct texts *words, bool *wants_help, struct error *err)
{
    struct parser parser = {call, words, 0};
    *wants_help = false;
    if (take_words(&parser, wants_help, err))
        return true;
    usage_error(err);
    return false;
}

bool option_given(const struct invocation *call, const char *name)
{
    FOR_EACH (given, &call->options)
        if (text_equal(given->row->name, name))
            return true;
    return false;
}

const char *option_text(const struct invocation *call, const char *name)
{
    const char *text = NULL;
    FOR_EACH (given, &call->options)
        if (text_equal(given->row->name, name))
            text = given->values.count ? given->values.items[0] : NULL;
    return text;
}

struct texts option_texts(const struct invocation *call, const char *name)
{
    struct texts texts = {0};
    FOR_EACH (given, &call->options)
        if (text_equal(given->row->name, name))
            FOR_EACH (value, &given->values)
                ARRAY_ADD(call->arena, &texts, *value);
    return texts;
}

static bool blame_option(const char *name, struct error *err)
{
    usage_error(err);
    return FAIL_WITHIN(err, "--%s", name);
}

bool option_count(const struct invocation *call, const char *name, uint64_t least, uint64_t most, uint64_t *count,
                  struct error *err)
{
    const char *text = option_text(call, name);
    if (!text || (number_parse_count(str_of(text), count) && *count >= least && *count <= most))
        return true;
    error_set(err, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, least, most);
    return blame_option(name, err);
}

bool option_duration(const struct invocation *call, const char *name, double *seconds, struct error *err)
{
    const char *text = option_text(call, name);
    return !text || duration_parse(text, seconds, err) || blame_option(name, err);
}

bool option_percent(const struct invocation *call, const char *name, double *fraction, struct error *err)
{
    const char *text = option_text(call, name);
    return !text || percent_parse(text, fraction, err) || blame_option(name, err);
}
