/* The inner loops. Each set does the same roundings in the same order, so that all give the same bits. */
#pragma once

#include "tensor/dtype.h"

/* A sum is kept in this many lanes. They are added as ((0+4) + (2+6)) + ((1+5) + (3+7)), then the leftovers. */
enum { LANES = 8 };

struct products {
    double ab, aa, bb;
};

struct distance {
    double largest;
    size_t differing;
    bool is_finite; /* if not, the rest means nothing. A sum that overflows may give false too */
};

struct kernels {
    void (*decode)(const struct dtype *type, const unsigned char *elements, size_t count, double *values);
    struct products (*multiply)(const double *a, const double *b, size_t count);
    struct distance (*measure)(const double *a, const double *b, size_t count);
    /* The rest take finite values. */
    double (*largest_distance)(const double *a, const double *b, size_t count);
    /* How many have |a - b| > atol + rtol * |b|. */
    size_t (*count_beyond)(const double *a, const double *b, size_t count, double atol, double rtol);
    size_t (*count_beyond_steps)(const double *a, const double *b, size_t count, const struct dtype *type,
                                 double steps);
};

extern const struct kernels portable_kernels;
/* NULL if this CPU lacks AVX2 or F16C. */
const struct kernels *avx2_kernels(void);

static inline void products_add_each(struct products *sums, const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sums->ab += a[i] * b[i];
        sums->aa += a[i] * a[i];
        sums->bb += b[i] * b[i];
    }
}
