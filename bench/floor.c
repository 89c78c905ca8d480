/* The least that launching and timing a program can cost: a bare loop of vfork, execve and wait4.
 *
 *     floor COUNT PROGRAM [ARG...]
 *
 * Prints JSON, in seconds: the loop's wall time for each launch, and the median and mean of the times that it measured.
 * With FROM_EXEC in the environment, each time starts after vfork, as assay's does.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static __attribute__((noinline)) bool launch(char **argv, volatile double *restart)
{
    pid_t pid = vfork();
    if (pid == 0) {
        if (restart)
            *restart = now(); /* NOLINT(clang-analyzer-unix.Vfork) */
        execve(argv[0], argv, environ);
        _exit(127);
    }
    int status;
    struct rusage usage;
    return pid > 0 && wait4(pid, &status, 0, &usage) == pid && status == 0;
}

static int compare(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

int main(int argc, char **argv)
{
    long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    double *times = count > 0 ? calloc((size_t)count, sizeof *times) : NULL;
    if (!times) {
        fputs("usage: floor COUNT PROGRAM [ARG...], where PROGRAM is a path\n", stderr);
        return 2;
    }
    bool is_from_exec = getenv("FROM_EXEC") != NULL;
    double began = now(), sum = 0;
    for (long i = 0; i < count; i++) {
        volatile double start = now();
        if (!launch(argv + 2, is_from_exec ? &start : NULL)) {
            fprintf(stderr, "floor: %s failed\n", argv[2]);
            free(times);
            return 1;
        }
        sum += times[i] = now() - start;
    }
    double per_launch = (now() - began) / (double)count;
    qsort(times, (size_t)count, sizeof *times, compare);
    printf("{\"count\": %ld, \"per_launch\": %.9f, \"median\": %.9f, \"mean\": %.9f}\n", count, per_launch,
           (times[(count - 1) / 2] + times[count / 2]) / 2, sum / (double)count);
    free(times);
    return 0;
}
