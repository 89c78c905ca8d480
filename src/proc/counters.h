/* Hardware counters, through perf events. */
#pragma once

#include "proc/launch.h"

/* NULL if this counter can be read here. Otherwise why not, and how to get it. */
const char *counter_unavailable_reason(struct arena *arena, enum counter counter);

struct counters {
    unsigned opened; /* a bit for each */
    int fds[COUNTER_COUNT];
};

/* They count in user space, in this process's future children and theirs, from the moment of exec. */
void counters_open(struct counters *counters, unsigned wanted);
/* Reads and closes them. What is unavailable is NAN. */
void counters_finish(struct counters *counters, double values[COUNTER_COUNT]);
