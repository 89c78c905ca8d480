#include "analysis/stopping.h"
#include "analysis/tables/baseline.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/path.h"
#include "base/random.h"
#include "base/secrets.h"
#include "plan/planner.h"
#include "plan/search.h"

#include <fnmatch.h>
#include <unistd.h>

enum { PAGE = 4096, ROUNDS_PER_FOLDER = 1000 };

static void note_axis_values(struct members axes)
{
    FOR_EACH (axis, &axes)
        if (axis->value.kind == VALUE_TEXT)
            secrets_note_axis_value(axis->value.text);
        else if (axis->value.kind == VALUE_MAP)
            note_axis_values(axis->value.map);
}

static bool link_to_spec(struct plan *plan, struct arena *arena, struct error *err)
{
    const struct outline *outline = &plan->outline;
    FOR_EACH (one, &outline->cases)
        note_axis_values(one->axes);
    plan->sweep_of_case = ARENA_ARRAY(arena, size_t, outline->cases.count);
    for (size_t i = 1; i < outline->cases.count; i++)
        plan->sweep_of_case[i] =
            cases_share_sweep(&outline->cases.items[i - 1], &outline->cases.items[i]) ? plan->sweep_of_case[i - 1] : i;

    FOR_EACH (search, &outline->searches)
        FOR_EACH (axis, &search->axes)
            FOR_EACH (value, &axis->value.list)
                note_axis_values((struct members){&(struct member){axis->name, *value}, 1});
    plan->variants = ARENA_ARRAY(arena, struct planned_variant, outline->variants.count);
    for (size_t i = 0; i < outline->variants.count; i++) {
        const struct variant_outline *variant = &outline->variants.items[i];
        note_axis_values(variant->axes);
        secrets_note_axis_value(variant->name);
        plan->variants[i].spec = spec_variant(plan->spec, variant->declared);
        plan->variants[i].original =
            variant->is_control && variant->references.count ? variant->references.items[0] : i;
        if (!plan->variants[i].spec)
            return FAIL(err, "the run's spec has no variant '%s'", variant->name);
    }
    return true;
}

static bool axes_have(const struct members *axes, const char *name, struct arena *arena, struct texts *known)
{
    FOR_EACH (axis, axes) {
        if (text_equal(axis->name, name))
            return true;
        struct members members = value_get_map(value_map(*axes), axis->name);
        FOR_EACH (member, &members) {
            if (text_equal(member->name, name) ||
                text_equal(arena_printf(arena, "%s.%s", axis->name, member->name), name))
                return true;
            texts_add_once(arena, known, member->name);
        }
    }
    return false;
}

static void check_shown(struct planner *planner, const char *name)
{
    const struct spec *spec = planner->spec;
    bool found = spec->has_format || system_field_find(name) || text_equal(name, "exit_code") ||
                 spec_name_kind(spec, name) >= NAME_STEP_FIELD || spec_has_lost(spec, name);
    struct texts known = {0};
    FOR_EACH (one, &planner->plan->outline.cases)
        found = found || axes_have(&one->axes, name, planner->arena, &known);
    FOR_EACH (variant, &planner->plan->outline.variants)
        found = found || axes_have(&variant->axes, name, planner->arena, &known);
    FOR_EACH (rule, &spec->extracts)
        FOR_EACH (extracted, &rule->extraction->names)
            texts_add_once(planner->arena, &known, *extracted);
    if (!found)
        suggest_hint(problem_at(planner->problems, spec->show_at,
                                "show names '%s', which is no field and no member of an axis", name),
                     name, &known, "there are");
}

static bool knows_metrics(const struct planner *planner)
{
    return spec_is_sound(planner->spec, "metrics extract suite", planner->problems);
}

static void read_compare(struct planner *planner)
{
    const struct spec *spec = planner->spec;
    struct outline *outline = &planner->plan->outline;
    struct texts limits = request_texts(spec->request, "fail-if-worse", planner->arena);
    bool strict = request_option(spec->request, "strict").kind != VALUE_NIL;
    AUTO_ERROR err = {0};
    outline->compare = spec_compare_rule(spec, DEFAULT_COMPARE_RULE);
    /* With no metrics yet, a format brings them. */
    if (!gate_read(&outline->compare, &limits, strict, planner->arena, &err) ||
        (outline->metrics.count && knows_metrics(planner) && !gate_check_names(outline, &err)))
        outline->compare.has_gate = problem_with(planner->problems, NULL, &err);
    gate_judge_named(outline);
}

/* Only the skips that are certain now: a file may have changed by the time that its case begins. */
static void count_skipped_pairs(struct plan *plan)
{
    struct outline *outline = &plan->outline;
    outline->skipped_pairs = 0;
    for (size_t i = 0; (plan->spec->skip_if || plan->spec->suite) && i < outline->cases.count; i++) {
        AUTO_ARENA arena = {0};
        bool *is_skipped = ARENA_ARRAY(&arena, bool, outline->variants.count);
        for (size_t variant = 0; variant < outline->variants.count; variant++) {
            struct bindings bindings = plan_bindings(plan, i, variant, &arena);
            AUTO_ERROR ignored = {0};
            bool skips = false;
            is_skipped[variant] =
                case_is_lacked_by(bindings.in_case, variant) ||
                (setting_test(plan->spec->skip_if, &bindings.scope, &skips, &ignored) && skips && !bindings.touched);
        }
        outline->skipped_pairs += outline_pairs_lost(outline, is_skipped);
    }
}

bool planner_finish(struct planner *planner)
{
    struct plan *plan = planner->plan;
    struct error *err = planner->problems;
    AUTO_ERROR problem = {0};
    if (!link_to_spec(plan, planner->arena, err))
        return false;
    count_skipped_pairs(plan);
    bool knows_pairs = !planner->lacks_variants && spec_is_sound(plan->spec, "variants rounds", err);
    if (knows_pairs && knows_metrics(planner) && !gate_can_fire(&plan->outline, &problem))
        problem_with(err, NULL, &problem);
    spec_describe_tables(plan->spec, planner->arena, &plan->outline);
    if (!baseline_read(&plan->outline, plan->spec->request->folder, planner->arena, &problem)) {
        problem_suggest(&problem, "name the folder of a stored run");
        problem_with(err, setting_part(plan->spec->root, "baseline"), &problem);
    }
    if (!plan->outline.is_unlisted)
        planner_keep_shard(planner);
    return problems_conclude(err);
}

/* The benchmarks of a suite take turns, unless each has a set-up of its own, which would then all stand at once. */
static void choose_spread(struct plan *plan)
{
    const struct spec *spec = plan->spec;
    plan->spread |= spec->spreads_by_default && !outline_is_in_blocks(&plan->outline) &&
                    !ARRAY_FIND(variant, &spec->variants,
                                variant->launch->steps[HOOK_SETUP][PER_VARIANT].count ||
                                    variant->launch->steps[HOOK_SETUP][PER_CASE].count);
}

static void check_args(struct planner *planner)
{
    const struct spec *spec = planner->spec;
    bool may_be_rejected = error_is_set(planner->problems) && strstr(spec->request->spec_text, "args");
    if (spec->args.count && !spec_uses(spec, "args") && !may_be_rejected)
        REJECT(planner, NOWHERE, "put {args} into its command, or leave them out",
               "the spec does not use the words after --");
}

/* All that needs no case and no variant comes first, since an axis may run a command. */
static void read_settings(struct planner *planner)
{
    const struct spec *spec = planner->spec;
    struct plan *plan = planner->plan;
    AUTO_ERROR err = {0};
    check_args(planner);
    spec_describe_values(spec, planner->arena, &plan->outline);
    spec_describe_load(spec, planner->arena, &plan->outline, planner->problems);
    read_compare(planner);
    plan->profile =
        spec_profile_rule(spec, request_option(spec->request, "profile"), planner->arena, planner->problems);
    spec_schedule(spec, planner->arena, &plan->outline, planner->problems);
    if (plan->outline.order == ORDER_SLICED && knows_metrics(planner) &&
        !spec_check_slices(spec, &plan->outline, planner->arena, &(struct texts){0}, &err)) {
        error_locate(&err, setting_place(setting_part(spec->root, "order")));
        problem_with(planner->problems, NULL, &err);
    }
    planner_read_slice(planner, &(uint64_t){0}, &(uint64_t){0});
    planner_read_shard(planner);
}

/* err may hold the loader's problems. */
static bool plan_build(const struct spec *spec, struct supervisor *supervisor, struct arena *arena, struct plan *plan,
                       struct error *err)
{
    struct planner planner = {spec, supervisor, arena, err, plan};
    struct random random = random_stream((uint64_t)clock_epoch_ns(), (uint64_t)getpid());
    *plan =
        (struct plan){spec,
                      {spec->name, .has_evidence = spec->evidence != NULL, .seed = random_below(&random, 1000000000)},
                      .spread = spec->spread};
    read_settings(&planner);
    planner_add_variants(&planner);
    planner_add_cases(&planner);
    if (spec->has_control)
        planner_add_control(&planner);
    spec_schedule(spec, arena, &plan->outline, err);
    if (!planner.lacks_cases && !planner.lacks_variants && knows_metrics(&planner) && spec_is_sound(spec, "show", err))
        FOR_EACH (name, &spec->show)
            check_shown(&planner, *name);
    choose_spread(plan);
    planner_check_searches(&planner);
    return planner_finish(&planner) && (!plan->outline.is_unlisted || planner_list_suite_if_built(&planner));
}

bool plan_load(const struct request_record *request, struct supervisor *supervisor, struct arena *arena,
               struct plan *plan, struct error *err)
{
    const struct spec *spec;
    *plan = (struct plan){0};
    return (spec_load(request, NULL, arena, &spec, err) || (spec->root && !problems_abound(err))) &&
           plan_build(spec, supervisor, arena, plan, err);
}

bool plan_restore(const struct spec *spec, const struct outline *outline, struct arena *arena, struct plan *plan,
                  struct error *err)
{
    *plan = (struct plan){spec, *outline, .spread = spec->spread};
    if (outline->searches.count && !plan_restore_points(plan, arena, err))
        return false;
    choose_spread(plan);
    plan->profile = spec_profile_rule(spec, request_option(spec->request, "profile"), arena, err);
    return problems_conclude(err) && link_to_spec(plan, arena, err);
}

void plan_only_profile(struct plan *plan, struct profile_rule rule)
{
    plan->profile = rule;
    plan->only_profiles = true;
    plan->spread = plan->outline.has_evidence = false;
}

bool plan_takes_case(const struct plan *plan, size_t case_index)
{
    const char *name = plan->outline.cases.items[case_index].name;
    return !plan->profiled_cases.count ||
           ARRAY_FIND(glob, &plan->profiled_cases, text_equal(*glob, name) || fnmatch(*glob, name, 0) == 0);
}

struct bindings plan_bindings(const struct plan *plan, size_t case_index, size_t variant_index, struct arena *arena)
{
    struct bindings bindings = bindings_new(plan->spec, arena);
    bindings.load = plan->outline.load.least;
    if (case_index != NO_INDEX) {
        bindings.in_case = &plan->outline.cases.items[case_index];
        bindings.job = (unsigned)(case_index % MAX(plan->outline.jobs, 1));
    }
    if (variant_index != NO_INDEX) {
        bindings.launch = plan->variants[variant_index].spec->launch;
        bindings.variant = &plan->outline.variants.items[plan->variants[variant_index].original];
    }
    if (bindings.variant && bindings.variant->revision) {
        const char *commit = bindings.variant->commit;
        bindings.checkout = commit ? arena_printf(arena, STAND_IN_CHECKOUT "%s", commit_short(arena, commit))
                                   : plan->repository.top ?: plan->spec->request->folder;
        bindings.checkout_prefix = plan->repository.prefix;
    }
    return bindings;
}

bool plan_sets_up(const struct plan *plan, size_t variant_index)
{
    return plan->variants[variant_index].original == variant_index || outline_is_in_blocks(&plan->outline);
}

/* It depends on the case's name, not its position, so a shard or --only gives the case the same order. */
static struct random random_for(const struct plan *plan, size_t case_index, unsigned round)
{
    return random_stream(plan->outline.seed ^ hash_bytes(str_of(plan->outline.cases.items[case_index].name)), round);
}

void plan_order_round(const struct plan *plan, size_t case_index, unsigned round, bool wants_balance, size_t *order)
{
    size_t count = plan->outline.variants.count;
    bool is_balanced = plan->outline.order == ORDER_MIRROR ||
                       (outline_is_shuffled(&plan->outline) && (wants_balance || gate_has_few_rounds(&plan->outline)));
    bool reverses = is_balanced && round % 2 == 0; /* the round before */
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    struct random random = random_for(plan, case_index, round - reverses);
    random_next(&random); /* the first draw is the padding's */
    if (outline_is_shuffled(&plan->outline))
        random_shuffle(&random, order, count);
    for (size_t i = 0; reverses && i < count / 2; i++) {
        size_t held = order[i];
        order[i] = order[count - 1 - i];
        order[count - 1 - i] = held;
    }
}

size_t plan_env_padding(const struct plan *plan, size_t case_index, unsigned round)
{
    struct random random = random_for(plan, case_index, round);
    return 1 + random_below(&random, PAGE);
}

const char *plan_label(const struct plan *plan, size_t case_index, size_t variant_index, struct arena *arena)
{
    const struct outline *outline = &plan->outline;
    const char *in_case = case_index == NO_INDEX ? NULL : outline->cases.items[case_index].name;
    const char *variant = variant_index == NO_INDEX ? NULL : outline->variants.items[variant_index].name;
    if (in_case && variant && outline->variants.count > 1)
        return outline->axes.count ? arena_printf(arena, "%s/%s", in_case, variant) : variant;
    return in_case ?: (variant && outline->variants.count > 1 ? variant : outline->name);
}

const char *plan_variant_dir(const struct plan *plan, size_t case_index, size_t variant_index, struct arena *arena)
{
    return arena_printf(arena, "trials/%s/%s", path_safe_name(arena, plan->outline.cases.items[case_index].name),
                        path_safe_name(arena, plan->outline.variants.items[variant_index].name));
}

static void add_number(struct buffer *dir, const char *before, unsigned number)
{
    buffer_add(dir, before);
    number_write(dir, number);
}

const char *plan_trial_dir(const char *variant_dir, const struct trial *trial, struct arena *arena)
{
    AUTO_BUFFER dir = {0};
    buffer_add(&dir, variant_dir);
    buffer_add(&dir, trial->kind == TRIAL_PROFILE ? "/profile" : "");
    if (trial->round >= ROUNDS_PER_FOLDER)
        add_number(&dir, "/", trial->round / ROUNDS_PER_FOLDER);
    if (trial->kind == TRIAL_WARMUP)
        add_number(&dir, "/warmup-", trial->warmup_index);
    else if (trial->kind == TRIAL_CHECK)
        add_number(&dir, "/check-", trial->warmup_index);
    else if (trial->kind == TRIAL_EVIDENCE)
        buffer_add(&dir, "/evidence");
    else
        add_number(&dir, trial->round >= ROUNDS_PER_FOLDER ? "k/" : "/", trial->round);
    if (trial->writer > 1)
        add_number(&dir, ".", trial->writer);
    return buffer_keep(&dir, arena);
}
