#include "run/resume.h"
#include "base/file.h"
#include "cli/run_session.h"

enum { MOST_ROUNDS = 100000000 };

static bool restore(struct session *session, struct plan *plan, struct error *err)
{
    const struct record *record = &session->record;
    const struct spec *spec;
    if (record->outline.origin != ORIGIN_RUN || !record->request.spec_text)
        error_set(err, "%s was made from logs, so there is nothing to run", record->folder);
    else if (!file_is_folder(record->request.folder))
        error_set(err, "the run was started in %s, where its paths begin, and that folder is gone",
                  record->request.folder);
    else
        return spec_load(&record->request, NULL, &session->arena, &spec, err) &&
               plan_restore(spec, &record->outline, &session->arena, plan, err) &&
               (record_is_complete(record) || plan_check(plan, true, err));
    usage_error(err);
    return false;
}

static int resume_run(const struct invocation *call, struct error *err)
{
    AUTO_SESSION session = {0};
    uint64_t rounds = 0;
    if (!session_init(&session, call, err) || !option_count(call, "rounds", 1, MOST_ROUNDS, &rounds, err))
        return EXIT_USAGE;
    struct resume_options options = {option_given(call, "retry-failed"), option_given(call, "force"), (unsigned)rounds};
    const char *folder = call->operands.items[0];
    struct store *store;
    struct plan plan;
    if (!store_reopen(folder, &session.record, &store, err))
        return EXIT_FAILED;
    if (!restore(&session, &plan, err) || !resume_prepare(&session.record, store, &options, err)) {
        AUTO_ERROR later = {0};
        return store_close(store, &later) ? EXIT_USAGE : EXIT_FAILED;
    }
    if (!session_continue(&session, &plan, store, err) && !session.analysis)
        return EXIT_FAILED;
    return session_conclude(&session, err);
}

const struct command command_resume = {
    .name = "resume",
    .rank = 25,
    .operands = "RUN",
    .min_operands = 1,
    .max_operands = 1,
    .launches = true,
    .summary = "finish, retry or extend a run",
    .description =
        "Does the teardowns that are owed, then runs exactly what the run folder lacks, with the spec and options "
        "that it was started with. A half-done round is run again whole.",
    .examples = "assay resume assay-runs/compress/latest\nassay resume results/ --rounds 30",
    .options =
        (const struct option_row[]){
            {"retry-failed", 0, NULL, "run the rounds with a failure again; tolerated failures stay"},
            {"rounds", 0, "N", "extend every case to N rounds in all"},
            {"force", 0, NULL, "go on although a program has changed, and record that"},
            {.more = sitting_options},
            {.more = report_options},
            {0},
        },
    .main = resume_run,
};
