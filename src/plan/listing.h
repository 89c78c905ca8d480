#pragma once

#include "plan/plan.h"

#include <stdio.h>

/* Writes every command of a checked plan, in the order of a run. run_folder stands in for the run's, and is absolute.
 */
void plan_list(FILE *out, const struct plan *plan, const char *run_folder);
