/* What failed, and why. */
#include "report/story/story.h"

enum { MOST_PLACES = 4 };

static const char *place_of(const struct story *story, const struct trial *trial)
{
    const char *name = story_case_phrase(story, trial->case_index);
    const char *variant = story->outline->variants.count > 1 ? story->mentions[trial->variant_index] : "";
    return arena_printf(story->arena, "%s%s%s", variant, *variant && *name ? " in " : "",
                        *name ? prose_name(story->arena, name) : "");
}

/* "3 warm-up trials of a, b and c" */
static const char *extent_of(const struct story *story, const struct failure_group *group)
{
    struct texts places = {0};
    FOR_EACH (trial, &group->places)
        ARRAY_ADD(story->arena, &places, places.count <= MOST_PLACES ? place_of(story, *trial) : "");
    enum trial_kind kind = group->first->kind;
    const char *noun = kind == TRIAL_WARMUP ? "warm-up" : kind == TRIAL_EVIDENCE ? "evidence trial" : "trial";
    const char *list = prose_list(story->arena, &places, MOST_PLACES);
    return arena_printf(story->arena, "%s%s%s", count_of(story->arena, group->trials, noun), *list ? " of " : "", list);
}

static void tell_log(struct story *story, const char *tail, const char *log)
{
    story_add(story, BLOCK_LOG, TONE_PLAIN, log_excerpt(story->arena, tail));
    story_add(story, BLOCK_PATH, TONE_PLAIN, log_path(story->arena, story->record, log));
}

static void tell_groups(struct story *story, const struct failure_groups *groups)
{
    size_t shown = story_items_to_show(story, groups->count);
    for (const struct failure_group *group = groups->items; shown && group < groups->items + shown; group++) {
        const struct trial *trial = group->first;
        const struct trial_extras *extras = trial_extras(trial);
        story_say(story, BLOCK_ITEM, trial->tolerated ? TONE_PLAIN : TONE_BAD, "%s%s%s",
                  wording_status(story->arena, trial), extras->reason ? ": " : "",
                  prose_text(story->arena, extras->reason));
        story_say(story, BLOCK_DETAIL, TONE_PLAIN, "%s%s", group->reasons_differ ? "The first of " : "",
                  extent_of(story, group));
        tell_log(story, trial->tolerated && extras->failure ? NULL : extras->log_tail, extras->log);
    }
    story_say_more(story, shown, groups->count);
}

static void tell_failed_steps(struct story *story, size_t count)
{
    size_t shown = story_items_to_show(story, count), told = 0;
    FOR_EACH (note, &story->record->notes) {
        if (note->kind != NOTE_FAILURE || told++ >= shown)
            continue;
        story_add(story, BLOCK_ITEM, TONE_BAD, prose_text(story->arena, note->text));
        tell_log(story, note->log_tail, note->log);
    }
    story_say_more(story, shown, count);
}

static void tell_invalid_cases(struct story *story, const struct indices *cases)
{
    size_t shown = story_items_to_show(story, cases->count);
    for (size_t i = 0; i < shown && i < cases->count; i++) {
        const char *name = story_case_phrase(story, cases->items[i]);
        story_say(story, BLOCK_ITEM, TONE_BAD, "invalid%s%s: %s", *name ? " in " : "",
                  *name ? prose_name(story->arena, name) : "",
                  prose_text(story->arena, story->analysis->cases[cases->items[i]].invalid));
    }
    story_say_more(story, shown, cases->count);
}

void story_tell_failures(struct story *story)
{
    struct indices invalid = {0};
    size_t steps = 0;
    for (size_t i = 0; i < story->outline->cases.count; i++)
        if (story->analysis->cases[i].invalid)
            ARRAY_ADD(story->arena, &invalid, i);
    FOR_EACH (note, &story->record->notes)
        steps += note->kind == NOTE_FAILURE;
    if (!story->failures.count && !invalid.count && !steps)
        return;
    story_add(story, BLOCK_HEADING, TONE_PLAIN, "Failures");
    tell_groups(story, &story->failures);
    tell_invalid_cases(story, &invalid);
    tell_failed_steps(story, steps);
}

void story_tell_tolerated(struct story *story)
{
    if (!story->tolerated.count)
        return;
    story_add(story, BLOCK_FOLD, TONE_PLAIN, "Tolerated failures");
    tell_groups(story, &story->tolerated);
}
