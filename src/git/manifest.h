/* What a tree held when its build ended, so that no later run sees what the trials of an earlier one left. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Lists tree in the file manifest. *bytes is the room that the tree takes on the disk. */
MUST_CHECK bool manifest_write(const char *tree, const char *manifest, uint64_t *bytes, struct error *err);
/* Removes what has been added to tree since. False if a listed file has changed or is gone, or after any trouble. */
bool manifest_restore(const char *tree, const char *manifest);
