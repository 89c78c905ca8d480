/* Opens the two sides of a check, and lines their elements up. */
#pragma once

#include "tensor/settings.h"
#include "tensor/tensor.h"

/* Afterwards element i of one side, as tensor_read counts, is to be compared with element i of the other.
 * The arena closes the files. */
MUST_CHECK bool tensor_pair_open(const struct tensor_check *check, struct arena *arena, struct tensor pair[2],
                                 struct error *err);
