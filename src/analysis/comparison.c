/* Turns the test of one pair, series and metric into the figures and verdict that reports show. */
#include "analysis/analyser.h"
#include "analysis/slices.h"
#include "stats/fit.h"

#include <math.h>

static double quotient(double variant, double reference)
{
    return reference > 0 && variant >= 0 ? variant / reference : NAN;
}

/* Those in which a failure on either side leaves the metric without a value. */
static unsigned count_lost_rounds(struct analyser *analyser, const struct pair *pair, const char *metric)
{
    const size_t sides[] = {pair->variant_index, pair->reference_index};
    struct lookup lost = {0};
    FOR_EACH_ROW (side, sides)
        FOR_EACH (trial, &analyser->collection.so_far.variants[*side].failed)
            if (!trial_has_penalty(*trial, metric))
                lookup_add_new(&lost, &analyser->scratch, BYTES_OF((*trial)->round));
    return (unsigned)lost.count;
}

static void describe(struct comparison *comparison, const struct ab_test *test)
{
    struct numbers variant = test->variant_values, reference = test->reference_values;
    double neutral = test->by_difference ? 0 : 1;
    if (comparison->paired) { /* each round's ratio or difference, against none */
        variant.items = arena_copy(test->arena, test->gaps.items, variant.count, sizeof neutral);
        for (size_t i = 0; i < variant.count && !test->by_difference; i++)
            variant.items[i] = test->variant_values.items[i] / reference.items[i];
        reference = (struct numbers){&neutral, 1};
    }
    double variant_median = median_of(variant.items, variant.count);
    double reference_median = median_of(reference.items, reference.count);
    double of_sides = test->basis == BASIS_STATISTIC ? ab_test_gap_of_sides(test) : NAN;
    if (test->by_difference) {
        comparison->difference = isnan(of_sides) ? variant_median - reference_median : of_sides;
        return;
    }
    struct interval variant_range = range_of(variant.items, variant.count);
    struct interval reference_range = range_of(reference.items, reference.count);
    comparison->ratio = isnan(of_sides) ? variant_median / reference_median : exp(of_sides);
    comparison->min_ratio = variant_range.low / reference_range.high;
    comparison->max_ratio = variant_range.high / reference_range.low;
}

static void set_interval(struct comparison *comparison, struct ab_test *test, struct interval interval)
{
    double rounding = ab_test_rounding(test);
    double low = interval.low - rounding, high = interval.high + rounding;
    if (test->by_difference) {
        comparison->difference_low = low;
        comparison->difference_high = high;
        return;
    }
    /* exp(log(x)) may miss x by a digit, and constant values would then get an interval with a width. */
    double ratio = comparison->ratio;
    interval = interval_holding((struct interval){exp(low), exp(high)}, ratio);
    comparison->low = fabs(interval.low / ratio - 1) < BETTING_TIE ? ratio : interval.low;
    comparison->high = fabs(interval.high / ratio - 1) < BETTING_TIE ? ratio : interval.high;
}

static void compare_means(struct analyser *analyser, struct comparison *comparison, struct ab_test *test,
                          const struct stall_finding *stalls)
{
    if (test->by_difference)
        comparison->difference = stalls->gap;
    else
        comparison->ratio = exp(stalls->gap);
    set_interval(comparison, test, stalls->interval);
    comparison->stalls =
        arena_printf(analyser->arena, "%s, so the means are compared", stalls_text(analyser, test, stalls));
    ARRAY_ADD(analyser->arena, &comparison->causes,
              (struct cause){"stalls", comparison->variant->median, comparison->reference->median, comparison->stalls});
}

static void set_fit(struct comparison *comparison, struct ab_test *test)
{
    struct interval logs = {log(comparison->low), log(comparison->high)};
    comparison->fitted = NAN;
    if (comparison->paired && test->basis == BASIS_ROUNDS && !comparison->stalls && !test->by_difference) {
        struct fit fit = fit_ratio(test->variant_values.items, test->reference_values.items, test->gaps.count);
        comparison->fitted = fit.is_median ? NAN : exp(fit.gap);
        logs = (struct interval){fit.interval.low - ab_test_rounding(test), fit.interval.high + ab_test_rounding(test)};
    }
    comparison->low_alone = exp(logs.low);
    comparison->high_alone = exp(logs.high);
}

/* For too few rounds: they all agree, and a t interval clears the margin. */
static enum verdict find_hint(struct ab_test *test)
{
    size_t count = test->gaps.count;
    struct interval range = range_of(test->gaps.items, count);
    if (count < 2 || (range.low <= 0 && range.high >= 0))
        return VERDICT_NONE;
    struct interval interval = ab_test_t_interval(test, method_for(test->outline, 1).tail);
    if (fmax(interval.low, -interval.high) <= ab_test_level(test, test->outline->compare.margin))
        return VERDICT_NONE;
    return ab_test_verdict_of_side(test, interval.low > 0 ? SIDE_ABOVE : SIDE_BELOW);
}

/* Why a verdict would rest on nothing but penalties, or NULL. */
static const char *penalty_advice(const struct analyser *analyser, const struct pair *pair, enum verdict verdict)
{
    bool variant_passed = has_passed(analyser, pair->variant_index);
    bool reference_passed = has_passed(analyser, pair->reference_index);
    if (!variant_passed && !reference_passed)
        return "no trial of either side passed, so only their penalties are compared";
    if ((verdict == VERDICT_BETTER && !variant_passed) || (verdict == VERDICT_WORSE && !reference_passed))
        return "one side never passed, and its penalty beats the other's real values: make the penalty worse";
    return NULL;
}

/* So few checks can seldom overrule the slices, so what is made of these needs their consent. */
static void consult_checks(const struct analyser *analyser, const struct pair *pair, struct comparison *comparison)
{
    comparison->checked =
        slices_ratio_alone(analyser->analysis->record, analyser->collection.case_index, pair->variant_index,
                           pair->reference_index, metric_of(analyser, comparison->variant)->name);
    if (checks_have_other_sign(comparison))
        comparison->hint = VERDICT_NONE;
}

static void judge(struct analyser *analyser, struct pair *pair, struct comparison *comparison, struct ab_test *test)
{
    if (pair->invalid) {
        comparison->verdict = VERDICT_INVALID;
        comparison->advice = pair->invalid;
        return;
    }
    comparison->verdict = ab_test_verdict(test);
    comparison->advice = penalty_advice(analyser, pair, comparison->verdict);
    if (comparison->advice) {
        comparison->verdict = VERDICT_INCONCLUSIVE;
        gate_count_void(analyser, pair, comparison);
        return;
    }
    if (isnan(test->interval.low)) {
        unsigned fewest = ab_test_fewest_rounds(test);
        comparison->rounds_needed = fewest > comparison->rounds ? fewest : 0;
        comparison->hint = test->basis == BASIS_ROUNDS ? find_hint(test) : VERDICT_NONE;
    }
    if (comparison->rounds_needed && analyser->outline->order == ORDER_SLICED && !test->by_difference)
        consult_checks(analyser, pair, comparison);
    comparison->suits_slices = advice_finds_slices_suit(analyser, comparison);
    if (comparison->verdict == VERDICT_INCONCLUSIVE)
        comparison->advice = advice_for(analyser, comparison, test);
    struct stall_finding stalls = ab_test_stalls(test);
    if (stalls.suspicion == STALLS_SHOWN)
        compare_means(analyser, comparison, test, &stalls);
    else if (verdict_is_difference(comparison->verdict))
        causes_add(analyser, pair, comparison);
    gate_count(analyser, pair, comparison, test);
}

static bool sums_unlike_devices(const struct analyser *analyser, const struct pair *pair)
{
    const size_t sides[] = {pair->variant_index, pair->reference_index};
    size_t first = 0;
    FOR_EACH_ROW (side, sides)
        FOR_EACH (trial, &analyser->collection.so_far.variants[*side].all) {
            size_t coverage = trial_energy_coverage(*trial);
            first = first ?: coverage;
            if (coverage && coverage != first)
                return true;
        }
    return false;
}

static bool is_noisy(const struct summary *summary, double max_cv)
{
    /* Values that vary about a mean of zero have no finite cv. */
    return max_cv > 0 && !(summary->cv_percent <= max_cv * 100);
}

struct comparison comparison_make(struct analyser *analyser, struct pair *pair, struct ab_test *test,
                                  const struct summary *variant, const struct summary *reference)
{
    const struct metric *metric = metric_of(analyser, variant);
    struct method method = analyser->method;
    double max_cv = analyser->outline->compare.max_cv;
    ab_test_follow(test, method);
    if (!method.paired)
        test->known_drift = log(causes_slowdown_by_waiting(analyser, pair));
    ab_test_find_interval(test, &analyser->tables);
    struct comparison comparison = {
        .variant = variant,
        .reference = reference,
        .rounds = (unsigned)ab_test_rounds(test),
        .lost_rounds = method.paired && !metric->measured_once ? count_lost_rounds(analyser, pair, metric->name) : 0,
        .paired = method.paired,
        .basis = test->basis,
        .ratio_of_medians = quotient(variant->median, reference->median),
        .ratio_of_means = quotient(variant->mean, reference->mean),
        .noisy = is_noisy(variant, max_cv) || is_noisy(reference, max_cv),
        .changed = pair->changed,
    };
    comparison.ratio = comparison.low = comparison.high = comparison.min_ratio = comparison.max_ratio = NAN;
    comparison.difference = comparison.difference_low = comparison.difference_high = comparison.checked = NAN;
    if (text_equal(metric->name, "energy") && sums_unlike_devices(analyser, pair)) {
        comparison.ratio_of_medians = comparison.ratio_of_means = NAN;
        comparison.advice =
            "the energy of the two sides adds up different devices: name the same ones under `sensors`, GPUs by UUID";
        comparison.verdict = metric->judged ? VERDICT_INCONCLUSIVE : VERDICT_NONE;
        if (metric->judged)
            gate_count_void(analyser, pair, &comparison);
        return comparison;
    }
    describe(&comparison, test);
    set_interval(&comparison, test, test->interval);
    if (metric->judged)
        judge(analyser, pair, &comparison, test);
    if (!pair->invalid)
        comparison.dissent = causes_dissent_of_time(analyser, pair, &comparison, test);
    set_fit(&comparison, test);
    return comparison;
}
