/* The life of one case: skips, set-ups, warm-ups, rounds until the rule says stop, evidence and teardowns. */
#include "analysis/capacity.h"
#include "run/budget.h"
#include "run/executors/executor.h"
#include "run/files/files.h"
#include "run/hooks/hooks.h"
#include "run/meters/meter.h"
#include "run/profiling.h"

static bool is_in_blocks(const struct runner *runner)
{
    return outline_is_in_blocks(&runner->plan->outline);
}

static struct hook_target target_of(const struct case_run *run, size_t variant_index)
{
    return (struct hook_target){run->index, variant_index, .job = station_job(run->station)};
}

static bool skip_if_sweep_stopped(struct case_run *run, struct variant_run *variant, struct error *err)
{
    struct runner *runner = run->runner;
    size_t stop = runner_sweep_stop(runner, run->index, variant->variant_index);
    if (stop == NO_INDEX || !variant_takes_part(variant))
        return true;
    const char *reason =
        arena_printf(&run->arena, "stop_if was true in the case %s", runner->plan->outline.cases.items[stop].name);
    return variant_withdraw(run, variant, STATUS_SKIPPED, reason, NULL, err);
}

static bool ask_skip_if(struct case_run *run, struct variant_run *variant, struct error *err)
{
    const struct setting *skip_if = run->runner->plan->spec->skip_if;
    if (variant->has_trials || variant->has_withdrawn)
        return true;
    if (case_is_lacked_by(&run->runner->plan->outline.cases.items[run->index], variant->variant_index))
        return variant_withdraw(run, variant, STATUS_SKIPPED, "it has no such benchmark", NULL, err);
    if (!skip_if)
        return true;
    struct bindings bindings = runner_bindings(run->runner, run->index, variant->variant_index, &run->arena);
    AUTO_ERROR problem = {0};
    bool skips;
    bindings.seen = &variant->seen;
    bindings.job = station_job(run->station);
    if (!setting_test(skip_if, &bindings.scope, &skips, &problem))
        return variant_withdraw(run, variant, STATUS_ERROR, error_summary(&problem, &run->arena), NULL, err);
    return !skips || variant_withdraw(run, variant, STATUS_SKIPPED,
                                      arena_printf(&run->arena, "skip_if: %s", setting_text(skip_if)), NULL, err);
}

static struct step_failure first_failure(const struct case_run *run, const struct variant_run *variant)
{
    const struct hook_result *results[] = {&run->runner->builds[variant->variant_index], &run->runner->run_setup,
                                           &run->setup, &variant->setup};
    FOR_EACH_ROW (result, results)
        if ((*result)->failure.reason)
            return (*result)->failure;
    return (struct step_failure){0};
}

/* The first case that needs the variant sets it up for all, so a resumed run spares those that are done. */
static bool set_up_pass(struct case_run *run, struct variant_run *variant, struct error *err)
{
    struct runner *runner = run->runner;
    while (runner->pass_state == PASS_SETTING_UP && !runner_is_interrupted(runner))
        if (!runner_pause(runner, 0.02, err))
            return false;
    if (runner->pass_state != PASS_BARE || first_failure(run, variant).reason)
        return true;
    runner->pass_state = PASS_SETTING_UP;
    bool ran = hooks_set_up(run->station, (struct hook_target){NO_INDEX, variant->variant_index}, runner->arena,
                            &runner->builds[variant->variant_index], err);
    runner->pass_state = PASS_SET_UP;
    return ran;
}

static bool set_up_variant(struct case_run *run, struct variant_run *variant, struct file_watch **watch,
                           struct arena *arena, struct error *err)
{
    struct runner *runner = run->runner;
    if (runner->plan->outline.order == ORDER_VARIANTS && !set_up_pass(run, variant, err))
        return false;
    if (!first_failure(run, variant).reason && !run->is_set_up) {
        run->is_set_up = true;
        if (!hooks_set_up(run->station, target_of(run, NO_INDEX), &run->arena, &run->setup, err))
            return false;
        if (!is_in_blocks(runner) && !run->trying) /* where each variant is set up just before its own trials */
            *watch = file_watch_start(runner, run->index, HOOK_SETUP, arena);
    }
    if (!plan_sets_up(runner->plan, variant->variant_index)) {
        variant->setup = run->variants[runner->plan->variants[variant->variant_index].original].setup;
    } else if (!first_failure(run, variant).reason && !runner_is_stopping(runner)) {
        variant->is_set_up = true;
        if (!hooks_set_up(run->station, target_of(run, variant->variant_index), &run->arena, &variant->setup, err))
            return false;
        file_watch_note(*watch, variant->variant_index);
    }
    struct step_failure failure = first_failure(run, variant);
    return !failure.reason || runner_is_interrupted(runner) ||
           variant_withdraw(run, variant, STATUS_ERROR, failure.reason, failure.log, err);
}

static bool warm_up_variant(struct case_run *run, struct variant_run *variant, struct error *err)
{
    AUTO_ARENA arena = {0};
    AUTO_ERROR problem = {0};
    struct bindings bindings = runner_bindings(run->runner, run->index, variant->variant_index, &arena);
    unsigned count;
    if (!launch_warmups(&bindings, &count, &problem))
        return variant_withdraw(run, variant, STATUS_ERROR, error_summary(&problem, &arena), NULL, err);
    struct round round = {run, TRIAL_WARMUP, 1, {&variant->variant_index, 1}};
    for (; round.number <= count && !variant->has_withdrawn && round.end == ROUND_WHOLE; round.number++)
        if (!meters_before_round(&round, err) || !run->runner->executor->run_round(&round, err))
            return false;
    return true;
}

bool case_begin_try(struct case_run *run, struct error *err)
{
    struct variant_run *variant = run->block.items;
    return ask_skip_if(run, variant, err) &&
           (variant->has_withdrawn || set_up_variant(run, variant, &(struct file_watch *){NULL}, NULL, err)) &&
           (variant->has_withdrawn || runner_is_stopping(run->runner) || warm_up_variant(run, variant, err));
}

static bool block_has_variants(const struct case_run *run)
{
    return ARRAY_FIND(variant, &run->block, variant_takes_part(variant));
}

static bool block_has_failed(const struct case_run *run)
{
    const struct record *record = run->runner->record;
    FOR_EACH (index, &record->cases[run->index].trials) {
        const struct trial *trial = record->trials.items[*index];
        if (trial->kind != TRIAL_SUPERSEDED && trial_failed(trial) &&
            (!is_in_blocks(run->runner) || trial->variant_index == run->block.items->variant_index))
            return true;
    }
    return false;
}

static bool block_has_round(const struct case_run *run, unsigned round)
{
    return round <= run->recorded_rounds &&
           ARRAY_FIND(variant, &run->block, variant_takes_part(variant) && variant->has_round[round]);
}

/* Gives each variant its next load. Those that have their answer sit out. */
static enum stop_reason ask_search(const struct runner *runner, struct case_run *run)
{
    const struct rounds_rule *rule = &runner->record->outline.rounds;
    double seconds = is_in_blocks(runner) ? run->block_seconds : run->stop.seconds;
    enum stop_reason reason = rule->sequential ? STOP_PRECISE : STOP_ROUNDS_DONE;
    FOR_EACH (variant, &run->block) {
        if (!variant_takes_part(variant))
            continue;
        AUTO_ARENA arena = {0};
        struct capacity found = capacity_find(runner->record, run->index, variant->variant_index, &arena);
        bool is_at_most = rule->max && found.trials >= rule->max;
        run->round = MAX(run->round, found.last_round);
        variant->load = found.threshold.next;
        variant->has_capacity =
            is_at_most || (found.threshold.is_settled && found.trials >= rule->min && seconds >= rule->min_time);
        run->is_cut_short |= is_at_most && !found.threshold.is_settled && rule->sequential;
    }
    if (block_has_variants(run))
        return rule->max_time > 0 && seconds >= rule->max_time ? STOP_MAX_TIME : STOP_NOT_YET;
    return run->is_cut_short ? STOP_MAX_ROUNDS : reason;
}

/* Passes over the rounds that the record has, and says whether another is due. */
static enum stop_reason ask_rule(const struct runner *runner, struct case_run *run)
{
    if (runner->plan->only_profiles)
        return STOP_ROUNDS_DONE;
    if (runner->record->outline.load.axis && ARRAY_FIND(variant, &run->block, !variant->has_withdrawn))
        return ask_search(runner, run);
    if (!block_has_variants(run)) {
        run->round = MAX(run->round, run->recorded_rounds);
        return block_has_failed(run) ? STOP_FAILING : STOP_SKIPPED;
    }
    while (block_has_round(run, run->round + 1))
        run->round++;
    /* Gaps, which --retry-failed leaves, are filled before the rule is asked. */
    for (unsigned later = run->round + 2; later <= run->recorded_rounds; later++)
        if (block_has_round(run, later))
            return STOP_NOT_YET;
    if (!run->round)
        return STOP_NOT_YET;
    if (!run->stopper)
        run->stopper = stopper_new(runner->record, run->index, &run->stopper_arena);
    enum stop_reason reason = is_in_blocks(runner) ? stopper_after_trial(run->stopper, run->block.items->variant_index,
                                                                         run->round, run->block_seconds)
                                                   : stopper_after_round(run->stopper, run->round, run->stop.seconds);
    struct referee *referee = runner->plan->referee;
    if (reason == STOP_NOT_YET && referee && referee->has_answer(referee, runner->record, run->index))
        reason = STOP_DECIDED;
    FOR_EACH (variant, &run->block)
        variant->is_given_up = stopper_gave_up_on(run->stopper, variant->variant_index);
    return block_has_variants(run) || reason != STOP_NOT_YET ? reason : STOP_FAILING;
}

/* With `spread`, a case that has begun waits for its next turn, and stays set up. */
static enum stop_reason find_next_round(const struct runner *runner, struct case_run *run)
{
    enum stop_reason reason = ask_rule(runner, run);
    bool goes_on = reason != STOP_NOT_YET || (runner->plan->spread && run->round) || budget_allows_round(run);
    return goes_on ? reason : STOP_BUDGET;
}

static bool owes_evidence(const struct case_run *run, const struct variant_run *variant)
{
    return run->runner->plan->outline.has_evidence && (run->round || run->block_stop != STOP_BUDGET) &&
           !variant->has_withdrawn && !variant->has_evidence;
}

static bool open_block(struct case_run *run, struct error *err)
{
    struct runner *runner = run->runner;
    run->round = 0;
    run->block_seconds = run->block.items->seconds;
    run->block_stop = find_next_round(runner, run);
    bool has_rounds_due = run->has_run_rounds = run->block_stop == STOP_NOT_YET;
    bool has_profiles_due = !has_rounds_due && profiling_is_due(run);
    AUTO_ARENA arena = {0};
    struct file_watch *watch = NULL;
    FOR_EACH (variant, &run->block) {
        bool is_needed = (has_rounds_due && variant_takes_part(variant)) ||
                         (has_profiles_due && variant->is_profiled) || owes_evidence(run, variant);
        if (is_needed && !runner_is_stopping(runner) && !set_up_variant(run, variant, &watch, &arena, err))
            return false;
    }
    if (!file_watch_judge(watch, err))
        return false;
    FOR_EACH (variant, &run->block)
        if (has_rounds_due && variant_takes_part(variant) && !runner_is_stopping(runner) &&
            !warm_up_variant(run, variant, err))
            return false;
    if (!block_has_variants(run))
        run->block_stop = find_next_round(runner, run);
    return true;
}

static void forget_stopper(struct case_run *run)
{
    arena_release(&run->stopper_arena);
    run->stopper = NULL;
}

void case_release(struct case_run *run)
{
    forget_stopper(run);
    arena_release(&run->arena);
}

bool case_tear_down(struct case_run *run, struct error *err)
{
    bool was_set_up = run->is_set_up;
    run->is_set_up = false;
    run->setup = (struct hook_result){0};
    return !was_set_up || hooks_tear_down(run->station, target_of(run, NO_INDEX), false, err);
}

static bool close_case(struct case_run *run, struct error *err)
{
    if (!case_tear_down(run, err))
        return false;
    run->is_closed = true;
    case_release(run);
    if (run->stop.reason == STOP_BUDGET)
        budget_end_turn(run);
    return run->stop.reason == STOP_BUDGET || run->runner->plan->only_profiles ||
           runner_record(run->runner, &(struct event){EVENT_CASE_STOP, .case_stop = {run->index, run->stop}}, err);
}

/* Of several blocks, the one that ran out of something says most about the case. */
static void note_stop(struct case_run *run, enum stop_reason reason)
{
    bool did_not_run = reason == STOP_SKIPPED || reason == STOP_FAILING;
    bool replaces = run->stop.reason == STOP_SKIPPED ||
                    (!did_not_run && (run->stop.reason == STOP_FAILING || reason > run->stop.reason));
    if (run->stop.reason == STOP_NOT_YET || replaces)
        run->stop.reason = reason;
    run->stop.rounds = MAX(run->round, run->stop.rounds);
}

static bool close_block(struct case_run *run, struct error *err)
{
    struct runner *runner = run->runner;
    if (!profiling_run(run, err))
        return false;
    if (runner_is_stopping(runner) && profiling_is_due(run))
        return true;
    struct round evidence = {run, TRIAL_EVIDENCE, 0, {run->order}};
    FOR_EACH (variant, &run->block)
        if (owes_evidence(run, variant))
            evidence.variants.items[evidence.variants.count++] = variant->variant_index;
    if (!executor_one_by_one.run_round(&evidence, err))
        return false;
    if (evidence.end == ROUND_ABANDONED)
        return true;
    FOR_EACH (variant, &run->block)
        if (variant->is_set_up && !hooks_tear_down(run->station, target_of(run, variant->variant_index), false, err))
            return false;
    note_stop(run, run->block_stop);
    if (ARRAY_LAST(&run->block)->variant_index + 1 == runner->plan->outline.variants.count)
        return close_case(run, err);
    run->block.items++;
    run->awaits_pass = runner->plan->outline.order == ORDER_VARIANTS;
    if (!run->awaits_pass)
        return open_block(run, err);
    forget_stopper(run);
    return case_tear_down(run, err); /* the cases that come between may undo its set-up */
}

bool case_reopen(struct case_run *run, struct worker *worker, struct error *err)
{
    if (!run->awaits_pass)
        return true;
    run->station = worker->station;
    run->awaits_pass = false;
    return (run->block.items->has_trials || run->runner->plan->only_profiles ||
            skip_if_sweep_stopped(run, run->block.items, err)) &&
           open_block(run, err);
}

bool case_open(struct case_run *run, struct worker *worker, size_t index, struct error *err)
{
    struct runner *runner = worker->station->runner;
    size_t count = runner->plan->outline.variants.count;
    *run = (struct case_run){runner, worker->station, index,
                             .is_closed = runner->record->cases[index].stop.reason != STOP_NOT_YET &&
                                          !runner->plan->only_profiles};
    if (run->is_closed)
        return true;
    run->variants = ARENA_ARRAY(&run->arena, struct variant_run, count);
    run->order = ARENA_ARRAY(&run->arena, size_t, count);
    run->block = (struct variant_runs){run->variants, is_in_blocks(runner) ? 1 : count};
    if (!case_catch_up(run, err))
        return false;
    for (size_t i = 0; i < count && !runner->plan->only_profiles; i++)
        if ((!run->variants[i].has_trials && !skip_if_sweep_stopped(run, &run->variants[i], err)) ||
            !ask_skip_if(run, &run->variants[i], err))
            return false;
    return open_block(run, err);
}

/* After a suspension the trials before it are no longer neighbours of those to come, so the round starts again. */
static bool void_round(struct case_run *run, const struct round *round, struct error *err)
{
    FOR_EACH (index, &round->variants) {
        struct variant_run *variant = &run->variants[*index];
        for (unsigned number = round->number; number <= variant->last_round && variant_takes_part(variant); number++)
            if (!runner_record(run->runner,
                               &(struct event){EVENT_SUPERSEDE, .supersede = {run->index, *index, TRIAL_TIMED, number}},
                               err))
                return false;
        variant->last_round = 0;
    }
    FOR_EACH (variant, &run->block)
        variant->repeats++;
    forget_stopper(run);
    return true;
}

static bool run_round(struct case_run *run, struct error *err)
{
    struct runner *runner = run->runner;
    struct round round = {run, TRIAL_TIMED, run->round + 1, {run->order}};
    double began = runner_clock(runner);
    if (is_in_blocks(runner))
        run->order[0] = run->block.items->variant_index;
    else
        plan_order_round(runner->plan, run->index, round.number, budget_wants_balance(run), run->order);
    for (size_t i = 0; i < run->block.count; i++) {
        struct variant_run *variant = &run->variants[run->order[i]];
        if (!skip_if_sweep_stopped(run, variant, err))
            return false;
        if (variant_takes_part(variant))
            round.variants.items[round.variants.count++] = variant->variant_index;
    }
    if (!meters_before_round(&round, err))
        return false;
    run->pauses = supervisor_pauses(runner->setup.supervisor);
    double seconds_before = run->stop.seconds;
    if (!runner->executor->run_round(&round, err))
        return false;
    if (round.end == ROUND_STARTS_OVER) {
        run->round = run->recorded_rounds = 0;
        run->stop.seconds += runner_clock(runner) - began;
        forget_stopper(run);
        return true;
    }
    if (round.end != ROUND_WHOLE)
        return round.end == ROUND_ABANDONED || void_round(run, &round, err);
    FOR_EACH (variant, &run->block)
        variant->repeats = 0;
    double seconds = runner_clock(runner) - began;
    run->round = round.number + MAX(round.laps, 1) - 1;
    run->stop.seconds += seconds;
    run->block_seconds += seconds;
    run->last_round_seconds = (run->stop.seconds - seconds_before) / MAX(round.laps, 1);
    return inputs_review(runner, run->index, AFTER_ROUND, err);
}

bool case_advance(struct case_run *run, struct worker *worker, struct error *err)
{
    unsigned before = run->round;
    run->station = worker->station;
    if (run->is_closed)
        return true;
    if (run->block_stop == STOP_NOT_YET && !run_round(run, err))
        return false;
    if (run->block_stop == STOP_NOT_YET && run->round > before)
        run->block_stop = find_next_round(run->runner, run);
    return run->block_stop == STOP_NOT_YET || close_block(run, err);
}
