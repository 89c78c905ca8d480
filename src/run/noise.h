/* Disturbances that live exactly as long as one trial. */
#pragma once

#include "run/runner.h"

struct noise_source {
    struct slot *slot;
    const char *description, *log;
    bool has_ended;
};

struct noise {
    struct noise_source *items;
    size_t count;
};

/* Starts each of settings, and lets them settle. Call noise_stop afterwards, whatever this gives. */
MUST_CHECK bool noise_start(struct worker *worker, struct bindings *bindings, const struct values *settings,
                            struct noise *noise, struct mishap *mishap, struct error *err);
/* Noise that failed while the trial ran is a mishap: the trial was not disturbed as the spec says. */
MUST_CHECK bool noise_stop(struct worker *worker, struct noise *noise, struct mishap *mishap, struct error *err);
