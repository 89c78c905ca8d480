/* --fail-if-worse */
#include "analysis/analyser.h"
#include "analysis/stopping.h"

#include <math.h>

static bool has_gated_pair(const struct outline *outline)
{
    FOR_EACH (variant, &outline->variants)
        if (variant->references.count && !variant->is_control)
            return true;
    return false;
}

static bool check_rounds(const struct outline *outline, size_t judged, struct error *err)
{
    unsigned fewest = method_fewest_rounds(method_for_case(outline, judged)), most = outline->rounds.max;
    if (outline->origin != ORIGIN_RUN || !most || most >= fewest)
        return true;
    error_set(err, "--fail-if-worse could never fire: a verdict takes %u rounds here, and the run has %u", fewest,
              most);
    return FAIL_HINT(err, "use --rounds auto, or --rounds %u or more", fewest);
}

static bool check_gate(const struct outline *outline, struct error *err)
{
    if (!has_gated_pair(outline)) {
        error_set(err, "--fail-if-worse could never fire: nothing is compared");
        return FAIL_HINT(err, "it needs two variants, one the reference of the other");
    }
    size_t judged = 0, out_of_reach = 0;
    FOR_EACH (metric, &outline->metrics) {
        judged += metric->judged && !metric->measured_once;
        out_of_reach +=
            metric->judged && !metric->measured_once && metric->higher_is_better && outline->compare.gate >= 1;
    }
    if (judged && out_of_reach == judged) {
        error_set(err, "--fail-if-worse could never fire: higher is better, and nothing falls by more than 100%%");
        return FAIL_HINT(err, "give a percentage below 100: half the rate is 50%% worse");
    }
    return check_rounds(outline, judged, err);
}

bool gate_can_fire(const struct outline *outline, struct error *err)
{
    if (!outline->compare.has_gate || check_gate(outline, err))
        return true;
    err->is_usage = true;
    return false;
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
    const struct metric *metric = &analyser->outline->metrics.items[comparison->variant->metric_index];
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "%s of %s against %s", metric->name,
                  place_text(analyser, comparison->variant->variant_index, comparison->variant->keys),
                  analyser->outline->variants.items[comparison->reference->variant_index].name);
    if (comparison->rounds && !comparison->noisy)
        buffer_printf(&text, ", %s", change_text(arena, comparison->ratio, comparison->difference, metric->unit));
    if (!comparison->rounds_needed && !comparison->noisy)
        buffer_printf(&text, " (%s to %s)",
                      change_text(arena, comparison->low, comparison->difference_low, metric->unit),
                      change_text(arena, comparison->high, comparison->difference_high, metric->unit));
    return buffer_keep(&text, arena);
}

/* Result files often hold one sample of each benchmark, and then the ratio is all there is to go by. */
static enum gate gate_by_plain_ratio(struct analyser *analyser, const struct comparison *comparison,
                                     struct contest *contest)
{
    double sign = contest_verdict_of_side(contest, SIDE_ABOVE) == VERDICT_WORSE ? 1 : -1;
    double gap = contest->by_difference ? comparison->difference : log(comparison->ratio);
    double limit = contest_level(contest, analyser->method, sign * analyser->outline->compare.gate);
    return sign * (gap - limit) > BETTING_TIE ? GATE_FAILED : GATE_PASSED;
}

/* The rounds that are left say little of a variant that fails in many more than its reference. */
static bool fails_more_often(const struct analyser *analyser, const struct comparison *comparison)
{
    enum { ROUNDS_PER_EXCUSED_FAILURE = 10 };
    const struct variant_trials *trials = analyser->collection.so_far.variants;
    const struct variant_trials *variant = &trials[comparison->variant->variant_index];
    size_t excused =
        trials[comparison->reference->variant_index].failed.count + variant->all.count / ROUNDS_PER_EXCUSED_FAILURE;
    return (comparison->lost_rounds || !comparison->paired) && variant->failed.count > excused;
}

void gate_count(struct analyser *analyser, struct comparison *comparison, struct contest *contest)
{
    struct gate_count *gate = &analyser->gate;
    comparison->gate = contest_gate(contest, analyser->method);
    if (comparison->gate == GATE_NONE)
        return;
    bool by_plain_ratio = comparison->rounds_needed && analyser->outline->origin == ORIGIN_DIFF_OF_FILES;
    if (by_plain_ratio)
        comparison->gate = gate_by_plain_ratio(analyser, comparison, contest);
    if (comparison->gate == GATE_PASSED && fails_more_often(analyser, comparison)) {
        comparison->gate = GATE_OPEN;
        gate->first_open = gate->first_open
                               ?: arena_printf(&analyser->working, "%s failed more often than its reference",
                                               place_text(analyser, comparison->variant->variant_index, NULL));
    }
    gate->by_plain_ratio += by_plain_ratio;
    gate->could_fire += by_plain_ratio || !comparison->rounds_needed;
    if (comparison->rounds_needed > gate->rounds_needed)
        gate->rounds_needed = comparison->rounds_needed;
    gate->by_result[comparison->gate]++;
    if (comparison->gate == GATE_FAILED && !gate->first_failed)
        gate->first_failed = finding_text(analyser, comparison);
    if (comparison->gate == GATE_OPEN && !gate->first_open)
        gate->first_open = finding_text(analyser, comparison);
}

void gate_count_missing(struct analyser *analyser, const struct pair *pair, size_t lacking_index,
                        const struct summary *summary)
{
    if (!analyser->outline->compare.has_gate || analyser->outline->variants.items[pair->variant_index].is_control)
        return;
    analyser->gate.by_result[GATE_OPEN]++;
    if (!analyser->gate.first_open)
        analyser->gate.first_open = arena_printf(&analyser->working, "%s %s",
                                                 place_text(analyser, lacking_index, summary ? summary->keys : NULL),
                                                 summary ? "has no value" : "failed");
}

void gate_count_void(struct analyser *analyser, const struct pair *pair, struct comparison *comparison)
{
    const struct tally *tallies = analyser->analysis->cases[analyser->collection.case_index].tallies;
    size_t open = analyser->gate.by_result[GATE_OPEN];
    gate_count_missing(analyser, pair,
                       tallies[pair->variant_index].timed[STATUS_PASS] ? pair->reference_index : pair->variant_index,
                       NULL);
    comparison->gate = analyser->gate.by_result[GATE_OPEN] > open ? GATE_OPEN : GATE_NONE;
}

static const char *problem_text(struct analyser *analyser)
{
    if (!analyser->gate.rounds_needed)
        return "The gate could never have fired: no judged metric has valid values on both sides of a comparison.";
    return arena_printf(analyser->arena,
                        "The gate could never have fired: a verdict takes %u %s, and no comparison has as many.",
                        analyser->gate.rounds_needed, analyser->method.paired ? "rounds" : "trials a side");
}

static const char *result_text(struct analyser *analyser)
{
    const struct gate_count *gate = &analyser->gate;
    const char *limit = percent_text(&analyser->working, analyser->outline->compare.gate);
    size_t failed = gate->by_result[GATE_FAILED], open = gate->by_result[GATE_OPEN];
    size_t all = failed + open + gate->by_result[GATE_PASSED];
    AUTO_BUFFER text = {0};
    if (failed)
        buffer_printf(&text, "The gate failed: %zu of %zu comparison%s %s worse by more than %s%s %s.", failed, all,
                      plural(all), failed == 1 ? "is" : "are", limit, failed == 1 ? ":" : ", first",
                      gate->first_failed);
    else if (open)
        buffer_printf(&text,
                      "The gate stayed open%s: %zu of %zu comparison%s may or may not be worse by more than %s%s %s.",
                      analyser->outline->compare.strict ? ", which fails with --strict" : "", open, all, plural(all),
                      limit, open == 1 ? ":" : ", first", gate->first_open);
    else
        buffer_printf(&text, "The gate passed: nothing is worse by more than %s, in %zu comparison%s.", limit, all,
                      plural(all));
    if (gate->skipped)
        buffer_printf(&text, " It could not look at %zu more, whose variant was skipped.", gate->skipped);
    if (gate->by_plain_ratio)
        buffer_printf(&text,
                      " It used the plain ratio for %zu with too few samples for an interval, so noise can decide it.",
                      gate->by_plain_ratio);
    return buffer_keep(&text, analyser->arena);
}

void gate_finish(struct analyser *analyser)
{
    const struct compare_rule *rule = &analyser->outline->compare;
    struct analysis *analysis = analyser->analysis;
    if (!rule->has_gate)
        return;
    if (!analyser->gate.could_fire) {
        analysis->gate_text = analysis->gate_problem = problem_text(analyser);
        return;
    }
    size_t open = analyser->gate.by_result[GATE_OPEN];
    analysis->gate_text = result_text(analyser);
    analysis->gate_failed = analyser->gate.by_result[GATE_FAILED] || (open && rule->strict);
    if (open && !analysis->gate_failed)
        ARRAY_ADD(analyser->arena, &analysis->warnings,
                  arena_printf(analyser->arena,
                               "The gate stayed open for %zu comparison%s, so a regression is not ruled out. Measure "
                               "more, mend what failed or is missing, or add --strict to fail when this happens.",
                               open, plural(open)));
}
