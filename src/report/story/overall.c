/* Figures over all cases, and the series that could not take part. */
#include "report/story/story.h"

#include <math.h>

/* The answer gives these. */
static bool is_told(const struct story *story, const struct geomean *geomean)
{
    if (!story->is_by_rivalry)
        return false;
    bool is_companion = false;
    FOR_EACH (index, &story->companions)
        is_companion = is_companion || *index == geomean->metric_index;
    FOR_EACH (rivalry, &story->rivalries)
        if (rivalry->metric_index == (is_companion ? 0 : geomean->metric_index) &&
            rivalry->variant_index == geomean->variant_index && rivalry->reference_index == geomean->reference_index)
            return true;
    return false;
}

void story_tell_geomeans(struct story *story)
{
    ARRAY_OF(const struct geomean *) untold = {0};
    FOR_EACH (geomean, &story->analysis->geomeans) {
        const struct metric *metric = story_metric(story, geomean->metric_index);
        bool is_dull = !metric->judged && system_field_find(metric->name) &&
                       fabs(geomean->ratio - 1) < story->outline->compare.margin;
        if (geomean->count > 1 && !is_dull && !story_is_noisy(story, geomean) && isfinite(geomean->ratio) &&
            !is_told(story, geomean) && metric->total == TOTAL_NONE)
            ARRAY_ADD(story->arena, &untold, geomean);
    }
    if (!untold.count)
        return;
    const struct column columns[] = {{"metric", COLUMN_NAME},    {"variant", COLUMN_NAME},
                                     {"against", COLUMN_NAME},   {"change", COLUMN_NUMBER},
                                     {"interval", COLUMN_RANGE}, {"ratios", COLUMN_NUMBER, 1}};
    struct table *table = table_new(story->arena, columns, COUNT_OF(columns));
    for (size_t i = 0, shown = story_rows_to_show(story, untold.count); i < shown; i++) {
        const struct geomean *geomean = untold.items[i];
        const struct metric *metric = story_metric(story, geomean->metric_index);
        struct change change = {geomean->ratio, geomean->low, geomean->high};

        struct table_row *row = table_add_row(table);
        row->cells[0].text = prose_text(story->arena, metric->name);
        row->cells[1].text = story->labels[geomean->variant_index];
        row->cells[2].text = story->labels[geomean->reference_index];
        row->cells[3] = cell_ordered(wording_ratio(story->arena, metric, change), TONE_PLAIN, change.ratio);
        row->cells[4] = cell_ordered(wording_interval(story->arena, change), TONE_PLAIN, change.ratio);
        row->cells[5].text = count_text(story->arena, geomean->count);
        row->remark = story_left_out_remark(story, &geomean->left_out.phrases);
    }
    story_add(story, BLOCK_FOLD, TONE_PLAIN,
              story->is_by_rivalry && story->judged.count ? "Geomeans of the other metrics" : "Geomeans");
    story_add_cut_table(story, table, untold.count);
}

/* Lists the series under the variant that has it, if only one of several does. A side that failed is told of
 * elsewhere. */
static void note_if_one_sided(struct story *story, const struct summary *series, size_t count, struct texts *lists)
{
    for (size_t i = 1; i < count; i++)
        if (series[i].variant_index != series->variant_index)
            return;
    for (size_t v = 0; v < story->outline->variants.count; v++) {
        const struct tally *tally = &story->analysis->cases[series->case_index].tallies[v];
        if (v != series->variant_index && (story->outline->origin != ORIGIN_RUN || tally->timed[STATUS_PASS])) {
            const char *place = story_place(story, series);
            if (*place)
                ARRAY_ADD(story->arena, &lists[series->variant_index], place);
            return;
        }
    }
}

void story_tell_one_sided(struct story *story)
{
    if (!outline_pair_count(story->outline))
        return;
    const struct summary *all = story->analysis->summaries.items;
    size_t count = story->analysis->summaries.count;
    struct texts *lists = ARENA_ARRAY(story->arena, struct texts, story->outline->variants.count);
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && all[to].case_index == all[from].case_index && all[to].keys == all[from].keys)
            to++;
        note_if_one_sided(story, &all[from], to - from, lists);
    }
    for (size_t v = 0, told = 0; v < story->outline->variants.count; v++) {
        if (!lists[v].count)
            continue;
        if (told++ == 0)
            story_add(story, BLOCK_HEADING, TONE_PLAIN, "Not compared");
        story_say(story, BLOCK_ITEM, TONE_CAUTION, "Only in %s: %s", story->mentions[v],
                  prose_list(story->arena, &lists[v], story_items_to_show(story, lists[v].count)));
    }
}
