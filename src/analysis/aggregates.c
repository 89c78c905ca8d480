/* Figures over all cases: geomeans and totals. */
/* A geomean's interval comes from each round's mean over its comparisons, if they all have the same rounds and enough
 * of them. Otherwise it is the narrower of the mean of their intervals' ends, and the interval of coins.h. */
#include "analysis/analyser.h"
#include "analysis/tables/tables.h"
#include "stats/coins.h"

#include <math.h>

enum { COINS_WANTED = 24, FEWEST_TO_JOIN = 6 };

struct geomean_sum {
    struct geomean geomean;
    double logs, lows, highs, rounding; /* summed over the comparisons */
    double checked_logs;                /* likewise, by the rounds run alone where slices were few */
    bool has_checked;
    struct numbers gaps; /* likewise, round by round */
    bool is_ragged;      /* the comparisons do not all go by the same rounds */
    struct coins coins;
    size_t first_coin, coins_rounds; /* of the last case that gave some */
    bool has_no_coins;               /* some ratio is not a median of rounds in an order of their own */
    bool is_in_doubt;                /* some ratio rests on penalties alone */
};

static const char *with_keys(struct analyser *analyser, const char *name, const struct members *keys)
{
    if (!keys || !keys->count)
        return name;
    const char *series = members_display(analyser->arena, keys);
    return analyser->outline->cases.count > 1 ? arena_printf(analyser->arena, "%s (%s)", name, series) : series;
}

static void leave_out(struct analyser *analyser, struct omissions *left_out, size_t case_index,
                      const struct members *keys)
{
    const struct case_outline *point = &analyser->outline->cases.items[case_index];
    ARRAY_ADD(analyser->arena, &left_out->names, with_keys(analyser, point->name, keys));
    ARRAY_ADD(analyser->arena, &left_out->phrases, with_keys(analyser, case_phrase(analyser->arena, point), keys));
}

/* Leaves out the cases before this one that gave nothing at all. */
static void reach_case(struct analyser *analyser, struct omissions *left_out, size_t case_index)
{
    for (size_t i = left_out->next_case; i < case_index; i++)
        leave_out(analyser, left_out, i, NULL);
    left_out->next_case = case_index + 1;
}

static struct geomean_sum *sum_for(struct analyser *analyser, struct pair *pair, const struct summary *summary)
{
    struct geomean_sum *sum = pair->geomeans[summary->metric_index];
    if (!sum) {
        sum = pair->geomeans[summary->metric_index] = ARENA_NEW(&analyser->working, struct geomean_sum);
        sum->geomean = (struct geomean){pair->variant_index, pair->reference_index, summary->metric_index};
    }
    reach_case(analyser, &sum->geomean.left_out, summary->case_index);
    return sum;
}

void geomean_leave_out(struct analyser *analyser, struct pair *pair, const struct summary *summary)
{
    leave_out(analyser, &sum_for(analyser, pair, summary)->geomean.left_out, summary->case_index, summary->keys);
}

/* Each case has an order of its own, so its rounds are coins of their own. Its series share them. Where there are
 * plenty, neighbouring rounds make one coin, by their median, which an outlier does not move. */
static void add_coins(struct analyser *analyser, struct geomean_sum *sum, const struct numbers *gaps)
{
    size_t case_index = analyser->collection.case_index, cases = analyser->outline->cases.count;
    struct coins *coins = &sum->coins;
    if (!coins->count || ARRAY_LAST(coins)->group != case_index) {
        sum->first_coin = coins->count;
        sum->coins_rounds = gaps->count;
        size_t count = gaps->count < FEWEST_TO_JOIN ? gaps->count : MAX(2, (COINS_WANTED + cases - 1) / cases);
        for (size_t i = 0; i < MIN(count, gaps->count); i++)
            ARRAY_ADD(&analyser->working, coins, {case_index});
    }
    struct coin *own = coins->items + sum->first_coin;
    for (; gaps->count != sum->coins_rounds && ARRAY_LAST(coins) > own; coins->count--) /* the rounds do not line up */
        *own = (struct coin){case_index, own->sum + ARRAY_LAST(coins)->sum, own->weight + ARRAY_LAST(coins)->weight};
    for (size_t i = 0, count = coins->count - sum->first_coin; i < count; i++) {
        size_t first = i * gaps->count / count, end = (i + 1) * gaps->count / count;
        own[i].sum += median_of(gaps->items + first, end - first) / (double)count;
        own[i].weight += 1 / (double)count;
    }
}

/* One launch may serve several cases, which then share its place in the order. */
static bool has_own_coins(const struct analyser *analyser, const struct pair *pair, const struct comparison *comparison)
{
    enum order order = analyser->outline->order;
    return comparison->paired && comparison->basis == BASIS_ROUNDS && order != ORDER_LISTED && order != ORDER_MIRROR &&
           !comparison->stalls && !metric_of(analyser, comparison->variant)->measured_once &&
           !ARRAY_FIND(trial, &analyser->collection.so_far.variants[pair->variant_index].all,
                       trial_measured(*trial, SHARED_BY) > 1);
}

void geomean_add(struct analyser *analyser, struct pair *pair, const struct comparison *comparison,
                 struct ab_test *test)
{
    bool has_only_penalties =
        !has_passed(analyser, pair->variant_index) && !has_passed(analyser, pair->reference_index);
    if (!isnormal(comparison->ratio) || analyser->result->invalid || has_only_penalties) {
        geomean_leave_out(analyser, pair, comparison->variant);
        return;
    }
    struct geomean_sum *sum = sum_for(analyser, pair, comparison->variant);
    const struct numbers *gaps = &test->gaps;
    if (!sum->geomean.count++)
        sum->gaps = (struct numbers){ARENA_ARRAY(&analyser->working, double, gaps->count), gaps->count};
    sum->logs += log(comparison->ratio);
    sum->checked_logs += log(isnan(comparison->checked) ? comparison->ratio : comparison->checked);
    sum->has_checked |= !isnan(comparison->checked);
    sum->lows += log(comparison->low);
    sum->highs += log(comparison->high);
    sum->rounding += ab_test_rounding(test);
    sum->is_ragged |= !comparison->paired || comparison->basis != BASIS_ROUNDS || comparison->stalls ||
                      gaps->count != sum->gaps.count;
    for (size_t i = 0; i < gaps->count && !sum->is_ragged; i++)
        sum->gaps.items[i] += gaps->items[i];
    sum->has_no_coins = sum->has_no_coins || !has_own_coins(analyser, pair, comparison);
    if (!sum->has_no_coins)
        add_coins(analyser, sum, gaps);
    sum->is_in_doubt |= comparison->verdict == VERDICT_INCONCLUSIVE &&
                        !(has_passed(analyser, pair->variant_index) && has_passed(analyser, pair->reference_index));
    sum->geomean.verdict = comparison->verdict;
}

/* Of the sum of the logarithms: by whole rounds if they allow it, or else the narrower of two others. */
static struct interval find_interval(struct analyser *analyser, const struct geomean_sum *sum, struct method method)
{
    struct interval ends = {sum->lows, sum->highs}, found = {NAN, NAN};
    double count = (double)sum->geomean.count, slack = BETTING_TIE * count + sum->rounding;
    if (count < 2)
        return ends;
    struct bets bets = {0};
    arena_reset(&analyser->scratch);
    for (size_t i = 0; !sum->is_ragged && method.sequential && i < sum->gaps.count; i++)
        bets_add(&bets, &analyser->scratch, sum->gaps.items[i]);
    if (!sum->is_ragged)
        found = method.sequential ? bets_interval(&bets, 1 / method.tail)
                                  : wilcoxon_interval(&analyser->tables, sum->gaps.items, sum->gaps.count, method.tail);
    /* Stalls that each case's median ignores add up in a round's mean, which then tells of something else. */
    if (found.low <= sum->logs + slack && found.high >= sum->logs - slack)
        return (struct interval){found.low - sum->rounding, found.high + sum->rounding};
    if (sum->has_no_coins)
        return ends;
    found = coins_interval(&analyser->tables, &sum->coins, method.tail);
    found = (struct interval){found.low * count - sum->rounding, found.high * count + sum->rounding};
    return interval_narrower(ends, found);
}

static enum verdict verdict_of(const struct analyser *analyser, const struct geomean_sum *sum)
{
    const struct geomean *geomean = &sum->geomean;
    double margin = log1p(analyser->outline->compare.margin) + BETTING_TIE;
    double low = log(geomean->low), high = log(geomean->high), checked = log(geomean->checked);
    if (geomean->count == 1 || geomean->verdict == VERDICT_NONE)
        return geomean->verdict;
    if (!sum->is_in_doubt && low >= -margin && high <= margin)
        return fabs(checked) > margin ? VERDICT_INCONCLUSIVE : VERDICT_SAME;
    if (sum->is_in_doubt || checked * low < 0 || !(low > BETTING_TIE || high < -BETTING_TIE))
        return VERDICT_INCONCLUSIVE;
    return (low > 0) == analyser->outline->metrics.items[geomean->metric_index].higher_is_better ? VERDICT_BETTER
                                                                                                 : VERDICT_WORSE;
}

static struct geomean finish_geomean(struct analyser *analyser, struct geomean_sum *sum, struct method method)
{
    struct interval interval = interval_holding(find_interval(analyser, sum, method), sum->logs);
    double count = (double)sum->geomean.count;
    reach_case(analyser, &sum->geomean.left_out, analyser->outline->cases.count);
    sum->geomean.ratio = exp(sum->logs / count);
    sum->geomean.checked = sum->has_checked ? exp(sum->checked_logs / count) : NAN;
    sum->geomean.low = exp(interval.low / count);
    sum->geomean.high = exp(interval.high / count);
    sum->geomean.verdict = verdict_of(analyser, sum);
    return sum->geomean;
}

void geomeans_finish(struct analyser *analyser)
{
    size_t judged = ARRAY_SUM(metric, &analyser->outline->metrics, metric->judged);
    struct method method = method_for(analyser->outline, (double)(analyser->pairs.count * judged));
    FOR_EACH (pair, &analyser->pairs)
        for (size_t i = 0; i < analyser->outline->metrics.count; i++)
            if (pair->geomeans[i] && pair->geomeans[i]->geomean.count)
                ARRAY_ADD(analyser->arena, &analyser->analysis->geomeans,
                          finish_geomean(analyser, pair->geomeans[i], method));
}

void totals_start(struct analyser *analyser)
{
    const struct outline *outline = analyser->outline;
    FOR_EACH (metric, &outline->metrics)
        for (size_t i = 0; metric->total != TOTAL_NONE && !metric->over && i < outline->variants.count; i++)
            if (record_races(analyser->analysis->record, 0, i))
                ARRAY_ADD(analyser->arena, &analyser->analysis->totals, {i, (size_t)(metric - outline->metrics.items)});
}

void totals_add(struct analyser *analyser, const struct summary *summaries, size_t count)
{
    const struct summary *next = summaries;
    FOR_EACH (total, &analyser->analysis->totals) {
        if (total->metric_index != summaries->metric_index)
            continue;
        reach_case(analyser, &total->left_out, summaries->case_index);
        bool has_value = next < summaries + count && next->variant_index == total->variant_index;
        double term = has_value ? total_term(metric_of(analyser, summaries)->total, next++->value) : NAN;
        if (!isnan(term)) {
            total->value += term;
            total->count++;
        } else {
            leave_out(analyser, &total->left_out, summaries->case_index, summaries->keys);
        }
    }
}

void totals_finish(struct analyser *analyser)
{
    FOR_EACH (total, &analyser->analysis->totals) {
        reach_case(analyser, &total->left_out, analyser->outline->cases.count);
        enum total kind = analyser->outline->metrics.items[total->metric_index].total;
        total->value = total->count ? total_conclude(kind, total->value, total->count) : NAN;
    }
}
