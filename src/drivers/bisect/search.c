/* Which commits to measure, and what their answers add up to. */
#include "drivers/bisect/bisect.h"

#include "stats/betting.h"

#include <math.h>

/* Each open step has cost a whole budget, and the next is unlikely to fare better. */
enum { MOST_OPEN_STEPS = 3, MOST_OVERTURNED = 2 };
/* A commit with less of the ends' gap than this is not what was looked for. */
static const double LEAST_SHARE = 0.2;

static bool refuse_broken(const struct bisect *bisect, const char *which, const char *commit,
                          const struct answer *answer, struct error *err)
{
    return FAIL(err, "the %s commit, %s, cannot be measured: %s", which, commit_short(bisect->driver.arena, commit),
                answer->reason);
}

static bool ask_of_good(struct bisect *bisect, struct question question, size_t left, struct answer *answer,
                        struct error *err)
{
    question.reference = bisect->good;
    return bisect_ask(bisect, question, left, answer, err) &&
           (answer->kind != ANSWER_REFERENCE_BROKEN || refuse_broken(bisect, "first", bisect->good, answer, err));
}

/* The evidence at which this many tests are all right, with the spec's confidence. */
static double goal_for(const struct bisect *bisect, double tests)
{
    return tests / (1 - bisect->driver.plan.outline.compare.confidence);
}

static struct question size_question(const struct bisect *bisect, const char *reference, const char *candidate)
{
    double level = bisect->ends.gap * LEAST_SHARE;
    return (struct question){QUESTION_SIZE, reference, candidate, &bisect->target, level, goal_for(bisect, 2)};
}

/* Every step rests on half of the ends' gap, so a rough or brief look at it is followed by another. */
static bool compare_ends(struct bisect *bisect, struct error *err)
{
    struct answer *ends = &bisect->ends, again;
    if (!ask_of_good(bisect, (struct question){QUESTION_ENDS, .candidate = bisect->bad}, bisect->span.count, ends, err))
        return false;
    if (ends->kind == ANSWER_BROKEN)
        return refuse_broken(bisect, "second", bisect->bad, ends, err);
    bool seem_same = ends->kind == ANSWER_UNCHANGED && !bisect->target.by_difference;
    if (!(seem_same && ends->is_brief) &&
        !(ends->kind == ANSWER_CHANGED && (ends->is_brief || !answer_is_precise(ends))))
        return true;
    driver_say(&bisect->driver, "  Every step rests on the size of this, so it gets a closer look.");
    struct question question = size_question(bisect, bisect->good, bisect->bad);
    /* The first look may be several times too large. */
    question.level = copysign(seem_same ? log1p(bisect->driver.plan.outline.compare.margin) : BETTING_TIE, ends->gap);
    if (!ask_of_good(bisect, question, bisect->span.count, &again, err))
        return false;
    if (again.kind == ANSWER_BROKEN)
        return refuse_broken(bisect, "second", bisect->bad, &again, err);
    /* A first look that the second does not bear out shows neither a change nor sameness. */
    again.dissent = ends->dissent;
    *ends = again;
    if (again.kind != ANSWER_CHANGED)
        ends->kind = seem_same && fabs(again.gap) < fabs(question.level) ? ANSWER_UNCHANGED : ANSWER_OPEN;
    return true;
}

/* What a search looks for: the first commit that gets this kind of answer, at this gap from the reference. */
struct aim {
    const char *reference;
    double level;
    enum answer_kind sought;
};

/* Gives ANSWER_CHANGED, ANSWER_UNCHANGED, ANSWER_PARTIAL or, for a commit to step around, ANSWER_OPEN. */
static bool take_side(struct bisect *bisect, struct aim *aim, const char *commit, size_t left, enum answer_kind *kind,
                      struct error *err)
{
    double steps = fmax(ceil(log2((double)bisect->span.count)), 2);
    struct question question = {QUESTION_SIDE,   aim->reference, commit,
                                &bisect->target, aim->level,     goal_for(bisect, steps)};
    struct answer answer = {ANSWER_REFERENCE_BROKEN};
    if (!text_equal(aim->reference, bisect->good) && !bisect_ask(bisect, question, left, &answer, err))
        return false;
    if (answer.kind == ANSWER_REFERENCE_BROKEN) {
        aim->reference = bisect->good;
        if (!ask_of_good(bisect, question, left, &answer, err))
            return false;
    }
    bisect->broken += answer.kind == ANSWER_BROKEN;
    bisect->open += answer.kind == ANSWER_OPEN;
    *kind = answer.kind == ANSWER_BROKEN ? ANSWER_OPEN : answer.kind;
    return true;
}

/* The same, but a part of the change means that there are two or more. From here on, the search is for the earlier. */
static bool test(struct bisect *bisect, struct aim *aim, const char *commit, size_t left, enum answer_kind *kind,
                 struct error *err)
{
    if (!take_side(bisect, aim, commit, left, kind, err))
        return false;
    if (*kind == ANSWER_PARTIAL && aim->sought == ANSWER_CHANGED)
        aim->level = bisect->ends.gap / 4;
    *kind = *kind == ANSWER_PARTIAL ? ANSWER_CHANGED : *kind;
    return true;
}

/* What is known of one commit. */
struct mark {
    enum answer_kind kind;
    unsigned times; /* that it was given; 0 if the commit is untried */
};

/* The commits first..last of a chain are in question, and last is known to be of the kind that is sought. */
struct window {
    const struct chain *chain;
    struct mark *marks;
    size_t first, last;
};

static struct window whole_window(struct bisect *bisect, const struct aim *aim, const struct chain *chain)
{
    struct window window = {chain, ARENA_ARRAY(bisect->driver.arena, struct mark, chain->count), 0, chain->count - 1};
    window.marks[window.last] = (struct mark){aim->sought, 2};
    return window;
}

static void fit_window(struct window *window, const struct aim *aim)
{
    for (window->first = window->last = 0; window->marks[window->last].kind != aim->sought; window->last++)
        if (window->marks[window->last].kind != ANSWER_OPEN)
            window->first = window->last + 1;
}

/* The middle of the longest untried stretch, since commits that do not build tend to be neighbours. */
static size_t choose_next(const struct window *window)
{
    size_t best = NO_INDEX, longest = 0;
    for (size_t start = window->first, at = start; at < window->last; at++) {
        start = window->marks[at].times ? at + 1 : start;
        if (at + 1 - start > longest) {
            longest = at + 1 - start;
            best = start + longest / 2;
        }
    }
    return best;
}

static bool narrow(struct bisect *bisect, struct aim *aim, struct window *window, struct error *err)
{
    for (size_t next;
         bisect->open < MOST_OPEN_STEPS * (1 + bisect->overturned) && (next = choose_next(window)) != NO_INDEX;) {
        window->marks[next].times = 1;
        if (!test(bisect, aim, window->chain->items[next].commit, window->last - window->first + 1,
                  &window->marks[next].kind, err))
            return false;
        fit_window(window, aim);
        if (aim->sought == ANSWER_CHANGED)
            bisect->window = (struct chain){window->chain->items + window->first, window->last - window->first + 1};
    }
    return true;
}

/* One wrong step puts the change outside the window, and that step is then at one of its edges. So each edge is
 * measured again, and gives way unless it comes out as before. */
static bool check_edges(struct bisect *bisect, struct aim aim, struct window *window, bool *has_moved,
                        struct error *err)
{
    size_t edges[] = {window->first - 1, window->last};
    *has_moved = false;
    for (size_t i = window->first ? 0 : 1; i < COUNT_OF(edges) && !*has_moved; i++) {
        struct mark *mark = &window->marks[edges[i]];
        enum answer_kind kind;
        if (mark->times > 1)
            continue;
        if (!(window->first < window->last ? take_side : test)(bisect, &aim, window->chain->items[edges[i]].commit,
                                                               window->last - window->first + 1, &kind, err))
            return false;
        *has_moved = kind != mark->kind;
        bool is_overturned =
            *has_moved && (kind == ANSWER_CHANGED || kind == ANSWER_UNCHANGED) && bisect->overturned < MOST_OVERTURNED;
        bisect->overturned += is_overturned;
        *mark = *has_moved ? (struct mark){is_overturned ? kind : ANSWER_OPEN, 1} : (struct mark){kind, 2};
    }
    fit_window(window, &aim);
    return true;
}

/* Measures the window's last commit against the one before its first. A range must hold half of the whole change. */
static bool confirm(struct bisect *bisect, const struct window *window, struct error *err)
{
    const struct link *first = &window->chain->items[window->first], *last = &window->chain->items[window->last];
    bool is_range = first < last;
    bisect->culprit = last->commit;
    bisect->culprit_is_merge = last->parents.count > 1;
    bisect->parent = first->parents.count ? first->parents.items[0] : NULL;
    bisect->suspects = (struct texts){0};
    for (const struct link *link = first; is_range && link <= last; link++)
        ARRAY_ADD(bisect->driver.arena, &bisect->suspects, link->commit);
    bisect->change = (struct answer){ANSWER_REFERENCE_BROKEN, .reason = "it has none"};
    struct question question = size_question(bisect, bisect->parent, last->commit);
    question.level = is_range ? bisect->ends.gap / 2 : question.level;
    if (bisect->parent && !bisect_ask(bisect, question, window->last - window->first + 1, &bisect->change, err))
        return false;
    bisect->change_folder = bisect->driver.step_folder;
    if (bisect->change.kind == ANSWER_CHANGED)
        bisect->outcome = is_range ? BISECT_RANGE : BISECT_FOUND;
    return true;
}

static bool search(struct bisect *bisect, struct aim *aim, const struct chain *chain, const struct texts *known,
                   size_t *place, struct error *err);

/* A branch lacks what the main line has gained since the two last met, so its commits are compared with that one. */
static bool search_branches(struct bisect *bisect, double level, const struct link *merge, const struct texts *known,
                            struct error *err)
{
    struct texts before = {known->items, known->count};
    for (size_t i = 1; i < merge->parents.count && bisect->outcome == BISECT_UNCONFIRMED; i++) {
        const char *tip = merge->parents.items[i], *base;
        struct chain branch;
        ARRAY_ADD(bisect->driver.arena, &before, merge->parents.items[i - 1]);
        if (!lineage_chain(&bisect->repository, tip, &before, bisect->driver.arena, &branch, err) ||
            !lineage_base(&bisect->repository, merge->parents.items[0], tip, bisect->driver.arena, &base, err))
            return false;
        struct aim aim = {base ?: bisect->good, level, ANSWER_CHANGED};
        enum answer_kind kind = ANSWER_UNCHANGED;
        size_t place;
        if ((branch.count && !test(bisect, &aim, tip, branch.count + 1, &kind, err)) ||
            (kind == ANSWER_CHANGED && !search(bisect, &aim, &branch, &before, &place, err)))
            return false;
    }
    bisect->merge = bisect->outcome == BISECT_UNCONFIRMED ? NULL : merge->commit;
    return true;
}

/* *place is the first commit of the chain that is known to have the change. */
static bool search(struct bisect *bisect, struct aim *aim, const struct chain *chain, const struct texts *known,
                   size_t *place, struct error *err)
{
    struct window window = whole_window(bisect, aim, chain);
    double first_level = aim->level;
    bisect->outcome = BISECT_UNCONFIRMED;
    for (bool has_moved = true; has_moved;) {
        if (!narrow(bisect, aim, &window, err))
            return false;
        *place = window.last;
        bool is_range = window.first < window.last;
        if (!is_range && (!search_branches(bisect, aim->level, &chain->items[window.last], known, err) ||
                          (bisect->outcome == BISECT_UNCONFIRMED && !confirm(bisect, &window, err))))
            return false;
        if (bisect->outcome != BISECT_UNCONFIRMED)
            return true;
        /* A range is never that of a small part of the change. */
        aim->level = is_range ? first_level : aim->level;
        if (!check_edges(bisect, *aim, &window, &has_moved, err))
            return false;
    }
    return window.first == window.last || confirm(bisect, &window, err);
}

enum share_of_whole bisect_share(const struct bisect *bisect)
{
    struct interval change = bisect->change.interval, ends = bisect->ends.interval;
    double slack = fabs(bisect->ends.gap) * LEAST_SHARE / 2;
    bool is_above = change.low > ends.high + slack, is_below = change.high < ends.low - slack;
    if (!is_above && !is_below)
        return SHARE_WHOLE;
    return is_above == (bisect->ends.gap > 0) ? SHARE_MORE : SHARE_PART;
}

static struct chain chain_after(struct chain chain, size_t place)
{
    return (struct chain){chain.items + place + 1, chain.count - place - 1};
}

/* A change beyond that of the ends was taken back later. If a commit took all of it back, *rest becomes what follows
 * that one; otherwise it becomes empty. */
static bool skip_past_undoing(struct bisect *bisect, struct chain *rest, struct error *err)
{
    struct aim fall = {bisect->good, (bisect->change.gap + bisect->ends.gap) / 2, ANSWER_UNCHANGED};
    struct aim rise = {bisect->good, bisect->ends.gap / 2, ANSWER_CHANGED};
    struct window window = whole_window(bisect, &fall, rest);
    enum answer_kind kind = ANSWER_CHANGED;
    if (!narrow(bisect, &fall, &window, err))
        return false;
    struct chain later = chain_after(*rest, window.last);
    if (later.count && !test(bisect, &rise, rest->items[window.last].commit, later.count + 1, &kind, err))
        return false;
    *rest = kind == ANSWER_UNCHANGED ? later : (struct chain){0};
    return true;
}

static bool search_main_line(struct bisect *bisect, struct aim *aim, struct error *err)
{
    struct texts known = {&bisect->good, 1};
    struct chain rest;
    if (!lineage_chain(&bisect->repository, bisect->bad, &known, bisect->driver.arena, &rest, err))
        return false;
    for (size_t place; search(bisect, aim, &rest, &known, &place, err);) {
        rest = chain_after(rest, place);
        if (bisect->outcome != BISECT_FOUND || bisect_share(bisect) != SHARE_MORE || !rest.count)
            return true;
        if (!skip_past_undoing(bisect, &rest, err))
            return false;
        if (!rest.count)
            return true;
        ARRAY_ADD(bisect->driver.arena, &bisect->undone, bisect->culprit);
        bisect->merge = NULL;
    }
    return false;
}

bool bisect_search(struct bisect *bisect, struct error *err)
{
    if (!compare_ends(bisect, err))
        return false;
    if (bisect->ends.kind != ANSWER_CHANGED) {
        bisect->outcome = bisect->ends.kind == ANSWER_UNCHANGED ? BISECT_ENDS_SAME : BISECT_ENDS_OPEN;
        return true;
    }
    struct aim aim = {bisect->good, bisect->ends.gap / 2, ANSWER_CHANGED};
    enum answer_kind base = ANSWER_UNCHANGED;
    if (!text_equal(bisect->span.base, bisect->good) &&
        !test(bisect, &aim, bisect->span.base, bisect->span.count, &base, err))
        return false;
    if (base != ANSWER_CHANGED)
        return search_main_line(bisect, &aim, err);
    bisect->outcome = BISECT_DIVERGED;
    return true;
}
