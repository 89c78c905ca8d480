/* Why a comparison is inconclusive, and what to type next. */
#include "analysis/analyser.h"
#include "analysis/slices.h"
#include "base/shell_words.h"
#include "base/units.h"

#include <math.h>

enum { MOST_GROWTH = 20, ENOUGH_STALLS = 15 };

static bool can_resume(const struct record *record)
{
    return record->outline.origin == ORIGIN_RUN && record->folder && !record->is_rejudged;
}

static const char *resume_text(struct analyser *analyser, const char *flags)
{
    struct arena *arena = &analyser->scratch;
    return arena_printf(arena, "try `assay resume %s%s`", shell_quote(arena, analyser->analysis->record->folder),
                        flags);
}

static const char *way_to_rounds(struct analyser *analyser, double rounds)
{
    struct arena *arena = &analyser->scratch;
    if (analyser->outline->origin != ORIGIN_RUN)
        return arena_printf(arena, "measure each side %.0f times", rounds);
    const struct record *record = analyser->analysis->record;
    const struct case_stop *stop = &record->cases[analyser->collection.case_index].stop;
    if (stop->reason == STOP_BUDGET) {
        /* The time that was left over fell short of a round, and a first round may have overrun. */
        double growth = fmax(ceil(1.1 * rounds / MAX(stop->rounds, 1)), 3);
        double budget = growth * fmax(record->outline.rounds.budget, stop->seconds);
        const char *more = arena_printf(arena, " --budget %s", duration_text(arena, ceil(budget)));
        return can_resume(record) ? resume_text(analyser, more) : arena_printf(arena, "try again with%s", more);
    }
    if (can_resume(record))
        return resume_text(analyser, arena_printf(arena, " --rounds %.0f", rounds));
    return arena_printf(arena, "try again with %.0f rounds", rounds);
}

/* An interval narrows with the root of the rounds, and ends in a verdict when it clears zero or fits the margin. */
static double likely_rounds(const struct ab_test *test, double room, double rounds)
{
    double centre = fabs(test->interval.low + test->interval.high) / 2;
    double reach = (test->interval.high - test->interval.low) / 2;
    double shrink = reach / fmax(centre, room - centre);
    double wanted = rounds * fmin(fmax(1.5 * shrink * shrink, 2), MOST_GROWTH);
    double step = pow(10, fmax(floor(log10(wanted)) - 1, 1));
    return ceil(wanted / step) * step;
}

static void add_wide_interval(struct analyser *analyser, struct buffer *text, const struct comparison *comparison,
                              struct ab_test *test)
{
    struct arena *scratch = &analyser->scratch;
    double margin = ab_test_level(test, analyser->outline->compare.margin);
    double rounding = ab_test_rounding(test);
    if (rounding > 0 && rounding >= margin) {
        buffer_add(text, "the values are printed too coarsely to show that they are the same: print more digits");
    } else {
        double rounds = likely_rounds(test, margin - rounding, comparison->rounds + comparison->lost_rounds);
        buffer_printf(text, "the %s so far allow both no difference and one beyond the margin: %s",
                      comparison->paired ? "rounds" : "trials", way_to_rounds(analyser, rounds));
    }
    double widest = expm1(fmax(-test->interval.low, test->interval.high) + rounding);
    if (!test->by_difference && widest < 0.5)
        buffer_printf(text, ", or accept a margin of %s", percent_text(scratch, floor(widest * 100 + 1) / 100));
}

/* Why a statistic over the trials has no interval, although no fewest rounds are known. */
static void add_no_interval(struct analyser *analyser, struct buffer *text, const struct ab_test *test)
{
    const char *statistic = test->variant->statistic;
    if (ab_test_fewest_rounds(test))
        buffer_printf(text, "a few trials outweigh the rest, so the mean has no interval yet: %s",
                      way_to_rounds(analyser, 10 * ceil(0.3 * (double)ab_test_rounds(test))));
    else
        buffer_printf(text,
                      "no interval exists for the %s of trials, since the next one could always beat it: for a "
                      "verdict, use `statistic: %s`",
                      statistic, text_equal(statistic, "min") ? "p10" : "p90");
}

bool advice_finds_slices_suit(const struct analyser *analyser, const struct comparison *comparison)
{
    const struct outline *outline = analyser->outline;
    const struct variant_trials *trials = analyser->collection.so_far.variants;
    return outline->origin == ORIGIN_RUN && outline->order == ORDER_SHUFFLE &&
           !analyser->analysis->record->is_rejudged &&
           !ARRAY_FIND(metric, &outline->metrics,
                       metric->judged && !str_is_among(str_of(metric->name), "wall cpu user max_rss tree_memory")) &&
           str_is_among(str_of(metric_of(analyser, comparison->variant)->name), "wall cpu user") &&
           slices_would_suit(&trials[comparison->variant->variant_index].all,
                             &trials[comparison->reference->variant_index].all);
}

const char *advice_for(struct analyser *analyser, const struct comparison *comparison, struct ab_test *test)
{
    const struct record *record = analyser->analysis->record;
    const struct case_stop *stop = &record->cases[analyser->collection.case_index].stop;
    if (metric_of(analyser, comparison->variant)->measured_once)
        return "it is measured once, by a build or set-up step: for a verdict, make that step part of `before`";
    struct stall_finding stalls = ab_test_stalls(test);
    AUTO_BUFFER text = {0};
    bool has_own_need = comparison->basis == BASIS_STATISTIC;
    if (has_own_need && isnan(test->interval.low) && !comparison->rounds_needed) {
        add_no_interval(analyser, &text, test);
    } else if (stop->reason == STOP_NOT_YET && record->outline.origin == ORIGIN_RUN && record->folder) {
        buffer_printf(&text, "the case is not finished: %s", resume_text(analyser, ""));
    } else if (comparison->rounds_needed && comparison->lost_rounds) {
        buffer_printf(&text, "a verdict takes %u rounds, and failures left %u: mend them", comparison->rounds_needed,
                      comparison->rounds);
        if (can_resume(record))
            buffer_printf(&text, ", then %s", resume_text(analyser, " --retry-failed"));
    } else if (comparison->rounds_needed) {
        /* A value that some trials lack takes more rounds than that. */
        unsigned had = comparison->paired ? analyser->collection.so_far.last_round : comparison->rounds;
        if (checks_have_other_sign(comparison))
            buffer_add(&text, "the rounds run alone have the other sign, and ");
        buffer_printf(&text, "%s takes %u %s, not %u: %s",
                      has_own_need ? arena_printf(&analyser->scratch, "an interval for the %s of trials",
                                                  test->variant->statistic)
                                   : "a verdict",
                      comparison->rounds_needed, comparison->paired ? "rounds" : "trials a side", comparison->rounds,
                      way_to_rounds(analyser, had + comparison->rounds_needed - comparison->rounds));
    } else if (stalls.suspicion == STALLS_LIKELY) {
        double rounds = 10 * ceil(comparison->rounds * fmax(2, (double)ENOUGH_STALLS / stalls.count) / 10);
        buffer_printf(&text, "%s, which moves the mean but may be chance: %s", stalls_text(analyser, test, &stalls),
                      way_to_rounds(analyser, rounds));
    } else if (test->may_be_drift) {
        buffer_add(&text, "a change in the machine could explain this: interleave the sides");
    } else {
        add_wide_interval(analyser, &text, comparison, test);
        if (comparison->suits_slices)
            buffer_printf(&text, ", or %s", slices_advice(record, "variants", &analyser->scratch));
    }
    return lookup_intern(&analyser->advice, analyser->arena, buffer_str(&text));
}
