#include "proc/environment.h"

#include <unistd.h>

static size_t find_variable(const struct texts *environment, const char *name)
{
    size_t len = strcspn(name, "=");
    for (size_t i = 0; i < environment->count; i++) {
        const char *variable = environment->items[i];
        if (variable[0] == name[0] && strncmp(variable, name, len) == 0 && variable[len] == '=')
            return i;
    }
    return NO_INDEX;
}

/* There must be room for one more. An inherited environment can hold a name twice. */
static void apply_change(struct texts *environment, const char *change)
{
    for (size_t at; (at = find_variable(environment, change)) != NO_INDEX;)
        memmove(&environment->items[at], &environment->items[at + 1], (--environment->count - at) * sizeof(char *));
    if (strchr(change, '='))
        environment->items[environment->count++] = change;
}

static const char *padding_variable(struct arena *arena, size_t bytes)
{
    static const char name[] = "ASSAY_STACK_OFFSET=";
    char *variable = arena_alloc(arena, sizeof name + bytes, 1);
    memset(stpcpy(variable, name), 'X', bytes);
    return variable;
}

struct texts environment_for(struct arena *arena, const struct launch *launch)
{
    struct texts own = {(const char **)environ, 0};
    while (own.items && own.items[own.count])
        own.count++;
    if (!launch->env.count && !launch->env_padding)
        return own;
    struct texts changed = {ARENA_ARRAY(arena, const char *, own.count + launch->env.count + 1), 0};
    FOR_EACH (variable, &own)
        changed.items[changed.count++] = *variable;
    FOR_EACH (change, &launch->env)
        apply_change(&changed, *change);
    if (launch->env_padding)
        apply_change(&changed, padding_variable(arena, launch->env_padding));
    return changed;
}

const char *environment_get(const struct texts *environment, const char *name)
{
    size_t at = find_variable(environment, name);
    return at == NO_INDEX ? NULL : environment->items[at] + strlen(name) + 1;
}
