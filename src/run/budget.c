/* After the first pass, turns go: to cases with under two rounds, or under a gate with only one order; to those whose
 * open comparison is nearest to an answer, as many as the time should cover; to those that only wait for stalls or
 * min_time; and then to the nearest of the rest, or evenly if none can reach the fewest rounds of a verdict. */
#include "run/budget.h"

#include "base/loops.h"
#include "base/units.h"
#include "run/profiling.h"

#include <math.h>

static const double share_of_first_pass = 1.0 / 3, share_of_profiles = 1.0 / 4;
static const double rounds_per_overhead = 3; /* a turn's rounds take so many times as long as its set-ups */
static const double usual_search = 20;       /* rounds, for the highest load */

struct account {
    struct case_stop stop; /* as of its last turn */
    struct outlook outlook;
    double goal;                    /* the rounds that it may have in this pass */
    double turn_began, overhead;    /* seconds. The second is what a turn costs, apart from its rounds */
    double round_seconds, foreseen; /* of one round; of all until its answer */
};

struct budget {
    double seconds, deadline;
    struct account *accounts;     /* for each case */
    double first_share;           /* the seconds of a case, or of a block, in the first pass; afterwards infinite */
    double shortest_round;        /* of any case, which is what an untried one is hoped to take; 0 at first */
    double for_profile, reserved; /* seconds for each case; for all that have had none yet */
    bool has_allowed;             /* a round, since the last plan */
};

void budget_start(struct runner *runner)
{
    double seconds = runner->record->outline.rounds.budget;
    if (seconds <= 0 || runner->is_head || runner->plan->only_profiles)
        return;
    runner->budget = ARENA_NEW(runner->arena, struct budget);
    double spent = runner->is_part ? 0 : record_seconds(runner->record); /* a part starts its cases afresh */
    *runner->budget = (struct budget){seconds, runner_clock(runner) + seconds - spent - runner->plan->planning_seconds};
}

static double seconds_left(const struct runner *runner)
{
    return runner->budget->deadline - runner->budget->reserved - runner_clock(runner);
}

double budget_seconds_left(const struct runner *runner)
{
    return runner->budget ? seconds_left(runner) : INFINITY;
}

bool budget_is_spent(const struct runner *runner)
{
    return runner->budget && seconds_left(runner) <= 0;
}

static bool is_open(const struct runner *runner, size_t case_index)
{
    return runner->record->cases[case_index].stop.reason == STOP_NOT_YET;
}

/* Blocks come one after the other and never again, so they share all of the time at once. */
static bool has_one_pass(const struct runner *runner)
{
    return outline_is_in_blocks(&runner->plan->outline);
}

void budget_plan_first_pass(struct runner *runner)
{
    struct budget *budget = runner->budget;
    if (!budget)
        return;
    const struct outline *outline = &runner->plan->outline;
    size_t open = ARRAY_SUM(index, &runner->cases, is_open(runner, *index));
    if (profiling_has_rounds(runner) && open) {
        double turns = ceil((double)open / (double)runner->worker_count);
        budget->for_profile = runner->plan->profile.time > 0
                                  ? runner->plan->profile.time
                                  : fmin(DEFAULT_PROFILE_SECONDS, budget->seconds * share_of_profiles / turns);
        budget->reserved = fmin(budget->for_profile * turns, budget->seconds / 2);
    }
    double used =
        ARRAY_SUM(index, &runner->cases, is_open(runner, *index) ? runner->record->cases[*index].stop.seconds : 0);
    double each = (seconds_left(runner) * (double)MIN(runner->worker_count, open) + used) / (double)open;
    if (has_one_pass(runner))
        budget->first_share = each / (double)record_racer_count(runner->record, 0);
    else
        budget->first_share = open > runner->worker_count ? each * share_of_first_pass : INFINITY;
    budget->accounts = ARENA_ARRAY(runner->arena, struct account, outline->cases.count);
    FOR_EACH (index, &runner->cases)
        budget->accounts[*index] = (struct account){{STOP_BUDGET}, {.reason = STOP_BUDGET}, .goal = INFINITY};
}

static bool fits(const struct runner *runner, const struct account *account, double rounds)
{
    return account->overhead + rounds * account->round_seconds < seconds_left(runner);
}

/* At most twice the rounds so far, since the outlook is only a guess. */
static void give_turn(struct account *account)
{
    double rounds = account->stop.rounds;
    double more = fmin(account->outlook.rounds, fmax(rounds, account->outlook.fewest));
    double worth_opening = rounds_per_overhead * account->overhead / fmax(account->round_seconds, 1e-6);
    account->goal = rounds + ceil(account->outlook.stage == STAGE_BARE ? 1 : fmax(more, worth_opening));
}

bool budget_plan_next_pass(struct runner *runner)
{
    struct budget *budget = runner->budget;
    bool goes_on = runner->plan->spread && budget->has_allowed; /* its passes take a sweep for each round */
    budget->has_allowed = false;
    if (goes_on || has_one_pass(runner))
        return goes_on;
    AUTO_ARENA arena = {0};
    ARRAY_OF(struct account *) nearest = {0};
    budget->first_share = INFINITY;
    FOR_EACH (index, &runner->cases) {
        struct account *account = &budget->accounts[*index];
        account->goal = 0;
        account->foreseen = account->overhead + account->outlook.rounds * account->round_seconds;
        if (is_open(runner, *index) && fits(runner, account, 1))
            ARRAY_ADD(&arena, &nearest, account);
    }
    ARRAY_SORT_ON(one, &nearest, (*one)->outlook.stage, (*one)->foreseen);
    double time = seconds_left(runner) * (double)runner->worker_count;
    size_t turns = 0;
    FOR_EACH (one, &nearest)
        if ((*one)->foreseen <= time && fits(runner, *one, (*one)->outlook.rounds)) {
            time -= (*one)->foreseen;
            give_turn(*one);
            turns++;
        }
    /* No answer is in sight for these, but the nearest may be lucky. */
    FOR_EACH (one, &nearest)
        if (turns < runner->worker_count && (*one)->goal == 0 && fits(runner, *one, (*one)->outlook.fewest)) {
            give_turn(*one);
            turns++;
        }
    /* If no verdict is even possible, equal rounds serve the gate and the geomean best. */
    for (size_t i = 0; !turns && i < nearest.count; i++)
        nearest.items[i]->goal = nearest.items[i]->stop.rounds + 1;
    for (size_t i = 0; nearest.count <= runner->worker_count && i < nearest.count; i++)
        nearest.items[i]->goal = INFINITY;
    return nearest.count > 0;
}

bool budget_begin_turn(struct runner *runner, size_t case_index)
{
    if (!runner->budget)
        return true;
    struct account *account = &runner->budget->accounts[case_index];
    account->turn_began = runner_clock(runner) - account->stop.seconds;
    return account->goal > 0;
}

bool budget_allows_round(struct case_run *run)
{
    struct budget *budget = run->runner->budget;
    if (!budget)
        return true;
    struct account *account = &budget->accounts[run->index];
    if (!run->runner->plan->spread) /* a case that is opened again has read only its trials' own time */
        run->stop.seconds = fmax(run->stop.seconds, account->stop.seconds);
    double seconds = has_one_pass(run->runner) ? run->block_seconds : run->stop.seconds;
    account->round_seconds = run->round ? seconds / run->round : budget->shortest_round;
    if (run->last_round_seconds > 0) /* the first may have held a calibration, or rounds that were given up */
        account->round_seconds = fmin(account->round_seconds, 1.5 * run->last_round_seconds);
    if (budget->shortest_round == 0 || account->round_seconds < budget->shortest_round)
        budget->shortest_round = account->round_seconds;
    if (run->round < account->goal && account->round_seconds < seconds_left(run->runner) &&
        (!run->round || seconds + account->round_seconds <= budget->first_share))
        return budget->has_allowed = true;
    if (run->stopper && account->stop.rounds != run->round && !has_one_pass(run->runner))
        account->outlook = stopper_outlook(run->stopper, run->round);
    if (run->runner->record->outline.load.axis && run->round)
        account->outlook = (struct outlook){STAGE_OPEN, STOP_BUDGET, fmax(usual_search - run->round, 4), 1};
    account->stop.rounds = run->round;
    return false;
}

bool budget_wants_balance(const struct case_run *run)
{
    const struct runner *runner = run->runner;
    if (!runner->budget || run->round != 1 || !runner->record->outline.compare.has_gate)
        return false;
    double others = 2 * (double)(runner->cases.count - 1) / (double)runner->worker_count;
    return (others + rounds_despite_max_time(&runner->record->outline)) *
               runner->budget->accounts[run->index].round_seconds >
           runner->budget->seconds;
}

void budget_end_turn(struct case_run *run)
{
    struct runner *runner = run->runner;
    struct account *account = &runner->budget->accounts[run->index];
    account->overhead = fmax(runner_clock(runner) - account->turn_began - run->stop.seconds, 0);
    account->stop = run->stop;
}

double budget_for_profile(const struct runner *runner)
{
    return runner->budget ? runner->budget->for_profile : 0;
}

void budget_spend_on_profile(struct case_run *run, double seconds)
{
    struct budget *budget = run->runner->budget;
    if (!budget)
        return;
    budget->reserved = fmax(budget->reserved - seconds / (double)run->runner->worker_count, 0);
    budget->accounts[run->index].turn_began += seconds; /* it is no overhead of later turns */
}

bool budget_stop_cases(struct runner *runner, struct error *err)
{
    runner->budget->reserved = 0;
    FOR_EACH (index, &runner->cases) {
        struct event event = {EVENT_CASE_STOP, .case_stop = {*index, runner->budget->accounts[*index].stop}};
        if (!runner->plan->referee) /* whose question is still open, whatever the verdicts */
            event.case_stop.stop.reason = runner->budget->accounts[*index].outlook.reason;
        if (is_open(runner, *index) && !runner_record(runner, &event, err))
            return false;
    }
    return !runner->is_part ||
           runner_note(runner, NOTE_INFO, err, "On Slurm each job has the whole budget, from its own start.");
}

bool budget_warn_of_overrun(struct runner *runner, struct error *err)
{
    const struct budget *budget = runner->budget;
    if (!budget || !budget->accounts || !limit_is_overrun(budget->seconds, budget->seconds - seconds_left(runner)))
        return true;
    return runner_note(runner, NOTE_WARNING, err,
                       "The run took %s, which is over its budget of %s: no build, hook or round is cut short, and how "
                       "long one takes is known only afterwards. `timeout` limits each.",
                       duration_text(runner->arena, budget->seconds - seconds_left(runner)),
                       duration_text(runner->arena, budget->seconds));
}
