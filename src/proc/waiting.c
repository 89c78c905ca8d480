#include "proc/waiting.h"

#include <stddef.h>
#include <time.h>

#define BEYOND_ANY_RUN 1e9 /* seconds */

int poll_for(struct pollfd *fds, nfds_t count, double seconds)
{
    if (!(seconds < BEYOND_ANY_RUN))
        return ppoll(fds, count, NULL, NULL);
    long long ns = seconds > 0 ? (long long)(seconds * 1e9) : 0;
    return ppoll(fds, count, &(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
}
