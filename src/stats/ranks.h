/* Intervals for one look at the data, from rank tests. Each end is wrong with probability tail at most; ties only
 * make that smaller. They are exact up to 400 pairs or 100 + 100 values, and use the normal approximation for more.
 * Time is near linear in the number of values, and so is memory. */
#pragma once

#include "base/lookup.h"
#include "stats/describe.h"

/* Remembers critical values, which are slow to find and the same for case after case. Set arena and zero the rest. */
struct rank_tables {
    struct arena *arena;
    struct lookup known;
};

/* Wilcoxon's signed-rank interval for the centre of paired differences. */
struct interval wilcoxon_interval(struct rank_tables *tables, const double *values, size_t count, double tail);
/* The fewest values that give one. */
unsigned wilcoxon_fewest(double tail);

/* The Mann-Whitney interval for the shift from b to a. It takes MANN_WHITNEY_FEWEST values a side at least. */
enum { MANN_WHITNEY_FEWEST = 4 };
struct interval mann_whitney_interval(struct rank_tables *tables, const struct numbers *a, const struct numbers *b,
                                      double tail);
/* The fewest values on each of two equal sides that give one. */
unsigned mann_whitney_fewest(double tail);
