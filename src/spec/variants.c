/* Each variant's launch keys: the top level, then what it is like, then its own, then the command line. */
#include "base/suggest.h"
#include "spec/keys.h"
#include "spec/loader.h"
#include "spec/setting.h"

enum { LONGEST_LIKE_CHAIN = 100 };

static bool merges_by_key(const char *name)
{
    return text_equal(name, "params") || text_equal(name, "env") || text_equal(name, "flags") ||
           text_equal(name, "services");
}

static void merge_into(struct arena *arena, struct node *launch, const char *name, const struct node *over)
{
    if (!over)
        return;
    struct node *merged = node_copy_map(arena, node_get(launch, name));
    FOR_EACH (entry, &over->entries)
        node_put(arena, merged, *entry);
    node_put(arena, launch, (struct entry){name, over->at, merged});
}

static struct node *overlay(struct arena *arena, const struct node *below, const struct node *level)
{
    struct node *launch = node_copy_map(arena, below);
    FOR_EACH (entry, &node_as_map(level)->entries) {
        if (!keys_find(launch_keys, entry->name) && !text_equal(entry->name, "git"))
            continue;
        if (entry->node->kind != NODE_NULL && (text_equal(entry->name, "run") || text_equal(entry->name, "shell")))
            node_remove(launch, text_equal(entry->name, "run") ? "shell" : "run");
        if (!merges_by_key(entry->name) || (entry->node->kind == NODE_NULL && !text_equal(entry->name, "params")))
            node_put(arena, launch, *entry);
        else
            merge_into(arena, launch, entry->name, entry->node);
    }
    return launch;
}

static void apply_overrides(struct arena *arena, struct node *launch, struct overrides overrides)
{
    merge_into(arena, launch, "params", overrides.params);
    merge_into(arena, launch, "env", overrides.env);
}

void loader_refuse_variant(struct loader *loader, const struct node *levels, const char *name, struct position at,
                           const char *context)
{
    struct texts names = {0};
    FOR_EACH (level, &levels->entries)
        ARRAY_ADD(loader->arena, &names, level->name);
    suggest_hint(problem_at(loader->problems, at, "%s: there is no variant '%s'", context, name), name, &names,
                 "the variants are");
}

static struct node *launch_of(struct loader *loader, const struct node *levels, const struct node *own, unsigned depth)
{
    const struct node *like = node_get(own, "like");
    const struct entry *model = like ? node_entry(levels, like->text) : NULL;
    if (like && !model)
        loader_refuse_variant(loader, levels, like->text, like->at, "like");
    if (model && depth > LONGEST_LIKE_CHAIN)
        error_set_hint(problem_at(loader->problems, like->at, "'like' goes round in a circle"),
                       "one of these variants must stand on its own");
    bool follows = model && depth <= LONGEST_LIKE_CHAIN;
    return overlay(
        loader->arena,
        follows ? launch_of(loader, levels, model->node, depth + 1) : overlay(loader->arena, NULL, loader->root), own);
}

static void check_name(struct loader *loader, const char *name, struct position at)
{
    if (!*name || strchr(name, '.'))
        error_set_hint(
            problem_at(loader->problems, at, "'%s' cannot name a variant: --set VARIANT.PARAM needs the dot", name),
            "use a name without one; the variant's key 'name' can hold any text for reports");
}

/* --variant NEW=OLD */
static void add_copies(struct loader *loader, struct node *levels)
{
    struct texts copies = setting_texts(loader->arena, request_option(loader->spec->request, "variant"));
    FOR_EACH (copy, &copies) {
        const char *equals = strchr(*copy, '=');
        const char *name = equals ? arena_str(loader->arena, (struct str){*copy, (size_t)(equals - *copy)}) : NULL;
        const struct entry *original = equals ? node_entry(levels, equals + 1) : NULL;
        if (!equals) {
            problem_at(loader->problems, (struct position){0}, "--variant %s: write it as NEW=OLD", *copy);
        } else if (node_entry(levels, name)) {
            problem_at(loader->problems, (struct position){0}, "--variant %s: there is a variant '%s' already", *copy,
                       name);
        } else if (original) {
            struct node *own = node_copy_map(loader->arena, original->node);
            node_remove(own, "name");
            check_name(loader, name, (struct position){0});
            node_put(loader->arena, levels, (struct entry){name, original->at, own});
        } else if (!loader->stored) {
            loader_refuse_variant(loader, levels, equals + 1, (struct position){0}, "--variant");
        }
    }
}

static void check_booleans(struct loader *loader, const struct node *level)
{
    FOR_EACH (param, &node_as_map(node_get(level, "params"))->entries) {
        const struct node *fallback = node_get(node_get(loader->root, "params"), param->name), *given = param->node;
        bool wants_boolean = setting_is_boolean(loader->arena, fallback);
        bool may_be_boolean = given->is_broken || (given->template && (template_has_placeholders(given->template) ||
                                                                       setting_is_boolean(loader->arena, given)));
        if (wants_boolean && !may_be_boolean)
            error_set_hint(problem_at(loader->problems, given->at, "the param '%s' is a boolean", param->name),
                           "write true or false, without quotes");
    }
}

static const struct node *evidence_of(struct loader *loader, const struct node *launch, struct overrides for_all)
{
    const struct node *evidence = node_get(loader->root, "evidence");
    if (!evidence)
        return NULL;
    struct node *level = node_copy_map(loader->arena, evidence);
    const struct node *given[] = {for_all.params, for_all.env};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        const char *name = i ? "env" : "params";
        if (!node_get(level, name))
            continue;
        /* launch has the command line's values already, and they beat the evidence's. */
        struct node *map = node_copy_map(loader->arena, node_get(level, name));
        FOR_EACH (entry, &node_as_map(given[i])->entries)
            node_remove(map, entry->name);
        node_put(loader->arena, level, (struct entry){name, map->at, map});
    }
    if (request_option(loader->spec->request, "timeout").kind != VALUE_NIL)
        node_remove(level, "timeout");
    return overlay(loader->arena, launch, level);
}

static void need_command(struct loader *loader, const struct entry *variant, const struct node *launch)
{
    const struct entry *run = node_entry(launch, "run"), *shell = node_entry(launch, "shell");
    bool reported = (run && run->node->is_broken) || (shell && shell->node->is_broken) || variant->node->is_broken ||
                    (node_entry(variant->node, "like") && error_is_set(loader->problems));
    if (loader->stored || reported || node_get(launch, "run") || node_get(launch, "shell"))
        return;
    const char *who = node_get(loader->root, "variants")
                          ? arena_printf(loader->arena, "the variant '%s'", variant->name)
                          : "the spec";
    error_set_hint(problem_at(loader->problems, variant->at, "%s has nothing to run", who),
                   "add 'run: COMMAND' or 'shell: SCRIPT'");
}

/* Only the plan knows generated and computed names. Plain ones are checked here, to come with the other errors. */
static void check_references(struct loader *loader, const struct node *levels)
{
    FOR_EACH (variant, &levels->entries)
        if (node_entry(variant->node, "matrix"))
            return;
    FOR_EACH (variant, &levels->entries)
        FOR_EACH_ITEM (name, node_get(variant->node, "reference"))
            if (name->template && !template_has_placeholders(name->template) && !node_entry(levels, name->text))
                loader_refuse_variant(loader, levels, name->text, name->at, "reference");
}

void loader_build_variants(struct loader *loader)
{
    struct arena *arena = loader->arena;
    struct node *levels = node_copy_map(arena, node_get(loader->root, "variants"));
    FOR_EACH (variant, &levels->entries)
        check_name(loader, variant->name, variant->at);
    if (!levels->entries.count)
        node_put(arena, levels, (struct entry){"default", loader->root->at, node_copy_map(arena, NULL)});
    add_copies(loader, levels);
    check_references(loader, levels);
    loader_visit_levels(loader, check_booleans);
    loader_check_overrides(loader, levels);

    struct node *timeout = loader_apply_options(loader), *top = overlay(arena, NULL, loader->root);
    struct overrides for_all = loader_overrides(loader, NULL);
    apply_overrides(arena, top, for_all);
    loader->spec->launch = top;
    FOR_EACH (variant, &levels->entries) {
        struct node *launch = launch_of(loader, levels, variant->node, 0);
        apply_overrides(arena, launch, for_all);
        apply_overrides(arena, launch, loader_overrides(loader, variant->name));
        if (timeout)
            node_put(arena, launch, (struct entry){.name = "timeout", .node = timeout});
        need_command(loader, variant, launch);
        ARRAY_ADD(arena, &loader->spec->variants,
                  (struct variant_spec){variant->name, node_as_map(variant->node), launch,
                                        evidence_of(loader, launch, for_all)});
    }
}
