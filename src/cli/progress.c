#include "cli/progress.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/lookup.h"
#include "base/loops.h"
#include "base/memory.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/report_output.h"
#include "report/layout/terminal.h"
#include "report/words/amount.h"
#include "report/words/wording.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double REDRAW_SECONDS = 0.2, PLAIN_SECONDS = 1, HEARTBEAT_SECONDS = 30;
enum { FEW_CASES = 50, MOST_FAILURES_SAID = 20, BAR_WIDTH = 12, ROOM_FOR_BAR = 100 };

const char *clock_face(struct arena *arena, double seconds)
{
    long whole = lround(fmin(seconds, 1e9));
    return whole < 3600 ? arena_printf(arena, "%ld:%02ld", whole / 60, whole % 60)
                        : arena_printf(arena, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

/* A closed terminal or pipe does the run no harm. */
static void emit(int fd, struct str text)
{
    (void)!file_write_all(fd, text);
}

static void clear_line(struct progress *progress)
{
    if (progress->line_is_drawn)
        emit(STDERR_FILENO, str_of("\r\033[K"));
    progress->line_is_drawn = false;
}

PRINTF_LIKE(2, 3) static void say(struct progress *progress, const char *format, ...)
{
    AUTO_ARENA arena = {0};
    AUTO_BUFFER line = {0};
    terminal_add_clean(&line, str_of(secrets_hide(&arena, ARENA_FORMAT(&arena, format))), &progress->style);
    buffer_add_char(&line, '\n');
    clear_line(progress);
    emit(STDERR_FILENO, buffer_str(&line));
    progress->said_at = clock_seconds();
}

/* Of the work of this session; NAN while a sequential rule has given no clue. */
static double share_done(const struct progress *progress)
{
    const struct record *record = progress->record;
    const struct rounds_rule *rounds = &record->outline.rounds;
    double cases = (double)(record->outline.cases.count - progress->cases_at_start);
    double by_cases = (double)(record->stopped_cases - progress->cases_at_start) / fmax(cases, 1);
    if (rounds->sequential && record->outline.order == ORDER_VARIANTS) /* whose cases all end with the last variant */
        return NAN;
    if (rounds->sequential)
        return by_cases > 0 ? by_cases : NAN;
    double due = cases * (double)record_racer_count(record, 0) * rounds->max - (double)progress->trials_at_start;
    return fmin(fmax(by_cases, (double)progress->trials_done / fmax(due, 1)), 1);
}

static const char *describe_time(const struct progress *progress, struct arena *arena)
{
    const struct outline *outline = &progress->record->outline;
    double elapsed = clock_seconds() - progress->began, share = share_done(progress);
    double limit = outline->rounds.max_time * (double)(outline->cases.count - progress->cases_at_start) - elapsed;
    if (outline->rounds.budget > 0 && !progress->plan->only_profiles)
        return arena_printf(arena, "up to %s left", clock_face(arena, fmax(progress->budget_left - elapsed, 0)));
    if (progress->plan->only_profiles || record_is_searching(progress->record) ||
        text_equal(buffer_text(&progress->what), "profiling"))
        return clock_face(arena, elapsed);
    if (share > 0 && elapsed >= 1)
        return arena_printf(arena, "%s left", clock_face(arena, ceil(elapsed * (1 - share) / share)));
    if (isnan(share) && limit > 0 && limit < 1e8 && outline_is_paired(outline))
        return arena_printf(arena, "up to %s left", clock_face(arena, limit));
    return clock_face(arena, elapsed);
}

static const char *describe_counts(const struct progress *progress, struct arena *arena)
{
    const struct record *record = progress->record;
    struct texts parts = {0};
    if (record->outline.cases.count > 1)
        texts_addf(arena, &parts, "%zu/%zu cases", record->stopped_cases, record->outline.cases.count);
    if (progress->failures)
        texts_addf(arena, &parts, "%zu failed", progress->failures);
    ARRAY_ADD(arena, &parts, describe_time(progress, arena));
    return texts_join(arena, &parts, ", ");
}

static const char *describe_activity(const struct progress *progress, struct arena *arena, bool with_estimate)
{
    const struct rounds_rule *rounds = &progress->record->outline.rounds;
    if (progress->what.len)
        return buffer_text(&progress->what);
    const char *round = rounds->sequential ? arena_printf(arena, "round %u", progress->round)
                                           : arena_printf(arena, "round %u/%u", progress->round, rounds->max);
    return with_estimate && progress->estimate.len
               ? arena_printf(arena, "%s, %s", round, buffer_text(&progress->estimate))
               : round;
}

/* "level=6/gzip", where the case's name alone would be a bare number. */
static const char *label_of(const struct progress *progress, size_t case_index, size_t variant_index,
                            struct arena *arena)
{
    const struct outline *outline = &progress->plan->outline;
    /* The one command of `assay time` says more than the name of its spec. */
    if (!outline->axes.count && variant_index != NO_INDEX &&
        !text_equal(outline->variants.items[variant_index].name, "default"))
        return outline->variants.items[variant_index].name;
    if (case_index == NO_INDEX || !outline->axes.count)
        return plan_label(progress->plan, case_index, variant_index, arena);
    const char *phrase = case_phrase(arena, &outline->cases.items[case_index]);
    return variant_index == NO_INDEX || outline->variants.count == 1
               ? phrase
               : arena_printf(arena, "%s/%s", phrase, outline->variants.items[variant_index].name);
}

static void draw(struct progress *progress, const char *text)
{
    static const char *const cells[2][2] = {{".", "#"}, {"░", "█"}};
    AUTO_BUFFER line = {0};
    progress->style = style_for(STDERR_FILENO);
    buffer_add(&line, "\r");
    if (progress->style.width >= ROOM_FOR_BAR) {
        for (int cell = 0; cell < BAR_WIDTH; cell++)
            buffer_add(&line, cells[progress->style.unicode][cell + 0.5 < share_done(progress) * BAR_WIDTH]);
        buffer_add_char(&line, ' ');
    }
    terminal_add_clean(&line, str_of(text), &progress->style);
    struct str rest = str_skip(buffer_str(&line), 1);
    for (size_t width = 0; rest.len && width + 2 < progress->style.width;) {
        struct str from = rest;
        utf8_next(&rest);
        width += utf8_width(str_slice(from, 0, from.len - rest.len));
    }
    buffer_set_len(&line, line.len - rest.len);
    buffer_add(&line, "\033[K");
    emit(STDERR_FILENO, buffer_str(&line));
    progress->line_is_drawn = true;
}

static bool is_due(const struct progress *progress)
{
    double now = clock_seconds();
    return progress->mode == PROGRESS_LIVE
               ? !progress->terminal_is_lent && now - progress->drawn_at >= REDRAW_SECONDS
               : progress->mode == PROGRESS_PLAIN && now - progress->said_at >= HEARTBEAT_SECONDS;
}

static void refresh(struct progress *progress)
{
    AUTO_ARENA arena = {0};
    progress->drawn_at = clock_seconds();
    const char *counts = describe_counts(progress, &arena), *activity = describe_activity(progress, &arena, true);
    const char *label = label_of(progress, progress->case_index, progress->variant_index, &arena);
    if (progress->mode == PROGRESS_LIVE) /* the label comes last, since it is the part to lose on a narrow terminal */
        draw(progress, secrets_hide(&arena, arena_printf(&arena, "[%s] %s (%s)", counts, activity, label)));
    else
        say(progress, "[%s] %s: %s", counts, label, activity);
}

static void note_estimate(struct progress *progress, struct stopper *stopper)
{
    AUTO_ARENA arena = {0};
    const struct outline *outline = &progress->record->outline;
    struct estimate estimate;
    buffer_set_len(&progress->estimate, 0);
    if (!stopper || !stopper_estimate(stopper, &estimate))
        return;
    const struct metric *metric = &outline->metrics.items[estimate.metric_index];
    if (estimate.reference_index != NO_INDEX && isfinite(estimate.ratio))
        buffer_printf(&progress->estimate, "%.24s %s so far", outline->variants.items[estimate.variant_index].name,
                      wording_ratio(&arena, metric, (struct change){estimate.ratio, NAN, NAN}));
    else if (isfinite(estimate.median))
        buffer_printf(&progress->estimate, "%s so far", amount_alone(&arena, metric->unit, estimate.median));
}

/* After one round it is plain whether max_time can be kept, and the user may prefer not to wait. */
static void foretell_overrun(struct progress *progress, const struct activity *activity)
{
    AUTO_ARENA arena = {0};
    const struct record *record = progress->record;
    const struct rounds_rule *rule = &record->outline.rounds;
    if (activity->round != 2 || activity->what || progress->said_overrun || !rule->sequential || rule->budget > 0)
        return;
    unsigned rounds = MIN(MAX(rounds_despite_max_time(&record->outline), rule->min), rule->max ?: MOST_ROUNDS);
    double seconds =
        rounds * ARRAY_SUM(index, &record->cases[activity->case_index].trials,
                           record->trials.items[*index]->round == 1 ? trial_seconds(record->trials.items[*index]) : 0);
    progress->said_overrun = limit_is_overrun(1.5 * rule->max_time, seconds);
    if (progress->said_overrun)
        say(progress,
            "This takes at least %u rounds, or about %s%s, which is over the time limit of %s. --budget ends it "
            "sooner.",
            rounds, duration_text(&arena, seconds), record->outline.cases.count > 1 ? " for this case" : "",
            duration_text(&arena, rule->max_time));
}

static void on_starting(struct run_observer *observer, const struct activity *activity)
{
    struct progress *progress = (struct progress *)observer;
    if (progress->mode == PROGRESS_NONE)
        return;
    AUTO_ARENA arena = {0};
    foretell_overrun(progress, activity);
    /* `before` and `after` come and go too quickly to read. */
    bool is_brief = text_equal(activity->what, "before") || text_equal(activity->what, "after");
    progress->case_index = activity->case_index;
    progress->variant_index = activity->variant_index;
    progress->round = activity->round;
    progress->terminal_is_lent = activity->writes_to_terminal || progress->shows_output;
    buffer_set_len(&progress->what, 0);
    buffer_add(&progress->what, activity->what);
    bool tells_of_delay = activity->is_delay && !progress->said_delay && progress->mode == PROGRESS_PLAIN;
    progress->said_delay = activity->is_delay;
    if (tells_of_delay || (progress->verbose && activity->argv))
        say(progress, "%s: %s%s%s", label_of(progress, activity->case_index, activity->variant_index, &arena),
            describe_activity(progress, &arena, false), activity->argv ? ": " : "",
            activity->argv ? shell_join(&arena, activity->argv) : "");
    if (progress->terminal_is_lent)
        clear_line(progress);
    if (!is_brief && is_due(progress)) {
        note_estimate(progress, activity->stopper);
        refresh(progress);
    }
}

static void on_waiting(struct run_observer *observer)
{
    struct progress *progress = (struct progress *)observer;
    if (is_due(progress))
        refresh(progress);
}

static void tell_of_trial(struct progress *progress, const struct trial *trial)
{
    bool is_failure = trial_fails_run(trial);
    progress->trials_done += trial->kind == TRIAL_TIMED;
    progress->failures += is_failure;
    progress->failures_of_case[trial->case_index] += is_failure;
    /* A variant that fails in every round is worth a line only at first. */
    if (!progress->verbose &&
        (!is_failure || progress->failures > MOST_FAILURES_SAID || (trial->round > 1 && progress->failures > 3)))
        return;
    AUTO_ARENA arena = {0};
    const char *reason = trial->judged->reason;
    const char *line =
        arena_printf(&arena, "%s: %s%s%s", label_of(progress, trial->case_index, trial->variant_index, &arena),
                     status_names[trial->judged->status], reason ? ": " : " in ",
                     reason ? reason : amount_alone(&arena, "s", trial_seconds(trial)));
    if (progress->verbose || hash_bytes(str_of(line)) != progress->last_outcome)
        say(progress, "%s", line);
    progress->last_outcome = hash_bytes(str_of(line));
}

static void tell_of_case(struct progress *progress, size_t case_index, struct case_stop stop)
{
    AUTO_ARENA arena = {0};
    const struct outline *outline = &progress->record->outline;
    bool is_wanted = progress->verbose ||
                     (progress->mode == PROGRESS_PLAIN && outline->cases.count > 1 && stop.reason != STOP_BUDGET &&
                      (outline->cases.count <= FEW_CASES || clock_seconds() - progress->said_at >= PLAIN_SECONDS));
    if (is_wanted && stop.reason != STOP_NOT_YET)
        say(progress, "[%s] %s: %s%s%s", describe_counts(progress, &arena),
            case_phrase(&arena, &outline->cases.items[case_index]), count_of(&arena, stop.rounds, "round"),
            stop.reason == STOP_ROUNDS_DONE ? "" : ", ",
            stop.reason == STOP_ROUNDS_DONE ? "" : wording_stop(stop.reason));
}

static void on_recorded(struct run_observer *observer, const struct event *event)
{
    struct progress *progress = (struct progress *)observer;
    if (event->kind == EVENT_FINALISTS) { /* the time that is left is reckoned from the race alone */
        progress->budget_left -= clock_seconds() - progress->began;
        progress->began = clock_seconds();
    }
    if (event->kind == EVENT_TAKE) { /* the case starts afresh */
        progress->failures -= progress->failures_of_case[event->take.case_index];
        progress->failures_of_case[event->take.case_index] = 0;
    }
    if (progress->mode != PROGRESS_NONE && event->kind == EVENT_TRIAL)
        tell_of_trial(progress, event->trial);
    if (progress->mode != PROGRESS_NONE && event->kind == EVENT_CASE_STOP)
        tell_of_case(progress, event->case_stop.case_index, event->case_stop.stop);
}

static void on_printed(struct run_observer *observer, int stream, struct str bytes)
{
    struct progress *progress = (struct progress *)observer;
    AUTO_ARENA arena = {0};
    if (bytes.len && !memchr(bytes.data, '\0', bytes.len))
        bytes = str_of(secrets_hide(&arena, arena_str(&arena, bytes)));
    clear_line(progress);
    emit(progress->keeps_stdout ? STDERR_FILENO : stream, bytes);
}

static void on_began(struct run_observer *observer, const struct plan *plan, const struct record *record)
{
    struct progress *progress = (struct progress *)observer;
    progress->plan = plan;
    progress->record = record;
    progress->style = style_for(STDERR_FILENO);
    progress->case_index = progress->variant_index = NO_INDEX;
    progress->began = progress->said_at = clock_seconds();
    free(progress->failures_of_case);
    progress->failures_of_case = memory_new(record->outline.cases.count, sizeof(size_t));
    progress->budget_left = record->outline.rounds.budget - record_seconds(record);
    progress->cases_at_start = record->stopped_cases;
    FOR_EACH (trial, &record->trials)
        progress->trials_at_start +=
            (*trial)->kind == TRIAL_TIMED && record->cases[(*trial)->case_index].stop.reason == STOP_NOT_YET;
}

static void on_ended(struct run_observer *observer)
{
    struct progress *progress = (struct progress *)observer;
    clear_line(progress);
    free(progress->failures_of_case);
    buffer_release(&progress->what);
    buffer_release(&progress->estimate);
    *progress = (struct progress){*observer, .mode = progress->mode, .verbose = progress->verbose};
}

struct progress progress_for(const struct invocation *call)
{
    bool is_live = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
    enum progress_mode shown = is_live ? PROGRESS_LIVE : PROGRESS_PLAIN;
    return (struct progress){.observer = {on_starting, on_waiting, on_recorded, on_printed, on_began, on_ended},
                             .mode = option_given(call, "quiet") ? PROGRESS_NONE : shown,
                             .verbose = option_given(call, "verbose")};
}
