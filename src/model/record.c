#include "model/record.h"

#include "model/hiding.h"
#include "model/layouts.h"
#include "model/packed_rows.h"
#include "model/record_units.h"
#include "model/whole_tree.h"

#include <math.h>

const char *const stop_reason_names[] = {"unfinished", "rounds",   "decided", "precise", "steady",
                                         "max-rounds", "max-time", "budget",  "failing", "skipped"};
const char *const note_kind_names[] = {"info", "warning", "failure"};
const char *const note_code_names[] = {"other",     "damage", "setting",         "throttled", "slices",
                                       "extractor", "metric", "failure-pattern", "stop-if"};

void record_begin(struct record *record)
{
    record->cases = ARENA_ARRAY(&record->arena, struct case_record, record->outline.cases.count);
}

void record_replace_cases(struct record *record, const struct outline *listed)
{
    size_t kept = MIN(record->outline.cases.count, listed->cases.count);
    record->cases = array_move(&record->arena, record->cases, kept, listed->cases.count, sizeof *record->cases);
    record->outline = *listed;
}

void record_release(struct record *record)
{
    arena_release(&record->arena);
    *record = (struct record){0};
}

double record_seconds(const struct record *record)
{
    double seconds = 0;
    const struct trial *previous = NULL;
    FOR_EACH (trial, &record->trials) {
        bool follows = previous && previous->writer == (*trial)->writer;
        seconds += follows ? fmax((double)((*trial)->ended_ns - previous->ended_ns) / 1e9, 0) : trial_seconds(*trial);
        previous = *trial;
    }
    return seconds;
}

bool record_ran_out(const struct record *record)
{
    return FIND_AMONG(one, record->cases, record->outline.cases.count, one->stop.reason == STOP_BUDGET);
}

bool record_is_complete(const struct record *record)
{
    return record->stopped_cases == record->outline.cases.count;
}

struct value record_get_provenance(const struct record *record, const char *section, const char *name)
{
    return value_get(value_get(value_map(record->provenance), section), name);
}

struct request_record request_copy(struct arena *arena, const struct request_record *request)
{
    struct request_record copy = *request;
    layout_deepen((struct copier){arena}, &request_layout, &copy, NULL);
    return copy;
}

/* The trial that it is likely to have most in common with: its variant's last in this case, if that was lately. */
static const struct trial *similar_trial(const struct record *record, const struct trial *trial)
{
    enum { FARTHEST = 64 };
    const struct indices *trials = &record->cases[trial->case_index].trials;
    for (size_t back = 1; back <= trials->count && back <= FARTHEST; back++) {
        const struct trial *earlier = record->trials.items[trials->items[trials->count - back]];
        if (earlier->variant_index == trial->variant_index)
            return earlier;
    }
    return record->trials.count ? *ARRAY_LAST(&record->trials) : NULL;
}

static void supersede(struct record *record, const struct event *event)
{
    const struct indices *trials = &record->cases[event->supersede.case_index].trials;
    bool names_one_trial = event->supersede.round && event->supersede.variant_index != NO_INDEX;
    for (size_t i = trials->count; i-- > 0;) {
        struct trial *trial = record->trials.items[trials->items[i]];
        if (trial->kind == event->supersede.kind &&
            (!event->supersede.round || trial->round == event->supersede.round) &&
            (event->supersede.variant_index == NO_INDEX || trial->variant_index == event->supersede.variant_index)) {
            trial->kind = TRIAL_SUPERSEDED;
            if (names_one_trial && !trial->withdraws)
                return;
        }
    }
}

static void stop_case(struct record *record, size_t case_index, struct case_stop stop)
{
    record->stopped_cases -= record->cases[case_index].stop.reason != STOP_NOT_YET;
    record->stopped_cases += stop.reason != STOP_NOT_YET;
    record->cases[case_index].stop = stop;
}

static void add_note(struct record *record, const struct note *note)
{
    if (lookup_add_new(&record->notes_seen, &record->arena, str_of(note->text)))
        layout_deepen((struct copier){&record->arena}, &note_layout, ARRAY_ADD(&record->arena, &record->notes, *note),
                      NULL);
}

void record_note(struct record *record, enum note_kind kind, const char *format, ...)
{
    AUTO_ARENA arena = {0};
    record_apply(record, &(struct event){EVENT_NOTE, .note = {kind, ARENA_FORMAT(&arena, format)}});
}

void record_note_damage(struct record *record, const char *place, const char *text)
{
    record->damage = record->damage ?: arena_text(&record->arena, text);
    add_note(record, &(struct note){NOTE_WARNING, text, .code = CODE_DAMAGE, .place = place});
}

static void set_metric(struct record *record, const struct metric *metric)
{
    struct metrics *metrics = &record->outline.metrics;
    size_t index = metrics_find(metrics, metric->name);
    if (index == NO_INDEX)
        ARRAY_ADD(&record->arena, metrics, metric_copy(&record->arena, *metric));
    else
        metrics->items[index] = metric_copy(&record->arena, *metric);
    record_label_metric(record, metric->name);
    gate_judge_named(&record->outline);
}

static void add_provenance(struct record *record, const char *section, const char *name, struct value value)
{
    struct members *members = &record->provenance;
    if (section) {
        if (value_get(value_map(*members), section).kind != VALUE_MAP)
            members_set(&record->arena, members, arena_text(&record->arena, section), value_map((struct members){0}));
        members = &members_find(members, section)->map;
    }
    members_set(&record->arena, members, arena_text(&record->arena, name), value_copy(&record->arena, value));
}

static void settle_teardown(struct record *record, struct hook_target target)
{
    struct hook_target *owed = record->owed_teardowns.items;
    for (size_t i = record->owed_teardowns.count; i-- > 0;)
        if (owed[i].case_index == target.case_index && owed[i].variant_index == target.variant_index &&
            owed[i].worker == target.worker) {
            memmove(owed + i, owed + i + 1, (--record->owed_teardowns.count - i) * sizeof *owed);
            return;
        }
}

static void extend(struct record *record, struct rounds_rule rounds)
{
    record->outline.extended |= !record->outline.rounds.sequential && record->stopped_cases > 0;
    record->outline.rounds = rounds;
    record->has_new_rounds = true;
    for (size_t i = 0; i < record->outline.cases.count; i++)
        stop_case(record, i, (struct case_stop){.seconds = record->cases[i].stop.seconds});
}

static void take_case(struct record *record, size_t case_index, struct holder holder)
{
    struct case_record *taken = &record->cases[case_index];
    if ((COMPARE(holder.batch, taken->holder.batch) ?: COMPARE(holder.worker, taken->holder.worker)) < 0)
        return;
    taken->holder = holder;
    FOR_EACH (index, &taken->trials)
        record->trials.items[*index]->kind = TRIAL_SUPERSEDED;
    stop_case(record, case_index, (struct case_stop){0});
}

static bool is_from_holder(const struct record *record, const struct event *event, size_t case_index)
{
    return !event->worker || event->worker == record->cases[case_index].holder.worker;
}

/* Workers do not see each other's hashes, so only their sum can show a difference. */
static void compare_hashes(struct record *record, const struct event *event, struct arena *scratch)
{
    const char *section = event->provenance.section, *name = event->provenance.name;
    if (!event->worker || !str_is_among(str_of(section), "programs inputs files"))
        return;
    struct value known = record_get_provenance(record, section, name);
    bool is_forgotten = event->provenance.value.kind == VALUE_NIL && text_equal(section, "inputs");
    if (known.kind != VALUE_NIL && !is_forgotten && !value_equal(known, event->provenance.value))
        add_note(record,
                 &(struct note){NOTE_WARNING, arena_printf(scratch,
                                                           "%s was not the same file in all jobs, so cases may not be "
                                                           "comparable with each other. Do not rebuild during a run.",
                                                           name)});
}

static struct trial *keep_trial(struct record *record, const struct trial *trial, struct arena *scratch)
{
    struct trial *kept = ARENA_NEW(&record->arena, struct trial);
    *kept = trial_unshare(scratch, *trial);
    record_align_units(record, kept, scratch);
    if (record->outline.origin == ORIGIN_DIFF_OF_RUNS || record->outline.origin == ORIGIN_DIFF_OF_FILES)
        trial_unpack_rows(kept, scratch); /* a diff sorts them, and drops keys */
    else
        trial_pack_rows(kept, scratch);
    const char *packed = kept->judged->packed;
    kept->judged->packed = NULL;
    trial_make_thin(kept, &record->arena, scratch);
    layout_deepen((struct copier){&record->arena, &record->texts}, &trial_layout, kept, similar_trial(record, kept));
    if (packed) {
        struct shelved shelved = shelf_put(&record->shelf, &record->arena, str_of(packed));
        kept->judged = arena_copy(&record->arena, kept->judged, 1, sizeof *kept->judged);
        kept->judged->shelved = arena_copy(&record->arena, &shelved, 1, sizeof shelved);
    }
    return kept;
}

static void apply_trial(struct record *record, const struct event *event, struct arena *scratch)
{
    struct trial *kept = keep_trial(record, event->trial, scratch);
    record->row_count += trial_row_count(kept);
    if (!is_from_holder(record, event, kept->case_index))
        kept->kind = TRIAL_SUPERSEDED;
    if (kept->kind != TRIAL_TRY)
        LONG_ARRAY_ADD(&record->arena, &record->cases[kept->case_index].trials, record->trials.count);
    LONG_ARRAY_ADD(&record->arena, &record->trials, kept);
    const char *news = outline_follow_whole_tree(&record->outline, kept, &record->arena);
    if (news)
        add_note(record, &(struct note){NOTE_INFO, news});
}

void record_apply(struct record *record, const struct event *event)
{
    AUTO_ARENA scratch = {0};
    const struct event hidden = event_hide(&scratch, event);
    event = &hidden;
    switch (event->kind) {
    case EVENT_TRIAL:
        apply_trial(record, event, &scratch);
        break;
    case EVENT_SUPERSEDE:
        if (is_from_holder(record, event, event->supersede.case_index))
            supersede(record, event);
        break;
    case EVENT_CASE_STOP:
        if (is_from_holder(record, event, event->case_stop.case_index))
            stop_case(record, event->case_stop.case_index, event->case_stop.stop);
        break;
    case EVENT_NOTE:
        add_note(record, &event->note);
        break;
    case EVENT_METRIC:
        set_metric(record, &event->metric);
        break;
    case EVENT_PROVENANCE:
        compare_hashes(record, event, &scratch);
        add_provenance(record, event->provenance.section, event->provenance.name, event->provenance.value);
        break;
    case EVENT_SETUP:
        ARRAY_ADD(&record->arena, &record->owed_teardowns, event->target);
        break;
    case EVENT_TEARDOWN:
        settle_teardown(record, event->target);
        break;
    case EVENT_EXTEND:
        extend(record, event->rounds);
        break;
    case EVENT_TAKE:
        take_case(record, event->take.case_index, event->take.holder);
        break;
    case EVENT_POINT:
    case EVENT_FINALISTS:
    case EVENT_SEARCH:
        record_apply_search(record, event);
        break;
    case EVENT_KIND_COUNT:
        break;
    }
}
