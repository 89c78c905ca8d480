#include "base/regex_filter.h"

#include "base/byte_vector.h"

enum { LONGEST_LITERAL = 32, CASE_BIT = 0x20, LEAST_RARITY = 3 };

struct regex_filter {
    char literal[LONGEST_LITERAL]; /* a longer one is cut short, and is still required */
    size_t len;
    bool before[128]; /* the ASCII that a match can hold before it; all other bytes are taken to be possible */
    bool is_caseless;
    size_t rare, next_rare; /* the two places of the literal that the search looks at first */
};

struct parser {
    const char *at;
    regex_atom_probe *probe;
    bool seen[128]; /* what the pattern so far can take */
    bool is_caseless, dot_takes_all;
    struct regex_filter run, best;
};

/* A guess at how seldom a byte stands in a log. */
static size_t rarity(char c)
{
    if (c == ' ' || c == '\n' || c == '.' || is_digit(c))
        return 1;
    return strchr("etaoinsr:-_=", c) ? 2 : strchr("lcdumhp,/[]", c) ? 3 : 4;
}

static size_t literal_rarity(const struct regex_filter *filter)
{
    size_t sum = 0;
    for (size_t i = 0; i < filter->len; i++)
        sum += rarity(filter->literal[i]);
    return sum;
}

static void end_run(struct parser *parser)
{
    if (literal_rarity(&parser->run) > literal_rarity(&parser->best))
        parser->best = parser->run;
    parser->run.len = 0;
}

/* Reads a quantifier, if there is one. False if it has a form that is not known here. */
static bool parse_quantifier(struct parser *parser, bool *is_optional, bool *is_repeated)
{
    const char *at = parser->at;
    *is_optional = *at == '?' || *at == '*';
    *is_repeated = *is_optional || *at == '+' || *at == '{';
    if (*at == '{') {
        *is_optional = at[1] == '0';
        if (!is_digit(at[1]))
            return false;
        at += 1 + strspn(at + 1, "0123456789");
        at += *at == ',' ? 1 + strspn(at + 1, "0123456789") : 0;
        if (*at != '}')
            return false;
    }
    if (*is_repeated)
        parser->at = at + 1 + (at[1] == '?' || at[1] == '+');
    return true;
}

static bool skip_quantifier(struct parser *parser)
{
    bool is_optional, is_repeated;
    return parse_quantifier(parser, &is_optional, &is_repeated);
}

static bool parse_literal(struct parser *parser)
{
    struct str character = {parser->at, 1};
    while ((character.data[character.len] & 0xC0) == 0x80)
        character.len++;
    parser->at += character.len;
    bool is_optional, is_repeated, is_ascii = character.len == 1;
    if (!parse_quantifier(parser, &is_optional, &is_repeated))
        return false;

    /* Unicode has a third case of k and s. */
    bool has_odd_case = parser->is_caseless && (!is_ascii || strchr("kKsS", *character.data));
    struct regex_filter *run = &parser->run;
    bool joins = !is_optional && !has_odd_case && run->len + character.len <= LONGEST_LITERAL;
    if (joins && !run->len)
        memcpy(run->before, parser->seen, sizeof run->before);
    if (joins) {
        memcpy(run->literal + run->len, character.data, character.len);
        run->len += character.len;
    }
    if (!joins || is_repeated)
        end_run(parser);
    if (is_ascii)
        parser->seen[(unsigned char)*character.data] = true;
    else if (parser->is_caseless)
        parser->seen['k'] = parser->seen['s'] = parser->seen['K'] = parser->seen['S'] = true;
    return true;
}

/* The length of the class that starts here, or 0. */
static size_t class_length(const char *start)
{
    const char *at = start + 1;
    at += *at == '^';
    at += *at == ']';
    while (*at && *at != ']') {
        if (*at == '\\' && (!at[1] || strchr("QEc", at[1])))
            return 0;
        if (*at == '[' && at[1] == ':') {
            at += 2 + strspn(at + 2, "^abcdefghijklmnopqrstuvwxyz");
            if (at[0] != ':' || at[1] != ']')
                return 0;
            at += 2;
        } else {
            at += *at == '\\' ? 2 : 1;
        }
    }
    return *at ? (size_t)(at + 1 - start) : 0;
}

static bool parse_set(struct parser *parser, size_t len)
{
    end_run(parser);
    if (!len)
        return false;
    /* Without case, a set can also take the ASCII cases of characters beyond ASCII. */
    if (parser->is_caseless)
        parser->seen['k'] = parser->seen['s'] = true;
    if (*parser->at == '.') {
        bool takes_line_end = parser->seen['\n'] || parser->dot_takes_all;
        memset(parser->seen, true, sizeof parser->seen);
        parser->seen['\n'] = takes_line_end;
    } else {
        parser->probe((struct str){parser->at, len}, parser->seen);
    }
    parser->at += len;
    return skip_quantifier(parser);
}

static bool parse_assertion(struct parser *parser, size_t len)
{
    end_run(parser);
    parser->at += len;
    return true;
}

static bool parse_escape(struct parser *parser)
{
    char c = parser->at[1];
    if (c && strchr("dDsSwWhHvVntrf", c))
        return parse_set(parser, 2);
    if (c && strchr("bBAzZ", c))
        return parse_assertion(parser, 2);
    parser->at++;
    return c && !is_letter(c) && !is_digit(c) && parse_literal(parser);
}

static bool parse_branches(struct parser *parser);

static bool parse_group(struct parser *parser)
{
    struct str rest = str_of(parser->at + 1);
    bool only_looks = str_take_prefix(&rest, "?=") || str_take_prefix(&rest, "?!") || str_take_prefix(&rest, "?<=") ||
                      str_take_prefix(&rest, "?<!");
    if (!only_looks && (str_take_prefix(&rest, "?<") || str_take_prefix(&rest, "?P<"))) {
        while (is_word_char(*rest.data))
            rest = str_skip(rest, 1);
        if (!str_take_prefix(&rest, ">"))
            return false;
    } else if (!only_looks && !str_take_prefix(&rest, "?:")) {
        str_take_prefix(&rest, "?>");
    }
    parser->at = rest.data;

    end_run(parser);
    struct regex_filter outside = parser->best;
    bool is_optional, is_repeated;
    if (!parse_branches(parser) || *parser->at++ != ')' || !parse_quantifier(parser, &is_optional, &is_repeated))
        return false;
    if (only_looks || is_optional)
        parser->best = outside;
    return true;
}

static bool parse_item(struct parser *parser)
{
    switch (*parser->at) {
    case '(':
        return parse_group(parser);
    case '[':
        return parse_set(parser, class_length(parser->at));
    case '.':
        return parse_set(parser, 1);
    case '\\':
        return parse_escape(parser);
    case '^':
    case '$':
        return parse_assertion(parser, 1);
    case '?': /* after "(": an option, a verb, a condition or a call */
    case '*':
    case '+':
    case '{':
        return false;
    default:
        return parse_literal(parser);
    }
}

/* Up to the ")" that closes them, or the end. What only one of several branches holds is not required. */
static bool parse_branches(struct parser *parser)
{
    struct regex_filter outside = parser->best;
    bool has_several = false;
    while (*parser->at && *parser->at != ')') {
        has_several |= *parser->at == '|';
        if (!(*parser->at == '|' ? parse_assertion(parser, 1) : parse_item(parser)))
            return false;
    }
    end_run(parser);
    if (has_several)
        parser->best = outside;
    return true;
}

static void parse_leading_options(struct parser *parser)
{
    struct str rest = str_of(parser->at);
    str_take_prefix(&rest, "(*NO_JIT)");
    parser->at = rest.data;
    size_t count = str_take_prefix(&rest, "(?") ? strspn(rest.data, "ims") : 0;
    if (!count || rest.data[count] != ')')
        return;
    parser->is_caseless = memchr(rest.data, 'i', count) != NULL;
    parser->dot_takes_all = memchr(rest.data, 's', count) != NULL;
    parser->at = rest.data + count + 1;
}

static size_t find_rarest(const struct regex_filter *filter, size_t except)
{
    size_t rarest = except == 0 ? filter->len - 1 : 0;
    for (size_t i = 0; i < filter->len; i++)
        if (i != except && rarity(filter->literal[i]) > rarity(filter->literal[rarest]))
            rarest = i;
    return rarest;
}

struct regex_filter *regex_filter_derive(const char *pattern, regex_atom_probe *probe, struct arena *arena)
{
    struct parser parser = {.at = pattern, .probe = probe};
    parse_leading_options(&parser);
    if (!parse_branches(&parser) || *parser.at || literal_rarity(&parser.best) + (parser.best.len == 1) < LEAST_RARITY)
        return NULL;
    struct regex_filter *filter = arena_copy(arena, &parser.best, 1, sizeof parser.best);
    filter->is_caseless = parser.is_caseless;
    for (int c = 'a'; filter->is_caseless && c <= 'z'; c++)
        filter->before[c] = filter->before[c - CASE_BIT] = filter->before[c] || filter->before[c - CASE_BIT];
    filter->rare = find_rarest(filter, LONGEST_LITERAL);
    filter->next_rare = find_rarest(filter, filter->rare);
    return filter;
}

/* Setting the case bit also equates some other bytes. That only lets more places through. */
static bool is_literal_at(const struct regex_filter *filter, const char *text)
{
    int ignored = filter->is_caseless ? CASE_BIT : 0;
    for (size_t i = 0; i < filter->len; i++)
        if ((text[i] ^ filter->literal[i]) & ~ignored)
            return false;
    return true;
}

static size_t find_in_lanes(const struct regex_filter *filter, const char *text, const byte_vector hits[4])
{
    for (size_t part = 0; part < 4; part++)
        for (size_t lane = byte_vector_any(hits[part]) ? 0 : 16; lane < 16; lane++)
            if (hits[part][lane] && is_literal_at(filter, text + part * 16 + lane))
                return part * 16 + lane;
    return STR_NOT_FOUND;
}

static size_t find_literal(const struct regex_filter *filter, struct str text, size_t at)
{
    byte_vector ignored = (byte_vector){0} + (signed char)(filter->is_caseless ? CASE_BIT : 0);
    byte_vector one = ignored | (signed char)filter->literal[filter->rare];
    byte_vector other = ignored | (signed char)filter->literal[filter->next_rare];
    const char *ones = text.data + filter->rare, *others = text.data + filter->next_rare;
#define HITS(at)                                                                                                       \
    (((byte_vector_load(ones + (at)) | ignored) == one) & ((byte_vector_load(others + (at)) | ignored) == other))
    for (; at + 64 + filter->len <= text.len; at += 64) {
        byte_vector a = HITS(at), b = HITS(at + 16), c = HITS(at + 32), d = HITS(at + 48);
        if (!byte_vector_any(a | b | c | d))
            continue;
        size_t lane = find_in_lanes(filter, text.data + at, (byte_vector[]){a, b, c, d});
        if (lane != STR_NOT_FOUND)
            return at + lane;
    }
#undef HITS
    for (; at + filter->len <= text.len; at++)
        if (is_literal_at(filter, text.data + at))
            return at;
    return STR_NOT_FOUND;
}

size_t regex_filter_next(const struct regex_filter *filter, struct str text, size_t from, size_t *first)
{
    size_t place = find_literal(filter, text, from);
    size_t start = place != STR_NOT_FOUND ? place : text.len > from + filter->len ? text.len - filter->len : from;
    for (; start > from; start--) {
        unsigned char byte = (unsigned char)text.data[start - 1];
        if (byte < 0x80 && !filter->before[byte])
            break;
    }
    *first = start;
    return place;
}
