/* Logs are plain files, which cost a trial the least. But `> /dev/stdout` opens such a file anew, and empties it. */
#pragma once

#include "plan/recipe.h"

/* Whether its words, or a script among them, name /dev/stdout or its kin. */
bool recipe_reopens_logs(const struct recipe *recipe);

#define REOPENING_WARNING                                                                                              \
    "A program opened /dev/stdout or /dev/stderr by name, which may have erased what it printed before. Pipe its "     \
    "output through cat."
