/* Warnings about the values, and notes on the method. */
#include "analysis/analyser.h"
#include "analysis/exact.h"
#include "base/number.h"
#include "base/units.h"
#include "stats/shape.h"

#include <math.h>

enum { MOST_PLACES_NAMED = 3, FEWEST_FOR_STALLS = 10, FEWEST_FOR_WARM_UP = 3 };

static const double stall_factor = 1.5, least_shift_of_means = 0.05, finest_tick_warned_of = 0.01;

static const char *const remedies[WARN_COUNT] = {
    [WARN_BAD_VALUE] = "Such a value enters no statistic: check the extractor, `expr` and `unit` of the metric.",
    [WARN_NO_VALUE] = "Check that the program prints it, and that an extractor yields it under that name.",
    [WARN_LOST_ROUNDS] = "The comparison describes only the rounds that passed: mend the failures, or give the "
                         "metric a `penalty`.",
    [WARN_CONTROL] = "Distrust differences of that size: look for state that trials share, use `order: shuffle`, "
                     "and see `assay doctor`.",
    [WARN_COARSE] = "The timer is too coarse for the margin: print more digits, or do more work in a trial.",
    [WARN_SLOW_START] = "A cache was probably cold: add a warm-up (`warmup`, --warmup), or make every trial cold.",
    [WARN_WARM_UP] = "Do so if they are a warm-up, as of a JIT, adding to any `skip` that is there.",
    [WARN_NOT_EXACT] = "So it is judged like any other metric. Look for random seeds, such as PYTHONHASHSEED, and for "
                       "threads and clocks.",
    [WARN_DISSENT] =
        "A count knows nothing of cache misses, the kernel or waiting: judge `wall` too, and believe that.",
    [WARN_DRIFT] = "Look for heat, a neighbour or files that pile up; add a warm-up, or reset the state before "
                   "each trial.",
    [WARN_TWO_MODES] = "No one figure describes both: look for moves between CPUs, which `cpus` prevents, a "
                       "neighbour, or a cache that only sometimes hits.",
    [WARN_STALLS] = "A verdict describes the typical trial: if stalls matter, compare the mean, p95 and max too.",
};

static const char *const doubts[WARN_COUNT] = {
    [WARN_CONTROL] = "the control differs from its twin",
    [WARN_DISSENT] = "count and time disagree",
    [WARN_DRIFT] = "the values drifted during the run",
};

/* Several metrics of one place count once. */
PRINTF_LIKE(4, 5)
static void warn(struct analyser *analyser, enum warning_kind kind, const char *place, const char *format, ...)
{
    struct texts *places = &analyser->warnings[kind].places;
    if (!places->count)
        analyser->warnings[kind].sentence = ARENA_FORMAT(&analyser->working, format);
    if (!places->count || !text_equal(*ARRAY_LAST(places), place))
        ARRAY_ADD(&analyser->working, places, place);
}

static const char *place_of(struct analyser *analyser, const struct summary *summary)
{
    return place_text(analyser, summary->variant_index, summary->keys);
}

/* Says why a number with a unit, such as 12ms, was not converted. */
static const char *unit_advice(struct arena *arena, const struct metric *metric, struct str text)
{
    struct spelled_number number;
    size_t len = number_scan(text, &number);
    struct str unit = str_trim(str_skip(text, len));
    if (!len || unit_find(unit).dimension == DIMENSION_NONE)
        return "";
    if (metric->unit)
        return arena_printf(arena, " There is no converting %.*s to %s.", STR_ARG(unit), metric->unit);
    return arena_printf(arena, " To read it, give the metric `unit: \"%.*s\"`.", STR_ARG(unit));
}

void warnings_check_bad_values(struct analyser *analyser)
{
    const struct collected *so_far = &analyser->collection.so_far;
    const struct bad_value *bad = &so_far->first_bad_value;
    if (!so_far->bad_values)
        return;
    const char *place = place_text(analyser, bad->trial->variant_index, NULL);
    const char *more = arena_printf(&analyser->working, "; that case has %zu such values", so_far->bad_values);
    const struct metric *metric = &analyser->outline->metrics.items[bad->metric_index];
    const char *text = value_display(&analyser->working, bad->value);
    warn(analyser, WARN_BAD_VALUE, place, "The %s of %s is not a finite number in round %u (%s)%s.%s", metric->name,
         place, bad->trial->round, text, so_far->bad_values > 1 ? more : "",
         unit_advice(&analyser->working, metric, str_of(text)));
}

/* A run may hold formats with different metrics, so only a variant with no judged value at all is suspect. */
void warnings_check_missing_values(struct analyser *analyser)
{
    const struct outline *outline = analyser->outline;
    struct collection *collection = &analyser->collection;
    const struct metric *judged = ARRAY_FIND(metric, &outline->metrics, metric->judged);
    bool *has_value = ARENA_ARRAY(&collection->arena, bool, outline->variants.count);
    FOR_EACH (track, &collection->so_far.tracks)
        has_value[(*track)->variant_index] |= outline->metrics.items[(*track)->metric_index].judged;
    for (size_t i = 0; judged && i < outline->variants.count; i++) {
        const struct variant_trials *trials = &collection->so_far.variants[i];
        if (has_value[i] || trials->all.count == trials->failed.count)
            continue;
        const char *place = place_text(analyser, i, NULL);
        warn(analyser, WARN_NO_VALUE, place, "No trial of %s gave a value for %s.", place, judged->name);
    }
}

/* The sentence takes the metric, the place and the two levels. */
static void warn_of_levels(struct analyser *analyser, enum warning_kind kind, const struct summary *summary,
                           const char *sentence, struct levels levels)
{
    const struct metric *metric = metric_of(analyser, summary);
    const char *place = place_of(analyser, summary);
    warn(analyser, kind, place, sentence, metric->name, place,
         amount_text(&analyser->working, levels.first, metric->unit),
         amount_text(&analyser->working, levels.second, metric->unit));
}

static void check_warm_up(struct analyser *analyser, const struct track *track, const struct summary *summary)
{
    struct arena *arena = &analyser->scratch;
    struct numbers lengths = {0}, firsts = {0};
    /* One trial's first sample may stand out by chance. */
    double factor = track->values.count < FEWEST_FOR_WARM_UP ? 2 : 1.25;
    struct numbers values = {0};
    for (struct sample_reader reader = {&track->samples}; samples_take_trial(&reader, arena, &values);) {
        ARRAY_ADD(arena, &firsts, values.items[0]);
        ARRAY_ADD(
            arena, &lengths,
            (double)shape_warm_up(&values, metric_of(analyser, summary)->higher_is_better, factor, summary->tick));
    }
    sort_ascending(lengths.items, lengths.count);
    if (!lengths.count || lengths.items[lengths.count / 4] == 0)
        return;
    const struct metric *metric = metric_of(analyser, summary);
    const char *place = place_of(analyser, summary);
    double length = lengths.items[lengths.count / 2];
    warn(analyser, WARN_WARM_UP, place,
         "The first samples of each trial stand out: the %s of %s starts at %s, and is mostly %s. "
         "`skip: %.0f` on its extractor (--skip %.0f) would drop them.",
         metric->name, place, amount_text(arena, median_of(firsts.items, firsts.count), metric->unit),
         amount_text(arena, summary->median, metric->unit), length, length);
}

void warnings_check_track(struct analyser *analyser, const struct track *track, const struct summary *summary)
{
    const struct outline *outline = analyser->outline;
    const struct metric *metric = &outline->metrics.items[summary->metric_index];
    if (!metric->judged)
        return;
    bool has_use_for_margin = analyser->pairs.count || outline->rounds.sequential;
    if (has_use_for_margin &&
        summary->tick > fabs(summary->median) * fmax(outline->compare.margin, finest_tick_warned_of))
        warn_of_levels(analyser, WARN_COARSE, summary, "The %s of %s is about %s, printed in steps of %s.",
                       (struct levels){summary->median, summary->tick});
    if (track->has_penalties || summary->min <= 0)
        return;
    if (track->has_many && outline->origin == ORIGIN_RUN)
        check_warm_up(analyser, track, summary);
    struct levels levels;
    if (outline->origin == ORIGIN_RUN && track->rounds.items[0] == 1 &&
        shape_has_odd_start(&track->values, metric->higher_is_better, summary->tick, &levels))
        warn_of_levels(analyser, WARN_SLOW_START, summary,
                       "The first trial was slow: the %s of %s was %s, and then about %s.", levels);
    if (shape_has_drift(&track->values, summary->tick, &levels))
        warn_of_levels(analyser, WARN_DRIFT, summary, "The %s of %s drifted from %s to %s during the run.", levels);
    else if (shape_has_two_modes(&track->values, summary->tick, &levels))
        warn_of_levels(analyser, WARN_TWO_MODES, summary, "The %s of %s has two modes, near %s and %s.", levels);
}

/* A slow first sample has a warning of its own. */
static size_t count_stalls(const struct summary *summary, bool higher_is_better)
{
    size_t count = 0;
    FOR_EACH_SAMPLE_FROM (sample, &summary->samples, 1, summary->samples.count) {
        double value = sample->value;
        count += fabs(value - summary->median) > 2.5 * summary->tick &&
                 (higher_is_better ? value * stall_factor < summary->median : value > summary->median * stall_factor);
    }
    return count;
}

/* Stalls that strike both sides alike are the machine's, and say nothing of the variants. */
static void check_stalls(struct analyser *analyser, const struct comparison *comparison, const struct metric *metric)
{
    double typical = log(comparison->ratio), overall = log(comparison->ratio_of_means);
    double margin = log1p(analyser->outline->compare.margin), shift = fabs(overall - typical);
    bool disagrees = verdict_is_difference(comparison->verdict) ? overall / typical < 0.5 : fabs(overall) > margin;
    if (comparison->variant->samples.count < FEWEST_FOR_STALLS || !disagrees ||
        !(shift > fmax(margin, least_shift_of_means)))
        return;
    bool in_variant = (overall > typical) != metric->higher_is_better;
    const struct summary *stalling = in_variant ? comparison->variant : comparison->reference;
    size_t stalls = count_stalls(stalling, metric->higher_is_better);
    size_t others = count_stalls(in_variant ? comparison->reference : comparison->variant, metric->higher_is_better);
    if (stalls < (shift > log(stall_factor) ? 1U : 2U) || stalls < 4 * others)
        return;
    const char *place = place_of(analyser, stalling);
    warn(analyser, WARN_STALLS, place,
         "Rare stalls hide behind the median: %zu of %zu samples of %s stalled, so the ratio of the means of %s is "
         "%.3g, where the typical ratio is %.3g.",
         stalls, stalling->samples.count, place, metric->name, comparison->ratio_of_means, comparison->ratio);
}

/* The same for values with no ratio, such as a count of errors that is mostly 0. */
static void check_rare_values(struct analyser *analyser, const struct comparison *comparison,
                              const struct metric *metric)
{
    bool in_variant = (comparison->variant->mean > comparison->reference->mean) != metric->higher_is_better;
    const struct summary *worse = in_variant ? comparison->variant : comparison->reference;
    const struct summary *other = in_variant ? comparison->reference : comparison->variant;
    size_t count = 0;
    FOR_EACH_SAMPLE (sample, &worse->samples)
        count += metric->higher_is_better ? sample->value < other->min : sample->value > other->max;
    bool stands_out =
        fabs(worse->mean - other->mean) > other->max - other->min + fabs(other->mean) * least_shift_of_means;
    if (comparison->verdict != VERDICT_SAME || !count || !stands_out)
        return;
    const char *place = place_of(analyser, worse);
    warn(analyser, WARN_STALLS, place,
         "Rare values hide behind the median: %zu of %zu samples of %s stand out, so its mean %s is %s against %s.",
         count, worse->samples.count, place, metric->name, amount_text(&analyser->working, worse->mean, metric->unit),
         amount_text(&analyser->working, other->mean, metric->unit));
}

void warnings_check_comparison(struct analyser *analyser, const struct comparison *comparison)
{
    const struct summary *summary = comparison->variant;
    const struct metric *metric = metric_of(analyser, summary);
    const char *reference = variant_name(analyser, comparison->reference->variant_index);
    if (comparison->dissent)
        warn(analyser, WARN_DISSENT, place_of(analyser, summary), "Count and time disagree: %s %s.",
             place_of(analyser, summary), comparison->dissent);
    if (!metric->judged || comparison->verdict == VERDICT_INVALID)
        return;
    if (metric->exact && comparison->basis != BASIS_EXACT && comparison->rounds >= FEWEST_EXACT_TRIALS) {
        const struct summary *other = comparison->reference;
        const struct summary *wider = summary->max - summary->min > other->max - other->min ? summary : other;
        warn(analyser, WARN_NOT_EXACT, place_of(analyser, wider), "The %s of %s is not exact: it varies by %s.",
             metric->name, place_of(analyser, wider),
             wider->min > 0 ? percent_text(&analyser->working, wider->max / wider->min - 1)
                            : amount_text(&analyser->working, wider->max - wider->min, metric->unit));
    }
    if (comparison->lost_rounds) {
        const char *place = place_text(analyser, summary->variant_index, NULL);
        warn(analyser, WARN_LOST_ROUNDS, place, "Comparing %s with %s lost %u of %u rounds to failures.", place,
             reference, comparison->lost_rounds, comparison->lost_rounds + comparison->rounds);
    }
    if (verdict_is_difference(comparison->verdict) &&
        analyser->outline->variants.items[summary->variant_index].is_control) {
        const char *place = place_of(analyser, summary);
        warn(analyser, WARN_CONTROL, place, "The control differs from its twin: the %s of %s is %s from that of %s.",
             metric->name, place,
             isnan(comparison->ratio) ? amount_text(&analyser->working, fabs(comparison->difference), metric->unit)
                                      : percent_text(&analyser->working, fabs(comparison->ratio - 1)),
             reference);
    }
    if (!comparison->stalls && !metric->statistic)
        (isnan(comparison->ratio) ? check_rare_values : check_stalls)(analyser, comparison, metric);
}

static void add_warning(struct analyser *analyser, enum warning_kind kind)
{
    const struct texts *places = &analyser->warnings[kind].places;
    struct texts others = {places->items + 1, places->count - 1};
    const char *named = texts_join_first(&analyser->working, &others, "; ", MOST_PLACES_NAMED);
    texts_addf(analyser->arena, &analyser->analysis->warnings, "%s%s %s", analyser->warnings[kind].sentence,
               others.count ? arena_printf(&analyser->working, " Likewise %s.", named) : "", remedies[kind]);
    if (doubts[kind])
        ARRAY_ADD(analyser->arena, &analyser->analysis->doubts, doubts[kind]);
}

static const char *const order_notes[ORDER_COUNT] = {
    [ORDER_BLOCKS] = "The variants ran in blocks, not interleaved, so a small difference gets no verdict, and a large "
                     "change in the machine looks like one in the program. To be sure, use `--order shuffle`.",
    [ORDER_VARIANTS] =
        "The variants ran one after another, not interleaved, so a small difference gets no verdict, and a large "
        "change in the machine looks like one in the program. To be sure, use `--order shuffle`.",
    [ORDER_MIRROR] = "The order was `mirror`: a disturbance that keeps step with it can fake a verdict. `--order "
                     "shuffle` rules that out.",
    [ORDER_LISTED] = "The order was `listed`: whatever favours going first or last can fake a verdict. `--order "
                     "shuffle` rules that out.",
};

static const char *order_note(const struct outline *outline)
{
    if (outline->origin != ORIGIN_RUN)
        return "The two sides were not interleaved, so a small difference gets no verdict, and a large change in the "
               "machine looks like one in the program. To be sure, run both as variants of one spec, or with `assay "
               "time`.";
    return order_notes[outline->order];
}

/* A judged one fails the run. A counter that the machine lacks has a warning of its own. */
static void warn_of_empty_metrics(struct analyser *analyser)
{
    const struct metrics *metrics = &analyser->outline->metrics;
    struct analysis *analysis = analyser->analysis;
    bool *has_value = ARENA_ARRAY(&analyser->working, bool, metrics->count);
    FOR_EACH (summary, &analysis->summaries)
        has_value[summary->metric_index] = true;
    bool any_passed = ARRAY_FIND(trial, &analysis->record->trials,
                                 (*trial)->kind == TRIAL_TIMED && (*trial)->judged->status == STATUS_PASS);
    /* Without a spec, the metrics came with the values, and a failed trial may have brought some. */
    for (size_t i = 0; any_passed && analysis->record->request.spec_text && i < metrics->count; i++) {
        const struct metric *metric = &metrics->items[i];
        bool is_measured = system_field_find(metric->name);
        if (has_value[i] || (is_measured && !metric->judged))
            continue;
        const char *text = arena_printf(analyser->arena, "No trial that passed gave a value for %s%s. %s", metric->name,
                                        metric->judged ? ", which is judged" : "",
                                        is_measured ? "The system does not always offer it: see `assay doctor`."
                                                    : remedies[WARN_NO_VALUE]);
        if (metric->judged && record_is_complete(analysis->record))
            ARRAY_ADD(analyser->arena, &analysis->failures, (struct note){NOTE_FAILURE, text});
        else
            ARRAY_ADD(analyser->arena, &analysis->warnings, text);
    }
}

/* A run's own overrun of its budget is a note in its record. */
static void tell_of_limits(struct analyser *analyser)
{
    const struct record *record = analyser->analysis->record;
    const struct outline *outline = analyser->outline;
    const struct rounds_rule *rule = &outline->rounds;
    struct arena *arena = analyser->arena;
    struct texts unrun = {0};
    double longest = 0, limit = rule->max_time * (double)(outline_is_in_blocks(outline) ? outline->variants.count : 1);
    for (size_t i = 0; i < outline->cases.count; i++) {
        longest = fmax(longest, record->cases[i].stop.seconds);
        if (record->cases[i].stop.reason == STOP_BUDGET && !record->cases[i].stop.rounds)
            ARRAY_ADD(arena, &unrun, case_phrase(arena, &outline->cases.items[i]));
    }
    if (rule->sequential && limit_is_overrun(limit, longest))
        texts_addf(
            arena, &analyser->analysis->notes,
            "%s took %s, which is over the time limit of %s. That waits for the end of a round, and for the fewest "
            "rounds that a verdict or `min` takes; `--budget` is firmer.",
            outline->cases.count > 1 ? "The longest case" : "It", duration_text(arena, longest),
            duration_text(arena, limit));
    if (!unrun.count)
        return;
    const char *text = arena_printf(
        arena, "The budget of %s ended before %zu of %zu case%s had a round: %s. Raise it with `--budget`.",
        duration_text(arena, rule->budget), unrun.count, outline->cases.count, plural(outline->cases.count),
        texts_join_first(arena, &unrun, "; ", MOST_PLACES_NAMED));
    if (unrun.count == outline->cases.count)
        ARRAY_ADD(arena, &analyser->analysis->failures, (struct note){NOTE_FAILURE, text});
    else
        ARRAY_ADD(arena, &analyser->analysis->warnings, text);
}

void warnings_finish(struct analyser *analyser)
{
    tell_of_limits(analyser);
    warn_of_empty_metrics(analyser);
    if (analyser->analysis->failures.count) /* which says more */
        analyser->warnings[WARN_NO_VALUE].places.count = 0;
    for (enum warning_kind kind = 0; kind < WARN_COUNT; kind++)
        if (analyser->warnings[kind].places.count)
            add_warning(analyser, kind);

    struct texts *notes = &analyser->analysis->notes;
    bool compares = analyser->analysis->comparisons.count > 0;
    if (compares && order_note(analyser->outline))
        ARRAY_ADD(analyser->arena, notes, order_note(analyser->outline));
    if (analyser->outline->order == ORDER_SLICED &&
        ARRAY_FIND(trial, &analyser->analysis->record->trials,
                   (*trial)->kind == TRIAL_TIMED && trial_is_sliced(*trial)))
        texts_addf(
            analyser->arena, notes,
            "The variants took turns of a few milliseconds, and wall counts only a variant's own. %s A time that "
            "a program prints counts the others' turns too.",
            ARRAY_FIND(one, &analyser->analysis->comparisons, !isnan(one->checked))
                ? "That may be biased, and with so few rounds a gate or a geomean decides only what the rounds run "
                  "alone agree with."
                : "Rounds run alone did not contradict that.");
    if (compares && analyser->outline->extended)
        ARRAY_ADD(analyser->arena, notes,
                  "This is a second look: the rounds were raised after the results were seen, so a false verdict is "
                  "likelier than stated. `rounds: auto` can be extended with no such cost.");
}
