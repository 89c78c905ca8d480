/* Every key of a spec. */
#pragma once

#include "model/key.h"

extern const struct key spec_keys[];
/* Those that stand at the top, in a variant or in evidence. */
extern const struct key launch_keys[];
