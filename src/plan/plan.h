/* A spec -> its cases and variants, and the order of their trials. */
#pragma once

#include "git/git.h"
#include "proc/supervisor.h"
#include "spec/bindings.h"

struct planned_variant {
    const struct variant_spec *spec;
    size_t original; /* the variant that a control is the twin of; otherwise itself */
};

/* For a caller with a question of its own: it is asked after each round, and can end the case early. */
struct referee {
    bool (*has_answer)(struct referee *referee, const struct record *record, size_t case_index);
};

struct plan {
    const struct spec *spec;
    struct outline outline;
    struct planned_variant *variants; /* one for each of the outline's */
    size_t *sweep_of_case;            /* the first case that differs from this one in the last axis alone */
    bool spread;
    struct profile_rule profile;
    bool only_profiles;           /* see plan_only_profile */
    struct texts profiled_cases;  /* globs for those; none for all */
    struct repository repository; /* zeroed unless plan_load has resolved a revision */
    struct texts axis_files;      /* that sources were read from */
    struct texts outputs;         /* files that the caller will replace: plan_check refuses a plan that needs one */
    struct texts warnings;        /* of listing a suite, for the record */
    struct referee *referee;      /* or NULL */
    double planning_seconds;      /* which count towards a budget: axes may be commands, and a suite is listed */
    int64_t builds_since_ns;      /* for the steps of a bisect, which share the builds made since it began; else 0 */
    bool accepts_changes;         /* a resumed run goes on although a new build has made other programs */
};

/* Loads the request's spec, and plans it. The supervisor runs the commands of axes. Errors are usage errors, and come
 * all at once. If the plan has a spec even so, plan_check can add its own to them; it is fit for nothing else. */
MUST_CHECK bool plan_load(const struct request_record *request, struct supervisor *supervisor, struct arena *arena,
                          struct plan *plan, struct error *err);
/* The plan of a run that has begun: its cases and variants stay those of the outline, whatever the disk holds now. */
MUST_CHECK bool plan_restore(const struct spec *spec, const struct outline *outline, struct arena *arena,
                             struct plan *plan, struct error *err);

/* Makes it the plan of nothing but profile rounds, for a run that is finished and stays so. */
void plan_only_profile(struct plan *plan, struct profile_rule rule);
/* False if profiled_cases leave it out. */
bool plan_takes_case(const struct plan *plan, size_t case_index);

/* Asks the programs of a suite for their benchmarks. */
struct lister {
    struct supervisor *supervisor;
    struct bindings (*bindings)(const void *context, size_t case_index, size_t variant_index, struct arena *arena);
    const void *context;
    const char **failures; /* for each variant: why it has no list, whether known before or found out; or NULL */
    bool goes_on;          /* a failure is no error. If no variant has a list, the plan stays unlisted */
};

/* Replaces the stand-ins of an unlisted plan. */
MUST_CHECK bool plan_list_suite(struct plan *plan, struct lister *lister, struct arena *arena, struct error *err);

/* Fills in every command without running any, so that what would fail in the last case is refused before the first.
 * here says that the trials will run on this machine, whose CPUs can then be checked. */
MUST_CHECK bool plan_check(const struct plan *plan, bool here, struct error *err);

/* The end of the cases from first on that must run in order, in one place: with stop_if a sweep, else one case. */
size_t plan_end_of_unit(const struct plan *plan, size_t first);
/* The plan of only these cases, which are whole units in rising order. They get new indices. */
struct plan plan_narrow(const struct plan *plan, const struct indices *cases, struct arena *arena);

/* Either index may be NO_INDEX. The checkout and the job are only stand-ins: the runner knows the real ones. */
struct bindings plan_bindings(const struct plan *plan, size_t case_index, size_t variant_index, struct arena *arena);

/* Whether a variant has set-ups and teardowns of its own. A control shares its twin's, except in blocks. */
bool plan_sets_up(const struct plan *plan, size_t variant_index);
/* Fills order with the variants' indices. With wants_balance, an even round reverses the one before. */
void plan_order_round(const struct plan *plan, size_t case_index, unsigned round, bool wants_balance, size_t *order);
/* Bytes to add to the environment: the same for all variants in a round, so that one stack alignment cannot decide. */
size_t plan_env_padding(const struct plan *plan, size_t case_index, unsigned round);
/* "CASE/VARIANT", leaving out the one that goes without saying. */
const char *plan_label(const struct plan *plan, size_t case_index, size_t variant_index, struct arena *arena);
/* Where the trials of a case and variant keep their files, below the run folder; and where one of them does. */
const char *plan_variant_dir(const struct plan *plan, size_t case_index, size_t variant_index, struct arena *arena);
const char *plan_trial_dir(const char *variant_dir, const struct trial *trial, struct arena *arena);
