/* `assay plan`: walks through a run as the runner would, and writes each command. */
#include "plan/listing.h"

#include "analysis/slices.h"
#include "base/secrets.h"
#include "base/shell_words.h"
#include "base/utf8.h"
#include "model/value_json.h"
#include "plan/named_files.h"

enum { LONGEST_TEXT = 300 };

struct service_up {
    unsigned job;
    const char *identity;
    struct texts files; /* that its command names */
    bool is_stale;
};

struct listing {
    FILE *out;
    const struct plan *plan;
    const char *run_folder;
    struct arena scratch;
    size_t *order;
    bool *skipped;   /* by case, then variant */
    size_t from, to; /* the variants that run together: all of them, or in blocks one */
    /* Where in the run the next line belongs. */
    const char *label;
    struct bindings now;
    struct arena up_arenas[2]; /* the list is made anew for each trial, in these by turns */
    ARRAY_OF(struct service_up) up;
    size_t trials, starts;
};

static void write_line(struct listing *listing, const char *what, const char *text)
{
    AUTO_BUFFER line = {0};
    if (!listing->out)
        return;
    buffer_printf(&line, "%-10s ", what);
    utf8_add_printable(&line, str_of(secrets_hide(&listing->scratch,
                                                  arena_printf(&listing->scratch, "%s: %s", listing->label, text))));
    fprintf(listing->out, "%s\n", buffer_text(&line));
}

static void go_to(struct listing *listing, size_t case_index, size_t variant_index)
{
    arena_reset(&listing->scratch);
    listing->label = plan_label(listing->plan, case_index, variant_index, &listing->scratch);
    listing->now = plan_bindings(listing->plan, case_index, variant_index, &listing->scratch);
    listing->now.run_folder = listing->run_folder;
}

static const char *describe_step(struct listing *listing, struct step_spec spec, enum hook hook)
{
    struct bindings *bindings = &listing->now;
    struct arena *arena = bindings->scope.arena;
    const struct setting *condition = spec.condition;
    struct step step = {0};
    bool wanted = true;
    AUTO_ERROR err = {0};
    bindings->touched = 0;
    bool is_open = condition &&
                   (!setting_test(condition, &bindings->scope, &wanted, &err) || (bindings->touched & TOUCHED_OUTSIDE));
    if (!wanted && !is_open)
        return NULL;
    const char *text = "(known only once the trial has run)";
    spec.condition = NULL;
    if (recipe_for_step(bindings, &spec, &step, &err))
        text = step_display(bindings, &step);
    else if (spec.writes)
        text = "(known only when the step is due)";
    if (step.write.file && strlen(text) > strlen(step.write.file) + LONGEST_TEXT) /* half a secret would not be found */
        text = arena_printf(arena, "%.*s...", (int)strlen(step.write.file) + LONGEST_TEXT, secrets_hide(arena, text));
    /* To count what `order: variants` would save, a spec that was loaded for another order is listed too. */
    bool is_done =
        spec.says_per && listing->now.in_case && listing->now.variant && listing->plan->outline.order == ORDER_VARIANTS;
    FOR_EACH (service, &listing->up)
        service->is_stale |=
            !is_done && hook == HOOK_SETUP && step_file(&step) && texts_contain(&service->files, step_file(&step));
    return is_open ? arena_printf(arena, "%s  # if %s", text, setting_text(condition)) : text;
}

static void list_hook(struct listing *listing, enum hook hook)
{
    FOR_EACH (spec, launch_steps(&listing->now, hook)) {
        const char *text = describe_step(listing, *spec, hook);
        if (text)
            write_line(listing, hook_names[hook], text);
    }
}

static void list_hook_of(struct listing *listing, size_t case_index, size_t variant_index, enum hook hook)
{
    go_to(listing, case_index, variant_index);
    list_hook(listing, hook);
}

/* As run/conditions/services.c keeps them: one that is up as it is wanted does not start again. */
static void list_services(struct listing *listing, const struct services *wanted)
{
    struct arena *arena = &listing->up_arenas[listing->trials++ % 2];
    __typeof__(listing->up) before = listing->up;
    unsigned job = listing->now.job;
    arena_reset(arena);
    ARRAY_FORGET(&listing->up);
    FOR_EACH (other, &before)
        if (other->job != job)
            ARRAY_ADD(arena, &listing->up,
                      (struct service_up){other->job, arena_text(arena, other->identity),
                                          TEXTS_MAP(arena, file, &other->files, arena_text(arena, *file)),
                                          other->is_stale});
    FOR_EACH (service, wanted) {
        AUTO_BUFFER identity = {0};
        AUTO_ERROR err = {0};
        struct recipe recipe;
        if (!recipe_for_command(&listing->now, &service->command, &recipe, &err))
            continue;
        buffer_add(&identity, service->name);
        json_put_value(&(struct json_writer){.out = &identity}, NULL, service->given);
        struct texts files = {0};
        recipe_add_named_files(&recipe, &listing->scratch, &files);
        const struct service_up *now =
            ARRAY_ADD(arena, &listing->up,
                      (struct service_up){job, buffer_keep(&identity, arena),
                                          TEXTS_MAP(arena, file, &files, arena_text(arena, *file)), service->fresh});
        if (ARRAY_FIND(one, &before, one->job == job && !one->is_stale && text_equal(one->identity, now->identity)))
            continue;
        listing->starts++;
        write_line(listing, "service", recipe_display(&listing->now, &recipe));
    }
}

static void list_conditions(struct listing *listing)
{
    struct arena *arena = &listing->scratch;
    struct conditions conditions;
    struct recipe recipe;
    AUTO_ERROR err = {0};
    if (!launch_conditions(&listing->now, &conditions, &err))
        conditions = (struct conditions){0};
    list_services(listing, &conditions.services);
    list_hook(listing, HOOK_BEFORE);
    if (conditions.wait)
        write_line(listing, "wait", value_display(arena, conditions.wait->given));
    if (conditions.cold.count)
        write_line(listing, "cold", shell_join(arena, &conditions.cold));
    FOR_EACH (noise, &conditions.noises)
        write_line(listing, "noise",
                   recipe_for_command(&listing->now, &noise->command, &recipe, &err)
                       ? recipe_display(&listing->now, &recipe)
                       : value_display(arena, noise->given));
}

static const char *describe_launch(struct bindings *bindings, const struct trial_recipe *trial)
{
    AUTO_BUFFER text = {0};
    buffer_add(&text, recipe_display(bindings, &trial->recipe));
    if (trial->recipe.launch.stdin_path) {
        buffer_add(&text, " < ");
        shell_add_quoted(&text, trial->recipe.launch.stdin_path);
    }
    if (trial->stdout_file) {
        buffer_add(&text, " > ");
        shell_add_quoted(&text, trial->stdout_file);
    }
    if (trial->names.count)
        buffer_add(&text, " &");
    if (trial->recipe.command.cpus)
        buffer_printf(&text, "  # on CPUs %s", trial->recipe.command.cpus);
    return buffer_keep(&text, bindings->scope.arena);
}

static void list_launches(struct listing *listing, const char *what, const char *remark)
{
    struct trial_recipe trial;
    AUTO_ERROR err = {0};
    if (!recipe_for_trial(&listing->now, &trial, &err)) {
        write_line(listing, what, "(known only when the trial is due)");
        return;
    }
    struct trial_recipes launches = recipe_launches(&trial);
    FOR_EACH (one, &launches)
        write_line(listing, what, arena_printf(&listing->scratch, "%s%s", describe_launch(&listing->now, one), remark));
}

static void list_trial(struct listing *listing, struct trial trial)
{
    go_to(listing, trial.case_index, trial.variant_index);
    listing->now.round = trial.round;
    listing->now.warmup_index = trial.warmup_index;
    const char *variant_dir = plan_variant_dir(listing->plan, trial.case_index, trial.variant_index, &listing->scratch);
    listing->now.trial_dir = plan_trial_dir(variant_dir, &trial, &listing->scratch);
    if (trial.kind == TRIAL_EVIDENCE)
        listing->now.launch = listing->plan->variants[trial.variant_index].spec->evidence;
    if (trial.round == 1 && spec_uses(listing->plan->spec, SIMULATED_INSTRUCTIONS))
        list_launches(listing, "count", "  # under Valgrind, before each round that needs a count");
    list_conditions(listing);
    const char *what = arena_printf(&listing->scratch, "%s %u", trial.round ? "round" : trial_kind_names[trial.kind],
                                    trial.round ?: trial.warmup_index);
    list_launches(listing, trial.kind == TRIAL_EVIDENCE ? "evidence" : what, "");
    list_hook(listing, HOOK_AFTER);
}

static bool *skipped_at(struct listing *listing, size_t case_index, size_t variant_index)
{
    return &listing->skipped[case_index * listing->plan->outline.variants.count + variant_index];
}

static bool any_runs(struct listing *listing, size_t case_index)
{
    if (listing->plan->outline.order == ORDER_VARIANTS)
        return !*skipped_at(listing, case_index, listing->from);
    return memchr(skipped_at(listing, case_index, 0), false, listing->plan->outline.variants.count);
}

static bool has_own_hooks(struct listing *listing, size_t case_index, size_t variant_index)
{
    return !*skipped_at(listing, case_index, variant_index) && plan_sets_up(listing->plan, variant_index);
}

static void list_skips(struct listing *listing, size_t case_index)
{
    const struct setting *skip_if = listing->plan->spec->skip_if;
    for (size_t i = 0; i < listing->plan->outline.variants.count; i++) {
        go_to(listing, case_index, i);
        AUTO_ERROR err = {0};
        if (setting_test(skip_if, &listing->now.scope, skipped_at(listing, case_index, i), &err) &&
            *skipped_at(listing, case_index, i))
            write_line(listing, "skipped", setting_text(skip_if));
    }
}

static void list_opening(struct listing *listing, size_t case_index)
{
    if (listing->from == 0)
        list_skips(listing, case_index);
    if ((listing->from == 0 || listing->plan->outline.order == ORDER_VARIANTS) && any_runs(listing, case_index))
        list_hook_of(listing, case_index, NO_INDEX, HOOK_SETUP);
    for (size_t i = listing->from; i < listing->to; i++)
        if (has_own_hooks(listing, case_index, i))
            list_hook_of(listing, case_index, i, HOOK_SETUP);
    for (size_t i = listing->from; i < listing->to; i++) {
        unsigned count = 0;
        AUTO_ERROR err = {0};
        go_to(listing, case_index, i);
        if (!*skipped_at(listing, case_index, i) && launch_warmups(&listing->now, &count, &err))
            for (unsigned index = 1; index <= count; index++)
                list_trial(listing, (struct trial){case_index, i, .kind = TRIAL_WARMUP, .warmup_index = index});
    }
}

static void list_round(struct listing *listing, size_t case_index, unsigned round)
{
    plan_order_round(listing->plan, case_index, round, false, listing->order);
    bool is_checked = listing->plan->outline.order == ORDER_SLICED && listing->to > 1 && slices_check_is_due(round);
    for (size_t i = 0; is_checked && i < listing->to; i++)
        if (!*skipped_at(listing, case_index, listing->order[i]))
            list_trial(listing,
                       (struct trial){case_index, listing->order[i], .kind = TRIAL_CHECK, .warmup_index = round});
    for (size_t i = listing->from; i < listing->to; i++)
        if (!*skipped_at(listing, case_index, listing->order[i]))
            list_trial(listing, (struct trial){case_index, listing->order[i], .round = round});
}

static void list_closing(struct listing *listing, size_t case_index)
{
    const struct profile_rule *rule = &listing->plan->profile;
    go_to(listing, case_index, NO_INDEX);
    if (rule->profiler && !rule->is_in_timed_trials && any_runs(listing, case_index))
        write_line(listing, "profile",
                   arena_printf(&listing->scratch, "%s rounds like these, under a profiler",
                                rule->rounds ? arena_printf(&listing->scratch, "%u more", rule->rounds) : "more"));
    for (size_t i = listing->from; i < listing->to && listing->plan->outline.has_evidence; i++)
        if (!*skipped_at(listing, case_index, i))
            list_trial(listing, (struct trial){case_index, i, .kind = TRIAL_EVIDENCE});
    for (size_t i = listing->from; i < listing->to; i++)
        if (has_own_hooks(listing, case_index, i))
            list_hook_of(listing, case_index, i, HOOK_TEARDOWN);
    if ((listing->to == listing->plan->outline.variants.count || listing->plan->outline.order == ORDER_VARIANTS) &&
        any_runs(listing, case_index))
        list_hook_of(listing, case_index, NO_INDEX, HOOK_TEARDOWN);
}

static bool goes_on(const struct listing *listing)
{
    return !listing->out || !ferror(listing->out);
}

/* Lists the cases first..last together: all of them under `spread`, otherwise one. */
static void list_block(struct listing *listing, size_t first, size_t last)
{
    const struct outline *outline = &listing->plan->outline;
    unsigned rounds = outline->rounds.sequential || outline->load.axis ? 1 : outline->rounds.max;
    for (size_t i = first; i <= last; i++)
        list_opening(listing, i);
    for (unsigned round = 1; round <= rounds && goes_on(listing); round++)
        for (size_t i = first; i <= last; i++)
            list_round(listing, i, round);
    if (outline->load.axis && listing->out)
        fprintf(listing->out, "...        more rounds, each at the %s that the search chooses\n", outline->load.axis);
    else if (outline->rounds.sequential && listing->out)
        fputs("...        more rounds, until the answer is known\n", listing->out);
    for (size_t i = first; i <= last; i++)
        list_closing(listing, i);
}

static void list_by_cases(struct listing *listing)
{
    const struct plan *plan = listing->plan;
    size_t cases = plan->outline.cases.count, variants = plan->outline.variants.count;
    size_t block = outline_is_in_blocks(&plan->outline) ? 1 : variants;
    for (size_t i = 0; i < cases && goes_on(listing); i += plan->spread ? cases : 1)
        for (listing->from = 0; listing->from < variants; listing->from += block) {
            listing->to = listing->from + block;
            list_block(listing, i, plan->spread ? cases - 1 : i);
        }
}

static void list_by_variants(struct listing *listing)
{
    const struct outline *outline = &listing->plan->outline;
    for (listing->from = 0; listing->from < outline->variants.count; listing->from++) {
        listing->to = listing->from + 1;
        list_hook_of(listing, NO_INDEX, listing->from, HOOK_SETUP);
        for (size_t i = 0; i < outline->cases.count && goes_on(listing); i++)
            list_block(listing, i, i);
        list_hook_of(listing, NO_INDEX, listing->from, HOOK_TEARDOWN);
    }
}

size_t plan_list(FILE *out, const struct plan *plan, const char *run_folder)
{
    AUTO_ARENA arena = {0};
    const struct outline *outline = &plan->outline;
    size_t cases = outline->cases.count, variants = outline->variants.count;
    struct listing listing = {out, plan, run_folder, .order = ARENA_ARRAY(&arena, size_t, variants),
                              .skipped = arena_alloc(&arena, cases, variants)};
    for (size_t i = 0; i < variants; i++)
        if (plan->variants[i].original == i)
            list_hook_of(&listing, NO_INDEX, i, HOOK_BUILD);
    list_hook_of(&listing, NO_INDEX, NO_INDEX, HOOK_SETUP);
    (outline->order == ORDER_VARIANTS ? list_by_variants : list_by_cases)(&listing);
    list_hook_of(&listing, NO_INDEX, NO_INDEX, HOOK_TEARDOWN);
    arena_release(&listing.scratch);
    FOR_EACH_ROW (one, listing.up_arenas)
        arena_release(one);
    return listing.starts;
}
