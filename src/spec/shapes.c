/* Which keys go together in commands, hooks, noise, services and axes. */
#include "spec/loader.h"

void loader_visit_levels(struct loader *loader, void (*visit)(struct loader *loader, const struct node *level))
{
    visit(loader, loader->root);
    FOR_EACH (variant, &node_as_map(node_get(loader->root, "variants"))->entries)
        visit(loader, node_as_map(variant->node));
    visit(loader, node_as_map(node_get(loader->root, "evidence")));
}

static void need_key(struct loader *loader, const struct node *map, const char *name, const char *kind)
{
    const struct entry *entry = node_entry(map, name);
    if (!node_get(map, name) && !(entry && entry->node->is_broken))
        problem_at(loader->problems, map->at, "%s needs the key '%s'", kind, name);
}

static void check_env(struct loader *loader, const struct node *owner)
{
    FOR_EACH (variable, &node_as_map(node_get(owner, "env"))->entries)
        if (!*variable->name || strchr(variable->name, '='))
            error_set_hint(problem_at(loader->problems, variable->at, "'%s' cannot name a variable", variable->name),
                           "write NAME: VALUE");
}

static void check_step(struct loader *loader, const struct node *step, bool may_say_per)
{
    if (step->kind != NODE_MAP)
        return;
    size_t kind = loader_pick_kind(loader, step, "patch run shell", "a step");
    if (kind == 0) {
        need_key(loader, step, "with", "patch");
        loader_refuse_keys(loader, step, "env cwd timeout name", "run or shell");
    } else if (kind != NO_INDEX) {
        loader_refuse_keys(loader, step, "with at size", "patch");
    }
    if (!may_say_per)
        loader_refuse_keys(loader, step, "per", "a top-level setup or teardown");
    check_env(loader, step);
}

static void check_noise(struct loader *loader, const struct node *noise)
{
    if (noise->kind != NODE_MAP || (noise->entries.count == 1 && node_get(noise, "settle")))
        return;
    size_t kind = loader_pick_kind(loader, noise, "cpu memory run shell", "noise");
    if (kind < 2)
        loader_refuse_keys(loader, noise, "env cwd", "run or shell");
    if (kind == 0)
        loader_refuse_keys(loader, noise, "cpus", "memory, run or shell");
    check_env(loader, noise);
}

static void check_service(struct loader *loader, const struct node *service)
{
    const struct node *ready = node_get(service, "ready");
    if (service->kind == NODE_MAP)
        loader_pick_kind(loader, service, "run shell", "a service");
    if (ready && ready->kind == NODE_MAP)
        loader_pick_kind(loader, ready, "port log run shell", "ready");
    check_env(loader, service);
}

static void check_axis(struct loader *loader, const struct node *source)
{
    enum { RANGE, GLOB, EXECUTABLES, JSON, CSV, REGEX };
    if (source->kind != NODE_MAP)
        return;
    size_t kind = loader_pick_kind(loader, source, "range glob executables json csv regex command join", "an axis");
    if (kind == NO_INDEX)
        return;
    if (kind != RANGE)
        loader_refuse_keys(loader, source, "step factor", "range");
    else if (node_get(source, "step") || node_get(source, "factor"))
        loader_pick_kind(loader, source, "step factor", "a range");
    if (kind != EXECUTABLES)
        loader_refuse_keys(loader, source, "match", "executables");
    if (kind != JSON && kind != CSV)
        loader_refuse_keys(loader, source, "name", "json or csv");
    if (kind != REGEX)
        loader_refuse_keys(loader, source, "file", "regex");
    else
        need_key(loader, source, "file", "regex");
    FOR_EACH_ITEM (part, node_get(source, "join"))
        check_axis(loader, part);
}

static void check_level(struct loader *loader, const struct node *level)
{
    static const char *const hooks[] = {"setup", "teardown", "build", "before", "after"};
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        FOR_EACH_ITEM (step, node_get(level, hooks[i]))
            check_step(loader, step, i < 2 && level == loader->root);
    if (node_get(level, "run") || node_get(level, "shell"))
        loader_pick_kind(loader, level, "run shell", "a launch");
    check_env(loader, level);
    FOR_EACH_ITEM (noise, node_get(level, "noise"))
        check_noise(loader, noise);
    FOR_EACH (service, &node_as_map(node_get(level, "services"))->entries)
        check_service(loader, service->node);
    FOR_EACH (axis, &node_as_map(node_get(level, "matrix"))->entries)
        check_axis(loader, axis->node);
}

void loader_check_launches(struct loader *loader)
{
    loader_visit_levels(loader, check_level);
    loader_refuse_keys(loader, node_as_map(node_get(loader->root, "evidence")), "warmup build setup teardown",
                       "the top level or a variant: evidence uses theirs");
    FOR_EACH (variant, &node_as_map(node_get(loader->root, "variants"))->entries)
        if (!node_entry(variant->node, "matrix"))
            loader_refuse_keys(loader, variant->node, "exclude", "a matrix of the variant's own");
}
