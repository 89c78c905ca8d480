/* The end of a report: advice, warnings, why the cases stopped, and where it all came from. */
#include "base/shell_words.h"
#include "base/units.h"
#include "model/command_line.h"
#include "report/story/story.h"

#include <ctype.h>

/* Advice that differs only in its figures, or in offering a second remedy, is given once. */
static void gather_advice(struct story *story, struct texts *notes)
{
    struct lookup kinds = {0};
    ARRAY_OF(struct comparison_list) alike = {0};
    FOR_EACH (comparison, &story->judged) {
        if (!(*comparison)->advice || (*comparison)->verdict == VERDICT_INVALID)
            continue;
        AUTO_BUFFER kind = {0};
        add_without_figures(&kind, arena_str(story->arena, str_until(str_of((*comparison)->advice), ", or ")));
        struct comparison_list *list = LOOKUP_ITEM(&kinds, story->arena, buffer_str(&kind), &alike, {0});
        ARRAY_ADD(story->arena, list, *comparison);
    }
    FOR_EACH (list, &alike) {
        const struct comparison *first = list->items[0];
        FOR_EACH (comparison, list) /* the one that asks for the most */
            first = strverscmp((*comparison)->advice, first->advice) > 0 ? *comparison : first;
        const struct summary *own = first->variant;
        const char *advice = story_message(story, first->advice),
                   *more = list->count > 1 ? count_text(story->arena, list->count - 1) : NULL;
        if (list->count == story->judged.count && !ARRAY_FIND(c, list, !text_equal((*c)->advice, first->advice)))
            texts_addf(story->arena, notes, "%c%s", toupper((unsigned char)*advice), advice + (*advice != 0));
        else
            texts_addf(story->arena, notes, "%s%s%s: %s", story->mentions[own->variant_index],
                       story_place(story, own->case_index, own->keys, " in %s"),
                       prose_if(story->arena, ", and %s more like it", more), advice);
    }
}

static const char *describe_stops(struct story *story, enum stop_reason reason)
{
    struct texts names = {0};
    unsigned fewest = UINT32_MAX, most = 0;
    for (size_t i = 0; i < story->outline->cases.count; i++) {
        const struct case_stop *stop = &story->record->cases[i].stop;
        if (stop->reason != reason)
            continue;
        ARRAY_ADD(story->arena, &names, story_case_phrase(story, i));
        fewest = MIN(fewest, stop->rounds);
        most = MAX(most, stop->rounds);
    }
    if (!names.count)
        return NULL;
    const char *rounds = count_of(story->arena, most, "round"), *why = wording_stop(reason);
    const struct rounds_rule *rule = &story->outline->rounds;
    if (fewest < most)
        rounds = arena_printf(story->arena, "%u to %s", fewest, rounds);
    if (reason == STOP_MAX_TIME)
        why = arena_printf(story->arena, "%s (max_time is %s)", why, duration_text(story->arena, rule->max_time));
    if (reason == STOP_BUDGET)
        why = arena_printf(story->arena, "%s (%s for the run)", why, duration_text(story->arena, rule->budget));
    if (reason >= STOP_MAX_ROUNDS && reason <= STOP_BUDGET && (rule->precision > 0 || rule->cv > 0))
        why = arena_printf(story->arena, "%s, before all was settled and %s to %g%%. Allow more, or ask for less", why,
                           rule->precision > 0 ? "precise" : "steady",
                           100 * (rule->precision > 0 ? rule->precision : rule->cv));
    if (story->outline->cases.count == 1)
        return arena_printf(story->arena, "Stopped after %s: %s.", rounds, why);
    bool is_named = names.count < story->outline->cases.count && (names.count <= 3 || reason != STOP_DECIDED);
    return arena_printf(story->arena, "%s stopped after %s: %s.",
                        is_named ? story_case_list(story, &names, 3) : count_of(story->arena, names.count, "case"),
                        rounds, why);
}

static void gather_stops(struct story *story, struct texts *notes)
{
    for (enum stop_reason reason = STOP_DECIDED; reason <= STOP_FAILING; reason++) {
        bool is_news = story->outline->rounds.sequential || reason == STOP_BUDGET;
        const char *text = is_news ? describe_stops(story, reason) : NULL;
        bool goes_without_saying = story->is_in_sentences && (reason == STOP_DECIDED || reason == STOP_PRECISE);
        if (text && !goes_without_saying)
            ARRAY_ADD(story->arena, notes, text);
    }
}

static void tell_list(struct story *story, const char *heading, enum tone tone, const struct texts *items)
{
    story_add(story, BLOCK_HEADING, TONE_PLAIN, items->count ? heading : NULL);
    for (size_t i = 0; i < items->count && story_tells_item(story, i, items->count); i++)
        story_add(story, BLOCK_ITEM, tone, items->items[i]);
}

void story_tell_notes(struct story *story)
{
    struct texts warnings = TEXTS_MAP(story->arena, text, &story->analysis->warnings, story_message(story, *text));
    struct texts notes = TEXTS_MAP(story->arena, text, &story->analysis->notes, story_message(story, *text));
    if (story->outline->shard.count > 1)
        texts_addf(story->arena, &notes, "This is shard %u of %u. `assay merge` gives the report of them all.",
                   story->outline->shard.number, story->outline->shard.count);
    gather_stops(story, &notes);
    gather_advice(story, &notes);
    const char *suggestion = story_suggest_profile(story);
    if (suggestion)
        ARRAY_ADD(story->arena, &notes, suggestion);
    tell_list(story, "Warnings", TONE_CAUTION, &warnings);
    tell_list(story, "Notes", TONE_PLAIN, &notes);
}

static const char *describe_commit(struct story *story, struct value state)
{
    const char *commit = value_get_text(state, "commit");
    return commit ? arena_printf(story->arena, "commit %.12s%s", prose_text(story->arena, commit),
                                 value_get_bool(state, "dirty") ? " with changes" : "")
                  : NULL;
}

/* A branch moves, so only the hash says what was compared. */
const char *story_describe_commits(struct story *story)
{
    struct texts parts = {0};
    bool has_revisions = ARRAY_FIND(variant, &story->outline->variants, variant->commit);
    const char *working = describe_commit(story, value_get(value_map(story->record->provenance), "git"));
    for (size_t i = 0; i < story->outline->variants.count; i++) {
        const struct variant_outline *variant = story_variant(story, i);
        struct value clone = record_get_provenance(story->record, "clones", variant->name);
        const char *name = story->mentions[i], *of_clone = describe_commit(story, clone);
        if (variant->is_control)
            continue;
        if (variant->commit)
            texts_addf(story->arena, &parts, "%s is commit %.12s", name, prose_text(story->arena, variant->commit));
        else if (of_clone)
            texts_addf(story->arena, &parts, "%s uses %s (%s)", name, of_clone,
                       prose_name(story->arena, value_get_text(clone, "folder") ?: "."));
        else if (has_revisions && working && text_equal(variant->revision, "."))
            texts_addf(story->arena, &parts, "%s is %s", name, working);
    }
    return parts.count ? prose_list(story->arena, &parts, MAX(story->plan.most_rows / 6, 2)) : NULL;
}

static const char *describe_machine(struct story *story)
{
    static const char *const names[] = {"host", "cpu", "kernel", "started"};
    struct value provenance = value_map(story->record->provenance);
    struct texts parts = {0};
    FOR_EACH_ROW (name, names) {
        const char *text = value_get_text(provenance, *name);
        if (text)
            texts_addf(story->arena, &parts, "%s%s", text_equal(*name, "kernel") ? "Linux " : "",
                       prose_text(story->arena, text));
    }
    const char *commit = describe_commit(story, value_get(provenance, "git"));
    if (commit && ARRAY_FIND(variant, &story->outline->variants, !variant->commit))
        ARRAY_ADD(story->arena, &parts, commit);
    return parts.count ? texts_join(story->arena, &parts, ", ") : NULL;
}

/* What the spec's `provenance` asked to keep. */
static void tell_kept_facts(struct story *story)
{
    struct value provenance = value_map(story->record->provenance);
    struct members variables = value_get_map(provenance, "env"), commands = value_get_map(provenance, "commands");
    FOR_EACH (variable, &variables) {
        bool is_set = variable->value.kind != VALUE_NIL;
        const char *text =
            arena_printf(story->arena, "%s=%s", variable->name, value_display(story->arena, variable->value));
        story_say(story, BLOCK_ITEM, TONE_FAINT, "%s was %s", prose_name(story->arena, is_set ? text : variable->name),
                  is_set ? "set" : "not set");
    }
    FOR_EACH (command, &commands) {
        const char *printed = value_display(story->arena, command->value);
        story_say(story, BLOCK_ITEM, TONE_FAINT, "%s printed%s", prose_name(story->arena, command->name),
                  *printed ? ":" : " nothing");
        story_add(story, BLOCK_LOG, TONE_PLAIN, *printed ? printed : NULL);
    }
}

static void tell_where_the_rest_is(struct story *story)
{
    const char *folder = story->record->folder;
    if (!story->left_rows_out)
        return;
    story_add(story, BLOCK_HEADING, TONE_PLAIN, "The rest");
    story_say(story, BLOCK_PARAGRAPH, TONE_PLAIN, "Some rows are left out. %s",
              folder ? "They are all in the run folder's results.json and CSV files, and in:"
                     : "--format json or csv gives them all.");
    if (folder)
        story_add(story, BLOCK_COMMAND, TONE_PLAIN,
                  shell_join(story->arena, WORDS("assay", "report", folder, "--verbose")));
}

void story_tell_origin(struct story *story)
{
    const struct record *record = story->record;
    tell_where_the_rest_is(story);
    if (!story->plan.can_fold && !record->folder && members_find(&record->provenance, "clones"))
        story_add(story, BLOCK_PARAGRAPH, TONE_FAINT, prose_if(story->arena, "%s.", story_describe_commits(story)));
    /* Whoever typed the command, and kept nothing, needs no reminder of it. */
    if ((!story->plan.can_fold && !record->folder) || !record->request.argv.count)
        return;
    story_add(story, BLOCK_FOLD, TONE_PLAIN, "To reproduce");
    const char *line = record_command_line(record, &(struct texts){0}, story->arena);
    story_add(story, BLOCK_COMMAND, TONE_PLAIN, prose_shorten(story->arena, line, 2000));
    const struct rounds_rule *rule = &record->outline.rounds;
    if (record->has_new_rounds)
        story_say(story, BLOCK_ITEM, TONE_FAINT, "Then extended by `assay resume%s%s`",
                  rule->max && rule->min == rule->max ? arena_printf(story->arena, " --rounds %u", rule->max) : "",
                  rule->budget > 0
                      ? arena_printf(story->arena, " --budget %s", duration_text(story->arena, rule->budget))
                      : "");
    const char *machine = record->outline.origin == ORIGIN_RUN ? describe_machine(story) : NULL;
    if (!story->plan.can_fold)
        story_add(story, BLOCK_ITEM, TONE_FAINT, story_describe_commits(story));
    if (machine)
        story_say(story, BLOCK_ITEM, TONE_FAINT, "Run on %s", machine);
    if (record->folder)
        story_say(story, BLOCK_ITEM, TONE_FAINT, "Kept in %s", prose_name(story->arena, record->folder));
    if (story->plan.can_fold && !story->plan.can_sort) /* a page has all the provenance */
        tell_kept_facts(story);
}
