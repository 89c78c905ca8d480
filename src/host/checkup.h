/* What on this machine makes timings noisy, and what assay can use here. Nothing is changed. */
#pragma once

#include "model/value.h"

enum finding_status {
    FINDING_OK,
    FINDING_WARNING,     /* it adds noise */
    FINDING_UNAVAILABLE, /* the machine does not show it, or does not grant it */
    FINDING_STATUS_COUNT
};

extern const char *const finding_status_names[FINDING_STATUS_COUNT];

struct finding {
    const char *name;
    enum finding_status status;
    const char *text, *remedy; /* remedy is NULL where there is nothing to do */
};

struct checkup {
    struct arena *arena;
    ARRAY_OF(struct finding) findings;
};

PRINTF_LIKE(5, 6)
void checkup_add(struct checkup *checkup, const char *name, enum finding_status status, const char *remedy,
                 const char *format, ...);

/* governor, boost, smt, virtualisation */
void checkup_settings(struct checkup *checkup);
/* load, pressure, swap. Call it before assay has made any load of its own. */
void checkup_activity(struct checkup *checkup);
/* quota, cgroup, counters */
void checkup_permissions(struct checkup *checkup);
/* temperature, energy, gpu */
void checkup_sensors(struct checkup *checkup);

/* All CPUs' time since boot, in the kernel's ticks; NAN if it is not shown. */
struct cpu_ticks {
    double total, stolen;
};

struct cpu_ticks cpu_ticks_read(void);
/* steal: from an earlier reading until now, or since boot if that was too short to tell. */
void checkup_steal(struct checkup *checkup, struct cpu_ticks earlier);
