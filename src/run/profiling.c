#include "run/profiling.h"

#include "profile/choice.h"
#include "run/budget.h"
#include "run/executors/executor.h"

#include <math.h>

/* Counts of instructions hardly vary, and are dear. Elsewhere the time decides, within these bounds. */
enum { FEWEST_ROUNDS = 3, USUAL_FEWEST_ROUNDS = 10, MOST_SIMULATED_ROUNDS = 10, MOST_DEFAULT_ROUNDS = 1000 };

bool profiling_choose(struct runner *runner, struct error *err)
{
    enum profiler_choice asked = runner->profiler = runner->plan->profile.profiler;
    if (asked == PROFILER_NONE || asked == PROFILER_FOLDED)
        return true;
    struct profilers found = profilers_find(runner->arena);
    runner->why_simulated = asked == PROFILER_AUTO ? found.no_sampling : NULL;
    runner->profiler = asked == PROFILER_SIMULATED || runner->why_simulated ? PROFILER_SIMULATED : PROFILER_SAMPLED;
    const char *problem = runner->profiler == PROFILER_SAMPLED ? found.no_sampling : found.no_simulation;
    if (problem && runner->why_simulated)
        return FAIL_WITH_HINT(err, "or install Valgrind, under which assay counts instructions by function",
                              "cannot profile: %s", runner->why_simulated);
    return !problem || FAIL(err, "cannot profile: %s", problem);
}

/* Some profilers fail now and then, so one failure ends nothing. */
static bool goes_on(const struct variant_run *variant)
{
    return variant->is_profiled && variant->profile_balance > -2;
}

/* What the block has had so far. */
struct tally {
    unsigned last_round; /* of any block, so that numbers never repeat within a variant */
    unsigned rounds, timed_rounds;
    unsigned of_first_block;
    double seconds;
};

static struct tally take_stock(struct case_run *run)
{
    const struct runner *runner = run->runner;
    const struct record *record = runner->record;
    AUTO_ARENA arena = {0};
    struct tally tally = {0};
    unsigned *rounds = ARENA_ARRAY(&arena, unsigned, record->outline.variants.count);
    for (size_t i = 0; i < record->outline.variants.count; i++)
        run->variants[i].profile_balance = 0;
    FOR_EACH (index, &record->cases[run->index].trials) {
        const struct trial *trial = record->trials.items[*index];
        struct variant_run *variant = &run->variants[trial->variant_index];
        bool is_in_block = trial->variant_index - run->block.items->variant_index < run->block.count;
        bool is_earlier = runner->plan->profile.is_additional && trial->writer != runner->writer;
        if (trial->kind == TRIAL_TIMED && trial->judged->status == STATUS_PASS) {
            variant->is_profiled = true;
            tally.timed_rounds = MAX(tally.timed_rounds, trial->round);
        }
        if (trial->kind != TRIAL_PROFILE)
            continue;
        if (is_in_block || is_earlier)
            tally.last_round = MAX(tally.last_round, trial->round);
        if (is_earlier)
            continue;
        variant->profile_balance += trial_failed(trial) ? -1 : 1;
        rounds[trial->variant_index] += trial->round > 0;
        if (is_in_block)
            tally.seconds += trial_seconds(trial);
        else
            tally.of_first_block = MAX(tally.of_first_block, rounds[trial->variant_index]);
    }
    tally.rounds = UINT_MAX;
    FOR_EACH (variant, &run->block) {
        variant->is_profiled &=
            variant_takes_part(variant) && !record->outline.variants.items[variant->variant_index].is_control;
        if (goes_on(variant))
            tally.rounds = MIN(tally.rounds, rounds[variant->variant_index]);
    }
    return tally;
}

/* The amount never depends on what the profiles show, so that their intervals need no allowance for looking. */
static bool wants_more(const struct case_run *run, const struct tally *tally)
{
    const struct runner *runner = run->runner;
    const struct profile_rule *rule = &runner->plan->profile;
    const struct outline *outline = &runner->plan->outline;
    if (!ARRAY_FIND(variant, &run->block, goes_on(variant)) ||
        (budget_is_spent(runner) && tally->rounds >= FEWEST_ROUNDS))
        return false;
    if (rule->rounds || tally->of_first_block)
        return tally->rounds < (rule->rounds ?: tally->of_first_block);
    double limit = rule->time > 0 ? rule->time : budget_for_profile(runner);
    bool is_simulated = runner->profiler == PROFILER_SIMULATED;
    unsigned usual = is_simulated || limit > 0 ? 0 : MIN(tally->timed_rounds, USUAL_FEWEST_ROUNDS);
    unsigned most = rule->time > 0 ? MOST_ROUNDS : MOST_DEFAULT_ROUNDS;
    double usual_time =
        fmin(DEFAULT_PROFILE_SECONDS, outline->rounds.max_time > 0 ? outline->rounds.max_time : INFINITY);
    double time = limit > 0 ? limit : usual_time;
    return tally->rounds < MAX(usual, FEWEST_ROUNDS) ||
           (tally->rounds < (is_simulated ? MOST_SIMULATED_ROUNDS : most) &&
            tally->seconds < time * (double)run->block.count / (double)outline->variants.count);
}

bool profiling_has_rounds(const struct runner *runner)
{
    return runner->profiler != PROFILER_NONE && !runner->plan->profile.is_in_timed_trials;
}

static bool is_due(struct case_run *run, struct tally *tally)
{
    if (!profiling_has_rounds(run->runner))
        return false;
    *tally = take_stock(run);
    /* A budget opens a case again and again, and the time between its trials is in no record. */
    bool had_its_turn = run->runner->budget && !run->runner->plan->profile.rounds && tally->rounds >= FEWEST_ROUNDS;
    return !had_its_turn && wants_more(run, tally);
}

bool profiling_is_due(struct case_run *run)
{
    return is_due(run, &(struct tally){0});
}

/* Round 0 only warms up. */
static bool run_round(struct case_run *run, unsigned number, struct error *err)
{
    struct runner *runner = run->runner;
    struct round round = {run, TRIAL_PROFILE, number, {run->order}};
    plan_order_round(runner->plan, run->index, number, false, run->order);
    for (size_t i = 0; i < runner->plan->outline.variants.count; i++)
        if (ARRAY_FIND(variant, &run->block, goes_on(variant) && variant->variant_index == run->order[i]))
            round.variants.items[round.variants.count++] = run->order[i];
    return runner->executor->run_round(&round, err);
}

bool profiling_run(struct case_run *run, struct error *err)
{
    struct runner *runner = run->runner;
    struct tally tally;
    double began = runner_clock(runner);
    if (!is_due(run, &tally))
        return true;
    if (runner->why_simulated &&
        !runner_note(runner, NOTE_INFO, err, "The profile counts instructions under Valgrind, and not time, since %s.",
                     runner->why_simulated))
        return false;
    if (!run->has_run_rounds && runner->plan->variants[run->block.items->variant_index].spec->launch->warmup &&
        !run_round(run, 0, err))
        return false;
    for (double earlier = tally.seconds; wants_more(run, &tally) && !runner_is_stopping(runner); tally.rounds++) {
        if (!run_round(run, ++tally.last_round, err))
            return false;
        tally.seconds = earlier + runner_clock(runner) - began;
    }
    budget_spend_on_profile(run, runner_clock(runner) - began);
    return true;
}
