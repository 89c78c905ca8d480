/* A run whose cases are Slurm jobs: submits them, follows their journals, and submits again what was lost.
 * The journals are the truth. Slurm's word only explains a result that is missing. */
#pragma once

#include "run/run.h"

#include <stdio.h>

struct campaign_options {
    bool detaches;    /* return as soon as the jobs are submitted */
    bool starts_anew; /* no job is out, and the builds and the run's set-up are to be done again */
};

/* Reads the spec's `slurm` keys, makes sure that Slurm answers, and sets setup->delegate, which lives in arena. folder
 * is that of a run which has begun, or NULL. Of the signals, only SIGINT cancels the jobs. */
MUST_CHECK bool campaign_new(struct run_setup *setup, struct campaign_options options, const char *folder,
                             struct arena *arena, struct error *err);

/* Writes the job scripts of a new run, without asking Slurm anything. folder is absolute. */
MUST_CHECK bool campaign_list(FILE *out, const struct plan *plan, const char *folder, struct error *err);
