/* A run, in memory: what its folder holds, and what every report is made from. */
#pragma once

#include "base/lookup.h"
#include "model/event.h"

/* How the run was asked for: enough to plan it again. */
struct request_record {
    const char *spec_path; /* NULL if no file held the spec */
    const char *spec_text; /* NULL for logs imported without one */
    const char *folder;    /* where assay was called */
    struct texts argv;     /* the command line, for showing */
    struct members options;
    struct value secrets; /* where they were taken out: see hiding.c */
    bool has_begun;       /* in format version 1, whose assay took some specs that are errors now */
};

struct case_record {
    struct indices trials; /* in the order they ended; all but its tries */
    struct case_stop stop;
    struct holder holder;
    struct indices points, finalists; /* of its searches: variants, as they were chosen */
    bool is_searched;
};

/* A zeroed record is empty. Fill in the outline and request from its arena, call record_begin, then apply events. */
struct record {
    struct arena arena;
    const char *folder; /* the run folder, as it was named to assay; NULL if there is none */
    struct request_record request;
    struct outline outline;
    struct members provenance;
    struct members units; /* as in a judgement: the first that a good trial had for each name */
    unsigned format;      /* the version that its run.json has; 0 if it was read from none */
    bool is_rejudged;     /* by other rules than those that `resume` would use */
    bool has_new_rounds;  /* from `resume`, so that the request no longer tells of them */
    const char *damage;   /* the first warning of damage that reading the folder gave, or NULL */

    ARRAY_OF(struct trial *) trials; /* in the order they ended */
    struct case_record *cases;       /* one for each case of the outline */
    size_t stopped_cases, row_count;
    ARRAY_OF(struct note) notes;
    ARRAY_OF(struct hook_target) owed_teardowns; /* in the order of their set-ups */

    struct lookup texts, notes_seen;
    struct shelf shelf; /* of packed rows */
};

void record_begin(struct record *record);
/* Takes the cases of a suite that is listed at last. The superseded trials of its stand-ins stay at their positions. */
void record_replace_cases(struct record *record, const struct outline *listed);
void record_release(struct record *record);
#define AUTO_RECORD CLEANUP(record_release) struct record

/* Copies what it needs of event, whose indices must lie within the outline. */
void record_apply(struct record *record, const struct event *event);

/* Only in the record: no journal gets it. */
PRINTF_LIKE(3, 4) void record_note(struct record *record, enum note_kind kind, const char *format, ...);
/* Warns that the run folder is damaged at place. */
void record_note_damage(struct record *record, const char *place, const char *text);

/* From the first trial to the last, summed over the times that assay was started. */
double record_seconds(const struct record *record);
/* Whether the budget ended some case. */
bool record_ran_out(const struct record *record);
bool record_is_complete(const struct record *record);
/* provenance[section][name], or nil. */
struct value record_get_provenance(const struct record *record, const char *section, const char *name);

/* For the three events of searches. */
void record_apply_search(struct record *record, const struct event *event);
/* False for a search's candidate that is no finalist of the case. */
bool record_races(const struct record *record, size_t case_index, size_t variant_index);
size_t record_racer_count(const struct record *record, size_t case_index);
/* Whether some case has its race yet to begin. */
bool record_is_searching(const struct record *record);

DEFINE_ARRAY(profiled_trials, const struct trial *);
/* The passing trials of a case that have a profile, since the last change in how those were taken. Their rounds pair
 * them, though a round may lack a side. */
struct profiled_trials record_profiled_trials(const struct record *record, size_t case_index, struct arena *arena);
/* Whether the indices and amounts of one that was read from a file can be relied on. */
bool profile_is_sound(const struct profile *profile);

struct request_record request_copy(struct arena *arena, const struct request_record *request);
