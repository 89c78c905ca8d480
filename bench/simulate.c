/* How often is a verdict wrong, and how soon does `rounds: auto` decide? Feeds seeded noise to the code that judges
 * real runs, prints Markdown tables, and exits 1 if a promise is broken.
 *
 *     simulate [RUNS [TRACE...]]
 *
 * RUNS is 10000 by default. A trace is a file of consecutive timings of one command, one a line.
 */
#include "analysis/ab_test.h"
#include "analysis/slices.h"
#include "analysis/stopping.h"
#include "base/file.h"
#include "base/number.h"
#include "base/path.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>

enum { MOST_SIMULATED_ROUNDS = 200, WORKLOADS = 20, EFFECT_COUNT = 5, MOST_RUNS_FOR_MEDIANS = 2000 };
enum { FIXED_ROUNDS = 100, BLOCK_TRIALS = 150, DOZEN = 12 };

static const double effects[EFFECT_COUNT] = {0, 0.01, 0.03, 0.1, 0.5};
static const double most_false = 0.042, most_missed = 0.045, most_false_of_many = 0.04;
static const double most_given_up = 0.08, most_late = 0.15;
static const double most_false_at_one_look = 0.05, most_stalls_missed = 0.1, most_doublings_missed = 0.05;

/* Noise belongs to the time slot, whichever variant runs in it. */
struct machine {
    const struct model *model;
    struct random random;
    size_t slot;
    double drift;
    bool in_burst;
};

struct model {
    const char *name;
    double sigma;
    double (*disturb)(struct machine *); /* a factor, on top of the lognormal noise */
    unsigned rounds[EFFECT_COUNT];       /* the median rounds expected; 0 where there is no figure */
    struct numbers trace;
    bool has_slow_spells; /* so large that, without interleaving, they can hide twice the time */
};

static double gaussian(struct random *random)
{
    double radius = sqrt(-2 * log(1 - random_fraction(random)));
    return radius * cos(2 * M_PI * random_fraction(random));
}

static bool happens(struct machine *machine, double chance)
{
    return random_fraction(&machine->random) < chance;
}

static double spikes(struct machine *machine)
{
    return happens(machine, 0.1) ? 1 + 0.1 * pow(1 - random_fraction(&machine->random), -1 / 1.5) : 1;
}

static double drift(struct machine *machine)
{
    double kept = machine->slot ? 0.95 : 0;
    machine->drift = kept * machine->drift + 0.05 * sqrt(1 - kept * kept) * gaussian(&machine->random);
    return exp(machine->drift);
}

static double bursts(struct machine *machine)
{
    machine->in_burst ^= happens(machine, !machine->slot ? 0.25 : machine->in_burst ? 1.0 / 10 : 1.0 / 30);
    return machine->in_burst ? 2 : 1;
}

static double two_modes(struct machine *machine)
{
    return happens(machine, 0.3) ? 1.15 : 1;
}

static double own_stalls(struct machine *machine)
{
    return happens(machine, 0.1) ? 10 : 1;
}

static double blips(struct machine *machine)
{
    return happens(machine, 0.1) ? 1.75 : 1;
}

static double first_pays(struct machine *machine)
{
    return machine->slot % 2 ? 1 : 1.03;
}

static double replay(struct machine *machine)
{
    return machine->model->trace.items[machine->slot % machine->model->trace.count];
}

static const struct model models[] = {
    {"lognormal 1%", 0.01, NULL, {30, 27, 7, 7, 7}},
    {"lognormal 5%", 0.05, NULL, {195, 200, 58, 8, 7}},
    {"1%, and Pareto spikes in a tenth of trials", 0.01, spikes, {31, 34, 12, 7, 7}},
    {"1%, and AR(1) drift of 5%", 0.01, drift, {30, 32, 8, 7, 7}},
    {"1%, and 2× bursts", 0.01, bursts, {33, 30, 7, 7, 7}, .has_slow_spells = true},
    {"1%, and 30% of trials +15%", 0.01, two_modes, {57, 66, 28, 20, 7}},
    {"1%, and the first of each round +3%", 0.01, first_pays, {58, 92, 21, 7, 7}},
    {"1%, and a tenth of trials +75%", 0.01, blips, {40, 48, 12, 12, 12}},
    {"1%, and a tenth of trials 10×", 0.01, own_stalls, {58, 61, 12, 12, 12}},
};

static double next_time(struct machine *machine)
{
    const struct model *model = machine->model;
    double time = model->sigma > 0 ? exp(model->sigma * gaussian(&machine->random)) : 1;
    time *= model->disturb ? model->disturb(machine) : 1;
    machine->slot++;
    return time;
}

static struct machine machine_for(const struct model *model, uint64_t experiment, uint64_t run)
{
    struct machine machine = {model, random_stream(experiment, run)};
    machine.slot = model->trace.count ? random_below(&machine.random, model->trace.count) : 0;
    return machine;
}

/* How the second variant differs from the first. */
struct change {
    double effect;
    bool stalls;           /* one trial in ten takes ten times as long */
    const char *statistic; /* these two are the metric's */
    bool is_exact;
};

static void play_trial(struct machine *machine, struct arena *arena, struct track *tracks, size_t side,
                       struct change change)
{
    double factor = (1 + change.effect) * (change.stalls ? own_stalls(machine) : 1);
    ARRAY_ADD(arena, &tracks[side].values, next_time(machine) * (side ? factor : 1));
    ARRAY_ADD(arena, &tracks[side].rounds, (unsigned)tracks[side].values.count);
    tracks[side].statistic = change.statistic;
    tracks[side].is_exact = change.is_exact;
}

static void play_round(struct machine *machine, struct arena *arena, struct track *tracks, struct change change)
{
    size_t first = random_below(&machine->random, 2);
    for (size_t turn = 0; turn < 2; turn++)
        play_trial(machine, arena, tracks, first ^ turn, change);
}

static struct outline outline_for(bool sequential, enum order order)
{
    static struct metric wall = {.name = "wall", .unit = "s", .judged = true};
    static struct variant_outline variant = {.name = "any"};
    return (struct outline){.variants = {&variant, 1},
                            .metrics = {&wall, 1},
                            .order = order,
                            .rounds.sequential = sequential,
                            .compare = DEFAULT_COMPARE_RULE};
}

struct outcome {
    unsigned rounds;
    enum verdict verdict;
};

static struct outcome run_case(struct machine machine, struct change change, unsigned workloads, struct arena *arena)
{
    struct outline outline = outline_for(true, ORDER_SHUFFLE);
    struct method method = method_for(&outline, workloads);
    struct track tracks[2] = {0};
    struct ab_test test = {&outline, arena, &tracks[1], &tracks[0]};
    unsigned round = 0;
    arena_reset(arena);
    do {
        play_round(&machine, arena, tracks, change);
        ab_test_follow(&test, method);
    } while (++round < MOST_SIMULATED_ROUNDS && !ab_test_is_settled(&test, true));
    return (struct outcome){round, ab_test_verdict(&test)};
}

/* The verdict of a fixed number of rounds. */
static enum verdict look_once(struct machine machine, struct change change, enum order order,
                              struct rank_tables *tables, struct arena *arena)
{
    struct outline outline = outline_for(false, order);
    struct method method = method_for(&outline, 1);
    struct track tracks[2] = {0};
    struct ab_test test = {&outline, arena, &tracks[1], &tracks[0]};
    arena_reset(arena);
    for (size_t i = 0; order == ORDER_BLOCKS && i < (size_t)2 * BLOCK_TRIALS; i++)
        play_trial(&machine, arena, tracks, i / BLOCK_TRIALS, change);
    for (size_t i = 0; order != ORDER_BLOCKS && i < FIXED_ROUNDS; i++)
        play_round(&machine, arena, tracks, change);
    ab_test_follow(&test, method);
    ab_test_find_interval(&test, tables);
    return ab_test_verdict(&test);
}

/* Whether the interval leaves out the truth after any round. */
static bool ever_misses(struct machine machine, double effect, struct arena *arena)
{
    struct track tracks[2] = {0};
    struct bets bets = {0};
    struct bet above = {0}, below = {0};
    arena_reset(arena);
    for (size_t i = 0; i < MOST_SIMULATED_ROUNDS; i++) {
        play_round(&machine, arena, tracks, (struct change){effect});
        bets_add(&bets, arena, log(tracks[1].values.items[i] / tracks[0].values.items[i]));
        if (bet_wealth(&above, &bets, SIDE_ABOVE, log1p(effect)) >= 40 ||
            bet_wealth(&below, &bets, SIDE_BELOW, log1p(effect)) >= 40)
            return true;
    }
    return false;
}

/* Prints a cell. A bound has three standard errors of slack, since the runs are only a sample. */
static bool check_rate(unsigned count, unsigned runs, double bound)
{
    double rate = (double)count / runs;
    bool holds = rate <= bound + 3 * sqrt(bound * (1 - bound) / runs);
    printf(" %.1f%%%s |", 100 * rate, holds ? "" : " (too many)");
    return holds;
}

static bool check_errors(const struct model *model, unsigned runs, struct arena *arena)
{
    unsigned wrong = 0, missed = 0, wrong_of_many = 0;
    for (unsigned run = 0; run < runs; run++) {
        wrong += verdict_is_difference(run_case(machine_for(model, 1, run), (struct change){0}, 1, arena).verdict);
        missed += ever_misses(machine_for(model, 2, run), 0.03, arena);
        bool any = false;
        for (unsigned i = 0; i < WORKLOADS && !any; i++) {
            struct machine machine = machine_for(model, 3, (uint64_t)run * WORKLOADS + i);
            any = verdict_is_difference(run_case(machine, (struct change){0}, WORKLOADS, arena).verdict);
        }
        wrong_of_many += any;
    }
    bool holds = check_rate(wrong, runs, most_false);
    holds &= check_rate(missed, runs, most_missed);
    holds &= check_rate(wrong_of_many, runs, most_false_of_many);
    return holds;
}

/* Whether a statistic's interval leaves out the truth at any look. */
static bool ever_misses_statistic(struct machine machine, struct change change, struct arena *arena)
{
    struct outline outline = outline_for(true, ORDER_SHUFFLE);
    struct track tracks[2] = {0};
    struct ab_test test = {&outline, arena, &tracks[1], &tracks[0]};
    bool misses = false;
    arena_reset(arena);
    for (size_t i = 0; i < MOST_SIMULATED_ROUNDS && !misses; i++) {
        play_round(&machine, arena, tracks, change);
        ab_test_follow(&test, method_for(&outline, 1));
        misses = fmax(test.own.low - log1p(change.effect), log1p(change.effect) - test.own.high) > BETTING_TIE;
    }
    return misses;
}

static bool check_statistics(const struct model *model, unsigned runs)
{
    static const char *const statistics[] = {"mean", "p90"};
    AUTO_ARENA arena = {0};
    bool holds = true;
    printf("| %s |", model->name);
    FOR_EACH_ROW (statistic, statistics) {
        struct change none = {.statistic = *statistic}, some = {0.03, .statistic = *statistic},
                      much = {1, .statistic = *statistic};
        unsigned wrong = 0, outside = 0, missed = 0;
        for (unsigned run = 0; run < runs; run++) {
            struct machine machine = machine_for(model, 20, run);
            wrong += verdict_is_difference(look_once(machine, none, ORDER_SHUFFLE, NULL, &arena));
            outside += ever_misses_statistic(machine, some, &arena);
            missed += run_case(machine, much, 1, &arena).verdict != VERDICT_WORSE;
        }
        holds &= check_rate(wrong, runs, most_false_at_one_look);
        holds &= check_rate(outside, runs, most_false_at_one_look);
        holds &= check_rate(missed, runs,
                            model->disturb == own_stalls || model->has_slow_spells ? 1 : most_doublings_missed);
    }
    printf("\n");
    return holds;
}

/* Of a metric that is called exact, and has this much noise all the same. */
static bool check_exact(double sigma, unsigned runs)
{
    const double exact_enough = 3e-4;
    AUTO_ARENA arena = {0};
    struct model model = {.sigma = sigma};
    struct change none = {.is_exact = true}, some = {0.03, .is_exact = true};
    unsigned wrong = 0, wrong_of_many = 0, late = 0;
    for (unsigned run = 0; run < runs; run++) {
        wrong += verdict_is_difference(run_case(machine_for(&model, 21, run), none, 1, &arena).verdict);
        bool any = false;
        for (unsigned i = 0; i < WORKLOADS && !any; i++)
            any = verdict_is_difference(
                run_case(machine_for(&model, 22, (uint64_t)run * WORKLOADS + i), none, WORKLOADS, &arena).verdict);
        wrong_of_many += any;
        struct outcome outcome = run_case(machine_for(&model, 23, run), some, 1, &arena);
        late += outcome.rounds > 2 || outcome.verdict != VERDICT_WORSE;
    }
    printf("| %g%% |", 100 * sigma);
    bool holds = check_rate(wrong, runs, most_false_at_one_look);
    holds &= check_rate(wrong_of_many, runs, most_false_at_one_look);
    holds &= check_rate(late, runs, sigma <= exact_enough ? 0.001 : 1);
    printf("\n");
    return holds;
}

static bool check_kinds_of_metric(const struct model *all, size_t count, unsigned runs)
{
    static const double sigmas[] = {0, 3e-4, 1e-3, 0.005, 0.01, 0.02};
    bool holds = true;
    printf("\n| noise in a trial | mean: false verdicts in %d rounds | truth ever outside | twice the time missed "
           "| p90: false | outside | missed |\n|---|---|---|---|---|---|---|\n",
           FIXED_ROUNDS);
    for (size_t i = 0; i < count; i++)
        holds &= check_statistics(&all[i], runs);
    printf("\n| noise of an exact metric | false verdicts | any false of %d | +3%% not found in 2 rounds "
           "|\n|---|---|---|---|\n",
           WORKLOADS);
    FOR_EACH_ROW (sigma, sigmas)
        holds &= check_exact(*sigma, (runs + 3) / 4); /* each is twenty long cases */
    return holds;
}

static bool check_speed(const struct model *model, unsigned runs, struct arena *arena)
{
    double rounds[MOST_RUNS_FOR_MEDIANS];
    bool holds = true;
    runs = runs < MOST_RUNS_FOR_MEDIANS ? runs : MOST_RUNS_FOR_MEDIANS;
    for (size_t i = 0; i < EFFECT_COUNT; i++) {
        for (unsigned run = 0; run < runs; run++)
            rounds[run] = run_case(machine_for(model, 4 + i, run), (struct change){effects[i]}, 1, arena).rounds;
        double median = median_of(rounds, runs), expected = model->rounds[i];
        bool in_time = !model->rounds[i] || median <= expected * (1.05 + 3 / sqrt(runs)) + 1;
        printf(" %s%.0f%s |", median == MOST_SIMULATED_ROUNDS ? "over " : "", median, in_time ? "" : " (too slow)");
        holds &= in_time;
    }
    return holds;
}

static bool check_model(const struct model *model, unsigned runs)
{
    AUTO_ARENA arena = {0};
    printf("| %s |", model->name);
    bool holds = check_errors(model, runs, &arena);
    holds &= check_speed(model, runs, &arena);
    printf("\n");
    fflush(stdout);
    return holds;
}

static bool check_other_promises(const struct model *model, unsigned runs)
{
    AUTO_ARENA arena = {0};
    AUTO_ARENA lasting = {0};
    struct rank_tables tables = {&lasting};
    struct change none = {0}, stalls = {.stalls = true}, doubling = {1};
    unsigned stalls_missed = 0, wrong = 0, wrong_in_blocks = 0, doublings_missed = 0;
    for (unsigned run = 0; run < runs; run++) {
        struct machine machine = machine_for(model, 4 + EFFECT_COUNT, run);
        stalls_missed += run_case(machine, stalls, 1, &arena).verdict != VERDICT_WORSE;
        wrong += verdict_is_difference(look_once(machine, none, ORDER_SHUFFLE, &tables, &arena));
        wrong_in_blocks += verdict_is_difference(look_once(machine, none, ORDER_BLOCKS, &tables, &arena));
        doublings_missed += look_once(machine, doubling, ORDER_BLOCKS, &tables, &arena) != VERDICT_WORSE;
    }
    printf("| %s |", model->name);
    /* Beside as many stalls of the same size, it takes more rounds than are simulated. */
    bool holds = check_rate(stalls_missed, runs, model->disturb == own_stalls ? 1 : most_stalls_missed);
    holds &= check_rate(wrong, runs, most_false_at_one_look);
    holds &= check_rate(wrong_in_blocks, runs, most_false_at_one_look);
    holds &= check_rate(doublings_missed, runs, model->has_slow_spells ? 1 : most_doublings_missed);
    printf("\n");
    return holds;
}

struct sliced_outcome {
    enum verdict verdict;
    bool gave_up;
    size_t rounds;
};

/* `order: sliced`, as its executor runs it. The slices meet the noise of `turns`, and make the second variant look
 * slower by bias. */
static struct sliced_outcome run_sliced(struct machine alone, struct machine turns, double effect, double bias,
                                        unsigned workloads, struct arena *arena)
{
    struct outline outline = outline_for(true, ORDER_SLICED);
    struct method method = method_for(&outline, workloads);
    struct track tracks[2] = {0}, checks[2] = {0};
    struct ab_test test = {&outline, arena, &tracks[1], &tracks[0]}, check = {&outline, arena, &checks[1], &checks[0]};
    enum trust trust = TRUST_KEPT;
    arena_reset(arena);
    for (unsigned round = 1; round <= MOST_SIMULATED_ROUNDS && !(round > 1 && ab_test_is_settled(&test, true));
         round++) {
        bool gave_up = trust == TRUST_LOST;
        if (!gave_up && (slices_check_is_due(round) || trust == TRUST_IN_DOUBT))
            play_round(&alone, arena, checks, (struct change){effect});
        play_round(gave_up ? &alone : &turns, arena, tracks, (struct change){gave_up ? effect : effect + bias});
        ab_test_follow(&check, method);
        ab_test_follow(&test, method);
        if (gave_up || (count_milestone(round) != round && trust == TRUST_KEPT) ||
            (trust = slices_weigh(&check.gaps, &test.gaps, outline.compare.margin, 1)) != TRUST_LOST)
            continue;
        round = 0;
        tracks[0] = tracks[1] = (struct track){0};
        test = (struct ab_test){&outline, arena, &tracks[1], &tracks[0]};
    }
    return (struct sliced_outcome){ab_test_verdict(&test), trust == TRUST_LOST, ab_test_rounds(&test)};
}

/* Of a trial in slices: a ratio scatters by 2% between two builds of a script, and by 12% where caches bias it. */
static const struct model alike = {.sigma = 0.02 / M_SQRT2}, unlike = {.sigma = 0.12 / M_SQRT2};

static bool check_many_in_slices(unsigned runs)
{
    AUTO_ARENA arena = {0};
    unsigned wrong = 0;
    for (uint64_t run = 0; run < runs; run++) {
        bool any = false;
        for (uint64_t i = run * WORKLOADS; i < (run + 1) * WORKLOADS && !any; i++)
            any = verdict_is_difference(
                run_sliced(machine_for(&unlike, 24, i), machine_for(&alike, 25, i), 0, 0, WORKLOADS, &arena).verdict);
        wrong += any;
    }
    printf("\n| any false of %d in slices |", WORKLOADS);
    bool holds = check_rate(wrong, runs, most_false_at_one_look);
    printf("\n|---|---|\n");
    return holds;
}

static bool check_slices(const struct model *model, unsigned runs)
{
    AUTO_ARENA arena = {0};
    unsigned wrong = 0, wrong_without_gain = 0, given_up = 0, late = 0;
    unsigned wrong_sign = 0, wrong_sign_when_rough = 0;
    for (unsigned run = 0; run < runs; run++) {
        struct machine alone = machine_for(model, 20, run), quiet = machine_for(models, 21, run);
        wrong += verdict_is_difference(run_sliced(alone, quiet, 0, 0, 1, &arena).verdict);
        wrong_without_gain +=
            verdict_is_difference(run_sliced(alone, machine_for(model, 22, run), 0, 0, 1, &arena).verdict);
        given_up += run_sliced(alone, quiet, 0.03, 0, 1, &arena).gave_up;
        late += run_sliced(alone, machine_for(&alike, 23, run), 0.03, 0, 1, &arena).rounds > DOZEN;
        wrong_sign += run_sliced(alone, quiet, 0.1, -0.2, 1, &arena).verdict == VERDICT_BETTER;
        wrong_sign_when_rough +=
            run_sliced(alone, machine_for(&unlike, 26, run), 0.1, -0.3, 1, &arena).verdict == VERDICT_BETTER;
    }
    printf("| %s |", model->name);
    bool holds = check_rate(wrong, runs, most_false_at_one_look);
    holds &= check_rate(wrong_without_gain, runs, most_false_at_one_look);
    holds &= check_rate(given_up, runs, most_given_up);
    holds &= check_rate(late, runs, most_late);
    double most_wrong_signs = model->trace.count ? 1 : most_false_at_one_look; /* a trace's noise may exceed the bias */
    holds &= check_rate(wrong_sign, runs, most_wrong_signs);
    holds &= check_rate(wrong_sign_when_rough, runs, most_wrong_signs);
    printf("\n");
    return holds;
}

/* A whole run of many cases, as a record for analyse(). */
struct suite_run {
    size_t cases;
    unsigned rounds; /* of each; 0 for a budget, which here feeds the nearest answer until each case has had 12 */
    double effect;
    bool has_gate; /* of 5%, and so a balanced order */
};

enum { BUDGET_ROUNDS = 12 };

static void record_round(struct record *record, struct machine *machine, struct trial trial, size_t first,
                         double effect)
{
    for (size_t turn = 0; turn < 2; turn++) {
        struct member wall = {"wall", value_number(next_time(machine) * (first ^ turn ? 1 + effect : 1))};
        struct judgement passed = {0};
        trial.variant_index = first ^ turn;
        trial.ended_ns = (int64_t)machine->slot;
        trial.observed = &(struct observation){.measured = {&wall, 1}};
        trial.judged = &passed;
        record_apply(record, &(struct event){EVENT_TRIAL, .trial = &trial});
    }
}

/* Each turn goes to the open case that the stopper expects to end soonest. */
static void spend_budget(struct record *record, struct machine *machine, struct suite_run run)
{
    struct waiting {
        struct stopper *stopper;
        unsigned rounds;
        size_t first;
        double to_go;
    } *cases = ARENA_ARRAY(&record->arena, struct waiting, run.cases);
    for (size_t left = run.cases * BUDGET_ROUNDS; left;) {
        size_t index = 0;
        for (size_t i = 1; i < run.cases; i++)
            index = cases[i].to_go < cases[index].to_go ? i : index;
        struct waiting *one = &cases[index];
        if (isinf(one->to_go))
            return;
        one->stopper = one->stopper ?: stopper_new(record, index, &record->arena);
        bool is_open = true;
        for (unsigned more = one->rounds ? 3 : 4; more && left && is_open; more--, left--) {
            one->first = run.has_gate && one->rounds == 1 ? !one->first : random_below(&machine->random, 2);
            record_round(record, machine, (struct trial){index, .round = ++one->rounds}, one->first, run.effect);
            is_open = stopper_after_round(one->stopper, one->rounds, 0) == STOP_NOT_YET;
        }
        one->to_go = is_open ? stopper_outlook(one->stopper, one->rounds).rounds : INFINITY;
    }
}

static const struct analysis *play_suite(struct record *record, struct machine machine, struct suite_run run)
{
    struct outline *outline = &record->outline;
    record_release(record);
    *record = (struct record){0};
    *outline = outline_for(!run.rounds, ORDER_SHUFFLE);
    outline->rounds.max = run.rounds;
    outline->compare.has_gate = run.has_gate;
    outline->compare.gate = 0.05;
    ARRAY_ADD(&record->arena, &ARRAY_ADD(&record->arena, &outline->variants, {"new"})->references, 0);
    for (size_t i = 0; i < run.cases; i++)
        ARRAY_ADD(&record->arena, &outline->cases, {"case"});
    record_begin(record);
    for (size_t i = 0; i < run.cases; i++)
        for (size_t round = 1, first = 0; round <= run.rounds; round++) {
            first = run.has_gate && round % 2 == 0 ? !first : random_below(&machine.random, 2);
            record_round(record, &machine, (struct trial){i, .round = (unsigned)round}, first, run.effect);
        }
    if (!run.rounds)
        spend_budget(record, &machine, run);
    return analyse(record, &record->arena);
}

static bool fails_gate(const struct analysis *analysis, double effect)
{
    (void)effect;
    return analysis->gate_failed;
}

static bool geomean_differs(const struct analysis *analysis, double effect)
{
    enum verdict verdict = analysis->geomeans.items->verdict;
    return effect > 0 ? verdict == VERDICT_WORSE : verdict_is_difference(verdict);
}

static bool geomean_misses(const struct analysis *analysis, double effect)
{
    return analysis->geomeans.items->low > 1 + effect || analysis->geomeans.items->high < 1 + effect;
}

static bool any_differs(const struct analysis *analysis, double effect)
{
    (void)effect;
    return ARRAY_FIND(comparison, &analysis->comparisons, verdict_is_difference(comparison->verdict));
}

/* A bound of 1 is no promise: the rate is only shown. */
static const struct few_rounds_column {
    const char *title;
    struct suite_run run;
    bool (*counts)(const struct analysis *analysis, double effect);
    double bound;
} few_rounds_columns[] = {
    {"gate fails twins in 2 rounds", {1, 2, 0, true}, fails_gate, 0.05},
    {"in 3", {1, 3, 0, true}, fails_gate, 0.05},
    {"in 20 cases × 2", {20, 2, 0, true}, fails_gate, 0.05},
    {"in 20 × 3", {20, 3, 0, true}, fails_gate, 0.05},
    {"fails +5% in 3", {1, 3, 0.05, true}, fails_gate, 0.05},
    {"fails +30% in 3", {1, 3, 0.3, true}, fails_gate, 1},
    {"false geomean in 40 × 2", {40, 2}, geomean_differs, 0.05},
    {"+6% found in 40 × 2", {40, 2, 0.06}, geomean_differs, 1},
    {"+3% outside its interval, with a budget", {8, 0, 0.03}, geomean_misses, 0.05},
    {"any false of 8, with a budget", {8, 0}, any_differs, 0.05},
    {"and a gate", {8, 0, 0, true}, any_differs, 0.05},
    {"false of 1, with both", {1, 0, 0, true}, any_differs, 0.05},
};

static bool check_few_rounds(const struct model *model, unsigned runs)
{
    AUTO_RECORD record = {0};
    bool holds = true;
    printf("| %s |", model->name);
    FOR_EACH_ROW (column, few_rounds_columns) {
        unsigned count = 0, own_runs = column->run.cases > 1 ? runs / 5 + 1 : runs;
        for (unsigned run = 0; run < own_runs; run++)
            count += column->counts(play_suite(&record, machine_for(model, 100, run), column->run), column->run.effect);
        holds &= check_rate(count, own_runs, column->bound);
    }
    printf("\n");
    return holds;
}

static bool read_trace(const char *path, struct arena *arena, struct model *model, struct error *err)
{
    AUTO_BUFFER text = {0};
    if (!file_read(path, 1 << 30, &text, err))
        return false;
    *model = (struct model){path_name(path), 0, replay};
    struct str rest = buffer_str(&text), word;
    while (str_next_word(&rest, &word)) {
        double time;
        if (!number_parse(word, &time) || time <= 0)
            return FAIL(err, "%s: '%.*s' is not a time", path, STR_ARG(word));
        ARRAY_ADD(arena, &model->trace, time);
    }
    size_t count = model->trace.count, slow = 0;
    double median = median_of(model->trace.items, count);
    FOR_EACH (time, &model->trace)
        slow += *time > 1.5 * median;
    model->has_slow_spells = slow > count / 10;
    return count >= (size_t)2 * MOST_SIMULATED_ROUNDS ||
           FAIL(err, "%s: a trace needs %d times", path, 2 * MOST_SIMULATED_ROUNDS);
}

int main(int argc, char **argv)
{
    AUTO_ARENA arena = {0};
    AUTO_ERROR err = {0};
    uint64_t runs = 10000;
    if (argc > 1 && (!number_parse_count(str_of(argv[1]), &runs) || !runs || runs > UINT32_MAX)) {
        fprintf(stderr, "usage: simulate [RUNS [TRACE...]]\n");
        return 2;
    }
    ARRAY_OF(struct model) all = {0};
    for (size_t i = 0; i < COUNT_OF(models); i++)
        ARRAY_ADD(&arena, &all, models[i]);
    for (int i = 2; i < argc; i++)
        if (!read_trace(argv[i], &arena, ARRAY_ADD(&arena, &all, (struct model){0}), &err)) {
            fprintf(stderr, "%s\n", err.message);
            return 2;
        }
    printf(
        "| noise in a trial | false verdicts | truth ever outside | any false of %d | rounds at 0 | 1%% | 3%% | 10%% "
        "| 50%% |\n|---|---|---|---|---|---|---|---|---|\n",
        WORKLOADS);
    bool holds = true;
    FOR_EACH (model, &all)
        holds &= check_model(model, (unsigned)runs);
    printf(
        "\n| noise in a trial | stalls of 10× in a tenth missed | false verdicts in %d rounds | false in blocks of %d "
        "| twice the time missed in blocks |\n|---|---|---|---|---|\n",
        FIXED_ROUNDS, BLOCK_TRIALS);
    FOR_EACH (model, &all)
        holds &= check_other_promises(model, (unsigned)runs);
    printf("\n| noise in a trial alone | false verdicts in slices of 1%% | in slices as noisy "
           "| slices given up at 3%% | 3%% takes over a dozen rounds that scatter by 2%% "
           "| wrong sign, where steady slices turn +10%% into -10%% | where rough ones turn it into -20%% |\n"
           "|---|---|---|---|---|---|---|\n");
    FOR_EACH (model, &all)
        holds &= check_slices(model, (unsigned)runs);
    holds &= check_many_in_slices((unsigned)runs);
    holds &= check_kinds_of_metric(all.items, all.count, (unsigned)runs);
    printf("\n| noise in a trial |");
    FOR_EACH_ROW (column, few_rounds_columns)
        printf(" %s |", column->title);
    printf("\n|---|%.*s\n", (int)(4 * COUNT_OF(few_rounds_columns)),
           "---|---|---|---|---|---|---|---|---|---|---|---|");
    FOR_EACH (model, &all)
        holds &= check_few_rounds(model, (unsigned)runs);
    return holds ? 0 : 1;
}
