/* table: a row for each line that has the right number of cells. */
#include "base/text_reader.h"
#include "extract/extractor.h"

struct rule {
    size_t width;
    struct indices places;
    struct regex *match; /* may be NULL */
};

struct state {
    struct follower follower;
    struct scan *scan;
    struct str *cells, *values;
    size_t other_width; /* of the first line that fits `match` but has another number of cells */
    bool is_skipping_line;
};

static bool prepare(struct setup *setup, struct extraction *extraction, struct error *err)
{
    struct rule *rule = extraction->rule = ARENA_NEW(setup->arena, struct rule);
    const char *match = setup_text(setup, "match");
    rule->width = setup_width(setup);
    extraction->plan.gives_rows = true;
    if (!setup_names(setup, &extraction->plan.names, &rule->places, err))
        return false;
    setup->bad_key = "match";
    return !match || regex_compile(match, setup->arena, &rule->match, err);
}

/* False stops the reading. */
static bool read_line(struct state *state, struct str line)
{
    const struct rule *rule = state->scan->extraction->rule;
    AUTO_ERROR problem = {0};
    size_t from = 0, count = 0;
    enum regex_outcome outcome =
        rule->match ? regex_next(rule->match, (struct regex_window){line, true}, &from, &problem) : REGEX_MATCHED;
    if (outcome == REGEX_GAVE_UP)
        scan_report_error(state->scan, &problem);
    if (outcome != REGEX_MATCHED)
        return outcome == REGEX_NO_MATCH;

    for (struct str cell; str_next_word(&line, &cell); count++)
        if (count < rule->width)
            state->cells[count] = cell;
    if (count != rule->width) {
        state->other_width = state->other_width ? state->other_width : count;
        return true;
    }
    for (size_t i = 0; i < rule->places.count; i++)
        state->values[i] = state->cells[rule->places.items[i]];
    return harvest_add_texts(state->scan->harvest, state->values);
}

static void advance(struct follower *follower, struct regex_window window)
{
    struct state *state = (struct state *)follower;
    while (!follower->is_done && follower->from < window.text.len) {
        size_t start = follower->from;
        bool has_end = follower_skip_line(follower, window.text);
        struct str line = str_slice(window.text, start, follower->from - has_end);
        if (state->is_skipping_line || line.len > TEXT_LONGEST_LINE) {
            state->is_skipping_line = !has_end;
            harvest_report(state->scan->harvest, FINDING_WARNING,
                           "a line longer than the limit of %d MiB was left out of the table", TEXT_LONGEST_LINE >> 20);
        } else if (has_end || window.is_last) {
            follower->is_done = !read_line(state, line);
        } else {
            follower->from = start;
            return;
        }
    }
}

static bool start(struct scan *scan, struct error *err)
{
    (void)err;
    const struct rule *rule = scan->extraction->rule;
    struct state *state = scan->state = ARENA_NEW(scan->arena, struct state);
    *state = (struct state){
        .follower = {.advance = advance, .limit = TEXT_LONGEST_LINE},
        .scan = scan,
        .cells = ARENA_ARRAY(scan->arena, struct str, rule->width),
        .values = ARENA_ARRAY(scan->arena, struct str, rule->places.count),
    };
    ARRAY_ADD(scan->arena, scan->followers, &state->follower);
    return true;
}

static void finish(struct scan *scan)
{
    const struct rule *rule = scan->extraction->rule;
    const struct state *state = scan->state;
    if (harvest_count(scan->harvest))
        return;
    if (!rule->match)
        harvest_report(scan->harvest, FINDING_MISSING, "no rows: no line has %zu cells", rule->width);
    else if (state->other_width)
        harvest_report(scan->harvest, FINDING_MISSING, "no rows: the first line that fits `%s` has %zu cells, not %zu",
                       regex_pattern(rule->match), state->other_width, rule->width);
    else
        harvest_report(scan->harvest, FINDING_MISSING, "no rows: no line fits `%s`", regex_pattern(rule->match));
}

const struct extractor table_extractor = {
    .name = "table",
    .options = "match keys decimal",
    .prepare = prepare,
    .start = start,
    .finish = finish,
};
