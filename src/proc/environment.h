/* The environment that a launch gets. */
#pragma once

#include "proc/launch.h"

/* Assay's own, with the launch's changes and padding. It ends in NULL. Do not add to it. */
struct texts environment_for(struct arena *arena, const struct launch *launch);
/* NULL if it is not set. */
const char *environment_get(const struct texts *environment, const char *name);
