/* Counts the primes below a limit by trial division. The ranks take blocks of numbers in turn. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 1000 };

static bool is_prime(long n)
{
    for (long divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return n > 1;
}

int main(int argc, char **argv)
{
    long limit = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (limit < 1) {
        fprintf(stderr, "usage: primes LIMIT\n");
        return 2;
    }
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    long mine = 0, all = 0;
    for (long first = (long)rank * BLOCK; first < limit; first += (long)ranks * BLOCK)
        for (long n = first; n < first + BLOCK && n < limit; n++)
            mine += is_prime(n);
    MPI_Reduce(&mine, &all, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("primes=%ld size=%d solve=%.6f\n", all, ranks, MPI_Wtime() - start);
    MPI_Finalize();
    return 0;
}
