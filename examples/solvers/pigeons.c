/* Prints, as DIMACS CNF, the claim that some pigeons fit into some holes, one to a hole. It is easy to satisfy if
 * they do. If they do not, each further hole makes it several times harder to refute. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    long pigeons = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    long holes = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (pigeons < 1 || holes < 1) {
        fprintf(stderr, "usage: pigeons PIGEONS HOLES\n");
        return 2;
    }
    printf("p cnf %ld %ld\n", pigeons * holes, pigeons + holes * pigeons * (pigeons - 1) / 2);
    for (long pigeon = 0; pigeon < pigeons; pigeon++) {
        for (long hole = 1; hole <= holes; hole++)
            printf("%ld ", pigeon * holes + hole);
        puts("0");
        for (long other = 0; other < pigeon; other++)
            for (long hole = 1; hole <= holes; hole++)
                printf("-%ld -%ld 0\n", pigeon * holes + hole, other * holes + hole);
    }
    return 0;
}
