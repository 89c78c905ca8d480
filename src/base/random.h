/* Seeded random numbers. A seed gives the same numbers in every release, since resuming a run depends on it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

uint64_t random_next(struct random *random);
/* From 0 to limit - 1. */
size_t random_below(struct random *random, size_t limit);
/* From 0 up to 1, which is left out. */
double random_fraction(struct random *random);
void random_shuffle(struct random *random, size_t *items, size_t count);
/* A generator of its own for each stream of one seed. */
struct random random_stream(uint64_t seed, uint64_t stream);
