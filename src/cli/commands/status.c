#include "base/clock.h"
#include "base/shell_words.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/spec_draft.h"
#include "cluster/slurm/jobs.h"
#include "report/words/amount.h"
#include "store/store.h"

struct run_status {
    struct arena *arena;
    const struct record *record;
    const char *state, *writer;
    size_t trials, by_status[STATUS_COUNT];
    const struct trial *last;
    bool has_queue; /* Slurm told of the run's jobs */
    struct slurm slurm;
    struct queue queue;
    bool owes_teardown;
    struct lost_jobs lost;
};

static void count_trials(struct run_status *status)
{
    const struct record *record = status->record;
    FOR_EACH (trial, &record->trials) {
        status->last = *trial;
        if ((*trial)->kind == TRIAL_TIMED || (*trial)->kind == TRIAL_TRY ||
            ((*trial)->kind != TRIAL_SUPERSEDED && trial_failed(*trial))) {
            status->trials++;
            status->by_status[(*trial)->judged->status]++;
        }
    }
    FOR_EACH (target, &record->owed_teardowns)
        status->owes_teardown |= !target->worker;
}

static void print_json(const struct run_status *status)
{
    struct arena *arena = status->arena;
    const struct record *record = status->record;
    struct value all = MAP(arena, {"name", value_text(record->outline.name)}, {"state", value_text(status->state)},
                           {"complete", value_bool(record_is_complete(record))}, {"writer", value_text(status->writer)},
                           {"cases", value_number((double)record->outline.cases.count)},
                           {"cases_done", value_number((double)record->stopped_cases)},
                           {"trials", value_number((double)status->trials)}, {"statuses", {VALUE_MAP}});
    struct draft json = {arena, all.map};
    for (size_t i = 0; i < STATUS_COUNT; i++)
        if (status->by_status[i])
            draft_put(&json, arena_printf(arena, "statuses.%s", status_names[i]),
                      value_number((double)status->by_status[i]));
    if (status->has_queue)
        draft_put(&json, "jobs",
                  MAP(arena, {"running", value_number((double)status->queue.running)},
                      {"pending", value_number((double)status->queue.pending)}));
    if (status->lost.count) {
        draft_put(&json, "jobs.lost", value_number((double)status->lost.count));
        draft_put(&json, "jobs.first_loss", value_text(status->lost.first));
    }
    fputs(json_document(arena, value_map(json.keys), 1), stdout);
}

static void print_text(const struct run_status *status)
{
    struct arena *arena = status->arena;
    const struct record *record = status->record;
    const struct outline *outline = &record->outline;
    const struct trial *last = status->last;
    struct texts lines = {0}, statuses = {0};
    for (size_t i = 0; i < STATUS_COUNT; i++)
        if (status->by_status[i])
            texts_addf(arena, &statuses, "%s %s", count_text(arena, status->by_status[i]), status_names[i]);
    texts_addf(arena, &lines, status->writer ? "%s: %s (%s)" : "%s: %s", outline->name, status->state, status->writer);
    texts_addf(arena, &lines, "  %s of %s done; %s%s%s", count_text(arena, record->stopped_cases),
               count_of(arena, outline->cases.count, "case"), count_of(arena, status->trials, "trial"),
               statuses.count ? ": " : "", texts_join(arena, &statuses, ", "));
    if (!status->writer && record_ran_out(record))
        texts_addf(arena, &lines, "  the budget of %s ended some early; for more, give assay resume a larger --budget",
                   duration_text(arena, outline->rounds.budget));
    if (status->has_queue && status->queue.running + status->queue.pending)
        texts_addf(arena, &lines, "  %s", queue_describe(&status->queue, arena));
    if (status->lost.count)
        texts_addf(arena, &lines, "  %s ended with cases undone:", count_of(arena, status->lost.count, "job"));
    for (struct str rest = str_of(status->lost.first), line; str_next_piece(&rest, '\n', &line);)
        texts_addf(arena, &lines, "    %.*s", STR_ARG(line));
    if (last && !record_is_complete(record))
        texts_addf(arena, &lines, "  last trial: %s, %s, round %u, %s ago", outline->cases.items[last->case_index].name,
                   outline->variants.items[last->variant_index].name, last->round,
                   clock_face(arena, ((double)clock_epoch_ns() - (double)last->ended_ns) / 1e9));
    if (!status->writer && (!record_is_complete(record) || status->owes_teardown || prepared_exists(record->folder)))
        texts_addf(arena, &lines, "  %sgo on with: assay resume %s",
                   status->owes_teardown ? "a teardown is owed; " : "", shell_quote(arena, record->folder));
    FOR_EACH (line, &lines)
        puts(utf8_printable(arena, *line));
}

/* A finished run can be read where there is no Slurm. */
static void ask_slurm(struct supervisor *supervisor, struct run_status *status)
{
    AUTO_ERROR err = {0};
    if (!request_uses_slurm(&status->record->request) || record_is_complete(status->record))
        return;
    status->has_queue = slurm_for_run(supervisor, status->record, status->arena, &status->slurm, &err) &&
                        slurm_read_queue(&status->slurm, status->arena, &status->queue, &err);
    if (!status->has_queue)
        print_warning("Jobs may still be out: %s", err.message);
}

static bool show_status(const struct invocation *call, struct error *err)
{
    AUTO_RECORD record = {0};
    AUTO_RECORD later = {0};
    const char *folder = call->operands.items[0], *writer = NULL;
    /* Asked first: a run that ends in between then shows as running, and never as stopped half-way. */
    bool is_live = store_is_live(folder, call->arena, &writer);
    struct run_status status = {call->arena, &record, .writer = is_live ? writer : NULL};
    if (!store_skim(folder, &record, err))
        return false;
    ask_slurm(call->supervisor, &status);
    bool has_jobs = status.has_queue && status.queue.running + status.queue.pending;
    if (status.has_queue && !has_jobs) { /* the last job may have ended since the loading */
        status.record = &later;
        if (!store_skim(folder, &later, err))
            return false;
    }
    const char *resting = record_is_complete(status.record) ? "complete" : "stopped";
    status.state = status.writer || has_jobs ? "running" : resting;
    count_trials(&status);
    if (status.has_queue && !status.writer)
        status.lost = jobs_find_lost(&status.slurm, status.record, &status.queue, call->arena);
    (text_equal(option_text(call, "format"), "json") ? print_json : print_text)(&status);
    return true;
}

const struct command command_status = {
    .name = "status",
    .rank = 30,
    .operands = "RUN",
    .launches = true,
    .summary = "show how far a run has come",
    .description = "Says whether a run is running, stopped or complete, and counts its cases, trials and Slurm jobs. "
                   "It disturbs nothing.",
    .examples = "assay status assay-runs/compress/latest",
    .options = (const struct option_row[]){{"format", 0, "FORMAT", "what to print", .choices = "text json"}, {0}},
    .main = show_status,
};
