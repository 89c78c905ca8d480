/* Members for what a machine tells. What it does not tell is left out. */
#pragma once

#include "model/value.h"

#include <math.h>

static inline void facts_put_number(struct arena *arena, struct members *facts, const char *name, double number)
{
    if (isfinite(number))
        members_set(arena, facts, name, value_number(number));
}

static inline void facts_put_text(struct arena *arena, struct members *facts, const char *name, const char *text)
{
    if (text && *text)
        members_set(arena, facts, name, value_text(arena_text(arena, text)));
}
