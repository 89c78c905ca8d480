#include "report/html/html.h"

#include "base/shell_words.h"
#include "report/html/figures/figures.h"
#include "report/xml.h"

enum { MOST_ROWS = 40000, MOST_ROWS_ABOVE_CHARTS = 16, NAME_WIDTH = 48, MOST_COMMANDS = 200, DEEPEST_PROVENANCE = 6 };

static bool is_long_table(const struct block *block)
{
    return block->kind == BLOCK_TABLE && block->table->rows.count > MOST_ROWS_ABOVE_CHARTS;
}

/* The charts follow the answer and the failures, and come before all but a short table. */
static size_t find_place_for_charts(const struct document *document)
{
    for (size_t i = 0; i < document->count; i++) {
        const struct block *block = &document->items[i];
        bool tells_failures = i + 1 < document->count && block[1].kind == BLOCK_ITEM && block[1].tone == TONE_BAD;
        if ((block->kind == BLOCK_HEADING && !tells_failures) || block->kind == BLOCK_FOLD || is_long_table(block))
            return i;
    }
    return document->count;
}

static const char *command_text(struct arena *arena, const struct command_line *command)
{
    struct texts words = {0};
    FOR_EACH (variable, &command->env)
        if (variable->value.kind != VALUE_NIL)
            ARRAY_ADD(arena, &words,
                      arena_printf(arena, "%s=%s", variable->name, value_display(arena, variable->value)));
    FOR_EACH (word, &command->argv)
        ARRAY_ADD(arena, &words, *word);
    return prose_text(arena, shell_join(arena, &words));
}

/* What the first timed trial of each case and variant launched. */
static void add_commands(struct page *page, const struct story *story)
{
    struct table table = {story->arena};
    struct lookup seen = {0};
    table_add_column(&table, (struct column){"case", COLUMN_NAME});
    table_add_column(&table, (struct column){"variant", COLUMN_NAME});
    table_add_column(&table, (struct column){"command", COLUMN_TEXT});
    FOR_EACH (item, &story->record->trials) {
        const struct trial *trial = *item;
        const size_t key[] = {trial->case_index, trial->variant_index}, position = table.rows.count;
        if (position == MOST_COMMANDS)
            break;
        if (trial->kind != TRIAL_TIMED || !trial->command || !trial->command->argv.count ||
            lookup_add(&seen, story->arena, (struct str){(const char *)key, sizeof key}, position) != position)
            continue;
        struct cell *cells = table_add_row(&table)->cells;
        cells[0].text = story_case_name(story, trial->case_index);
        cells[1].text = story->outline->variants.count > 1 ? story->labels[trial->variant_index] : NULL;
        cells[2].text = command_text(story->arena, trial->command);
    }
    if (!table.rows.count)
        return;
    bool is_cut = table.rows.count == MOST_COMMANDS;
    page_add_fold(page, is_cut ? arena_printf(story->arena, "The first %d commands", MOST_COMMANDS) : "Commands");
    html_add_table(page_body(page), &table);
}

static void add_members(struct buffer *out, const struct members *members, unsigned depth);

static void add_value(struct buffer *out, struct value value, unsigned depth)
{
    AUTO_ARENA arena = {0};
    if (value.kind == VALUE_MAP && depth < DEEPEST_PROVENANCE) {
        add_members(out, &value.map, depth + 1);
    } else if (value.kind == VALUE_LIST && depth < DEEPEST_PROVENANCE) {
        FOR_EACH (item, &value.list) {
            buffer_add(out, item > value.list.items && item->kind != VALUE_MAP ? "\n" : "");
            add_value(out, *item, depth + 1);
        }
    } else {
        xml_add_text(out, value.kind == VALUE_NIL ? "none" : value_display(&arena, value));
    }
}

static void add_members(struct buffer *out, const struct members *members, unsigned depth)
{
    buffer_add(out, "<dl>");
    FOR_EACH (member, members) {
        buffer_add(out, "<dt>");
        xml_add_text(out, member->name);
        buffer_add(out, "</dt><dd>");
        add_value(out, member->value, depth);
        buffer_add(out, "</dd>");
    }
    buffer_add(out, "</dl>");
}

static void add_origin(struct page *page, const struct story *story)
{
    const struct record *record = story->record;
    add_commands(page, story);
    if (record->request.spec_text) {
        page_add_fold(page, "The spec");
        html_add_listing(page_body(page), "spec", record->request.spec_text);
    }
    if (record->provenance.count) {
        page_add_fold(page, "Provenance");
        add_members(page_body(page), &record->provenance, 0);
    }
}

void report_write_html(FILE *out, const struct analysis *analysis, const struct report_style *style)
{
    AUTO_ARENA arena = {0};
    AUTO_PAGE page = {.arena = &arena};
    struct document_plan plan = {style->verbose ? SIZE_MAX : MOST_ROWS, NAME_WIDTH, .can_fold = true, .can_sort = true};
    struct story story = story_begin(&arena, analysis, plan);
    struct document document = story_compose(&story);
    size_t before_charts = find_place_for_charts(&document);
    page_add_blocks(&page, document.items, before_charts);
    page_add_charts(&page, &story);
    if (before_charts < document.count && is_long_table(&document.items[before_charts]))
        page_add_heading(&page, "Medians");
    page_add_blocks(&page, document.items + before_charts, document.count - before_charts);
    add_origin(&page, &story);
    page_write(&page, out);
}
