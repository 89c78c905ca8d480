/* Whether `order: sliced` can be trusted with a case, by its record. Slices have biases, so some rounds run alone as a
 * check. Those enter no statistic: if they object, the slices are superseded, and shuffled rounds begin afresh. */
#pragma once

#include "analysis/collection.h"

/* Whether a check comes before this round in any case. */
bool slices_check_is_due(unsigned round);

struct slices_review {
    const char *objection; /* why the case should not be sliced, as a clause; or NULL */
    bool is_in_doubt;      /* so the next round gets a check, due or not */
    bool is_serial;        /* each variant does one thing at a time, so one CPU serves all */
    double *seconds;       /* for each variant, its usual trial; NAN if it has none */
    double memory;         /* that all take together */
};

/* printed names the values that verdicts rest on, and that may be read off the program's own clock. */
struct slices_review slices_review(const struct record *record, size_t case_index, const struct texts *printed,
                                   struct arena *arena);

enum trust { TRUST_KEPT, TRUST_IN_DOUBT, TRUST_LOST };

/* Both hold logarithms of the rounds' ratios. The comparison is one of `pairs`. */
enum trust slices_weigh(const struct numbers *alone, const struct numbers *sliced, double margin, size_t pairs);

/* The checks' median ratio of a field. NAN unless the case is in slices, and the field is a trial's own. */
double slices_ratio_alone(const struct record *record, size_t case_index, size_t variant_index, size_t reference_index,
                          const char *field);

/* Whether the shuffled trials of two variants show programs that slices would compare better. */
bool slices_would_suit(const struct trial_list *own, const struct trial_list *other);
/* "let the SIDES take turns…", with the command for a run like this one in slices. */
const char *slices_advice(const struct record *record, const char *sides, struct arena *arena);
