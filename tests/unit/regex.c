/* Filters, windows and the JIT must never change what a pattern finds. The oracle is PCRE2's interpreter on the whole
 * text, with no shortcuts. */
#include "base/regex.h"

#include "base/buffer.h"
#include "base/regex_filter.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define PICK(seed, items) (items)[(size_t)rand_r(seed) % COUNT_OF(items)]

static void add_sequence(struct buffer *pattern, unsigned *seed, int depth);

static void add_item(struct buffer *pattern, unsigned *seed, int depth)
{
    static const char *const atoms[] = {"a",   "b",      "X",       "k",      "ab",           " ms",  "=",
                                        "\\.", "é",      "\\d",     "\\s",    "\\w",          "\\S",  "\\n",
                                        ".",   "[^a]",   "[]a]",    "[a-c1]", "X=",           "1",    "\n",
                                        "\\|", "[\\]|]", "[^=\\n]", "\\R",    "[[:alpha:](]", "\\x61"};
    static const char *const assertions[] = {"^", "$", "\\b", "\\B", "\\A", "\\z", "\\Z", "(?<=ab)", "(?<!\\d)", "\\K"};
    static const char *const groups[] = {"(", "(", "(?:", "(?<n>", "(?>", "(?=", "(?!", "(?i:"};
    static const char *const quantifiers[] = {"",  "",   "",   "",   "",   "",    "+",     "+",   "*",
                                              "?", "+?", "*+", "++", "*?", "{2}", "{0,2}", "{1,}"};
    int choice = rand_r(seed) % 10;
    if (choice == 0) {
        buffer_add(pattern, PICK(seed, assertions));
        return;
    }
    if (choice < 3 && depth < 2) {
        buffer_add(pattern, PICK(seed, groups));
        add_sequence(pattern, seed, depth + 1);
        buffer_add(pattern, ")");
    } else {
        buffer_add(pattern, PICK(seed, atoms));
    }
    buffer_add(pattern, PICK(seed, quantifiers));
}

static void add_sequence(struct buffer *pattern, unsigned *seed, int depth)
{
    for (int count = 1 + rand_r(seed) % 4; count > 0; count--) {
        add_item(pattern, seed, depth);
        buffer_add(pattern, count > 1 && rand_r(seed) % 6 == 0 ? "|" : "");
    }
}

static void make_text(struct buffer *text, unsigned *seed)
{
    static const char *const pieces[] = {"a",  "b",  "ab", "X", "x", "X=", " ms", "=", "1", "23",     " ",
                                         "\n", "\n", "é",  "É", ".", "|",  "k",   "K", "]", "\u212A", "AB"};
    buffer_set_len(text, 0);
    for (int count = rand_r(seed) % (rand_r(seed) % 4 ? 30 : 400); count > 0; count--)
        buffer_add(text, PICK(seed, pieces));
}

static size_t to_character_start(struct str text, size_t at)
{
    while (at < text.len && (text.data[at] & 0xC0) == 0x80)
        at++;
    return at;
}

/* False if the oracle itself passes a limit. */
static bool list_expected(const pcre2_code *code, size_t groups, struct str text, struct buffer *list)
{
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(limits, 20000);
    const size_t *ends = pcre2_get_ovector_pointer(match);
    int result = 0;
    for (size_t from = 0; from <= text.len;) {
        result = pcre2_match(code, (PCRE2_SPTR)text.data, text.len, from, 0, match, limits);
        size_t start = pcre2_get_startchar(match);
        if (result < 0 || (start == text.len && str_ends_with(text, "\n")))
            break;
        for (size_t i = 0; i <= groups; i++)
            if (ends[2 * i] != PCRE2_UNSET)
                buffer_printf(list, "%zu:%zu-%zu ", i, ends[2 * i], ends[2 * i + 1]);
        from = ends[1] > start ? ends[1] : to_character_start(text, start + 1);
    }
    pcre2_match_data_free(match);
    pcre2_match_context_free(limits);
    return result >= PCRE2_ERROR_NOMATCH;
}

/* Each window holds no more than it must. */
static void list_found(struct regex *regex, struct str text, size_t step, unsigned *seed, struct buffer *list)
{
    size_t from = 0, end = 0, context = regex_context_size(regex);
    for (bool is_last = false; !is_last;) {
        end = to_character_start(text, end + 1 + (size_t)rand_r(seed) % step);
        is_last = end > text.len;
        size_t start = to_character_start(text, from > context ? from - context : 0), at = from - start;
        AUTO_ARENA arena = {0};
        AUTO_ERROR err = {0};
        struct str part = str_slice(text, start, end);
        struct regex_window window = {{arena_str(&arena, part), part.len}, is_last};
        while (regex_next(regex, window, &at, &err) == REGEX_MATCHED)
            for (size_t i = 0; i <= regex_group_count(regex); i++) {
                struct str group = regex_group(regex, i);
                size_t offset = group.data ? start + (size_t)(group.data - window.text.data) : 0;
                if (group.data)
                    buffer_printf(list, "%zu:%zu-%zu ", i, offset, offset + group.len);
            }
        assert_false(error_is_set(&err));
        from = start + at;
    }
}

static size_t compare_on_texts(const char *pattern, const pcre2_code *code, unsigned *seed)
{
    static const size_t steps[] = {1, 7, 100, 100000};
    AUTO_ARENA arena = {0};
    AUTO_ERROR err = {0};
    AUTO_BUFFER text = {0};
    struct regex *regex;
    size_t matched = 0;
    assert_true(regex_compile(pattern, &arena, &regex, &err));
    for (int i = 0; i < 12; i++) {
        AUTO_BUFFER expected = {0};
        AUTO_BUFFER found = {0};
        make_text(&text, seed);
        size_t step = PICK(seed, steps);
        if (!list_expected(code, regex_group_count(regex), buffer_str(&text), &expected))
            continue;
        list_found(regex, buffer_str(&text), step, seed, &found);
        if (!str_equal(buffer_str(&expected), buffer_str(&found)))
            fprintf(stderr, "/%s/ in steps of %zu on \"%s\"\n", pattern, step, buffer_text(&text));
        assert_string_equal(buffer_text(&expected), buffer_text(&found));
        matched += found.len > 0;
    }
    return matched;
}

static void probe_everything(struct str atom, bool takes[128])
{
    (void)atom;
    memset(takes, true, 128);
}

static bool has_filter(const char *pattern)
{
    AUTO_ARENA arena = {0};
    return regex_filter_derive(pattern, probe_everything, &arena) != NULL;
}

TEST(filters_and_windows_change_no_match)
{
    static const char *const options[] = {"", "", "", "", "(?i)", "(?s)", "(*NO_JIT)"};
    const char *asked = getenv("ASSAY_TEST_PATTERNS");
    unsigned patterns = asked ? (unsigned)strtoul(asked, NULL, 10) : 2500;
    size_t matched_with_filter = 0;
    for (unsigned number = 0; number < patterns; number++) {
        unsigned seed = number * 2654435761U;
        AUTO_BUFFER pattern = {0};
        buffer_add(&pattern, PICK(&seed, options));
        add_sequence(&pattern, &seed, 0);
        int problem;
        size_t offset;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern.data, pattern.len,
                                         PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_ALT_CIRCUMFLEX |
                                             PCRE2_DUPNAMES | PCRE2_NO_START_OPTIMIZE | PCRE2_NO_DOTSTAR_ANCHOR,
                                         &problem, &offset, NULL);
        size_t matched = code ? compare_on_texts(pattern.data, code, &seed) : 0;
        matched_with_filter += has_filter(pattern.data) ? matched : 0;
        pcre2_code_free(code);
    }
    assert_true(matched_with_filter > patterns / 2);
}

TEST(usual_patterns_get_a_filter)
{
    assert_true(has_filter("(?<ms>\\d+) ms"));
    assert_true(has_filter("(?i)^total\\s+(?<n>[\\d.]+)(?: of (\\d+))?$"));
    assert_true(has_filter("(?<a>\\w+)=(?<b>\\S+)"));
    assert_true(has_filter("\\d+ (?:warnings|errors)"));
    assert_false(has_filter("warning|\\d"));
    assert_false(has_filter("(?:total)?\\d+"));
    assert_false(has_filter("(?x) a b c"));
}

TEST(bytes_that_are_not_utf8_are_no_error)
{
    AUTO_ARENA arena = {0};
    AUTO_ERROR err = {0};
    struct regex *regex;
    bool found;
    assert_true(regex_compile("a.(?<n>\\d+)", &arena, &regex, &err));
    assert_true(regex_search(regex,
                             str_of("\xC3 a\xFF"
                                    "42\xE2"),
                             &found, &err) &&
                found);
    assert_true(str_is(regex_named_group(regex, "n"), "42"));
}

TEST(backtracking_is_bounded_with_and_without_the_jit)
{
    const char *const patterns[] = {"^(a+)+$", "(*NO_JIT)^(a+)+$"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        AUTO_ARENA arena = {0};
        AUTO_ERROR err = {0};
        struct regex *regex;
        bool found;
        assert_true(regex_compile(patterns[i], &arena, &regex, &err));
        assert_false(regex_search(regex, str_of("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!"), &found, &err));
        assert_non_null(strstr(err.message, "backtracks too much"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_and_windows_change_no_match),
        cmocka_unit_test(usual_patterns_get_a_filter),
        cmocka_unit_test(bytes_that_are_not_utf8_are_no_error),
        cmocka_unit_test(backtracking_is_bounded_with_and_without_the_jit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
