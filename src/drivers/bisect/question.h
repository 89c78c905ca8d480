/* What one step of a bisect asks of two commits, and what its run answers. In that run, variant 0 is the reference and
 * variant 1 the candidate. A gap is the logarithm of candidate / reference, or, for values that are not all above
 * zero, their difference. */
#pragma once

#include "plan/plan.h"
#include "stats/describe.h"

/* The one series that a bisect follows. */
struct target {
    const char *case_name;
    const char *series; /* its keys, as members_display gives them */
    struct metric metric;
    bool by_difference;
    const char *slices_advice; /* NULL unless its trials show that slices would suit */
};

enum question_kind {
    QUESTION_ENDS, /* which series differs: an ordinary run of every case */
    QUESTION_SIDE, /* on which side of level the gap lies */
    QUESTION_SIZE, /* how large the gap is, unless it is nearer to zero than level */
};

struct question {
    enum question_kind kind;
    const char *reference, *candidate; /* commits */
    const struct target *target;       /* NULL for the ends */
    double level;
    double goal; /* the evidence that settles it, as a bet's wealth */
    double span; /* the seconds that its rounds must last, so that no passing state of the machine decides it */
};

enum answer_kind {
    ANSWER_OPEN,      /* the budget ended first */
    ANSWER_UNCHANGED, /* nearer to zero than level; of the ends, the same */
    ANSWER_PARTIAL,   /* not zero, but too near to level to be put on a side */
    ANSWER_CHANGED,
    ANSWER_BROKEN, /* the candidate did not build, run or pass its checks */
    ANSWER_REFERENCE_BROKEN,
};

struct answer {
    enum answer_kind kind;
    unsigned rounds;
    double gap;
    struct interval interval;
    const char *reason;  /* why it is broken */
    bool is_brief;       /* of the ends: their values vary, and their rounds took less than the span */
    const char *dissent; /* of the ends: as in a comparison */
};

/* Ends the run of a question about a target as soon as it has its answer. It lives in arena. NULL for the ends. */
struct referee *question_referee(const struct question *question, struct arena *arena);
/* It depends on the record alone, so a bisect that is resumed takes the same path. */
struct answer question_answer(const struct question *question, const struct record *record, struct arena *arena);

/* What may be followed. NULL is the spec's first metric, and any series. */
struct target_filter {
    const char *metric, *series_glob;
};

/* Reads the run of the ends, whose metrics it judges anew. Of the series that differ, target becomes the one that got
 * worse the most, or else better the most; *others counts the rest. If none differs, it is the least settled one. */
MUST_CHECK bool question_answer_ends(struct record *record, struct target_filter filter, double span,
                                     struct arena *arena, struct target *target, size_t *others, struct answer *answer,
                                     struct error *err);
/* Whether the interval lies within a third of the gap. */
bool answer_is_precise(const struct answer *answer);
