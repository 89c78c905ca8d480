/* --fail-if-worse: counts what each comparison means for the gate, and sums that up in words. */
#include "analysis/analyser.h"
#include "analysis/exact.h"
#include "analysis/statistic.h"
#include "analysis/stopping.h"
#include "model/direction.h"

#include <math.h>

enum { FEWEST_FOR_T = 2 };

/* What assay measures has one sample a trial. Of other values, that shows only in the run. */
static bool is_over_rounds(const struct metric *metric)
{
    return metric->statistic && !metric->exact && system_field_find(metric->name);
}

/* 0 if none will do. */
static unsigned fewest_for(const struct outline *outline, const struct metric *metric)
{
    size_t judged = ARRAY_SUM(one, &outline->metrics, one->judged && !one->measured_once);
    struct method method = method_for_case(outline, judged);
    if (metric->exact)
        return FEWEST_EXACT_TRIALS;
    return is_over_rounds(metric) ? statistic_fewest_rounds(metric->statistic, method) : method_fewest_rounds(method);
}

unsigned rounds_for_verdict(const struct outline *outline)
{
    size_t most = ARRAY_MAX(metric, &outline->metrics, metric->judged ? fewest_for(outline, metric) : 0);
    return outline_pair_count(outline) ? (unsigned)most ?: fewest_for(outline, &(struct metric){0}) : 0;
}

unsigned rounds_despite_max_time(const struct outline *outline)
{
    return MIN(rounds_for_verdict(outline), fewest_for(outline, &(struct metric){0}));
}

static bool statistic_can_fire(const struct outline *outline, const struct metric *metric, struct error *err)
{
    unsigned fewest = fewest_for(outline, metric), most = outline->rounds.max;
    if (!fewest)
        return FAIL_USAGE(err, "use a percentile, such as p10 or p90",
                          "--fail-if-worse could never fire: no interval exists for the %s of %s", metric->statistic,
                          metric->name);
    return !most || most >= fewest ||
           FAIL_USAGE(err, "raise the rounds",
                      "--fail-if-worse could never fire: the %s of %s takes %u rounds, and the run has %u",
                      metric->statistic, metric->name, fewest, most);
}

bool gate_has_few_rounds(const struct outline *outline)
{
    return outline->compare.has_gate && outline->rounds.max && outline->rounds.max < rounds_for_verdict(outline);
}

bool gate_can_fire(const struct outline *outline, struct error *err)
{
    if (!outline->compare.has_gate)
        return true;
    if (!ARRAY_FIND(variant, &outline->variants, variant->references.count && !variant->is_control))
        return FAIL_USAGE(err, "it needs two variants, one the reference of the other",
                          "--fail-if-worse could never fire: nothing is compared");
    if (outline->load.axis)
        return (outline->compare.gate >= 0 && outline->compare.gate < 1 && !outline->compare.limits.count) ||
               FAIL_USAGE(err, "give one percentage below 100, and no metric",
                          "--fail-if-worse judges the highest %s here", outline->load.axis);
    size_t gated = 0, out_of_reach = 0;
    FOR_EACH (metric, &outline->metrics) {
        double limit = metric->measured_once ? -1 : gate_limit(&outline->compare, metric);
        if (limit >= 0 && outline->origin == ORIGIN_RUN && is_over_rounds(metric) &&
            !statistic_can_fire(outline, metric, err))
            return false;
        gated += limit >= 0;
        out_of_reach += metric->higher_is_better && limit >= 1;
    }
    if (gated && out_of_reach == gated)
        return FAIL_USAGE(err, "give a percentage below 100: half the rate is 50% worse",
                          "--fail-if-worse could never fire: higher is better, and nothing falls by more than 100%%");
    bool takes_turns = !outline_is_in_blocks(outline) && outline->order != ORDER_LISTED;
    unsigned fewest = takes_turns ? FEWEST_FOR_T : rounds_for_verdict(outline), most = outline->rounds.max;
    if (outline->origin != ORIGIN_RUN || !most || most >= fewest)
        return true;
    return FAIL_USAGE(err, NULL, "--fail-if-worse could never fire: it takes %u rounds here, and the run has %u",
                      fewest, most) ||
           FAIL_HINT(err, "use --rounds auto, or --rounds %u or more%s", fewest,
                     takes_turns ? "" : "; with --order shuffle, 2 will do");
}

static const char *change_text(struct arena *arena, double ratio, double difference, const char *unit)
{
    double change = isnan(ratio) ? difference : ratio - 1;
    return arena_printf(arena, "%s%s", change > 0 ? "+" : "",
                        isnan(ratio) ? amount_text(arena, change, unit) : percent_text(arena, change));
}

/* "wall of new in case 6 against old, +12% (+9.1% to +14%)" */
static const char *finding_text(struct analyser *analyser, const struct comparison *comparison)
{
    struct arena *arena = &analyser->working;
    const struct metric *metric = metric_of(analyser, comparison->variant);
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s of %s against %s", metric_label(arena, metric),
                  place_text(analyser, comparison->variant->variant_index, comparison->variant->keys),
                  variant_name(analyser, comparison->reference->variant_index));
    if (comparison->rounds && !comparison->noisy)
        buffer_printf(&text, ", %s", change_text(arena, comparison->ratio, comparison->difference, metric->unit));
    if (!(isnan(comparison->low) && isnan(comparison->difference_low)) && !comparison->noisy)
        buffer_printf(&text, " (%s to %s)",
                      change_text(arena, comparison->low, comparison->difference_low, metric->unit),
                      change_text(arena, comparison->high, comparison->difference_high, metric->unit));
    if (comparison->stalls)
        buffer_printf(&text, "; %s", comparison->stalls);
    return buffer_keep(&text, arena);
}

static double limit_of(const struct analyser *analyser, const struct summary *summary)
{
    return gate_limit(&analyser->outline->compare, metric_of(analyser, summary));
}

/* Result files often hold one sample of each benchmark, and then the ratio is all there is to go by. */
static enum gate gate_by_plain_ratio(struct analyser *analyser, const struct comparison *comparison,
                                     struct ab_test *test)
{
    double sign = ab_test_verdict_of_side(test, SIDE_ABOVE) == VERDICT_WORSE ? 1 : -1;
    double gap = test->by_difference ? comparison->difference : log(comparison->ratio);
    double limit = ab_test_level(test, sign * limit_of(analyser, comparison->variant));
    if (!(sign * (gap - limit) > BETTING_TIE))
        return GATE_PASSED;
    bool may_drift = !unit_is_countable(metric_of(analyser, comparison->variant)->unit);
    return may_drift && fabs(gap) < ab_test_level(test, UNSEEN_DRIFT) ? GATE_OPEN : GATE_FAILED;
}

static bool is_beyond(const struct metric *metric, double ratio, double limit)
{
    return (metric->higher_is_better ? 1 - ratio : ratio - 1) > limit + BETTING_TIE;
}

/* Where one side always went first, that may be all the difference. Gives shown the interval. */
static enum gate gate_by_t_interval(struct analyser *analyser, const struct pair *pair, struct ab_test *test,
                                    struct comparison *shown)
{
    struct interval wide = ab_test_wide_t_interval(test);
    *(test->by_difference ? &shown->difference_low : &shown->low) = test->by_difference ? wide.low : exp(wide.low);
    *(test->by_difference ? &shown->difference_high : &shown->high) = test->by_difference ? wide.high : exp(wide.high);
    if (!collection_has_both_orders(&analyser->collection, pair->variant_index, pair->reference_index)) {
        analyser->gate.in_one_order++;
        return GATE_OPEN;
    }
    enum gate result = ab_test_gate_by_t(test);
    bool fails_alone =
        is_beyond(metric_of(analyser, shown->variant), shown->checked, limit_of(analyser, shown->variant));
    if (result == GATE_OPEN || isnan(shown->checked) || fails_alone == (result == GATE_FAILED))
        return result;
    analyser->gate.unconfirmed++;
    return GATE_OPEN;
}

/* Counts a result that no interval gave. what follows the place of the culprit, which is one of the pair. */
static enum gate count_lack(struct analyser *analyser, const struct pair *pair, enum gate result, size_t culprit,
                            const struct members *keys, const char *what)
{
    struct gate_count *gate = &analyser->gate;
    struct variant_result *own = &analyser->result->variants[pair->variant_index];
    const char **first = result == GATE_FAILED ? &gate->first_lost : &gate->first_open;
    gate->by_result[result]++;
    gate->lost += result == GATE_FAILED;
    gate->could_fire += result == GATE_FAILED;
    if (result > own->gate) {
        own->gate = result;
        own->gate_text = arena_printf(analyser->arena, "%s %s", place_text(analyser, culprit, keys), what);
        *first = *first ?: own->gate_text;
    }
    return result;
}

/* The rounds that are left say little of a variant that fails in many more than its reference. */
static enum gate gate_by_failures(const struct analyser *analyser, const struct pair *pair)
{
    enum { ROUNDS_PER_EXCUSED_FAILURE = 10, SURE_STANDARD_DEVIATIONS = 2 };
    const struct variant_trials *variant = &analyser->collection.so_far.variants[pair->variant_index];
    size_t own = variant->failed.count,
           others = analyser->collection.so_far.variants[pair->reference_index].failed.count;
    if (own && !has_passed(analyser, pair->variant_index))
        return GATE_FAILED;
    if (own <= others + variant->all.count / ROUNDS_PER_EXCUSED_FAILURE)
        return GATE_PASSED;
    /* Between variants that are equally flaky, whose each failure is would be a fair coin. */
    return (double)(own - others) > SURE_STANDARD_DEVIATIONS * sqrt((double)(own + others)) ? GATE_FAILED : GATE_OPEN;
}

void gate_count(struct analyser *analyser, const struct pair *pair, struct comparison *comparison, struct ab_test *test)
{
    struct gate_count *gate = &analyser->gate;
    comparison->gate = ab_test_gate(test);
    if (comparison->gate == GATE_NONE)
        return;
    bool by_plain_ratio = comparison->rounds_needed && analyser->outline->origin == ORIGIN_DIFF_OF_FILES;
    if (by_plain_ratio)
        comparison->gate = gate_by_plain_ratio(analyser, comparison, test);
    struct comparison shown = *comparison;
    bool has_own_need = comparison->basis == BASIS_STATISTIC;
    bool by_t_interval =
        comparison->rounds_needed && !has_own_need && comparison->paired && comparison->rounds >= FEWEST_FOR_T;
    if (by_t_interval)
        comparison->gate = gate_by_t_interval(analyser, pair, test, &shown);
    gate->by_plain_ratio += by_plain_ratio;
    gate->by_t_interval += by_t_interval;
    gate->could_fire += by_plain_ratio || by_t_interval || (!comparison->rounds_needed && ab_test_fewest_rounds(test));
    gate->rounds_needed =
        MAX(gate->rounds_needed, comparison->paired && !has_own_need ? FEWEST_FOR_T : comparison->rounds_needed);
    enum gate by_failures = gate_by_failures(analyser, pair);
    if (by_failures > comparison->gate) {
        comparison->gate =
            count_lack(analyser, pair, by_failures, pair->variant_index, NULL, "failed more often than its reference");
        return;
    }
    gate->by_result[comparison->gate]++;
    const char **first = comparison->gate == GATE_FAILED ? &gate->first_failed : &gate->first_open;
    if (comparison->gate != GATE_PASSED && !*first)
        *first = finding_text(analyser, &shown);
}

static bool is_gated(const struct analyser *analyser, const struct pair *pair, const struct summary *summary)
{
    return limit_of(analyser, summary) >= 0 && !analyser->outline->variants.items[pair->variant_index].is_control;
}

static enum gate count_failed_side(struct analyser *analyser, const struct pair *pair)
{
    bool variant_passed = has_passed(analyser, pair->variant_index);
    if (!variant_passed && has_passed(analyser, pair->reference_index))
        return count_lack(analyser, pair, GATE_FAILED, pair->variant_index, NULL, "failed, and its reference did not");
    return count_lack(analyser, pair, GATE_OPEN, variant_passed ? pair->reference_index : pair->variant_index, NULL,
                      "failed");
}

void gate_count_one_sided(struct analyser *analyser, const struct pair *pair, const struct summary *summary)
{
    if (!is_gated(analyser, pair, summary))
        return;
    size_t other = pair->variant_index + pair->reference_index - summary->variant_index;
    const struct variant_result *result = &analyser->result->variants[other];
    bool is_variant = other == pair->variant_index, passed = has_passed(analyser, other);
    bool had_its_turn = passed || analyser->analysis->record->cases[summary->case_index].stop.reason != STOP_NOT_YET;
    if (result->timed[STATUS_SKIPPED] && !result->failures &&
        !case_is_lacked_by(&analyser->outline->cases.items[summary->case_index], other))
        analyser->gate.skipped += is_variant;
    else if (result->failures && !passed)
        count_failed_side(analyser, pair);
    else if (is_variant)
        count_lack(analyser, pair, had_its_turn ? GATE_FAILED : GATE_OPEN, other, summary->keys,
                   arena_printf(&analyser->working, "has no value for %s, and its reference has",
                                metric_of(analyser, summary)->name));
    else if (passed && !summary->keys->count) /* a series that only the variant has is new, and not worse */
        count_lack(analyser, pair, GATE_OPEN, other, NULL, "has no value");
}

void gate_count_void(struct analyser *analyser, const struct pair *pair, struct comparison *comparison)
{
    comparison->gate = is_gated(analyser, pair, comparison->variant) ? count_failed_side(analyser, pair) : GATE_NONE;
}

void gate_count_unrun(struct analyser *analyser)
{
    const struct case_stop *stop = &analyser->analysis->record->cases[analyser->collection.case_index].stop;
    FOR_EACH (pair, &analyser->pairs)
        if (analyser->outline->compare.has_gate && stop->reason == STOP_BUDGET && !stop->rounds &&
            !analyser->outline->variants.items[pair->variant_index].is_control)
            count_lack(analyser, pair, GATE_OPEN, pair->variant_index, NULL, "never ran, since the budget had ended");
}

/* A mean beyond the limit means that some comparison is, though none may show it alone. Gives the first such. */
static const char *judge_geomeans(struct analyser *analyser)
{
    struct arena *arena = &analyser->working;
    const char *first = NULL;
    FOR_EACH (geomean, &analyser->analysis->geomeans) {
        const struct metric *metric = &analyser->outline->metrics.items[geomean->metric_index];
        double limit = gate_limit(&analyser->outline->compare, metric);
        geomean->fails_gate = limit >= 0 && geomean->count > 1 && geomean->verdict != VERDICT_INCONCLUSIVE &&
                              !analyser->outline->variants.items[geomean->variant_index].is_control &&
                              is_beyond(metric, metric->higher_is_better ? geomean->high : geomean->low, limit) &&
                              (isnan(geomean->checked) || is_beyond(metric, geomean->checked, limit));
        if (geomean->fails_gate && !first)
            first = arena_printf(
                arena, "%s of %s against %s over %zu comparisons, %s (%s to %s)", metric->name,
                variant_name(analyser, geomean->variant_index), variant_name(analyser, geomean->reference_index),
                geomean->count, change_text(arena, geomean->ratio, NAN, NULL),
                change_text(arena, geomean->low, NAN, NULL), change_text(arena, geomean->high, NAN, NULL));
    }
    return first;
}

/* Why the gate could never have fired, or NULL. */
static const char *problem_text(struct analyser *analyser)
{
    AUTO_ERROR err = {0};
    if (!gate_check_names(analyser->outline, &err))
        return error_summary(&err, &analyser->working);
    if (analyser->gate.could_fire)
        return NULL;
    if (!analyser->gate.rounds_needed)
        return analyser->gate.by_result[GATE_OPEN] &&
                       ARRAY_FIND(c, &analyser->analysis->comparisons, c->basis == BASIS_STATISTIC)
                   ? "no interval exists for the min or max of trials"
                   : "no judged metric has valid values on both sides of a comparison";
    return arena_printf(&analyser->working, "it takes %u %s, and no comparison has as many",
                        analyser->gate.rounds_needed, analyser->method.paired ? "rounds" : "trials a side");
}

/* "5%", if all the gated metrics have that limit. */
static const char *shared_limit_text(struct analyser *analyser)
{
    double shared = -1;
    FOR_EACH (metric, &analyser->outline->metrics) {
        double limit = gate_limit(&analyser->outline->compare, metric);
        if (limit >= 0 && shared >= 0 && limit != shared)
            return NULL;
        shared = fmax(shared, limit);
    }
    return percent_text(&analyser->working, shared);
}

/* " It judged time (limit 5%), allocations (limit 0%), at 90% confidence." */
static void add_scope(struct analyser *analyser, struct buffer *text, bool names_limits)
{
    enum { MOST_LEFT_OUT = 6 };
    const struct outline *outline = analyser->outline;
    struct arena *arena = &analyser->working;
    struct texts judged = {0}, others = {0};
    FOR_EACH (metric, &outline->metrics) {
        double limit = gate_limit(&outline->compare, metric);
        ARRAY_ADD(arena, limit >= 0 ? &judged : &others,
                  limit >= 0 && names_limits
                      ? arena_printf(arena, "%s (limit %s)", metric->name, percent_text(arena, limit))
                      : metric->name);
    }
    buffer_printf(text, " It judged %s%s", others.count ? "only " : "", texts_join(arena, &judged, ", "));
    if (outline->compare.confidence != DEFAULT_COMPARE_RULE.confidence)
        buffer_printf(text, ", at %.12g%% confidence", outline->compare.confidence * 100);
    if (outline->origin >= ORIGIN_DIFF_OF_RUNS && others.count && others.count <= MOST_LEFT_OUT)
        buffer_printf(text, "; `--metric` can name %s", texts_join(arena, &others, ", "));
    buffer_add_char(text, '.');
}

static const char *result_text(struct analyser *analyser, const char *failed_geomean)
{
    const struct gate_count *gate = &analyser->gate;
    const char *shared_limit = shared_limit_text(analyser), *limit = shared_limit ?: "its limit";
    size_t worse = gate->by_result[GATE_FAILED] - gate->lost, open = gate->by_result[GATE_OPEN];
    size_t all = worse + gate->lost + open + gate->by_result[GATE_PASSED];
    AUTO_BUFFER text = {0};
    if (worse)
        buffer_printf(&text, "The gate failed: %zu of %zu comparison%s %s worse by more than %s%s %s.", worse, all,
                      plural(all), worse == 1 ? "is" : "are", limit, worse == 1 ? ":" : ", first", gate->first_failed);
    if (gate->lost)
        buffer_printf(&text, "%s %zu of %zu comparison%s lost the variant's result%s %s.",
                      worse ? " Also," : "The gate failed:", gate->lost, all, plural(all),
                      gate->lost == 1 ? ":" : ", first", gate->first_lost);
    if (!text.len && failed_geomean)
        buffer_printf(&text, "The gate failed: a geomean is worse by more than %s: %s.", limit, failed_geomean);
    if (!text.len && open)
        buffer_printf(&text,
                      "The gate stayed open%s: %zu of %zu comparison%s may or may not be worse by more than %s%s %s.",
                      analyser->outline->compare.strict ? ", which fails with --strict" : "", open, all, plural(all),
                      limit, open == 1 ? ":" : ", first", gate->first_open);
    if (!text.len)
        buffer_printf(&text, "The gate passed: nothing is worse by more than %s, in %zu comparison%s.", limit, all,
                      plural(all));
    add_scope(analyser, &text, !shared_limit);
    if (gate->skipped)
        buffer_printf(&text, " It could not look at %zu more, whose variant was skipped.", gate->skipped);
    if (gate->by_plain_ratio)
        buffer_printf(&text,
                      " It used the plain ratio for %zu with too few samples for an interval, so noise can decide it.",
                      gate->by_plain_ratio);
    if (gate->by_t_interval)
        buffer_printf(&text,
                      " For %zu with too few rounds for a verdict it used a t interval, which assumes that the "
                      "rounds' ratios scatter like a bell curve, without stalls or a second mode.",
                      gate->by_t_interval);
    if (gate->in_one_order)
        buffer_printf(&text, " In %zu, the same side always went first, so they stay open.", gate->in_one_order);
    if (gate->unconfirmed)
        buffer_printf(&text, " In %zu, the rounds run alone do not bear the slices out, so they stay open.",
                      gate->unconfirmed);
    return buffer_keep(&text, analyser->arena);
}

void gate_finish(struct analyser *analyser)
{
    const struct compare_rule *rule = &analyser->outline->compare;
    struct analysis *analysis = analyser->analysis;
    if (!rule->has_gate)
        return;
    const char *failed_geomean = judge_geomeans(analyser);
    analyser->gate.could_fire += failed_geomean != NULL;
    const char *problem = problem_text(analyser);
    if (problem) {
        analysis->gate_text = analysis->gate_problem =
            arena_printf(analyser->arena, "The gate could never have fired: %s.", problem);
        return;
    }
    size_t open = analyser->gate.by_result[GATE_OPEN];
    analysis->gate_text = result_text(analyser, failed_geomean);
    analysis->gate_failed = analyser->gate.by_result[GATE_FAILED] || failed_geomean || (open && rule->strict);
    if (open && !analysis->gate_failed)
        texts_addf(analyser->arena, &analysis->warnings,
                   "The gate stayed open for %zu comparison%s, so a regression is not ruled out. Measure "
                   "more, mend what failed or is missing, or add --strict to fail when this happens.",
                   open, plural(open));
}
