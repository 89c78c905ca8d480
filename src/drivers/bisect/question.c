#include "drivers/bisect/question.h"

#include "analysis/ab_test.h"
#include "analysis/slices.h"
#include "model/whole_tree.h"

#include <float.h>
#include <fnmatch.h>
#include <math.h>

enum { REFERENCE, CANDIDATE };

/* Follows a record that is still growing. */
struct tracker {
    struct referee referee;
    struct question question;
    struct arena *arena;
    struct lookup metric;
    struct collection collection;
    struct gaps {
        struct ab_test pairs;
        struct bets bets;
        struct bet beyond, short_of, beyond_near, short_of_far;
    } so_far;
};

static void tracker_release(void *tracker)
{
    collection_release(&((struct tracker *)tracker)->collection);
}

static bool find_tracks(struct tracker *tracker)
{
    const struct collection *collection = &tracker->collection;
    AUTO_ARENA arena = {0};
    FOR_EACH (track, &collection->so_far.tracks) {
        const struct track *reference = collection_sibling(collection, *track, REFERENCE);
        const char *series = members_display(&arena, collection->so_far.series.items[(*track)->series_index]);
        if ((*track)->variant_index != CANDIDATE || !reference || !text_equal(series, tracker->question.target->series))
            continue;
        tracker->so_far.pairs = (struct ab_test){&collection->record->outline, tracker->arena, *track, reference,
                                                 .by_difference = tracker->question.target->by_difference};
        return true;
    }
    return false;
}

static double gap_of(const struct target *target, double candidate, double reference)
{
    return target->by_difference ? candidate - reference
                                 : log(fmax(candidate, DBL_MIN)) - log(fmax(reference, DBL_MIN));
}

static void follow(struct tracker *tracker, const struct record *record)
{
    const struct target *target = tracker->question.target;
    struct gaps *so_far = &tracker->so_far;
    size_t metric = metrics_find(&record->outline.metrics, target->metric.name);
    if (metric == NO_INDEX && metric_is_memory(&target->metric)) /* these two commits may have one process each */
        metric = metrics_find(&record->outline.metrics, "max_rss");
    if (metric == NO_INDEX) /* a format brings it with the first trial that passes */
        return;
    if (tracker->collection.record)
        collection_follow(&tracker->collection);
    if (!tracker->collection.record || tracker->collection.so_far.is_stale) {
        lookup_add(&tracker->metric, tracker->arena, str_of(target->metric.name), metric);
        tracker->collection.record = record;
        tracker->collection.metrics = &tracker->metric;
        collection_start(&tracker->collection);
        *so_far = (struct gaps){0};
    }
    if (!so_far->pairs.variant && !find_tracks(tracker))
        return;
    ab_test_follow(&so_far->pairs, (struct method){true, true, 1 / tracker->question.goal});
    for (size_t i = so_far->bets.values.count; i < ab_test_rounds(&so_far->pairs); i++)
        bets_add(&so_far->bets, tracker->arena,
                 gap_of(target, so_far->pairs.variant_values.items[i], so_far->pairs.reference_values.items[i]));
}

/* What an exact metric or a statistic gives by itself; otherwise none. */
static struct interval own_interval(const struct tracker *tracker)
{
    const struct ab_test *pairs = &tracker->so_far.pairs;
    bool has_one = pairs->basis != BASIS_ROUNDS && pairs->by_difference == tracker->question.target->by_difference;
    return has_one ? pairs->own : (struct interval){NAN, NAN};
}

static bool is_shown(struct tracker *tracker, struct bet *bet, enum side side, double level)
{
    struct interval own = own_interval(tracker);
    return (side == SIDE_ABOVE ? own.low > level : own.high < level) ||
           (tracker->so_far.pairs.basis != BASIS_STATISTIC &&
            bet_wealth(bet, &tracker->so_far.bets, side, level) >= tracker->question.goal);
}

static enum answer_kind find_side(struct tracker *tracker)
{
    struct gaps *so_far = &tracker->so_far;
    double level = tracker->question.level;
    enum side away = level > 0 ? SIDE_ABOVE : SIDE_BELOW, back = level > 0 ? SIDE_BELOW : SIDE_ABOVE;
    if (is_shown(tracker, &so_far->beyond, away, level))
        return ANSWER_CHANGED;
    if (is_shown(tracker, &so_far->short_of, back, level))
        return ANSWER_UNCHANGED;
    bool is_near_level = is_shown(tracker, &so_far->beyond_near, away, level / 2) &&
                         is_shown(tracker, &so_far->short_of_far, back, level * 3 / 2);
    return is_near_level ? ANSWER_PARTIAL : ANSWER_OPEN;
}

bool answer_is_precise(const struct answer *answer)
{
    return fabs(answer->gap - answer->interval.low) <= fabs(answer->gap) / 3 &&
           fabs(answer->interval.high - answer->gap) <= fabs(answer->gap) / 3;
}

static struct answer measure(const struct tracker *tracker)
{
    const struct bets *bets = &tracker->so_far.bets;
    struct answer answer = {ANSWER_OPEN, (unsigned)bets->values.count, NAN, {NAN, NAN}};
    if (!answer.rounds)
        return answer;
    struct interval own = own_interval(tracker);
    if (tracker->so_far.pairs.basis == BASIS_STATISTIC) {
        answer.gap = ab_test_gap_of_sides(&tracker->so_far.pairs);
        answer.interval = interval_holding(own, answer.gap);
    } else {
        struct interval by_bets = bets_interval(bets, tracker->question.goal);
        answer.gap = median_of(bets->values.items, bets->values.count);
        answer.interval = (struct interval){fmax(by_bets.low, own.low), fmin(by_bets.high, own.high)};
    }
    double level = tracker->question.level;
    double near_end = level > 0 ? answer.interval.low : -answer.interval.high;
    double far_end = level > 0 ? answer.interval.high : -answer.interval.low;
    if (far_end < fabs(level))
        answer.kind = ANSWER_UNCHANGED;
    else if (near_end > 0 && fabs(answer.gap) >= fabs(level))
        answer.kind = ANSWER_CHANGED;
    return answer;
}

/* Values that never vary, such as counts, do not depend on the machine's state. */
static bool has_lasted(const struct tracker *tracker, const struct record *record)
{
    const struct ab_test *pairs = &tracker->so_far.pairs;
    int64_t ns = (*ARRAY_LAST(&record->trials))->ended_ns - record->trials.items[0]->ended_ns;
    if (pairs->basis == BASIS_EXACT || fabs((double)ns) / 1e9 >= tracker->question.span)
        return true;
    return !ARRAY_FIND(value, &pairs->variant_values, *value != pairs->variant_values.items[0]) &&
           !ARRAY_FIND(value, &pairs->reference_values, *value != pairs->reference_values.items[0]);
}

static bool has_answer(struct referee *referee, const struct record *record, size_t case_index)
{
    (void)case_index;
    struct tracker *tracker = (struct tracker *)referee;
    follow(tracker, record);
    size_t rounds = tracker->so_far.bets.values.count;
    if (!rounds || !has_lasted(tracker, record))
        return false;
    if (tracker->question.kind == QUESTION_SIDE)
        return find_side(tracker) != ANSWER_OPEN;
    if (count_milestone(rounds) != rounds)
        return false;
    struct answer answer = measure(tracker);
    return answer.kind == ANSWER_UNCHANGED || (answer.kind == ANSWER_CHANGED && answer_is_precise(&answer));
}

static struct tracker *new_tracker(const struct question *question, struct arena *arena)
{
    struct tracker *tracker = ARENA_NEW(arena, struct tracker);
    *tracker = (struct tracker){{has_answer}, *question, arena};
    arena_on_release(arena, tracker_release, tracker);
    return tracker;
}

struct referee *question_referee(const struct question *question, struct arena *arena)
{
    return question->target ? &new_tracker(question, arena)->referee : NULL;
}

/* Puts an answer that shows no change down to a failure, if there was one. */
static void blame_failure(const struct record *record, struct arena *arena, struct answer *answer)
{
    const struct trial *first[] = {NULL, NULL};
    FOR_EACH (trial, &record->trials) {
        bool counts = answer->rounds ? trial_failed(*trial) && !(*trial)->judged->tolerated
                                     : (*trial)->judged->status != STATUS_PASS;
        if (counts && (*trial)->kind != TRIAL_SUPERSEDED && !first[(*trial)->variant_index])
            first[(*trial)->variant_index] = *trial;
    }
    const struct trial *failure = first[REFERENCE] ?: first[CANDIDATE];
    if (!failure)
        return;
    answer->kind = first[REFERENCE] ? ANSWER_REFERENCE_BROKEN : ANSWER_BROKEN;
    answer->reason = arena_text(arena, failure->judged->reason ?: status_names[failure->judged->status]);
}

struct answer question_answer(const struct question *question, const struct record *record, struct arena *arena)
{
    AUTO_ARENA scratch = {0};
    struct tracker *tracker = new_tracker(question, &scratch);
    follow(tracker, record);
    struct answer answer = measure(tracker);
    if (question->kind == QUESTION_SIDE)
        answer.kind = find_side(tracker);
    double rounding = answer.rounds ? ab_test_rounding(&tracker->so_far.pairs) : 0;
    answer.interval = (struct interval){answer.interval.low - rounding, answer.interval.high + rounding};
    const char *unequal = collection_unequal_work(&tracker->collection, CANDIDATE, REFERENCE, arena);
    const char *disputed = tracker->collection.so_far.disputed;
    if (unequal || disputed) {
        answer.kind = ANSWER_BROKEN;
        answer.reason = unequal ?: arena_printf(arena, "the check that %s is the same failed", disputed);
    } else if (answer.kind == ANSWER_OPEN && (!answer.rounds || record->cases[0].stop.reason == STOP_FAILING)) {
        blame_failure(record, arena, &answer);
    }
    if (answer.kind == ANSWER_OPEN && !answer.rounds)
        answer = (struct answer){ANSWER_BROKEN, .reason = "it gave no value for the series"};
    return answer;
}

static struct answer answer_of(const struct comparison *comparison)
{
    static const enum answer_kind kinds[VERDICT_COUNT] = {
        [VERDICT_BETTER] = ANSWER_CHANGED, [VERDICT_WORSE] = ANSWER_CHANGED, [VERDICT_SAME] = ANSWER_UNCHANGED};
    enum answer_kind kind = kinds[comparison->verdict];
    if (isnan(comparison->ratio))
        return (struct answer){kind,
                               comparison->rounds,
                               comparison->difference,
                               {comparison->difference_low, comparison->difference_high}};
    return (struct answer){
        kind, comparison->rounds, log(comparison->ratio), {log(comparison->low), log(comparison->high)}};
}

static bool is_better_target(const struct comparison *one, const struct comparison *other)
{
    static const int ranks[VERDICT_COUNT] = {
        [VERDICT_WORSE] = 4, [VERDICT_BETTER] = 3, [VERDICT_INVALID] = 2, [VERDICT_INCONCLUSIVE] = 1};
    if (!other || one->verdict != other->verdict)
        return !other || ranks[one->verdict] > ranks[other->verdict];
    return fabs(answer_of(one).gap) > fabs(answer_of(other).gap);
}

static void judge_only(struct metrics *metrics, const char *name)
{
    if (text_equal(name, "max_rss") && metrics_find(metrics, "tree_memory") != NO_INDEX)
        name = "tree_memory";
    FOR_EACH (metric, metrics) {
        name = !name && metric->judged ? metric->name : name;
        metric->judged = text_equal(metric->name, name);
    }
}

bool question_answer_ends(struct record *record, struct target_filter filter, double span, struct arena *arena,
                          struct target *target, size_t *others, struct answer *answer, struct error *err)
{
    AUTO_ARENA scratch = {0};
    judge_only(&record->outline.metrics, filter.metric);
    const struct analysis *analysis = analyse(record, &scratch);
    const struct comparison *chosen = NULL;
    size_t differing = 0;
    FOR_EACH (comparison, &analysis->comparisons) {
        const char *series = members_display(&scratch, comparison->variant->keys);
        if (comparison->verdict == VERDICT_NONE || (filter.series_glob && !text_equal(filter.series_glob, series) &&
                                                    fnmatch(filter.series_glob, series, 0) != 0))
            continue;
        differing += answer_of(comparison).kind == ANSWER_CHANGED;
        chosen = is_better_target(comparison, chosen) ? comparison : chosen;
    }
    *others = differing - (differing > 0);
    *answer = chosen ? answer_of(chosen) : (struct answer){0};
    if (answer->kind != ANSWER_CHANGED)
        blame_failure(record, arena, answer);
    if (!chosen)
        return answer->reason ||
               FAIL(err, "the two commits gave no values for %s%s%s", filter.metric ?: "the first metric",
                    filter.series_glob ? " in the series " : "", filter.series_glob ?: "");
    if (chosen->stalls && answer->kind == ANSWER_CHANGED)
        return FAIL(err, "the ends differ only by rare stalls, and a bisect follows the median: %s", chosen->stalls);
    const struct summary *summary = chosen->variant;
    const char *statistic = record->outline.metrics.items[summary->metric_index].statistic;
    if (chosen->basis == BASIS_STATISTIC && str_is_among(str_of(statistic), "min max"))
        return FAIL(err, "%s", chosen->advice);
    answer->dissent = arena_text(arena, chosen->dissent);
    answer->is_brief = chosen->basis != BASIS_EXACT && record->cases[summary->case_index].stop.seconds < span &&
                       (summary->min < summary->max || chosen->reference->min < chosen->reference->max);
    *target =
        (struct target){arena_text(arena, record->outline.cases.items[summary->case_index].name),
                        arena_text(arena, members_display(&scratch, summary->keys)),
                        metric_copy(arena, record->outline.metrics.items[summary->metric_index]), isnan(chosen->ratio)};
    target->slices_advice = chosen->suits_slices ? slices_advice(record, "commits", arena) : NULL;
    if (chosen->verdict == VERDICT_INVALID)
        *answer =
            (struct answer){ANSWER_BROKEN, .reason = arena_text(arena, analysis->cases[summary->case_index].invalid)};
    return true;
}
