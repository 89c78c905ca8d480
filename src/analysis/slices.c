/* Checks run before rounds 1, 2 and 3, and before every eighth from 16. They contradict the slices by a t test, beyond
 * half the margin, or if five and more have the other sign, six for each that has not. While they come near to either,
 * or the slices are rough, each round gets one, up to the eighth: the first that can bring a verdict. */
#include "analysis/slices.h"

#include "analysis/analyser.h"
#include "base/loops.h"
#include "base/units.h"
#include "model/command_line.h"
#include "model/packed_rows.h"
#include "stats/distribution.h"

#include <math.h>

enum {
    FIRST_CHECKS = 3,
    ROUNDS_PER_CHECK = 8,
    MOST_FREEDOM = 60,
    CHECKS_IN_DOUBT = 8,
    FEWEST_AGAINST = 5,
    AGAINST_FOR_EACH = 6
};

/* In seconds. Sleep is sampled, so a little of it may be chance. */
static const double shortest_sliced = 0.01, shortest_advised = 0.05, least_sleep = 0.025;
static const double unlike_memory = 1.5, least_unlike_bytes = 512 << 10, unlike_parallel = 0.5, busy_share = 0.9;
/* How often a look may object by chance. Doubt is cheap, so only the look that ends it asks for little. */
static const double chance_of_look = 0.005, chance_of_last_look = 0.04, doubtful_errors = 1;
/* Programs that use the caches unlike also feel the machine's noise unlike, so slices with a large bias scatter: by 10%
 * and more, where two builds of one program give 2%. Such slices gain little, and get less benefit of the doubt. */
static const double rough_scatter = 0.05, chances_when_rough = 6;

/* The trials of one variant that passed, in the order they ended. */
struct sides {
    const char *name;
    struct trial_list alone, sliced;
};

bool slices_check_is_due(unsigned round)
{
    return round <= FIRST_CHECKS || (round > ROUNDS_PER_CHECK && round % ROUNDS_PER_CHECK == 0);
}

static struct sides *read_sides(const struct record *record, size_t case_index, struct arena *arena)
{
    struct sides *sides = ARRAY_MAP(arena, variant, &record->outline.variants, (struct sides){variant->name});
    FOR_EACH (index, &record->cases[case_index].trials) {
        const struct trial *trial = record->trials.items[*index];
        struct sides *own = &sides[trial->variant_index];
        if (trial->judged->status == STATUS_PASS && (trial->kind == TRIAL_TIMED || trial->kind == TRIAL_CHECK))
            ARRAY_ADD(arena, trial_is_sliced(trial) ? &own->sliced : &own->alone, trial);
    }
    return sides;
}

static double total(const struct trial_list *trials, const char *field)
{
    return ARRAY_SUM(trial, trials, fmax(trial_measured(*trial, field), 0));
}

static double usual(const struct trial_list *trials, const char *field)
{
    AUTO_ARENA arena = {0};
    return median_of(ARRAY_MAP(&arena, trial, trials, fmax(trial_measured(*trial, field), 0)), trials->count);
}

static double share(const struct trial_list *trials, const char *field)
{
    return total(trials, field) / total(trials, "wall");
}

static bool is_busy(const struct trial_list *trials)
{
    return share(trials, "cpu") + share(trials, "queue_wait") >= busy_share;
}

/* The first check is left out, as it may have waited for cold files. */
static const char *sleep_objection(const struct sides *own, double margin, struct arena *arena)
{
    struct trial_list later = {own->alone.items + 1, own->alone.count - 1};
    double asleep = total(&later, FIELD_ASLEEP) + total(&own->sliced, FIELD_ASLEEP);
    double wall = total(&later, "wall") + total(&own->sliced, "wall");
    if (asleep < least_sleep || asleep <= wall * margin / 2)
        return NULL;
    return arena_printf(arena, "%s sleeps or waits for %s of its time, which it would get free while it is stopped",
                        own->name, percent_text(arena, fmax(asleep / wall, share(&own->alone, FIELD_ASLEEP))));
}

static double printed_total(const struct trial *trial, const char *name)
{
    return value_get_number(value_map(trial->judged->values), name, 0) + trial_sum_of_rows(trial, name);
}

static const char *own_objection(const struct sides *own, double margin, const struct texts *printed,
                                 struct arena *arena)
{
    if (usual(&own->alone, "wall") < shortest_sliced)
        return arena_printf(arena, "%s takes under %s, which is too short to cut", own->name,
                            duration_text(arena, shortest_sliced));
    const char *asleep = sleep_objection(own, margin, arena);
    if (asleep || !own->sliced.count)
        return asleep;
    const char **clock = ARRAY_FIND(
        name, printed,
        fabs(printed_total(*ARRAY_LAST(&own->alone), *name) - printed_total(*ARRAY_LAST(&own->sliced), *name)) > 0);
    if (clock)
        return arena_printf(arena,
                            "%s is printed and varies, so it may come from a clock that counts the other's "
                            "slices",
                            *clock);
    /* Beside one other, a program that spins until something happens seems to take half the time. */
    double least = 1 / ARRAY_MAX(trial, &own->alone, 1 / trial_measured(*trial, "cpu"));
    if (own->alone.count > 1 && usual(&own->sliced, "cpu") < 0.6 * least)
        return arena_printf(arena,
                            "%s does far less work in slices than alone, as if it waited in a loop or shared "
                            "its work",
                            own->name);
    return NULL;
}

static bool differ_in_memory(const struct trial_list *a, const struct trial_list *b)
{
    double one = usual(a, "tree_memory"), other = usual(b, "tree_memory");
    return fmax(one, other) > fmin(one, other) * unlike_memory && fabs(one - other) > least_unlike_bytes;
}

static unsigned number_of(const struct trial *trial)
{
    return trial->round ?: trial->warmup_index;
}

static struct numbers gaps_of(const struct trial_list *variant, const struct trial_list *reference, const char *field,
                              double (*read)(const struct trial *, const char *), struct arena *arena)
{
    struct numbers gaps = {0};
    for (size_t i = 0, j = 0; i < variant->count && j < reference->count;) {
        const struct trial *own = variant->items[i], *other = reference->items[j];
        double gap = log(read(own, field) / read(other, field));
        if (number_of(own) == number_of(other) && isfinite(gap))
            ARRAY_ADD(arena, &gaps, gap);
        i += number_of(own) <= number_of(other);
        j += number_of(own) >= number_of(other);
    }
    return gaps;
}

/* As a standard deviation, but deaf to outliers. */
static double scatter_of(const struct numbers *gaps)
{
    return 1.48 * median_deviation_of(gaps->items, gaps->count);
}

/* One stall would blunt the t test for good. A check near the slices stays, as the others may be the stalls. */
static struct numbers without_stalls(const struct numbers *gaps, double of_slices, struct arena *arena)
{
    const double least_stall = 1.4, scatters = 5;
    double centre = median_of(gaps->items, gaps->count), reach = fmax(log(least_stall), scatters * scatter_of(gaps));
    struct numbers kept = {0};
    FOR_EACH (gap, gaps)
        if (fabs(*gap - centre) <= reach || fabs(*gap - of_slices) <= log(least_stall))
            ARRAY_ADD(arena, &kept, *gap);
    return kept;
}

/* By how many standard errors the checks lie from the slices' centre, beyond half the margin. */
static double errors_apart(struct moments checks, size_t count, const struct numbers *sliced, double centre,
                           double margin)
{
    return (fabs(checks.mean - centre) - margin / 2) /
           hypot(checks.stddev / sqrt((double)count), scatter_of(sliced) * sqrt(M_PI_2 / (double)sliced->count));
}

/* To object wrongly costs only time, so this asks for less than a verdict does. One slow check blunts the t test,
 * so the signs count too. */
enum trust slices_weigh(const struct numbers *alone, const struct numbers *sliced, double margin, size_t pairs)
{
    if (alone->count < FIRST_CHECKS || !sliced->count)
        return TRUST_KEPT;
    double centre = median_of(sliced->items, sliced->count);
    size_t against = ARRAY_SUM(gap, alone, fabs(centre) > margin / 2 && *gap * centre < 0),
           others = alone->count - against;
    AUTO_ARENA arena = {0};
    struct numbers usual_checks = without_stalls(alone, centre, &arena);
    struct moments checks = moments_of(usual_checks.items, usual_checks.count);
    double apart = errors_apart(checks, usual_checks.count, sliced, centre, margin);
    bool is_smaller = (checks.mean - centre) * centre < 0;
    bool is_rough = scatter_of(sliced) > rough_scatter;
    double later_looks = pow(fmax((double)alone->count - CHECKS_IN_DOUBT, 1), 1.5);
    double chance = is_smaller && alone->count == CHECKS_IN_DOUBT ? chance_of_last_look : chance_of_look / later_looks;
    chance *= (is_smaller && is_rough ? chances_when_rough : 1) / (double)pairs;
    if (apart > student_critical(chance, (unsigned)MIN(usual_checks.count - 1, MOST_FREEDOM)) ||
        against >= MAX(FEWEST_AGAINST, AGAINST_FOR_EACH * others))
        return TRUST_LOST;
    bool is_doubtful = is_rough || others <= 1 || (is_smaller && apart > doubtful_errors);
    return is_doubtful && alone->count < CHECKS_IN_DOUBT ? TRUST_IN_DOUBT : TRUST_KEPT;
}

static const char *contradiction(const struct outline *outline, const struct sides *own, const struct sides *other,
                                 const char *field, bool *is_in_doubt, struct arena *arena)
{
    struct numbers alone = gaps_of(&own->alone, &other->alone, field, trial_measured, arena);
    struct numbers sliced = gaps_of(&own->sliced, &other->sliced, field, trial_measured, arena);
    enum trust trust = slices_weigh(&alone, &sliced, outline->compare.margin, outline_pair_count(outline));
    *is_in_doubt |= trust == TRUST_IN_DOUBT;
    if (trust != TRUST_LOST)
        return NULL;
    double centre = median_of(sliced.items, sliced.count);
    struct numbers usual_checks = without_stalls(&alone, centre, arena);
    return arena_printf(
        arena, "the rounds run alone contradict the slices: %s against %s was %+.1f%% alone, and %+.1f%% in slices",
        own->name, other->name, 100 * expm1(moments_of(usual_checks.items, usual_checks.count).mean),
        100 * expm1(centre));
}

static const char *pair_objection(const struct outline *outline, const struct sides *own, const struct sides *other,
                                  bool is_serial, bool *is_in_doubt, struct arena *arena)
{
    if (differ_in_memory(&own->alone, &other->alone))
        return arena_printf(arena,
                            "%s takes %s of memory and %s %s, so taking turns at the caches costs them unequally",
                            own->name, amount_text(arena, usual(&own->alone, "tree_memory"), "B"), other->name,
                            amount_text(arena, usual(&other->alone, "tree_memory"), "B"));
    double parallel = share(&own->alone, FIELD_PARALLEL), others = share(&other->alone, FIELD_PARALLEL);
    if (fmax(parallel, others) > unlike_parallel && fmin(parallel, others) < 1 - busy_share)
        return arena_printf(arena, "only one of %s and %s works on several CPUs, so being stopped costs them unequally",
                            own->name, other->name);
    /* Beside busy neighbours only the CPU time of a check is steady, but work can be missing from it. */
    const char *by_cpu = contradiction(outline, own, other, "cpu", is_in_doubt, arena);
    if (by_cpu || (is_serial && is_busy(&own->alone) && is_busy(&other->alone)))
        return by_cpu;
    return contradiction(outline, own, other, "wall", is_in_doubt, arena);
}

struct slices_review slices_review(const struct record *record, size_t case_index, const struct texts *printed,
                                   struct arena *arena)
{
    const struct outline *outline = &record->outline;
    double margin = fmax(outline->compare.margin, 0.005);
    struct sides *sides = read_sides(record, case_index, arena);
    struct slices_review review = {.is_serial = true, .seconds = ARENA_ARRAY(arena, double, outline->variants.count)};
    for (size_t i = 0; i < outline->variants.count; i++) {
        const struct sides *own = &sides[i];
        review.seconds[i] = usual(own->sliced.count ? &own->sliced : &own->alone, "wall");
        if (!own->alone.count)
            continue;
        review.is_serial &= share(&own->alone, FIELD_PARALLEL) <= margin;
        review.memory += usual(&own->alone, "tree_memory");
        review.objection = review.objection ?: own_objection(own, margin, printed, arena);
    }
    for (size_t i = 0; i < outline->variants.count; i++)
        FOR_EACH (reference, &outline->variants.items[i].references)
            if (!review.objection && sides[i].alone.count && sides[*reference].alone.count)
                review.objection = pair_objection(outline, &sides[i], &sides[*reference], review.is_serial,
                                                  &review.is_in_doubt, arena);
    return review;
}

double slices_ratio_alone(const struct record *record, size_t case_index, size_t variant_index, size_t reference_index,
                          const char *field)
{
    AUTO_ARENA arena = {0};
    const struct sides *sides = read_sides(record, case_index, &arena), *own = &sides[variant_index];
    struct numbers gaps = gaps_of(&own->alone, &sides[reference_index].alone, field, trial_number, &arena);
    return own->sliced.count && gaps.count ? exp(median_of(gaps.items, gaps.count)) : NAN;
}

bool slices_would_suit(const struct trial_list *own, const struct trial_list *other)
{
    if (ARRAY_FIND(trial, own, trial_is_resident(*trial)))
        return false;
    return fmin(usual(own, "wall"), usual(other, "wall")) >= shortest_advised && is_busy(own) && is_busy(other) &&
           !differ_in_memory(own, other) && fabs(log(share(own, "cpu") / share(other, "cpu"))) < log1p(unlike_parallel);
}

const char *slices_advice(const struct record *record, const char *sides, struct arena *arena)
{
    enum { LONGEST_COMMAND = 1000 };
    const char *command = record_command_line(record, WORDS("--order", order_names[ORDER_SLICED]), arena);
    return arena_printf(arena, "let the %s take turns, which cancels most noise: `%s`", sides,
                        strlen(command) > LONGEST_COMMAND || strpbrk(command, "`\n") ? "--order sliced" : command);
}
