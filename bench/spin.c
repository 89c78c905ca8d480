/* A fixed amount of work for one CPU: spin ITERATIONS */
#include <stdint.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    uint64_t state = 1;
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return 0;
}
