/* Figures over all cases: geomeans and totals. */
#include "analysis/analyser.h"

#include <math.h>

struct geomean_sum {
    struct geomean geomean;
    size_t next_case;                   /* the first that has been neither counted nor left out */
    double logs, lows, highs, rounding; /* summed over the comparisons */
    struct numbers gaps;                /* likewise, round by round */
    bool is_ragged;                     /* the comparisons do not have the same rounds */
};

static void leave_out_cases(struct analyser *analyser, struct texts *left_out, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        ARRAY_ADD(analyser->arena, left_out, analyser->outline->cases.items[i].name);
}

static struct geomean_sum *sum_for(struct analyser *analyser, size_t pair_index, const struct summary *summary)
{
    struct geomean_sum **slot =
        &analyser->geomean_sums[pair_index * analyser->outline->metrics.count + summary->metric_index];
    if (!*slot) {
        const struct pair *pair = &analyser->pairs.items[pair_index];
        *slot = ARENA_NEW(&analyser->working, struct geomean_sum);
        (*slot)->geomean = (struct geomean){pair->variant_index, pair->reference_index, summary->metric_index};
    }
    leave_out_cases(analyser, &(*slot)->geomean.left_out, (*slot)->next_case, summary->case_index);
    (*slot)->next_case = summary->case_index + 1;
    return *slot;
}

void geomean_leave_out(struct analyser *analyser, size_t pair_index, const struct summary *summary)
{
    const char *name = analyser->outline->cases.items[summary->case_index].name;
    if (summary->keys->count) {
        const char *keys = members_display(analyser->arena, summary->keys);
        name = analyser->outline->cases.count > 1 ? arena_printf(analyser->arena, "%s (%s)", name, keys) : keys;
    }
    ARRAY_ADD(analyser->arena, &sum_for(analyser, pair_index, summary)->geomean.left_out, name);
}

void geomean_add(struct analyser *analyser, size_t pair_index, const struct comparison *comparison,
                 struct contest *contest)
{
    if (!isnormal(comparison->ratio) || analyser->analysis->cases[comparison->variant->case_index].invalid) {
        geomean_leave_out(analyser, pair_index, comparison->variant);
        return;
    }
    struct geomean_sum *sum = sum_for(analyser, pair_index, comparison->variant);
    const struct numbers *gaps = &contest->gaps;
    if (!sum->geomean.count++)
        sum->gaps = (struct numbers){ARENA_ARRAY(&analyser->working, double, gaps->count), gaps->count};
    sum->logs += log(comparison->ratio);
    sum->lows += log(comparison->low);
    sum->highs += log(comparison->high);
    sum->rounding += contest_rounding(contest, analyser->method);
    sum->is_ragged |= !comparison->paired || gaps->count != sum->gaps.count;
    for (size_t i = 0; i < gaps->count && !sum->is_ragged; i++)
        sum->gaps.items[i] += gaps->items[i];
}

static struct geomean finish_geomean(struct analyser *analyser, struct geomean_sum *sum, struct method method)
{
    struct interval interval = {sum->lows, sum->highs};
    double count = (double)sum->geomean.count;
    if (!sum->is_ragged && sum->geomean.count > 1) {
        interval = method_interval(method, &analyser->tables, &sum->gaps);
        interval = (struct interval){interval.low - sum->rounding, interval.high + sum->rounding};
    }
    leave_out_cases(analyser, &sum->geomean.left_out, sum->next_case, analyser->outline->cases.count);
    sum->geomean.ratio = exp(sum->logs / count);
    sum->geomean.low = exp(interval.low / count);
    sum->geomean.high = exp(interval.high / count);
    return sum->geomean;
}

void geomeans_finish(struct analyser *analyser)
{
    size_t judged = 0;
    FOR_EACH (metric, &analyser->outline->metrics)
        judged += metric->judged;
    struct method method = method_for(analyser->outline, (double)(analyser->pairs.count * judged));
    for (size_t i = 0; i < analyser->pairs.count * analyser->outline->metrics.count; i++) {
        struct geomean_sum *sum = analyser->geomean_sums[i];
        if (sum && sum->geomean.count)
            ARRAY_ADD(analyser->arena, &analyser->analysis->geomeans, finish_geomean(analyser, sum, method));
    }
}

struct total_sum {
    struct metric_total total;
    size_t count, next_case;
};

static void add_totals(struct analyser *analyser, size_t metric_index)
{
    const struct outline *outline = analyser->outline;
    arena_reset(&analyser->scratch);
    struct total_sum *sums = ARENA_ARRAY(&analyser->scratch, struct total_sum, outline->variants.count);
    FOR_EACH (summary, &analyser->analysis->summaries) {
        if (summary->metric_index != metric_index)
            continue;
        struct total_sum *sum = &sums[summary->variant_index];
        leave_out_cases(analyser, &sum->total.left_out, sum->next_case, summary->case_index);
        sum->next_case = summary->case_index + 1;
        sum->total.value += summary->median;
        sum->count++;
    }
    for (size_t i = 0; i < outline->variants.count; i++) {
        struct metric_total *total = &sums[i].total;
        leave_out_cases(analyser, &total->left_out, sums[i].next_case, outline->cases.count);
        total->variant_index = i;
        total->metric_index = metric_index;
        if (!sums[i].count)
            total->value = NAN;
        else if (outline->metrics.items[metric_index].total == TOTAL_MEAN)
            total->value /= (double)sums[i].count;
        ARRAY_ADD(analyser->arena, &analyser->analysis->totals, *total);
    }
}

void totals_find(struct analyser *analyser)
{
    for (size_t i = 0; i < analyser->outline->metrics.count; i++)
        if (analyser->outline->metrics.items[i].total != TOTAL_NONE)
            add_totals(analyser, i);
}
