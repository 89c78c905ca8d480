/* Trials -> summaries, comparisons and verdicts. Every report reads one analysis, so no two can disagree.
 * A figure that does not exist is NAN. Cases, variants and metrics are positions in the record's outline. */
#pragma once

#include "analysis/samples.h"
#include "model/record.h"

enum verdict {
    VERDICT_NONE, /* the metric is not judged */
    VERDICT_BETTER,
    VERDICT_WORSE,
    VERDICT_SAME,
    VERDICT_INCONCLUSIVE,
    VERDICT_INVALID,
    VERDICT_COUNT
};

/* NULL for VERDICT_NONE. */
extern const char *const verdict_names[VERDICT_COUNT];

static inline bool verdict_is_difference(enum verdict verdict)
{
    return verdict == VERDICT_BETTER || verdict == VERDICT_WORSE;
}

/* What a trial's value is multiplied by to be in the metric's unit. */
static inline double metric_scale(const struct metric *metric)
{
    return metric->scale != 0 ? metric->scale : 1;
}

/* Of every sample of one case, series, metric and variant. Only those with samples exist. */
struct summary {
    size_t case_index, variant_index, metric_index;
    const struct members *keys; /* the series: one pointer for all its summaries in a case; empty for fields */
    struct samples samples;     /* in the order they came */
    unsigned rank;              /* among the variants, by value, from 1 for the best */
    double median, mean, min, max, p25, p75, p95, stddev, cv_percent;
    double value; /* what tables show: the median, or else the metric's statistic */
    double tick;  /* what the last printed digit is worth; 0 if the values are exact */
};

/* A system counter that differs along with a comparison. */
struct cause {
    const char *field;
    double variant_median, reference_median;
    const char *phrase; /* "it waited 48% of its time for a CPU"; NULL if it is not worth a sentence */
    double weight;      /* how much it tells */
};

enum gate { GATE_NONE, GATE_PASSED, GATE_OPEN, GATE_FAILED };

/* What an interval rests on. */
enum basis {
    BASIS_ROUNDS,    /* the typical round */
    BASIS_EXACT,     /* the metric is exact, and the trials of each side agree */
    BASIS_STATISTIC, /* trials have one sample each, and the metric's statistic is taken over them */
};

struct comparison {
    const struct summary *variant, *reference;
    unsigned rounds;      /* pairs; when unpaired, the trials of the smaller side */
    unsigned lost_rounds; /* to a failure on either side */
    bool paired;
    enum basis basis;
    double ratio, low, high, min_ratio, max_ratio, ratio_of_medians, ratio_of_means; /* variant / reference */
    double difference, difference_low, difference_high; /* variant - reference, when values are zero or negative */
    double fitted;                /* the ratio for a history to weigh, by stats/fit.h; NAN if that is ratio itself */
    double low_alone, high_alone; /* its interval at 99%, not corrected for the others or for stopping */
    double checked;               /* slices too few for a verdict: the ratio of their rounds run alone. Or NAN */
    enum verdict verdict;
    enum verdict hint;      /* VERDICT_BETTER or VERDICT_WORSE for "likely better" or "likely worse" */
    unsigned rounds_needed; /* the fewest that could give a verdict, when there were fewer; otherwise 0 */
    const char *advice;     /* why it is inconclusive or invalid, and what to do next */
    const char *stalls;  /* "it stalled in 9 of 90 rounds…", if the ratio is therefore that of the means; or NULL */
    const char *dissent; /* "runs 9% fewer instructions than old, but takes…", if count and time disagree; or NULL */
    bool noisy;
    bool suits_slices;   /* which would compare these programs better than shuffled rounds did */
    bool is_of_cpu_time; /* that accounts for its verdict, so a profile could say more */
    enum gate gate;
    struct texts changed; /* the facts of the evidence that differ */
    ARRAY_OF(struct cause) causes;
};

/* Cases, or series of them, that a figure does not cover. */
struct omissions {
    struct texts names, phrases; /* for scripts; for sentences */
    size_t next_case;            /* the first that has been neither counted nor left out */
};

struct geomean {
    size_t variant_index, reference_index, metric_index, count;
    double ratio, low, high;
    double checked; /* the ratio again, with each comparison's `checked` where it has one; NAN if none has */
    enum verdict verdict;
    bool fails_gate;
    struct omissions left_out; /* what gave no ratio */
};

struct metric_total {
    size_t variant_index, metric_index, count;
    double value;
    struct omissions left_out; /* what gave no value, without which totals cannot be compared */
};

/* How one case and variant fared. */
struct variant_result {
    unsigned timed[STATUS_COUNT];
    unsigned failures;                 /* of any kind but superseded */
    const struct trial *first_failure; /* the first that fails the run, else the first tolerated one, else NULL */
    const struct trial *evidence;
    enum gate gate;        /* for what it lacks or fails to do, apart from its comparisons */
    const char *gate_text; /* and why */
    struct members shown;  /* each name of `show` -> its distinct values, as one text */
};

struct case_analysis {
    struct variant_result *variants; /* one for each variant */
    const char *invalid;             /* why a `same` check failed, or NULL */
    /* Slices of the whole arrays below. */
    ARRAY_OF(struct summary) summaries;
    ARRAY_OF(struct comparison) comparisons;
};

struct analysis {
    const struct record *record;
    struct case_analysis *cases;
    ARRAY_OF(struct summary) summaries;      /* by case, series (as first seen), metric, variant */
    ARRAY_OF(struct comparison) comparisons; /* in the same order, then by reference */
    ARRAY_OF(struct geomean) geomeans;
    ARRAY_OF(struct metric_total) totals;
    ARRAY_OF(struct own_table) tables;            /* see tables/tables.h */
    ARRAY_OF(struct baseline_change) baseline;    /* see tables/baseline.h */
    ARRAY_OF(struct profile_comparison) profiles; /* by case, variant and reference: see profiles/profiles.h */
    ARRAY_OF(struct capacity) capacities;         /* by case, then variant, if a load is searched: see capacity.h */
    ARRAY_OF(struct capacity_ratio) capacity_ratios;
    ARRAY_OF(struct search_result) searches; /* by case, then search: see searches.h */
    ARRAY_OF(struct note) failures;          /* what fails the run, and belongs to no trial */
    struct texts key_names;                  /* of every series */
    struct texts warnings;                   /* the record's, then those found here; each names its remedy */
    struct texts doubts;    /* in a few words, those of its own warnings that put the answer in doubt */
    struct texts notes;     /* on conditions and method: "not interleaved", a second look */
    bool has_too_many_rows; /* for the run folder to spell them out beside its journal */

    bool failed;              /* a trial, check or hook failed in a way that is not tolerated: exit status 1 */
    bool gate_failed;         /* exit status 3 */
    const char *gate_problem; /* why the gate could never have fired, or NULL: exit status 1 */
    const char *gate_text;    /* what the gate found, in a sentence; NULL without a gate */
};

/* A case's name for a sentence, where a bare number would not read as one: "level=6". */
const char *case_phrase(struct arena *arena, const struct case_outline *point);

/* The result lives in arena, and points into record. */
const struct analysis *analyse(const struct record *record, struct arena *arena);
