#pragma once

#include "base/arena.h"

#include <stdint.h>

/* Seconds from an arbitrary start; never goes back. */
double clock_seconds(void);
/* Of this thread. Unlike the wall clock, it counts neither a busy machine nor Ctrl-Z against a limit. */
double clock_cpu_seconds(void);
int64_t clock_epoch_ns(void);
/* 2026-01-31T12:00:00Z */
char *clock_timestamp(struct arena *arena, int64_t epoch_ns);
