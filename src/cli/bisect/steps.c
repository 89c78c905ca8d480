#include "cli/bisect/steps.h"

#include "base/file.h"
#include "base/suggest.h"
#include "cli/bisect/telling.h"
#include "cli/messages.h"
#include "cli/run_session.h"
#include "run/resume.h"
#include "stats/betting.h"

#define DEFAULT_MAX_TIME 30.0

static struct outline outline_of_step(const struct bisect_session *session, const struct question *question,
                                      struct arena *arena)
{
    struct outline outline = session->plan.outline;
    struct variant_outline model = outline.variants.items[0];
    const char *commits[] = {question->reference, question->candidate};
    outline.variants.items = ARENA_ARRAY(arena, struct variant_outline, COUNT_OF(commits));
    outline.variants.count = COUNT_OF(commits);
    for (size_t i = 0; i < COUNT_OF(commits); i++)
        outline.variants.items[i] = (struct variant_outline){commit_short(arena, commits[i]), model.declared,
                                                             model.axes, .revision = commits[i], .commit = commits[i]};
    ARRAY_ADD(arena, &outline.variants.items[1].references, 0);
    outline.seed += session->steps;
    if (!question->quarry)
        return outline;

    outline.cases.count = 0;
    FOR_EACH (one, &session->plan.outline.cases)
        if (text_equal(one->name, question->quarry->case_name)) {
            outline.cases.items = one;
            outline.cases.count = outline.cases_in_plan = 1;
        }
    /* The usual rule may only end the budget, and even a slow command gets the rounds for an answer. */
    outline.rounds.min_time = outline.rounds.max_time;
    outline.rounds.min = 2 * betting_fewest(question->goal);
    return outline;
}

static bool plan_step(const struct bisect_session *session, const struct question *question,
                      const struct outline *outline, struct arena *arena, struct plan *plan, struct error *err)
{
    if (!outline->cases.count)
        return FAIL(err, "the spec no longer has the case that the bisect follows");
    if (!plan_restore(session->plan.spec, outline, arena, plan, err))
        return false;
    plan->referee = question->quarry ? question_referee(question, arena) : NULL;
    return true;
}

/* Leaves the step's whole record in run. */
static bool run_step(struct bisect_session *session, const struct question *question, struct session *run,
                     struct error *err)
{
    struct plan *plan = ARENA_NEW(&run->arena, struct plan);
    struct store *store = NULL;
    if (!file_exists(run->out)) {
        struct outline outline = outline_of_step(session, question, &run->arena);
        return plan_step(session, question, &outline, &run->arena, plan, err) && session_continue(run, plan, NULL, err);
    }
    if (!store_load(run->out, &run->record, err))
        return false;
    const struct outline *outline = &run->record.outline;
    if (outline->variants.count != 2 || !text_equal(outline->variants.items[0].commit, question->reference) ||
        !text_equal(outline->variants.items[1].commit, question->candidate))
        return FAIL(err, "%s is not the run of this step; move it away", run->out);
    if (record_is_complete(&run->record) && !run->record.owed_teardowns.count)
        return true;
    record_release(&run->record);
    run->record = (struct record){0};
    if (!store_reopen(run->out, &run->record, &store, err))
        return false;
    if (plan_step(session, question, outline, &run->arena, plan, err) &&
        resume_prepare(plan, &run->record, store, &(struct resume_options){0}, err))
        return session_continue(run, plan, store, err);
    AUTO_ERROR later = {0};
    (void)!store_close(store, &later);
    return false;
}

static bool ask(struct bisect *bisect, const struct question *question, size_t left, struct answer *answer,
                struct error *err)
{
    struct bisect_session *session = (struct bisect_session *)bisect;
    AUTO_SESSION run = {0};
    if (!session_init(&run, session->call, err))
        return false;
    session->step_folder = arena_printf(bisect->arena, "%s/steps/%02u-%s", session->folder, ++session->steps,
                                        commit_short(bisect->arena, question->candidate));
    run.request = session->request.run;
    run.out = session->step_folder;
    if (!tell_question(session, question, left, err) || !run_step(session, question, &run, err))
        return false;
    if (!record_is_complete(&run.record))
        return FAIL(err, "the step %s was cut short", run.out);
    if (question->quarry)
        *answer = question_answer(question, &run.record, bisect->arena);
    else if (!question_answer_ends(&run.record, session->request.filter, bisect->arena, &bisect->quarry,
                                   &session->other_changes, answer, err))
        return false;
    tell_answer(session, question, answer);
    return true;
}

/* A gate's spec has a variant for each revision, and any one of them will do. */
static bool check_variants(const struct bisect_session *session, struct error *err)
{
    const struct outline *outline = &session->plan.outline;
    struct texts names = {0};
    bool all_have_revisions = true;
    FOR_EACH (variant, &outline->variants) {
        if (!variant->is_control)
            ARRAY_ADD(session->call->arena, &names, variant->name);
        all_have_revisions &= variant->revision != NULL;
    }
    if (names.count > 1 && !all_have_revisions) {
        error_set(err, "a bisect follows one variant, and the spec has %s",
                  texts_join(session->call->arena, &names, ", "));
        return FAIL_HINT(err, "choose it with --variants");
    }
    if (names.count > 1 && !option_given(session->call, "quiet"))
        print_notice("Every commit runs as the variant %s; --variants chooses another.",
                     outline->variants.items[0].name);
    return outline->order != ORDER_BLOCKS ||
           FAIL(err, "a bisect interleaves two commits, which 'order: blocks' forbids");
}

static bool choose_metric(struct bisect_session *session, struct error *err)
{
    struct metrics *metrics = &session->plan.outline.metrics;
    const char *name = session->request.filter.metric ?: metrics->count ? metrics->items[0].name : NULL;
    size_t chosen = name ? metrics_find(metrics, name) : NO_INDEX;
    struct texts names = {0};
    FOR_EACH (metric, metrics) {
        metric->judged = text_equal(metric->name, name);
        ARRAY_ADD(session->call->arena, &names, metric->name);
    }
    if (chosen != NO_INDEX && metrics->items[chosen].measured_once)
        return FAIL(err, "%s is measured once, by a build or set-up step, so it has no rounds to decide a step", name);
    if (chosen != NO_INDEX || !metrics->count)
        return true;
    error_set(err, "--metric: the spec has no metric '%s'", name);
    suggest_hint(err, name, &names, "it has");
    return false;
}

static bool plan_spec(struct bisect_session *session, struct error *err)
{
    const struct bisect_request *request = &session->request;
    struct arena *arena = session->call->arena;
    struct outline *outline = &session->plan.outline;
    const struct spec *spec;
    if (!spec_load(&request->run, NULL, arena, &spec, err))
        return false;
    if (spec->args.count && !spec_uses(spec, "args"))
        return FAIL(err, "the spec does not use the words after --; give a spec or a command, not both");
    if (!plan_build(spec, session->call->supervisor, arena, &session->plan, err) || !check_variants(session, err) ||
        !choose_metric(session, err))
        return false;
    double own_time =
        outline->rounds.sequential && outline->rounds.max_time > 0 ? outline->rounds.max_time : DEFAULT_MAX_TIME;
    outline->rounds = (struct rounds_rule){
        .sequential = true, .min = 1, .max_time = request->max_time > 0 ? request->max_time : own_time};
    outline->compare.margin = request->margin > 0 ? request->margin : outline->compare.margin;
    outline->has_evidence = false;

    struct question ends = {QUESTION_ENDS, request->good, request->bad};
    struct outline first_step = outline_of_step(session, &ends, arena);
    struct plan rehearsal;
    return plan_step(session, &ends, &first_step, arena, &rehearsal, err) && plan_check(&rehearsal, true, err);
}

bool bisect_session_prepare(struct bisect_session *session, struct error *err)
{
    struct bisect_request *request = &session->request;
    struct repository *repository = &session->repository;
    struct arena *arena = session->call->arena;
    struct span span;
    if (text_equal(request->good, WORKING_TREE) || text_equal(request->bad, WORKING_TREE))
        return FAIL(err, "a bisect searches commits, not the working tree; commit your changes, or name HEAD");
    if (!repository_find(session->call->supervisor, request->run.folder, arena, repository, err) ||
        !repository_resolve(repository, request->good, arena, &request->good, err) ||
        !repository_resolve(repository, request->bad, arena, &request->bad, err) ||
        !lineage_span(repository, request->good, request->bad, arena, &span, err) || !plan_spec(session, err))
        return false;
    session->bisect = (struct bisect){
        repository, arena, request->good, request->bad, span, session->plan.outline.compare.confidence, ask};
    return true;
}
