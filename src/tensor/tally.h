/* What is known of a stretch of the two tensors. Blocks are added in order, and then neighbouring tallies are. */
#pragma once

#include "tensor/kernels.h"
#include "tensor/settings.h"

enum { WORST_KEPT = 5 };

struct comparison {
    const struct criteria *criteria;
    const struct kernels *kernels;
    int64_t row_length;
};

struct element {
    int64_t index;
    long double values[2];
    double error;
};

/* The range of a long double holds the square of any double. */
struct row_part {
    long double ab, aa, bb;
    int64_t row, count;
};

struct tally {
    int64_t differing, beyond[LIMIT_COUNT];
    int64_t not_finite[2];
    struct element first_not_finite[2];
    double max_error;
    /* By error, of the elements that break a limit; or, if there is no limit, of those that differ. */
    struct element worst[WORST_KEPT];
    size_t worst_count;

    /* These mean nothing once an element is not finite. */
    double row_spread, cosine;
    int64_t worst_row, rows, rows_below;
    bool worst_row_is_zero[2];
    struct row_part head, tail; /* of a row that began before the stretch; of one that has not ended */
};

void tally_add_block(struct tally *tally, const struct comparison *comparison, struct block *block);
/* tally starts at element 0, and next where tally ends. */
void tally_add_tally(struct tally *tally, const struct comparison *comparison, const struct tally *next);

static inline bool tally_is_finite(const struct tally *tally)
{
    return !tally->not_finite[TENSOR_ACTUAL] && !tally->not_finite[TENSOR_EXPECTED];
}
