/* A commit's files in a folder of their own. Its .git is a private repository that borrows the user's objects, so
 * `git describe` works in a build, and the user's repository knows nothing of it. */
#pragma once

#include "git/git.h"

/* Fills folder, which must not exist. Submodules come from the user's copies, and are fetched only if those lack
 * their commit. */
MUST_CHECK bool checkout_create(const struct repository *repository, const char *commit, const char *folder,
                                struct error *err);
