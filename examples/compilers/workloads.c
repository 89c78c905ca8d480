/* Three small workloads. Each prints a checksum of what it computed, which no correct compiler may change. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static uint64_t sieve(void)
{
    enum { LIMIT = 4000000 };
    static char composite[LIMIT];
    uint64_t sum = 0;
    for (uint64_t n = 2; n < LIMIT; n++) {
        if (composite[n])
            continue;
        sum += n;
        for (uint64_t multiple = n * n; multiple < LIMIT; multiple += n)
            composite[multiple] = 1;
    }
    return sum;
}

static uint64_t collatz(void)
{
    uint64_t steps = 0;
    for (uint64_t start = 1; start < 100000; start++)
        for (uint64_t n = start; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

/* Its result depends on the order of the additions, which -ffast-math lets a compiler change. */
static uint64_t series(void)
{
    double sum = 0;
    for (int n = 1; n < 20000000; n++)
        sum += 1.0 / n;
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        uint64_t (*run)(void);
    } workloads[] = {{"sieve", sieve}, {"collatz", collatz}, {"series", series}};
    for (size_t i = 0; argc == 2 && i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(argv[1], workloads[i].name) == 0) {
            printf("checksum=0x%016" PRIx64 "\n", workloads[i].run());
            return 0;
        }
    }
    fprintf(stderr, "usage: workloads sieve|collatz|series\n");
    return 2;
}
