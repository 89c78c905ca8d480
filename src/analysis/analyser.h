/* What the parts of analyse() share. It goes through the cases one by one. */
#pragma once

#include "analysis/ab_test.h"

/* What many cases may suffer from. Each gives one warning, which tells of the first place and names the others. */
enum warning_kind {
    WARN_BAD_VALUE,
    WARN_NO_VALUE,
    WARN_LOST_ROUNDS,
    WARN_CONTROL,
    WARN_COARSE,
    WARN_SLOW_START,
    WARN_WARM_UP,
    WARN_NOT_EXACT,
    WARN_DISSENT,
    WARN_DRIFT,
    WARN_TWO_MODES,
    WARN_STALLS,
    WARN_COUNT
};

/* One variant and one of its references. */
struct pair {
    size_t variant_index, reference_index;
    struct geomean_sum **geomeans; /* for each metric; NULL until it has something */

    /* In the case at hand. */
    const char *invalid;  /* why it can have no verdict, or NULL */
    struct texts changed; /* the facts of the evidence that differ */
    bool has_causes;      /* they are sought when first needed */
    bool is_of_cpu_time;  /* that accounts for most of the difference in wall time */
    ARRAY_OF(struct cause) causes;
};

DEFINE_ARRAY(pair_list, struct pair *);

static inline bool checks_have_other_sign(const struct comparison *comparison)
{
    return (comparison->checked - 1) * (comparison->ratio - 1) < 0;
}

struct analyser {
    const struct outline *outline;
    struct analysis *analysis;
    struct arena *arena;  /* the result's */
    struct arena working; /* until analyse() returns */
    struct arena scratch; /* for one comparison */
    struct rank_tables tables;
    struct lookup advice; /* many comparisons get the same */
    struct lookup key_names;
    ARRAY_OF(struct pair) pairs; /* by variant, then reference */
    struct pair_list *pairs_of;  /* for each variant: with its references, then with those whose reference it is */
    struct {
        const char *sentence; /* about the first place */
        struct texts places;
    } warnings[WARN_COUNT];
    struct gate_count {
        size_t by_result[GATE_FAILED + 1];
        size_t could_fire, by_plain_ratio, by_t_interval, in_one_order, unconfirmed;
        size_t skipped; /* judged series that only a reference has, since its variant was skipped */
        unsigned rounds_needed;
        size_t lost; /* of the failed: series that the variant lacks, and cases that it fails in */
        const char *first_failed, *first_lost, *first_open;
    } gate;

    /* The case at hand. */
    struct collection collection;
    struct case_analysis *result;
    struct method method;
};

static inline const struct metric *metric_of(const struct analyser *analyser, const struct summary *summary)
{
    return &analyser->outline->metrics.items[summary->metric_index];
}

static inline const char *variant_name(const struct analyser *analyser, size_t variant_index)
{
    return analyser->outline->variants.items[variant_index].name;
}

/* Whether a timed trial of the variant passed, in the case at hand. */
static inline bool has_passed(const struct analyser *analyser, size_t variant_index)
{
    return analyser->result->variants[variant_index].timed[STATUS_PASS];
}

/* results.c: how each variant of the case fared, and which pairs are invalid. */
void results_find(struct analyser *analyser);
void facts_warn_of_unmatched(struct analyser *analyser);

/* comparison.c. The test is left in the scratch arena, for those who want its rounds. */
struct comparison comparison_make(struct analyser *analyser, struct pair *pair, struct ab_test *test,
                                  const struct summary *variant, const struct summary *reference);

/* advice.c */
bool advice_finds_slices_suit(const struct analyser *analyser, const struct comparison *comparison);
const char *advice_for(struct analyser *analyser, const struct comparison *comparison, struct ab_test *test);

/* causes.c */
/* By what factor waiting for a CPU slowed the variant more than its reference; 1 if that is not known. */
double causes_slowdown_by_waiting(struct analyser *analyser, const struct pair *pair);
/* For a count of instructions: what the same trials' wall time says against it, or NULL. */
const char *causes_dissent_of_time(struct analyser *analyser, const struct pair *pair,
                                   const struct comparison *comparison, struct ab_test *count);
void causes_add(struct analyser *analyser, struct pair *pair, struct comparison *comparison);

/* profiles/profiles.c, once the case has its comparisons. */
void profiles_add(struct analyser *analyser);

/* aggregates.c: over all cases. */
void geomean_add(struct analyser *analyser, struct pair *pair, const struct comparison *comparison,
                 struct ab_test *test);
void geomean_leave_out(struct analyser *analyser, struct pair *pair, const struct summary *summary);
void geomeans_finish(struct analyser *analyser);
void totals_start(struct analyser *analyser);
/* The summaries are those of one case, series and metric. */
void totals_add(struct analyser *analyser, const struct summary *summaries, size_t count);
void totals_finish(struct analyser *analyser);

/* capacity.c. It stands in for gate_finish. */
void capacities_finish(struct analyser *analyser);

/* searches.c, once there are geomeans. */
void searches_finish(struct analyser *analyser);

/* gate.c */
void gate_count(struct analyser *analyser, const struct pair *pair, struct comparison *comparison,
                struct ab_test *test);
/* A pair has no comparison, because only one side has this summary. */
void gate_count_one_sided(struct analyser *analyser, const struct pair *pair, const struct summary *summary);
/* A comparison says nothing, since it rests on penalties. */
void gate_count_void(struct analyser *analyser, const struct pair *pair, struct comparison *comparison);
/* A case that the budget never reached. */
void gate_count_unrun(struct analyser *analyser);
void gate_finish(struct analyser *analyser);

/* warnings.c */
void warnings_check_bad_values(struct analyser *analyser);
void warnings_check_missing_values(struct analyser *analyser);
void warnings_check_track(struct analyser *analyser, const struct track *track, const struct summary *summary);
void warnings_check_comparison(struct analyser *analyser, const struct comparison *comparison);
void warnings_finish(struct analyser *analyser);

/* wording.c. The texts live in the working arena. */
/* "pigz in case 6 (size=1K)", without what the run has only one of. */
const char *place_text(struct analyser *analyser, size_t variant_index, const struct members *keys);
/* "it stalled in 9 of 90 rounds" */
const char *stalls_text(struct analyser *analyser, const struct ab_test *test, const struct stall_finding *stalls);
/* "1.25 ms" */
const char *amount_text(struct arena *arena, double amount, const char *unit);
/* "9.8%" for 0.098. */
const char *percent_text(struct arena *arena, double fraction);
