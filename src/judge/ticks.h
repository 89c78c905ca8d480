/* A value's tick is what its last printed digit is worth. A derived value inherits the ticks of its inputs. */
#pragma once

#include "model/value.h"

struct bindings;
struct metric_rule;

/* Whether a whole number of this unit is all there is to know, as it is for 12 files but not for 12 ms. */
bool unit_is_countable(const char *unit);

/* How far the rule's `expr` moves when each printed input moves by its tick; 0 if all are exact. */
float tick_of_derived(const struct metric_rule *rule, const struct bindings *bindings);
