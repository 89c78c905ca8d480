#include "analysis/ab_test.h"

#include "analysis/exact.h"
#include "analysis/statistic.h"
#include "base/units.h"
#include "stats/distribution.h"

#include <float.h>
#include <math.h>

/* Just enough to put a level beyond the values that tie with it. */
#define PAST_A_TIE (3 * BETTING_TIE)

enum {
    ROUNDS_FOR_STALLS = 30, /* one trial in ten escapes so many once in 24 runs */
    FEWEST_BLOCKS = 6,
    DRIFT_PER_SPREAD = 50, /* values that hardly vary do not follow the machine's speed */
};

/* Of a comparison's chance of error, once it has enough stalls to test. */
static const double share_of_stalls = 0.2;
/* Of the bets' chance of error, for each look by ranks. They mostly err together, so all add under as much again. */
static const double share_of_ranks = 0.4;
/* A stall is so many times the typical ratio; unpaired, it is more than a machine's slow spell gives. */
static const double stall_beyond_typical = 1.25, least_unpaired_stall = 5;

static const struct metric *metric_of(const struct ab_test *test)
{
    return &test->outline->metrics.items[test->variant->metric_index];
}

static double gap_between(const struct ab_test *test, double variant, double reference)
{
    if (test->by_difference) /* bounded, so that sums of gaps stay finite */
        return fmin(fmax(variant - reference, -DBL_MAX / 16), DBL_MAX / 16);
    return isnormal(variant / reference) ? log(variant / reference) : log(variant) - log(reference);
}

struct interval ab_test_gaps_between(const struct ab_test *test, struct interval variant, struct interval reference)
{
    if (isnan(variant.low) || isnan(reference.low))
        return (struct interval){NAN, NAN};
    return (struct interval){gap_between(test, variant.low, reference.high),
                             gap_between(test, variant.high, reference.low)};
}

double ab_test_spread(const struct ab_test *test)
{
    return fmax(gap_between(test, test->variant_range.high, test->variant_range.low),
                gap_between(test, test->reference_range.high, test->reference_range.low));
}

static double centre_of(const struct ab_test *test, const double *values, size_t count)
{
    return statistic_of(test->basis == BASIS_STATISTIC ? test->variant->statistic : NULL, values, count);
}

double ab_test_gap_of_sides(const struct ab_test *test)
{
    return gap_between(test, centre_of(test, test->variant_values.items, test->variant_values.count),
                       centre_of(test, test->reference_values.items, test->reference_values.count));
}

static void add_round(struct ab_test *test, double variant, double reference)
{
    if (!test->by_difference && (variant <= 0 || reference <= 0)) {
        *test = (struct ab_test){test->outline,   test->arena,  test->variant,
                                 test->reference, test->method, .by_difference = true}; /* and start again */
        return;
    }
    double gap = gap_between(test, variant, reference);
    bool is_first = !test->gaps.count;
    test->variant_range =
        is_first ? (struct interval){variant, variant} : interval_holding(test->variant_range, variant);
    test->reference_range =
        is_first ? (struct interval){reference, reference} : interval_holding(test->reference_range, reference);
    LONG_ARRAY_ADD(test->arena, &test->variant_values, variant);
    LONG_ARRAY_ADD(test->arena, &test->reference_values, reference);
    LONG_ARRAY_ADD(test->arena, &test->gaps, gap);
    if (test->reference)
        stalls_add(&test->stalls, variant, reference);
    test->bets.signs_only = !test->reference;
    if (test->method.sequential)
        bets_add(&test->bets, test->arena, gap);
}

static void follow_pairs(struct ab_test *test)
{
    const struct track *variant = test->variant, *reference = test->reference;
    while (test->variant_read < variant->values.count && test->reference_read < reference->values.count) {
        size_t i = test->variant_read, j = test->reference_read;
        test->variant_read += variant->rounds.items[i] <= reference->rounds.items[j];
        test->reference_read += variant->rounds.items[i] >= reference->rounds.items[j];
        if (variant->rounds.items[i] == reference->rounds.items[j])
            add_round(test, variant->values.items[i], reference->values.items[j]);
    }
}

static void find_basis(struct ab_test *test)
{
    const struct track *variant = test->variant;
    bool has_many = variant->has_many || (test->reference && test->reference->has_many);
    enum basis basis = variant->statistic && !has_many ? BASIS_STATISTIC : BASIS_ROUNDS;
    if (test->basis != basis) /* what was worked out may be of another */
        test->medians_count = test->own_count = 0;
    test->basis = basis;
    struct interval exact = variant->is_exact ? exact_interval(test) : (struct interval){NAN, NAN};
    if (!isnan(exact.low)) {
        test->basis = BASIS_EXACT;
        test->own = exact;
    } else if (basis == BASIS_STATISTIC) {
        statistic_follow(test);
    }
}

static double typical_tail(const struct ab_test *test)
{
    return test->method.tail * (stalls_could_be_shown(&test->stalls) ? 1 - share_of_stalls : 1);
}

/* One narrow loss sets the bettors back by five rounds, and slices have time for about a dozen. Ranks forgive it. */
static struct interval interval_by_ranks(const struct ab_test *test)
{
    AUTO_ARENA arena = {0};
    const struct numbers *gaps = &test->gaps;
    double tail = typical_tail(test) * share_of_ranks;
    size_t fewest = test->method.uses_ranks && test->basis == BASIS_ROUNDS ? wilcoxon_fewest(tail) : 0;
    if (!fewest || gaps->count < fewest || gaps->count > 2 * fewest)
        return (struct interval){NAN, NAN};
    return interval_holding(wilcoxon_interval(&(struct rank_tables){&arena}, gaps->items, gaps->count, tail),
                            median_of(gaps->items, gaps->count));
}

void ab_test_follow(struct ab_test *test, struct method method)
{
    const struct numbers *values = &test->variant->values;
    test->method = method;
    if (!test->reference) {
        while (test->variant_read < values->count)
            add_round(test, values->items[test->variant_read++], test->by_difference ? 0 : 1);
    } else if (test->method.paired) {
        follow_pairs(test);
    } else {
        const struct numbers *others = &test->reference->values;
        test->variant_values = *values;
        test->reference_values = *others;
        test->variant_range = range_of(values->items, values->count);
        test->reference_range = range_of(others->items, others->count);
        test->by_difference = test->variant_range.low <= 0 || test->reference_range.low <= 0;
        test->stalls.merges_neighbours = true;
        for (size_t i = test->stalls.rounds; i < ab_test_rounds(test); i++)
            stalls_add(&test->stalls, values->items[i], others->items[i]);
    }
    if (test->variant->is_exact || test->variant->statistic)
        find_basis(test);
    test->ranked = interval_by_ranks(test);
}

unsigned ab_test_fewest_rounds(const struct ab_test *test)
{
    if (test->basis == BASIS_EXACT || (test->variant->is_exact && ab_test_rounds(test) < FEWEST_EXACT_TRIALS))
        return FEWEST_EXACT_TRIALS;
    return test->basis == BASIS_STATISTIC ? statistic_fewest_rounds(test->variant->statistic, test->method)
                                          : method_fewest_rounds(test->method);
}

size_t ab_test_rounds(const struct ab_test *test)
{
    return MIN(test->variant_values.count, test->reference_values.count);
}

/* Levels depend on the medians, and a bet at a new level is played from the start. So a sequential method renews
 * them only at milestones. */
static void find_medians(struct ab_test *test)
{
    const struct numbers *variant = &test->variant_values, *reference = &test->reference_values;
    size_t count = test->method.sequential ? count_milestone(variant->count) : variant->count;
    if (count && count == test->medians_count)
        return;
    test->medians_count = count;
    test->variant_median = centre_of(test, variant->items, count);
    test->reference_median = centre_of(test, reference->items, test->method.sequential ? count : reference->count);
}

double ab_test_rounding(struct ab_test *test)
{
    if (!test->reference)
        return 0;
    double variant = track_tick(test->variant, test->outline);
    double reference = track_tick(test->reference, test->outline);
    if (test->by_difference || (variant == 0 && reference == 0))
        return fmax(variant, reference);
    find_medians(test);
    return fmax(variant / test->variant_median, reference / test->reference_median);
}

double ab_test_level(struct ab_test *test, double fraction)
{
    if (!test->by_difference)
        return fraction > -1 ? log1p(fraction) : -INFINITY;
    find_medians(test);
    return fraction * fabs(test->reference ? test->reference_median : test->variant_median);
}

/* Neighbours in time share the state of the machine, so a stretch of them counts as one value. */
static struct numbers block_medians(const struct ab_test *test, const struct numbers *values, size_t blocks)
{
    struct numbers medians = {0};
    blocks = MIN(blocks, values->count);
    for (size_t i = 0; i < blocks; i++) {
        size_t first = i * values->count / blocks, end = (i + 1) * values->count / blocks;
        double median = centre_of(test, values->items + first, end - first);
        ARRAY_ADD(test->arena, &medians, gap_between(test, median, test->by_difference ? 0 : 1));
    }
    return medians;
}

/* How far to that side the machine alone may have moved the variant. */
static double drift_toward(struct ab_test *test, enum side side)
{
    if (unit_find(str_of(metric_of(test)->unit)).dimension == DIMENSION_SIZE)
        return 0;
    double known = ab_test_verdict_of_side(test, side) == VERDICT_WORSE ? test->known_drift : -test->known_drift;
    return fmin(ab_test_level(test, (1 + UNSEEN_DRIFT) * exp(fmax(known, 0)) - 1),
                DRIFT_PER_SPREAD * ab_test_spread(test));
}

static void find_unpaired_interval(struct ab_test *test, double tail, struct rank_tables *tables)
{
    size_t blocks = MAX(mann_whitney_fewest(tail), FEWEST_BLOCKS);
    struct numbers variant = block_medians(test, &test->variant_values, blocks);
    struct numbers reference = block_medians(test, &test->reference_values, blocks);
    bool is_quantile = test->basis == BASIS_STATISTIC && !isnan(statistic_fraction(test->variant->statistic));
    struct interval interval =
        interval_holding(is_quantile ? test->own : mann_whitney_interval(tables, &variant, &reference, tail),
                         ab_test_gap_of_sides(test));
    double distance = fmax(interval.low, -interval.high);
    test->may_be_drift = distance > 0 && distance < drift_toward(test, interval.low > 0 ? SIDE_ABOVE : SIDE_BELOW);
    test->interval = test->may_be_drift ? interval_holding(interval, 0) : interval;
}

void ab_test_find_interval(struct ab_test *test, struct rank_tables *tables)
{
    const struct numbers *gaps = &test->gaps;
    double tail = typical_tail(test);
    if (test->basis == BASIS_STATISTIC && test->method.paired)
        test->interval = test->own = interval_holding(test->own, ab_test_gap_of_sides(test));
    else if (test->method.sequential)
        test->interval = bets_interval(&test->bets, 1 / tail);
    else if (test->method.paired)
        test->interval = interval_holding(wilcoxon_interval(tables, gaps->items, gaps->count, tail),
                                          median_of(gaps->items, gaps->count));
    else
        find_unpaired_interval(test, tail, tables);
    /* Both hold the median, and either may say more. */
    struct interval other = test->basis == BASIS_EXACT ? test->own : test->ranked;
    test->interval = (struct interval){fmax(test->interval.low, other.low), fmin(test->interval.high, other.high)};
}

enum verdict ab_test_verdict_of_side(const struct ab_test *test, enum side side)
{
    return (side == SIDE_ABOVE) == metric_of(test)->higher_is_better ? VERDICT_BETTER : VERDICT_WORSE;
}

static bool lies_beyond(struct interval interval, enum side side, double level)
{
    return side == SIDE_ABOVE ? interval.low - level >= BETTING_TIE : level - interval.high >= BETTING_TIE;
}

/* Whether the gap is shown to lie on that side of level. */
static bool is_shown(struct ab_test *test, struct bet *question, enum side side, double level)
{
    struct bet *bet = &question[side == SIDE_ABOVE];
    if (!test->method.sequential)
        return lies_beyond(test->interval, side, level);
    if (lies_beyond(test->basis == BASIS_ROUNDS ? test->ranked : test->own, side, level))
        return true;
    /* The interval holds the median, so half the rounds can veto the bettors. */
    return test->basis != BASIS_STATISTIC && bet_wealth(bet, &test->bets, side, level) >= 1 / typical_tail(test) &&
           2 * bet->lost < bet->played;
}

/* A reach of 0 asks whether exact values are equal. */
static bool is_shown_near(struct ab_test *test, struct bet *question, double centre, double reach)
{
    double rounding = ab_test_rounding(test);
    if (rounding > 0 && rounding >= reach)
        return false;
    reach = fmax(reach - rounding, PAST_A_TIE);
    return is_shown(test, question, SIDE_ABOVE, centre - reach) && is_shown(test, question, SIDE_BELOW, centre + reach);
}

bool ab_test_differs(struct ab_test *test, enum side side)
{
    return is_shown(test, test->difference, side, 0);
}

static enum verdict typical_verdict(struct ab_test *test)
{
    if (!ab_test_rounds(test))
        return VERDICT_INCONCLUSIVE;
    double margin = ab_test_level(test, test->outline->compare.margin);
    if (is_shown_near(test, test->margin, 0, margin))
        return VERDICT_SAME;
    bool above = ab_test_differs(test, SIDE_ABOVE);
    bool below = ab_test_differs(test, SIDE_BELOW);
    return above == below ? VERDICT_INCONCLUSIVE : ab_test_verdict_of_side(test, above ? SIDE_ABOVE : SIDE_BELOW);
}

static enum side worse_side(const struct ab_test *test)
{
    return metric_of(test)->higher_is_better ? SIDE_BELOW : SIDE_ABOVE;
}

/* The first gap that fails the gate; NAN if the gate leaves this test alone. */
static double gate_level(struct ab_test *test)
{
    const struct outline *outline = test->outline;
    double allowed = gate_limit(&outline->compare, metric_of(test));
    double sign = worse_side(test);
    if (allowed < 0 || outline->variants.items[test->variant->variant_index].is_control)
        return NAN;
    return ab_test_level(test, sign * allowed) + sign * PAST_A_TIE;
}

static enum gate typical_gate(struct ab_test *test)
{
    double limit = gate_level(test);
    if (isnan(limit))
        return GATE_NONE;
    if (!ab_test_rounds(test))
        return GATE_OPEN;
    enum side worse = worse_side(test), better = -worse;
    double sign = worse, rounding = ab_test_rounding(test);
    if (is_shown(test, test->gate, worse, limit + sign * rounding))
        return GATE_FAILED;
    return is_shown(test, test->gate, better, limit - sign * rounding) ? GATE_PASSED : GATE_OPEN;
}

static bool is_beyond_gate(struct ab_test *test, double gap)
{
    return (int)worse_side(test) * (gap - gate_level(test)) > 0;
}

struct interval ab_test_t_interval(struct ab_test *test, double tail)
{
    size_t count = test->gaps.count;
    struct moments moments = moments_of(test->gaps.items, count);
    double reach =
        student_critical(tail, (unsigned)count - 1) * moments.stddev / sqrt((double)count) + ab_test_rounding(test);
    return (struct interval){moments.mean - reach, moments.mean + reach};
}

/* Any one comparison can fail the gate, so they share the chance of that error. Far out, real noise has thicker tails
 * than Student's, so each of many gets only a part of its share. */
struct interval ab_test_wide_t_interval(struct ab_test *test)
{
    enum { CAUTION = 4 };
    double tail = test->method.tail, comparisons = method_for(test->outline, 1).tail / tail;
    return ab_test_t_interval(test, tail / fmin(comparisons, CAUTION));
}

/* To pass it takes all comparisons, so there they need not share. */
enum gate ab_test_gate_by_t(struct ab_test *test)
{
    struct interval wide = ab_test_wide_t_interval(test);
    struct interval narrow = ab_test_t_interval(test, method_for(test->outline, 1).tail);
    if (is_beyond_gate(test, wide.low) && is_beyond_gate(test, wide.high))
        return GATE_FAILED;
    return is_beyond_gate(test, narrow.low) || is_beyond_gate(test, narrow.high) ? GATE_OPEN : GATE_PASSED;
}

/* Whether means that lie so far apart say something that the typical round does not. */
static bool means_matter(struct ab_test *test, enum side side, double gap)
{
    double margin = ab_test_level(test, test->outline->compare.margin);
    if (!(fabs(gap) > margin))
        return false;
    find_medians(test);
    if (!verdict_is_difference(typical_verdict(test)) ||
        fabs(gap_between(test, test->variant_median, test->reference_median)) <= margin)
        return side == worse_side(test) || typical_gate(test) != GATE_FAILED;
    /* The reference's stalls never excuse a variant that is worse in the typical round. */
    return side == worse_side(test) &&
           (!ab_test_differs(test, side) || (is_beyond_gate(test, gap) && typical_gate(test) != GATE_FAILED));
}

struct stall_finding ab_test_stalls(struct ab_test *test)
{
    double gap = stalls_mean_gap(&test->stalls, test->by_difference);
    struct stall_finding found = {.side = gap > 0 ? SIDE_ABOVE : SIDE_BELOW, .gap = gap};
    if (test->basis != BASIS_ROUNDS || !means_matter(test, found.side, gap))
        return found;
    double variant = test->variant_median, reference = test->reference_median;
    double least =
        (int)found.side * (variant - reference) > 0 ? stall_beyond_typical * stall_size(variant, reference) : 0;
    found.suspicion =
        stalls_weigh(&test->stalls, found.side, test->method.paired ? least : fmax(least, least_unpaired_stall),
                     1 / (test->method.tail * share_of_stalls), &found.count);
    if (found.suspicion != STALLS_SHOWN)
        return found;
    double reach = normal_critical(test->method.tail) * stalls_mean_error(&test->stalls, test->by_difference);
    found.interval = (struct interval){gap - reach, gap + reach};
    found.suspicion = reach < fabs(gap) ? STALLS_SHOWN : STALLS_LIKELY;
    return found;
}

enum verdict ab_test_verdict(struct ab_test *test)
{
    struct stall_finding stalls = ab_test_stalls(test);
    enum verdict typical = typical_verdict(test), by_means = ab_test_verdict_of_side(test, stalls.side);
    if (stalls.suspicion == STALLS_SHOWN)
        return by_means;
    return stalls.suspicion == STALLS_LIKELY && typical != by_means ? VERDICT_INCONCLUSIVE : typical;
}

enum gate ab_test_gate(struct ab_test *test)
{
    enum gate typical = typical_gate(test);
    if (typical == GATE_NONE || typical == GATE_FAILED)
        return typical;
    struct stall_finding stalls = ab_test_stalls(test);
    if (stalls.suspicion >= STALLS_LIKELY && is_beyond_gate(test, stalls.gap))
        return stalls.suspicion == STALLS_SHOWN ? GATE_FAILED : GATE_OPEN;
    if (stalls.suspicion != STALLS_SHOWN)
        return typical;
    double worst = worse_side(test) == SIDE_ABOVE ? stalls.interval.high : stalls.interval.low;
    return is_beyond_gate(test, worst) ? GATE_OPEN : GATE_PASSED;
}

bool ab_test_is_settled(struct ab_test *test, bool has_time)
{
    enum verdict verdict = ab_test_verdict(test);
    enum gate gate = ab_test_gate(test);
    if (verdict == VERDICT_INCONCLUSIVE || gate == GATE_OPEN)
        return false;
    if (!has_time || test->basis == BASIS_EXACT)
        return true;
    enum suspicion suspicion = ab_test_stalls(test).suspicion;
    return suspicion != STALLS_SEEN && suspicion != STALLS_LIKELY &&
           (ab_test_rounds(test) >= ROUNDS_FOR_STALLS || (verdict != VERDICT_SAME && gate != GATE_PASSED));
}

/* The bettors need about three times the logarithm of their goal, times the square of the noise over the distance to
 * go. */
double ab_test_likely_rounds(struct ab_test *test)
{
    const struct numbers *gaps = &test->gaps;
    if (test->basis == BASIS_STATISTIC) /* of which the typical gap says nothing */
        return ab_test_fewest_rounds(test) ? fmax(ab_test_fewest_rounds(test), 2 * (double)gaps->count) : MOST_ROUNDS;
    double centre = median_of(gaps->items, gaps->count), noise = 1.5 * median_deviation_of(gaps->items, gaps->count);
    double margin = ab_test_level(test, test->outline->compare.margin) - ab_test_rounding(test);
    double distance =
        ab_test_verdict(test) == VERDICT_INCONCLUSIVE ? fmax(fabs(centre), margin - fabs(centre)) : INFINITY;
    if (ab_test_gate(test) == GATE_OPEN)
        distance = fmin(distance, fabs(centre - gate_level(test)));
    distance += noise / sqrt((double)gaps->count) / 2;
    return -3 * log(test->method.tail) * (noise / distance) * (noise / distance);
}

static void find_centre(struct ab_test *test)
{
    test->centre =
        test->basis == BASIS_STATISTIC ? ab_test_gap_of_sides(test) : median_of(test->gaps.items, test->gaps.count);
    test->centre_count = test->gaps.count;
}

bool ab_test_is_precise(struct ab_test *test, double precision)
{
    size_t count = test->gaps.count;
    if (!count)
        return false;
    double reach = ab_test_level(test, precision);
    if (count_milestone(count) > test->centre_count)
        find_centre(test);
    if (!is_shown_near(test, test->precision, test->centre, reach))
        return false;
    /* The centre is renewed only now and then, so make sure with the present one. */
    if (test->centre_count < count)
        find_centre(test);
    return is_shown_near(test, test->precision, test->centre, reach);
}
