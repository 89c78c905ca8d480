#include "base/random.h"

/* SplitMix64 */
uint64_t random_next(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

size_t random_below(struct random *random, size_t limit)
{
    return (size_t)(random_next(random) % limit);
}

double random_fraction(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

void random_shuffle(struct random *random, size_t *items, size_t count)
{
    for (; count > 1; count--) {
        size_t chosen = random_below(random, count), item = items[chosen];
        items[chosen] = items[count - 1];
        items[count - 1] = item;
    }
}

struct random random_stream(uint64_t seed, uint64_t stream)
{
    struct random mixer = {seed};
    mixer.state = random_next(&mixer) ^ stream;
    return (struct random){random_next(&mixer)};
}
