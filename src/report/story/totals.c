/* A metric's `total`: a sentence in the answer, and a table. */
#include "report/story/story.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NAMES = 4, MOST_FOLLOWERS = 2 };

/* The totals of one metric: those over the most cases first, and among them the best. */
struct standings {
    const struct metric *metric;
    ARRAY_OF(const struct metric_total *) totals;
    struct scale scale;
};

static int compare_totals(const void *left, const void *right, void *higher_is_better)
{
    const struct metric_total *a = *(const struct metric_total *const *)left,
                              *b = *(const struct metric_total *const *)right;
    if (a->left_out.names.count != b->left_out.names.count)
        return a->left_out.names.count < b->left_out.names.count ? -1 : 1;
    if (a->value > b->value || a->value < b->value)
        return (a->value > b->value) == *(bool *)higher_is_better ? -1 : 1;
    return (a > b) - (a < b);
}

/* Takes the next metric's totals from *next on. */
static struct standings take_standings(const struct story *story, size_t *next)
{
    const struct metric_total *all = story->analysis->totals.items;
    size_t metric_index = all[*next].metric_index;
    struct standings standings = {story_metric(story, metric_index)};
    double least = INFINITY, most = 0;
    for (; *next < story->analysis->totals.count && all[*next].metric_index == metric_index; ++*next) {
        ARRAY_ADD(story->arena, &standings.totals, &all[*next]);
        least = all[*next].value == 0 ? least : fmin(least, fabs(all[*next].value));
        most = fmax(most, fabs(all[*next].value));
    }
    bool higher_is_better = standings.metric->higher_is_better;
    if (standings.totals.items)
        qsort_r(standings.totals.items, standings.totals.count, sizeof *standings.totals.items, compare_totals,
                &higher_is_better);
    standings.scale = scale_for(story->arena, standings.metric->unit, least,
                                system_field_find(standings.metric->name) ? USUAL_DIGITS : EXACT_DIGITS);
    standings.scale.yardstick = most <= least * 10 ? most : 0;
    return standings;
}

static const char *name_of(const struct story *story, const struct metric *metric)
{
    return arena_printf(story->arena, "%s of %s", metric->total == TOTAL_MEAN ? "mean" : "sum",
                        prose_name(story->arena, metric->name));
}

/* "3 of 5": the cases in which all of its trials passed. NULL if no trial of the run failed. */
static const char *passed_cases(const struct story *story, size_t variant_index)
{
    if (!story->failures.trials && !story->tolerated.trials)
        return NULL;
    size_t passed = 0;
    for (size_t i = 0; i < story->outline->cases.count; i++) {
        const struct tally *tally = &story->analysis->cases[i].tallies[variant_index];
        passed += tally->timed[STATUS_PASS] && !tally->failures;
    }
    return arena_printf(story->arena, "%s of %s", count_text(story->arena, passed),
                        count_text(story->arena, story->outline->cases.count));
}

static const char *describe(const struct story *story, const struct standings *standings,
                            const struct metric_total *total)
{
    const char *amount = scale_amount(story->arena, standings->scale, total->value),
               *passed = passed_cases(story, total->variant_index);
    return passed ? arena_printf(story->arena, "%s (passed %s cases)", amount, passed) : amount;
}

static bool covers_same_cases(const struct metric_total *a, const struct metric_total *b)
{
    if (a->left_out.names.count != b->left_out.names.count)
        return false;
    for (size_t i = 0; i < a->left_out.names.count; i++)
        if (!text_equal(a->left_out.names.items[i], b->left_out.names.items[i]))
            return false;
    return true;
}

/* Why the totals have no order, or NULL. */
static const char *find_obstacle(const struct story *story, const struct standings *standings)
{
    for (size_t i = 0; i < story->outline->cases.count; i++)
        if (story->analysis->cases[i].invalid)
            return "their answers differ";
    FOR_EACH (total, &standings->totals)
        if (!covers_same_cases(*total, standings->totals.items[0]))
            return arena_printf(story->arena, "%s has no value for %s", story->mentions[(*total)->variant_index],
                                story_case_list(story, &(*total)->left_out.phrases, MOST_NAMES));
    return NULL;
}

static void tell_order(struct story *story, const struct standings *standings, const char *scope)
{
    const struct metric_total *best = NULL;
    struct texts firsts = {0}, followers = {0};
    FOR_EACH (item, &standings->totals) {
        const char *name = story->mentions[(*item)->variant_index];
        if (story->outline->variants.items[(*item)->variant_index].is_control)
            continue;
        best = best ? best : *item;
        if ((*item)->value == best->value)
            ARRAY_ADD(story->arena, &firsts, name);
        else
            ARRAY_ADD(story->arena, &followers,
                      followers.count > MOST_FOLLOWERS
                          ? ""
                          : arena_printf(story->arena, "%s at %s", name, describe(story, standings, *item)));
    }
    if (!best)
        return;
    story_say(story, BLOCK_STATEMENT, TONE_STRONG, "By the %s%s, %s %s first, at %s.",
              name_of(story, standings->metric), scope, prose_list(story->arena, &firsts, MOST_NAMES),
              firsts.count > 1 ? "tie for" : "comes",
              firsts.count > 1 ? scale_amount(story->arena, standings->scale, best->value)
                               : describe(story, standings, best));
    if (followers.count)
        story_say(story, BLOCK_DETAIL, TONE_PLAIN, "Then %s. Totals have no interval, so this order is no verdict.",
                  prose_list(story->arena, &followers, MOST_FOLLOWERS));
}

static void tell_standing(struct story *story, const struct standings *standings)
{
    if (!standings->totals.items || !isfinite(standings->totals.items[0]->value))
        return;
    const struct metric_total *first = standings->totals.items[0];
    const char *name = name_of(story, standings->metric),
               *scope = !first->left_out.names.count
                            ? ""
                            : arena_printf(story->arena, ", without %s",
                                           story_case_list(story, &first->left_out.phrases, MOST_NAMES));
    if (standings->totals.count == 1) {
        story_say(story, BLOCK_STATEMENT, TONE_STRONG, "The %s%s%s is %s.", name, scope, *scope ? "," : "",
                  describe(story, standings, first));
        return;
    }
    const char *obstacle = find_obstacle(story, standings);
    if (obstacle)
        story_say(story, BLOCK_STATEMENT, TONE_CAUTION, "The %s cannot rank the variants: %s.", name, obstacle);
    else
        tell_order(story, standings, scope);
}

static void tell_table(struct story *story, const struct standings *standings)
{
    if (standings->totals.count < 2)
        return;
    struct table *table = table_new(story->arena, NULL, 0);
    table_add_column(table, (struct column){"variant", COLUMN_NAME});
    table_add_column(table, (struct column){name_of(story, standings->metric), COLUMN_NUMBER});
    table_add_column(table, (struct column){"cases passed", COLUMN_NUMBER});
    for (size_t i = 0, shown = story_rows_to_show(story, standings->totals.count); i < shown; i++) {
        const struct metric_total *total = standings->totals.items[i];
        struct table_row *row = table_add_row(table);
        row->cells[0].text = story->labels[total->variant_index];
        row->cells[1] =
            cell_ordered(scale_amount(story->arena, standings->scale, total->value), TONE_PLAIN, total->value);
        row->cells[2].text = passed_cases(story, total->variant_index);
        row->remark = story_left_out_remark(story, &total->left_out.phrases);
    }
    story_say(story, BLOCK_HEADING, TONE_PLAIN, "Totals of %s, from each case's median",
              prose_name(story->arena, standings->metric->name));
    story_add_cut_table(story, table, standings->totals.count);
}

static void tell_each(struct story *story, void (*tell)(struct story *, const struct standings *))
{
    size_t count = story->analysis->totals.count;
    if (!count || story->is_one_series) /* the total of one median is that median */
        return;
    size_t shown = story_items_to_show(story, count / story->outline->variants.count);
    for (size_t next = 0; shown > 0 && next < count; shown--) {
        struct standings standings = take_standings(story, &next);
        tell(story, &standings);
    }
}

void story_tell_standings(struct story *story)
{
    tell_each(story, tell_standing);
}

void story_tell_totals(struct story *story)
{
    tell_each(story, tell_table);
}
