/* The run folder: run.json, and one append-only journal for each writer. */
#pragma once

#include "base/error.h"
#include "model/record.h"

/* Fills a zeroed record from a folder, which is not changed and may be in use. A torn last line is dropped.
 * Damage elsewhere becomes a warning in the record that names its line, and the rest still opens. */
MUST_CHECK bool store_load(const char *folder, struct record *record, struct error *err);

/* Whether a writer is at work on the run. If so, *who says which: "process 4242 on node01". */
bool store_is_live(const char *folder, struct arena *arena, const char **who);

/* The right to add to a run. A dead writer's claim does not block. */
struct store;

/* Makes the folder for a record that has its outline, request and first provenance, and sets record->folder.
 * A NULL folder means assay-runs/NAME/TIMESTAMP, with a `latest` link beside it. A folder that holds anything is
 * a usage error. */
MUST_CHECK bool store_create(const char *folder, struct record *record, struct store **store, struct error *err);
/* Takes over a run that no one is writing, and loads it into a zeroed record. */
MUST_CHECK bool store_reopen(const char *folder, struct record *record, struct store **store, struct error *err);
/* Like store_reopen, but beside any other writers. When the run is loaded, all events of one writer apply before
 * those of the next, so writers that overlap should keep to their own cases. */
MUST_CHECK bool store_join(const char *folder, struct record *record, struct store **store, struct error *err);
/* Declares that the writers on other hosts have ended, which cannot be seen from here. */
MUST_CHECK bool store_dismiss_remote(const char *folder, struct error *err);

/* Writes all of a record into a new folder, named as for store_create, and sets record->folder. */
MUST_CHECK bool store_save(const char *folder, struct record *record, struct error *err);

/* The number of this writer's journal, from 1. */
unsigned store_writer(const struct store *store);

/* Writes the event to the journal, then applies it to the record, with this writer as a trial's writer. Syncs if
 * the last sync is a second old. After a failure the record still matches the journal, and appending may go on. */
MUST_CHECK bool store_append(struct store *store, const struct event *event, struct error *err);
/* Syncs what is not synced yet. For the moment before a long trial. */
MUST_CHECK bool store_sync(struct store *store, struct error *err);
/* Syncs, gives up the claim, and frees the store even when it fails. NULL is ignored. */
MUST_CHECK bool store_close(struct store *store, struct error *err);
