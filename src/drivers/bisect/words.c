/* A bisect in words: the answer of each step, and the result. */
#include "base/shell_words.h"
#include "base/units.h"
#include "drivers/bisect/bisect.h"
#include "report/words/amount.h"

#include <math.h>

enum { MOST_SUSPECTS_SHOWN = 20 };

static const char *gap_text(const struct bisect *bisect, double gap)
{
    struct arena *arena = bisect->driver.arena;
    if (bisect->target.by_difference)
        return arena_printf(arena, "%s%s", gap > 0 ? "+" : "", amount_alone(arena, bisect->target.metric.unit, gap));
    return arena_printf(arena, "%+.*f%%", fabs(gap) < 0.01 ? 2 : 1, expm1(gap) * 100);
}

/* "+9.8% (+9.1% to +10.6%)" */
static const char *size_of(const struct bisect *bisect, const struct answer *answer)
{
    if (!isfinite(answer->interval.low) || !isfinite(answer->interval.high))
        return gap_text(bisect, answer->gap);
    return arena_printf(bisect->driver.arena, "%s (%s to %s)", gap_text(bisect, answer->gap),
                        gap_text(bisect, answer->interval.low), gap_text(bisect, answer->interval.high));
}

/* "wall", "time of size=64 in the case large" */
static const char *target_text(const struct bisect *bisect)
{
    const struct target *target = &bisect->target;
    bool has_cases = bisect->driver.plan.outline.axes.count > 0;
    return arena_printf(bisect->driver.arena, "%s%s%s%s%s", metric_label(bisect->driver.arena, &target->metric),
                        *target->series ? " of " : "", target->series, has_cases ? " in the case " : "",
                        has_cases ? target->case_name : "");
}

void bisect_say_answer(const struct bisect *bisect, enum question_kind kind, const struct answer *answer)
{
    static const char *const words[] = {[ANSWER_OPEN] = "undecided",
                                        [ANSWER_UNCHANGED] = "unchanged",
                                        [ANSWER_PARTIAL] = "partly changed",
                                        [ANSWER_CHANGED] = "changed",
                                        [ANSWER_BROKEN] = "cannot be measured",
                                        [ANSWER_REFERENCE_BROKEN] = "the reference cannot be measured"};
    if (answer->reason)
        driver_say(&bisect->driver, "  %s: %s", words[answer->kind], answer->reason);
    else
        driver_say(&bisect->driver, "  %s: %s %s in %s", words[answer->kind], target_text(bisect),
                   kind == QUESTION_SIDE ? gap_text(bisect, answer->gap) : size_of(bisect, answer),
                   count_of(bisect->driver.arena, answer->rounds, "round"));
}

PRINTF_LIKE(2, 3) static void add_line(struct bisect *bisect, const char *format, ...)
{
    ARRAY_ADD(bisect->driver.arena, &bisect->driver.result, ARENA_FORMAT(bisect->driver.arena, format));
}

/* Adds nothing for NULL, or once git has failed. */
static void add_commit(struct bisect *bisect, const char *start, const char *commit, struct error *err)
{
    const char *description;
    if (commit && !error_is_set(err) &&
        repository_describe(&bisect->repository, commit, bisect->driver.arena, &description, err))
        add_line(bisect, "%s%s", start, description);
}

static void add_culprit(struct bisect *bisect, struct error *err)
{
    struct arena *arena = bisect->driver.arena;
    const struct answer *change = &bisect->change;
    add_commit(bisect, "The culprit is ", bisect->culprit, err);
    add_line(bisect, "It is %s than its parent %s: %s %s, in %s.",
             (change->gap > 0) == bisect->target.metric.higher_is_better ? "better" : "worse",
             commit_short(arena, bisect->parent), target_text(bisect), size_of(bisect, change),
             count_of(arena, change->rounds, "round"));
    if (bisect->culprit_is_merge)
        add_line(bisect, "It is a merge, and no commit of the merged branch was shown to have the change by itself.");
    if (bisect_share(bisect) == SHARE_PART)
        add_line(bisect, "That is only a part of the whole change. Bisect before and after it for the rest.");
    if (bisect_share(bisect) == SHARE_MORE)
        add_line(bisect, "That is more than the whole change, so other commits took some of it back.");
    add_commit(bisect, "Merged by ", bisect->merge, err);
    ARRAY_ADD_ALL(arena, &bisect->driver.result, &bisect->findings);
    add_line(bisect, "%s", bisect->culprit);
}

static void add_more_time(struct bisect *bisect)
{
    const struct driver *driver = &bisect->driver;
    bool lacks_budget = driver->is_out_of_budget, has_budget = driver->budget > 0;
    add_line(bisect, "%s more time: assay bisect --resume %s%s%s",
             lacks_budget ? "Allow" : "Use a quieter machine, or allow", shell_quote(driver->arena, driver->folder),
             lacks_budget
                 ? ""
                 : arena_printf(driver->arena, " --max-time %.0fs", ceil(driver->plan.outline.rounds.max_time * 4)),
             has_budget ? arena_printf(driver->arena, " --budget %s", duration_text(driver->arena, driver->budget * 4))
                        : "");
    if (bisect->target.slices_advice)
        add_line(bisect, "Or %s", bisect->target.slices_advice);
}

static void add_progress(struct bisect *bisect, struct error *err)
{
    struct arena *arena = bisect->driver.arena;
    const struct chain *window = &bisect->window;
    add_line(bisect, "The budget of %s ended in step %u, before anything was confirmed.",
             duration_text(arena, bisect->driver.budget), bisect->driver.steps);
    if (window->count > 1) {
        add_commit(bisect, arena_printf(arena, "The steps so far point to %zu commits, from ", window->count),
                   window->items->commit, err);
        add_commit(bisect, "  to ", ARRAY_LAST(window)->commit, err);
    } else if (window->count) {
        add_commit(bisect, "The steps so far point to ", window->items->commit, err);
    }
    add_more_time(bisect);
}

static void add_range(struct bisect *bisect, struct error *err)
{
    struct arena *arena = bisect->driver.arena;
    size_t count = bisect->suspects.count;
    add_line(bisect, "The change is in one of %s, oldest first:", count_of(arena, count, "commit"));
    for (size_t i = 0; i < count; i++)
        if (i + 1 < MOST_SUSPECTS_SHOWN || i + 1 == count)
            add_commit(bisect, "  ", bisect->suspects.items[i], err);
        else if (i + 1 == MOST_SUSPECTS_SHOWN)
            add_line(bisect, "  ...");
    add_commit(bisect, "Merged by ", bisect->merge, err);
    add_line(bisect, "Together they make %s %s.", target_text(bisect), size_of(bisect, &bisect->change));
    if (bisect_share(bisect) == SHARE_PART)
        add_line(bisect, "That is only a part of the whole change. Bisect before and after them for the rest.");
    if (bisect->broken)
        add_line(bisect, "%s could not be built or run.", count_of(arena, bisect->broken, "commit"));
    if (bisect->open) {
        add_line(bisect, "Noise left %s undecided.", count_of(arena, bisect->open, "step"));
        add_more_time(bisect);
    }
}

static void add_unconfirmed(struct bisect *bisect, struct error *err)
{
    const struct answer *change = &bisect->change;
    const char *before = bisect->suspects.count ? "the commit before it" : "its parent";
    if (bisect->suspects.count)
        add_line(bisect, "The search ended at a range of %zu commits, which is not listed.", bisect->suspects.count);
    else
        add_commit(bisect, "The search ended at ", bisect->culprit, err);
    if (change->reason)
        add_line(bisect, "It cannot be confirmed against %s: %s.", before, change->reason);
    else
        add_line(bisect, "Against %s it shows %s, which does not confirm it.%s", before, size_of(bisect, change),
                 change->kind == ANSWER_OPEN ? "" : " The change may be spread over many commits.");
    if (change->kind == ANSWER_OPEN || bisect->open)
        add_more_time(bisect);
}

bool bisect_write_result(struct bisect *bisect, struct error *err)
{
    struct arena *arena = bisect->driver.arena;
    const char *good = commit_short(arena, bisect->good), *bad = commit_short(arena, bisect->bad);
    const char *base = commit_short(arena, bisect->span.base);
    double seconds = bisect->driver.budget - driver_seconds_left(&bisect->driver);
    if (limit_is_overrun(bisect->driver.budget, seconds))
        add_line(bisect, "It took %s, which is over its budget: no build or round is cut short.",
                 duration_text(arena, seconds));
    if (bisect->target.case_name)
        add_line(bisect, "From %s to %s, %s: %s %s.", good, bad, count_of(arena, bisect->span.count, "commit"),
                 target_text(bisect), size_of(bisect, &bisect->ends));
    if (bisect->ends.dissent)
        add_line(bisect, "Count and time disagree: %s %s. To follow the time, bisect wall.", bad, bisect->ends.dissent);
    if (bisect->other_changes)
        add_line(bisect, "%zu more of the series changed; choose one with --only or --series.", bisect->other_changes);
    if (bisect->edits)
        add_line(bisect, "Your uncommitted edits (%s) were not measured.", bisect->edits);
    if (members_find(&bisect->driver.request.options, "reuse-builds"))
        add_line(bisect, "Builds of earlier runs were reused where the cache had them, as --reuse-builds asks.");
    FOR_EACH (commit, &bisect->undone)
        add_commit(bisect, "A later commit took back the change of ", *commit, err);
    switch (bisect->outcome) {
    case BISECT_FOUND:
        add_culprit(bisect, err);
        break;
    case BISECT_RANGE:
        add_range(bisect, err);
        break;
    case BISECT_UNCONFIRMED:
        add_unconfirmed(bisect, err);
        break;
    case BISECT_OUT_OF_BUDGET:
        add_progress(bisect, err);
        break;
    case BISECT_ENDS_SAME:
        add_line(bisect,
                 "The ends do not differ by more than the margin of %g%%, so there is nothing to find. For a smaller "
                 "change, lower --margin.",
                 bisect->driver.plan.outline.compare.margin * 100);
        break;
    case BISECT_ENDS_OPEN:
        add_line(bisect, "The ends are not shown to differ, so nothing was searched.");
        add_more_time(bisect);
        break;
    case BISECT_DIVERGED:
        add_line(bisect,
                 "The two parted at %s, which is like %s already, so the change is on the other branch: bisect from %s "
                 "to %s.",
                 base, bad, base, good);
        break;
    }
    return !error_is_set(err);
}
